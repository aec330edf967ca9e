"""The modes and fields by which the runtime uses a package's binaries, as the vendor's tools write them."""
import ctypes
import json

import pytest
from ascend import SIGNATURE, add_custom, build, source
from standin import Binary

OPERANDS = {"inputs": [{"name": name, "dtype": "int8"} for name in "xy"], "outputs": {"name": "z", "dtype": "int8"}}
STORE_MODE = "*(__gm__ uint64_t*)z = DETERMINISTIC_MODE;"
TEMPLATE = f"""#include "kernel_operator.h"
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(AddCustom, ASCENDC_TPL_BOOL_DECL(B, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(B, 0), ASCENDC_TPL_DETERMINISTIC_SEL(false)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(B, 1), ASCENDC_TPL_DETERMINISTIC_SEL(true)));
template <int B> __global__ __aicore__ void add_custom({SIGNATURE}) {{ {STORE_MODE} }}
"""


def package(ws, soc="Ascend910B"):
    """Builds it, and returns the index's entry with the sidecar of each binary that it lists."""
    build(ws, "--layout", "opp", soc=soc)
    index = json.loads((ws.out / f"config/{soc.lower()}/binary_info_config.json").read_text())["AddCustom"]
    return index, [json.loads((ws.out / entry["jsonPath"]).read_text()) for entry in index["binaryList"]]


def modes_by_call(ws):
    """For each of d=0 and d=1, the DETERMINISTIC_MODE of every binary that the index offers."""
    index, sidecars = package(ws)
    modes = {}
    for entry, fields in zip(index["binaryList"], sidecars):
        assert entry["binPath"].endswith(f"/{fields['binFileName']}.o") and entry["jsonPath"] == fields["filePath"]
        mode = ctypes.c_uint64(7)
        [kernel] = fields["kernelList"]
        Binary(ws.out / entry["binPath"]).launch(kernel["kernelName"], 0, 0, ctypes.byref(mode), 0, 0)
        for call in {key.split("/")[1][:3] for key in entry["simplifiedKey"]}:
            modes.setdefault(call, []).append(mode.value)
    return modes


@pytest.mark.parametrize("text, keys, modes, compiles", [
    (source(body=STORE_MODE), {}, {"d=0": [1], "d=1": [1]}, 1),
    (source(body=STORE_MODE), {"deterministic": False}, {"d=0": [0]}, 1),
    (source(body="ENABLE_DETERMINISTIC();" + STORE_MODE), {}, {"d=0": [0], "d=1": [1]}, 2),
    (source(body="ENABLE_DETERMINISTIC();" + STORE_MODE), {"deterministic": True}, {"d=1": [1]}, 1),
    (TEMPLATE, {}, {"d=0": [0], "d=1": [1]}, 2),
    (TEMPLATE, {"tiling_keys": 0}, {"d=0": [0]}, 1),
    (TEMPLATE, {"tiling_keys": 1}, {"d=1": [1]}, 1)], ids=range(7))
def test_a_deterministic_call_gets_deterministic_code(ws, toolkit, text, keys, modes, compiles):
    add_custom(ws, text=text, **OPERANDS, **keys)
    assert modes_by_call(ws) == modes and len(toolkit.compiles()) == compiles


def test_the_deterministic_twin_differs_only_in_its_file_name_and_goes_with_its_marker(ws, toolkit):
    add_custom(ws, body="ENABLE_DETERMINISTIC();", debug="dump_cce", **OPERANDS)
    fast, exact = package(ws)[1]
    assert exact["binFileName"] == fast["binFileName"] + "_deterministic" and exact["kernelName"] == fast["kernelName"]
    assert len(list(ws.out.glob("*/kernel_meta/*/*kiln_entry.cpp"))) == 2
    toolkit.clear_calls()
    package(ws)
    assert not toolkit.calls()
    add_custom(ws, **OPERANDS)
    assert [fields["supportInfo"]["deterministic"] for fields in package(ws)[1]] == ["ignore"]


@pytest.mark.parametrize("mark", ["ENABLE_DETERMINISTIC();", ""])
def test_a_kernel_that_is_listed_as_the_deterministic_twin_takes_its_place(ws, toolkit, mark):
    ws.write("add_custom.cpp", source(body=mark + STORE_MODE))
    kernel = {"source": "add_custom.cpp", "op_type": "AddCustom", **OPERANDS}
    ws.project({"name": "Exact", "deterministic": True, **kernel}, {"name": "AddCustom", **kernel})
    assert modes_by_call(ws) == {"d=0": [0], "d=1": [1]}


def test_a_renamed_kernels_old_binary_may_not_stand_beside_its_new_one(ws, toolkit):
    add_custom(ws, **OPERANDS)
    package(ws)
    add_custom(ws, name="Renamed", op_type="AddCustom", **OPERANDS)
    assert "both have the key AddCustom/d=0" in build(ws, "--layout", "opp", status=2).stderr


def test_placeholders_and_tensor_lists_are_declared(ws, toolkit):
    add_custom(ws, inputs=OPERANDS["inputs"], outputs={"name": "z", "dtype": "int8", "param": "dynamic"})
    index, [fields] = package(ws, "Ascend950")
    [entry] = json.loads((ws.out / "config/ascend950/add_custom.json").read_text())["binList"]
    for place in (index, entry, fields, fields["supportInfo"]):
        assert place["optionalInputMode"] == place["optionalOutputMode"] == "gen_placeholder"
        assert place is index or place["dynamicParamMode"] == "folded_with_desc"
    assert Binary(ws.out / index["binaryList"][0]["binPath"]).records(".ascend.meta")[3] == (3, b"\1\0\1\0")
    assert "platformInfo" not in fields and "-DHIGH_PERFORMANCE_" in toolkit.compiles()[0]


@pytest.mark.parametrize("debug, listed", [([], None), (["oom", "ccec_g"], "ccec_g,oom")])
def test_the_runtime_is_told_of_debug_settings(ws, toolkit, debug, listed):
    add_custom(ws, debug=debug, **OPERANDS)
    assert package(ws)[1][0]["supportInfo"].get("op_debug_config") == listed


@pytest.mark.parametrize("debug", [[], ["oom"]])
def test_an_unknown_tiling_struct_gets_the_largest_buffer(ws, toolkit, debug):
    add_custom(ws, text=source().replace("REGISTER", "//"), debug=debug, **OPERANDS)
    assert package(ws)[1][0]["opParaSize"] == 0


def test_an_initial_value_that_the_runtime_would_ignore_draws_a_warning(ws, toolkit):
    add_custom(ws, inputs=OPERANDS["inputs"], outputs={"name": "z", "dtype": "bfloat16", "init_value": 0})
    assert "'z' will not be filled" in build(ws, "--layout", "opp").stderr
