"""Toolchains that are written in YAML alone."""
import json
import os
import shutil

import jit
import pytest
from host_kernels import call, one_kernel, published
from manual import FENCED
from steps import COMPILE, LINK, checksum, echo, jobs_run, profile, stamp, toolchain, use_profiles
from workspace import REPO

EXAMPLE = REPO / "examples/riscv"


@pytest.fixture(autouse=True)
def set_up(ws):
    use_profiles(ws)
    ws.write("k.c", '#include "v.h"\nlong k(void) { return V + KEY; }\n')
    ws.write("v.h", "#define V 10\n")
    project(ws)


def project(ws, **keys):
    ws.project({"name": "K", "source": "k.c", **keys}, socs=["chip"])


def words(ws, *args, **options):
    ws.kiln("build", *args, **options)
    return (ws.out / "chip/K.txt").read_text().splitlines()


class TestExample:
    @pytest.fixture(autouse=True)
    def example(self, ws, set_up):
        shutil.copytree(EXAMPLE, ws.dir, dirs_exist_ok=True)
        ws.env["KILN_PROFILE_PATH"] = str(ws.dir / "profiles")

    def test_it_is_short(self):
        assert sum(len(file.read_text().splitlines()) for file in (EXAMPLE / "profiles").rglob("*.yaml")) <= 30

    def test_it_runs_under_an_emulator(self, ws):
        assert jobs_run(ws) == ["compile key 1", "compile key 2", "compile key 3", "link", "link strip", "link image"]
        assert ws.run("qemu-riscv64", ws.out / "rv64/Powers.elf").stdout.split() == ["55", "385", "3025"]
        files = published(ws.out)
        assert files.keys() == {"rv64/Powers.elf", "rv64/Powers.bin"} and b"Powers_1" not in files["rv64/Powers.elf"]
        shutil.rmtree(ws.out)
        assert jobs_run(ws) == [] and published(ws.out) == files
        assert os.access(ws.out / "rv64/Powers.elf", os.X_OK)

    def test_its_rule_mends_a_link(self, ws):
        ws.project({"name": "Powers", "source": "powers.c", "tiling_keys": [2], "defines": {"NUMBER": "double"}}, socs=["rv64"])
        for _ in range(2):
            assert "link: built only after a retry that added -lgcc" in ws.kiln("build").stderr
        assert ws.run("qemu-riscv64", ws.out / "rv64/Powers.elf").stdout == "385\n"

    def test_plugins_and_doctor_know_it(self, ws):
        listed = {plugin["name"]: plugin for plugin in json.loads(ws.kiln("plugins", "--json").stdout)["plugins"]}
        assert listed["riscv"]["interfaces"] == ["YAML toolchain"] and listed["riscv"]["file"].endswith("/riscv.yaml")
        assert "gnu" not in listed
        said = ws.kiln("doctor", "--soc", "rv64").stdout
        assert "riscv64-unknown-elf-strip" in said and "the trial kernels build" in said and "0 errors, 0 warnings" in said


def test_a_header_edit_reruns_what_it_reaches_and_explain_says_so(ws):
    toolchain(ws)
    project(ws, tiling_keys=[1, 2])
    assert jobs_run(ws) == ["compile key 1", "compile key 2", "link"] and jobs_run(ws) == []
    assert (call(ws, "K_1", "chip"), call(ws, "K_2", "chip")) == (11, 12) and published(ws.out).keys() == {"chip/K.so"}
    ws.write("v.h", "#define V 20\n")
    ws.kiln("build")
    assert call(ws, "K_2", "chip") == 22 and "K (chip): compile key 1: v.h changed" in ws.kiln("explain").stdout


def test_hits_survive_moving_the_project(ws):
    toolchain(ws)
    ws.kiln("build")
    assert jobs_run(ws, cwd=shutil.copytree(ws.dir, ws.root / "moved", ignore=shutil.ignore_patterns("kiln-out"))) == []


def test_plan_names_the_line_behind_each_word_and_runs_nothing(ws):
    toolchain(ws)
    profile(ws, "chip", toolchain="mine", flags={"link": ["-s"]})
    compile_, link = json.loads(ws.kiln("plan", "--json").stdout)["steps"]
    assert compile_["command"][1:5] == ["-fPIC", "-DKEY=0", "-Dk=K_0", "-c"] and "-s" in link["command"]
    text = ws.kiln("plan").stdout
    assert "mine.yaml:4: -fPIC" in text and "chip.yaml:6: -s" in text and not ws.out.exists()


