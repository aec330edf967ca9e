"""All keys of a host kernel are linked into one library, and each must still run its own code."""
import platform
import sys

import pytest
from host_kernels import call, kernel, one_kernel, source

COMPILERS = pytest.mark.parametrize("compiler", ["g++", "clang++"])
KEYS = [1, 2, 18446744073709551615]

# Each gives the key by way of something that a linker would merge.
INLINE = """
#define KEY long(TILING_KEY_VAR)
#define KEPT __attribute__((noinline))
KEPT inline long function() { return KEY; }
extern "C" KEPT inline long c_function() { return KEY; }
template <class T> KEPT T instance() { return KEY; }
extern "C" KEPT inline long _underscored() { return KEY; }
inline constexpr long table[] = {KEY, KEY};
inline constexpr long (*pointers[])() = {function, function};
template <class T> struct Holder { static constexpr T member[] = {KEY, KEY}; };
static volatile int one = 1;
struct Base { virtual long get() const = 0; virtual ~Base() = default; };
struct Made : Base { long value; KEPT Made() : value(KEY) {} long get() const override { return value + KEY; } };
KEPT inline long ask(const Base& base) { return base.get(); }
KEPT inline void raise() { throw Made(); }
inline long caught() { try { raise(); } catch (const Base& base) { return base.get(); } return 0; }
"""
TOTAL = "function() + c_function() + instance<long>() + _underscored() + table[one] + pointers[one]() + Holder<long>::member[one] + ask(Made()) + caught()"


@pytest.mark.parametrize("compiler, options", [
    ("g++", []), ("g++", ["-O0", "-g"]), ("g++", ["-O0", "-fuse-ld=gold"]), ("g++", ["-O0", "-Wl,--exclude-libs,ALL"]),
    ("clang++", []), ("clang++", ["-O0", "-g"]), ("clang++", ["-O0", "-fuse-ld=lld"])], ids=str)
def test_what_is_inline_may_depend_on_the_key(ws, compiler, options):
    one_kernel(ws, TOTAL, INLINE, tiling_keys=KEYS, options=options)
    ws.kiln("build", CXX=compiler)
    assert [call(ws, f"K_{key}") for key in KEYS] == [11, 22, -11]
    assert "0 jobs ran" in ws.kiln("build", CXX=compiler).stderr
    assert ws.run("readelf", "-aW", ws.out / ".kiln/host/K/K.a").stderr == ""


@COMPILERS
def test_inline_variables_are_one_for_all_keys_and_for_other_libraries(ws, compiler):
    ws.write("state.h", """#include <vector>
        inline long& counter() { static long count; return count; }
        inline std::vector<long> _table(4, 7);
        inline thread_local std::vector<long> per_thread(4, 7);
        void count();""")
    ws.write("other.cpp", '#include "state.h"\nvoid count() { ++counter(); }')
    ws.run(compiler, "-std=c++17", "-shared", "-fPIC", "other.cpp", "-o", "libother.so")
    one_kernel(ws, "count(), counter() * 10000 + ++_table.at(0) * 100 + ++per_thread.at(0)", '#include "state.h"',
               tiling_keys=[1, 2], options=["-L.", "-lother", "-Wl,-rpath,${project}"])
    ws.kiln("build", CXX=compiler)
    script = "import ctypes; k = ctypes.CDLL('kiln-out/host/K.so'); print(k.K_2(), k.K_1(), k.K_2())"
    assert ws.run(sys.executable, "-c", script).stdout == "10808 20909 31010\n"


@COMPILERS
@pytest.mark.parametrize("before, name", [
    ("inline long x[] = {TILING_KEY_VAR};\ninline long* get() { return x; }", "'x'"),
    ("inline long* get() { static long x[TILING_KEY_VAR]; return x; }", "'get()::x'")], ids=["value", "size"])
def test_a_shared_variable_that_depends_on_the_key_is_refused(ws, compiler, before, name):
    one_kernel(ws, "++*get()", before, tiling_keys=[1, 2])
    assert f"keys 1 and 2 share the variable {name}" in ws.kiln("build", status=1, CXX=compiler).stderr


