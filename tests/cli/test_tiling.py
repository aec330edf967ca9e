"""Tiling data. Layout is an ABI with the host's code, so kernels are built, given bytes, and asked what they read."""
import random
import struct

import pytest
from launching import REPORT, build, load, sidecar, words

pytestmark = pytest.mark.usefixtures("toolkit")


def kernel(body, before=""):
    return REPORT + before + '\nextern "C" __global__ __aicore__ void op(GM_ADDR out, GM_ADDR tiling) {\n%s\n}' % body


EVERY_MACRO = kernel(before="""
struct Part { uint16_t x[3]; };
struct Whole { uint8_t a = 99; uint32_t b; Part part; uint64_t list[2]; };""", body="""
  REGISTER_TILING_DEFAULT(Whole);
  GET_TILING_DATA(data, tiling);
  GET_TILING_DATA_WITH_STRUCT(Whole, named, tiling)
  GET_TILING_DATA_MEMBER(Whole, part, part, tiling);
  GET_TILING_DATA_MEMBER(Whole, list, list, tiling);
  GET_TILING_DATA_PTR_WITH_STRUCT(Whole, pointer, tiling);
  __tiling_data_ptr__ Part* inner = &pointer->part;
  COPY_TILING_WITH_STRUCT(Part, inner, part_copy);
  COPY_TILING_WITH_ARRAY(uint64_t, 2, pointer->list, list_copy);
#ifdef EXPECT_CONSTANT
  static_assert(data.b == 2);
#endif
  report(out, data.a, named.b, part.x[0], inner->x[1], part_copy->x[2], list[0], (*list_copy)[1]);""")
WHOLE = struct.pack("<B3xI3H2x2Q", 1, 2, 3, 4, 5, 6, 7)


@pytest.mark.parametrize("soc, settings, symbol, staged", [
    ("Ascend910B", {"kernel_type": "AIV_ONLY"}, "Op_0", True),
    ("Ascend910B", {"kernel_type": "AIC_ONLY"}, "Op_0", False),
    ("Ascend950", {"kernel_type": "AIV_ONLY"}, "Op_0", True),
    ("Ascend310P", {}, "Op_0", True),
    ("Ascend910", {}, "Op_0", True),
    ("Ascend610Lite", {}, "Op_0", True),
    ("Kirin9030", {}, "Op_0", True),
])
def test_every_macro_reads_the_hosts_bytes(ws, soc, settings, symbol, staged):
    out = words(7)
    trace = load(ws, soc, EVERY_MACRO, **settings).launch(symbol, out, WHOLE + bytes(32))
    assert out[:] == [1, 2, 3, 4, 5, 6, 7]
    assert bool(trace.staged_bytes) == staged
    assert sidecar(ws, soc)["opParaSize"] == len(WHOLE) + 8


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_every_macro_works_in_cpu_debug_mode(ws):
    out = words(7)
    load(ws, "Ascend910B", EVERY_MACRO, toolchain="cpu-debug").launch("Op_0", out, WHOLE)
    assert out[:] == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("soc, settings", [
    ("Ascend910B", {"kernel_type": "AIV_ONLY", "defines": {"EXPECT_CONSTANT": 1}}), ("Ascend310P", {})])
def test_a_static_shape_bakes_the_bytes_in(ws, soc, settings):
    ws.write("tiling.bin", WHOLE)
    out = words(7)
    binary = load(ws, soc, EVERY_MACRO, static_shape={"tiling_key": 0, "tiling_data": "tiling.bin"}, **settings)
    assert binary.launch("Op__kernel0", out).staged_bytes == 0
    assert out[:] == [1, 2, 3, 4, 5, 6, 7]


def test_static_data_shorter_than_the_struct_are_refused(ws):
    ws.write("tiling.bin", WHOLE[:-1])
    result = build(ws, "Ascend310P", EVERY_MACRO, static_shape={"tiling_key": 0, "tiling_data": "tiling.bin"}, status=1)
    assert "the static tiling data are shorter than Whole" in result.stderr