def test_lists_become_words_and_text_stays_text(ws):
    toolchain(ws, echo("${defines}", "|", "${include_dirs}", "|", "${options}", "|", "${flags.link}", "-L${folders}/lib",
                       "${cores.big}", "${values.name}", "${name} ${entry} ${soc} $$ $1", "in=${source}"),
              values={"folders": ["a b", "c"], "cores": {"big": 4}, "name": "own"})
    text = "\"$(touch x) `touch x`; ${name} it's *\""
    project(ws, defines={"TEXT": text}, include_dirs=["my headers"], options=["-Ilate", "-DLATE", "-Wall"])
    assert words(ws) == [f"-DTEXT={text}", "|", "-Imy headers", "|", "-Ilate", "-DLATE", "-Wall", "|", "-La b/lib", "-Lc/lib",
                         "4", "own", "K k chip $ $1", "in=k.c"]
    assert not (ws.dir / "x").exists()


def test_each_step_reads_what_those_before_it_left(ws):
    def cat(stage, files, output):
        return {"stage": stage, "run": ["sh", "-c", 'o=$1; shift; { echo "$0"; cat "$@"; } > "$o"', output, "${output}", files],
                "output": output}
    toolchain(ws, cat("generate", "${input}", "g"), cat("compile", "${input}", "s${key}"), cat("compile", "${input}", "o${key}"),
              cat("merge", "${inputs}", "m"), cat("link", "${input}", "K.txt"),
              {**checksum(), "stage": "describe"}, after_link=[stamp("last")])
    ws.write("k.c", "source\n")
    project(ws, tiling_keys=[1, 2])
    assert words(ws) == "K.txt m o1 s1 g source o2 s2 g source last".split()
    assert published(ws.out).keys() == {"chip/K.txt", "chip/K.sum"}
    assert (ws.out / "chip/K.sum").read_text().strip() in ws.run("sha256sum", ws.out / "chip/K.txt").stdout


def test_with_no_link_each_variant_is_a_binary(ws):
    toolchain(ws, echo("${key}", stage="compile", output="bin/${name}_${key}.txt"), after_link=[checksum()])
    project(ws, tiling_keys=[1, 2])
    ws.kiln("build")
    assert published(ws.out).keys() == {f"chip/bin/K_{key}.{suffix}" for key in (1, 2) for suffix in ("txt", "sum")}


@pytest.mark.parametrize("keys, expected", [
    ({}, ["plain", "safe"]), ({"mode": "FAST"}, ["plain", "fast", "-Ofast"]), ({"options": ["-g3"]}, ["debug"]),
    ({"sanitizer": True}, ["checked"]), ({"options": ["-sanitizer"]}, ["checked"])])
def test_conditions_choose_steps(ws, keys, expected):
    toolchain(ws, echo("plain", "${mode}", "${flags.link}", unless={"sanitizer": True, "option": "-g*"}),
              echo("checked", "${options}", when={"sanitizer": True}), echo("debug", when={"option": "-g*", "soc": "chip"}),
              conditions={"mode": ["fast", "safe"]}, values={"mode": "safe"},
              flags={"link": [{"add": "-Ofast", "when": {"mode": "fast"}}]})
    project(ws, **keys)
    assert words(ws) == expected


@pytest.mark.parametrize("keys, added", [({"sanitizer": True}, "-checked"), ({"mode": "fast"}, "-K-fast")])
def test_a_retry_knows_the_kernels_conditions(ws, keys, added):
    step = {**echo(), "run": ["sh", "-c", '[ -n "$1" ] && echo "$1" > "$0"', "${output}"]}
    edits = [{"add": "-checked", "when": {"sanitizer": True}}, {"add": "-${name}-${mode}", "when": {"mode": "fast"}}]
    toolchain(ws, step, conditions={"mode": ["fast", "safe"]}, retry={"name": "any", "try": edits})
    ws.kiln("build", status=1)
    project(ws, **keys)
    assert words(ws) == [added]


