"""All keys of a host kernel are linked into one library, and each must still run its own code."""
import ctypes

import pytest
from host_kernels import call, kernel, one_kernel, source

KEYS = [1, 2, 18446744073709551615]

# Each gives the key by way of something that a linker would merge.
INLINE = """
#define KEY long(TILING_KEY_VAR)
#define KEPT __attribute__((noinline))
KEPT inline long function() { return KEY; }
extern "C" KEPT inline long c_function() { return KEY; }
template <class T> KEPT T instance() { return KEY; }
inline long variable = KEY;
template <class T> struct Holder { static T member; };
template <class T> T Holder<T>::member = function();
KEPT inline long local() { static long once = function(); return once; }
KEPT inline long per_thread() { thread_local long once = function(); return once; }
struct Base { virtual long get() const = 0; virtual ~Base() = default; };
struct Made : Base { long value; KEPT Made() : value(KEY) {} long get() const override { return value + KEY; } };
KEPT inline long ask(const Base& base) { return base.get(); }
KEPT inline void raise() { throw Made(); }
inline long caught() { try { raise(); } catch (const Base& base) { return base.get(); } return 0; }
"""
TOTAL = "function() + c_function() + instance<long>() + variable + Holder<long>::member + local() + per_thread() + ask(Made()) + caught()"


@pytest.mark.parametrize("compiler, options", [
    ("g++", []), ("g++", ["-O0", "-g"]), ("g++", ["-O0", "-fuse-ld=gold"]),
    ("clang++", []), ("clang++", ["-O0", "-g"]), ("clang++", ["-O0", "-fuse-ld=lld"])], ids=str)
def test_what_is_inline_may_depend_on_the_key(ws, compiler, options):
    one_kernel(ws, TOTAL, INLINE, tiling_keys=KEYS, options=options)
    ws.kiln("build", CXX=compiler)
    assert [call(ws, f"K_{key}") for key in KEYS] == [11, 22, -11]
    assert "0 jobs ran" in ws.kiln("build", CXX=compiler).stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_keys_share_a_weak_variable(ws, compiler):
    one_kernel(ws, "++calls", "__attribute__((weak)) long calls;", tiling_keys=[1, 2])
    ws.kiln("build", CXX=compiler)
    library = ctypes.CDLL(ws.out / "host/K.so")
    assert [library.K_1(), library.K_2(), library.K_1()] == [1, 2, 3]


@pytest.mark.parametrize("compiler, options", [("g++", ["-flto"]), ("clang++", ["-flto", "-fuse-ld=lld"])], ids=str)
def test_objects_for_link_time_optimisation_are_linked_too(ws, compiler, options):
    one_kernel(ws, tiling_keys=[1, 2], options=options)
    ws.kiln("build", CXX=compiler)
    assert [call(ws, "K_1"), call(ws, "K_2")] == [1, 2]


def test_a_definition_that_clashes_between_keys_is_named(ws):
    one_kernel(ws, "helper()", "long helper() { return TILING_KEY_VAR; }", tiling_keys=[1, 2])
    said = ws.kiln("build", status=1).stderr
    assert "multiple definition of `helper()'" in said and "key_2.o" in said


def test_libraries_with_constants_share_no_inline_variable_in_one_process(ws):
    counter = "inline long& calls() { static long count; return count; }"
    ws.write("tiling.bin", "x")
    ws.write("k.cpp", source("++calls()", counter))
    shape = {"tiling_key": 0, "tiling_data": "tiling.bin"}
    ws.project(kernel("A", static_shape=shape), kernel("B", static_shape=shape), socs=["host"])
    ws.kiln("build", CXX="g++")
    assert (call(ws, "A_0"), call(ws, "B_0")) == (1, 1)
