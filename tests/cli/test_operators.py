"""Operators as the vendor lays them out: operands, host-side tiling, the core-type probe and packages."""
import ctypes
import json
import struct

import pytest
from ascend import CUBE_WORD, SYNC_WORD, VECTOR_WORD, add_custom, binary_path, build, sidecar, source, value_of
from standin import Binary

OPERANDS = {"inputs": [{"name": "x", "dtype": ["float16", "DT_FLOAT", "half"]},
                       {"name": "y", "dtype": "int32", "format": "FORMAT_FRACTAL_NZ"}],
            "outputs": [{"name": "z", "dtype": ["float16", "float32", "float16"], "format": "nd"}]}


def sidecars(folder):
    return {path: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}


def test_each_distinct_combination_is_a_binary(ws, toolkit):
    add_custom(ws, body="*(__gm__ uint64_t*)z = sizeof(DTYPE_X) * 1000 + ORIG_DTYPE_Z * 100 + FORMAT_Y;", **OPERANDS)
    build(ws)
    results = {}
    for path, fields in sidecars(ws.out / "ascend910b").items():
        result = ctypes.c_uint64()
        Binary(path.with_suffix(".o")).launch(f"{path.stem}_1", 0, 0, ctypes.byref(result), 0, 0)
        results[fields["supportInfo"]["inputs"][0]["dtype"]] = result.value
    assert results == {"float16": 2129, "float32": 4029} and len(toolkit.compiles()) == 2


def test_a_combinations_file_name_is_the_same_in_every_release(ws, toolkit):
    add_custom(ws, **OPERANDS)
    build(ws)
    assert [path.stem for path in sidecars(ws.out / "ascend910b")] == [
        "AddCustom_22b16f5cc11f064e3438c504ff8f5ea7", "AddCustom_d91bf532638736e324d2aea8e60feff6"]


def test_an_output_named_like_an_input_is_a_ref(ws, toolkit):
    add_custom(ws, inputs=[{"name": name, "dtype": "int8"} for name in "xy"], outputs={"name": "x", "dtype": "bool"})
    build(ws)
    assert {"-DDTYPE_X=int8_t", "-DDTYPE_X_REF=bool"} <= set(toolkit.compiles()[0])
    assert "supportInfo" not in sidecar(ws)


@pytest.mark.parametrize("layout, placeholder, seen", [([], [], 0), (["--layout", "opp"], [77], 77)])
def test_an_absent_operand_keeps_its_place_only_in_a_package(ws, toolkit, layout, placeholder, seen):
    add_custom(ws, body="*(__gm__ uint64_t*)z = (uint64_t)x + (uint64_t)y;", outputs={"name": "z", "dtype": "int8"},
               inputs=[{"name": "x", "dtype": "int8", "param": "dynamic"}, {"name": "y", "param": "optional"}])
    build(ws, *layout, soc="950")
    [path] = (ws.out / "ascend950").rglob("*.o")
    result = ctypes.c_uint64()
    Binary(path).launch(f"{path.stem}_1", 1000, *placeholder, ctypes.byref(result), 0, 0)
    assert result.value == 1000 + seen
    assert value_of(toolkit.compiles()[0], "-DWORKSPACE_PARAM_OFFSET=") == str(2 + len(placeholder))
    assert json.loads(path.with_suffix(".json").read_text())["dynamicParamMode"] == "folded_with_desc"


def test_declared_keys_replace_those_of_the_source(ws, toolkit):
    add_custom(ws, text=source("AIV_ONLY 1 2") + "struct Wide { char bytes[40]; };\n",
               tiling_keys=[2, {"key": "0x10", "kernel_type": "AIC_ONLY", "tiling_struct": "Wide", "deterministic": True}])
    build(ws)
    assert [(entry["tilingKey"], entry["taskRation"], entry.get("deterministic"))
            for entry in sidecar(ws)["kernelList"]] == [(2, "0:1", None), (16, "1:0", "true")]
    assert sidecar(ws)["opParaSize"] == 48


