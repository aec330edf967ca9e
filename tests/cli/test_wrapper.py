"""The entry wrapper, checked by calling the symbols of the built binary as the runtime would."""
import ctypes
import struct

import pytest
from launching import REPORT, build, load, words
from standin import Binary

pytestmark = pytest.mark.usefixtures("toolkit")

MIB = 1 << 20
CUBE, VECTOR = 1, 2  # g_coreType
FFTS, X, WORKSPACE, TILING, STATUS = 0xF000, 0x1000, 0x4000_0000, 0x7000, 0x5000


def echo(body="", before=""):
    return REPORT + before + """
extern "C" __global__ __aicore__ void op(GM_ADDR out, GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
  %s
  report(out, x, workspace, tiling, TILING_KEY_VAR, g_coreType);
}""" % body


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


@pytest.mark.parametrize("soc, kernel_type, symbol, first, last, reserved, asks_library", [
    ("Ascend910B", "AIV_ONLY", "Op_3", [], [], 16 * MIB, True),
    ("Ascend910B", "MIX_AIV_1_0", "Op_3_mix_aiv", [FFTS], [], 16 * MIB, True),
    ("Ascend950", "MIX_AIC_1_0", "Op_3_mix_aic", [], [], 16 * MIB, False),
    ("Ascend310P", "MIX_VECTOR_CORE", "Op_3_mix_aiv", [], [STATUS], 2 * MIB, True),
    ("Ascend910", None, "Op_3", [], [STATUS], 2 * MIB, True),
    ("MC62", None, "Op_3", [], [], 16 * MIB, False),
])
def test_each_family_has_its_calling_convention(ws, soc, kernel_type, symbol, first, last, reserved, asks_library):
    declaration = f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{kernel_type});" if kernel_type else ""
    out = words(5)
    binary = load(ws, soc, echo(declaration), tiling_keys=[3])
    trace = binary.launch(symbol, *first, out, X, WORKSPACE, TILING, *last)
    assert out[:4] == [X, WORKSPACE + reserved, TILING, 3]
    assert trace.system_workspace == WORKSPACE
    assert trace.user_workspace_calls == asks_library
    assert trace.ffts_address == (FFTS if first else 0)


@pytest.mark.parametrize("before, cleared", [('#include "lib/matmul_intf.h"', WORKSPACE), ("", 0)])
def test_only_the_cube_side_of_a_matmul_kernel_clears_the_workspace(ws, before, cleared):
    binary = load(ws, "Ascend910B", echo(before=before), kernel_type="MIX_AIC_1_2")
    out = words(5)
    assert binary.launch("Op_0_mix_aic", FFTS, out, X, WORKSPACE, TILING).cleared_workspace == cleared
    assert out[4] == CUBE
    assert binary.launch("Op_0_mix_aiv", FFTS, out, X, WORKSPACE, TILING).cleared_workspace == 0
    assert out[4] == VECTOR


def test_all_objects_share_one_run_configuration(ws):
    """The link fails if it is defined twice or never."""
    keys = [{"key": 1, "kernel_type": "MIX_AIC_1_1"}, {"key": 2, "kernel_type": "AIV_ONLY"}]
    binary = load(ws, "Ascend910B", echo("x = (GM_ADDR)&g_opSystemRunCfg;"), tiling_keys=keys)
    addresses = set()
    for symbol in ("Op_1_mix_aic", "Op_1_mix_aiv", "Op_2"):
        out = words(5)
        assert binary.launch(symbol, FFTS, out, X, WORKSPACE, TILING).ffts_address == FFTS
        addresses.add(out[0])
    assert len(addresses) == 1 and X not in addresses


OPERANDS = dict(
    kernel_type="AIV_ONLY", hccl_groups=["tp", "ep"],
    inputs=[{"name": "out", "dtype": "uint64"}, {"name": "bias", "param": "optional"},
            {"name": "list", "dtype": "int4", "param": "dynamic"}],
    outputs=[{"name": "z", "dtype": "float16"}])
OPERANDS_SOURCE = REPORT + """
struct Tiling { uint32_t words[3]; };
extern "C" __global__ __aicore__ void op(GM_ADDR out, GM_ADDR bias, GM_ADDR list, GM_ADDR z, GM_ADDR w, GM_ADDR t) {
  REGISTER_TILING_DEFAULT(Tiling);
  report(out, bias, list, z, w);
}"""


