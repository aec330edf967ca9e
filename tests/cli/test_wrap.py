"""`kiln wrap` runs a foreign build with kiln in place, and otherwise as it would have run."""
import json
import os
import shutil
import signal
import subprocess

import pytest
from launcher import LAUNCHER, environment, wait_until
from workspace import KILN

CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nadd_library(p a.c b.c)\n"
BUILD = "cmake -B build -G Ninja && cmake --build build -j1"


@pytest.fixture(autouse=True)
def machine(ws):
    ws.env = {k: v for k, v in environment(ws).items() if k != "BASH_ENV" and not k.endswith("_LAUNCHER")}


@pytest.fixture
def project(ws):
    ws.write("CMakeLists.txt", CMAKE)
    ws.write("a.c", "int a;\n")
    ws.write("b.c", "int b;\n")
    return ws


def bash(ws, script, **options):
    return ws.kiln("wrap", "bash", ws.write("script.sh", script), **options)


def test_a_cmake_build_is_cached_and_summarised(project):
    assert bash(project, BUILD).stderr == "kiln: 2 calls (2 compile): 0 hits, 2 built, 0 passed on, 0 failed\n"
    shutil.rmtree(project.dir / "build")
    assert "2 hits, 0 built, 0 passed on, 0 failed; the hits saved about" in bash(project, BUILD).stderr
    assert bash(project, BUILD).stderr.startswith("kiln: no call reached kiln. Either nothing had to be compiled")
    assert sorted(path.name for path in project.dir.iterdir()) == ["CMakeLists.txt", "a.c", "b.c", "build", "script.sh"]


def test_the_build_folder_still_works_without_it(project):
    bash(project, BUILD)
    shutil.rmtree(project.cache)
    project.write("a.c", "int changed;\n")
    project.write("CMakeLists.txt", CMAKE + "\n")
    project.run("cmake", "--build", "build")
    assert b"changed" in (project.dir / "build/libp.a").read_bytes()


def test_the_first_real_error_is_neither_a_probe_nor_one_that_a_retry_cured(project):
    project.write("CMakeLists.txt", CMAKE + "include(CheckIncludeFile)\ncheck_include_file(absent.h HAS)\n")
    project.write("cured.c", "int c = VALUE;\n")
    project.write("b.c", "int b = undeclared;\n")
    retry = f"{LAUNCHER} gcc -c cured.c || {LAUNCHER} gcc -DVALUE=1 -c cured.c\n"
    last = bash(project, retry + BUILD, status=1).stderr.splitlines()[-1]
    assert last.startswith("kiln: first error: compile b.c.o: ") and "b.c:1:9: error:" in last
    assert "not in a call that kiln saw" in bash(project, retry + "exit 3", status=3).stderr


def test_what_was_passed_on_is_grouped_by_its_reason(project):
    project.write("CMakeLists.txt", CMAKE + "target_compile_options(p PRIVATE -march=native)\n")
    said = bash(project, BUILD, KILN_CALL_LOG=project.root / "calls").stderr
    assert "kiln: passed on: compile a.c.o and 1 more: -march=native depends on the machine" in said
    calls = [json.loads(line) for line in (project.root / "calls").read_text().splitlines()]
    assert [call["outcome"] for call in calls if call["subject"].endswith("/b.c.o")] == ["passed_on"]


def test_a_users_launcher_stays(project):
    mine = project.write("mine", '#!/bin/sh\necho mine ran\nexec "$@"\n', executable=True)
    result = bash(project, BUILD, CMAKE_C_COMPILER_LAUNCHER=mine)
    assert result.stdout.count("mine ran") == 2
    assert f"CMAKE_C_COMPILER_LAUNCHER was left as you set it: {mine}" in result.stderr


@pytest.mark.parametrize("option, expected", [("", LAUNCHER), ("-DCMAKE_ASC_COMPILER_LAUNCHER=mine", "mine"),
                                              ("-C mine.cmake", "mine")])
def test_a_launcher_that_cmake_does_not_read_from_the_environment_is_set(ws, option, expected):
    ws.write("mine.cmake", 'set(CMAKE_ASC_COMPILER_LAUNCHER mine CACHE STRING "")\n')
    ws.write("CMakeLists.txt", 'cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\n'
             'message(STATUS "<${CMAKE_ASC_COMPILER_LAUNCHER}>")\n')
    assert f"<{expected}>" in ws.kiln("wrap", "cmake", "-B", "build", *option.split()).stdout


@pytest.mark.parametrize("line", ["--version", "-E echo a", "-DX=1 -P say.cmake", "--build", "--help-command-list"])
def test_cmakes_other_modes_are_unchanged(ws, line):
    ws.write("say.cmake", 'message(STATUS "${X} ${CMAKE_ARGC}")\n')
    plain, wrapped = (ws.run(*before, "cmake", *line.split(), status=None) for before in ([], [KILN, "wrap"]))
    assert (wrapped.returncode, wrapped.stdout) == (plain.returncode, plain.stdout)


def test_cmake_gets_the_variables_as_they_were(ws):
    ws.write("say.cmake", 'message(STATUS "$ENV{next} $ENV{word} $ENV{folder}")\n')
    assert ws.kiln("wrap", "cmake", "-P", "say.cmake", next="a", word="b", folder="c").stdout == "-- a b c\n"


