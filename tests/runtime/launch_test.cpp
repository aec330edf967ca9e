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

constexpr const char* kHalves = R"(#include "kernel_operator.h"
extern "C" __global__ __aicore__ void times(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
#ifdef __DAV_M200_VEC__
  if (TILING_KEY_IS(1)) *(__gm__ int*)y += 10;
#else
  if (TILING_KEY_IS(1)) *(__gm__ int*)y += 1;
#endif
})";

TEST_P(Acl, AnOperatorRunsOnBothEnginesAsItsSidecarSays) {
  acl<void>("standin_set_soc", "Ascend310P3");
  write("times.cpp", kHalves);
  const auto launches = [&](const char* type, std::uint32_t blocks) {
    declare(type);
    const OperatorCompiler compiler(session(), "310P");
    compiler.add_project(project());
    int y = 0;
    Operator op{"Times", {{"int32", {1}, &y}}, {{"int32", {1}, &y}}};
    op.generalize = true;
    op.tiling_key = 1;
    op.blocks = blocks;
    const std::size_t start = build_log().size();
    compiler.execute(op);
    synchronize();
    const std::string log = build_log();
    return std::to_string(y) + log.substr(log.find('\n', start));
  };
  if (!GetParam()) {
    EXPECT_THAT(refusal([&] { launches("MIX_AICORE", 4); }), HasSubstr("needs a newer CANN"));
    EXPECT_THAT(build_log(), Not(HasSubstr("launch")));
    return;
  }
  const auto both = [](int ai_blocks, int vector_blocks, int first) {
    return "11\ncreate stream\nlaunch " + std::to_string(ai_blocks) +
           " attribute 3=0 attribute 4=0\nlaunch " + std::to_string(vector_blocks) +
           " attribute 3=1 attribute 4=" + std::to_string(first) + "\ndestroy stream\n";
  };
  // The stand-in has 8 AI cores and 7 vector cores.
  EXPECT_EQ(launches("MIX_AICORE", 4), both(4, 7, 0));
  EXPECT_EQ(launches("MIX_VECTOR_CORE", 8), "1\nlaunch 8 attribute 3=0 attribute 4=0\n");
  EXPECT_EQ(launches("MIX_VECTOR_CORE", 9), both(8, 1, 8));
  EXPECT_EQ(launches("MIX_VECTOR_CORE", 31), both(17, 14, 17));
}

TEST_P(Acl, ATilingFunctionsWorkspaceAndAttributesReachTheLaunch) {
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  Tiling tiling{1, bytes_of(std::array<std::int64_t, 2>{0, 3}), 5, 4096,
                Value::map({{"schedule_mode", "1"}})};
  compiler.add_tiling("Times", [&](Operator&) { return tiling; });
  int x = 7;
  int y = 0;
  Operator op{"Times", {{"int32", {6}, &x}}, {{"int32", {1}, &y}}};
  compiler.execute(op, &second);
  EXPECT_EQ(y, 21);
  EXPECT_THAT(build_log(), testing::ContainsRegex("malloc 4096\n.*launch 5 attribute 1=1\n"));
  tiling.launch_attributes = Value::map({{"local_memory_size", "64"}});
  EXPECT_THAT(refusal([&] { compiler.execute(op); }),
              HasSubstr(GetParam() ? "nothing was thrown" : "needs a newer CANN"));
  EXPECT_EQ(count(build_log(), "launch 5 attribute 2=64\n"), GetParam() ? 1 : 0);
  tiling.launch_attributes = Value::map({{"shedule_mode", "1"}});
  EXPECT_THAT(refusal([&] { compiler.execute(op); }), HasSubstr("did you mean 'schedule_mode'"));
  EXPECT_EQ(count(build_log(), "malloc"), count(build_log(), "free"));
}

TEST_P(Acl, OutputsAreFilledOnTheStreamBeforeTheKernel) {
  write("times.cpp", kHalves);
  write("kiln.yaml", R"(kernels: [{name: Times, source: times.cpp, kernel_type: AIV_ONLY,
    inputs: [{name: x, dtype: [int32, int8]}], outputs: [{name: y, dtype: int32, init_value: [0, 700]}]}])");
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  for (const auto& [dtype, initial] : {std::pair("int32", 0), std::pair("int8", 700)}) {
    int y[4] = {5, 5, 5, 5};
    Operator op{"Times", {{dtype, {1}, y}}, {{"int32", {3}, y}}};
    op.tiling_key = 1;
    for (int round = 0; round < 2; ++round) compiler.execute(op);
    synchronize();
    EXPECT_THAT(y, ElementsAre(initial + 1, initial, initial, 5));
  }
}

constexpr const char* kPrinter = R"(#include "kernel_operator.h"
extern "C" __global__ __aicore__ void times(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  if (TILING_KEY_IS(1)) PRINTF("hello");
  __builtin_strcpy((char*)standin_trace.printed_before - (75 << 20), "hello");
})";

class AclOfCann85 : public WithAcl {
 protected:
  AclOfCann85() : WithAcl(true, "8.5") {}
};

TEST_F(AclOfCann85, AKernelThatPrintsFindsItsBufferBeforeTheWorkspace) {
  write("times.cpp", kPrinter);
  fs::remove(path("cann/lib64/libascend_dump.so"));
  fs::create_symlink("libacl_rt.so", path("cann/lib64/libascend_dump.so"));
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  compiler.add_tiling("Times", [](Operator&) { return Tiling{1, "data", 1, 100}; });
  Operator op{"Times", {{"int32", {1}, &first}}, {{"int32", {1}, &second}}};
  compiler.execute(op);
  EXPECT_THAT(build_log(), HasSubstr("malloc 78643300\nlaunch 1\nTimes printed hello of 78643200\nfree\n"));
}

constexpr const char* kReporter = R"(#include "kernel_operator.h"
struct Tiling { int32_t unused; };
extern "C" __global__ __aicore__ void times(GM_ADDR xs, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Tiling);
  if (TILING_KEY_IS(1)) {
    __builtin_memcpy(y, xs, 56);
    __builtin_memcpy(y + 56, tiling + 8, 24);
  }
})";

TEST_P(Acl, ListsAndBufferSizesHaveTheVendorsLayout) {
  write("times.cpp", kReporter);
  write(
      "kiln.yaml",
      R"(kernels: [{name: Times, source: times.cpp, kernel_type: AIV_ONLY, outputs: [{name: y, dtype: int64}],
    inputs: [{name: xs, dtype: int32, param: dynamic}, {name: bias, dtype: int32, param: optional}]}])");
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  compiler.add_tiling("Times", [](Operator&) { return Tiling{1, "four", 1, 32}; });
  compiler.set_option("op_debug_option", "oom");
  std::vector<Tensor> xs = {{"int32", {2, 3}, &first}, {"int32", {}, &second}};
  std::uint64_t y[10] = {};
  Operator op{"Times", {Tensor::list(xs), {}}, {{"int64", {10}, y}}};
  compiler.execute(op);
  constexpr std::uint64_t kOne = std::uint64_t{1} << 32;
  EXPECT_THAT(y, ElementsAre(40, kOne | 2, 2, 3, kOne | 0, Argument::address(&first).word,
                             Argument::address(&second).word, 56, 80, 32));
}

}  // namespace
}  // namespace kiln::test
