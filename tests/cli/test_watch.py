"""A hit depends on all that the tool was seen to read, and on the preprocessor where it could not be watched."""
import os
import shutil
import sys

import pytest
from fake_compiler import unwatched
from host_kernels import call, one_kernel, published
from launcher import cc, counts
from watching import equals_plain, relink
from workspace import KILN

COMPILERS = pytest.mark.parametrize("compiler", ["gcc", "clang"])
MODE = "#ifndef MODE\n#define MODE 0\n#endif\nint mode = MODE;\n"


def check_each(ws, line, *changes, **env):
    """After each change the launcher must compile again, equal the plain compiler, and then hit."""
    for change in changes:
        change()
        assert equals_plain(ws, *line, **env) and equals_plain(ws, *line, **env)
        assert counts(ws) == {"misses": 1, "hits": 1}


def writing(ws, name, text, executable=False):
    return lambda: ws.write(name, text, executable)


def test_gccs_specs_file_appears_and_is_edited(ws):
    check_each(ws, ["gcc", "-c", "x.c"], writing(ws, "x.c", MODE),
               *(writing(ws, "lib/specs", f"*cpp:\n+ -DMODE={mode}\n\n") for mode in (1, 2)), LIBRARY_PATH=ws.dir / "lib")


@COMPILERS
def test_a_header_appears_for_a_test_that_a_macro_makes(ws, compiler):
    ws.write("inc/has.h", '#define HAS(name) __has_include(<name>)\n#define HAS_LOCAL __has_include("local.h")\n')
    text = '#include "has.h"\n#if HAS(extra.h)\nint extra;\n#endif\n#if HAS_LOCAL\nint local;\n#endif\n'
    check_each(ws, [compiler, "-Iinc", "-c", "src/x.c"], writing(ws, "src/x.c", text), writing(ws, "inc/extra.h", ""),
               writing(ws, "src/local.h", ""))


@COMPILERS
@pytest.mark.parametrize("link", ["first", "first/a.h"])
def test_a_dangling_link_becomes_a_loop(ws, compiler, link):
    ws.write("last/a.h", "int a;\n")
    ws.write("x.c", "#include <a.h>\n")
    for target in ("nowhere", os.path.basename(link), "nowhere"):
        relink(ws.dir / link, target)
        assert equals_plain(ws, compiler, "-Ifirst", "-Ilast", "-c", "x.c")
    assert counts(ws)["hits"] == 1


@COMPILERS
@pytest.mark.parametrize("flag", ["-I", "-isystem"])
def test_an_sdks_latest_link_moves(ws, compiler, flag):
    for version in (1, 2):
        ws.write(f"../sdk/{version}.0/lib/api.h", '#include "version.h"\n')
        ws.write(f"../sdk/{version}.0/lib/version.h", f"#define VERSION {version}\n")
    ws.write("x.c", "#include <lib/api.h>\nint v = VERSION;\n")
    latest = ws.root / "sdk/latest"
    check_each(ws, [compiler, flag, latest, "-c", "x.c"], lambda: relink(latest, "1.0"), lambda: relink(latest, "2.0"))


@COMPILERS
@pytest.mark.parametrize("text", ['".INCBIN \\"blob\\""', '".inc" "bin \\"blob\\""', '".include \\"blob\\""'])
def test_the_assembler_reads_a_file(ws, compiler, text):
    ws.write("x.c", f"__asm__({text});\n")
    check_each(ws, [compiler, "-c", "x.c"], writing(ws, "blob", ".byte 1\n"), writing(ws, "blob", ".byte 2\n"))


@COMPILERS
def test_two_paths_to_one_header_become_two_headers(ws, compiler):
    api = ws.write("a/api.h", '#pragma once\n#include "impl.h"\n')
    ws.write("a/impl.h", "int from_a = 1;\n")
    ws.write("b/impl.h", "int from_b = 2;\n")
    ws.write("x.c", '#include "a/api.h"\n#include "b/api.h"\n')
    other = ws.dir / "b/api.h"

    def copy():
        other.unlink()
        os.utime(shutil.copy(api, other), (0, 0))

    check_each(ws, [compiler, "-c", "x.c"], lambda: relink(other, "../a/api.h"), copy)