def test_a_struct_larger_than_the_reserved_buffer_comes_in_pieces(ws):
    source = kernel(before="struct Big { uint64_t items[2500]; };", body="""
        REGISTER_TILING_DEFAULT(Big);
        GET_TILING_DATA(data, tiling);
        for (int i = 0; i < 2500; ++i) report(out + 8 * i, data.items[i]);""")
    out = words(2500)
    binary = load(ws, "Ascend950", source, kernel_type="MIX_AIC_1_2")
    trace = binary.launch("Op_0_mix_aiv", out, struct.pack("<2500Q", *range(2500)))
    assert out[:] == list(range(2500))
    assert (trace.staged_at, trace.staged_bytes) == (248 * 1024, 20000)


@pytest.mark.parametrize("toolkit", ["8.1", "9.1"], indirect=True)
def test_the_tiling_size_is_that_of_the_largest_struct(ws):
    source = kernel(before="namespace n { struct A { char c[16]; }; } struct B { char c[40]; };", body="""
        REGISTER_TILING_DEFAULT(n::A);
        REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", B);
        if (TILING_KEY_IS(1) || TILING_KEY_IS(2)) {}""")
    binary = load(ws, "Ascend310P", source)
    assert sidecar(ws, "Ascend310P")["opParaSize"] == 40 + 8
    assert not [name for name in binary.sections if name.startswith(".ascendc_tiling")]


def test_unregistered_structs_are_measured_where_they_are_used(ws):
    source = kernel(before="struct A { char c[16]; }; struct B { char c[48]; };", body="""
        REGISTER_NONE_TILING;
        if (TILING_KEY_IS(1)) { GET_TILING_DATA_WITH_STRUCT(A, a, tiling); }
        if (TILING_KEY_IS(2)) { GET_TILING_DATA_WITH_STRUCT(B, b, tiling); }""")
    build(ws, "Ascend310P", source)
    assert sidecar(ws, "Ascend310P")["opParaSize"] == 48 + 8


def test_a_kernel_without_a_struct_is_told_how_to_name_one(ws):
    result = build(ws, "Ascend310P", kernel("GET_TILING_DATA(data, tiling);"), status=1)
    assert "tiling_header" in result.stderr and "REGISTER_TILING_DEFAULT" in result.stderr


HOST_HEADER = """\ufeff#include "register/tilingdata_base.h"
#define RANK 3
namespace optiling {
BEGIN_TILING_DATA_DEF(Inner)
  TILING_DATA_FIELD_DEF(uint32_t, d);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(Plain)
  TILING_DATA_FIELD_DEF(uint8_t, a);  // TILING_DATA_FIELD_DEF(uint64_t, gone);
  TILING_DATA_FIELD_DEF(uint32_t, b);
  TILING_DATA_FIELD_DEF_ARR(uint16_t, RANK, c);
  TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(WithLibrary)
  TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
  TILING_DATA_FIELD_DEF_ARR(uint8_t, 17, e);
END_TILING_DATA_DEF;
}""".replace("\n", "\r\n")
HOST_KERNEL = kernel("""
    if (TILING_KEY_IS(1)) {
      GET_TILING_DATA(data, tiling);
      report(out, data.a, data.b, data.c[2], data.inner.d);
    } else if (TILING_KEY_IS(2)) {
      GET_TILING_DATA_WITH_STRUCT(WithLibrary, data, tiling);
      report(out, data.softmax.srcSize, data.e[0]);
    }""")


def write_host_files(ws, header=HOST_HEADER):
    ws.write("host/tiling.h", header)
    ws.write("host/tiling.cpp", "REGISTER_TILING_DATA_CLASS(Op, Plain)\nREGISTER_TILING_DATA_CLASS(Op_2, WithLibrary)")
    return ["host/tiling.h", "host/tiling.cpp"]