def test_contexts_come_first_and_an_absent_operand_is_null(ws):
    out = words(4)
    binary = load(ws, "Ascend910B", OPERANDS_SOURCE, **OPERANDS)
    trace = binary.launch("Op_0", 0xC0, 0xC1, out, 0x10, 0x20, WORKSPACE, TILING)
    assert out[:] == [0, 0x10, 0x20, WORKSPACE + 16 * MIB]
    assert trace.hccl_contexts[:] == [0xC0, 0xC1]


def test_a_packaged_binary_keeps_a_place_for_an_absent_operand(ws):
    build(ws, "Ascend910B", OPERANDS_SOURCE, **OPERANDS)
    ws.kiln("build", "--soc", "Ascend910B", "--layout", "opp", "-o", "package")
    [path] = (ws.dir / "package/ascend910b").rglob("Op_*.o")
    out = words(4)
    Binary(path).launch(f"{path.stem}_0", 0xC0, 0xC1, out, 0x08, 0x10, 0x20, WORKSPACE, TILING)
    assert out[:3] == [0x08, 0x10, 0x20]


def test_oom_checks_read_the_sizes_behind_the_tiling(ws):
    out = words(4)
    tiling = bytes(16) + struct.pack("<6Q", 1, 2, 32, 3, 64, 128)  # The contexts and the list have slots too.
    binary = load(ws, "Ascend910B", OPERANDS_SOURCE, debug=["oom"], **OPERANDS)
    trace = binary.launch("Op_0", 0xC0, 0xC1, out, 0x10, 0x20, WORKSPACE, tiling)
    two_in_a_byte = 2 << 16 | 1
    assert trace.ranges == [(ctypes.addressof(out), 32), (0x10, two_in_a_byte), (0x20, 64), (WORKSPACE, 128)]


def test_oom_says_when_it_can_check_nothing(ws):
    result = build(ws, "Ascend910B", echo(), kernel_type="AIV_ONLY", debug=["oom"])
    assert "oom checks nothing here" in result.stderr


def test_an_entry_may_take_values_and_no_workspace(ws):
    source = REPORT + """
#define workspace broken
extern "C" __global__ __aicore__ void op(GM_ADDR out, __gm__ half* x, float scale, int32_t count) {
  report(out, x, scale * 2, count);
}"""
    out = words(3)
    trace = load(ws, "Ascend950", source, kernel_type="AIV_ONLY").launch("Op_0", out, X, ctypes.c_float(1.5), 7)
    assert out[:] == [X, 3, 7]
    assert trace.system_workspace == 0


def test_a_listed_key_is_a_second_name_for_the_same_code(ws, toolkit):
    binary = load(ws, "Ascend910B", echo("KERNEL_TASK_TYPE(1, KERNEL_TYPE_MIX_AIC_1_2);"
                                         "KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_1);"
                                         "if (TILING_KEY_LIST(1, 2)) {}"))
    assert len(toolkit.compiles()) == 2
    for suffix, core in (("mix_aic", CUBE), ("mix_aiv", VECTOR)):
        out = words(5)
        binary.launch(f"Op_2_{suffix}", FFTS, out, X, WORKSPACE, TILING)
        assert out[:] == [X, WORKSPACE + 16 * MIB, TILING, 1, core]
        assert binary.records(f".ascend.meta.Op_1_{suffix}") == [(1, u32(4)), (3, struct.pack("<HH", 1, 2))]
        assert binary.records(f".ascend.meta.Op_2_{suffix}") == [(1, u32(4)), (3, struct.pack("<HH", 1, 1))]


TEMPLATE_SOURCE = REPORT + """
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
                      ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 64, 128));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 64)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 128)));
inline uint64_t key() { return TILING_KEY_VAR; }
template <class T, int TILE>
__global__ __aicore__ void op(GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling) {
  report(out, sizeof(T), TILE, key(), workspace);
}"""


@pytest.mark.parametrize("toolkit, toolchain, reserved", [
    ("9.1", "bisheng", 16 * MIB), ("8.1", "cpu-debug", 0), ("9.1", "cpu-debug", 0)], indirect=["toolkit"])
