// Specialization, the operator compiler and binary loading on `host`, where all of it really runs.

#include "fixture.h"
#include "kiln/c_runtime.h"

namespace kiln::test {
namespace {

constexpr const char* kScale = R"(
#include "offset.h"
extern "C" void scale(long* result, const long* addend, const long* factor) {
#ifdef KILN_ARGUMENT_1
  *result = KILN_ARGUMENT_1(long);
#else
  *result = *addend;
#endif
#ifdef KILN_TILING
  *result += KILN_TILING(long) * TILING_KEY_VAR + OFFSET;
#else
  *result += *factor * TILING_KEY_VAR + OFFSET;
#endif
})";

class Host : public Workspace {
 protected:
  Host() {
    write("scale.cpp", kScale);
    write("offset.h", "#ifndef OFFSET\n#define OFFSET 0\n#endif\n");
    write("kiln.yaml", "kernels: [{name: Scale, source: scale.cpp, tiling_keys: [1, 10]}]");
  }

  Specializer specializer() const {
    Specializer made(session(), "host");
    made.add_project(project());
    return made;
  }

  static SpecializeRequest times(long factor) { return {"Scale", "Scale_10", {"", "", bytes_of(factor)}}; }

  /// At run time the addend is 0 and the factor is -1.
  static long run(const LoadedBinary& binary) {
    long words[] = {0, 0, -1};
    binary.function("Scale_10")
        .launch({Argument::output(words, 8), Argument::input(words + 1, 8), Argument::address(words + 2)});
    return words[0];
  }
  long run(const std::string& file = "k.so") const {
    return run(BinaryRegistry(session(), "host").load({"", path(file)}));
  }
};

using Specialize = Host;

TEST_F(Specialize, BakesEachArgumentAndKeepsOneKey) {
  SpecializeRequest request = times(7);
  ASSERT_EQ(code_of(specializer(), request), 0) << message;
  EXPECT_EQ(run(), 70);
  EXPECT_THAT(read("k.so"), Not(HasSubstr(std::string("Scale_1\0", 8))));
  request.arguments[1] = bytes_of(500L);
  request.options = {"-DOFFSET=3"};
  ASSERT_EQ(code_of(specializer(), request), 0) << message;
  EXPECT_EQ(run(), 573);
}

TEST_F(Specialize, WarmStartsNoProcessButSeesEdits) {
  options.environment.variables["CXX"] =
      write("cxx", "#!/bin/sh\necho >> " + path("calls") + "\nexec c++ \"$@\"\n");
  fs::permissions(path("cxx"), fs::perms::owner_all);
  SpecializeRequest debug = times(2);
  debug.options = {"-g"};
  const Specializer first = specializer();
  ASSERT_EQ(code_of(first, debug) + code_of(first, times(7)), 0) << message;
  const std::string cold = read("calls");
  ASSERT_EQ(code_of(first, debug) + code_of(specializer(), times(7), "again.so"), 0);
  EXPECT_NE(cold, "");
  EXPECT_EQ(read("calls"), cold);
  EXPECT_EQ(run("again.so"), 70);
  write("offset.h", "#define OFFSET 1\n");
  ASSERT_EQ(code_of(first, times(7)), 0);
  EXPECT_EQ(run(), 71);
}

TEST_F(Specialize, AFailureHasItsCodeAndLeavesTheOldFile) {
  write("k.so", "old");
  const Specializer one = specializer();
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10", {"", "", "odd"}}), 176003);
  EXPECT_THAT(message, HasSubstr("size of its type"));
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10", times(1).arguments, {"-lkiln-has-no-such"}}), 176004);
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10"}), 176001);
  for (const char* entry : {"Scale_2", "Scale_010", "scale"})
    EXPECT_EQ(code_of(one, {"Scale", entry, times(1).arguments}), 576000) << entry;
  EXPECT_EQ(code_of(one, {"Other", "Scale_10", times(1).arguments}), 576000);
  SpecializeRequest cancelled = times(1);
  cancelled.cancellation.request();
  EXPECT_EQ(code_of(one, cancelled), 576000);
  EXPECT_EQ(read("k.so"), "old");
}

TEST_F(Specialize, ValidatesAsTheVendorDoes) {
  using Words = std::vector<std::string>;
  const Specializer one = specializer();
  // A request that passes validation fails on its id.
  const auto code = [&](Words basic, Words super = {}) {
    return code_of(one, {"none", "e", {}, std::move(basic), std::move(super)});
  };
  const std::string mebibyte = "-D" + std::string((1 << 20) - 2, 'x');
  for (const Words& bad : std::vector<Words>{{""},
                                             {"-DA\n"},
                                             {"-D\x7f"},
                                             {"@file"},
                                             {"-o", "x"},
                                             {"-ox"},
                                             {"--output"},
                                             {"--output=x"},
                                             {"--outp=x"},
                                             {"-Wl,-o,x"},
                                             {"-Wl,@file"},
                                             {"-Xlinker", "--output=x"},
                                             {"-Xclang", "-o"},
                                             {"-Xclang=-ox"},
                                             {"-mllvm", "-o=x"},
                                             {"-MFx"},
                                             {"-mllvm"},
                                             {"-I", "-mllvm", "-ox"},
                                             {mebibyte + "x"},
                                             Words(4, mebibyte)}) {
    EXPECT_EQ(code(bad), 176002) << bad.back().substr(0, 20);
    EXPECT_EQ(code({}, bad), 176002) << bad.back().substr(0, 20);
  }
  for (const Words& good :
       {Words{"-mllvm", "-opt-bisect-limit=3", "-O2", "-Wall", "-W"}, Words(3, mebibyte), Words(4096, "-g")})
    EXPECT_EQ(code(good), 576000) << message;
  EXPECT_EQ(code(Words(4096, "-g"), {"-g"}), 176001);
  EXPECT_EQ(code({"--enable-super-kernel"}), 176002);
  EXPECT_EQ(code({}, Words(2, "--enable-super-kernel")), 176002);
  EXPECT_EQ(code_of(one, {"", "e", {}, {"@x"}}), 176001);
  EXPECT_EQ(code_of(one, {"Scale", mebibyte + "x"}), 176001);
  EXPECT_EQ(code_of(one, times(1), "absent/k.so"), 176001);
  EXPECT_EQ(commands, "");
}

TEST_F(Specialize, SuperKernelOptionsNeverReachTheBasicCompile) {
  SpecializeRequest request = times(7);
  request.super_kernel_options = {"-DOFFSET=1"};
  ASSERT_EQ(code_of(specializer(), request), 0);
  EXPECT_THAT(warnings, HasSubstr("are dropped"));
  request.super_kernel_options.emplace_back("--enable-super-kernel");
  ASSERT_EQ(code_of(specializer(), request), 0);
  EXPECT_THAT(warnings, HasSubstr("host has no super kernels"));
  EXPECT_EQ(run(), 70);
}

TEST_F(Specialize, StaticShapeUsesTheSameMacro) {
  write("tiling.bin", bytes_of(4L));
  write("kiln.yaml",
        "kernels: [{name: Scale, source: scale.cpp, tiling_keys: [1, 10],"
        " static_shape: {tiling_key: 10, tiling_data: tiling.bin}}]");
  build("host");
  EXPECT_EQ(count(commands, " -c "), 1);
  EXPECT_EQ(run("out/host/Scale.so"), 40);
}

TEST_F(Specialize, ConcurrentRequestsCompileEachKernelOnce) {
  const Specializer one = specializer();
  in_threads(6, [&](int i) {
    one.specialize(times(i % 2), path("shared.so"));
    EXPECT_THAT(run("shared.so"), testing::AnyOf(0, 10));
  });
  EXPECT_EQ(count(commands, " -c "), 2);
}

using Load = Host;

TEST_F(Load, OnceFromAFileBytesADescriptionOrTheProvider) {
  const std::string file = build("host").binaries.at(0).files.at(0);
  int asked = 0;
  const BinaryRegistry registry(session(), "host", [&](const std::string& name) {
    ++asked;
    return name == "model.so" ? std::optional(read(file)) : std::nullopt;
  });
  for (const BinarySource& source : {BinarySource{"", file},
                                     {"", "", read(file)},
                                     {"model.so"},
                                     {"", write("out/host/Scale.json", "{}"), "", BinaryKind::cpu_custom}}) {
    EXPECT_EQ(run(registry.load(source)), -10);
    EXPECT_EQ(registry.load(source).handle(), registry.load(source).handle());
  }
  EXPECT_EQ(asked, 1);
  EXPECT_THAT(refusal([&] { registry.load({"other.so"}); }), HasSubstr("the provider does not have it"));
  EXPECT_THAT(refusal([&] { registry.load({"model.so"}).function("f"); }), HasSubstr("'f' in model.so"));
  EXPECT_THAT(refusal([&] { registry.load({"", path("absent")}); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { registry.load({"", path("scale.cpp")}); }), HasSubstr("no ELF file"));
  EXPECT_THAT(refusal([&] { registry.load({"", "", read(file).substr(0, 4096)}); }), HasSubstr("cut short"));
}

TEST_F(Load, ANewBuildTakesOverAndHandlesOutliveAnUnload) {
  const std::string file = build("host").binaries.at(0).files.at(0);
  const BinaryRegistry registry(session(), "host");
  const LoadedBinary old = registry.load({"", file});
  write("offset.h", "#define OFFSET 1\n");
  build("host");
  EXPECT_EQ(run(registry.load({"", file})), -9);
  registry.unload(file);
  EXPECT_THAT(refusal([&] { registry.unload(file); }), HasSubstr("no binary named"));
  EXPECT_EQ(run(old), -10);
}

TEST_F(Load, ConcurrentLoadsLaunchesAndUnloads) {
  const std::string bytes = read(build("host").binaries.at(0).files.at(0));
  const BinaryRegistry registry(session(), "host", [&](const std::string&) { return std::optional(bytes); });
  in_threads(4, [&](int i) {
    for (int round = 0; round < 50; ++round)
      i == 0 ? registry.unload_all() : [&] { EXPECT_EQ(run(registry.load({"k"})), -10); }();
  });
}

// y = {x[0] * the size of x * gain, then what the kernel was compiled with}. It sets the shape of y.
constexpr const char* kProbe = R"(
#include <stdint.h>
struct List { int64_t count, items[8]; };
struct Tiling { List x, bias, y; double gain; List axes; char label[64]; };
#ifndef HIGH_PERFORMANCE
#define HIGH_PERFORMANCE 0
#endif
extern "C" void probe(const DTYPE_X* x, const float* bias, double* y, void*, Tiling* given) {
#ifdef KILN_TILING
  const Tiling tiling = KILN_TILING(Tiling);
  y[1] = 1;
#else
  const Tiling tiling = *given;
  y[1] = 0;
#endif
  y[0] = x[0] * tiling.x.items[0] * tiling.gain + (bias ? *bias : 0);
  y[2] = DETERMINISTIC_MODE + 10 * HIGH_PERFORMANCE + 100 * (ORIG_DTYPE_X == DT_INT32) + ENGINE;
  given->y = {2, {tiling.axes.items[1], tiling.label[1]}};
})";

class Operators : public Workspace {
 protected:
  Operators() {
    write("probe.cpp", kProbe);
    write("kiln.yaml", R"(
defaults:
  source: probe.cpp
  op_type: Probe
  inputs: [{name: x, dtype: [DT_FLOAT, int32]}, {name: bias, dtype: float, param: optional}]
  outputs: [{name: y, dtype: double}]
  attrs: [{name: gain, type: float}, {name: axes, type: list_int}, {name: label, type: str}]
kernels:
  - {name: Probe, defines: {ENGINE: 0}}
  - {name: ProbeVector, kernel_type: AIV_ONLY, defines: {ENGINE: 1000}}
  - {name: Elsewhere, op_type: Elsewhere, socs: [Ascend910B]}
)");
    compiler.add_project(project());
  }