@COMPILERS
@pytest.mark.parametrize("definition", [
    'inline const char* x = TILING_KEY_VAR == 1 ? "a" : "b";', 'inline const char* x = TILING_KEY_VAR == 1 ? nullptr : "b";',
    "static int one() { return 1; } static int two() { return 2; }\ninline int (*x)() = TILING_KEY_VAR == 1 ? one : two;",
    "inline char both[2];\ninline char* x = both + TILING_KEY_VAR;", "__attribute__((weak)) int x = TILING_KEY_VAR;",
    "extern __attribute__((weak)) const int x = TILING_KEY_VAR;"], ids=["text", "null", "function", "offset", "weak", "weak-const"])
def test_so_is_a_shared_address_or_weak_value(ws, compiler, definition):
    one_kernel(ws, "long(&x)", definition, tiling_keys=[1, 2])
    assert "keys 1 and 2 share the variable 'x'" in ws.kiln("build", status=1, CXX=compiler).stderr


SAME_FOR_EACH_KEY = """#include <functional>
#include <string>
#if TILING_KEY_VAR == 1
__attribute__((used)) static const char* shift() { return "moves the other texts and functions"; }
#endif
static long seven() { return 7; }
static char room[4];
struct Op { virtual long run() { return 1; } };
inline struct X { const char *text, *end; long (*function)(); long (*lambda)(); char* past; Op op; } x =
    {"abc", &"abc"[4], seven, [] { return 2L; }, room + 4, {}};
inline std::string name = "name";
inline std::function<long()> later = seven;
__attribute__((weak)) const char* fallback = "d";
"""


@COMPILERS
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_shared_addresses_that_only_move_between_keys_are_accepted(ws, compiler, level):
    one_kernel(ws, "x.text[1] - 'a' + x.function() + x.lambda() + x.op.run() + later() + name.size() + *fallback - 'd'",
               SAME_FOR_EACH_KEY, tiling_keys=[1, 2], options=[level])
    ws.kiln("build", CXX=compiler)
    assert [call(ws, "K_1"), call(ws, "K_2")] == [22, 22]


@COMPILERS
def test_two_libraries_from_one_source_keep_their_own_constants(ws, compiler):
    ws.write("k.cpp", source("table[one]", "inline constexpr long table[] = {0, M * TILING_KEY_VAR};\nstatic volatile int one = 1;"))
    ws.project(*(kernel(name, defines={"M": m}, tiling_keys=[1, 2]) for name, m in (("A", 1), ("B", 100))), socs=["host"])
    ws.kiln("build", CXX=compiler)
    assert [call(ws, symbol) for symbol in ("A_1", "A_2", "B_1", "B_2")] == [1, 2, 100, 200]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86's")
def test_an_inline_function_may_have_versions_for_several_processors(ws):
    one_kernel(ws, "f()", '__attribute__((target_clones("avx2", "default"))) inline long f() { return TILING_KEY_VAR; }', tiling_keys=[1, 2])
    ws.kiln("build", CXX="g++")
    assert [call(ws, "K_1"), call(ws, "K_2")] == [1, 2]


def test_an_object_may_have_more_sections_than_its_header_can_count(ws):
    padding = r'asm(".macro pad\n.pushsection .pad\\@, \"\"\n.popsection\n.endm\n.rept 66000\npad\n.endr");'
    one_kernel(ws, "f()", padding + "\n__attribute__((noinline)) inline long f() { return TILING_KEY_VAR; }", tiling_keys=[1, 2])
    ws.kiln("build", CXX="g++")
    assert [call(ws, "K_1"), call(ws, "K_2")] == [1, 2]


@pytest.mark.parametrize("compiler, options", [("g++", ["-flto"]), ("clang++", ["-flto", "-fuse-ld=lld"])], ids=str)
def test_objects_for_link_time_optimisation_are_linked_too(ws, compiler, options):
    one_kernel(ws, tiling_keys=[1, 2], options=options)
    ws.kiln("build", CXX=compiler)
    assert [call(ws, "K_1"), call(ws, "K_2")] == [1, 2]


def test_an_entry_that_is_hidden_draws_a_warning(ws):
    one_kernel(ws, options=["-fvisibility=hidden"])
    assert "does not export K_0" in ws.kiln("build").stderr
    ws.write("v.map", "{ global: K_1; local: *; };")
    one_kernel(ws, options=["-Wl,--version-script=v.map"], tiling_keys=[1, 2])
    assert "does not export K_2" in ws.kiln("build").stderr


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