def test_the_toolkit_is_found_and_gives_tools_and_stubs(ws):
    for kit in ("a", "b"):
        ws.write(f"p/{kit}/bin/tool", (ws.dir / "p/echo").read_text(), executable=True)
        ws.write(f"p/{kit}/stub.a", kit)
    toolchain(ws, {**echo(), "run": ["tool", "${toolkit}/x", "${lib}", "${sanitizer_stubs}", "${output}"]},
              toolkit={"variable": "MY_KIT", "folders": ["/nowhere", "${UNSET}/kit", "../a"]},
              values={"lib": "${toolkit}/lib", "sanitizer_stubs": ["stub.a", "${profile_dir}/echo"]})
    a, b = ws.dir / "p/a", ws.dir / "p/b"
    assert words(ws) == [f"{a}/x", f"{a}/lib"]
    project(ws, sanitizer=True)
    assert words(ws, MY_KIT=f"{b}/") == [f"{b}/x", f"{b}/lib", f"{b}/stub.a", f"{ws.dir}/p/toolchains/echo"]
    assert "MY_KIT is '/nowhere', which is no folder" in ws.kiln("build", status=2, MY_KIT="/nowhere").stderr
    (a / "stub.a").unlink()
    assert f"the sanitizer needs {a}/stub.a" in ws.kiln("build", status=2).stderr
    shutil.rmtree(a)
    assert "set MY_KIT to its folder" in ws.kiln("doctor", "--soc", "chip", status=1).stdout
    assert "0 errors" in ws.kiln("doctor", ASCEND_HOME_PATH="/nowhere").stdout


def test_a_listed_variable_is_in_the_key(ws):
    toolchain(ws, {**echo(), "run": ["sh", "-c", 'echo "$MODE" > "$0"', "${output}"], "environment": ["MODE"]})
    assert [words(ws, MODE=mode) for mode in "aba"] == [["a"], ["b"], ["a"]] and jobs_run(ws, MODE="b") == []


def test_a_flag_that_asks_the_machine_is_never_cached(ws):
    toolchain(ws, echo("-march=native"))
    assert jobs_run(ws) == jobs_run(ws) == ["link"] and "-march=native" in ws.kiln("explain").stdout


def test_a_compile_that_read_the_toolkit_does_not_follow_it(ws):
    for kit in ("a", "b"):
        ws.write(f"../{kit}/v.h", 'static long v(void) { return __FILE__[sizeof __FILE__ - 6]; }\n#define V v()\n')
    (ws.dir / "v.h").unlink()
    toolchain(ws, toolkit={"variable": "KIT"}, flags={"compile": ["-O2", "-fPIC", "-I${toolkit}"]})
    for kit in ("a", "b"):
        ws.kiln("build", KIT=ws.root / kit)
        assert call(ws, soc="chip") == ord(kit)


@pytest.mark.parametrize("dependencies, again", [("watched", ["compile key 0"]), ("compiler", [])])
def test_a_tool_that_cannot_be_watched_is_never_stale(ws, dependencies, again):
    ws.write("p/cc", '#!/bin/sh\nexec env -i PATH="$PATH" gcc "$@"\n', executable=True)
    toolchain(ws, {**COMPILE, "run": ["p/cc", "-fPIC", *COMPILE["run"][1:]], "dependencies": dependencies}, LINK)
    for value in (10, 20):
        ws.write("v.h", f"#define V {value}\n")
        ws.kiln("build")
        assert call(ws, soc="chip") == value and jobs_run(ws) == again
    assert "gcc did not report in" in ws.kiln("explain").stdout


@pytest.mark.parametrize("dependencies", [("watched", "watched"), ("compiler", "declared")])
@pytest.mark.parametrize("tool, option, file", [("ninja", "--ninja", "build.ninja"), ("make", "--makefile", "Makefile")])
def test_an_export_follows_edits(ws, tool, option, file, dependencies):
    steps = [{**step, "dependencies": kind} for step, kind in zip((COMPILE, LINK), dependencies)]
    toolchain(ws, *steps, flags={"compile": ["-fPIC"]}, after_link=[checksum()])
    folder = ws.root / "elsewhere"
    ws.kiln("plan", option, folder / file, "--compile-commands", folder / "commands.json")
    [entry] = json.loads((folder / "commands.json").read_text())
    assert entry["file"] == str(ws.dir / "k.c") and "-DKEY=0" in entry["arguments"]
    for value in (10, 20):
        ws.write("v.h", f"#define V {value}\n")
        ws.run(tool, "-C", folder)
        assert call(ws, soc="chip") == value and os.access(ws.out / "chip/K.so", os.X_OK)
        assert (ws.out / "chip/K.sum").read_text().strip() in ws.run("sha256sum", ws.out / "chip/K.so").stdout
    assert "Finishing" not in ws.run(tool, "-C", folder).stdout


def test_the_jit_uses_it_and_outlives_its_tools(ws):
    compiler = ws.write("p/cc", '#!/bin/sh\nexec g++ "$@"\n', executable=True)
    toolchain(ws, {**COMPILE, "run": [str(compiler), *COMPILE["run"][1:]]}, LINK,
              flags={"compile": ["-fPIC", {"add": "-DMORE=100", "when": {"jit": True}}]}, after_link=[stamp("x"), checksum()])
    request = ["soc=chip", 'text=extern "C" int run(int x) { return x * FACTOR + MORE; }', "D=FACTOR=2", "get"]
    assert jit.results(ws, *request) == ["106"]
    compiler.unlink()
    assert jit.results(ws, *request) == ["106"]