  Operator probe(std::int64_t size, double* result) {
    return {"Probe",
            {{"float32", {size}, &x}, {}},
            {{"double", {3}, result}},
            {{"gain", "0.5"}, {"axes", Value::list({"4", "-1"})}, {"label", "AB"}}};
  }
  std::vector<double> run(Operator call) {
    std::vector<double> result(3);
    call.outputs[0].data = result.data();
    compiler.execute(call);
    return result;
  }

  OperatorCompiler compiler{session(), "host"};
  float x = 3;
  Operator op = probe(4, nullptr);
};

using testing::ElementsAre;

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

TEST_F(Operators, ConcurrentCallsAndOptionChanges) {
  in_threads(6, [&](int i) {
    for (int round = 0; round < 5; ++round) {
      if (i == 0) compiler.set_option("aicore_num", std::to_string(round));
      EXPECT_EQ(run(probe(2 + 2 * (i % 2), nullptr))[0], 3 + 3 * (i % 2));
    }
  });
  EXPECT_EQ(count(commands, " -c "), 2);
}

/// A session and a project through the C API.
struct CHandles {
  explicit CHandles(const fs::path& root) {
    const std::string cache = root / "cache";
    const kiln_session_options options{sizeof options, cache.c_str()};
    EXPECT_EQ(
        kiln_session_create(&options, &session, nullptr) + kiln_project_load(root.c_str(), &project, nullptr),
        0);
  }
  ~CHandles() {
    kiln_project_free(project);
    kiln_session_free(session);
  }

