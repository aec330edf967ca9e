"""`kiln init` drafts a kiln.yaml from operator folders in the vendor's layout."""
import pytest
from drafting import KERNEL, ON_910B, OPERANDS, init, on, operator, simple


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


def test_tests_are_not_taken_for_kernels(ws):
    operator(ws)
    ws.write("add/tests/ut/op_kernel/test_add.cpp", KERNEL % ("add_custom", ""))
    ws.write("Test/op_kernel/k.cpp", KERNEL % ("k", ""))
    ws.write("caller/op_kernel/main.cpp", 'extern "C" __global__ __aicore__ void add_custom(GM_ADDR x);')
    kernels, doubts = init(ws)
    assert [kernel["name"] for kernel in kernels] == ["AddCustom"]
    assert "caller/op_kernel/main.cpp is not drafted: no entry" in doubts
    assert [kernel["name"] for kernel in init(ws, "Test", "-o", "kiln.yaml")[0]] == ["k"]


def test_a_unit_test_beside_the_kernel_is_not_taken_for_one(ws):
    ws.write("k/op_kernel/k.cpp", KERNEL % ("k", ""))
    ws.write("k/op_kernel/check.cpp", '#include <gtest/gtest.h>\n#include "k.cpp"')
    kernels, doubts = init(ws)
    assert [kernel["source"] for kernel in kernels] == ["k/op_kernel/k.cpp"] and "check.cpp" not in doubts


def test_a_todo_that_quotes_another_encoding_is_utf_8(ws):
    operator(ws)
    ws.write("add/CMakeLists.txt")
    (ws.dir / "add/CMakeLists.txt").write_bytes("add_kernel_sources(OPTIONS -DA=${中文})".encode("gbk"))
    assert "-DA=${" in init(ws)[1]


def test_entries_that_macros_make_are_drafted(ws, toolkit):
    ws.write("mix/op_kernel/stamp.h", '#include "kernel_operator.h"\n#define STAMP(T) extern "C" __global__ __aicore__ '
                                      "void stamped_##T(GM_ADDR x) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); }")
    ws.write("mix/op_kernel/stamped.cpp", '#include "stamp.h"\nSTAMP(float)\nSTAMP(int)\n')
    ws.write("mix/op_kernel/opaque.cpp", "TOOLKIT_ENTRY(opaque)\n")
    kernels, doubts = init(ws)
    assert [(k["name"], k["entry"]) for k in kernels] == [("stamped_float",) * 2, ("stamped_int",) * 2]
    assert "opaque.cpp is not drafted" in doubts
    ws.kiln("build", "--soc", "Ascend910B")
    assert sorted(path.name for path in ws.out.glob("ascend910b/*.o")) == ["stamped_float.o", "stamped_int.o"]


@pytest.mark.parametrize("text", ["#define ENTRY(N) __global__ void N##_custom(GM_ADDR x)\nENTRY(add) {}",
                                  "TOOLKIT_API void add_custom(GM_ADDR x) {}",
                                  "__global__ void other();\n__global__ __launch_bounds__(8) void add_custom() {}"])
def test_an_operators_entry_is_found_behind_macros(ws, text):
    operator(ws)
    ws.write("add/op_kernel/add_custom.cpp", text)
    [kernel], doubts = init(ws)
    assert (kernel["entry"], doubts) == ("add_custom", "")


def test_each_chip_gets_the_source_and_the_tiling_of_its_folder(ws):
    simple(ws, "deep", "Deep", ["ascend910b", "ascend950", "ascend310p"], "arch22/deep.cpp")
    ws.write("deep/op_kernel/arch35/deep.cpp", KERNEL % ("deep", ""))
    ws.write("deep/op_host/arch22/tiling.h", "BEGIN_TILING_DATA_DEF(Old)\nREGISTER_TILING_DATA_CLASS(Deep, Old)")
    ws.write("deep/op_host/arch35/tiling.h", '#include "base/op_host/shared.h"\nREGISTER_TILING_DATA_CLASS(Deep, New)')
    ws.write("base/op_host/shared.h", "BEGIN_TILING_DATA_DEF(New)")
    [kernel], doubts = init(ws)
    assert [(on(kernel, soc)["source"], on(kernel, soc)["tiling_header"]) for soc in kernel["socs"]] == [
        ("deep/op_kernel/arch22/deep.cpp", ["deep/op_host/arch22/tiling.h"]),
        ("deep/op_kernel/arch35/deep.cpp", ["base/op_host/shared.h", "deep/op_host/arch35/tiling.h"])]
    assert "ascend310p is left out" in doubts


