"""Every word of a kernel's options reaches the right tool or is refused, and no input is lost to an output."""
import json
import os
import shutil
import signal
import subprocess

import pytest
from host_kernels import call, kernel, one_kernel, source
from launcher import cc
from workspace import KILN

COMPILERS = pytest.mark.parametrize("compiler", ["g++", "clang++"])
HEAD = "socs: [host]\nkernels:\n  - name: K\n    source: k.cpp\n    entry: k\n    "


def commands(ws):
    steps = json.loads(ws.kiln("plan", "--json").stdout)["steps"]
    return {step["stage"]: " ".join(step["command"]) + " " for step in steps}


@pytest.mark.parametrize("words, stages", [
    *((words, {"link"}) for words in ["-s", "-T x.ld", "-Tx.ld", "-z defs", "-u f", "-e f", "-rdynamic", "-nostdlib", "-l m",
                                      "-static-libstdc++", "-Xlinker -O1", "-Wl,-O1", "-fuse-ld=lld", "x.a", "x.so.1"]),
    *((words, {"compile"}) for words in ["-D X", "-Wall", "-g", "-mllvm -x", "-Xclang -fx", "-Xassembler -mx", "-x c++",
                                         "-isystem s", "-undef", "--param a=1"]),
    *((words, {"compile", "link"}) for words in ["--sysroot /", "-target t", "-B b", "-pthread", "-pg", "-fopenmp", "@more",
                                                 "--coverage", "-gz", "--novel value", "-flto -g -Wodr"]),
])
def test_each_option_reaches_the_tools_that_need_it(ws, words, stages):
    one_kernel(ws, options=words.split())
    assert {stage for stage, line in commands(ws).items() if f" {words} " in line} == stages


@pytest.mark.parametrize("library", ["libv.a", "v.o", "${project}/libv.a"])
def test_a_library_that_is_given_by_path_is_linked_and_followed(ws, library):
    one_kernel(ws, "v()", "long v();", options=["-fno-common", library], tiling_keys=[0, 1])
    for value in (1, 2):
        ws.run("g++", "-fPIC", "-c", ws.write("v.cpp", f"long v() {{ return {value}; }}"))
        ws.run("ar", "rcs", "libv.a", "v.o")
        ws.kiln("build")
        assert call(ws) == value


def test_the_linker_obeys_its_options(ws):
    one_kernel(ws, options=["-s"])
    ws.kiln("build")
    assert "no symbols" in ws.run("nm", ws.out / "host/K.so").stderr
    one_kernel(ws, "absent()", "long absent();", options=["-z", "defs"])
    assert "absent" in ws.kiln("build", status=1).stderr


@pytest.mark.parametrize("words, said", [
    *((words, "names the compiler's outputs") for words in ["-o foo", "-ofoo", "--output=foo", "-Wl,-o,foo", "-Wl,--out=foo",
                                                            "-Xlinker -o -Xlinker foo", "-Wa,-o,foo", "-MFfoo"]),
    ("-S", "no object"), ("-fsyntax-only", "no object"), ("other.cpp", "one source"), ("other.S", "one source"),
    ("-T", "needs a value")])
def test_an_option_that_no_step_can_take_is_refused(ws, words, said):
    ws.write("foo", "mine")
    one_kernel(ws, options=words.split())
    assert said in ws.kiln("build", status=2).stderr and (ws.dir / "foo").read_text() == "mine"


@pytest.mark.parametrize("words", ["-Wl,-Map=side", "-Xlinker -Map=side", "-Xlinker -Map -Xlinker side", "-Wl,-Map -Wl,side",
                                   "-Xassembler -al=side", "-Wa,--MD,side", "-Wl,--dependency-file=side", "-Wp,-MD,side"])
def test_a_side_output_is_written_by_every_build(ws, words):
    one_kernel(ws, options=words.split())
    for _ in range(2):
        ws.kiln("build", CXX="g++")
        assert ".tmp-" not in (ws.dir / "side").read_text()
        (ws.dir / "side").unlink()
        shutil.rmtree(ws.out)


