"""Whatever its headers do, a kernel has the same objects, warnings and failures with a shared prefix as without."""
import random
import re
import shutil

import pytest
from host_kernels import kernel, published
from watching import SCALE

MACROS = ["GIVEN", "NDEBUG", "OWN", "UNSET", "__OPTIMIZE__", "linux"]
# In each, @ is a number that is used once, and $ is a macro.
HARMLESS = [
    "#ifdef $\n#define SAW@\n#endif", "#undef OWN\n#define OWN @", "#undef OWN", "#undef UNSET\n#define UNSET @",
    "enum { count@ = __COUNTER__ };", "#if __COUNTER__ % 2\n#define SAW@\n#endif",
    "#pragma pack(push, 2)\nstruct P@ { char a; long b; };\n#pragma pack(pop)", "#pragma pack(2)\n#pragma pack()",
    "#pragma GCC visibility push(hidden)\nint hidden@();\n#pragma GCC visibility pop",
    '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wunused-variable"\n'
    "inline void quiet@() { int unused; }\n#pragma GCC diagnostic pop",
]
AWKWARD = [
    "#undef $", "#undef $\n#define $ @", '#pragma push_macro("$")\n#undef $', '#pragma pop_macro("$")',
    '_Pragma("push_macro(\\"$\\")")', "#pragma GCC poison poisoned", "#pragma pack(1)", "#pragma pack(push, 2)", "#pragma pack(pop)",
    "#pragma GCC visibility push(hidden)", '#pragma GCC optimize("O0")', "#pragma weak outside", "#pragma STDC FP_CONTRACT OFF",
    "#pragma redefine_extname outside renamed", '#ident "header @"', "#pragma clang deprecated(GIVEN)", "#warning from @",
    '#pragma message("note @")', '#pragma GCC diagnostic ignored "-Wunused-variable"', '#pragma GCC diagnostic error "-Wconversion"',
    '#pragma GCC diagnostic warning "-Wconversion"', "#pragma GCC system_header", "static void unused@() {}",
    "inline void loud@() { int unused; }", "class Private@ { int unused; public: Private@() {} };", "#undef __COUNTER__", "#undef __LINE__\n#define __LINE__ @",
    '#pragma GCC diagnostic push\n#pragma GCC diagnostic error "-Wconversion"\n'
    "template <class T> int narrow@(T x) { return x; }\n#pragma GCC diagnostic pop\n#undef NARROW\n#define NARROW narrow@",
]
USES = ['#pragma pop_macro("OWN")', "extern int poisoned;", "inline void noisy() { int unused; }",
        "inline int narrowed(long x) { return x; }", "inline int given = GIVEN + 0;"]


def write_project(ws, rng):
    numbers = iter(range(1, 1000))

    def filled(text):
        return text.replace("@", str(next(numbers))).replace("$", rng.choice(MACROS))

    for index in range(3):
        lines = [filled(rng.choice(AWKWARD if rng.random() < 0.2 else HARMLESS)) for _ in range(3)]
        start, end = rng.choice([("#pragma once", ""), (f"#ifndef H{index}\n#define H{index}", "#endif")])
        ws.write(f"h{index}.h", "\n".join([start, *lines, end, ""]))
    shown = " ".join(MACROS + [f"SAW{number}" for number in range(1, 10)])
    ws.write("k.cpp", "\n".join([
        *(f'#include "h{index}.h"' for index in range(3)), *rng.sample(USES, rng.randrange(2)),
        "#define KEPT __attribute__((weak))\n#define TEXT(...) #__VA_ARGS__\n#define EXPANDED(...) TEXT(__VA_ARGS__)\n#ifndef NARROW\n#define NARROW\n#endif",
        f'KEPT const char* macros = EXPANDED({shown} __COUNTER__ __LINE__);\nstruct S {{ char a; long b; }};',
        'extern "C" inline __attribute__((used)) int outside() { return 1; }\n' "KEPT double fused(double a, double b) { return a * b + a; }",
        'extern "C" long k() { return sizeof(S) + NARROW(1L); }\n']))


def outcome(ws, wish, options):
    shutil.rmtree(ws.out, ignore_errors=True)
    ws.project(kernel(tiling_keys=[1, 2], defines={"GIVEN": 5, "NDEBUG": 1}, options=options, prefix_header=wish), socs=["host"])
    result = ws.kiln("build", "-j1", "--cache", "force", status=None)
    # Either key may be compiled first.
    said = re.sub(r"(key |K_|VAR=)\d", r"\1", result.stderr)
    messages = [line for line in said.splitlines() if not re.match(r"kiln: \d|\[\d|.*(prefix is shared|prefix_header is)", line)]
    return result.returncode, messages, published(ws.out)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("seed", range(SCALE))
def test_generated_headers_give_what_plain_compiles_give(ws, compiler, seed):
    ws.env["CXX"] = compiler
    rng = random.Random(f"{compiler} {seed}")
    shared = 0
    for _ in range(8):
        write_project(ws, rng)
        options = rng.choice([[], [], ["-Werror"], ["-Wall"], ["-Wall", "-Werror"], ["-UUNSET"]])
        with_prefix = outcome(ws, "all.h", options)
        shared += "the prefix is shared" in ws.kiln("explain").stdout
        assert with_prefix == outcome(ws, "none", options), [(ws.dir / name).read_text() for name in ("h0.h", "h1.h", "h2.h", "k.cpp")]
    print(f"shared: {shared}")
    assert shared > 0
