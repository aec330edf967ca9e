// The operator compiler on `host`.

#include "host_fixture.h"

namespace kiln::test {
namespace {

TEST_F(Operators, StaticShapesCompileEachAndGeneralisedOnce) {
  EXPECT_THAT(run(op), ElementsAre(6, 1, 0));
  EXPECT_THAT(run(probe(8, nullptr)), ElementsAre(12, 1, 0));
  run(op);
  EXPECT_EQ(count(take_commands(), " -c "), 2);
  op.generalize = true;
  for (const double size : {2, 6}) {
    op.inputs[0].shape = {static_cast<std::int64_t>(size)};
    EXPECT_THAT(run(op), ElementsAre(1.5 * size, 0, 0));
  }
  op.generalize = false;
  op.inputs[0].shape = {-2};
  EXPECT_FALSE(compiler.compile(op).value().static_shape);
  EXPECT_EQ(count(commands, " -c "), 1);
}

TEST_F(Operators, HonoursTypesOptionalInputsTheEngineAndRefresh) {
  int integer = 5;
  std::vector<double> y(3);
  op = probe(2, y.data());
  op.inputs = {{"DT_INT32", {2}, &integer, "nd", true, sizeof integer}, {"float", {1}, &x}};
  op.outputs[0].shape = {-1};
  op.engine = OperatorEngine::vector;
  op.refresh_shapes = true;
  compiler.execute(op);
  EXPECT_THAT(y, ElementsAre(8, 0, 1100));
  EXPECT_THAT(op.outputs[0].shape, ElementsAre(-1, 'B'));
  EXPECT_THAT(refusal([&] { compiler.compile(op); }), HasSubstr("host memory"));
}

TEST_F(Operators, SaysWhyACallFitsNoKernel) {
  const auto why = [&](const std::function<void(Operator&)>& edit) {
    Operator call = op;
    edit(call);
    return refusal([&] { run(call); });
  };
  EXPECT_THAT(why([](Operator& o) { o.type = "Probee"; }), HasSubstr("did you mean 'Probe'"));
  EXPECT_THAT(why([](Operator& o) { o.type = "Elsewhere", o.attributes.clear(); }),
              HasSubstr("no project has"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0].dtype = "int8"; }), HasSubstr("not (int8 ND, double ND)"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0].format = "NDD"; }), HasSubstr("not among the formats"));
  EXPECT_THAT(why([](Operator& o) { o.inputs.pop_back(); }), HasSubstr("2 inputs, not 1"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0] = {}; }), HasSubstr("'x' is not optional"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0].data = nullptr; }), HasSubstr("has no data"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0].shape = {-1}; }), HasSubstr("not known"));
  EXPECT_THAT(why([](Operator& o) { o.attributes["gain"] = "1,5"; }), HasSubstr("expected a number"));
  EXPECT_THAT(why([](Operator& o) { o.attributes["gian"] = "1"; }), HasSubstr("no attribute 'gian'"));
  EXPECT_THAT(why([](Operator& o) { o.attributes.erase("axes"); }), HasSubstr("'axes' needs a value"));
  EXPECT_EQ(commands, "");
}

TEST_F(Operators, EmptyOutputsAreANoOpAndAPlanRunsNothing) {
  EXPECT_THAT(compiler.dump_plan(op, PlanFormat::json), HasSubstr("\"-DDTYPE_X=float\""));
  EXPECT_THAT(compiler.dump_plan(op, PlanFormat::dot),
              testing::ContainsRegex("^digraph.*\"link\".*file[0-9] -> step1"));
  op.outputs[0].shape = {3, 0};
  compiler.execute(op);
  EXPECT_FALSE(compiler.compile(op));
  EXPECT_EQ(compiler.dump_plan(op, PlanFormat::dot), "");
  EXPECT_EQ(commands, "");
}

TEST_F(Operators, EveryOptionIsCheckedAndReadBack) {
  const std::string ini = write("modes.ini", "");
  const std::vector<std::string> values = {"force_fp16",
                                           "8",
                                           "",
                                           "high_performance",
                                           "Add,Mul",
                                           "3",
                                           path("debug"),
                                           "force",
                                           path("cache2"),
                                           "high",
                                           "disable",
                                           "1",
                                           ini,
                                           ini,
                                           "true",
                                           "origin",
                                           "oom"};
  for (std::size_t number = 0; number < values.size(); ++number) {
    const std::string name = std::to_string(number);
    compiler.set_option(name, values[number]);
    EXPECT_THAT(refusal([&] { compiler.set_option(name, path("probe.cpp") + (number / 2 == 6 ? "x" : "")); }),
                Not("nothing was thrown"))
        << name;
    EXPECT_EQ(compiler.option(name), values[number]);
  }
  EXPECT_EQ(compiler.option("ACL_OP_JIT_COMPILE"), "disable");
  compiler.set_option("op_jit_compile", "");
  EXPECT_EQ(compiler.option("op_jit_compile"), "enable");
  EXPECT_EQ(OperatorCompiler(session(), "host").option("op_deterministic"), "0");
  EXPECT_EQ(OperatorCompiler(session(), "Ascend910B").option("op_jit_compile"), "disable");
  EXPECT_EQ(OperatorCompiler(session(), "Ascend310P").option("op_jit_compile"), "enable");
  EXPECT_THAT(refusal([&] { compiler.option("op_debug_levl"); }), HasSubstr("did you mean 'op_debug_level'"));
}

