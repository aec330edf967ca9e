// Installed operator packages: their three key modes, their sidecars and their tiling libraries.

#include <nlohmann/json.hpp>

#include "ascend_fixture.h"

namespace kiln::test {
namespace {

using nlohmann::json;

constexpr const char* kKernelFolder = "/op_impl/ai_core/tbe/kernel";

/// Indexes and sidecars as the vendor's tools write them, around binaries that are never run.
class KeyModes : public Workspace {
 protected:
  static json operand(int index, const char* dtype, const char* param = "required",
                      const json& more = json::object()) {
    json described = {{"index", index}, {"dtype", dtype}, {"format", "ND"}, {"paramType", param}};
    described.update(more);
    return described;
  }

  void add_binary(const std::string& name, const std::string& key, const json& inputs, const json& outputs,
                  json sidecar = json::object()) {
    sidecar.update({{"kernelName", name}, {"kernelList", {{{"kernelName", name + "_0"}}}}});
    sidecar["supportInfo"].update({{"inputs", inputs}, {"outputs", outputs}});
    write("out/" + name + ".json", sidecar.dump());
    write("out/" + name + ".o", name);
    entry["binaryList"].push_back(
        {{"coreType", 2}, {"binPath", name + ".o"}, {"simplifiedKey", {"Op/d=0,p=0" + key}}});
    write("out/config/ascend910b/binary_info_config.json", json{{"Op", entry}}.dump());
  }

  /// The binary's name, or the error.
  std::string found(const std::vector<Tensor>& inputs, const Tensor& output,
                    const std::map<std::string, Value>& attributes = {}) const {
    compiler.add_prebuilt(path("out"));
    try {
      return compiler.compile({"Op", inputs, {output}, attributes}).value().binary;
    } catch (const Error& error) {
      return error.what();
    }
  }