def test_a_cmake_that_looks_on_path_in_turn_is_not_run_for_ever(ws):
    shim = ws.write("shims/cmake", '#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed s/shims//); command -v cmake)" "$@"\n', executable=True)
    assert "cmake version" in ws.kiln("wrap", "cmake", "--version", PATH=f"{shim.parent}:{ws.env['PATH']}").stdout


FIND = "readlink -f $(command -v opc) $(command -v asc_opc)"


@pytest.mark.parametrize("script", [
    FIND, f"source setenv.bash; {FIND}", f"main() {{ . setenv.bash; sh -c '{FIND}'; }}; main",
    f"set -eu; PATH=$PWD/vendor:/usr/bin:/bin; (timeout 60 sh -c '{FIND}')",
    f"sh -c 'PATH=$PWD/vendor:$PATH bash -c \"$0\"' '{FIND}'", f"{KILN} wrap bash -c 'source setenv.bash; {FIND}'"],
    ids=["plain", "sourced", "in a function", "replaced", "from another shell", "nested"])
def test_kiln_stays_ahead_of_the_vendors_folder(ws, script):
    for name in ("opc", "asc_opc"):
        ws.write(f"vendor/{name}", "#!/bin/sh\n", executable=True)
    ws.write("setenv.bash", "export PATH=$PWD/vendor:$PATH\n")
    assert bash(ws, script).stdout.split() == [str(KILN.resolve())] * 2


def test_a_script_behaves_as_it_would_have(ws):
    script = ws.write("script.sh", """set -ux
false | true; echo "${PIPESTATUS[*]} $? $LINENO"
true last; echo "$_"
[[ abc =~ b(c) ]]; (exit 3); echo "$? ${BASH_REMATCH[1]}"
inner() { echo inner; }
outer() { trap 'echo cleaned up' RETURN; inner; echo outer; }
outer
unset PATH; echo "${PATH-unset}" "$#"
""")
    plain, wrapped = (ws.run(*before, "bash", script, "a") for before in ([], [KILN, "wrap"]))
    assert wrapped.stdout == plain.stdout
    assert sorted(wrapped.stderr.splitlines()[:-1]) == sorted(plain.stderr.splitlines())


def test_a_users_bash_env_is_read_and_its_trap_stays(ws):
    ws.write("my env", "MINE=read; PATH=/nowhere:$PATH; trap 'SEEN=trapped' DEBUG\n")
    said = bash(ws, f'echo "$MINE $SEEN"; {FIND}', BASH_ENV="$FOLDER/my env", FOLDER=ws.dir).stdout
    assert said.split() == ["read", "trapped", *[str(KILN.resolve())] * 2]


def test_arguments_input_and_status_are_the_commands(ws):
    script = ws.write("no-first-line", 'cat; printf "<%s>" "$@"; exit 7\n', executable=True)
    result = subprocess.run([KILN, "wrap", "--", script, "--help", "a b", "", "$x"], input="in", env=ws.env, text=True,
                            capture_output=True)
    assert (result.returncode, result.stdout) == (7, "in<--help><a b><><$x>")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
@pytest.mark.parametrize("handles", [True, False])
def test_a_signal_reaches_the_command_whose_ending_is_kilns(ws, ending, handles):
    handler = "lambda number, _: sys.exit(100 + number)" if handles else "signal.SIG_DFL"
    program = f"import signal, sys, time; signal.signal({int(ending)}, {handler}); open('up', 'w'); time.sleep(200)"
    (ws.root / "tmp").mkdir()
    process = subprocess.Popen([KILN, "wrap", "python3", "-c", program], cwd=ws.dir,
                               env={**ws.env, "TMPDIR": str(ws.root / "tmp")})
    wait_until((ws.dir / "up").exists)
    process.send_signal(ending)
    assert process.wait(timeout=60) == (100 + ending if handles else -ending)
    assert os.listdir(ws.root / "tmp") == []


def test_it_works_with_no_folder_for_the_cache(ws):
    for env in ({"KILN_CACHE_DIR": ws.write("file") / "cache"}, {"KILN_CACHE_DIR": None, "HOME": None, "XDG_CACHE_HOME": None}):
        assert bash(ws, FIND, **env).stdout.split() == [str(KILN.resolve())] * 2


def test_a_profile_folder_adds_to_what_is_set(ws):
    ws.write("profiles/wrap/mine.yaml", "programs: [gcc]\nlaunchers: [MY_LAUNCHER]\n")
    ws.write("a.c", "int a;\n")
    result = bash(ws, 'gcc -c a.c; echo "$MY_LAUNCHER"', KILN_PROFILE_PATH="profiles")
    assert result.stdout == f"{LAUNCHER}\n" and "1 call (1 compile): 0 hits, 1 built" in result.stderr
    ws.write("profiles/wrap/mine.yaml", "programs: [../gcc]\n")
    assert "mine.yaml:1:12" in bash(ws, "", KILN_PROFILE_PATH="profiles", status=2).stderr


def test_bad_usage_is_explained(ws):
    assert "Usage: kiln wrap" in ws.kiln("wrap", status=2).stderr
    assert "Usage: kiln wrap" in ws.kiln("wrap", "--jobs", "make", status=2).stderr
    assert "Usage: kiln wrap" in ws.kiln("wrap", "--help").stdout
    assert "cannot find 'no-such-build'" in ws.kiln("wrap", "no-such-build", status=127).stderr
    assert "set variables before" in ws.kiln("wrap", "CC=gcc", "make", status=127).stderr
    assert "not executable" in ws.kiln("wrap", ws.write("build.sh"), status=126).stderr
