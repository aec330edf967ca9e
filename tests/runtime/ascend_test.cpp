// The same for Ascend, against the stand-in toolkit and the stand-in ACL library. No device is involved.

#include "ascend_fixture.h"

namespace kiln::test {
namespace {

constexpr const char* kManifest = R"({
  "schema_version": "1.0", "resource_id": "abc", "soc_version": "Ascend910B1", "source_file": "op.cpp",
  "resource_path": "resources",
  "options": {"common_compile": ["-c", "-xcce", "-I${resource}/resources/include", "-I${source_file_path}"]},
  "kernels": [{
    "kernel_name": "op_1", "link_options": ["-m", "aicorelinux", "-Ttext=0"],
    "constant_infos": [{"name": "tiling_data", "parameter_index": 1, "byte_size": 2, "template": "@@T@@",
                        "file": "${resource}/resources/include/tiling.h"}],
    "objects": [
      {"object_name": "b", "object_type": "basic", "outputs": ["${output}/b.o"], "commands": [
        {"type": "compile", "cmd": ["${env:ASCEND_HOME_PATH}/bin/bisheng", "${options:common_compile}",
                                    "${resource}/resources/src/entry.cpp", "-o", "${output}/b.o"]}]},
      {"object_name": "s", "object_type": "sk", "outputs": ["${output}/s.o", "${output}/s1.o"], "commands": [
        {"type": "compile", "cmd": ["${env:ASCEND_HOME_PATH}/bin/bisheng", "${options:common_compile}",
                                    "${resource}/resources/src/entry.cpp", "-o", "${output}/s.o"]},
        {"type": "objcopy", "cmd": ["${env:ASCEND_HOME_PATH}/bin/llvm-objcopy", "--redefine-sym=op_1=sk",
                                    "${output}/s.o"]},
        {"type": "objcopy", "cmd": ["${env:ASCEND_HOME_PATH}/bin/llvm-objcopy", "--redefine-sym=sk=sk_split1",
                                    "${output}/s.o", "${output}/s1.o"]}]},
      {"object_name": "later", "object_type": "unknown"}]}]})";

TEST_F(Ascend, SpecializesABuiltBinaryByItsDigest) {
  build("Ascend910B");
  const Specializer specializer(session(), "910B");
  const std::vector<std::string> ids = specializer.add_project(project(), {{}, {}, "", path("out")});
  ASSERT_THAT(ids, testing::ElementsAre("Times", testing::SizeIs(64)));
  const std::int64_t tiling[] = {1, 6};
  SpecializeRequest request{ids[1], "Times_1", {"", "", "", bytes_of(tiling)}, {"-DEXTRA=100"}};
  ASSERT_EQ(code_of(specializer, request), 0) << message;
  int x = 7;
  call("Times_1", {Argument::address(&x), Argument::address(&x), {}, {}});
  EXPECT_EQ(x, 142);
  const std::string cold = calls();
  ASSERT_EQ(code_of(specializer, request), 0);
  EXPECT_EQ(calls(), cold);
  request.arguments = {"", "", bytes_of(tiling), ""};
  EXPECT_EQ(code_of(specializer, request), 176001);
  EXPECT_THAT(message, HasSubstr("are argument 3"));
}