def test_template_keys_follow_the_operands_and_host_structs_reach_the_kernel(ws, toolkit):
    ws.write("tiling.h", "BEGIN_TILING_DATA_DEF(Data)\nTILING_DATA_FIELD_DEF(uint8_t, flag);\n"
                         "TILING_DATA_FIELD_DEF(uint64_t, length);\nEND_TILING_DATA_DEF;\n"
                         "REGISTER_TILING_DATA_CLASS(AddCustom, Data)\n")
    add_custom(ws, tiling_header="tiling.h", outputs={"name": "z", "dtype": "int8", "format": "FRACTAL_NZ"}, text="""
        #include "kernel_operator.h"
        #include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(AddCustom,
            ASCENDC_TPL_FORMAT_DECL(F, C_FORMAT_ND, C_FORMAT_FRACTAL_NZ, ASCENDC_TPL_OUTPUT(0)),
            ASCENDC_TPL_UINT_DECL(N, 2, ASCENDC_TPL_UI_LIST, 16, 32));
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_FORMAT_SEL(F, C_FORMAT_ND, C_FORMAT_FRACTAL_NZ),
                                             ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_LIST, 32)));
        template <int F, int N>
        __global__ __aicore__ void add_custom(GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
          GET_TILING_DATA(data, tiling);
          *(__gm__ uint64_t*)z = data.length + N;
        }""")
    build(ws)
    assert sidecar(ws)["kernelList"] == [{"kernelName": "AddCustom_285"}] and sidecar(ws)["opParaSize"] == 24
    result = ctypes.c_uint64()
    Binary(binary_path(ws)).launch("AddCustom_285", ctypes.byref(result), 0, struct.pack("<B7xQ16x", 1, 500))
    assert result.value == 532


@pytest.mark.parametrize("cube, vec, body, suffixes, ratio", [
    ("", "", "", [""], None),
    (CUBE_WORD, VECTOR_WORD, "", ["_mix_aic", "_mix_aiv"], "1:2"),
    (CUBE_WORD + SYNC_WORD, "", "", ["_mix_aic"], "1:0"),
    ("", VECTOR_WORD, "AscendC::SyncAll<true>();", ["_mix_aiv"], "0:1")])
def test_the_probe_gives_an_untyped_kernel_its_type(ws, toolkit, cube, vec, body, suffixes, ratio):
    toolkit.set_probe_words({"dav-c220-cube": cube or "00000000", "dav-c220-vec": vec or "00000000"})
    add_custom(ws, "5 6", body)
    build(ws)
    symbols = sorted(value_of(argv, "-Dauto_gen_add_custom_kernel=") for argv in toolkit.compiles())
    assert symbols == [f"AddCustom_{key}{suffix}" for key in (5, 6) for suffix in suffixes]
    assert sidecar(ws).get("taskRation") == ratio
    assert [value_of(argv, "-DTILING_KEY_VAR=") for argv in toolkit.calls("probe")] == ["5UL", "5UL"]


def test_a_kernel_that_serves_matmul_is_mixed_without_a_probe(ws, toolkit):
    add_custom(ws, text="namespace AscendC { struct KfcServer {}; }\n" + source("1", "AscendC::KfcServer server;"))
    build(ws)
    assert sidecar(ws)["taskRation"] == "1:2" and not toolkit.calls("probe")


def test_a_package_is_indexed(ws, toolkit):
    add_custom(ws, "MIX_AIC_1_2 1", attrs=[{"name": "alpha", "type": "float"}], **OPERANDS)
    build(ws, "--layout", "opp")
    found = sidecars(ws.out / "ascend910b/add_custom")
    index = json.loads((ws.out / "config/ascend910b/binary_info_config.json").read_text())["AddCustom"]
    assert [ws.out / entry["jsonPath"] for entry in index["binaryList"]] == list(found)
    assert all((ws.out / entry["binPath"]).exists() and entry["multiKernelType"] == 1 for entry in index["binaryList"])
    assert sorted(entry["simplifiedKey"] for entry in index["binaryList"]) == [
        [f"AddCustom/d={d},p={p}/{dtype},2/3,29/{dtype},2" for d in (0, 1) for p in (1, 0)] for dtype in (0, 1)]
    assert index["params"]["attrs"] == [{"name": "alpha"}] and index["params"]["inputs"][1]["name"] == "y"
    assert len(json.loads((ws.out / "config/ascend910b/add_custom.json").read_text())["binList"]) == 2

    add_custom(ws, "MIX_AIC_1_2 1", inputs=[{"name": name, "dtype": "int8"} for name in "xyz"])
    build(ws, "--layout", "opp")
    index = json.loads((ws.out / "config/ascend910b/binary_info_config.json").read_text())["AddCustom"]
    assert [entry["simplifiedKey"][0] for entry in index["binaryList"]] == ["AddCustom/d=0,p=1/2,2/2,2/2,2"]