  const OperatorCompiler compiler{session(), "910B"};
  json entry;
  const Tensor half{"float16", {1}};
  const Tensor single{"float32", {1}};
};

TEST_F(KeyModes, Mode0HasAListOnceAndNoOptionalOperand) {
  const json inputs = {json::array({operand(0, "float32", "dynamic")}), operand(1, "float16", "optional")};
  const json outputs = {operand(0, "float32")};
  entry = {{"simplifiedKeyMode", 0}, {"params", {{"inputs", inputs}, {"outputs", outputs}}}};
  add_binary("A", "/0,2/0,2", inputs, outputs, {{"dynamicParamMode", "folded_with_desc"}});
  std::vector<Tensor> three(3, single);
  EXPECT_EQ(found({Tensor::list(three), half}, single), "A");
  EXPECT_EQ(found({single, {}}, single), "A");
  EXPECT_THAT(found({half, {}}, single), HasSubstr("no binary has a key for Op/d=0,p=0 and these operands"));
  EXPECT_THAT(found({single}, single), HasSubstr("no binary has a key"));
  EXPECT_THAT(found({single, {}, {}}, single), HasSubstr("no binary has a key"));
  EXPECT_THAT(found({single, {}}, Tensor::list(three)), HasSubstr("no binary has a key"));
}

TEST_F(KeyModes, Mode1HasLengthsAbsencesAndAttributes) {
  const json xs = operand(0, "float32", "dynamic");
  const json outputs = {operand(0, "float32")};
  const json attributes = {{{"name", "axis"}, {"mode", "null"}},
                           {{"name", "keep"}, {"mode", "value"}},
                           {{"name", "how"}, {"mode", "value"}},
                           {{"name", "eps"}, {"mode", "null"}}};
  entry = {{"simplifiedKeyMode", 1},
           {"params",
            {{"inputs", json::array({json::array({xs})})}, {"outputs", outputs}, {"attrs", attributes}}}};
  add_binary("Keep", "/0,2,2/,/0,2/,1,a/b,", {{xs, xs}, nullptr}, outputs);
  add_binary("Drop", "/0,2,2/,/0,2/,0,a/b,", {{xs, xs}, nullptr}, outputs);
  add_binary("Bias", "/0,2,2/1,2,2/0,2/,0,on,", {{xs, xs}, operand(1, "float16", "optional")}, outputs);
  std::vector<Tensor> list(2, single);
  EXPECT_EQ(found({Tensor::list(list), {}}, single, {{"axis", "3"}, {"keep", "true"}, {"how", "a/b"}}),
            "Keep");
  EXPECT_EQ(found({Tensor::list(list), {}}, single, {{"keep", "False"}, {"how", "a/b"}}), "Drop");
  EXPECT_EQ(found({Tensor::list(list), half}, single, {{"keep", "0"}, {"how", "on"}}), "Bias");
  EXPECT_THAT(found({Tensor::list(list), {}}, single, {{"keep", "0"}, {"how", "on"}}),
              HasSubstr("operands and attributes"));
  EXPECT_THAT(found({Tensor::list(list), {}}, single, {{"how", "a/b"}}),
              HasSubstr("operands and attributes"));
  EXPECT_THAT(found({single, {}}, single, {{"keep", "1"}, {"how", "a/b"}}),
              HasSubstr("operands and attributes"));
}

TEST_F(KeyModes, Mode2GoesByTheSidecarsOrByTheFunctionsKey) {
  const json any_half = operand(0, "float16", "required", {{"dtype_match_mode", "DtypeByte"}});
  const json outputs = {operand(0, "float32")};
  const json placeholders = {{"optionalInputMode", "gen_placeholder"}};
  entry = {{"simplifiedKeyMode", 2}};
  add_binary("Half", "/diy,1/0", {any_half, operand(1, "float32", "optional")}, outputs, placeholders);
  add_binary("HalfHalf", "/diy,1/1", {any_half, operand(1, "float16", "optional")}, outputs, placeholders);
  add_binary("Bare", "/diy,0/9", {operand(0, "float32"), nullptr}, outputs);
  EXPECT_EQ(found({half, half}, single), "HalfHalf");
  EXPECT_EQ(found({{"bfloat16", {1}}, {}}, single), "Half");
  EXPECT_EQ(found({single, {}}, single), "Bare");
  EXPECT_THAT(found({single, single}, single), HasSubstr("no binary has a key"));

  add_binary("Twin", "/diy,0/8", {operand(0, "float32"), nullptr}, outputs);
  EXPECT_THAT(found({single, {}}, single), HasSubstr("the keys 'diy,0/9' and 'diy,0/8'"));
  compiler.add_tiling("Op",
                      [](Operator& op) { return Tiling{0, "", 1, 0, {}, op.attributes.at("key").text()}; });
  EXPECT_EQ(found({single, {}}, single, {{"key", "diy,0/8"}}), "Twin");
  EXPECT_THAT(found({single, {}}, single, {{"key", "diy,0"}}), HasSubstr("the binary_key 'diy,0'"));
  EXPECT_THAT(found({single, half}, single, {{"key", "diy,0/8"}}), HasSubstr("was built without it"));
}

TEST_F(KeyModes, AnIndexIsFoundUnderTheChipsFormerName) {
  const json outputs = {operand(0, "float32")};
  entry = {{"simplifiedKeyMode", 0}, {"params", {{"outputs", outputs}}}};
  add_binary("A", "/0,2", json::array(), outputs);
  fs::rename(path("out/config/ascend910b"), path("out/config/ascend910_95"));
  EXPECT_THAT(found({}, single), HasSubstr("no project has the operator"));
  const OperatorCompiler renamed(session(), "950");
  renamed.add_prebuilt(path("out"));
  EXPECT_EQ(renamed.compile({"Op", {}, {single}}).value().binary, "A");
}

TEST_F(KeyModes, AnUnknownModeIsNamed) {
  entry = {{"simplifiedKeyMode", 3}};
  add_binary("A", "", json::array(), json::array());
  EXPECT_THAT(found({}, single), HasSubstr("its key mode '3' is not known"));
}

constexpr const char* kTwoKeys = R"(#include "kernel_operator.h"
struct Tiling { int64_t unused, factor; };
extern "C" __global__ __aicore__ void times(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Tiling);
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) {
    *(__gm__ int*)y = *(__gm__ int*)x * data.factor;
  } else if (TILING_KEY_IS(2)) {
    *(__gm__ int*)y = -*(__gm__ int*)x * data.factor;
  }
  if (standin_trace.system_workspace != 0) __builtin_strcpy((char*)standin_trace.system_workspace, "hello");
})";

