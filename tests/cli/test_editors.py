"""clangd reads a kernel with the compilation database that kiln writes."""
import json
import re
import shutil

import pytest
from ascend import add_custom
from standin import programs

BODY = """GET_TILING_DATA(data, tiling);
static_assert(TILE == 64 && EXTRA == 5 && TILING_KEY_VAR == 3 && sizeof(DTYPE_X) == 2 && OWN_HEADER);
reinterpret_cast<__gm__ uint64_t*>(z)[0] = data.length;"""


def database(ws, *args):
    ws.kiln("plan", "--compile-commands", "compile_commands.json", *args)
    return json.loads((ws.dir / "compile_commands.json").read_text())


def clangd_errors(ws, file="add_custom.cpp"):
    # Its refactorings are tried on each token as well, and some fail on any macro.
    result = ws.run("clangd", f"--check={file}", "--tweaks=", "--enable-config=false", status=None)
    assert "Compile command from CDB" in result.stderr and "All checks completed" in result.stderr, result.stderr
    errors = re.findall(r"^E\[.*?\] (.*)", result.stderr, re.M)
    assert bool(errors) == bool(result.returncode)
    return errors


def write_kernel(ws, body=BODY, **keys):
    ws.write("include/own.h", "#pragma once\n#define OWN_HEADER 1\n__aicore__ inline void helper() {}\n")
    add_custom(ws, "3", body, defines={"TILE": 64}, include_dirs=["include"], inputs=[{"name": "x", "dtype": "float16"}],
               options=["-include", "include/own.h", "-Werror", "-fno-unroll-loops", "--cce-auto-sync=off", "-mllvm", "-cce-x"],
               **keys)


@pytest.mark.parametrize("toolkit, soc", [("9.1", "910B"), ("9.1", "950"), ("8.5", "910"), ("8.1", "310P")],
                         indirect=["toolkit"])
def test_clangd_reads_an_ascend_kernel_with_its_macros(ws, toolkit, soc):
    write_kernel(ws)
    entries = database(ws, "--soc", soc, "-DEXTRA=5")
    assert {entry["file"] for entry in entries} == {str(ws.dir / "add_custom.cpp")}
    assert not [word for word in entries[0]["arguments"] if word.startswith(("--cce", "-mllvm", "-M", "-Dadd_custom"))]
    assert clangd_errors(ws) == []
    write_kernel(ws, BODY + "\nmisspelt();")
    [error] = clangd_errors(ws)
    assert "misspelt" in error


def test_a_toolkit_with_no_cpu_debug_mode_will_do(ws, toolkit):
    shutil.rmtree(toolkit.root / "tools/tikicpulib")
    write_kernel(ws)
    database(ws, "--soc", "910B", "-DEXTRA=5")
    assert clangd_errors(ws) == []


@pytest.mark.parametrize("keys", [{"toolchain": "cpu-debug"}, {"toolchain": "ccec", "kernel_type": "MIX_AIC_1_2"},
                                  {"language": "asc"}, {"debug": "dump_cce", "sanitizer": True}])
def test_each_kind_of_kernel(ws, toolkit, keys):
    add_custom(ws, **keys)
    assert {entry["file"] for entry in database(ws, "--soc", "910B")} == {str(ws.dir / "add_custom.cpp")}
    assert clangd_errors(ws) == []


def test_each_core_has_the_macros_that_its_compiler_defines(ws, toolkit):
    chips = [line.split()[0] for line in ws.kiln("socs").stdout.splitlines() if line.split()[1] == "bisheng"]
    split = {"Ascend310P": "MIX_VECTOR_CORE", "Ascend910B": "MIX_AIC_1_2", "Ascend950": "MIX_AIC_1_2"}
    add_custom(ws, "1", per_soc={soc: {"kernel_type": kind} for soc, kind in split.items()}, socs=chips)
    compiles = [step["command"] for step in json.loads(ws.kiln("plan", "--json").stdout)["steps"] if step["stage"] == "compile"]
    entries = database(ws)
    assert len(entries) == len(compiles) >= len(chips) + len(split)
    for command, entry in zip(compiles, entries):
        assert set(programs.predefines(command)) <= set(entry["arguments"]), entry["output"]


def test_a_host_kernel_keeps_its_real_command(ws):
    ws.kiln("new", ".")
    first, second = database(ws)
    assert "-fPIC" in first["arguments"] and "-DTILING_KEY_VAR=2UL" in second["arguments"]
    assert clangd_errors(ws, "scale.cpp") == []