TEST_F(Operators, OptionsReachTheKernel) {
  compiler.set_option("op_deterministic", "1");
  compiler.set_option("op_select_impl_mode", "high_performance");
  EXPECT_EQ(run(op)[2], 11);
  compiler.set_option("optypelist_for_implmode", "Add, Mul");
  EXPECT_EQ(run(op)[2], 1);
  compiler.set_option(
      "op_precision_mode",
      write("modes.ini",
            "\xEF\xBB\xBF[ByOpType]\r\nProbe = high_performance\r\n\r\n[bynodename]\r\nn1=keep_fp16"));
  EXPECT_EQ(run(op)[2], 11);
  op.name = "n1";
  EXPECT_EQ(run(op)[2], 1);
  EXPECT_THAT(refusal([&] { compiler.set_option("13", write("bad.ini", "\nProbe=fast")); }),
              HasSubstr("bad.ini:2"));
}

TEST_F(Operators, ADeterministicCallTakesTheTwinThatTheProjectLists) {
  write("kiln.yaml", read("kiln.yaml") + "  - {name: Twin, deterministic: true, defines: {ENGINE: 2000}}\n");
  compiler.add_project(project());
  EXPECT_EQ(run(op)[2], 0);
  compiler.set_option("op_deterministic", "1");
  EXPECT_EQ(run(op)[2], 2001);
}

TEST_F(Operators, CacheAndDebugOptions) {
  const auto compiles_with = [&](const char* name, const std::string& value) {
    compiler.set_option(name, value);
    compiler.compile(op);
    return count(take_commands(), " -c ");
  };
  EXPECT_EQ(compiles_with("op_compiler_cache_dir", path("own")), 1);
  EXPECT_TRUE(fs::exists(path("own")));
  EXPECT_EQ(compiles_with("debug_dir", path("debug")), 0);
  EXPECT_EQ(compiles_with("op_compiler_cache_mode", "force"), 1);
  EXPECT_EQ(compiles_with("op_compiler_cache_mode", "disable"), 1);
  compiler.set_option("op_debug_level", "2");
  compiler.compile(op);
  EXPECT_THAT(commands, HasSubstr("-O0 -g"));
  EXPECT_TRUE(fs::exists(fs::directory_iterator(path("debug"))->path() / "host/Probe.so"));
}

TEST_F(Operators, WithTheJitOffAPrebuiltBinaryComesFirst) {
  build("host");
  take_commands();
  compiler.add_prebuilt(path("out"));
  compiler.set_option("op_jit_compile", "disable");
  EXPECT_EQ(compiler.compile(op).value().prebuilt, path("out/host/Probe_float32_float32_double.so"));
  EXPECT_THAT(run(op), ElementsAre(6, 0, 0));
  EXPECT_EQ(commands, "");
  compiler.set_option("op_deterministic", "1");
  EXPECT_THAT(run(op), ElementsAre(6, 0, 1));
}

TEST_F(Operators, APathNeedsNoRegistryAndRefreshSeesEdits) {
  compiler = OperatorCompiler(session(), "host");
  op.path = path("kiln.yaml");
  EXPECT_EQ(run(op)[2], 0);
  write("probe.cpp", std::string("#undef ENGINE\n#define ENGINE 7\n") + kProbe);
  compiler.refresh();
  EXPECT_EQ(run(op)[2], 7);
}

TEST_F(Operators, AProfileThatExtendsNoOtherKnowsTheUsualSpellings) {
  write("profiles/mine.yaml", R"(
name: Mine
toolchain: host
values:
  {runtime: host, packages: host, compile_options: acl, vector_kernel_types: AIV_ONLY, formats: {ND: 2},
   jit_default: true, dtypes: {float32: 0 DT_FLOAT float 32, int32: 3 DT_INT32 int 32, double: 11 DT_DOUBLE double 64}}
)");
  options.environment.variables["KILN_PROFILE_PATH"] = path("profiles");
  compiler = OperatorCompiler(session(), "Mine");
  compiler.add_project(project());
  op.inputs[0] = {"ge::DT_FLOAT32", {4}, &x, "FORMAT_ND"};
  op.engine = OperatorEngine::vector;
  EXPECT_THAT(run(op), ElementsAre(6, 1, 1000));
}

TEST_F(Operators, AKeyThatAProfileNamesRulesOutALaunch) {
  write("kiln.yaml", read("kiln.yaml") + "  - {name: Group, op_type: Group, hccl_groups: [group]}\n");
  compiler.add_project(project());
  op.type = "Group";
  EXPECT_THAT(refusal([&] { run(op); }), HasSubstr("does not pass communication contexts"));
}

TEST_F(Operators, ConcurrentCallsAndOptionChanges) {
  in_threads(6, [&](int i) {
    for (int round = 0; round < 5; ++round) {
      if (i == 0) compiler.set_option("aicore_num", std::to_string(round));
      EXPECT_EQ(run(probe(2 + 2 * (i % 2), nullptr))[0], 3 + 3 * (i % 2));
    }
  });
  EXPECT_EQ(count(commands, " -c "), 2);
}

}  // namespace
}  // namespace kiln::test