/// A package of Times that kiln builds, with the stand-ins for its tiling library and for libregister.so.
class Packaged : public WithAcl {
 protected:
  Packaged() {
    write("times.cpp", kTwoKeys);
    registrar_ =
        ::dlopen(write("cann/lib64/libregister.so", read(KILN_STANDIN_DIR "/libstandin_register.so")).c_str(),
                 RTLD_NOW);
    fs::remove(path("cann/lib64/libruntime.so"));
    fs::create_symlink("libregister.so", path("cann/lib64/libruntime.so"));
  }

  void declare_times(const std::string& more) const {
    write("kiln.yaml", "kernels: [{name: Times, source: times.cpp, kernel_type: AIV_ONLY, " + more +
                           "inputs: [{name: x, dtype: int32}], outputs: [{name: y, dtype: int32}]}]");
  }

  void install(const std::string& package) {
    build("Ascend910B", "opp");
    fs::create_directories(path(package + kKernelFolder));
    fs::rename(path("out"), path(package + kKernelFolder));
    sidecar = fs::directory_iterator(path(package + kKernelFolder + "/ascend910b/times"))->path();
    sidecar.replace_extension(".json");
  }

  std::string add_library(const std::string& package,
                          const std::string& name = "op_tiling/liboptiling.so") const {
    return write(package + "/op_impl/ai_core/tbe/" + name, read(KILN_STANDIN_DIR "/libstandin_optiling.so"));
  }

  void install_custom(bool with_library = true) {
    install("custom");
    if (with_library) add_library("custom");
    options.environment.variables["ASCEND_CUSTOM_OPP_PATH"] = path("custom");
  }

  void edit_json(const std::string& file, const std::function<void(json&)>& edit) const {
    json document = json::parse(read(file));
    edit(document);
    write(file, document.dump());
  }

  template <typename... Parameters>
  const char* registrar(const char* name, Parameters... arguments) const {
    return reinterpret_cast<const char* (*)(Parameters...)>(::dlsym(registrar_, name))(arguments...);
  }

  int times(const OperatorCompiler& compiler, std::int64_t size) {
    op.inputs[0].shape = {size};
    compiler.execute(op);
    synchronize();
    return y;
  }

  int x = 7;
  int y = 0;
  Operator op{"Times", {{"int32", {2}, &x}}, {{"int32", {1}, &y}}};
  fs::path sidecar;

 private:
  void* registrar_;
};

TEST_F(Packaged, ThePackagesLibraryTilesEachCall) {
  install_custom();
  const OperatorCompiler compiler(session(), "Ascend910B3");
  EXPECT_EQ(times(compiler, 2), 140);
  EXPECT_EQ(times(compiler, 9), -630);
  EXPECT_THAT(build_log(), HasSubstr("malloc 4096\nlaunch 2\nfree\nmalloc 4096\nlaunch 9\nfree\n"));
  EXPECT_EQ(
      registrar("standin_journal"),
      "chip Ascend910B3\nregister " + path("custom/op_impl/ai_core/tbe/op_tiling/liboptiling.so") + "\n");
  EXPECT_THAT(compiler.compile(op).value().entry, testing::EndsWith("_2"));
  EXPECT_THAT(refusal([&] { times(compiler, 26); }), HasSubstr("Times failed\nnote: E19999: x is too long"));
  op.outputs[0].shape = {-1};
  EXPECT_THAT(refusal([&] { times(compiler, 2); }), HasSubstr("needs every shape"));

  compiler.add_tiling("Times", [](Operator& call) {
    call.outputs[0].shape = {1};
    return Tiling{1, bytes_of(std::array<std::int64_t, 2>{0, 3})};
  });
  EXPECT_EQ(times(compiler, 26), 21);
}

