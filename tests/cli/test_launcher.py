"""The launcher with GCC and Clang: a call through it leaves what a plain call would."""
import contextlib
import os
import pty
import shutil
import subprocess
import time

import pytest
from launcher import HIT, LAUNCHER, MISS, PASSED, cc, check, counts, environment, take_outputs

both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])
SOURCE = '#include "h.h"\n#warning mind this\nint f(void) { return H; }\n'


@pytest.fixture
def project(ws):
    ws.write("src/a.c", SOURCE)
    ws.write("inc/h.h", "#define H 1\n")
    (ws.dir / "out").mkdir()
    return ws


@both_compilers
@pytest.mark.parametrize("flags", [
    "", "-MD", "-oout/a.o -MMD -MP", "-o out/$a#.o -MD -MFout/x.d", "-o out/a.o -MD -MT one -MQ t$o -MF out/x.d",
    "-o out/a.o -Wp,-MD,out/x.d", "-g -O2 -x c -o ./out//a.o -MD"])
def test_object_depfile_and_warnings_are_the_compilers(project, compiler, flags):
    line = [compiler, "-I./inc/", *flags.split(), "-c", "./src//a.c"]
    assert check(project, *line) == MISS
    assert check(project, *line) == HIT


def test_a_hit_has_a_fresh_mtime(project):
    line = ["gcc", "-Iinc", "-c", "src/a.c"]
    cc(project, *line)
    os.utime(project.dir / "a.o", (1, 1))
    cc(project, *line)
    assert counts(project) == {"hits": 1, "misses": 1}
    assert (project.dir / "a.o").stat().st_mtime >= (project.dir / "src/a.c").stat().st_mtime


def test_a_failure_is_the_compilers_and_is_not_stored(project):
    for _ in range(2):
        assert check(project, "gcc", "-c", "src/a.c", status=1) == {}


def test_a_failure_leaves_no_old_object(project):
    old = project.write("a.o", "from an earlier build")
    cc(project, "gcc", "-c", "src/a.c", status=1)
    assert not old.exists()


@pytest.mark.parametrize("line", [
    "-S src/a.c -o -", "-S src/a.c -o/dev/stdout", "-c -x c /dev/null -o n.o", "-c src/a.c -march=native",
    "-c @flags.rsp", "-c src/a.c -include /proc/self/cwd/inc/h.h", "-c src/a.c -fmodules-ts", "--version"])
def test_what_watching_would_not_show_runs_untouched(project, line):
    project.write("flags.rsp", "src/a.c '-march'=nat\\ive")
    assert check(project, "gcc", "-Iinc", *line.split()) == PASSED


@pytest.mark.parametrize("line, expected", [
    ("-c src/a.c -o absent/a.o", {}), ("-c absent.c", PASSED), ("-c src/a.c -o", PASSED), ("-c src/a.c -MF a.d", {})])
def test_a_bad_line_gets_the_compilers_own_answer(project, line, expected):
    assert check(project, "gcc", "-Iinc", *line.split(), status=1) == expected


def test_a_variable_that_hides_a_file_passes_through(project):
    assert check(project, "gcc", "-Iinc", "-c", "src/a.c", DEPENDENCIES_OUTPUT="x.d") == PASSED


def test_standard_input_reaches_the_compiler(ws):
    subprocess.run([LAUNCHER, "gcc", "-xc", "-c", "-", "-o", "a.o"], input=b"int piped;", cwd=ws.dir,
                   env=environment(ws), check=True)
    assert b"piped" in (ws.dir / "a.o").read_bytes()


def move(ws, name):
    ws.dir = ws.dir.rename(ws.root / name)
    ws.cache = ws.cache.rename(ws.root / f"{name}-cache")
    ws.env["KILN_CACHE_DIR"] = str(ws.cache)


@pytest.mark.parametrize("source, flag, place, expected", [
    (SOURCE, "-O1", "project2", HIT), (SOURCE + "char *p = __FILE__;", "-O1", "project2", MISS),
    (SOURCE, "-g", "project2", MISS), (SOURCE, "-O1", "with space", MISS)], ids=["plain", "file", "debug", "space"])