@pytest.mark.parametrize("swap", ["ln -sfn two.h {0}/config.h", "mv {0}/inc {0}/old; mv {0}/new {0}/inc"], ids=["link", "folder"])
def test_a_link_or_a_folder_is_swapped_during_the_compile(ws, swap):
    for name, value in (("one.h", 1), ("two.h", 2), ("inc/w.h", 3), ("new/w.h", 4)):
        ws.write(name, f"+{value}\n")
    relink(ws.dir / "config.h", "one.h")
    ws.write("x.c", 'int v =\n#include "config.h"\n#include "inc/w.h"\n;\n')
    elsewhere = unwatched(ws.dir)
    ws.write("cc", f'#!/bin/sh\ngcc "$@" || exit\nif rm {elsewhere}/armed 2>/dev/null; then {swap.format(elsewhere)}; fi\n', executable=True)
    ws.write("armed")
    cc(ws, "./cc", "-c", "x.c")
    assert counts(ws) == {"uncacheable": 1} and equals_plain(ws, "./cc", "-c", "x.c")


@pytest.mark.parametrize("wrapper", [
    '#!/bin/sh\necho "$@" >> log\nexec real-cc $(cat flags) "$@"\n',
    f"#!{sys.executable} -IS\nimport subprocess, sys\nprint(sys.argv, file=open('log', 'a'))\n"
    "sys.exit(subprocess.call(['real-cc', *open('flags').read().split(), *sys.argv[1:]]))\n"], ids=["shell", "python"])
def test_what_a_wrapper_reads_and_starts_counts_but_its_log_does_not(ws, wrapper):
    ws.write("cc", wrapper, executable=True)
    ws.write("x.c", MODE)
    relink(ws.dir / "second/real-cc", shutil.which("gcc"))
    check_each(ws, ["./cc", "-c", "x.c"], writing(ws, "flags", "-DMODE=1"), writing(ws, "flags", "-DMODE=2"),
               lambda: relink(ws.dir / "first/real-cc", shutil.which("clang")),
               PATH=f"{ws.dir}/first:{ws.dir}/second:{ws.env['PATH']}")


def test_a_file_that_the_tool_also_writes_is_never_missing(ws):
    ws.write("cc", '#!/bin/sh\necho made > listing.txt\nexec gcc "$@"\n', executable=True)
    one_kernel(ws)
    for _ in range(2):
        ws.kiln("build", CXX="./cc")
        (ws.dir / "listing.txt").unlink()
    assert f"it cannot be cached: it also wrote {ws.dir}/listing.txt" in ws.kiln("explain").stdout


@COMPILERS
def test_a_second_checkout_gets_its_own_path_even_where_it_is_folded_into_code(ws, compiler):
    ws.write("../lib/log.h", "#include <string.h>\n#define WHERE(out) strcpy(out, __FILE__)\n")
    for name, body, expected in (("a", "WHERE(out);", "misses"), ("b", "WHERE(out);", "misses"), ("a", "", "misses"), ("b", "", "hits")):
        ws.dir = ws.root / name
        source = ws.write("f.c", f"#include <log.h>\nvoid where(char* out) {{ {body} }}\n")
        assert equals_plain(ws, compiler, "-O2", f"-I{ws.root}/lib", "-c", source) and counts(ws) == {expected: 1}


@pytest.mark.parametrize("flags", ["-g -gz", "-flto -g -frandom-seed=1", '-DWHERE="\\"$PWD\\""'])
def test_a_wrappers_flags_do_not_carry_a_path_to_another_checkout(ws, flags):
    wrapper = ws.write("../bin/cc", f'#!/bin/sh\nexec gcc {flags} "$@"\n', executable=True)
    for name in ("a", "b"):
        ws.dir = ws.root / name / "some/long/name"
        ws.write("f.c", "#include <string.h>\n#ifdef WHERE\nvoid where(char* out) { strcpy(out, WHERE); }\n#endif\nint x;\n")
        assert equals_plain(ws, wrapper, "-O2", "-c", "f.c")


@pytest.mark.parametrize("flag", ["-g", "-O2"])
def test_the_link_that_leads_to_the_checkout_is_turned(ws, flag):
    ws.dir = ws.root / "current"
    for name in ("a", "b"):
        (ws.root / name).mkdir()
        relink(ws.dir, name)
        ws.write("inc/h.h", "const char* where = __FILE__;\n")
        assert equals_plain(ws, "gcc", flag, "-isystem", ws.dir / "inc", "-c", ws.write("f.c", "#include <h.h>\n"))