TEST_F(Packaged, TheLibraryGetsTheTextsOfTheVendorsDriver) {
  declare_times(
      "attrs: [{name: b, type: bool}, {name: f, type: list_float}, {name: s, type: str},"
      "{name: l, type: list_list_int}, {name: e, type: float}], ");
  install_custom();
  edit_json(sidecar, [](json& own) {
    own["compileInfo"] = {{"cores", 8}};
    own["supportInfo"]["attrs"][2]["dtype"] = "string";
  });
  const OperatorCompiler compiler(session(), "910B");
  compiler.set_option("op_deterministic", "1");
  int values[] = {-3, 4};
  op.inputs = {{"DT_INT32", {2}, values, "NCHW", true, sizeof values}};
  op.name = "node";
  op.attributes = {{"b", "yes"},
                   {"f", Value::list({"0.5", "-inf"})},
                   {"s", "a\"b"},
                   {"l", Value::list({Value::list({"1", "-2"}), Value::list({})})},
                   {"e", "nan"}};
  EXPECT_EQ(compiler.tile(op).blocks, 2U);
  EXPECT_EQ(json::parse(registrar("standin_last_call")), json::parse(R"({
    "compile_info": {"cores": 8},
    "inputs": [{"shape": [2], "ori_shape": [2], "format": "NCHW", "ori_format": "NCHW", "dtype": "int32",
                "const_value": [-3, 4]}],
    "outputs": [{"shape": [1], "ori_shape": [1], "format": "ND", "ori_format": "ND", "dtype": "int32"}],
    "attrs": [{"name": "b", "dtype": "bool", "value": true},
              {"name": "f", "dtype": "list_float", "value": [0.5, null], "value_null_desc": [null, "-inf"]},
              {"name": "s", "dtype": "str", "value": "a\"b"},
              {"name": "l", "dtype": "list_list_int", "value": [[1, -2], []]},
              {"name": "e", "dtype": "float", "value": null, "value_null_desc": "nan"},
              {"name": "ascendc_op_para_size", "dtype": "int", "value": 2097152}],
    "extra": {"op_name": "node", "deterministic": 1}})"));

  const auto why = [&](const std::function<void(Operator&)>& edit) {
    Operator call = op;
    edit(call);
    return refusal([&] { compiler.tile(call); });
  };
  EXPECT_THAT(why([](Operator& o) { o.attributes.erase("b"); }), HasSubstr("'b' needs a value"));
  EXPECT_THAT(why([](Operator& o) { o.attributes["bb"] = "1"; }), HasSubstr("no attribute 'bb'"));
  EXPECT_THAT(why([](Operator& o) { o.attributes["e"] = "1,5"; }), HasSubstr("'1,5' is no float"));
  EXPECT_THAT(why([](Operator& o) { o.attributes["s"] = "\xff"; }), HasSubstr("the attribute 's'"));
  EXPECT_THAT(why([](Operator& o) { o.inputs[0].format = "FRACTAL_NZ"; }),
              HasSubstr("laid out as FRACTAL_NZ"));
  EXPECT_THAT(why([](Operator& o) { o.tiling_key = 1; }), HasSubstr("both the tiling key and the data"));
}

TEST_F(Packaged, EachFieldOfTheLibrarysResultIsHonouredOrRefused) {
  install_custom();
  const OperatorCompiler compiler(session(), "910B");
  const auto with = [&](const char* fields) {
    registrar("standin_override", fields);
    return refusal([&] { times(compiler, 2); });
  };
  with(R"({"schedule_mode": 1, "local_memory_size": 256, "workspaces": []})");
  EXPECT_THAT(build_log(), testing::EndsWith("\nlaunch 2 attribute 1=1 attribute 2=256\n"));
  EXPECT_THAT(with(R"({"workspaces": [1, 2]})"), HasSubstr("several workspaces"));
  EXPECT_THAT(with(R"({"tiling_data": "0g"})"), HasSubstr("not hexadecimal"));
  EXPECT_THAT(with(R"({"tiling_key": "one"})"), HasSubstr("cannot read"));
  EXPECT_THAT(with(R"({"tiling_key": 3})"), HasSubstr("the tiling key 3 is not among"));
  EXPECT_THAT(with(R"({"block_dim": 4294967296})"), HasSubstr("too many blocks"));
}

