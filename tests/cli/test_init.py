"""`kiln init` drafts a kiln.yaml from operator folders in the vendor's layout."""
import pytest
import yaml

KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void %s(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  %s
}
"""
OPERANDS = """
  this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
  this->Output("y").ParamType(REQUIRED).Follow("x");
"""
ON_910B = 'this->AICore().AddConfig("ascend910b");'


def operator(ws, body=OPERANDS + ON_910B, folder="add", members="", kernel=""):
    ws.write(f"{folder}/op_kernel/add_custom.cpp", KERNEL % ("add_custom", kernel))
    ws.write(f"{folder}/op_host/add_custom_def.cpp",
             f"namespace ops {{\nclass AddCustom : public OpDef {{\n public:\n"
             f"explicit AddCustom(const char* name) : OpDef(name) {{{body}}}\n{members}}};\n}}\n")


def init(ws):
    """The kernels of the drafted file, and its TODO comments."""
    ws.kiln("init", "--force")
    text = (ws.dir / "kiln.yaml").read_text()
    return yaml.safe_load(text)["kernels"], "\n".join(line for line in text.splitlines() if "# TODO" in line)


def test_the_draft_builds(ws, toolkit):
    operator(ws, kernel="GET_TILING_DATA(data, tiling); *y = sizeof(DTYPE_Y) * data.sizes[kRank - 1];")
    ws.write("add/op_kernel/add_custom.cpp",
             '#include "shared/rank.h"\n' + (ws.dir / "add/op_kernel/add_custom.cpp").read_text())
    ws.write("common/include/shared/rank.h", "constexpr int kRank = 2;\n")
    ws.write("tests/kernel_operator.h", "#error a mock")
    ws.write("add/op_host/limits.h", "constexpr int kMost = 2;\n")
    ws.write("add/op_host/tiling.h", "BEGIN_TILING_DATA_DEF(Data)\nTILING_DATA_FIELD_DEF_ARR(uint32_t, kMost, sizes);\n"
                                     "END_TILING_DATA_DEF;\nREGISTER_TILING_DATA_CLASS(AddCustom, Data)\n")
    ws.write("add/op_host/other.h", "REGISTER_TILING_DATA_CLASS(AddCustom_Other, Other)\n")
    dtypes = {"dtype": ["float16", "float"], "format": "ND"}
    assert init(ws) == ([{
        "name": "AddCustom", "socs": ["ascend910b"], "source": "add/op_kernel/add_custom.cpp", "entry": "add_custom",
        "inputs": [{"name": "x", **dtypes}], "outputs": [{"name": "y", **dtypes}],
        "include_dirs": ["add/op_kernel", "common/include"],
        "tiling_header": ["add/op_host/limits.h", "add/op_host/tiling.h"]}], "")
    ws.kiln("build")
    assert len(list(ws.out.glob("ascend910b/*.o"))) == 2


def test_free_lists_are_combined_with_paired_ones(ws):
    operator(ws, """
      static const std::vector<ge::DataType> types = {ge::DT_BF16, ge::DT_INT8,};
      Input("x").ParamType(DYNAMIC).DataType(types).FormatList({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ});
      Input("bias").ParamType(OPTIONAL).DataTypeList({ge::DT_FLOAT});
      Output("y").Follow("x", FollowType::DTYPE);
      Attr("group").AttrType(REQUIRED).String(); Attr("axes").ListInt({1, 2});
      MC2().HcclGroup("group");""" + ON_910B)
    [kernel], doubts = init(ws)
    dtypes = ["bf16", "bf16", "int8", "int8"]
    assert kernel["inputs"] == [
        {"name": "x", "param": "dynamic", "dtype": dtypes, "format": ["ND", "FRACTAL_NZ"] * 2},
        {"name": "bias", "param": "optional", "dtype": "float", "format": "ND"}]
    assert kernel["outputs"] == [{"name": "y", "dtype": dtypes, "format": "ND"}]
    assert kernel["attrs"] == [{"name": "group", "type": "str"}, {"name": "axes", "type": "list_int"}]
    assert (kernel["hccl_groups"], doubts) == (["group"], "")


def test_each_soc_states_what_differs(ws, toolkit):
    operator(ws, OPERANDS + ON_910B + """
      // this->AICore().AddConfig("ascend310p");
      OpAICoreConfig config = Regbase();
      config.ExtendCfgInfo("opFile.value", "add_custom_apt");
      this->AICore().AddConfig("ascend950", config);""",
             members='OpAICoreConfig Regbase() const { OpAICoreConfig c; c.Input("x").DataType({DT_BF16}); return c; }')
    ws.write("add/op_kernel/add_custom_apt.cpp", KERNEL % ("add_custom", ""))
    ws.write("add/op_host/CMakeLists.txt", """
      add_ops_compile_options(OP_NAME AddCustom OPTIONS -DEVERYWHERE --op_relocatable_kernel_binary=true)
      ADD_OPS_COMPILE_OPTIONS(OP_NAME AddCustom COMPUTE_UNIT Ascend950PR_9599 OPTIONS -DREGBASE)
      add_ops_compile_options(OP_NAME Other OPTIONS -DOTHER)
      # add_ops_compile_options(ALL OPTIONS -DCOMMENT)""")
    [kernel], _ = init(ws)
    assert (kernel["socs"], kernel["relocatable"]) == (["ascend910b", "ascend950"], True)
    assert kernel["per_soc"]["ascend950"]["source"] == "add/op_kernel/add_custom_apt.cpp"
    plan = ws.kiln("plan", "--soc", "Ascend950").stdout
    assert "add_custom_apt.cpp" in plan and "-DREGBASE" in plan and "-DDTYPE_Y=bfloat16_t" in plan
    assert plan.count("-DEVERYWHERE") == plan.count("-DREGBASE")
    plan = ws.kiln("plan", "--soc", "Ascend910B").stdout
    assert "-DEVERYWHERE" in plan and not any(flag in plan for flag in ("-DREGBASE", "-DOTHER", "-DCOMMENT"))