@COMPILERS
@pytest.mark.parametrize("words, file", [("--coverage", "K_0.gcno"), ("-g -gsplit-dwarf", "K_0.dwo"),
                                         ("-fstack-usage", "K_0.su"), ("-fprofile-generate", "K_0.o")])
def test_files_are_named_after_the_final_object(ws, compiler, words, file):
    one_kernel(ws, options=words.split())
    ws.kiln("build", CXX=compiler)
    assert b".tmp-" not in (ws.out / "host/K.so").read_bytes()
    assert list(ws.out.rglob(file)) and not list(ws.out.rglob(".tmp-*"))


def test_a_named_version_is_named_after_the_final_library(ws):
    ws.write("v.map", "V1 { global: K_*; local: *; };")
    one_kernel(ws, options=["-Wl,--version-script=v.map"])
    ws.kiln("build")
    assert "Name: K.so" in ws.run("readelf", "-V", ws.out / "host/K.so").stdout


@pytest.mark.parametrize("line", ["include_dirs: [~/inc]", "options: [-I$HOME/inc]"])
def test_a_path_that_only_a_shell_would_expand_draws_a_warning(ws, line):
    ws.write("k.cpp", source("1"))
    ws.write("kiln.yaml", HEAD + line)
    assert "no shell expands it" in ws.kiln("build").stderr


@pytest.mark.parametrize("line, said", [
    ("options: -DA=1 -DB=2", "[-DA=1, -DB=2]"), ("options: [-DA -DB]", "[-DA, -DB]"), ("options: -DA=1, -DB=2", "[-DA=1, -DB=2]"),
    ("options: -O2 -Wall", "[-O2, -Wall]"), ("options: -Ia -DB=2", "[-Ia, -DB=2]"), ("options: -DA=1 -std=c++20", "for several"),
    ("options: |\n      -DA=1\n      -DB=2", "line break"), ("options: ['${FLAGS}']", "[-O1, -g]"),
    ("defines: A=1, B=2", "[A=1, B=2]"), ("defines: [A=1 B=2]", "[A=1, B=2]"), ("include_dirs: a, b", "[a, b]"),
    ("options: [-Wl,--as-needed]", "quote"), ("options: [-fsanitize=address,undefined]", "['-fsanitize=address,undefined']"),
])
def test_yaml_that_was_plainly_meant_otherwise_is_told_what_to_write(ws, line, said):
    for name in ("a/a.h", "b/b.h", "k.cpp"):
        ws.write(name)
    ws.write("kiln.yaml", HEAD + line)
    error = ws.kiln("build", status=2, FLAGS="-O1 -g").stderr
    assert error.startswith("kiln.yaml:6:") and said in error


@pytest.mark.parametrize("line, value, warns", [
    ("options: -DV=5 - 2", 3, False), ("options: -DV=5 -1", 4, False), ("options: -DV=(unsigned char) 257", 1, False),
    ("options: -DV=sizeof(\"a -DB=2\")", 8, False), ("defines: V=(1, 2)", 2, False), ("defines: {V: 5 -DIM}", 3, False),
    ("options: -DV=5 -DIM", 3, True), ("defines: V=DIM, DIM", 2, True), ("options: [-DV=1, -Imy -folder]", 1, False),
])
def test_a_value_with_a_space_keeps_its_meaning(ws, line, value, warns):
    ws.write("k.cpp", source("V", "const long DIM = 2;"))
    ws.write("my -folder/a.h")
    ws.write("kiln.yaml", HEAD + line)
    assert ("kiln: warning" in ws.kiln("build").stderr, call(ws)) == (warns, value)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("line", ["-c a.c -o a.c", "-c a.c -o./a.c", "-c a.c -o twin", "-S a.c -o a.c", "-c a.c -MD -MF a.c",
                                  "-c a.c -include h.h -o h.h", "-c a.c -o h.h", "-c a.c -DBAD -o h.h"])
def test_the_launcher_never_writes_over_an_input(ws, compiler, line):
    files = {"a.c": '#include "h.h"\n#ifdef BAD\n#error\n#endif\n', "h.h": "int f(void);\n"}
    for name, text in files.items():
        ws.write(name, text)
    os.link(ws.dir / "a.c", ws.dir / "twin")
    cc(ws, compiler, *line.split(), status=1)
    assert {name: (ws.dir / name).read_text() for name in files} == files


