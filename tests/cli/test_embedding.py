"""The examples that embed kiln, and the C header."""
import ctypes
import sys

import pytest
from workspace import BUILD, REPO, SANITIZED

LIBRARY = BUILD / "lib/libkiln.so"


def test_the_build_api_example(ws):
    def run():
        return ws.run(BUILD / "tests/build_api_example", ws.out, cwd=REPO / "examples/build_api").stdout

    assert run().count("ran Offset (host)") == 4
    assert ctypes.CDLL(str(ws.out / "host/Offset.so")).Offset_2(1) == 21
    assert run().count("reused Offset (host)") == 4


def test_the_jit_example(ws):
    assert ws.run(BUILD / "tests/jit_example", cwd=REPO / "examples/jit").stdout == "3 * 3 = 9\n2 ^ 10 = 1024\n"


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_the_autotuning_example(ws):
    script = [sys.executable, REPO / "examples/autotune/autotune.py"]
    ws.env["PYTHONPATH"] = str(BUILD / "python")
    *trials, choice = ws.run(*script, "tune", "shipped").stdout.splitlines()
    assert sum(line.endswith(" ms") for line in trials) == 8 and "does not compile" in trials[-1]
    deployed = ws.run(*script, "run", "shipped", CXX="absent", KILN_CACHE_DIR=ws.root / "other").stdout
    assert deployed.startswith(choice.removeprefix("shipped "))


@pytest.mark.skipif(SANITIZED, reason="the sanitizers' own locks do not survive a fork")
def test_a_thousand_forks_among_compiling_threads(ws):
    forks, failures, compiles = ws.run(BUILD / "tests/fork_stress", "1000").stdout.split(", ")
    assert (forks, failures) == ("1000 forks", "0 failures") and int(compiles.split()[0]) > 20


def test_the_library_names_its_release(ws):
    source = ws.write("main.c", "#include <kiln/c.h>\n#include <stdio.h>\nint main(void) { puts(kiln_version()); }")
    ws.run("gcc", f"-I{REPO}/core/include", source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-o", "main")
    assert "kiln " + ws.run("./main").stdout == ws.kiln("--version").stdout


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c99"], ["g++", "-xc++", "-D_GLIBCXX_USE_CXX11_ABI=0"]])
def test_c_and_the_old_string_abi_can_call_it(ws, compiler):
    source = ws.write("main.txt", r"""#include <kiln/c.h>
int main(void) {
  kiln_jit_request request = {sizeof request, NULL, "extern \"C\" int run(int x) { return 2 * x; }", "host"};
  kiln_jit* jit;
  kiln_kernel* kernel;
  if (kiln_jit_create(NULL, NULL, &jit, NULL) || kiln_jit_get(jit, &request, &kernel, NULL)) return 1;
  kiln_jit_free(jit);
  int result = ((int (*)(int))kiln_kernel_function(kernel))(21);
  kiln_kernel_free(kernel);
  return result;
}
""")
    ws.run(*compiler, "-Wall", "-pedantic", "-Werror", f"-I{REPO}/core/include", source, f"-L{LIBRARY.parent}",
           "-lkiln", f"-Wl,-rpath,{LIBRARY.parent}", "-o", "main")
    ws.run("./main", status=42)