def test_hits_survive_a_move_unless_the_result_embeds_the_place(project, source, flag, place, expected):
    project.write("src/a.c", source)

    def build():
        top = project.dir
        cc(project, "gcc", flag, f"-I{top}/inc", "-MD", "-c", top / "src/a.c", "-o", top / "out/a.o", cwd=top / "out")
        seen, ours = counts(project), take_outputs(top)
        project.run("gcc", flag, f"-I{top}/inc", "-MD", "-c", top / "src/a.c", "-o", top / "out/a.o", cwd=top / "out")
        plain = take_outputs(top)
        assert ours["out/a.o"] == plain["out/a.o"]
        assert ours["out/a.d"].replace(b"\\\n", b"").split() == plain["out/a.d"].replace(b"\\\n", b"").split()
        return seen

    assert build() == MISS
    move(project, place)
    assert build() == expected


def build_in(ws, name, compiler, flags, folder="out"):
    """Compiles a checkout of that name, by absolute paths, and checks the object against a plain compile's."""
    top = ws.root / name
    shutil.copytree(ws.dir, top, dirs_exist_ok=True)
    (top / folder).mkdir(exist_ok=True)
    line = [compiler, *flags.format(top=top, above=top.parent, stem=str(top)[:-1]).split(), f"-I{top}/inc",
            "-c", top / "src/a.c", "-o", "a.o"]
    objects = []
    for run in (ws.run, lambda *a, **k: cc(ws, *a, **k)):
        run(*line, cwd=top / folder)
        objects.append((top / folder / "a.o").read_bytes())
    assert objects[1] == objects[0]
    return counts(ws)


@both_compilers
@pytest.mark.parametrize("flags, expected", [
    ("-g -ffile-prefix-map={top}=.", HIT), ("-O2 -ffile-prefix-map={top}/=", HIT), ("-O2 -fmacro-prefix-map={top}=/s", HIT),
    ("-g3 -O2 -fdebug-prefix-map={top}=/s -fmacro-prefix-map={top}=.", HIT),
    ("-g -O2 -fdebug-prefix-map={top}=.", MISS), ("-g -fmacro-prefix-map={top}=.", MISS),
    ("-g -ffile-prefix-map={top}/src=.", MISS), ("-g -gz -ffile-prefix-map={top}/src=.", MISS),
    ("-g -fmacro-prefix-map={top}=. -fdebug-prefix-map={top}/out={above}", MISS),
    ("-O2 -ffile-prefix-map={above}=.", MISS), ("-O2 -ffile-prefix-map={stem}=.", MISS),
    ("-O2 -ffile-prefix-map=/=x", MISS)])
def test_a_prefix_map_lets_a_second_checkout_hit_if_it_hides_the_whole_path(project, compiler, flags, expected):
    project.write("src/a.c", '#include <assert.h>\n#include "h.h"\nconst char *f(int x) { assert(x); return __FILE__; }\n')
    assert build_in(project, "copy1", compiler, flags) == MISS
    assert build_in(project, "copy2", compiler, flags) == expected


@both_compilers
def test_a_response_file_counts_by_its_words(project, compiler):
    for name, expected in (("copy1", MISS), ("copy2", HIT)):
        flags = project.root / f"{name}.rsp"
        flags.write_text(f"-g -ftabstop=4\r\n'-ffile-prefix-map={project.root / name}=.' -DTEXT=\\\"a\\ b\\\"\n")
        assert build_in(project, name, compiler, f"@{flags}") == expected


@both_compilers
@pytest.mark.parametrize("text", ["-DH2=a\\", "-DH2=a\f-DH3", "'-DH2=a\nb'", "-DH2=a\\\nb", "-DH2 -I '' -DH3",
                                  "-DH2=" + "a" * 70_000], ids=["backslash", "feed", "newline", "joined", "empty", "long"])
def test_a_response_file_that_compilers_may_read_otherwise_is_left_to_them(project, compiler, text):
    project.write("odd.rsp", text)
    project.write("src/a.c", "#define S(x) #x\n#define T(x) S(x)\nconst char *s = T(H2 H3 );\n")
    for _ in range(2):
        check(project, compiler, "-c", "src/a.c", "@odd.rsp", status=None)


@both_compilers
def test_mapped_debug_information_still_names_the_working_folder(project, compiler):
    assert build_in(project, "copy1", compiler, "-g -ffile-prefix-map={top}=.") == MISS
    assert build_in(project, "copy1", compiler, "-g -ffile-prefix-map={top}=.", folder="other") == MISS