TEST_F(Packaged, ACallWithItsOwnTilingNeedsNoLibrary) {
  install_custom();
  fs::remove(path("cann/lib64/libregister.so"));
  options.environment.variables["ASCEND_HOME_PATH"] = path("absent");
  const OperatorCompiler compiler(session(), "910B");
  EXPECT_THAT(refusal([&] { compiler.compile(op); }), HasSubstr("cannot open libregister.so"));
  op.tiling_key = 2;
  EXPECT_THAT(compiler.compile(op).value().entry, testing::EndsWith("_2"));
}

TEST_F(Packaged, InstalledLibrariesAreRegisteredByPriority) {
  const std::string hosts = std::string("op_host/lib/linux/") + KILN_MACHINE + "/";
  install("opp/built-in");
  write("opp/vendors/config.ini", "load_priority=b,a\n");
  write("broken/op_impl/ai_core/tbe/op_tiling/liboptiling.so", "junk");
  std::string expected;
  for (const std::string& file :
       {add_library("custom"), add_library("opp/vendors/b"), add_library("opp/vendors/a"),
        add_library("opp/built-in", hosts + "libophost_math.so"),
        add_library("opp/built-in", hosts + "libophost_nn.so"),
        add_library("opp/built-in", hosts + "libophost_legacy.so")})
    expected += "register " + file + "\n";
  options.environment.variables["ASCEND_OPP_PATH"] = path("opp");
  options.environment.variables["ASCEND_CUSTOM_OPP_PATH"] = path("broken") + ":" + path("custom");
  EXPECT_EQ(times(OperatorCompiler(session(), "910B"), 2), 140);
  EXPECT_EQ(registrar("standin_journal"), expected);
}

TEST_F(Packaged, AKernelNamesItsLibraryAndItsTilingBecomesConstants) {
  declare_times("tiling_library: '${project}/host/liboptiling.so', ");
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  EXPECT_THAT(refusal([&] { times(compiler, 2); }), HasSubstr("cannot load the tiling library of Times"));
  const std::string library = write("host/liboptiling.so", read(KILN_STANDIN_DIR "/libstandin_optiling.so"));
  EXPECT_EQ(times(compiler, 2), 140);
  EXPECT_THAT(take_commands(), Not(HasSubstr("-DCONST_TILING")));
  compiler.set_option("op_jit_compile", "enable");
  EXPECT_EQ(times(compiler, 9), -630);
  EXPECT_THAT(commands, HasSubstr("-DCONST_TILING"));

  fs::last_write_time(library, fs::last_write_time(library) + std::chrono::hours(1));
  compiler.refresh();
  EXPECT_THAT(refusal([&] { times(compiler, 9); }), HasSubstr("has changed since it was loaded"));
  install_custom();
  EXPECT_THAT(refusal([&] { times(OperatorCompiler(session(), "910B"), 2); }), HasSubstr("keeps the first"));
}

TEST_F(Packaged, AProjectsKernelNeverGetsTheTilingOfAnInstalledNamesake) {
  install_custom();
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  compiler.set_option("op_jit_compile", "enable");
  op.generalize = true;
  op.tiling_key = 1;
  EXPECT_EQ(times(compiler, 2), 14);
  EXPECT_STREQ(registrar("standin_journal"), "");
}

TEST_F(Packaged, AKernelThatPrintsGetsADebugBuffer) {
  install_custom();
  edit_json(sidecar, [](json& own) {
    own.update({{"debugOptions", "printf,assert"}, {"debugBufSize", 1000}});
  });
  const OperatorCompiler compiler(session(), "910B");
  char own[8] = {};
  op.workspace = own;
  EXPECT_EQ(times(compiler, 2), 140);
  EXPECT_THAT(warnings, HasSubstr("cannot show what Times printed"));
  fs::remove(path("cann/lib64/libascend_dump.so"));
  fs::create_symlink("libacl_rt.so", path("cann/lib64/libascend_dump.so"));
  times(compiler, 2);
  EXPECT_THAT(build_log(), testing::EndsWith("malloc 5096\nlaunch 2\nTimes printed hello of 1000\nfree\n"));
  EXPECT_STREQ(own, "");
  op.tiling_key = 1;
  op.tiling_data = std::string(16, '\0');
  EXPECT_THAT(refusal([&] { times(compiler, 2); }), HasSubstr("does not know the size of yours"));
}

