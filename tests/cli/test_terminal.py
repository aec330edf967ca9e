"""What a build shows: colours, the status line, counts and shared errors; and -q and -D."""
import json
import re

import pytest
from ascend import add_custom
from fake_compiler import FakeCompiler
from host_kernels import call, kernel, one_kernel, published, source
from terminal import COLOUR, on_terminal
from workspace import KILN

both_compilers = pytest.mark.parametrize("compiler", ["g++", "clang++"])
WARNS = f"static int spare;  // {'long ' * 40}\n#warning look"


def has_coloured_caret(shown):
    """kiln colours only labels, so this colour is the compiler's."""
    return re.search(r"\033\[[\d;]+m(\033\[K)? *\^", shown) is not None


@both_compilers
def test_a_terminal_gets_the_compilers_colours_and_the_report_does_not(ws, compiler):
    one_kernel(ws, "oops")
    shown = on_terminal(ws, KILN, "build", "--report", "report.json", status=1, CXX=compiler)
    assert has_coloured_caret(shown) and "kiln: \033[1;31merror:\033[0m K (host)" in shown
    coloured = json.loads((ws.dir / "report.json").read_text())["failures"]
    assert "\033" not in ws.kiln("build", "--report", "report.json", status=1, CXX=compiler).stderr
    assert coloured == json.loads((ws.dir / "report.json").read_text())["failures"]