def test_one_line_in_two_folders_of_a_checkout(project):
    line = ["gcc", f"-I{project.dir}/inc", "-MD", "-c", project.dir / "src/a.c"]
    assert check(project, *line) == MISS
    assert check(project, *line, cwd=project.dir / "out") == HIT


@both_compilers
def test_debug_information_names_the_logical_folder(project, compiler):
    link = project.root / "link"
    link.symlink_to(project.dir)
    assert check(project, compiler, "-g", "-Iinc", "-c", "src/a.c", cwd=link, PWD=link) == MISS
    assert check(project, compiler, "-g", "-Iinc", "-c", "src/a.c") == MISS


@pytest.mark.parametrize("depfile", ["-MD", "-MMD"])
def test_an_edit_to_any_header_recompiles(ws, depfile):
    headers = {"inc/a.h": "A", "sys/b.h": "B", "forced.h": "C", "inc/d.h": "D"}
    for name, macro in headers.items():
        ws.write(name, f"#define {macro} 1\n")
    ws.write("k.c", '#include "a.h"\n#include <b.h>\n#include NAME\nint v[] = {A, B, C, D};\n')
    line = ["gcc", "-Iinc", "-isystem", "sys", "-include", "forced.h", '-DNAME="d.h"', depfile, "-c", "k.c"]
    assert check(ws, *line) == MISS
    for name, macro in headers.items():
        ws.write(name, f"#define {macro} 2\n")
        assert check(ws, *line) == MISS


@pytest.mark.parametrize("include", ['"h.h"', "NAME"])
@pytest.mark.parametrize("newcomer", ["early/h.h", "absent/h.h", "src/h.h"])
def test_a_header_that_comes_to_shadow_another_recompiles(project, newcomer, include):
    project.write("src/a.c", f"#include {include}\nint v = H;\n")
    project.write("early/other.h")
    line = ["gcc", '-DNAME="h.h"', "-Iabsent", "-Iearly", "-I./inc/", "-c", "src/a.c"]
    assert check(project, *line) == MISS
    project.write(newcomer, "#define H 2\n")
    assert check(project, *line) == MISS


def test_the_clock_is_never_replayed(ws):
    ws.write("stamp.c", 'char stamp[] = __DATE__ " " __TIME__;\n')
    for epoch in (0, 86400):
        assert check(ws, "gcc", "-c", "stamp.c", SOURCE_DATE_EPOCH=epoch) == {"uncacheable": 1}
    ws.write("mention.c", "int x__DATE__y;\n")
    assert [check(ws, "gcc", "-c", "mention.c") for _ in range(2)] == [MISS, HIT]


def test_a_broken_cache_costs_only_speed(project):
    line = ["gcc", "-w", "-Iinc", "-c", "src/a.c"]
    assert check(project, *line) == MISS
    for file in project.cache.rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[:7])
    (project.root / "slots").write_text("nonsense")
    assert check(project, *line) == MISS
    for env in ({"KILN_CACHE_DIR": project.dir / "src/a.c/cache"}, {"KILN_SLOTS_FILE": "/", "KILN_CACHE_MODE": "force"},
                {"KILN_CACHE_DIR": None, "HOME": None, "XDG_CACHE_HOME": None}):
        cc(project, *line, **env)
        assert list(take_outputs(project.dir)) == ["a.o"]


def test_bad_usage_is_explained(ws):
    assert "KILN_JOBS" in cc(ws, "gcc", "-c", "a.c", status=2, KILN_JOBS="many").stderr
    assert "cannot find the compiler 'no-such-cc'" in ws.kiln("cc", "no-such-cc", status=2).stderr
    assert "Usage" in ws.kiln("cc", status=2).stderr


def test_it_answers_to_the_name_ccache(project):
    ccache = project.root / "ccache"
    ccache.symlink_to(LAUNCHER)
    assert project.run(ccache, "--version").stdout == project.kiln("--version").stdout
    project.run(ccache, "gcc", "--version")
    assert "passed through: 1" in project.run(ccache, "-s").stdout
    assert "KILN_" in project.run(ccache, "-M", "5G", status=2).stderr


