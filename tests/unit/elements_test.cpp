#include "tensor/elements.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

namespace kiln::tensor {
namespace {

const DataType kHalf{"float16", 1, "", "", 16};
const DataType kBrain{"bfloat16", 27, "", "", 16};
const DataType kSingle{"float32", 0, "", "", 32};
const DataType kDouble{"double", 11, "", "", 64};

template <typename T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST(Elements, HalvesRoundToTheNearestEven) {
  for (const auto& [number, bits] : std::vector<std::pair<double, std::uint16_t>>{{0, 0},
                                                                                  {-0.0, 0x8000},
                                                                                  {1, 0x3c00},
                                                                                  {-2.5, 0xc100},
                                                                                  {0.1, 0x2e66},
                                                                                  {65504, 0x7bff},
                                                                                  {2049, 0x6800},
                                                                                  {2051, 0x6802},
                                                                                  {2047.9, 0x6800},
                                                                                  {6e-8, 1},
                                                                                  {1e-9, 0}})
    EXPECT_EQ(element_bytes({&kHalf, number}), bytes_of(bits)) << number;
  EXPECT_EQ(element_bytes({&kBrain, std::int64_t{-1}}), bytes_of<std::uint16_t>(0xbf80));
  EXPECT_THROW(element_bytes({&kHalf, 65520.0}), Error);
  EXPECT_THROW(element_bytes({&kSingle, 1e300}), Error);
}

TEST(Elements, EveryFiniteHalfIsReadAndWrittenBack) {
  for (const DataType* dtype : {&kHalf, &kBrain}) {
    for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
      const std::string bytes = bytes_of(static_cast<std::uint16_t>(bits));
      const double number = std::get<double>(read_element(*dtype, bytes).value());
      ASSERT_TRUE(!std::isfinite(number) || element_bytes({dtype, number}) == bytes) << bits;
    }
  }
  EXPECT_EQ(read_element(kHalf, bytes_of<std::uint16_t>(0xfc00)), Number(-INFINITY));
}

TEST(Elements, WiderFloatsAgreeWithTheMachines) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10000; ++round) {
    const double number = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                                     static_cast<int>(random() % 280) - 220);
    ASSERT_EQ(element_bytes({&kSingle, number}), bytes_of(static_cast<float>(number))) << number;
    ASSERT_EQ(element_bytes({&kDouble, number}), bytes_of(number)) << number;
    ASSERT_EQ(read_element(kDouble, bytes_of(number)), Number(number));
  }
}

TEST(Elements, WholeNumbersKeepTheirSignAndOtherTypesTakeZero) {
  const DataType narrow{"int16", 6, "", "", 16};
  const DataType wide{"uint64", 10, "", "", 64};
  const DataType other{"hifloat8", 34, "", "", 8};
  EXPECT_EQ(element_bytes({&narrow, -2.0}), bytes_of<std::int16_t>(-2));
  EXPECT_EQ(read_element(narrow, bytes_of<std::int16_t>(-2)), Number(std::int64_t{-2}));
  EXPECT_EQ(element_bytes({&wide, UINT64_MAX}), bytes_of(UINT64_MAX));
  EXPECT_EQ(read_element(wide, "short"), std::nullopt);
  EXPECT_EQ(element_bytes({&other, 0.0}), std::string(1, '\0'));
  EXPECT_THROW(element_bytes({&other, 1.0}), Error);
}

}  // namespace
}  // namespace kiln::tensor
