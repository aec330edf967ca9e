"""How a newcomer is led: `kiln new`, the help, and what is said of a slip."""
import ctypes
import json
import shlex
import struct

import pytest
from host_kernels import one_kernel
from manual import all_commands
from standin import Binary
from workspace import BUILD, KILN


def test_a_new_project_for_the_host_builds_and_runs(ws):
    assert "cd 'a b/c' && kiln build" in ws.kiln("new", "a b/c").stdout
    folder = ws.dir / "a b/c"
    assert ws.kiln("build", "-q", cwd=folder).stderr == ""
    ws.run("c++", "main.cpp", "kiln-out/host/Scale.so", "-o", "main", cwd=folder)
    assert ws.run("./main", cwd=folder).stdout == "key 1: 2 4 6\nkey 2: 4 8 12\n"


@pytest.mark.parametrize("toolkit", ["8.1", "9.1"], indirect=True)
def test_a_new_project_for_ascend_computes(ws, toolkit):
    ws.kiln("new", ".", "--soc", "310p,Ascend310P3")
    assert (ws.dir / "kiln.yaml").read_text().startswith("socs: [Ascend310P]\n")
    assert ws.kiln("build", "-q").stderr == ""
    [sidecar] = [file for file in ws.out.glob("ascend310p/*.json") if '"int32"' in file.read_text()]
    x, y = (ctypes.c_int32 * 3)(1, 2, 3), (ctypes.c_int32 * 3)()
    for key in (1, 2):
        Binary(sidecar.with_suffix(".o")).launch(f"{sidecar.stem}_{key}", x, y, 0, struct.pack("<I28x", 2), 0)
    assert list(y) == [4, 8, 0]


def test_a_new_project_can_be_planned_for_every_chip(ws, toolkit):
    chips = [line.split()[0] for line in ws.kiln("socs").stdout.splitlines() if line.split()[1] == "bisheng"]
    ws.kiln("new", ".", "--soc", ",".join(chips))
    plan = ws.kiln("plan", "--json", "-q")
    assert plan.stderr == "" and {binary["soc"] for binary in json.loads(plan.stdout)["binaries"]} == set(chips)


@pytest.mark.parametrize("arguments, cause", [
    ("", "name the project's folder"), ("x --soc hots", "did you mean 'host'?"),
    ("x --soc host,910B", "start a project for each"), (".", "scale.cpp already exists"), ("scale.cpp", "is a file")])
def test_new_refuses_and_writes_nothing(ws, arguments, cause):
    mine = ws.write("scale.cpp", "mine")
    assert cause in ws.kiln("new", *arguments.split(), status=2).stderr
    assert list(ws.dir.iterdir()) == [mine] and mine.read_text() == "mine"


def test_a_toolchain_of_ones_own_brings_its_template(ws):
    ws.env["KILN_PROFILE_PATH"] = str(ws.write("p/chip.yaml", "name: chip\ntoolchain: mine\n").parent)
    assert "templates/mine/kiln.yaml" in ws.kiln("new", "x", "--soc", "chip", status=2).stderr
    ws.write("p/templates/mine/kiln.yaml", "kernels: []\n")
    ws.write("p/templates/mine/src/k.c", "int k;\n")
    ws.kiln("new", "x", "--soc", "chip")
    assert (ws.dir / "x/kiln.yaml").read_text() == "socs: [chip]\nkernels: []\n" and (ws.dir / "x/src/k.c").exists()


def test_each_command_has_help_with_an_example_that_uses_real_options(ws):
    commands = all_commands(ws)
    assert len(commands) > 20
    for words, text in commands.items():
        assert ws.kiln(*words, "--help").stdout == text
        assert " ".join(("kiln", *words)) in text.partition("\nExample:\n")[2], words
        for line in text.partition("\nExample:\n")[2].splitlines():
            used = shlex.split(line.partition("|")[0].partition("&&")[0])
            if words and tuple(used[1:len(words) + 1]) == words and "Options:" in text and "Subcommands:" not in text:
                assert all(word in text.partition("Example:")[0] for word in used if word.startswith("-")), line