@pytest.mark.parametrize("keys, warning", [
    ({"defines": {"A": 1}}, "ignores 'defines'"), ({"options": ["-DA"]}, "ignores 'options'"),
    ({"include_dirs": ["."]}, "ignores 'include_dirs'"), ({"sanitizer": True}, "ignores 'sanitizer'"),
    ({"tiling_keys": [1]}, "ignores 'tiling_keys'")])
def test_a_key_that_no_step_takes_draws_a_warning(ws, keys, warning):
    toolchain(ws, echo("x"))
    assert "warning" not in ws.kiln("build").stderr
    project(ws, **keys)
    assert warning in ws.kiln("build").stderr


def test_a_linkers_option_that_only_the_compile_gets_draws_a_warning(ws):
    project(ws, options=["-O1", "-lm"])
    toolchain(ws)
    said = ws.kiln("build").stderr
    assert "ignores '-lm' when it links" in said and "-O1" not in said
    toolchain(ws, COMPILE, {**LINK, "run": [*LINK["run"], "${options}"]})
    assert "warning" not in ws.kiln("build").stderr


def test_so_does_a_compilers_option_that_only_the_link_gets(ws):
    project(ws, options=["-DX=4", "-lm"])
    toolchain(ws, {**COMPILE, "run": [word for word in COMPILE["run"] if word not in ("${options}", "${flags.compile}")]},
              {**LINK, "run": ["gcc", "-shared", "${inputs}", "${options}", "-o", "${output}"]})
    said = ws.kiln("build").stderr
    assert "ignores '-DX=4' when it compiles" in said and "-lm" not in said


def test_a_misspelt_value_of_the_toolchain_itself_is_refused(ws):
    toolchain(ws, conditions={"mode": ["fast", "safe"]}, values={"mdoe": "fast"})
    assert "unknown value 'mdoe'; did you mean 'mode'?" in ws.kiln("build", status=2).stderr


def test_in_the_manuals_first_example_each_key_runs_its_own_code(ws):
    ws.write("p/toolchains/plain.yaml", FENCED.search((REPO / "docs/yaml-toolchains.md").read_text())[2])
    one_kernel(ws, "Op().run()", "struct Op { long run() { return TILING_KEY_VAR; } };", tiling_keys=[1, 2], options=["-O0"])
    assert "warning" not in ws.kiln("build", "--toolchain", "plain").stderr
    assert [call(ws, "K_1"), call(ws, "K_2")] == [1, 2]


@pytest.mark.parametrize("spelling", ["16", "0x10", "16UL"])
def test_a_condition_takes_a_key_in_any_spelling(ws, spelling):
    project(ws, tiling_keys=[1, "0x10"])
    toolchain(ws, flags={"compile": ["-fPIC", {"add": "-DKEY2=1", "when": {"key": spelling}}]})
    assert ["-DKEY2=1" in plan for plan in ws.kiln("plan").stdout.split("compile key")[1:]] == [False, True]
    toolchain(ws, flags={"compile": [{"add": "-g", "when": {"key": "one"}}]})
    assert "a whole number" in ws.kiln("build", status=2).stderr


def test_flags_and_outputs_that_no_step_takes_draw_a_warning(ws):
    toolchain(ws, echo("x", stage="compile", output="a"), echo("y"), flags={"link": ["-s"]})
    said = ws.kiln("build").stderr
    assert "no step takes these flags" in said and "no later step reads this output" in said


GOOD = """flags: {compile: [-O2]}
steps:
  - stage: compile
    run: [cp, "${source}", "${output}"]
    output: "${name}_${key}.o"
  - stage: link
    run: [sort, "${inputs}", -o, "${output}"]
    output: "${name}.txt"
"""


