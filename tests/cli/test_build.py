"""`kiln build` and `kiln plan` on the host: results, failures, retries and interruptions."""
import ctypes
import json
import os
import pty
import signal
import subprocess

import pytest
from fake_compiler import FakeCompiler, is_running
from host_kernels import call, kernel, one_kernel, published, source
from workspace import KILN, REPO

RETRY_PROFILE = """
name: host
retry:
  - {name: range, match: out of range, hint: too far, try: [{add: -DFIRST}, {add: -DCURE, drop: -g}]}
ladders: {default: [{add: -DLADDER}]}
notable: [look here]
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_key_gets_its_own_entry(ws, compiler):
    one_kernel(ws, "TILING_KEY_VAR * SCALE", tiling_keys=[1, "0x10", "7UL"], defines={"SCALE": 3})
    assert ws.kiln("build", CXX=compiler).stdout == "kiln-out/host/K.so\n"
    assert [call(ws, f"K_{key}") for key in (1, 16, 7)] == [3, 48, 21]


def test_the_example_gives_the_right_numbers(ws):
    example = REPO / "examples/activations"
    ws.kiln("build", example)
    ws.run("g++", "-std=c++17", example / "check.cpp", "-ldl", "-o", "check")
    assert ws.run("./check", ws.out / "host/Activation.so").stdout.count(": right") == 3


@pytest.mark.parametrize("keys", [1, 4])
def test_defines_reach_the_compiler_intact(ws, keys):
    text = '"a b \\"q\\" \'s\' $HOME ${x} $$ `id` ; é"'
    ws.write("k.cpp", '#include <stddef.h>\nextern "C" const char* k() { return TEXT ALSO; }')
    ws.project(kernel(defines={"TEXT": text}, options=['-DALSO=" ${y}"'], tiling_keys=list(range(keys))), socs=["host"])
    ws.kiln("build")
    assert call(ws, returns=ctypes.c_char_p).decode() == 'a b "q" \'s\' $HOME ${x} $$ `id` ; é ${y}'


def test_odd_paths_stay_paths(ws):
    ws.write("in c/$h#.h", "#define V 5\n")
    ws.write("-k $x.cpp", source("V", '#include "$h#.h"'))
    ws.project(kernel(source="-k $x.cpp", include_dirs=["in c"]), socs=["host"])
    ws.kiln("build", "-o", "o ut")
    assert "0 jobs ran" in ws.kiln("build").stderr
    ws.write("in c/$h#.h", "#define V 6\n")
    ws.kiln("build")
    assert call(ws) == 6


def test_the_sanitizer_switch_finds_real_faults_and_shares_no_object_with_a_plain_build(ws):
    ws.write("k.cpp", 'extern "C" int k(int* p, int i) { return (1 << i) + p[i]; }')
    ws.write("main.cpp", 'extern "C" int K_0(int*, int); int main() { return K_0(new int[32], 32); }')
    ws.project(kernel(), socs=["host"])
    ws.kiln("build")
    ws.project(kernel(sanitizer=True), socs=["host"])
    assert "2 jobs ran" in ws.kiln("build").stderr
    ws.run("g++", "-fsanitize=address,undefined", "main.cpp", ws.out / "host/K.so", "-o", "main")
    said = ws.run("./main", status=1).stderr
    assert "heap-buffer-overflow" in said and "shift exponent 32" in said
    ws.project(kernel(), socs=["host"])
    assert "0 jobs ran" in ws.kiln("build").stderr


def test_a_failure_ends_with_its_cause_however_many_warnings_came_before(ws):
    fake = FakeCompiler(ws)
    one_kernel(ws, before="#if TILING_KEY_VAR == 0\n#error the real cause\n#endif", tiling_keys=list(range(16)))
    fake.script(*({"when": [f"-Dk=K_{key}"], "sleep": 0.3, "text": f"noise {key}\n", "times": 2000} for key in range(1, 16)))
    ending = ws.kiln("build", "-j16", status=1).stderr.splitlines()[-6:]
    assert "kiln: error: K (host): compile key 0 failed" in ending
    assert any("error: #error the real cause" in line for line in ending)
    assert "the real cause" in ws.run("sh", "-c", ending[-1], cwd="/", status=1).stderr
    assert not published(ws.out)


def test_an_error_is_found_in_the_middle_of_endless_output(ws):
    noise = {"text": "k.cpp:1:1: warning: " + "w" * 200 + "\n", "times": 30000}
    FakeCompiler(ws).script(noise, {"text": "k.cpp:3:1: error: buried\n"}, {**noise, "exit": 1})
    one_kernel(ws)
    said = ws.kiln("build", status=1).stderr
    assert "k.cpp:3:1: error: buried" in said.splitlines()[-3] and len(said) < 5 << 20


def test_a_failed_link_ends_with_the_linkers_own_words(ws):
    one_kernel(ws, options=["-lnowhere"])
    assert "cannot find -lnowhere" in ws.kiln("build", status=1).stderr.splitlines()[-3]


def test_an_entry_that_the_source_lacks_draws_a_warning(ws):
    one_kernel(ws, entry="misspelt")
    assert "K_0" in ws.kiln("build").stderr.split("warning")[1]
    one_kernel(ws)
    assert "warning" not in ws.kiln("build").stderr


def test_keep_going_builds_the_other_kernels(ws):
    ws.write("bad.cpp", "int broken(")
    ws.write("k.cpp", source("1"))
    ws.project(kernel("Bad", source="bad.cpp"), kernel("Good"), socs=["host"])
    ws.kiln("build", "-j1", status=1)
    assert not published(ws.out)
    ws.kiln("build", "-j1", "-k", status=1)
    assert list(published(ws.out)) == ["host/Good.so"]


def test_a_failed_build_leaves_the_last_good_binary(ws):
    one_kernel(ws, "1")
    ws.kiln("build")
    one_kernel(ws, "oops")
    ws.kiln("build", status=1)
    assert call(ws) == 1


@pytest.mark.parametrize("rule", [{}, {"half_output": ""}])
def test_success_with_no_output_is_a_failure(ws, rule):
    FakeCompiler(ws).script({**rule, "text": "tool: error: cannot find its home\n", "exit": 0})
    one_kernel(ws)
    said = ws.kiln("build", status=1).stderr
    assert "K_0.o is missing or empty: tool: error: cannot find its home" in said


def test_a_warning_is_shown_once_for_all_variants(ws):
    one_kernel(ws, "0", 'extern "C" long k();\nstatic int spare;', tiling_keys=[1, 2, 3], options=["-Wall"])
    for _ in ("cold", "warm"):
        assert ws.kiln("build").stderr.count("-Wunused-variable") == 1


def test_a_misspelt_kernel_is_an_error(ws):
    one_kernel(ws, name="AddCustom")
    assert "did you mean 'AddCustom'?" in ws.kiln("build", "--kernel", "AddCustm", status=2).stderr


def test_with_no_soc_the_choices_are_listed(ws):
    ws.write("k.cpp", source("1"))
    ws.project(kernel())
    said = ws.kiln("build", status=2).stderr
    assert "Ascend910B" in said and "host" in said and not ws.out.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_the_children_and_leaves_no_partial_output(ws, number):
    fake = FakeCompiler(ws)
    child = ws.root / "child"
    fake.script({"half_output": "half", "child": str(child), "sleep": 600})
    one_kernel(ws)
    build = subprocess.Popen([KILN, "build"], cwd=ws.dir, env=ws.env, stderr=subprocess.PIPE)
    fake.wait_for_compiles(1)
    while not list(ws.out.rglob(".tmp*.o")):
        assert build.poll() is None
    build.send_signal(number)
    assert build.wait(60) == -number
    assert not is_running(fake.take_compiles()[0]["pid"]) and not is_running(child.read_text())
    assert [p for p in ws.out.rglob("*") if p.is_file()] == []


def test_a_hanging_compiler_is_ended_with_its_children(ws):
    child = ws.root / "child"
    FakeCompiler(ws).script({"child": str(child), "sleep": 600})
    one_kernel(ws, timeout=3)
    assert "time limit of 3 s" in ws.kiln("build", status=1).stderr
    assert not is_running(child.read_text())


def test_a_crash_is_called_one_and_keeps_a_reproducer(ws):
    fake = FakeCompiler(ws)
    fake.script({"text": "*** stack smashing detected ***: terminated\n", "signal": signal.SIGABRT})
    one_kernel(ws)
    said = ws.kiln("build", status=1).stderr
    assert "compiler crash" in said and "memory" not in said
    assert "K_0" in next(ws.out.rglob("*.crash.i")).read_text()
    assert "stack smashing" in ws.run(next(ws.out.rglob("*.crash.sh")), status=None).stderr


def test_a_rejected_flag_is_traced_to_its_profile_and_the_advice_drops_it(ws):
    ws.write("site/a.yaml", "name: host\nflags:\n  compile: [-fno-such-flag]\n")
    one_kernel(ws)
    said = ws.kiln("build", status=1, KILN_PROFILE_PATH="site").stderr
    assert "'-fno-such-flag' comes from" in said and "a.yaml:3:13" in said and "the tool is" in said
    ws.write("mine/fix.yaml", next(line for line in said.splitlines() if "drop:" in line).split("PATH: ")[1])
    ws.kiln("build", KILN_PROFILE_PATH="mine:site")


class TestRetries:
    @pytest.fixture(autouse=True)
    def set_up(self, ws):
        ws.env["KILN_PROFILE_PATH"] = str(ws.write("profiles/host.yaml", RETRY_PROFILE).parent)
        self.fake = FakeCompiler(ws)

    def test_a_cure_is_reported_and_the_next_build_is_one_hit_that_repeats_the_notice(self, ws):
        self.fake.script({"text": "error: out of range\n", "exit": 1, "unless": ["-DCURE"]})
        one_kernel(ws, options=["-g"])
        for attempts in (3, 0):
            said = ws.kiln("build").stderr
            assert "added -DFIRST -DCURE; removed -g; debug information is lost" in said
            assert len(self.fake.take_compiles()) == attempts
        one_kernel(ws, options=["-g"], retry="never")
        assert "too far" in ws.kiln("build", status=1).stderr
        assert len(self.fake.take_compiles()) == 1

    @pytest.mark.parametrize("mode, attempts", [("auto", 1), ("always", 2)])
    def test_an_error_in_the_source_is_retried_only_on_request(self, ws, mode, attempts):
        one_kernel(ws, "oops", retry=mode)
        for _ in ("failures are", "not cached"):
            ws.kiln("build", status=1)
            assert len(self.fake.take_compiles()) == attempts

    def test_a_notable_warning_is_repeated_at_the_end(self, ws):
        one_kernel(ws, before="#warning look here")
        assert "look here" in ws.kiln("build").stderr.splitlines()[-2]


def test_a_terminal_gets_one_status_line(ws):
    one_kernel(ws, tiling_keys=[1, 2])
    ours, theirs = pty.openpty()
    subprocess.run([KILN, "build"], cwd=ws.dir, env={**ws.env, "TERM": "xterm"}, stderr=theirs, check=True)
    shown = os.read(ours, 65536).decode()
    assert "\r[3/3] K (host): link\033[K" in shown and "link\r\n" not in shown
    assert "[3/3] K (host): link\n" in ws.kiln("build", "--cache", "disable").stderr
    assert ws.kiln("build", KILN_LOG="error").stderr == ""


def test_a_plan_names_each_flags_origin_and_builds_nothing(ws):
    fake = FakeCompiler(ws)
    ws.write("k.cpp", source("1"))
    ws.write("kiln.yaml", "socs: host\nkernels:\n- name: K\n  source: k.cpp\n  options: [-Wall]\n")
    compile_step, link = json.loads(ws.kiln("plan", "--json").stdout)["steps"]
    origins = dict(zip(compile_step["command"], compile_step["origins"]))
    assert origins["-Wall"] == "kiln.yaml:5:13" and "toolchains/host.yaml:" in origins["-O2"]
    assert link["inputs"] == compile_step["outputs"]
    assert "kiln.yaml:5: -Wall" in ws.kiln("plan").stdout
    assert fake.take_calls() == [] and not ws.out.exists()


@pytest.mark.parametrize("arguments", [[], ["biuld"], ["build", "--nope"], ["build", "-j", "x"], ["build", "absent.yaml"]])
def test_bad_usage_has_status_2(ws, arguments):
    result = ws.kiln(*arguments, status=2)
    assert result.stderr and not result.stdout