@pytest.mark.parametrize("through", ["PATH", "its path", "the launcher"])
def test_a_link_named_after_the_compiler_stands_for_the_next_on_path(project, through):
    links = project.root / "links"
    links.mkdir()
    (links / "gcc").symlink_to(LAUNCHER)
    again = project.root / "again"
    again.symlink_to(links)
    real = project.run("gcc", "--version").stdout
    project.env = environment(project, PATH=f"{links}:{again}:{project.env['PATH']}")
    gcc = {"PATH": ["gcc"], "its path": [links / "gcc"], "the launcher": [LAUNCHER, "gcc"]}[through]
    for expected in (MISS, HIT):
        project.run(*gcc, "-Iinc", "-c", "src/a.c")
        assert counts(project) == expected and list(take_outputs(project.dir)) == ["a.o"]
    project.run(*gcc, "-Iinc", "-march=native", "-c", "src/a.c")
    assert project.run(*gcc, "--version").stdout == real
    assert "PATH has no other gcc" in project.run(*gcc, "--version", PATH=links, status=2).stderr


def test_a_link_of_another_name_is_still_kiln(ws):
    (ws.root / "k").symlink_to(LAUNCHER)
    assert ws.run(ws.root / "k", "--version").stdout.startswith("kiln")


def on_a_terminal(ws, *argv, **env):
    """What a command writes to its errors."""
    reading, writing = pty.openpty()
    subprocess.run(argv, cwd=ws.dir, env=environment(ws, **{"TERM": "xterm", **env}), stdin=subprocess.DEVNULL,
                   stderr=writing)
    os.close(writing)
    text = b""
    with open(reading, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(4096):
            text += piece
    return text


@both_compilers
@pytest.mark.parametrize("flag", ["-O1", "-fverbose-asm"], ids=["compile", "verbatim"])
def test_a_terminal_gets_the_compilers_colours_and_a_pipe_does_not(project, compiler, flag):
    line = [compiler, flag, "-Iinc", "-c", "src/a.c"]
    coloured = on_a_terminal(project, *line)
    assert b"\x1b[" in coloured
    for expected in (MISS, HIT):
        assert on_a_terminal(project, LAUNCHER, *line) == coloured and counts(project) == expected
        assert check(project, *line) == expected
    assert on_a_terminal(project, LAUNCHER, *line, TERM="dumb") == on_a_terminal(project, *line, TERM="dumb")
    failing = [word for word in line if word != "-Iinc"]
    assert on_a_terminal(project, LAUNCHER, *failing) == on_a_terminal(project, *failing)


def test_a_result_without_warnings_serves_terminal_and_pipe(project):
    line = ["gcc", "-w", "-Iinc", "-c", "src/a.c"]
    assert on_a_terminal(project, LAUNCHER, *line) == b"" and counts(project) == MISS
    assert check(project, *line) == HIT


def test_it_says_why_a_call_missed_or_was_passed_through(project):
    def why(*flags):
        return cc(project, "gcc", "-w", "-Iinc", *flags, "-c", "src/a.c", KILN_LOG="debug").stderr

    assert why() == "kiln: src/a.c was compiled: it was not built before\n"
    assert why() == "kiln: src/a.c came from the cache\n"
    project.write("inc/h.h", "#define H 2\n")
    assert "was compiled: inc/h.h changed" in why()
    assert "was compiled: the command gained -O2" in why("-O2")
    assert "for this working folder only: the flag -fpeel-loops is not known" in why("-fpeel-loops")
    assert "through: -march=native depends on the machine" in why("-march=native")


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_as_cmakes_launcher(project, generator):
    project.write("src/main.c", "int f(void);\nint main(void) { return f(); }\n")
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(p C)\n"
                  "add_executable(p src/a.c src/main.c)\ntarget_include_directories(p PRIVATE inc)\n")
    project.env = environment(project)

    def build():
        project.run("cmake", "-B", "build", "-G", generator, f"-DCMAKE_C_COMPILER_LAUNCHER={LAUNCHER}",
                    "-DCMAKE_C_COMPILER_FORCED=ON")
        project.run("cmake", "--build", "build")
        return counts(project), project.run(project.dir / "build/p", status=None).returncode

    def times():
        return [f.stat().st_mtime_ns for f in (project.dir / "build/p", *project.dir.rglob("*.c.o"))]

    assert build() == ({"misses": 2}, 1)
    before = times()
    assert build() == ({}, 1) and times() == before
    shutil.rmtree(project.dir / "build")
    move(project, "elsewhere")
    assert build() == ({"hits": 2}, 1)
    time.sleep(0.02)
    project.write("inc/h.h", "#define H 2\n")
    assert build() == ({"misses": 1}, 2)