@pytest.mark.parametrize("variables", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colours_can_be_turned_off(ws, variables):
    one_kernel(ws, "oops")
    for arguments, status in ((["build"], 1), (["biuld"], 2), (["doctor", "--soc", "host"], 0)):
        assert COLOUR.search(on_terminal(ws, KILN, *arguments, status=status))
        assert not COLOUR.search(on_terminal(ws, KILN, *arguments, status=status, **variables))


@both_compilers
def test_a_build_on_a_terminal_stores_what_a_piped_one_does(ws, compiler):
    one_kernel(ws, before=WARNS, tiling_keys=[1, 2], options=["-Wall", "-g"])
    ws.env.update(CXX=compiler, COLUMNS="40", TERM="xterm")

    def piped(**env):
        said = ws.kiln("build", "-j1", "--depfile", ws.root / "read.d", **env).stderr
        messages = [line for line in said.splitlines() if not re.match(r"\[|kiln: |.* printed:$", line)]
        return messages, (ws.root / "read.d").read_text(), published(ws.out)

    expected = piped(KILN_CACHE_DIR=ws.root / "other")
    assert has_coloured_caret(on_terminal(ws, KILN, "build", "-j1"))
    assert "0 jobs ran" in ws.kiln("build").stderr
    assert piped() == expected and any("-Wunused-variable" in line for line in expected[0])
    assert "0 jobs ran" in on_terminal(ws, KILN, "build", KILN_CACHE_DIR=ws.root / "other")


def test_a_build_log_has_no_colours(ws, toolkit):
    add_custom(ws, body="int spare;", options=["-Wall"])
    logs = ws.root / "logs"
    assert has_coloured_caret(on_terminal(ws, KILN, "build", "--soc", "910B", ASCENDC_BUILD_LOG_DIR=logs))
    [log] = logs.rglob("*.log")
    assert "unused variable" in log.read_text() and "\033" not in log.read_text()


def test_the_status_line_counts_the_time_down_and_fits_the_window(ws):
    FakeCompiler(ws).script({"sleep": 1.5})
    one_kernel(ws, name="K" * 50, tiling_keys=[1, 2])
    first, again = (re.findall(r"\r([^\r\n]+)\033\[K", on_terminal(ws, KILN, "build", "-j1", "--cache", "force", columns=50))
                    for _ in range(2))
    assert max(map(len, first)) == 49
    # The first build learns from its first compile, and the next from the build before.
    assert first[0].startswith("[0/3] K") and any(re.match(r"\[1/3, \d+ s left\] K", line) for line in first)
    left = [int(match[1]) for line in again if (match := re.match(r"\[0/3, (\d+) s left\]", line))]
    assert left[0] >= 3 and left[-1] < left[0]


def test_the_counter_agrees_with_the_summary_and_the_report(ws, toolkit):
    add_custom(ws, "1 2")
    said = ws.kiln("build", "--soc", "910B,310P", "--report", "report.json").stderr
    jobs = len(json.loads((ws.dir / "report.json").read_text())["jobs"])
    assert re.findall(r"^\[(\d+)/", said, re.M) == [str(count + 1) for count in range(jobs)]
    assert f"[{jobs}/{jobs}]" in said and f"{jobs} jobs ran, 0 cached" in said


@both_compilers
def test_an_error_that_variants_share_is_shown_once_with_their_names(ws, compiler):
    ws.write("k.cpp", source("TILING_KEY_VAR", "#if TILING_KEY_VAR == 3\n#error only three\n#endif").replace(
        "return", "\n#if TILING_KEY_VAR != 1\n  shared_typo();\n#endif\n  return"))
    ws.project(kernel(tiling_keys=[1, 2, 3, 10]), kernel("L", tiling_keys=[2]), socs=["host"])
    outputs, _, summary = ws.kiln("build", "-k", "-j1", status=1, CXX=compiler).stderr.partition("kiln: also failed: ")
    assert len(re.findall(r"error: .*shared_typo", outputs)) == len(re.findall(r"error: .*only three", outputs)) == 1
    assert summary.startswith("K (host): compile key 3: ") and summary.count("shared_typo") == 1
    assert "3 steps failed with the same error:\n  K (host): compile key 2; key 10\n  L (host): compile key 2\n" in summary


def test_quiet_shows_only_problems(ws):
    one_kernel(ws)
    assert on_terminal(ws, KILN, "build", "-q") == "" and call(ws) == 0
    one_kernel(ws, before="#warning look")
    result = ws.kiln("build", "--quiet")
    assert result.stdout == "" and "#warning look" in result.stderr and "ran" not in result.stderr
    one_kernel(ws, "oops")
    assert "compile key 0 failed" in ws.kiln("build", "-q", status=1).stderr
    assert "exclude each other" in ws.kiln("build", "-qv", status=2).stderr


@pytest.mark.parametrize("keys", [
    {}, {"defines": {"N": 1}}, {"Defines": ["N=1"]}, {"per_soc": {"host": {"defines": {"N": 1}}}},
    {"options": ["-DN=1"]}, {"options": ["-D", "N"]}, {"options": ["-UN"]}])
def test_a_macro_of_the_command_line_wins_over_the_project(ws, keys):
    one_kernel(ws, "N", **keys)
    assert ws.kiln("build", "-q", "-D", "N=7").stderr == "" and call(ws) == 7


def test_a_macros_value_is_text(ws):
    one_kernel(ws, "SUM(LIST) + BARE + EMPTY OWN + sizeof TEXT + TWICE(100)", "#define SUM(...) sum(__VA_ARGS__)\n"
               "static long sum(long a, long b) { return a + b; }", defines={"OWN": 1000})
    macros = ["-DLIST=10,20", "-D", "BARE", "--define=EMPTY=", "-D", 'TEXT="[a, ${b}]"', "-DTWICE(x)=9", "-DTWICE(x)=2*x"]
    ws.kiln("build", *macros, ".")
    assert call(ws) == 30 + 1 + 1000 + 10 + 200
    assert "--define: -DLIST=10,20" in ws.kiln("plan", *macros).stdout
    assert "'1st' is not a macro name" in ws.kiln("build", "-D1st=2", status=2).stderr


def test_an_exported_build_keeps_the_macros(ws):
    one_kernel(ws, "N")
    ws.kiln("plan", "-DN=5", "--ninja", "out/build.ninja")
    ws.run("ninja", "-Cout")
    assert call(ws) == 5