@pytest.mark.parametrize("line, advice", [
    ("biuld", "did you mean 'build'?"),
    ("doc", "did you mean 'doctor'?"),
    ("stats", "did you mean 'kiln cache stats'?"),
    ("version", "did you mean 'kiln --version'?"),
    ("--verison", "did you mean '--version'?"),
    ("cache stat", "did you mean 'stats'?"),
    ("cache nonesuch", "expected one of: stats, trim,"),
    ("cache trim --maxsize 1G", "did you mean '--max-size'?"),
    ("cache --json", "'kiln cache stats'"),
    ("cache stats --jsno", "did you mean '--json'?"),
    ("help biuld", "did you mean 'build'?"),
    ("help cache trmi", "did you mean 'trim'?"),
    ("help build more", "no use for 'more'"),
    ("build --sco host", "did you mean '--soc'?"),
    ("build . --sco=host", "did you mean '--soc'?"),
    ("build -soc host", "did you mean '--soc'?"),
    ("build --keep", "did you mean '--keep-going'?"),
    ("build --ninja x", "it goes after 'kiln plan'"),
    ("build --zzzzzz", "see 'kiln help build'"),
    ("build -j x", "see 'kiln help build'"),
    ("build . --soc host 910B", "put commas between them"),
    ("--soc host build", "'kiln build'"),
    ("build --cache forse", "did you mean 'force'?"),
    ("build --runner slrum", "did you mean 'slurm'?"),
    ("build --toolchain hsot", "did you mean 'host'?"),
    ("plan --compile_commands x", "did you mean '--compile-commands'?"),
    ("doctor --tolchain host", "did you mean '--toolchain'?"),
    ("init --froce", "did you mean '--force'?"),
    ("completion zhs", "did you mean 'zsh'?"),
    ("cc --show-stat", "did you mean '--show-stats'?"),
    ("wrap --hlep", "did you mean '--help'?"),
    ("build kiln.yml", "did you mean 'kiln.yaml'?"),
    ("build K", "did you mean '--kernel K'?"),
    ("plan host", "did you mean '--soc host'?"),
    ("build ./k.cpp", "did you mean '--kernel K'?"),
    ("explain other.asc", "list it in a kiln.yaml"),
    ("build -O3", "go under 'options'"),
    ("build -std=c++20", "go under 'options'"),
    ("build -march=native", "go under 'options'"),
    ("build -layot opp", "did you mean '--layout'?"),
    ("build --soc host no/kiln.yaml", "nor a folder\n"),
    ("build -layout opp", "did you mean '--layout'?"),
    ("build --soc host tiny", "put commas between them"),
    ("new other 910B", "did you mean '--soc 910B'?"),
    ("clean", "'kiln cache clear'"),
    ("cc -c k.cpp", "name the compiler first"),
    ("build --layout opp", "leave --layout out"),
])
def test_a_slip_gets_advice(ws, line, advice):
    one_kernel(ws)
    result = ws.kiln(*line.split(), status=2)
    assert advice in result.stderr and result.stdout == ""


def test_a_launcher_line_without_its_compiler_leaves_the_cache_alone(ws):
    one_kernel(ws)
    ws.kiln("build")
    ws.kiln("cc", "-C", "k.cpp", status=2)
    assert "0 jobs ran" in ws.kiln("build").stderr


def test_output_that_cannot_be_written_is_an_error(ws):
    one_kernel(ws)
    assert "cannot write the standard output" in ws.run("sh", "-c", '"$0" plan --json > /dev/full', KILN, status=1).stderr


def test_a_project_file_with_the_other_ending_is_pointed_out(ws):
    one_kernel(ws)
    (ws.dir / "kiln.yaml").rename(ws.dir / "kiln.yml")
    assert "'kiln.yml'?\nnote: give kiln its name as an argument, or rename it" in ws.kiln("build", status=2).stderr
    ws.kiln("build", "kiln.yml")