@pytest.mark.parametrize("cmake, files, expected", [
    ("", {}, ["arch22/tiling.h"]),
    ("", {"arch35/tiling.cpp": ""}, []),
    ("", {"arch35/tiling.cpp": '#include "../arch22/tiling.h"'}, ["arch22/tiling.h"]),
    ("add_modules_sources(COMPUTE_UNIT ascend950 ascend910b TILING_DIR arch35 arch22)", {}, []),
    ("add_all_modules_sources(COMPUTE_UNIT ascend910b ascend950 TILING_DIR arch22 arch22 DISABLE_IN_OPP TRUE)",
     {"arch35/tiling.h": "REGISTER_TILING_DATA_CLASS(Deep, New)"}, ["arch22/tiling.h"]),
])
def test_a_chip_gets_another_chips_tiling_struct_only_if_its_build_does(ws, cmake, files, expected):
    simple(ws, "deep", "Deep", ["ascend910b", "ascend950"])
    ws.write("deep/CMakeLists.txt", cmake)
    for name, text in {"arch22/tiling.h": "REGISTER_TILING_DATA_CLASS(Deep, Old)", **files}.items():
        ws.write(f"deep/op_host/{name}", text)
    [kernel], _ = init(ws)
    assert kernel["tiling_header"] == ["deep/op_host/arch22/tiling.h"]
    assert on(kernel, "ascend950")["tiling_header"] == [f"deep/op_host/{name}" for name in expected]


def test_a_tiling_struct_that_a_shared_header_registers_is_found(ws):
    simple(ws, "user", "User")
    ws.write("user/op_host/tiling.cpp", '#include "../../inc/structs.h"')
    ws.write("inc/structs.h", "REGISTER_TILING_DATA_CLASS(User, Shared)")
    assert init(ws)[0][0]["tiling_header"] == ["inc/structs.h"]


def test_a_tiling_struct_that_another_operator_registers_is_found(ws):
    simple(ws, "user", "User")
    simple(ws, "a_copy/user", "User")
    for folder in ["a_copy/user", "experimental/base", "base"]:
        ws.write(f"{folder}/op_host/tiling.h", "REGISTER_TILING_DATA_CLASS(User_1, Shared)")
    [_, user], doubts = init(ws)
    assert user["tiling_header"] == ["base/op_host/tiling.h"] and "tiling_header" not in doubts
    ws.write("more/op_host/tiling.h", "REGISTER_TILING_DATA_CLASS(User, Other)")
    assert "more/op_host/tiling.h registers a struct for it too" in init(ws)[1]


def test_a_source_in_an_unexpected_folder_is_taken_and_one_that_is_unused_is_named(ws):
    simple(ws, "deep", "Deep", source="arch32/deep.cpp")
    ws.write("deep/op_kernel/spare.cpp", KERNEL % ("spare", ""))
    [kernel], doubts = init(ws)
    assert kernel["source"] == "deep/op_kernel/arch32/deep.cpp"
    assert "check 'source'" in doubts and "spare.cpp is not drafted: no SoC uses its entry 'spare'" in doubts


def test_a_chip_without_a_profile_is_left_out_until_it_has_one(ws, toolkit):
    simple(ws, "keep", "Keep", ["ascend910b", "ascend999"])
    simple(ws, "other", "Other", ["ascend999"])
    [kernel], doubts = init(ws)
    assert kernel["socs"] == ["ascend910b"] and doubts.count("ascend999 is left out: kiln has no profile") == 2
    ws.kiln("plan")
    ws.write("mine/socs/ascend999.yaml", "{name: Ascend999, extends: Ascend910B}")
    ws.env["KILN_PROFILE_PATH"] = str(ws.dir / "mine")
    assert [kernel["socs"] for kernel in init(ws)[0]] == [["ascend910b", "ascend999"], ["ascend999"]]


