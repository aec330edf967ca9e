"""Calls that the launcher knows only by watching them: a hit gives every file that a plain call would."""
import os
import shutil

import pytest
from launcher import HIT, MISS, PASSED, UNCACHED, cc, check, counts, take_outputs

both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])
MAIN = "int f(void);\nint main(void) { return f(); }\n"


@pytest.fixture
def project(ws):
    ws.write("src/a.c", '#include "h.h"\n#warning mind this\nint f(void) { return H; }\n')
    ws.write("src/main.c", MAIN)
    ws.write("src/data.S", '#include "h.h"\n.data\n.byte H\n.incbin "inc/h.h"\n')
    ws.write("inc/h.h", "#define H 1\n")
    ws.write("flags.rsp", '-c "src/a.c"\n@more.rsp')
    ws.write("more.rsp", "-O1 -fverbose-asm")
    ws.write("linker.rsp", "-z now")
    (ws.dir / "out").mkdir()
    return ws


@both_compilers
@pytest.mark.parametrize("line", [
    "-E src/a.c", "-E src/a.c -o out/a.i", "-c -E -MD -MT t -MF out/a.d -o out/a.o src/a.c", "-MM src/a.c", "-S src/a.c",
    "-c src/a.c src/main.c", "@flags.rsp", "-c src/data.S -MD", "-c src/a.c -o /dev/null", "-c src/a.c -fsyntax-only",
    "-c src/a.c -fverbose-asm -MMD", "-c src/a.c -fstack-usage -o out/b.o", "-c src/a.c -save-temps",
    "-c src/a.c --coverage -frandom-seed=1 -o out/a.o", "-c src/a.c -g -gsplit-dwarf -o out/a.o",
    "-c src/a.c -Wp,-DA -fprofile-arcs -frandom-seed=1", "src/a.c src/main.c -o out/p -Wl,-z,now",
    "src/a.c src/main.c", "src/a.c src/main.c -o out/p -Wl,-O1,@linker.rsp"])
def test_a_hit_gives_all_files_and_an_edit_is_seen(project, compiler, line):
    argv = [compiler, "-Iinc", *line.split()]
    assert [check(project, *argv) for _ in range(2)] == [MISS, HIT]
    project.write("inc/h.h", "#define H 2\n")
    assert check(project, *argv) == MISS


@both_compilers
@pytest.mark.parametrize("flag", ["-gsplit-dwarf", "--coverage"])
def test_files_of_an_earlier_build_are_replaced(project, compiler, flag):
    line = [compiler, "-g", flag, "-Iinc", "-c", "src/a.c", "-o", "out/a.o"]
    project.run(*line, "-O2")
    cc(project, *line)
    first = take_outputs(project.dir)
    project.run(*line, "-O2")
    cc(project, *line)
    assert counts(project) == {"misses": 1, "hits": 1} and take_outputs(project.dir) == first and len(first) == 2


def test_an_edit_to_a_response_file_is_seen(project):
    assert check(project, "gcc", "-Iinc", "@flags.rsp") == MISS
    project.write("more.rsp", "-O0 -fverbose-asm")
    assert check(project, "gcc", "-Iinc", "@flags.rsp") == MISS
    project.write("more.rsp", "@more.rsp")
    assert check(project, "gcc", "-Iinc", "@flags.rsp", status=1) == PASSED


def test_long_preprocessed_text_is_whole(ws):
    ws.write("long.c", "".join(f"int variable_with_a_long_name_{n};\n" for n in range(160_000)))
    assert [check(ws, "gcc", "-E", "long.c") for _ in range(2)] == [MISS, HIT]