def test_a_moved_toolkit_gets_its_own_path_where_it_is_folded_into_code(ws):
    ws.write("../one/bin/cc", '#!/bin/sh\nexec gcc "$@"\n', executable=True)
    ws.write("../one/include/h.h", "#include <string.h>\nvoid where(char* out) { strcpy(out, __FILE__); }\n")
    ws.write("f.c", "#include <h.h>\n")
    toolkit = ws.root / "one"
    for name in ("one", "two"):
        toolkit = toolkit.rename(ws.root / name)
        assert equals_plain(ws, toolkit / "bin/cc", "-O2", f"-I{toolkit}/include", "-c", "f.c")


def test_the_time_in_a_wrappers_copy_of_the_source_is_not_cached(ws):
    ws.write("cc", '#!/bin/sh\ncopy=$(mktemp --suffix .c); cat x.c > $copy; gcc -c $copy -o $4; rm $copy\n', executable=True)
    ws.write("x.c", "const char* now = __TIME__;\n")
    cc(ws, "./cc", "-c", "x.c", "-o", "x.o")
    assert counts(ws) == {"uncacheable": 1}


def test_only_modules_count_in_a_python_wrappers_own_folder(ws):
    ws.write("cc", f"#!{sys.executable} -B\nimport subprocess, sys\ntry: from local import FLAGS\nexcept ImportError: FLAGS = []\n"
                   "sys.exit(subprocess.call(['gcc', *FLAGS, *sys.argv[1:]]))\n", executable=True)
    check_each(ws, ["./cc", "-c", "x.c"], writing(ws, "x.c", MODE), writing(ws, "local.py", "FLAGS = ['-DMODE=1']"))
    ws.write("notes.txt")
    assert equals_plain(ws, "./cc", "-c", "x.c") and counts(ws) == {"hits": 1}


def test_a_python_wrapper_that_lists_its_own_folder_depends_on_all_of_it(ws):
    ws.write("bin/cc", f"#!{sys.executable} -B\nimport os, subprocess, sys\n"
                       "sys.exit(subprocess.call(['gcc', f'-DMODE={len(os.listdir(sys.path[0]))}', *sys.argv[1:]]))\n", executable=True)
    check_each(ws, ["bin/cc", "-c", "x.c"], writing(ws, "x.c", MODE), writing(ws, "bin/notes.txt", ""))


def test_a_link_to_gcc_hits_but_one_to_a_script_that_looks_beside_itself_does_not(ws):
    ws.write("x.c", MODE)
    script = ws.write("script", '#!/bin/sh\nexec gcc $(cat "${0%/*}/flags") "$@"\n', executable=True)
    for name, target, expected in (("gcc", shutil.which("gcc"), {"misses": 1, "hits": 1}), ("cc", script, {"misses": 2})):
        for mode in "12":
            ws.write(f"{mode}/flags", f"-DMODE={mode}")
            relink(ws.dir / mode / name, target)
            assert equals_plain(ws, ws.dir / mode / name, "-c", "x.c")
        assert counts(ws) == expected


def test_the_same_compiler_through_a_linked_folder_hits(ws):
    folder = os.path.dirname(shutil.which("g++"))
    relink(ws.dir / "alias", folder)
    one_kernel(ws, "1")
    for first, expected in ((folder, {"misses": 3}), (ws.dir / "alias", {"hits": 3})):
        path = f"{first}:{ws.env['PATH']}"
        ws.kiln("build", CXX="g++", PATH=path)
        cc(ws, "g++", "-c", "k.cpp", PATH=path)
        assert counts(ws) == expected


@pytest.mark.parametrize("option, texts", [
    ("-Wl,--retain-symbols-file=list", ["K_0", "other"]), ("-Wl,@list", ["--build-id=none", "--build-id=0x01"])])
def test_a_file_that_only_the_linker_reads_is_edited(ws, option, texts):
    one_kernel(ws, before='extern "C" int other() { return 2; }', options=[option])
    results = []
    for text in texts:
        ws.write("list", text + "\n")
        ws.kiln("build")
        ws.kiln("build", "--cache", "disable", "-o", "clean")
        results.append(published(ws.out))
        assert results[-1] == published(ws.dir / "clean")
    assert results[0] != results[1]


def test_a_hits_cost_does_not_grow_with_the_unrelated_files_in_a_folder(ws):
    ws.write("inc/v.h", "#define V 1\n")
    one_kernel(ws, "V", "#include <v.h>\n#include <cstddef>", include_dirs=["inc"])
    traces = []
    for count in (0, 2000):
        for number in range(count):
            ws.write(f"inc/unrelated{number}.h")
        ws.kiln("build")
        assert "0 jobs ran" in ws.run("strace", "-f", "-y", "-o", ws.root / "trace", KILN, "build", ASAN_OPTIONS="detect_leaks=0").stderr
        traces.append([line.split("(")[0].split()[1] for line in (ws.root / "trace").read_text().splitlines() if "/inc" in line.replace("/include", "")])
    assert sorted(traces[0]) == sorted(traces[1]) and "getdents64" not in traces[1]


