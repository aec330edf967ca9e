"""Sharing a precompiled prefix must save parsing and never change the code."""
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest
from fake_compiler import FakeCompiler
from host_kernels import call, kernel, one_kernel, published, source

COMPILERS = pytest.mark.parametrize("compiler", ["g++", "clang++"])
KEYS = [0, 1, 2, 3]


def guarded(name, body):
    return f"#ifndef {name}\n#define {name}\n{body}\n#endif\n"


def build(ws, *flags):
    """Builds, and returns what explain says of the prefix."""
    ws.kiln("build", "-j2", *flags)
    return "".join(line for line in ws.kiln("explain").stdout.splitlines() if "prefix is shared" in line)


def precompiles(calls):
    return [c for c in calls if "c++-header" in c["argv"] and "-o" in c["argv"] and "-E" not in c["argv"]]


@COMPILERS
def test_the_header_is_parsed_once_and_a_warm_build_never_needs_it(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    header = "#ifndef TILING_KEY_VAR\n#define TILING_KEY_VAR g_key\n#endif\n#define KEY_IS(k) (TILING_KEY_VAR == (k))\n"
    ws.write("i/big.h", guarded("BIG", header + "inline long v() { return 1; }"))
    one_kernel(ws, "KEY_IS(3) * 10 + v()", '// Licence\n#include "big.h"', tiling_keys=KEYS, include_dirs=["i"])
    assert "the prefix is shared: big.h" in ws.kiln("plan", "-j2").stdout
    assert "the prefix is shared: big.h" in build(ws)
    assert len(precompiles(fake.take_calls())) == 1 and [call(ws, f"K_{key}") for key in KEYS] == [1, 1, 1, 11]
    assert not list(ws.out.rglob("*.gch"))

    one_kernel(ws, "v() + 1", '#include "big.h"', tiling_keys=[0], include_dirs=["i"])
    assert "the prefix is shared" in build(ws) and precompiles(fake.take_calls()) == []

    max(ws.cache.glob("*/blobs/*/*"), key=lambda p: p.stat().st_size).unlink()
    shutil.rmtree(ws.out)
    ws.kiln("build")
    assert fake.take_calls() == []

    ws.write("i/big.h", guarded("BIG", "inline long v() { return 5; }"))
    ws.kiln("build")
    assert call(ws) == 6 and precompiles(fake.take_calls()) == []


@COMPILERS
def test_kernels_with_different_entries_share_one_prefix(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    ws.write("h.h", guarded("H", "#ifdef odd\n#define V 2\n#else\n#define V 1\n#endif"))
    for entry in ("one", "two", "odd"):
        ws.write(f"{entry}.cpp", f'#include "h.h"\nextern "C" long {entry}() {{ return V; }}')
    ws.project(*({"name": e.title(), "source": f"{e}.cpp", "tiling_keys": KEYS} for e in ("one", "two", "odd")), socs=["host"])
    build(ws)
    assert len(precompiles(fake.take_calls())) == 2
    assert [call(ws, f"{name}_1") for name in ("One", "Two", "Odd")] == [1, 1, 2]


@COMPILERS
@pytest.mark.parametrize("header, keys, said", [
    (guarded("H", "#if TILING_KEY_VAR == 3\n#endif"), {}, "no prefix is shared: h.h depends on TILING_KEY_VAR"),
    (guarded("H", '#include "base.h"\nconst int n = TILING_KEY_VAR;'), {}, "shared: base.h (no more, because h.h depends"),
    ("extern int n;", {}, "no prefix is shared: h.h has no include guard"),
    (guarded("H", "#pragma pack(1)"), {}, "no prefix is shared: h.h leaves a #pragma in force"),
    (guarded("H", "#define DO(x) _Pragma(#x)\nDO(pack(1))"), {}, "leaves a #pragma in force"),
    (guarded("H", ""), {"prefix_header": "None"}, "no prefix is shared: prefix_header is 'none'"),
    (guarded("H", ""), {"tiling_keys": [1, 2]}, "no prefix is shared: too few variants"),
    (guarded("H", ""), {"tiling_keys": [1], "prefix_header": "h.h"}, "the prefix is shared: h.h"),
    (guarded("H", ""), {"options": ["-g"]}, "debug information"),
    (guarded("H", '#include "base.h"\n#pragma weak w'), {}, "shared: base.h (no more, because h.h has a #pragma that is not known"),
    (guarded("H", '#pragma GCC diagnostic push\n#pragma GCC diagnostic error "-Wconversion"\n#pragma GCC diagnostic pop'), {}, "not known to be harmless"),
    (guarded("H", '#pragma push_macro("M")'), {}, "no prefix is shared: h.h has a #pragma that acts on macros"),
    (guarded("H", "const int level = __INCLUDE_LEVEL__;"), {}, "no prefix is shared: h.h depends on __INCLUDE_LEVEL__"),
], ids=range(13))
def test_plan_and_explain_say_whether_it_is_shared_and_why_not(ws, compiler, header, keys, said):
    ws.env["CXX"] = compiler
    ws.write("base.h", guarded("BASE", "int base();"))
    ws.write("h.h", header)
    one_kernel(ws, before='#include "h.h"', **{"tiling_keys": KEYS, **keys})
    assert said in ws.kiln("plan", "-j2").stdout
    assert said in build(ws)


@pytest.mark.parametrize("compiler, said", [("g++", "no prefix is shared: h.h changes the macro NDEBUG"), ("clang++", "the prefix is shared")])
def test_a_headers_undef_of_a_command_line_macro_holds(ws, compiler, said):
    ws.env["CXX"] = compiler
    ws.write("h.h", guarded("H", "#undef NDEBUG"))
    one_kernel(ws, "NDEBUG", '#include "h.h"\nenum { NDEBUG = 7 };', tiling_keys=KEYS, defines=["NDEBUG"])
    assert said in build(ws) and call(ws) == 7


@COMPILERS
@pytest.mark.parametrize("cache", ["enable", "disable"])
def test_a_later_header_with_the_same_text_is_not_skipped(ws, compiler, cache):
    ws.env["CXX"] = compiler
    for folder, function in {"base": "f(double) { return 1; }", "fast": "f(int) { return 2; }"}.items():
        ws.write(f"{folder}/all.h", '#pragma once\n#include "ops.h"\n')
        ws.write(f"{folder}/ops.h", f"#pragma once\ninline long {function}\n")
    os.utime(ws.dir / "base/all.h", (0, 0))
    one_kernel(ws, "f(BLOCK)", '#include "base/all.h"\n#define BLOCK 8\n#include "fast/all.h"', tiling_keys=KEYS)
    ws.kiln("build", "-j2", "--cache", cache)
    assert [call(ws, f"K_{key}") for key in KEYS] == [2] * len(KEYS)


def test_a_constant_that_is_computed_from_a_lambdas_name_is_the_plain_compiles(ws):
    ws.env["CXX"] = "clang++"
    ws.write("h.h", guarded("H", "template <class T> constexpr long size(T) { return sizeof __PRETTY_FUNCTION__; }\n"
                                 "inline auto lambda = [] {};\nconstexpr long kSize = size(lambda);"))
    sizes = []
    for keys in ({}, {"prefix_header": "none"}):
        one_kernel(ws, "kSize", '#include "h.h"', tiling_keys=KEYS, **keys)
        build(ws, "--cache", "force")
        sizes.append([call(ws, f"K_{key}") for key in KEYS])
    assert sizes[0] == sizes[1]


def test_a_header_beside_the_source_may_wrap_another_of_its_name(ws):
    ws.env["CXX"] = "g++"
    ws.write("h.h", guarded("H", '#include_next "h.h"\n#ifndef N\n#define N 1\n#endif'))
    ws.write("sdk/h.h", guarded("SDK", "#define N 2"))
    one_kernel(ws, "N", '#include "h.h"', tiling_keys=KEYS, include_dirs=["sdk"])
    assert "#include_next in h.h" in build(ws)
    assert [call(ws, f"K_{key}") for key in KEYS] == [2] * len(KEYS)


@COMPILERS
def test_a_headers_warning_that_is_made_an_error_fails_the_build(ws, compiler):
    ws.write("h.h", guarded("H", '#pragma GCC diagnostic push\n#pragma GCC diagnostic error "-Wconversion"\n'
                                 "template <class T> int narrow(T x) { return x; }\n#pragma GCC diagnostic pop"))
    one_kernel(ws, "narrow(1L)", '#include "h.h"', tiling_keys=KEYS)
    assert "h.h:5" in ws.kiln("build", "-j1", status=1, CXX=compiler).stderr


@COMPILERS
def test_the_whole_standard_library_passes_the_proof(ws, compiler):
    ws.write("h.h", guarded("H", "#include <bits/stdc++.h>"))
    ws.write("k.cpp", '#include "h.h"\nextern "C" void entry_point() {}')
    ws.project(kernel(entry="entry_point", prefix_header="h.h"), socs=["host"])
    assert "the prefix is shared" in ws.kiln("plan", CXX=compiler).stdout


@pytest.mark.parametrize("compiler, flag, header, text", [
    ("clang++", "-Wall", "class Tile { int unused; public: Tile() {} };", ""), ("g++", "-Wmismatched-tags", "class A;", "struct A {};")], ids=["clang", "gcc"])
def test_a_warning_that_the_compiler_forgets_with_a_precompiled_header_is_not_lost(ws, compiler, flag, header, text):
    ws.write("h.h", guarded("H", header))
    one_kernel(ws, "1", f'#include "h.h"\n{text}', tiling_keys=KEYS, options=[flag])
    assert "warning" in ws.kiln("build", "-j2", CXX=compiler).stderr and "other warnings" in ws.kiln("explain").stdout
    one_kernel(ws, "1", f'#include "h.h"\n{text}', tiling_keys=KEYS, options=[flag, "-Werror"])
    ws.kiln("build", "-j2", status=1, CXX=compiler)


@pytest.mark.parametrize("name, warnings", [("base.h", 0), ("bass.h", 1)])
def test_a_prefix_header_that_is_not_read_draws_a_warning(ws, name, warnings):
    ws.write("base.h", guarded("BASE", ""))
    ws.write("h.h", guarded("H", '#include "base.h"'))
    one_kernel(ws, before='#include "h.h"', tiling_keys=KEYS, prefix_header=name)
    assert ws.kiln("build").stderr.count(f"'{name}', but the prefix holds no such header") == warnings


@COMPILERS
def test_warnings_and_errors_name_the_users_files(ws, compiler):
    ws.env["CXX"] = compiler
    ws.write("src/h.h", guarded("H", "#warning from the header"))
    ws.write("src/k.cpp", source("1", '\n#include "h.h"'))
    ws.project(kernel(source="src/k.cpp", tiling_keys=KEYS), socs=["host"])
    said = ws.kiln("build", "-j2").stderr
    assert "In file included from src/k.cpp:2:\nsrc/h.h:3:2: warning" in said and said.count("warning:") == 1
    ws.write("src/k.cpp", source("oops", '#include "h.h"'))
    ending = ws.kiln("build", "-j2", status=1).stderr.splitlines()[-3:]
    assert "oops" in ending[0] and "-include" not in ending[2]


@COMPILERS
def test_a_headers_variables_keep_their_order(ws, compiler):
    ws.env["CXX"] = compiler
    ws.write("h.h", guarded("H", "#define W __attribute__((weak))\nW long z, y, x;\n"
                                 "static long c = x = x * 10 + 1, b = x = x * 10 + 2, a = x = x * 10 + 3;"))
    results = []
    for wish in ("h.h", "none"):
        one_kernel(ws, "a + b + c", '#include "h.h"', tiling_keys=[0, 1], prefix_header=wish)
        print(build(ws, "--cache", "force"))
        results.append(published(ws.out))
    assert results[0] == results[1] and call(ws) == 123 + 12 + 1


@COMPILERS
def test_a_headers_templates_see_what_the_source_declares_later(ws, compiler):
    """Clang's -fpch-instantiate-templates would be faster, but gives 1."""
    ws.env["CXX"] = compiler
    ws.write("h.h", guarded("H", "struct S { operator long() const { return 0; } };\ninline long pick(long) { return 1; }\n"
                                 "template <class T> long t(T x) { return pick(x); }\ninline long v() { return t(S()); }"))
    one_kernel(ws, "v()", '#include "h.h"\ninline long pick(S) { return 2; }', tiling_keys=KEYS)
    assert "the prefix is shared" in build(ws)
    assert [call(ws, f"K_{key}") for key in KEYS] == [2] * 4


@COMPILERS
def test_a_variant_does_without_the_prefix_only_while_it_is_really_being_made(ws, compiler):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    fake = FakeCompiler(ws, compiler)
    fake.script({"when": ["c++-header"], "unless": ["-E"], "any_call": True, "sleep": 0.5})
    ws.write("h.h", guarded("H", "#define V 1"))
    for expression, plain in (("V", 1), ("V + 1", 0)):
        one_kernel(ws, expression, '#include "h.h"', tiling_keys=list(range(16)))
        build(ws)
        assert sum("-include" not in c["argv"] for c in fake.take_compiles()) == plain


def test_another_kernel_is_built_while_a_prefix_is_made(ws):
    fake = FakeCompiler(ws)
    fake.script({"when": ["c++-header"], "unless": ["-E"], "any_call": True, "sleep": 0.5})
    ws.write("h.h", guarded("H", ""))
    ws.write("other.cpp", source("1"))
    ws.write("k.cpp", source("1", '#include "h.h"'))
    ws.project(kernel(tiling_keys=KEYS), kernel("Other", source="other.cpp"), socs=["host"])
    build(ws)
    assert "other.cpp" in fake.take_compiles()[0]["argv"]


@COMPILERS
@pytest.mark.parametrize("cache", ["beside", "another disk"])
def test_a_damaged_prefix_in_the_cache_is_made_again(ws, compiler, cache):
    fake = FakeCompiler(ws, compiler)
    ws.write("h.h", guarded("H", "#include <vector>\n#define V 1"))
    with tempfile.TemporaryDirectory(dir=ws.root if cache == "beside" else "/dev/shm") as folder:
        ws.env["KILN_CACHE_DIR"] = folder
        for offset, damage, made in ((1, False, 1), (2, True, 0), (3, False, 1)):
            one_kernel(ws, f"V + {offset}", '#include "h.h"', prefix_header="h.h")
            assert "the prefix is shared" in build(ws)
            assert (len(precompiles(fake.take_calls())), call(ws)) == (made, 1 + offset)
            blob = max(Path(folder).glob("*/blobs/*/*"), key=lambda p: p.stat().st_size)
            assert blob.stat().st_mode & 0o777 == 0o600
            if damage:
                blob.write_bytes(blob.read_bytes()[::-1])


def test_an_edit_while_the_prefix_is_in_use_does_not_poison_the_cache(ws):
    fake = FakeCompiler(ws)
    ws.write("h.h", guarded("H", "#define V 1"))
    one_kernel(ws, "V", '#include "h.h"', tiling_keys=KEYS)
    fake.script({"when": ["-Dk=K_0"], "then_write": {"h.h": guarded("H", "#define V 2")}})
    ws.kiln("build", "-j1")
    fake.script()
    ws.kiln("build")
    assert [call(ws, f"K_{key}") for key in KEYS] == [2] * 4


def test_a_cached_prefix_is_not_used_after_its_header_was_seen_to_change(ws):
    fake = FakeCompiler(ws)
    ws.write("h.h", guarded("H", "#define V 1"))
    ws.project(*(kernel(name, defines={name: 1}, prefix_header="h.h") for name in "AB"), socs=["host"])
    for offset, rules in ((0, []), (10, [{"then_write": {"h.h": guarded("H", "#define V 2")}, "sleep": 0.1}]), (10, [])):
        ws.write("k.cpp", source(f"V + {offset}", '#include "h.h"'))
        fake.script(*rules)
        ws.kiln("build", "-j1")
    assert (call(ws, "A_0"), call(ws, "B_0")) == (12, 12)


@COMPILERS
@pytest.mark.parametrize("where, keys", [("WHERE", {"defines": {"WHERE": "__BASE_FILE__"}}), ("CAT(__BASE_, FILE__)", {})], ids=["flag", "pasted"])
def test_the_name_of_the_main_file_is_the_sources_however_it_is_asked_for(ws, compiler, where, keys):
    ws.env["CXX"] = compiler
    ws.write("h.h", guarded("H", f"#define CAT(a, b) a##b\ninline long v() {{ return sizeof({where}); }}"))
    for offset in (0, 1):
        one_kernel(ws, f"v() + {offset}", '#include "h.h"', prefix_header="h.h", **keys)
        assert "no prefix is shared" in build(ws) and call(ws) == len("k.cpp\0") + offset


def test_a_header_that_only_one_kernel_reads_is_tracked_for_it(ws):
    ws.write("odd.h", "")
    ws.write("h.h", guarded("H", '#ifdef odd\n#include "odd.h"\n#endif\n#ifndef V\n#define V 1\n#endif'))
    for entry in ("one", "odd"):
        ws.write(f"{entry}.cpp", f'#include "h.h"\nextern "C" long {entry}() {{ return V; }}')
    ws.project(*({"name": e.title(), "source": f"{e}.cpp", "prefix_header": "h.h"} for e in ("one", "odd")), socs=["host"])
    ws.kiln("build", "-j1")
    ws.write("odd.h", "#define V 2")
    ws.kiln("build", "-j1")
    assert (call(ws, "One_0"), call(ws, "Odd_0")) == (1, 2)


def test_a_cached_prefix_is_not_used_after_a_new_header_has_hidden_one_of_its_own(ws):
    fake = FakeCompiler(ws)
    ws.write("first/other.h")
    ws.write("second/h.h", guarded("H", "#define V 1"))
    ws.write("a.cpp", source("0", "#define LATE\n#include <h.h>"))
    folders = ["first", "second"]
    ws.project(kernel("A", source="a.cpp", include_dirs=folders), kernel("Busy", source="busy.cpp"),
               kernel("B", prefix_header="h.h", include_dirs=folders), socs=["host"])
    hide = {"when": ["busy.cpp"], "then_write": {"first/h.h": guarded("H", "#define V 2")}}
    # The scheduler takes the slowest first, so A's hit lists the folder, and then Busy runs before B.
    slow = [{"when": ["a.cpp"], "sleep": 1}, {"when": ["busy.cpp"], "sleep": 0.5}]
    for offset, rules in ((0, slow), (10, [hide]), (10, [])):
        ws.write("busy.cpp", source(offset))
        ws.write("k.cpp", source(f"V + {offset}", "#include <h.h>"))
        fake.script(*rules)
        ws.kiln("build", "-j1")
    assert call(ws, "B_0") == 12


def test_verify_catches_a_compiler_whose_precompiled_headers_change_the_code(ws):
    ws.write("cc", '#!/bin/sh\ncase "$*" in *shared.h\\ *) exec g++ "$@" -fno-ident;; esac\nexec g++ "$@"\n', executable=True)
    ws.write("h.h", guarded("H", ""))
    one_kernel(ws, before='#include "h.h"', tiling_keys=KEYS)
    ws.kiln("build", "-j2", "--verify", CXX="g++")
    assert "differs when it is built with the shared prefix" in ws.kiln("build", "-j2", "--verify", status=1, CXX="./cc").stderr


# Each defines f@(), where @ is the header's number.
HARMLESS = [
    "#define IS@(k) (TILING_KEY_VAR == (k))\n#define f@() IS@(2)",
    "#ifndef TILING_KEY_VAR\n#define TILING_KEY_VAR 9\n#endif\ninline long f@() { return 1; }",
    "#if defined(TILING_KEY_VAR) && defined(k)\ninline long f@() { return 2; }\n#endif",
    "inline long f@() { return __COUNTER__ + 10 * __LINE__; }",
    "inline long f@() { return (long)__FILE__ + sizeof(__FILE__); }",
    "#define STR@(x) #x\ninline long f@() { return (long)STR@(TILING_KEY_VAR); }",
    "#pragma pack(push, 1)\nstruct S@ { char a; long b; };\n#pragma pack(pop)\n#define f@() sizeof(S@)",
    "static long n@ = @; template <class T> T t@(T x) { return x + n@++; }\n#define f@() t@(TILING_KEY_VAR)",
    '#pragma push_macro("TILING_KEY_VAR")\n#undef TILING_KEY_VAR\n#pragma pop_macro("TILING_KEY_VAR")\n#define f@() 0',
]
HARMFUL = [
    "#if TILING_KEY_VAR == 3\n#define f@() 30\n#else\n#define f@() 0\n#endif",
    "inline long f@() { return TILING_KEY_VAR; }",
    "#define CAT@(a, b) a##b\ninline long f@() { return CAT@(TILING_KEY, _VAR); }",
    "#define CAT@(a, b) a##b\n#if CAT@(TILING_, KEY_VAR) & 1\n#define f@() 1\n#else\n#define f@() 2\n#endif",
    "#define S@(x) #x\n#define X@(x) S@(x)\ninline long f@() { return X@(TILING_KEY_VAR)[0] + X@(k)[2]; }",
    "#pragma GCC system_header\nconstexpr long c@ = TILING_KEY_VAR;\n#define f@() c@",
    "#undef TILING_KEY_VAR\n#define TILING_KEY_VAR 7\n#define f@() 0",
    "#pragma GCC system_header\n#define TILING_KEY_VAR 8\n#define f@() 0",
    'extern "C" long k();\ninline long f@() { return (long)&k; }',
    "extern long b@;\ninline long f@() { return b@; }\n__attribute__((weak)) long a@[4], b@, c@[2];\nstatic long d@ = ++b@;",
    "#ifdef EARLY\n#define f@() 5\n#else\n#define f@() 6\n#endif",
    "#pragma pack(1)\nstruct S@;\n#define f@() [] { struct L { char a; long b; }; return sizeof(L); }()",
    "inline long f@() { return __INCLUDE_LEVEL__ + sizeof(__BASE_FILE__); }",
]


def write_random_project(ws, rng, harmful):
    bodies = rng.sample(HARMLESS, 3)
    if harmful:
        bodies.insert(rng.randrange(1, 4), harmful)
    lines = []
    for number, body in enumerate(bodies):
        body = body.replace("@", str(number))
        if lines and lines[-1].startswith("#include") and rng.random() < 0.3:
            body = lines.pop() + "\n" + body
        style = rng.choice(["guard", "guard", "once"] + ["bare"] * ("inline" not in body and "S" not in body and "static" not in body))
        text = {"guard": guarded(f"H{number}", body), "once": f"#pragma once\n{body}\n", "bare": body + "\n"}[style]
        ws.write(f"{rng.choice(['src', 'inc'])}/h{number}.h", text)
        lines += ["#define EARLY"] * ("EARLY" in body) + [f'#include "h{number}.h"']
    total = " + ".join(f"f{number}()" for number in range(len(bodies)))
    ws.write("src/k.cpp", source(f"TILING_KEY_VAR + __COUNTER__ + {total}", "\n".join(lines)))


@COMPILERS
def test_awkward_headers_give_the_same_code_with_and_without_sharing(ws, compiler):
    rng = random.Random(compiler)
    shared = 0
    for harmful in HARMFUL + [None] * 4:
        for folder in ("src", "inc"):
            shutil.rmtree(ws.dir / folder, ignore_errors=True)
        write_random_project(ws, rng, harmful)
        results = []
        for wish in ("all.h", "none"):
            ws.project(kernel(source="src/k.cpp", tiling_keys=[2, 3], include_dirs=["inc", "src"], prefix_header=wish), socs=["host"])
            ws.env["CXX"] = compiler
            shared += "the prefix is shared" in build(ws, "--cache", "force")
            results.append(published(ws.out))
        assert results[0] == results[1], harmful
    assert shared >= 8


class TestUntriedCompiler:
    """Whether bisheng handles precompiled headers is unknown, so it has to be asked for and tried."""

    SOURCE = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR workspace) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (TILING_KEY_IS(1) || TILING_KEY_IS(2) || TILING_KEY_IS(3) || TILING_KEY_IS(4)) *x = VALUE;
}
"""

    def run(self, ws, value, **keys):
        ws.write("k.cpp", self.SOURCE)
        ws.project(kernel(defines={"VALUE": value}, **keys), socs=["Ascend910B"])
        log = ws.write("calls.txt")
        said = ws.kiln("build", "-j2").stderr
        lines = log.read_text().splitlines()
        return said, sum("-emit-pch" in l and " -E " not in l for l in lines), sum("-Dauto_gen" in l for l in lines)

    def wrap(self, ws, toolkit, action):
        program = next(p for p in toolkit.root.rglob("bisheng") if p.is_file() and not p.is_symlink())
        real = program.rename(program.with_name("real"))
        program.write_text(f'#!/bin/sh\necho "$*" >> {ws.dir}/calls.txt\n{action}\nexec {real} "$@"\n')
        program.chmod(0o755)

    def test_it_is_not_tried_unasked(self, ws, toolkit):
        self.wrap(ws, toolkit, "")
        assert self.run(ws, 1)[1:] == (0, 4)

    def test_one_variant_is_built_both_ways(self, ws, toolkit):
        self.wrap(ws, toolkit, "")
        said, *counts = self.run(ws, 1, prefix_header="kernel_operator.h")
        assert counts == [1, 5] and "warning" not in said and "the prefix is shared" in ws.kiln("explain").stdout

    @pytest.mark.parametrize("fault, cause, compiles", [
        ('*-emit-pch*) echo "error: no such thing" >&2; exit 1', "no such thing", 4),
        ('*-include-pch*) set -- "$@" -fno-ident', "gives other code", 5)])
    def test_a_failed_trial_gets_a_note_and_is_remembered(self, ws, toolkit, fault, cause, compiles):
        self.wrap(ws, toolkit, f'case "$*" in {fault};; esac')
        for value, expected in ((1, [1, compiles]), (2, [0, 4])):
            said, *counts = self.run(ws, value, prefix_header="kernel_operator.h")
            assert "no prefix is shared" in said and cause in said and counts == expected

    def test_a_kill_is_not_held_against_the_compiler(self, ws, toolkit):
        self.wrap(ws, toolkit, f'case "$*" in *-emit-pch*) [ -e {ws.root}/well ] || kill -9 $$;; esac')
        assert "no prefix is shared" in self.run(ws, 1, prefix_header="kernel_operator.h")[0]
        (ws.root / "well").touch()
        assert self.run(ws, 2, prefix_header="kernel_operator.h")[1:] == (1, 5)