  kiln_session* session = nullptr;
  kiln_project* project = nullptr;
};

TEST_F(Host, CApiSpecializesLoadsAndLaunches) {
  const CHandles c(root);
  kiln_specializer* specializer = nullptr;
  ASSERT_EQ(kiln_specializer_create(c.session, "host", &specializer, nullptr), KILN_OK);
  ASSERT_EQ(kiln_specializer_add_project(specializer, c.project, nullptr, nullptr), KILN_OK);
  EXPECT_EQ(kiln_specializer_add_manifest(specializer, "m.json", nullptr), KILN_ERROR_CONFIGURATION);
  long words[] = {0, 5, 7};
  const void* arguments[] = {nullptr, nullptr, words + 2};
  const std::uint64_t sizes[] = {8, 8, 8};
  const kiln_specialize_request good{"Scale", "Scale_10", 3, arguments, sizes};
  const auto code = [&](const std::function<void(kiln_specialize_request&)>& edit) {
    kiln_specialize_request request = good;
    edit(request);
    return kiln_specialize(specializer, &request, path("k.so").c_str(), nullptr);
  };
  const char* null = nullptr;
  EXPECT_EQ(code([](auto& r) { r.reserved[255] = 1; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.entry = nullptr; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.argument_sizes = nullptr; }), 176001);
  EXPECT_EQ(code([](auto& r) { r.options = {nullptr, 1}; }), 176001);
  EXPECT_EQ(code([&](auto& r) { r.options = {&null, SIZE_MAX}; }), 176001);
  EXPECT_EQ(code([&](auto& r) { r.options = {&null, 1}; }), 176002);
  EXPECT_EQ(kiln_specialize(specializer, nullptr, "k.so", nullptr), 176001);
  ASSERT_EQ(code([](auto&) {}), 0);
  kiln_specializer_free(specializer);

  std::string image = read("k.so");
  const kiln_provider provider = [](const char*, kiln_bytes* bytes, void* text) {
    *bytes = {static_cast<std::string*>(text)->data(), static_cast<std::string*>(text)->size()};
  };
  kiln_registry* registry = nullptr;
  kiln_binary* binary = nullptr;
  kiln_binary_function* function = nullptr;
  kiln_error* error = nullptr;
  const kiln_binary_source source{sizeof source, "k"};
  ASSERT_EQ(kiln_registry_create(c.session, "host", provider, &image, &registry, nullptr), KILN_OK);
  ASSERT_EQ(kiln_registry_load(registry, &source, &binary, nullptr), KILN_OK);
  EXPECT_EQ(kiln_binary_find(binary, "Scale_1", nullptr, &function, &error), KILN_ERROR_IO);
  EXPECT_THAT(kiln_error_message(error), HasSubstr("'Scale_1' in k"));
  ASSERT_EQ(kiln_binary_find(binary, "Scale_10", nullptr, &function, nullptr), KILN_OK);
  EXPECT_EQ(kiln_registry_unload(registry, nullptr, nullptr), KILN_OK);
  kiln_error_free(error);
  kiln_binary_free(binary);
  kiln_registry_free(registry);
  const kiln_argument launch[] = {
      {KILN_ARGUMENT_HOST_OUTPUT, 0, words, 8}, {KILN_ARGUMENT_HOST_INPUT, 0, words + 1, 8}, {}};
  EXPECT_EQ(kiln_launch(function, launch, 3, 1, nullptr, nullptr), KILN_OK);
  EXPECT_EQ(words[0], 75);
  kiln_binary_function_free(function);
}

TEST_F(Operators, CApiCompilesAndExecutes) {
  const CHandles c(root);
  kiln_operator_compiler* own = nullptr;
  ASSERT_EQ(kiln_operator_compiler_create(c.session, "host", &own, nullptr), KILN_OK);
  ASSERT_EQ(kiln_operator_compiler_add_project(own, c.project, nullptr), KILN_OK);
  EXPECT_EQ(kiln_operator_compiler_set_option(own, "11", "2", nullptr), KILN_ERROR_CONFIGURATION);
  EXPECT_EQ(kiln_operator_compiler_set_option(own, "11", "1", nullptr), KILN_OK);
  char* text = nullptr;
  ASSERT_EQ(kiln_operator_compiler_get_option(own, "op_deterministic", &text, nullptr), KILN_OK);
  EXPECT_STREQ(text, "1");
  kiln_text_free(text);

  double y[3] = {};
  const kiln_tensor inputs[] = {{"float32", nullptr, 1, {4}, &x}, {}};
  kiln_tensor output{"double", nullptr, 1, {-1}, y};
  const kiln_pair attributes[] = {{"gain", "2"}, {"axes", "1"}, {"axes", "5"}, {"label", "AB"}};
  kiln_operator call{sizeof call, "Probe", inputs, 2, &output, 1, {attributes, 4}};
  kiln_compiled_operator* compiled = nullptr;
  ASSERT_EQ(kiln_operator_compile(own, &call, &compiled, nullptr), KILN_OK);
  EXPECT_STREQ(kiln_compiled_operator_entry(compiled), "Probe_0");
  EXPECT_GT(kiln_compiled_operator_binary(compiled).size, 0U);
  kiln_compiled_operator_free(compiled);
  ASSERT_EQ(kiln_operator_dump_plan(own, &call, KILN_PLAN_DOT, &text, nullptr), KILN_OK);
  EXPECT_THAT(text, HasSubstr("digraph"));
  kiln_text_free(text);
  call.refresh_shapes = 1;
  ASSERT_EQ(kiln_operator_execute(own, &call, nullptr, nullptr), KILN_OK);
  EXPECT_THAT(y, ElementsAre(24, 0, 1));
  EXPECT_EQ(output.rank, 2U);
  EXPECT_EQ(output.shape[0], 5);
  kiln_operator_compiler_free(own);
}

}  // namespace
}  // namespace kiln::test