TEST_F(Ascend, BuildsTheSuperKernelOnlyWhereTheChipHasIt) {
  declare("MIX_AIC_1_2");
  const Specializer specializer(session(), "910B");
  specializer.add_project(project());
  SpecializeRequest request{"Times",
                            "Times_1",
                            {"", "", "", "", std::string(16, '\1')},
                            {"-DBASIC"},
                            {"--enable-super-kernel", "-DSUPER"}};
  ASSERT_EQ(code_of(specializer, request), 0) << message;
  const LoadedBinary binary = BinaryRegistry(session(), "host").load({"", path("k.so")});
  for (const std::string kernel : {"Times_1_mix_aic", "Times_1_mix_aiv"}) {
    for (const char* suffix : {"", "_static_sk", "_static_sk_split1", "_static_sk_split3"})
      EXPECT_NO_THROW(binary.function(kernel + suffix));
  }
  EXPECT_THAT(read("k.so"), HasSubstr(".standin.sk_bind"));
  EXPECT_EQ(count(commands, "-DBASIC"), 2);
  EXPECT_EQ(count(commands, "-DSUPER"), 2);
  EXPECT_THAT(take_commands(), Not(testing::ContainsRegex("-DBASIC[^\n]*_sk|enable-super-kernel")));

  declare("AICORE");
  const Specializer older(session(), "310P");
  older.add_project(project());
  request.arguments.erase(request.arguments.begin());
  ASSERT_EQ(code_of(older, request), 0) << message;
  EXPECT_THAT(warnings, HasSubstr("Ascend310P has no super kernels"));
  EXPECT_THAT(commands, Not(HasSubstr("-DSUPER")));
}

class Manifests : public Ascend {
 protected:
  Manifests() {
    write("m/resources/include/tiling.h", "static const unsigned char data[] = @@T@@;");
    write("m/resources/src/entry.cpp", "#include \"tiling.h\"\n#include \"op.cpp\"");
    write("m/ops/op.cpp", "extern \"C\" void op_1(int* y) { *y = data[0] * data[1] + EXTRA; }");
    write("m/manifest.json", kManifest);
  }

  int result_of(const std::string& symbol) const {
    int y = 0;
    call(symbol, {Argument::address(&y)});
    return y;
  }

  SpecializeRequest request{"abc", "op_1", {"", "\x03\xff"}, {"-DEXTRA=1"}};
};

TEST_F(Manifests, RunTheRecordedCommands) {
  const Specializer specializer(session(), "910B");
  EXPECT_THAT(specializer.add_manifest(path("m/manifest.json")), testing::ElementsAre("abc"));
  request.super_kernel_options = {"-DEXTRA=2", "--enable-super-kernel"};
  ASSERT_EQ(code_of(specializer, request), 0) << message;
  EXPECT_THAT(commands, HasSubstr("-DEXTRA=1 -o "));
  EXPECT_EQ(result_of("op_1"), 766);
  EXPECT_EQ(result_of("sk"), 767);
  EXPECT_EQ(result_of("sk_split1"), 767);

  const std::string cold = calls();
  const Specializer other(session(), "910B");
  other.add_manifest(path("m/manifest.json"));
  ASSERT_EQ(code_of(other, request), 0);
  EXPECT_EQ(calls(), cold);
  write("m/ops/op.cpp", "#error edited");
  EXPECT_EQ(code_of(other, request), 176003);
}

TEST_F(Manifests, EachFaultHasItsCode) {
  const auto outcome = [&](const std::string& from, const std::string& to) {
    std::string text = kManifest;
    const Specializer specializer(session(), "910B");
    write("m/manifest.json", text.replace(text.find(from), from.size(), to));
    message = refusal([&] { specializer.add_manifest(path("m/manifest.json")); });
    return message != "nothing was thrown"
               ? message
               : std::to_string(code_of(specializer, request)).append(" ").append(message);
  };
  EXPECT_THAT(outcome("\"1.0\"", "\"2.0\""), HasSubstr("reads the schema 1.0"));
  EXPECT_THAT(outcome("{", "["), HasSubstr("bad JSON"));
  EXPECT_THAT(outcome("\"resources\"", "\"../m\""), HasSubstr("does not stay inside"));
  EXPECT_THAT(outcome("\"basic\"", "\"other\""), HasSubstr("no basic object"));
  for (const auto& [from, to, expected] : std::vector<std::array<const char*, 3>>{
           {"\"byte_size\": 2", "\"byte_size\": 4", "176001.*4 bytes, not 2"},
           {"index\": 1", "index\": 2", "176001.*argument 2"},
           {"\"@@T@@\"", "\"@@U@@\"", "576000.*no marker"},
           {"\"op_1\"", "\"op_2\"", "576000.*no kernel 'op_1'"},
           {"910B1", "310P3", "576000.*not for Ascend910B"},
           {"\"op.cpp\"", "\"po.cpp\"", "576000.*none is"},
           {"env:ASCEND_HOME_PATH", "env:UNSET", "576000.*UNSET is not set"},
           {"bin/bisheng", "bin/absent", "576000.*not the absolute path"},
           {"\"-o\", ", "", "576000.*no separate -o"},
           {"-Ttext=0", "--no-such-flag", "176004"}}) {
    EXPECT_THAT(outcome(from, to), testing::ContainsRegex(expected));
  }
}