def test_another_working_folder_is_a_miss(project):
    line = ["gcc", "-Iinc", "--coverage", "-frandom-seed=1", "-c", "src/a.c"]
    assert check(project, *line) == MISS
    project.dir = project.dir.rename(project.root / "moved")
    assert check(project, *line) == MISS


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_link_follows_its_libraries_and_scripts(project, linker):
    def make_library(folder, value):
        project.write(f"{folder}/f.c", f"int f(void) {{ return {value}; }}\n")
        project.run("gcc", "-c", "f.c", cwd=project.dir / folder)
        project.run("ar", "rcs", "libf.a", "f.o", cwd=project.dir / folder)

    def link():
        cc(project, "gcc", f"-fuse-ld={linker}", "main.o", "-Learly", "-Llate", "-lf", "more.lds", "-Wl,-Map=p.map", "-o", "p")
        assert (project.dir / "p.map").stat().st_size
        (project.dir / "p.map").unlink()
        return counts(project), project.run(project.dir / "p", status=None).returncode

    project.run("gcc", "-c", "src/main.c")
    project.write("more.lds", "a = 1;")
    make_library("late", 3)
    assert [link(), link()] == [(MISS, 3), (HIT, 3)]
    make_library("late", 4)
    assert [link(), link()] == [(MISS, 4), (HIT, 4)]
    make_library("early", 5)
    assert link() == (MISS, 5)
    project.write("more.lds", "a = 2;")
    assert link() == (MISS, 5)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_link_of_libraries_alone_does_not_depend_on_the_program_that_it_replaces(project, linker):
    project.run("gcc", "-Iinc", "-c", "src/a.c", "src/main.c")
    project.run("ar", "rcs", "out/liball.a", "a.o", "main.o")
    for old, expected in (("-s", MISS), ("-g", HIT)):
        project.run("gcc", old, "a.o", "main.o", "-o", "p")
        cc(project, "gcc", f"-fuse-ld={linker}", "-Lout", "-lall", "-o", "p")
        assert counts(project) == expected and "main" in project.run("nm", "p").stdout


@both_compilers
def test_a_source_with_an_error_leaves_the_old_program(project, compiler):
    line = [compiler, "-Iinc", "src/a.c", "src/main.c", "-o", "p"]
    cc(project, *line)
    old = (project.dir / "p").read_bytes()
    project.write("inc/h.h", "#error broken\n")
    cc(project, *line, status=1)
    assert (project.dir / "p").read_bytes() == old


def test_a_linkers_response_file_and_variables_are_followed(project):
    line = ["gcc", "-fuse-ld=lld", "-Iinc", "src/a.c", "src/main.c", "-o", "p", "-Wl,@linker.rsp"]
    assert check(project, *line) == MISS
    assert check(project, *line, LLD_VERSION="another") == MISS
    cc(project, *line, LLD_REPRODUCE="inputs.tar")
    assert counts(project) == PASSED and "inputs.tar" in take_outputs(project.dir)
    project.write("linker.rsp", "-s")
    assert check(project, *line) == MISS
    project.write("linker.rsp", "--build-id=uuid")
    cc(project, *line)
    assert counts(project) == PASSED


def test_a_response_file_cannot_have_a_source_overwritten(project):
    project.write("more.rsp", "-c src/main.c -o src/main.c")
    assert "same as an output" in cc(project, "clang", "@more.rsp", status=1).stderr
    assert (project.dir / "src/main.c").read_text() == MAIN


def test_a_link_that_reads_its_own_output_is_not_stored(project):
    project.run("gcc", "-Iinc", "-c", "src/a.c", "src/main.c")
    cc(project, "clang", "-fuse-ld=lld", "-r", "a.o", "main.o", "-o", "a.o")
    assert counts(project) == UNCACHED and "main" in project.run("nm", "a.o").stdout


@pytest.mark.parametrize("compiler, make, use", [
    ("gcc", "-o out/h.h.gch", "-Winvalid-pch -include out/h.h"),
    ("clang", "-Xclang -fno-pch-timestamp -o out/h.pch", "-include-pch out/h.pch")])
