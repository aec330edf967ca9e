"""The toolchain cpu-debug."""
import ctypes
import struct

import pytest
from ascend import HEAD, SIGNATURE, add_custom, build

# Unoptimised, each key's object has its own version of the inline function.
SOURCE = HEAD + f"""
struct Op {{
  __aicore__ inline uint64_t factor() {{ return TILING_KEY_IS(1) ? 10 : TILING_KEY_IS(2) ? 20 : 0; }}
}};
extern "C" __global__ __aicore__ void add_custom({SIGNATURE}) {{
  REGISTER_TILING_DEFAULT(AddTiling);
  GET_TILING_DATA(data, tiling);
  *(uint64_t*)z = data.length * Op().factor();
}}
"""


@pytest.mark.parametrize("toolkit", ["8.1", "8.5", "9.0", "9.1"], indirect=True)
def test_each_key_is_a_function_of_a_shared_library(ws, toolkit):
    add_custom(ws, text=SOURCE)
    build(ws, "--toolchain", "cpu-debug")
    library, result = ctypes.CDLL(str(ws.out / "ascend910b/AddCustom.so")), ctypes.c_uint64()
    for key, expected in ((1, 70), (2, 140)):
        library[f"AddCustom_{key}"](None, None, ctypes.byref(result), None, struct.pack("<Q", 7))
        assert result.value == expected
    assert bool(toolkit.calls()) == (toolkit.release in ("9.0", "9.1"))


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_without_the_closed_libraries_the_keys_are_compiled_but_not_linked(ws, toolkit):
    for library in toolkit.root.glob("tools/tikicpulib/lib/*.so"):
        library.unlink()
    add_custom(ws, text=SOURCE, toolchain="cpu-debug")
    assert "not linked" in build(ws).stderr
    symbols = ws.run("nm", ws.out / "ascend910b/AddCustom.o").stdout
    assert " T AddCustom_1" in symbols and " T AddCustom_2" in symbols
    assert not (ws.out / "ascend910b/AddCustom.so").exists()


def test_a_chip_without_the_mode_is_refused(ws, toolkit):
    add_custom(ws, toolchain="cpu-debug")
    assert "no CPU debug mode for KirinX90" in build(ws, soc="KirinX90", status=2).stderr