TEST_F(Manifests, AreFoundInInstalledPackages) {
  const std::string kernel = "opp/vendors/mine/op_impl/ai_core/tbe/kernel/";
  options.environment.variables["ASCEND_OPP_PATH"] = path("opp");
  write("opp/vendors/config.ini", "load_priority=other, mine\r\n");
  write(kernel + "ascend910b/op/op.cpp", read("m/ops/op.cpp"));
  write(kernel + "jit/ascend910b/libbroken_compile_database.so", "text");
  write(kernel + "jit/ascend910b/libop_compile_database.so", read(KILN_STANDIN_DIR "/libstandin_bundle.so"));
  ::setenv("STANDIN_BUNDLE", path("m").c_str(), 1);
  ASSERT_EQ(code_of(Specializer(session(), "910B"), request), 0) << message;
  EXPECT_EQ(result_of("op_1"), 766);
  EXPECT_THAT(warnings, HasSubstr("libbroken_compile_database.so"));
}

TEST_P(Acl, LoadsOncePerContextAndUnloadsInEach) {
  const BinaryRegistry registry(session(), "910B");
  for (int* context : {&first, &second, &first}) {
    enter(context);
    context == &first ? registry.load({"k", "", image, BinaryKind::vector_kernel}) : registry.load({"k"});
    registry.load({"", write("k.o", image)});
  }
  EXPECT_EQ(count(build_log(), GetParam() ? "load data option 2=1094799942\n" : "load binary\n"), 2);
  EXPECT_EQ(count(build_log(), "load file k.o\n"), 2);
  EXPECT_THAT(refusal([&] { registry.load({"k"}).function("f"); }), HasSubstr("507027"));
  EXPECT_THAT(refusal([&] {
                registry.load({"junk", "", "junk"});
              }),
              HasSubstr("107000 (bad parameter): the stand-in refused"));
  registry.unload_all();
  EXPECT_EQ(count(build_log(), "unload"), 4);
  void* current = nullptr;
  acl("aclrtGetCurrentContext", &current);
  EXPECT_EQ(current, &first);

  for (const char* name : {"a", "b"}) registry.load({name, "", image});
  acl<void>("standin_fail_unloads");
  EXPECT_THAT(refusal([&] { registry.unload_all(); }), testing::ContainsRegex("unload a.*107017.*unload b"));
  enter(nullptr);
  EXPECT_THAT(refusal([&] { registry.load({"k"}); }), HasSubstr("no context"));
}

TEST_P(Acl, AiCpuBinariesComeFromThePackageThenTheProvider) {
  options.environment.variables["ASCEND_OPP_PATH"] = path("opp");
  const std::string folder = "opp/built-in/op_impl/aicpu/";
  for (const std::string& stem : {folder + "aicpu_kernel/config/aicpu_kernel", std::string("cust")}) {
    write(stem + ".json", "{}");
    write(stem + ".so", image);
  }
  write(folder + "kernel/libinstalled.so", image);
  std::string asked;
  const BinaryRegistry registry(session(), "910B",
                                [&](const std::string& name) { return asked += name, std::optional(image); });
  registry.load({"aicpu_kernel.json", "", "", BinaryKind::cpu_builtin});
  registry.load({"", path("cust.json"), "", BinaryKind::cpu_custom});
  EXPECT_EQ(build_log(), "load file aicpu_kernel.json option 3=0\nload file cust.json option 3=1\n");
  for (const char* name : {"libinstalled.so", "libmodel.so"}) {
    EXPECT_THAT(refusal([&] {
                  registry.load({name, "", "", BinaryKind::cpu_custom}).function("standin_journal", "Op");
                }),
                HasSubstr(GetParam() ? "nothing was thrown" : "has no aclrtBinaryLoadFromData"));
  }
  EXPECT_EQ(count(build_log(), "load data option 3=2\nregister Op\n"), GetParam() ? 2 : 0);
  EXPECT_EQ(asked, "libmodel.so");

  acl<void>("standin_set_soc", "");
  EXPECT_TRUE(registry.has_handles());
  acl<void>("standin_set_soc", "Ascend910_9691");
  EXPECT_FALSE(registry.has_handles());
  EXPECT_THAT(refusal([&] {
                registry.load({"new.so", "", "", BinaryKind::cpu_custom});
              }),
              HasSubstr("has no handles"));
}