def test_a_precompiled_header_is_made_and_used_through_the_cache(project, compiler, make, use):
    def build():
        shutil.rmtree(project.dir / "out")
        (project.dir / "out").mkdir()
        cc(project, compiler, "-x", "c-header", "-c", "inc/h.h", *make.split())
        cc(project, compiler, *use.split(), "-c", "uses.c", "-o", "out/uses.o")
        project.run(compiler, "out/uses.o", "-o", "out/p")
        return counts(project), project.run(project.dir / "out/p", status=None).returncode

    project.write("uses.c", "int main(void) { return H; }\n")
    assert [build(), build()] == [({"misses": 2}, 1), ({"hits": 2}, 1)]
    project.write("inc/h.h", "#define H 2\n")
    assert build() == ({"misses": 2}, 2)


def test_a_precompiled_header_that_holds_times_is_not_stored(project):
    for moment in (1000, 2000):
        os.utime(project.dir / "inc/h.h", (moment, moment))
        cc(project, "clang", "-x", "c-header", "-c", "inc/h.h", "-o", "h.pch")
        assert counts(project) == UNCACHED
        project.run("clang", "-include-pch", "h.pch", "-c", "src/main.c")


def test_a_file_that_is_appended_to_is_never_lost(project):
    for _ in range(2):
        assert check(project, "gcc", "-Iinc", "-O2", "-fopt-info-all=notes.txt", "-c", "src/a.c") == UNCACHED


@pytest.mark.parametrize("first_line", ['#include "n.h"', "#define N 2"])
def test_a_default_that_a_wrapper_made_does_not_replace_an_edit(ws, first_line):
    ws.write("mycc", '#!/bin/sh\n[ -f n.h ] || echo "#define N 1" > n.h\nexec gcc "$@"\n', executable=True)
    ws.write("a.c", first_line + "\nint main(void) { return N; }\n")
    cc(ws, "./mycc", "a.c", "-o", "program")
    ws.write("n.h", "#define N 2\n")
    cc(ws, "./mycc", "a.c", "-o", "program")
    ws.run("./program", status=2)
    assert (ws.dir / "n.h").read_text() == "#define N 2\n"


def test_the_clock_is_never_replayed(ws):
    ws.write("stamp.c", "__DATE__\n")
    assert check(ws, "gcc", "-E", "stamp.c", SOURCE_DATE_EPOCH=0) == UNCACHED


def test_an_output_beyond_a_linked_folder_is_restored_in_its_real_place(project):
    (project.dir / "out/deep").mkdir()
    (project.dir / "deep").symlink_to("out/deep")
    assert [check(project, "gcc", "-Iinc", "-S", "src/a.c", "-o", "deep/../a.s") for _ in range(2)] == [MISS, HIT]
    (project.dir / "deep").unlink()
    (project.dir / "deep").symlink_to("inc")
    assert check(project, "gcc", "-Iinc", "-S", "src/a.c", "-o", "deep/../a.s") == HIT


def test_a_hit_neither_replaces_a_link_nor_makes_a_missing_folder(project):
    line = ["gcc", "-Iinc", "-S", "src/a.c", "-o", "out/a.s"]
    assert check(project, *line) == MISS
    (project.dir / "out/a.s").symlink_to("../real.s")
    cc(project, *line)
    assert (project.dir / "out/a.s").is_symlink() and (project.dir / "real.s").stat().st_size
    shutil.rmtree(project.dir / "out")
    cc(project, *line, status=1)


@pytest.mark.parametrize("line", ["ar rcs libf.a a.o", "cmake -E touch src/a.c", "strip a.o"])
def test_what_is_no_compiler_runs_untouched(project, line):
    project.run("gcc", "-Iinc", "-c", "src/a.c")
    cc(project, *line.split())
    assert counts(project) == PASSED


def test_a_tool_that_is_not_watched_is_not_cached(project):
    line = ["-Iinc", "-fstack-usage", "-c", "src/a.c"]
    assert check(project, "gcc", *line, KILN_WATCH="off") == PASSED
    hidden = project.root / "hidden-gcc"
    hidden.write_text('#!/bin/sh\nexec env -i PATH="$PATH" gcc "$@"\n')
    hidden.chmod(0o755)
    assert [check(project, hidden, *line) for _ in range(2)] == [UNCACHED, UNCACHED]