@pytest.mark.parametrize("toolkit", ["8.1", "9.1"], indirect=True)
def test_host_side_structs_reach_the_kernel(ws):
    binary, out = load(ws, "Ascend310P", HOST_KERNEL, tiling_header=write_host_files(ws)), words(4)
    binary.launch("Op_1", out, struct.pack("<B3xI3H2xI12x", 1, 2, 0, 0, 3, 4))
    assert out[:] == [1, 2, 3, 4]
    binary.launch("Op_2", out, struct.pack("<3I4xB47x", 0, 0, 5, 6))
    assert out[:2] == [5, 6]
    assert sidecar(ws, "Ascend310P")["opParaSize"] == 40 + 8


def test_only_the_keys_that_are_built_count_towards_the_size(ws):
    build(ws, "Ascend310P", HOST_KERNEL, tiling_header=write_host_files(ws), tiling_keys=[1])
    assert sidecar(ws, "Ascend310P")["opParaSize"] == 24 + 8


def test_an_edit_of_the_host_header_is_noticed(ws):
    for rank, size in ((3, 24), (9, 40)):
        files = write_host_files(ws, HOST_HEADER.replace("RANK 3", f"RANK {rank}"))
        build(ws, "Ascend310P", HOST_KERNEL, tiling_header=files, tiling_keys=[1])
        assert sidecar(ws, "Ascend310P")["opParaSize"] == size + 8


def test_a_mistake_in_the_host_header_names_its_line(ws):
    files = write_host_files(ws, HOST_HEADER.replace("RANK, c", "RANKS, c"))
    result = build(ws, "Ascend310P", HOST_KERNEL, tiling_header=files, status=1)
    assert "host/tiling.h:10:" in result.stderr and "RANKS" in result.stderr


SCALARS = {"bool": 1, "int8_t": 1, "uint8_t": 1, "int16_t": 2, "uint16_t": 2, "int32_t": 4, "uint32_t": 4, "float": 4,
           "int64_t": 8, "uint64_t": 8, "double": 8}
LIBRARY = {"TCubeTiling": 16, "SoftMaxTiling": 16}  # As the host pads them.


def round_up(size, multiple):
    return -(-size // multiple) * multiple


def random_structs(rng, count):
    """A host header, and the offsets and sizes that the host's macros give it, by C++ expression."""
    lines, sizes, expected = [], dict(LIBRARY), {}
    for key in range(count):
        name, end = f"S{key}", 0
        lines.append(f"BEGIN_TILING_DATA_DEF({name})")
        for index in range(rng.randint(1, 7)):
            field, kind = f"f{index}", rng.choice(["scalar", "scalar", "array", "struct"])
            if kind == "struct":
                type_name = rng.choice([other for other, size in sizes.items() if size < 1000])
                alignment, size = 8, sizes[type_name]
                lines.append(f"TILING_DATA_FIELD_DEF_STRUCT({type_name}, {field});")
            else:
                type_name, alignment = rng.choice(list(SCALARS.items()))
                length = rng.randint(1, 5) if kind == "array" else 1
                size = alignment * length
                lines.append(f"TILING_DATA_FIELD_DEF_ARR({type_name}, {length}, {field});" if kind == "array"
                             else f"TILING_DATA_FIELD_DEF({type_name}, {field});")
            start = expected[f"offsetof({name}, {field})"] = round_up(end, alignment)
            end = start + size
        sizes[name] = expected[f"sizeof({name})"] = round_up(end, 8)
        lines += ["END_TILING_DATA_DEF;", f"REGISTER_TILING_DATA_CLASS({f'Op_{key}' if key else 'Op'}, {name})"]
    return "\n".join(lines), expected


@pytest.mark.parametrize("toolkit, toolchain, seed", [("9.1", "bisheng", 1), ("8.1", "cpu-debug", 2)],
                         indirect=["toolkit"])
def test_random_structs_have_the_hosts_layout(ws, toolchain, seed):
    header, expected = random_structs(random.Random(seed), 150)
    ws.write("tiling.h", header)
    body = "".join(f"report(out + {8 * index}, {expression});\n" for index, expression in enumerate(expected))
    out = words(len(expected))
    load(ws, "Ascend310P", kernel(body), tiling_header="tiling.h", toolchain=toolchain).launch("Op_0", out, 0)
    assert dict(zip(expected, out)) == expected
