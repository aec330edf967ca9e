#include "tensor/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "util/text.h"

namespace kiln::tensor {
namespace {

/// A binary format of IEEE 754's kind.
struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  std::uint64_t hidden_bit() const { return std::uint64_t{1} << fraction_bits; }
  std::uint64_t sign_bit() const { return hidden_bit() << exponent_bits; }
  std::uint64_t infinity() const { return sign_bit() - hidden_bit(); }

  /// Nothing if it is too large.
  std::optional<std::uint64_t> encode(double number) const {
    const int exponent = number == 0 ? 1 - bias() : std::max(std::ilogb(number), 1 - bias());
    const double digits = std::nearbyint(std::ldexp(std::abs(number), fraction_bits - exponent));
    // The hidden bit, and a carry from rounding, add to the exponent.
    const std::uint64_t bits =
        static_cast<std::uint64_t>(exponent + bias() - 1) * hidden_bit() + static_cast<std::uint64_t>(digits);
    if (exponent > bias() || bits >= infinity()) return std::nullopt;
    return std::signbit(number) ? bits | sign_bit() : bits;
  }

  double decode(std::uint64_t bits) const {
    using Limits = std::numeric_limits<double>;
    const std::uint64_t magnitude = bits & (sign_bit() - 1);
    const auto field = static_cast<int>(magnitude >> fraction_bits);
    const std::uint64_t digits = magnitude % hidden_bit() + (field != 0 ? hidden_bit() : 0);
    double number = std::ldexp(static_cast<double>(digits), std::max(field, 1) - bias() - fraction_bits);
    if (magnitude >= infinity()) number = magnitude == infinity() ? Limits::infinity() : Limits::quiet_NaN();
    return (bits & sign_bit()) != 0 ? -number : number;
  }
};

std::optional<FloatFormat> float_format(const DataType& dtype) {
  if (dtype.name == "float16") return FloatFormat{5, 10};
  if (dtype.name == "bfloat16") return FloatFormat{8, 7};
  if (dtype.name == "float32") return FloatFormat{8, 23};
  if (dtype.name == "double") return FloatFormat{11, 52};
  return std::nullopt;
}

bool is_whole(const DataType& dtype) {
  return dtype.bits >= 8 && dtype.bits <= 64 &&
         (boost::starts_with(dtype.name, "int") || boost::starts_with(dtype.name, "uint"));
}

}  // namespace

std::string element_bytes(const InitValue& value) {
  const DataType& dtype = *value.dtype;
  const double real = std::visit([](auto number) { return static_cast<double>(number); }, value.number);
  std::optional<std::uint64_t> bits;
  if (const std::optional<FloatFormat> format = float_format(dtype)) {
    bits = format->encode(real);
  } else if (is_whole(dtype)) {
    const auto twos_complement = [](auto number) {
      return number > 0 ? static_cast<std::uint64_t>(number)
                        : static_cast<std::uint64_t>(static_cast<std::int64_t>(number));
    };
    bits = std::visit(twos_complement, value.number);
  } else if (real == 0 || (dtype.name == "bool" && real == 1)) {
    return {static_cast<char>(real)};
  }
  if (!bits) throw Error(ErrorKind::configuration, "kiln cannot write this initial value as a " + dtype.name);
  return {reinterpret_cast<const char*>(&*bits), dtype.bits / 8};
}

std::optional<Number> read_element(const DataType& dtype, std::string_view bytes) {
  const std::optional<FloatFormat> format = float_format(dtype);
  if ((!format && !is_whole(dtype)) || bytes.size() < dtype.bits / 8) return std::nullopt;
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), dtype.bits / 8);
  if (format) return format->decode(bits);
  if (boost::starts_with(dtype.name, "uint")) return bits;
  const std::uint32_t unused = 64 - dtype.bits;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

}  // namespace kiln::tensor
