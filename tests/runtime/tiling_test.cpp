// Tiling functions, lists of tensors and initial values on `host`, where all of it really runs.

#include "host_fixture.h"

namespace kiln::test {
namespace {

TEST_F(Tilings, AFunctionGivesTheKeyTheDataTheWorkspaceAndTheShapes) {
  for (const char* jit : {"enable", "disable"}) {
    compiler.set_option("op_jit_compile", jit);
    sums_a[0] = sums_a[1] = sums_b[0] = 0;
    compiler.execute(op);
    EXPECT_THAT(sums_a, ElementsAre(203, 207));
    EXPECT_THAT(sums_b, ElementsAre(218, 0));
    EXPECT_THAT(ys[0].shape, ElementsAre(2));
    EXPECT_THAT(ys[1].shape, ElementsAre(1));
    EXPECT_EQ(compiler.compile(op).value().static_shape, jit == std::string("enable"));
    EXPECT_EQ(compiler.compile(op).value().entry, "Sums_2");
  }
}

TEST_F(Tilings, OneTensorIsAListOfOne) {
  Operator single{"Sums", {xs[1]}, {ys[1]}};
  compiler.execute(single);
  EXPECT_THAT(sums_b, ElementsAre(118, 0));
  EXPECT_THAT(single.outputs[0].shape, ElementsAre(1));
  EXPECT_FALSE(single.inputs[0].is_list());
}

TEST_F(Tilings, TileLetsTheCallerAllocateAndCompilesNothing) {
  ys[0].data = ys[1].data = nullptr;
  const Tiling tiling = compiler.tile(op);
  EXPECT_EQ(tiling.workspace_size, 64U);
  EXPECT_THAT(ys[0].shape, ElementsAre(2));
  EXPECT_EQ(commands, "");
  int workspace[16] = {};
  ys[0].data = sums_a;
  ys[1].data = sums_b;
  op.workspace = workspace;
  compiler.execute(op);
  EXPECT_EQ(workspace[0], 218);
  xs[0].shape = {-1, 2};
  op.attributes["fault"] = "";
  EXPECT_THAT(refusal([&] { compiler.tile(op); }), HasSubstr("shapes of all inputs"));
  EXPECT_FALSE(compiler.compile(op).value().static_shape);
}

TEST_F(Tilings, ListsInHostMemoryAreCopiedAndPrebuiltBinariesServe) {
  build("host");
  take_commands();
  compiler.add_prebuilt(path("out"));
  compiler.set_option("op_jit_compile", "disable");
  xs[0] = {"int32", {2, 2}, a, "ND", true, sizeof a};
  ys[0] = {"int32", {-1}, sums_a, "ND", true, sizeof sums_a};
  sums_a[1] = 1000;
  compiler.execute(op);
  EXPECT_THAT(sums_a, ElementsAre(203, 1207));
  EXPECT_EQ(commands, "");
}

TEST_F(Tilings, ACallThatBringsItsOwnTilingCallsNoFunction) {
  compiler.add_tiling("Sums", [](Operator&) -> Tiling { throw std::logic_error("called"); });
  EXPECT_THROW(compiler.execute(op), std::logic_error);
  int workspace = 0;
  ys[0].shape = {2};
  ys[1].shape = {1};
  op.workspace = &workspace;
  op.tiling_key = 1;
  EXPECT_THAT(refusal([&] { compiler.execute(op); }), HasSubstr("both the tiling key and the data"));
  op.tiling_data = bytes_of(std::int64_t{1});
  compiler.execute(op);
  EXPECT_THAT(sums_a, ElementsAre(103, 107));
  EXPECT_THAT(sums_b, ElementsAre(0, 0));
}

TEST_F(Tilings, OutputsThatTurnOutEmptyRunNothing) {
  xs[0].shape = xs[1].shape = {0, 2};
  compiler.execute(op);
  EXPECT_THAT(ys[1].shape, ElementsAre(0));
  EXPECT_EQ(commands, "");
}

TEST_F(Tilings, OutputsStartWithTheirInitialValue) {
  declare(", init_value: [0.5, -1000]");
  ys[1] = {"int32", {-1}, sums_b, "ND", true, sizeof sums_b};
  sums_b[1] = 9;
  for (int round = 0; round < 2; ++round) compiler.execute(op);
  EXPECT_THAT(sums_a, ElementsAre(-797, -793));
  EXPECT_THAT(sums_b, ElementsAre(-782, 9));
  float x = 2;
  float y = 7;
  Operator real{"Sums", {{"float32", {1, 1}, &x}}, {{"float32", {1}, &y}}};
  compiler.execute(real);
  EXPECT_EQ(y, 102.5);
}

TEST_F(Tilings, SaysWhatIsWrongWithACallOrItsFunction) {
  const auto why = [&](const std::function<void()>& edit) {
    const std::tuple before(xs, ys, op);
    edit();
    std::string reason = refusal([&] { compiler.execute(op); });
    std::tie(xs, ys, op) = before;
    return reason;
  };
  std::vector<Tensor> none;
  EXPECT_THAT(why([&] { op.inputs[0] = Tensor::list(none); }), HasSubstr("a list needs a tensor"));
  EXPECT_THAT(why([&] { op.inputs[0].data = nullptr; }), HasSubstr("has no data"));
  EXPECT_THAT(why([&] { xs[1] = Tensor::list(none); }), HasSubstr("cannot hold another list"));
  EXPECT_THAT(why([&] { xs[1] = {}; }), HasSubstr("needs a dtype"));
  EXPECT_THAT(why([&] { xs[1].dtype = "float32"; }), HasSubstr("share their dtype"));
  EXPECT_THAT(why([&] { xs[1].data = nullptr; }), HasSubstr("has no data"));
  EXPECT_THAT(why([&] { ys[0].shape = {3}; }), HasSubstr("output 0 the shape [2], but the call has [3]"));
  EXPECT_THAT(why([&] { ys[0].shape = {-1, -1}; }), HasSubstr("but the call has [-1, -1]"));
  EXPECT_THAT(why([&] { ys[0].size = 7; }), HasSubstr("does not fit its size of 7 bytes"));
  EXPECT_THAT(why([&] { op.blocks = 2; }), HasSubstr("gives the blocks"));
  EXPECT_THAT(why([&] { op.refresh_shapes = true; }), HasSubstr("but it has a tiling function"));
  const auto with = [&](const std::function<void(Operator&, Tiling&)>& edit) {
    compiler.add_tiling("Sums", [edit](Operator& call) {
      Tiling tiling = tile_sums(call);
      edit(call, tiling);
      return tiling;
    });
    return why([] {});
  };
  EXPECT_THAT(with([](Operator& call, Tiling&) { call.outputs[0].item(0).shape = {-1}; }),
              HasSubstr("left the shape [-1]"));
  EXPECT_THAT(with([](Operator& call, Tiling&) { call.outputs.clear(); }), HasSubstr("number of outputs"));
  EXPECT_EQ(commands, "");
  EXPECT_THAT(with([](Operator&, Tiling& tiling) { tiling.key = 3; }), HasSubstr("no tiling key 3"));
  op.generalize = true;
  EXPECT_THAT(with([](Operator&, Tiling& tiling) { tiling.blocks = 0; }), HasSubstr("at least one block"));
  EXPECT_THAT(with([](Operator&, Tiling& tiling) { tiling.workspace_size = SIZE_MAX; }),
              HasSubstr("cannot allocate"));
  EXPECT_THAT(sums_a, ElementsAre(0, 0));
}

TEST_F(Tilings, ThreadsHaveAWorkspaceEach) {
  op.generalize = true;
  in_threads(4, [&](int i) {
    std::vector<int> row(1000, i);
    for (int round = 0; round < 50; ++round) {
      int sum = 0;
      Operator call{"Sums", {{"int32", {1, 1000}, row.data()}}, {{"int32", {-1}, &sum}}};
      compiler.execute(call);
      EXPECT_EQ(sum, 100 + 1000 * i);
    }
  });
}

TEST_F(Operators, AKernelWithAStructOfItsOwnIsWarnedOfTheStandardLayout) {
  write("kiln.yaml", read("kiln.yaml") +
                         "  - {name: Own, op_type: Own, tiling_header: probe.cpp, defines: {ENGINE: 0}}\n");
  compiler.add_project(project());
  run(op);
  EXPECT_EQ(warnings, "");
  op.type = "Own";
  run(op);
  run(op);
  EXPECT_EQ(count(warnings, "Own has a tiling_header but no tiling function"), 1);
}

TEST_F(Operators, OnlyADynamicOperandTakesAList) {
  std::vector<Tensor> list = {op.inputs[0]};
  op.inputs[0] = Tensor::list(list);
  EXPECT_THAT(refusal([&] { run(op); }), HasSubstr("'x' is not dynamic"));
}

TEST_F(Operators, PluginsOfTheFirstInterfacesAloneRefuseOnlyWhatTheyLack) {
  // Under other names, the loader does not find the later interfaces.
  std::string plugin = read(KILN_STANDIN_DIR "/../lib/kiln/kiln-host.so");
  for (std::size_t at = 0; (at = plugin.find("kiln_Operator", at)) != std::string::npos;) plugin[at] = 'x';
  write("plugins/kiln-host.so", plugin);
  options.environment.variables["KILN_PLUGIN_PATH"] = path("plugins");
  compiler = OperatorCompiler(session(), "host");
  compiler.add_project(project());
  EXPECT_THAT(run(op), ElementsAre(6, 1, 0));
  const std::string data = compiler.tile(op).data;
  compiler.add_tiling("Probe", [&](Operator&) { return Tiling{0, data}; });
  EXPECT_THAT(run(op), ElementsAre(6, 1, 0));
  compiler.add_tiling("Probe", [&](Operator&) { return Tiling{0, data, 1, 8}; });
  EXPECT_THAT(refusal([&] { run(op); }),
              HasSubstr("has no OperatorRuntimePlugin, so it cannot allocate a workspace"));
}

}  // namespace
}  // namespace kiln::test