def test_each_key_instantiates_a_template_entry(ws, toolchain, reserved):
    binary = load(ws, "Ascend910B", TEMPLATE_SOURCE, toolchain=toolchain)
    for key, size, tile in ((0, 4, 64), (257, 2, 128)):
        out = words(4)
        binary.launch(f"Op_{key}", out, WORKSPACE, TILING)
        assert out[:] == [size, tile, key, WORKSPACE + reserved]


def test_a_static_shape_passes_no_tiling(ws):
    ws.write("tiling.bin", bytes(8))
    shape = {"tiling_key": 5, "tiling_data": "tiling.bin"}
    out = words(5)
    load(ws, "Ascend310P", echo(), static_shape=shape).launch("Op__kernel0", out, X, WORKSPACE, STATUS)
    assert out[:4] == [X, WORKSPACE + 2 * MIB, 0, 5]


def test_a_relocatable_entry_fetches_its_own_arguments(ws, toolkit):
    source = echo(before='extern "C" void set_base(uint64_t base) { standin_parameter_base = base; }')
    build(ws, "Ascend910B", source, kernel_type="MIX_AIV_1_0", relocatable=True)
    [part] = [path for path in (ws.out / "ascend910b").glob("*.o") if path.name != "Op.o"]
    ws.run(toolkit.bin / "ld.lld", part, "-o", "whole.o")
    binary, out = Binary(ws.dir / "whole.o"), words(5)
    arguments = (ctypes.c_uint64 * 7)(0, 0, FFTS, ctypes.addressof(out), X, WORKSPACE, TILING)
    binary.launch("set_base", arguments)
    assert binary.launch(f"{part.stem}_0_mix_aiv", 2).ffts_address == 0
    assert out[:3] == [X, WORKSPACE + 16 * MIB, TILING]
    assert not [name for name in binary.sections if name.startswith(".ascend.meta")]


@pytest.mark.parametrize("soc, kernel_type, symbol, records", [
    ("Ascend910B", "AIC_ONLY", "Op_0", [(1, u32(2))]),
    ("Ascend910B", "MIX_AIV_1_0", "Op_0_mix_aiv", [(1, u32(5)), (3, struct.pack("<HH", 0, 1))]),
    ("Ascend310P", "MIX_VECTOR_CORE", "Op_0_mix_aiv", [(1, u32(1))]),
])
def test_metadata_names_the_kind_of_core(ws, soc, kernel_type, symbol, records):
    binary = load(ws, soc, echo(), kernel_type=kernel_type)
    assert binary.records(f".ascend.meta.{symbol}") == records
    assert ".ascend.meta" not in binary.sections


def test_newer_chips_also_describe_the_key_and_the_binary(ws):
    key = 2**64 - 2
    settings = {**OPERANDS, "kernel_type": "MIX_AIC_1_1"}
    binary = load(ws, "Ascend950", OPERANDS_SOURCE, tiling_keys=[1, key], deterministic=True, debug=["oom"], **settings)
    for suffix in ("mix_aic", "mix_aiv"):
        assert binary.records(f".ascend.meta.Op_{key}_{suffix}") == [
            (1, u32(4)), (3, struct.pack("<HH", 1, 1)), (13, u32(1)), (15, u32(0xFFFFFFFF)),
            (14, struct.pack("<IQ", 0, key))]
    assert binary.records(".ascend.meta") == [(0, u32(1)), (1, u32(0, 8)), (2, struct.pack("<HH", 0, 1)), (3, u32(0))]


def test_generated_sources_name_neither_the_chip_nor_the_folder(ws):
    texts = []
    for soc in ("Ascend910B", "Ascend910_93"):
        build(ws, soc, echo(), kernel_type="MIX_AIC_1_2", debug_level=1)
        kept = sorted(path for path in (ws.out / soc.lower()).rglob("*") if path.suffix in (".cpp", ".h"))
        texts.append([path.read_text() for path in kept])
    assert len(texts[0]) == 2 and texts[0] == texts[1]
    assert not [text for text in texts[0] if str(ws.root) in text]


def test_a_source_may_have_an_odd_name(ws):
    ws.write("my ops/añadir $x.cpp", '#include "kernel_operator.h"\n' + echo())
    ws.project({"name": "Op", "source": "my ops/añadir $x.cpp", "entry": "op", "kernel_type": "AIV_ONLY"})
    ws.kiln("build", "--soc", "Ascend910B")
    assert "Op_0" in Binary(ws.out / "ascend910b/Op.o")