@pytest.mark.parametrize("old, new, place, cause", [
    ("${source}", "${sorce}", "4:15", "did you mean 'source'?"),
    ('[cp, "${source}", "${output}"]', '[cp, "${source}", "${ouput}"]', "4:28", "did you mean 'output'?"),
    ("cp,", 'cp, "${flags.compil}",', "4:15", "did you mean 'flags.compile'?"),
    ("cp,", 'cp, "${toolkit}",', "4:15", "has no toolkit"),
    ("sort,", 'sort, "${key}",', "7:17", "only a compile has a ${key}"),
    ("sort, ", 'sort, "${imputs}", ', "7:17", "did you mean 'inputs'?"),
    ('link\n    run: [sort,', 'link\n    when: {sanitizer: true}\n    run: [sort, "${nme}",', "8:17", "did you mean 'name'?"),
    ("${inputs}", "${input}", "7:17", "use ${inputs}"),
    ("${inputs}", "${inputs}.o", "7:17", "nothing can follow it"),
    ("${inputs}", "cat ${inputs}", "7:17", "no shell splits it"),
    ('-o, "${output}"', '"-o ${output}"', "7:30", "no shell splits it"),
    (', -o, "${output}"', "", "7:10", 'add "${output}"'),
    ('[sort, "${inputs}", -o, "${output}"]', "sort ${inputs} -o ${output}", "7:10", "a list of words"),
    ('"${inputs}"', "${inputs}", "7:", "quote a word"),
    ("-o,", "-Wl,-o,", "7:30", "cut short"),
    ("stage: link", "stage: lnik", "6:12", "did you mean 'link'?"),
    ("stage: link", "stage: generate", "6:12", "move this step up"),
    ("stage: link", "stage: link\n    when: {sanitiser: true}", "7:12", "did you mean 'sanitizer'?"),
    ('output: "${name}.txt"', 'outptu: "${name}.txt"', "8:5", "did you mean 'output'?"),
    ("${name}.txt", "${name}_1.o", "8:13", "two steps would write K_1.o; rename this output, or the one at"),
    ("${name}_${key}.o", "${name}.o", "5:13", "put ${key} in this output"),
    ("${name}.txt", "../${name}.txt", "8:13", "outside the output folder"),
    ("${name}_${key}.o", "/tmp/${key}.o", "5:13", "outside the output folder"),
    ("${name}.txt", "${source}.txt", "8:13", "use ${name}"),
    ("[sort,", "[no-such-tool,", "7:11", "cannot find the tool 'no-such-tool' on PATH; install it"),
    ("[sort,", '["${profile_dir}/ecoh",', "7:11", "did you mean 'echo'?"),
    ("[sort,", '["${profile_dir}/mine.yaml",', "7:11", "chmod +x"),
    ("steps:", "toolkit: {variabel: X}\nsteps:", "2:11", "did you mean 'variable'?"),
])
def test_a_mistake_names_its_place_and_writes_nothing(ws, old, new, place, cause):
    toolchain(ws).write_text(GOOD.replace(old, new))
    project(ws, tiling_keys=[1, 2])
    said = ws.kiln("build", status=2).stderr
    assert f"mine.yaml:{place}" in said and cause in said and not ws.out.exists()


def test_a_tool_that_writes_nothing_fails_at_its_step_and_runs_once(ws):
    ws.write("p/idle", "#!/bin/sh\necho >> calls\n", executable=True)
    toolchain(ws).write_text(GOOD.replace("[sort,", "[p/idle,"))
    said = ws.kiln("build", status=1).stderr
    assert "K.txt is missing or empty" in said and "mine.yaml:7:36 must write the file that ${output} names" in said
    assert (ws.dir / "calls").read_text() == "\n" and published(ws.out) == {}


def test_two_kernels_cannot_publish_one_file(ws):
    toolchain(ws, echo("${name}", output="all.txt"))
    ws.project({"name": "A", "source": "k.c"}, {"name": "B", "source": "k.c"}, socs=["chip"])
    for command in ("plan", "build"):
        said = ws.kiln(command, status=2).stderr
        assert "mine.yaml:" in said and "put ${name} in the step's 'output'" in said


def test_plugins_and_doctor_name_a_broken_toolchain(ws):
    toolchain(ws).write_text(GOOD.replace("${source}", "${sorce}"))
    assert "mine.yaml:4:15" in ws.kiln("plugins", status=1).stdout
    assert "did you mean 'source'?" in ws.kiln("doctor", "--soc", "chip", status=1).stdout
    toolchain(ws).write_text(GOOD.replace("sort", "no-such-tool"))
    assert "cannot find the tool 'no-such-tool'" in ws.kiln("doctor", "--soc", "chip", status=1).stdout


def test_it_is_found_by_name_or_else_kiln_says_where_it_belongs(ws):
    toolchain(ws, echo("x")).rename(ws.dir / "p/toolchains/Mine.yml")
    assert words(ws) == ["x"]
    ws.kiln("build", "--soc", "host", "--toolchain", "MINE")
    assert "did you mean 'mine'?" in ws.kiln("build", "--toolchain", "mien", status=2).stderr
    (ws.dir / "p/toolchains/Mine.yml").rename(ws.dir / "p/mine.yaml")
    assert "put them in toolchains/NAME.yaml" in ws.kiln("build", status=2).stderr