class TestUnwatched:
    RELAY = '#include <unistd.h>\nint main(int n, char** v) { v[0] = "g++"; return execvp("g++", v); }\n'

    @pytest.fixture(params=["static", "setuid", "cleared", "off"])
    def cause(self, request, ws):
        """Sets up a compiler that cannot be watched, and gives what kiln should say of it."""
        ws.env["CXX"] = str(ws.dir / "cc")
        if request.param == "off":
            ws.env.update(CXX="g++", KILN_WATCH="off")
            return "KILN_WATCH is off"
        if request.param == "cleared":
            ws.write("cc", '#!/bin/sh\nexec env -i PATH="$PATH" g++ "$@"\n', executable=True)
            return "g++ did not report in"
        ws.run("cc", ws.write("relay.c", self.RELAY), "-o", "cc", *["-static"] * (request.param == "static"))
        if request.param == "setuid":
            if os.geteuid() != 0 or os.statvfs(ws.dir).f_flag & os.ST_NOSUID:
                pytest.skip("needs root, and a folder in which set-group-ID works")
            os.chown(ws.dir / "cc", 0, 1)
            (ws.dir / "cc").chmod(0o2755)
        return "cc did not report in"

    def test_a_compile_is_checked_by_its_preprocessor_and_a_link_by_its_inputs(self, ws, cause):
        one_kernel(ws, "V", "#define HAS(name) __has_include(<name>)\n#if HAS(v.h)\n#include <v.h>\n#else\n#define V 0\n#endif", include_dirs=["a", "b"])
        for value, name in enumerate(["unrelated.h", "b/v.h", "b/v.h", "a/v.h"]):
            ws.write(name, f"#define V {value}\n")
            ws.kiln("build")
            assert call(ws) == value and "0 jobs ran" in ws.kiln("build").stderr
        said = ws.kiln("explain").stdout
        assert "compile is checked by its preprocessor on each hit" in said and "link is checked by its declared inputs" in said
        assert cause in said and cause in ws.kiln("doctor", "--soc", "host").stdout

    def test_a_file_that_the_assembler_reads_stops_caching(self, ws, cause):
        one_kernel(ws, "v", 'asm(".data; v: .incbin \\"data\\"; .text"); extern "C" __attribute__((visibility("hidden"))) char v;')
        for value in (1, 2):
            ws.write("data", chr(value))
            ws.kiln("build")
            assert call(ws) == value


def test_doctor_says_when_every_tool_is_watched(ws):
    assert "every tool is watched" in ws.kiln("doctor", "--soc", "host").stdout


@pytest.mark.parametrize("tool, name, text", [
    ("make", "Makefile", f"kernels.stamp:\n\t+{KILN} build --depfile kernels.d --stamp $@\n-include kernels.d\n"),
    ("ninja", "build.ninja", f"rule kiln\n  command = {KILN} build --depfile kernels.d --stamp $out\n  depfile = kernels.d\nbuild kernels.stamp: kiln\n")],
    ids=["make", "ninja"])
def test_the_depfile_shows_a_header_that_appears_beside_the_stamp(ws, tool, name, text):
    ws.write(name, text)
    ws.write("stock/config.h", "#define V 0\n")
    one_kernel(ws, "V", '#include "config.h"', include_dirs=["generated", "stock"])
    for value, header in enumerate(["stock/config.h", "generated/config.h", "config.h"]):
        ws.run("sleep", "0.05")
        ws.write(header, f"#define V {value}\n")
        ws.run("sleep", "0.05")
        ws.run(tool)
        assert call(ws) == value
        ws.run(tool)
        assert "kiln build" not in ws.run(tool).stdout


def test_the_depfile_shows_each_link_of_a_chain(ws):
    ws.write("../releases/1/v.h", "#define V 1\n")
    relink(ws.root / "alternatives/sdk", "../releases/1")
    relink(ws.root / "sdk/latest", "../alternatives/sdk")
    one_kernel(ws, "V", "#include <v.h>", include_dirs=[str(ws.root / "sdk/latest")])
    ws.kiln("build", "--depfile", "kernels.d")
    assert {str(ws.root / "alternatives"), str(ws.root / "sdk")} <= set((ws.dir / "kernels.d").read_text().split())
