// What a launch hands the ACL library, whose stand-in keeps the rules of the runtime's source.

#include "ascend_fixture.h"

namespace kiln::test {
namespace {

using testing::ElementsAre;

// Each kernel stores the words that it gets.
constexpr const char* kRecorders = R"(
#include <stdint.h>
using Word = uint64_t;
extern "C" {
Word seen[4];
void plain(Word a, Word b, Word c, Word d) { seen[0] = a, seen[1] = b, seen[2] = c, seen[3] = d; }
void both_mix_aic() {}
void both_mix_aiv(Word sync, Word a, Word* out) { *out = sync << 16 | a; }
void half_mix_aic(Word* out) { *out = 1; }
void report(Word* out) { __builtin_memcpy(out, seen, sizeof seen); }
void recorders() {}
})";

class Launches : public Acl {
 protected:
  LoadedBinary load(const std::string& soc) {
    write("recorders.cpp", kRecorders);
    write("kiln.yaml", "kernels: [{name: Recorders, source: recorders.cpp}]");
    build("host");
    return BinaryRegistry(session(), soc).load({"", "", read("out/host/Recorders.so")});
  }

  static std::array<std::uint64_t, 4> seen_by(const LoadedBinary& binary) {
    std::array<std::uint64_t, 4> seen{};
    binary.function("report").launch({Argument::output(seen.data(), sizeof seen)});
    return seen;
  }
};

TEST_P(Launches, AMixedKernelGetsTheSyncAddressOnce) {
  const KernelFunction function = load("910B").function("both");
  std::uint64_t out = 0;
  for (const Argument& last : {Argument::output(&out, sizeof out), Argument::address(&out)}) {
    function.launch({{Argument::Kind::sync_address}, Argument::integer(0xa), last});
    synchronize();
    EXPECT_EQ(std::exchange(out, 0), 0xff75000aU);
  }
}

TEST_P(Launches, AKernelMayTakeNoArguments) {
  load("910B").function("Recorders_0").launch({}, 3);
  EXPECT_THAT(build_log(), HasSubstr("launch 3\n"));
}

TEST_P(Launches, NarrowScalarsLieAtTheirOwnAlignment) {
  const LoadedBinary binary = load("910B");
  binary.function("plain").launch({Argument::integer(-1, 4), Argument::integer(2, 4),
                                   Argument::integer(0x103, 1), Argument::integer(4), Argument::integer(5, 2),
                                   Argument::integer(6, 1)});
  EXPECT_THAT(seen_by(binary), ElementsAre(0x2ffffffff, 3, 4, 0x600000005));
}

TEST_P(Launches, LargeInputsAreCopiedAndFreed) {
  const LoadedBinary binary = load("910B");
  const std::string large((16 << 10) + 1, 'x');
  binary.function("plain").launch({Argument::input(large.data(), large.size()), Argument::integer(9)});
  EXPECT_THAT(build_log(), HasSubstr("malloc 16385\nlaunch 1\nfree\n"));
  EXPECT_EQ(seen_by(binary)[1], 9U);
}

TEST_P(Launches, AFileIsLoadedWithoutAMagicOption) {
  const BinaryRegistry registry(session(), "910B");
  registry.load({"vector", write("k.o", image), "", BinaryKind::vector_kernel});
  registry.load({"cube", path("k.o"), "", BinaryKind::cube_kernel});
  EXPECT_EQ(build_log(), "load file k.o\nload file k.o\n");
  write("k.json", R"({"debugOptions": "printf,assert"})");
  EXPECT_THAT(refusal([&] {
                registry.load({"", path("k.o")});
              }),
              HasSubstr("no file of a kernel that prints"));
}

TEST_P(Launches, ExtraVectorCoresTakeAttributesAndNoKernelIsHalfRun) {
  acl<void>("standin_set_soc", "Ascend310P3");
  const LoadedBinary binary = load("310P");
  std::uint64_t out = 0;
  binary.function("half").launch({Argument::output(&out, sizeof out)}, 2);
  EXPECT_EQ(out, 1U);
  EXPECT_THAT(build_log(), HasSubstr(GetParam() ? "launch 2 attribute 3=0 attribute 4=0\n" : "launch 2\n"));
  EXPECT_THAT(refusal([&] { binary.function("both").launch({}); }),
              HasSubstr("both the AI cores and the vector cores"));
}

INSTANTIATE_TEST_SUITE_P(Standin, Launches, testing::Bool());

}  // namespace
}  // namespace kiln::test