@pytest.mark.parametrize("command", [["build", "-q"], ["plan"], ["wrap", "true"]])
def test_a_misspelt_variable_draws_a_warning_and_another_does_not(ws, command):
    one_kernel(ws)
    said = ws.kiln(*command, KILN_CACHE_MDOE="disable", kiln_jobs="1", KILN_OPT="-O1", KILN_LOG="info").stderr
    assert [line for line in said.splitlines() if "warning" in line] == [
        "kiln: warning: kiln has no variable KILN_CACHE_MDOE; did you mean KILN_CACHE_MODE?",
        "kiln: warning: kiln has no variable kiln_jobs; did you mean KILN_JOBS?"]


def test_a_wrong_variable_or_entry_is_named(ws):
    assert "did you mean 'compare'" in ws.kiln("wrap", "touch", "ran", status=2, KILN_OPC="comapre").stderr
    assert not (ws.dir / "ran").exists()
    one_kernel(ws, tiling_keys=[1, 2], entry="other")
    assert "chip, which does not exist" in ws.kiln("build", "--soc", "tiny", status=2, KILN_PROFILE_PATH="chip").stderr
    assert "check 'entry'" in ws.kiln("build", status=1).stderr


@pytest.mark.parametrize("name", ["nonesuch", "storage-fil", "storage-file", "gnu", "npu-smi"])
def test_only_toolchains_are_offered_as_toolchains(ws, name):
    one_kernel(ws)
    assert ws.kiln("build", "--toolchain", name, status=2).stderr.endswith(
        "; expected one of: bisheng, ccec, cpu-debug, host\n")


def test_a_profile_that_names_something_else_as_a_toolchain_draws_a_warning(ws):
    one_kernel(ws)
    ws.write("p/host.yaml", "name: host\ntoolchains: {cce: {}, codec: {}, bisheng: {}}\n")
    said = ws.kiln("plan", KILN_PROFILE_PATH="p").stderr
    assert "no toolchain 'cce', so this has no effect; did you mean 'ccec'?" in said
    assert "no toolchain 'codec'" in said and "'bisheng'" not in said


def test_a_plugin_is_suggested_only_where_it_would_serve(ws):
    ws.env["KILN_PLUGIN_PATH"] = str(BUILD / "tests/plugins")
    for name, advice in (("pda", "did you mean 'pad'?"), ("hots", "expected one of: pad")):
        one_kernel(ws, after_link=[{"plugin": name}])
        assert advice in ws.kiln("build", status=2).stderr
    one_kernel(ws)
    assert "bisheng" not in ws.kiln("build", status=2, KILN_REMOTE_CACHE=f"{'z' * 20}://127.0.0.1").stderr


def test_the_advice_for_a_source_file_works(ws):
    ws.write("src/x.cpp", 'extern "C" void x() {}\n')
    said = ws.kiln("build", "src/x.cpp", status=2).stderr
    ws.write("kiln.yaml", "".join(line for line in said.splitlines(keepends=True) if line.startswith("  ")))
    assert ws.kiln("build").stdout == "kiln-out/host/x.so\n"


@pytest.mark.parametrize("command", ["build", "plan", "explain"])
def test_a_folder_with_no_project_says_what_to_do(ws, command):
    said = ws.kiln(command, status=2).stderr
    assert f"no kiln.yaml in {ws.dir}\n" in said and "kiln new" in said and "kiln init" in said
    ws.write("hello/src/kiln.yml")
    ws.write("hello/kiln.yaml")
    assert f"there is one in {ws.dir}/hello;" in ws.kiln(command, status=2).stderr
    said = ws.kiln(command, "hello/src", status=2).stderr
    assert f"there is one in {ws.dir}/hello;" in said and "did you mean 'hello/src/kiln.yml'?" in said
    assert "did you mean 'hello'?" in ws.kiln(command, "helo", status=2).stderr