TEST_P(Acl, ExecutesOnTheCallersStream) {
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  int x = 7;
  int y = 0;
  Operator op{"Times", {{"int32", {6}, &x}}, {{"int32", {1}, &y}}};
  op.tiling_key = 1;
  op.blocks = 8;
  compiler.execute(op, &second);
  // The older library cannot carry the tiling data with the launch, so kiln waits to free them.
  EXPECT_EQ(y, GetParam() ? 0 : 42);
  acl("aclrtSynchronizeStream", &second);
  EXPECT_EQ(y, 42);
  EXPECT_THAT(build_log(), HasSubstr("launch 8"));

  compiler.set_option("op_jit_compile", "enable");
  compiler.set_option("op_debug_option", "oom");
  EXPECT_THAT(compiler.dump_plan(op, PlanFormat::json), HasSubstr("-DASCENDC_OOM=1"));
  compiler.set_option("op_debug_option", "");
  op.inputs = {{"int32", {3}, &x, "ND", true, sizeof x}};
  op.outputs = {{"int32", {1}, &y, "ND", true, sizeof y}};
  compiler.execute(op);
  EXPECT_EQ(y, 21);
  EXPECT_THAT(commands, HasSubstr("-DCONST_TILING"));
  EXPECT_EQ(count(build_log(), "malloc"), count(build_log(), "free"));
}

TEST_P(Acl, APrebuiltPackageNeedsNoProjectOrCompiler) {
  declare("MIX_AIC_1_2");
  build("Ascend910B", "opp");
  fs::create_directories(path("custom/op_impl/ai_core/tbe"));
  fs::rename(path("out"), path("custom/op_impl/ai_core/tbe/kernel"));
  fs::remove_all(path("cann/compiler"));
  options.environment.variables["ASCEND_CUSTOM_OPP_PATH"] = path("absent") + ":" + path("custom");
  const std::string built = calls();
  const OperatorCompiler compiler(session(), "910B");
  int x = 7;
  int y = 0;
  Operator op{"Times", {{"int32", {2}, &x, "NCHW"}}, {{"int32", {1}, &y}}};
  EXPECT_THAT(refusal([&] { compiler.compile(op); }), HasSubstr("tiling key 0 is not among"));
  op.tiling_key = 1;
  EXPECT_THAT(compiler.compile(op).value().prebuilt, HasSubstr("kernel/ascend910b/times/Times_"));
  compiler.execute(op);
  acl("aclrtSynchronizeStream", static_cast<void*>(nullptr));
  EXPECT_EQ(y, 14);
  EXPECT_EQ(calls(), built);
  op.engine = OperatorEngine::vector;
  EXPECT_THAT(refusal([&] { compiler.compile(op); }), HasSubstr("no project has"));
}

TEST_P(Acl, ConcurrentThreadsShareTheirContextsBinary) {
  const BinaryRegistry registry(session(), "910B");
  in_threads(8, [&](int i) {
    enter(i % 2 == 0 ? &first : &second);
    registry.load({"k", "", image}).function("standin_journal");
  });
  EXPECT_EQ(count(build_log(), "load "), 2);
}

INSTANTIATE_TEST_SUITE_P(Standin, Acl, testing::Bool());

}  // namespace
}  // namespace kiln::test