def test_what_cannot_be_told_is_marked(ws):
    operator(ws, """
      Input("x").DataType(AllTypes());
      AddMoreInputs();
      OpAICoreConfig config; config.ExtendCfgInfo("opFile.value", "absent");
      AICore().AddConfig("ascend950", config);""" + ON_910B)
    ws.write("add/CMakeLists.txt", "if(DEBUG)\nadd_ops_compile_options(ALL OPTIONS -O0)\nendif()\n"
                                   "add_ops_compile_options(ALL OPTIONS -Wall -mllvm ${TUNING})\n")
    ws.write("bare/op_kernel/k.cpp", KERNEL % ("bare", ""))
    [add, bare], doubts = init(ws)
    assert (add["socs"], add["options"], "inputs" in add) == (["ascend910b"], ["-Wall"], False)
    assert (bare["name"], bare["source"]) == ("bare", "bare/op_kernel/k.cpp")
    for part in ["add_custom_def.cpp:5: could not follow", "'AddMoreInputs()'", "'x' has no dtype", "no OpDef",
                 "ascend950 is left out", "CMakeLists.txt:2: only CMake can decide on these options: -O0",
                 "options: -mllvm ${TUNING}"]:
        assert part in doubts


def test_two_operators_of_one_type_get_two_names(ws):
    operator(ws, folder="old")
    operator(ws, folder="new")
    kernels, doubts = init(ws)
    assert [(k["name"], k.get("op_type")) for k in kernels] == [("AddCustom", None), ("AddCustom_2", "AddCustom")]
    assert "same operator type" in doubts


@pytest.mark.parametrize("folder", ["a: b, [c] #d", "${HOME} \"é\" '", "two\nlines"])
def test_text_stays_text(ws, toolkit, folder):
    operator(ws, folder=folder)
    ws.write(f"{folder}/op_host/CMakeLists.txt", 'add_ops_compile_options(ALL OPTIONS "-DNOTE=a, #b: \\"c\\"")')
    [kernel], _ = init(ws)
    assert kernel["source"].replace("$$", "$") == f"{folder}/op_kernel/add_custom.cpp"
    assert kernel["options"] == ['-DNOTE=a, #b: "c"']
    assert "-DNOTE=a, #b" in ws.kiln("plan").stdout


def test_line_ends_and_a_byte_order_mark_change_nothing(ws):
    operator(ws)
    ws.write("add/op_host/CMakeLists.txt", "add_ops_compile_options(ALL OPTIONS\n-Wall\n)\n")
    clean = init(ws)
    for path in ws.dir.glob("add/*/*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert init(ws) == clean and clean[0][0]["options"] == ["-Wall"]


def test_paths_are_relative_to_the_file_written(ws):
    operator(ws)
    ws.kiln("init", "add/")
    assert "source: op_kernel/add_custom.cpp\n" in (ws.dir / "add/kiln.yaml").read_text()
    ws.kiln("init", "add", "-o", "new/ops.yaml")
    assert "source: ../add/op_kernel/add_custom.cpp\n" in (ws.dir / "new/ops.yaml").read_text()


def test_an_existing_file_is_kept_unless_forced(ws):
    operator(ws)
    mine = ws.write("kiln.yaml", "mine")
    assert "--force" in ws.kiln("init", status=2).stderr
    assert mine.read_text() == "mine"
    ws.kiln("init", "--force")
    assert "AddCustom" in mine.read_text()


def test_without_operators_nothing_is_written(ws):
    assert "op_kernel" in ws.kiln("init", status=2).stderr
    assert "absent" in ws.kiln("init", "absent", status=2).stderr
    assert not list(ws.dir.iterdir())