def test_the_keys_equal_those_of_a_binary_that_ships_with_cann(ws, toolkit):
    """DetectFlashAttentionScore, of CANN 8.1.RC1."""
    inputs = [{"name": f"in{i}", "dtype": "float16", "param": "required" if i < 3 else "optional"} for i in range(12)]
    outputs = [{"name": f"out{i}", "dtype": "float32" if i < 2 else "float16"} for i in range(4)]
    attrs = [{"name": f"a{i}", "type": kind} for i, kind in enumerate("float float int int int str int int int".split())]
    add_custom(ws, text=source(signature=", ".join(["GM_ADDR"] * 18)), op_type="DetectFlashAttentionScore",
               inputs=inputs, outputs=outputs, attrs=attrs)
    build(ws, "--layout", "opp")
    [fields] = sidecars(ws.out / "ascend910b/add_custom").values()
    assert fields["supportInfo"]["simplifiedKey"][0] == "DetectFlashAttentionScore/d=0,p=1/1,2/1,2/1,2/0,2/0,2/1,2/1,2"
    assert fields["supportInfo"]["staticKey"] == ("023d283515261f89e59fbbbc483e3c4e48359cdbe5c2894ccbe3af65a5477624,"
                                                  "40bf5208a5c8b4b9443bade7f87bd2f835b9321e1d005d1561e8f8dcd00f7eed")
    assert len(fields["parameters"]) == 17


def test_deterministic_binaries_have_keys_of_their_own(ws, toolkit):
    ws.write("add_custom.cpp", source(body="ENABLE_DETERMINISTIC();"))
    kernel = {"source": "add_custom.cpp", "op_type": "Add", "inputs": [{"name": n, "dtype": "int8"} for n in "xyz"]}
    ws.project({"name": "Fast", **kernel}, {"name": "Exact", "deterministic": True, **kernel})
    build(ws, "--layout", "opp")
    assert sorted((fields["deterministic"], [key.split("/")[1] for key in fields["supportInfo"]["simplifiedKey"]])
                  for fields in sidecars(ws.out / "ascend910b/add_custom").values()) == [
        ("false", ["d=0,p=1", "d=0,p=0"]), ("true", ["d=1,p=1", "d=1,p=0"])]
    assert sorted(value_of(argv, "-DDETERMINISTIC_MODE=") for argv in toolkit.compiles()) == ["0", "1"]


def test_a_package_has_one_binary_for_combinations_that_the_runtime_cannot_tell_apart(ws, toolkit):
    add_custom(ws, outputs={"name": "z", "dtype": "int8"},
               inputs=[{"name": "x", "dtype": "int8"}, {"name": "y", "dtype": ["int8", "int32"], "param": "optional"}])
    assert "1 of 2" in build(ws, "--layout", "opp").stderr
    assert len(sidecars(ws.out / "ascend910b/add_custom")) == 1


def test_a_relocatable_twin_is_left_unlinked_and_has_its_own_index(ws, toolkit):
    add_custom(ws, "MIX_AIV_1_0 1", relocatable=True, inputs=[{"name": name, "dtype": "int8"} for name in "xyz"])
    build(ws, "--layout", "opp")
    index = {name: json.loads((ws.out / f"config/ascend910b/{name}_info_config.json").read_text())["AddCustom"]
             for name in ("binary", "relocatable_kernel")}
    [plain], [twin] = index["binary"]["binaryList"], index["relocatable_kernel"]["binaryList"]
    assert twin["binPath"] == plain["binPath"].replace(".o", "_relocatable.o")
    assert "REL (Relocatable file)" in ws.run("readelf", "-h", ws.out / twin["binPath"]).stdout
    assert sorted("-D__ASCENDC_ENABLE_SUPER_KERNEL__" in argv for argv in toolkit.compiles()) == [False, True]
    fields = json.loads((ws.out / twin["jsonPath"]).read_text())
    assert fields["sub_operator_params"] == ["ffts_addr", "x", "y", "z", "workspace", "tiling"]
    assert fields["sub_operator_kernel_name"]["dynamic_func_names"]["1"] == {
        "kernel_type": "KERNEL_TYPE_MIX_AIV_1_0", "dav-c220-vec": fields["binFileName"] + "_1_mix_aiv"}
    assert "no super kernels" in build(ws, soc="310P").stderr