@pytest.mark.parametrize("body, cmake, said", [
    ('Input("a-b").DataType({DT_FLOAT});', "", "a-b"),
    ('Input("X").DataType({DT_FLOAT});', "", "already an operand named"),
    ('Input("z").DataType({DT_FLOAT3});', "", "unknown dtype 'FLOAT3'"),
    ('Input("z").DataType({DT_INT8}).Format({FORMAT_ODD});', "", "unknown format 'ODD'"),
    ('Output("z").DataType({DT_UINT8}).InitValue({ScalarType::UINT8, -1});', "", "InitValue"),
    ('MC2().HcclGroup("a b");', "", "'a b'"),
    ('Attr("a-b").Int();', "", "attribute 'a-b'"),
    ("", 'add_kernel_sources(OPTIONS "-DA -DB")', "'-DA -DB' is left out"),
    ("", 'add_ops_compile_options(ALL OPTIONS -DA,-DB)', "'-DA,-DB' is left out"),
    ("", 'add_ops_compile_options(ALL OPTIONS "-O2 -g")', "'-O2 -g' is left out"),
    ('OpAICoreConfig c; c.ExtendCfgInfo("opInterface.value", "a.b"); AICore().AddConfig("ascend950", c);', "", "'a.b'"),
    ("", "add_ops_compile_options(ALL OPTIONS --tiling_key=one)", "'one'"),
    ("", "add_ops_compile_options(ALL OPTIONS -Wall -mllvm)", "-mllvm"),
])
def test_a_draft_always_loads(ws, toolkit, body, cmake, said):
    operator(ws, OPERANDS + ON_910B + body)
    ws.write("add/CMakeLists.txt", cmake)
    assert said in init(ws)[1]
    ws.kiln("plan")


def test_it_ends_with_a_summary(ws):
    simple(ws, "whole", "Whole")
    simple(ws, "experimental/whole", "Whole")
    simple(ws, "alien", "Alien", ["ascend999"])
    simple(ws, "lost", "Lost", source="lost.h")
    ws.write("bare/op_kernel/k.cpp", KERNEL % ("bare", ""))
    ws.write("common/op_kernel/shared.h")
    ws.write("whole/tests/op_kernel/k.cpp", KERNEL % ("whole", ""))
    ws.write("cpu/op_kernel_aicpu/cpu_aicpu.cpp")
    assert ws.kiln("init").stdout == """\
wrote kiln.yaml with 3 kernels; see its 5 TODO comments
5 operators: 1 drafted whole, 2 drafted with TODOs, 2 skipped
with TODOs, because
  there is no OpDef: 1 (bare)
  an earlier operator has the same type: 1 (Whole_2)
skipped, because
  a source is missing, unused or uncertain: 1 (Lost)
  a chip is unknown: 1 (Alien)
1 op_kernel folder of tests passed over
1 op_kernel_aicpu folder passed over, since only AI Core kernels are drafted
"""
    assert "a chip is unknown: 1 (Alien)" in ws.kiln("init", "alien", status=2).stderr


def test_the_summary_names_kernels_outside_operators_and_links_that_lead_away(ws):
    simple(ws, "ops/near", "Near")
    simple(ws, "elsewhere/far", "Far")
    ws.write("ops/kernels/loose.cpp", KERNEL % ("loose", ""))
    ws.write("ops/kernels/host.cpp", "int main() {}")
    (ws.dir / "ops/far").symlink_to("../elsewhere/far")
    (ws.dir / "ops/again").symlink_to("near")
    assert ws.kiln("init", "ops").stdout.splitlines()[1:] == [
        "1 operator: 1 drafted whole, 0 drafted with TODOs, 0 skipped",
        "1 source with __global__ outside any operator passed over (kernels/loose.cpp)",
        "1 link to other folders not followed (far)"]