@pytest.mark.parametrize("line", ["build --report k.cpp", "build --trace kiln.yaml", "build --depfile h.h", "build --stamp k.cpp",
                                  "plan --ninja kiln.yaml", "plan --compile-commands k.cpp", "plan --compile-commands h.h",
                                  "build --cache disable --report h.h", "build --soc absent --report k.cpp",
                                  "plan --makefile Makefile", "plan --ninja debug.yaml"])
def test_no_command_writes_over_an_input(ws, line):
    ws.write("Makefile", "all:\n")
    ws.write("debug.yaml", "socs: [host]\n")
    ws.write("h.h", "int f();\n")
    one_kernel(ws, before='#include "h.h"')
    before = {path: path.read_text() for path in ws.dir.iterdir()}
    ws.kiln(*line.split(), status=2)
    assert {path: path.read_text() for path in before} == before


def test_a_file_is_not_published_over_a_header_that_the_kernel_includes(ws):
    header = ws.write("host/K.h", "#define X 3\n")
    one_kernel(ws, "X", '#include "host/K.h"', after_link=[{"run": ["cp", "${input}", "${output}"], "output": "K.h"}])
    assert "the kernel reads" in ws.kiln("build", "-o", ".", status=2).stderr and header.read_text() == "#define X 3\n"


def test_a_kernel_is_not_published_over_a_library_that_it_links(ws):
    one_kernel(ws, "1")
    ws.kiln("build")
    one_kernel(ws, "2", options=["kiln-out/host/K.so"])
    assert "choose another output folder" in ws.kiln("build", status=2).stderr and call(ws) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_that_passes_to_another_kernel_stays(ws, order):
    def operands(*dtypes):
        return [{"name": "x", "dtype": list(dtypes), "format": ["ND"] * len(dtypes)}]

    one_kernel(ws, inputs=operands("float32", "int32"))
    ws.kiln("build")
    ws.project(*[kernel(inputs=operands("float32")), kernel("K_int32", inputs=operands("int32"))][::order], socs=["host"])
    ws.kiln("build")
    assert sorted(path.name for path in (ws.out / "host").iterdir()) == ["K.so", "K_int32.so"]


def test_what_a_killed_build_left_is_removed_once_it_is_old(ws):
    one_kernel(ws)
    ws.kiln("build")
    old = [ws.write(f"kiln-out/{name}") for name in (".kiln/host/K/.tmp-1.o", ".kiln/host/K/.tmp-1-ab.o.tmp", "host/.tmp-2.so",
                                                     ".kiln/host/K/.tmp-folder-a/shared.h.gch")] + [ws.write(".tmp-3.o")]
    users = ws.write(".tmp-2020-notes")
    for path in (*old, old[3].parent, users):
        os.utime(path, (1, 1))
    young = ws.write("kiln-out/.kiln/host/K/.tmp-4.o")
    ws.kiln("build")
    cc(ws, "g++", "-DTILING_KEY_VAR=0", "-c", "k.cpp")
    assert [path for path in (*old, young, users) if path.exists()] == [young, users]


@pytest.mark.parametrize("line", ["cc ./cc -c k.cpp", "cc ./cc -E k.cpp", "cc ./cc -c k.cpp -fstack-usage", "build"])
def test_a_tool_does_not_inherit_kilns_own_handling_of_signals(ws, line):
    one_kernel(ws, "1")
    ws.write("cc", f'#!/bin/sh\ngrep SigIgn /proc/self/status >> {ws.root}/masks\nexec g++ "$@"\n', executable=True)
    subprocess.run([KILN, *line.split()], cwd=ws.dir, check=True, capture_output=True,
                   env={**ws.env, "CXX": "./cc", "KILN_SLOTS_FILE": str(ws.root / "slots")})
    masks = [int(word, 16) for word in (ws.root / "masks").read_text().split()[1::2]]
    assert masks and not any(mask >> (number - 1) & 1 for mask in masks for number in (signal.SIGXFSZ, signal.SIGPIPE))
