"""Variants that differ only in their binary's name are compiled once, and give what each compile would."""
import subprocess

import pytest
from ascend import add_custom, build
from fake_compiler import FakeCompiler
from host_kernels import call, one_kernel, published
from opc import OWN_STRUCT, VECTOR, Operator, entry, keys, tensor

COMPILERS = pytest.mark.parametrize("compiler", ["g++", "clang++"])
DTYPES = ["float32", "int8", "int32"]


def with_dtypes(ws, expression="TILING_KEY_VAR", before="", tiling_keys=(1, 2, 3), dtypes=DTYPES, **more):
    one_kernel(ws, expression, before, tiling_keys=list(tiling_keys), inputs=[{"name": "x", "dtype": dtypes}],
               **{"prefix_header": "none", **more})


def build_both_ways(ws, fake):
    """The entries that were compiled. The files must be those of a build that compiles each."""
    ws.kiln("build")
    built = fake.take_built()
    ws.kiln("build", "--cache", "disable", "-o", "plain")
    fake.take_calls()
    assert published(ws.out) == published(ws.dir / "plain")
    return built


@COMPILERS
def test_each_key_is_compiled_once_and_one_twin_as_a_trial(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    with_dtypes(ws)
    assert len(build_both_ways(ws, fake)) == 3 + 1
    assert "it is a twin of K_" in ws.kiln("explain").stdout
    assert [call(ws, f"K_{dtype}_3") for dtype in DTYPES] == [3, 3, 3]
    with_dtypes(ws, "TILING_KEY_VAR + 1")
    assert len(build_both_ways(ws, fake)) == 3
    with_dtypes(ws, "TILING_KEY_VAR + 1", "// A comment.")
    assert "0 jobs ran" in ws.kiln("build").stderr


@COMPILERS
def test_twins_share_a_prefix_and_rename_their_mangled_symbols(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    with_dtypes(ws, "[] { static volatile long n = TILING_KEY_VAR; return n; }()", "#include <array>", tiling_keys=range(6),
                prefix_header="array")
    assert len(set(build_both_ways(ws, fake))) == 6 + 1


def test_a_key_that_looks_at_the_dtype_has_no_twin(ws):
    fake = FakeCompiler(ws)
    with_dtypes(ws, "V", "#include <stdint.h>\n#if TILING_KEY_VAR == 1\n#define V sizeof(DTYPE_X)\n#else\n#define V TILING_KEY_VAR\n#endif")
    built = build_both_ways(ws, fake)
    assert len(built) == 3 + 2 + 1 and sum(name.endswith("_1") for name in built) == 3


def test_a_source_without_twins_pays_for_only_a_few_samples(ws):
    fake = FakeCompiler(ws)
    with_dtypes(ws, "sizeof(DTYPE_X)", "#include <stdint.h>", tiling_keys=range(8))
    ws.kiln("build", "-j1")
    assert sum("-E" in c["argv"] for c in fake.take_calls()) == 2 * len(DTYPES)


@COMPILERS
@pytest.mark.parametrize("expression, before, options", [
    ("__func__[2]", "", []), ("sizeof __FUNCTION__", "", []), ("1", "", ["-g"]), ("1", "", ["-flto"]),
    ("sizeof TEXT(k)", "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)", []),
    ("caller()", "inline long caller(const char* name = __builtin_FUNCTION()) { return name[2]; }", []),
    ("size([] {})", "template <class T> long size(T) { return sizeof __PRETTY_FUNCTION__; }", []),
], ids=range(7))
def test_each_is_compiled_if_the_name_reaches_anything_else(ws, compiler, expression, before, options):
    fake = FakeCompiler(ws, compiler)
    with_dtypes(ws, expression, before, tiling_keys=[1], options=options)
    ws.kiln("build")
    assert len(fake.take_built()) == len(DTYPES)


@COMPILERS
def test_a_twin_keeps_its_warnings(ws, compiler):
    fake = FakeCompiler(ws, compiler)
    with_dtypes(ws, "({ int unused; 1; })", tiling_keys=[1], options=["-Wall"])
    ws.kiln("build", "-j1")
    assert fake.take_built() == ["K_float32_1", "K_int8_1"]
    # Only the first binary's copy of a warning is shown.
    with_dtypes(ws, "({ int unused; 1; })", tiling_keys=[1], dtypes=["int32", "int16"], options=["-Wall"])
    said = ws.kiln("build", "-j1").stderr
    assert fake.take_built() == [] and "k.cpp:2:" in said and "unused" in said
    assert compiler == "clang++" or "K_int32_1()" in said or "K_int16_1()" in said


def compiler_that_reads_its_macros(ws, dtype):
    ws.write("cc", f'#!/bin/sh\ncase "$*" in *DTYPE_X={dtype}*) exec g++ "$@" -fno-ident;; esac\nexec g++ "$@"\n', executable=True)
    ws.env["CXX"] = "./cc"


def test_a_compiler_that_fails_the_trial_compiles_every_twin(ws):
    compiler_that_reads_its_macros(ws, "int8_t")
    with_dtypes(ws, dtypes=DTYPES[:2])
    ws.kiln("build")
    assert "this compiler will compile every twin" in ws.kiln("explain").stdout
    with_dtypes(ws, "TILING_KEY_VAR + 1", dtypes=DTYPES[:2])
    assert ", 0 cached" in ws.kiln("build").stderr


def test_verify_finds_a_twin_that_differs_after_the_trial(ws):
    compiler_that_reads_its_macros(ws, "int32_t")
    with_dtypes(ws, tiling_keys=[1], dtypes=DTYPES[:2])
    ws.kiln("build", "--verify")
    with_dtypes(ws, tiling_keys=[1])
    assert "differs from that of its twin" in ws.kiln("build", "--verify", "-j1", status=1).stderr


def test_a_name_that_is_part_of_a_builtin_makes_no_twins(ws):
    with_dtypes(ws)
    ws.kiln("build", "-o", "trial")
    ws.write("k.cpp", '#define PASTE(a, b) a##b\n#define CALL(op) PASTE(__builtin_, op)\nextern "C" long k() { return CALL(OP)(8); }')
    ws.project(*({"name": op, "source": "k.cpp", "entry": "k", "defines": {"OP": op}} for op in ("clz", "ctz")), socs=["host"])
    build_both_ways(ws, FakeCompiler(ws))


def test_a_twins_name_is_replaced_only_in_its_symbols(ws):
    ws.write("k.cpp", 'extern "C" long k() { int v; return &v ? 1 : 0; }')
    ws.project(*({"name": op, "source": "k.cpp", "entry": "k", "options": ["-Wall"]} for op in ("add", "mul", "sub")), socs=["host"])
    said = ws.kiln("build", "-j1").stderr
    assert "[-Waddress]" in said and "mulress" not in said and "it is a twin of" in ws.kiln("explain").stdout


def test_reuse_can_be_turned_off(ws):
    fake = FakeCompiler(ws)
    with_dtypes(ws)
    ws.kiln("build", KILN_REUSE="off")
    assert len(fake.take_built()) == 9


def test_ascend_twins_have_their_own_symbols_sections_and_sidecars(ws, toolkit):
    operand = lambda name: {"name": name, "dtype": ["float16", "float32", "int32"]}
    add_custom(ws, "MIX_AIC_1_2 1", inputs=[operand("x"), operand("y")], outputs=[operand("z")])
    build(ws)
    assert len(toolkit.calls("compile")) == 2 + 1
    build(ws, "--cache", "disable", "-o", "plain")
    assert published(ws.out) == published(ws.dir / "plain")


def test_calls_of_opc_that_run_at_once_compile_a_twin_once(ws, toolkit):
    op = Operator(ws)
    op.source(OWN_STRUCT + VECTOR + keys(1, 2))
    calls = []
    for dtype in ("float16", "float32", "int32"):
        op.parameters(entry(f"Plus_{dtype}", x=tensor("x", dtype)), file=f"{dtype}.json")
        calls.append(["asc_opc", *(word.replace("param.json", f"{dtype}.json") for word in op.arguments())])
    running = [subprocess.Popen(call, cwd=ws.dir, env=ws.env) for call in calls]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert len(toolkit.calls("compile")) == 2 + 1
    files = published(op.out)
    ws.run(*calls[0], KILN_CACHE_MODE="disable")
    ws.run(*calls[2], KILN_CACHE_MODE="disable")
    assert published(op.out) == files