@pytest.mark.parametrize("keys, words", [
    ({"inputs": {"name": "x", "dtype": "flaot16"}}, "did you mean 'float16'"),
    ({"inputs": {"name": "x", "dtype": "int8", "format": "NZ"}}, "unknown format 'NZ'"),
    ({"inputs": {"name": "x"}}, "'dtype' is required"),
    ({"inputs": {"name": "x", "dtype": []}}, "must not be empty"),
    ({"inputs": {"name": "x y", "dtype": "int8"}}, "letters, digits"),
    ({"inputs": [{"name": "x", "dtype": "int8"}, {"name": "X", "dtype": "int8"}]}, "already an operand"),
    ({"inputs": {"name": "x", "dtype": ["int8"] * 2}, "outputs": {"name": "y", "dtype": ["int8"] * 3}}, "3 entries"),
    ({}, "declare 'inputs'"),
    ({"op_type": "Add_Custom", **OPERANDS}, "op_type"),
    ({"op_file": "../escape", **OPERANDS}, "letters, digits")])
def test_bad_operands_are_refused_with_their_place(ws, toolkit, keys, words):
    add_custom(ws, **keys)
    message = build(ws, "--layout", "opp", status=2).stderr
    assert "kiln.yaml:" in message and words in message and not toolkit.calls()


def test_operands_must_fit_the_entry(ws, toolkit):
    add_custom(ws, inputs=[{"name": name, "dtype": "int8"} for name in "abcdef"])
    assert "takes 5 parameters" in build(ws, status=1).stderr


@pytest.mark.parametrize("initial, written", [
    (0, [("float16", 0), ("float32", 0)]),
    ([-1, 0.5], [("float16", -1), ("float32", 0.5)]),
    ({"dtype": "uint64", "value": 2**64 - 1}, [("uint64", 2**64 - 1)] * 2)])
def test_an_outputs_initial_value_is_in_the_sidecar(ws, toolkit, initial, written):
    add_custom(ws, inputs=[{"name": "x", "dtype": "int8"}, {"name": "y", "param": "optional"}],
               outputs={"name": "z", "dtype": ["float16", "float32"], "init_value": initial})
    build(ws)
    found = sorted(sidecars(ws.out / "ascend910b").values(), key=lambda fields: str(fields["supportInfo"]["outputs"]))
    assert [fields["parameters"] for fields in found] == [
        [None, None, {"dtype": dtype, "init_value": value}, None] for dtype, value in written]


@pytest.mark.parametrize("side, fields, words", [
    ("inputs", {"dtype": "int8", "init_value": 0}, "only an output"),
    ("outputs", {"param": "optional", "init_value": 0}, "needs a 'dtype'"),
    ("outputs", {"dtype": "int8", "init_value": "zero"}, "write a decimal number"),
    ("outputs", {"dtype": "float", "init_value": "inf"}, "write a decimal number"),
    ("outputs", {"dtype": "int8", "init_value": 128}, "does not fit the dtype int8"),
    ("outputs", {"dtype": "uint8", "init_value": -1}, "does not fit the dtype uint8"),
    ("outputs", {"dtype": "int8", "init_value": 0.5}, "does not fit the dtype int8"),
    ("outputs", {"dtype": "int8", "init_value": {"value": 0}}, "'dtype' is required"),
    ("outputs", {"dtype": "int8", "init_value": [0, 0, 1]}, "need the same initial value"),
    ("outputs", {"dtype": ["int8"] * 2, "init_value": [0] * 3}, "3 entries")])
def test_a_bad_initial_value_is_refused_with_its_place(ws, toolkit, side, fields, words):
    add_custom(ws, **{side: {"name": "z", **fields}})
    message = build(ws, status=2).stderr
    assert "kiln.yaml:" in message and words in message


@pytest.mark.parametrize("toolkit", ["8.1", "9.1"], indirect=True)
def test_a_struct_that_is_registered_for_template_arguments_is_measured(ws, toolkit):
    text = """#include "kernel_operator.h"
#include "ascendc/host_api/tiling/template_argument.h"
#define WIDE 1
struct Small { uint64_t words[1]; };
struct Large { uint64_t words[5]; };
ASCENDC_TPL_ARGS_DECL(AddCustom, ASCENDC_TPL_BOOL_DECL(MODE, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(MODE, 0, 1)));
template <int MODE> __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Small);
  if constexpr (MODE == WIDE) { REGISTER_TILING_FOR_TILINGKEY("MODE == WIDE", Large); }
}
"""
    add_custom(ws, text=text, kernel_type="AIV_ONLY")
    assert "warning" not in build(ws).stderr and sidecar(ws)["opParaSize"] == 40 + 8
    add_custom(ws, text=text, kernel_type="AIV_ONLY", debug="oom")
    assert "the keys that use Large" in build(ws).stderr