TEST_F(Packaged, AttributesThatPickTheBinaryAreLookedUpInEachCall) {
  install_custom(false);
  const std::string index =
      path(std::string("custom") + kKernelFolder + "/config/ascend910b/binary_info_config.json");
  edit_json(index, [](json& all) {
    json& entry = all["Times"];
    entry["simplifiedKeyMode"] = 1;
    entry["params"]["attrs"] = {{{"name", "keep"}, {"mode", "value"}}};
    entry["binaryList"][0]["simplifiedKey"] = {"Times/d=0,p=0/3,2/3,2/1"};
  });
  const OperatorCompiler compiler(session(), "910B");
  op.tiling_key = 1;
  op.tiling_data = bytes_of(std::array<std::int64_t, 2>{0, 3});
  op.attributes["keep"] = "true";
  EXPECT_EQ(times(compiler, 2), 21);
  op.attributes["keep"] = "false";
  EXPECT_THAT(refusal([&] { times(compiler, 2); }), HasSubstr("operands and attributes"));
}

constexpr const char* kFourOperands = R"(#include "kernel_operator.h"
extern "C" __global__ __aicore__ void times(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d, GM_ADDR workspace, GM_ADDR tiling) {
  if (TILING_KEY_IS(1)) *(__gm__ int*)d = *(__gm__ int*)a * 100 + *(__gm__ int*)b * 10 + (c ? *(__gm__ int*)c : 9);
})";

TEST_F(Packaged, AProjectCompilesAnOptionalDtypeThatItsPackageLacks) {
  write("kiln.yaml", R"(kernels: [{name: Times, source: times.cpp, kernel_type: AIV_ONLY,
    inputs: [{name: x, dtype: [int32, float32], param: optional}], outputs: [{name: y, dtype: int32}]}])");
  install_custom(false);
  const OperatorCompiler compiler(session(), "910B");
  compiler.add_project(project());
  op.tiling_key = 1;
  EXPECT_NE(compiler.compile(op).value().prebuilt, "");
  op.inputs[0].dtype = "float32";
  EXPECT_EQ(compiler.compile(op).value().prebuilt, "");
}

TEST_F(Packaged, TheSidecarSaysWhichOperandsHaveParameters) {
  write("times.cpp", kFourOperands);
  write(
      "kiln.yaml",
      R"(kernels: [{name: Times, source: times.cpp, kernel_type: AIV_ONLY, outputs: [{name: d, dtype: int32}],
    inputs: [{name: a, dtype: int32}, {name: b, dtype: int32}, {name: c, dtype: int32}]}])");
  install_custom(false);
  edit_json(path(std::string("custom") + kKernelFolder + "/config/ascend910b/binary_info_config.json"),
            [](json& all) { all["Times"]["simplifiedKeyMode"] = 2; });
  int one = 1;
  int two = 2;
  std::vector<Tensor> list = {{"int32", {1}, &one}, {"int32", {1}, &two}};
  op.tiling_key = 1;
  const json described = {{"dtype", "int32"}, {"format", "ND"}};
  const auto run = [&](const json& inputs, const json& outputs, const char* input_mode,
                       const char* output_mode) {
    edit_json(sidecar, [&](json& own) {
      own["supportInfo"].update({{"inputs", inputs}, {"outputs", outputs}});
      own.update({{"optionalInputMode", input_mode}, {"optionalOutputMode", output_mode}});
    });
    const OperatorCompiler compiler(session(), "910B");
    compiler.execute(op);
    synchronize();
    return y;
  };
  // An unfolded list fills a and b.
  op.inputs = {Tensor::list(list), {}};
  op.outputs.insert(op.outputs.begin(), Tensor());
  const json inputs = {{described, described}, nullptr};
  EXPECT_EQ(run(inputs, {nullptr, described}, "gen_placeholder", "no_placeholder"), 129);
  std::swap(one, two);
  EXPECT_EQ(run(inputs, {nullptr, described}, "no_placeholder", "gen_placeholder"), 219);
  list.pop_back();
  op.inputs[0] = Tensor::list(list);
  EXPECT_THAT(refusal([&] { run(inputs, {nullptr, described}, "", ""); }), HasSubstr("a list of length 2"));
}

}  // namespace
}  // namespace kiln::test
