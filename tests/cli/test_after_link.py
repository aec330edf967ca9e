"""Steps after the link of a plugin's toolchain, and retries of a link."""
import hashlib

import jit
import pytest
from ascend import add_custom, binary_path, build, sidecar, source
from host_kernels import call, kernel, one_kernel, published
from opc import Operator
from steps import checksum, jobs_run, profile, stamp, use_profiles
from test_packages import OPERANDS, TEMPLATE, package
from workspace import BUILD

STRIP = {"name": "strip", "run": ["strip", "${input}", "-o", "${output}"]}


@pytest.fixture(autouse=True)
def set_up(ws):
    use_profiles(ws)
    one_kernel(ws, "7")


def digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def own(step):
    """The step as a kernel would write it, for which ${profile_dir} is the project's folder."""
    return {**step, "run": [step["run"][0].replace("}/", "}/p/"), *step["run"][1:]]}


def test_one_step_replaces_the_binary_and_another_adds_a_file(ws):
    profile(ws, after_link=[STRIP, checksum()])
    assert jobs_run(ws) == ["compile key 0", "link", "link strip", "link sum"]
    library = ws.out / "host/K.so"
    assert call(ws) == 7 and b".symtab" not in library.read_bytes()
    assert (ws.out / "host/K.sum").read_text().strip() == digest(library)
    assert ws.kiln("build").stdout.split() == ["kiln-out/host/K.so", "kiln-out/host/K.sum"] and jobs_run(ws) == []

    ws.write("p/hash", '#!/bin/sh\ncat "${0%/*}/key" > "$2"\n', executable=True)
    for key in ("one", "two"):
        ws.write("p/key", key)
        assert jobs_run(ws) == ["link sum"] and (ws.out / "host/K.sum").read_text() == key
    assert "link sum: p/key changed" in ws.kiln("explain").stdout.replace(f"{ws.dir}/", "")
    profile(ws)
    assert jobs_run(ws) == [] and published(ws.out).keys() == {"host/K.so"} and b".symtab" in library.read_bytes()


def test_symbols_that_are_named_after_a_path_stay_with_it(ws):
    profile(ws, after_link=[{"run": ["ld", "-r", "-b", "binary", "${input}", "-o", "${output}"], "output": "blob.o"}])
    for folder in ("one", "two"):
        ws.kiln("build", "-o", folder)
        assert f"_{folder}__kiln_" in ws.run("nm", f"{folder}/host/blob.o").stdout


def test_lists_add_up_and_a_name_replaces_or_removes(ws):
    profile(ws, after_link=[stamp("<a>"), stamp("<b>"), stamp("<c>")], toolchains={"ccec": {"after_link": stamp("<no>")}})
    profile(ws, "child", extends="host", after_link=[stamp("<d>"), stamp("<no>", when={"sanitizer": True})])
    ws.project(kernel(after_link=[{"name": "<a>", "run": []}, own(stamp("<B>", name="<b>")), own(stamp("<E>", name="<e>"))],
                      per_soc={"child": {"after_link": own(stamp("<g>"))}}),
               defaults={"after_link": [own(stamp("<e>")), own(stamp("<f>"))]})
    assert "warning" not in ws.kiln("build", "--soc", "child").stderr
    assert (ws.out / "child/K.so").read_bytes().endswith(b"\0<B><c><d><E><f><g>")


def test_a_file_that_a_later_list_outdates_draws_a_warning(ws):
    profile(ws, after_link=[checksum()])
    one_kernel(ws, "7", after_link=[STRIP])
    assert "this file is made before the step at kiln.yaml:" in ws.kiln("build").stderr
    one_kernel(ws, "7", after_link=[{"name": "sum", "run": []}, STRIP, own(checksum())])
    assert "warning" not in ws.kiln("build").stderr
    assert (ws.out / "host/K.sum").read_text().strip() == digest(ws.out / "host/K.so")


def test_a_step_that_changes_only_the_mode_is_published(ws):
    for mode in ("644", "755", "644"):
        one_kernel(ws, after_link=[{"run": ["install", "-m", mode, "${input}", "${output}"]}])
        ws.kiln("build")
        assert bool((ws.out / "host/K.so").stat().st_mode & 0o100) == (mode == "755")


def test_a_failed_step_leaves_the_old_files(ws):
    ws.kiln("build")
    before = published(ws.out)
    one_kernel(ws, "8", after_link=[{"name": "sign", "run": ["sh", "-c", "echo no key >&2; exit 3", "${output}"]}])
    said = ws.kiln("build", status=1).stderr
    assert "link sign" in said and "no key" in said and "the step is at kiln.yaml:" in said and published(ws.out) == before


def test_a_step_that_edits_its_input_fails_and_spoils_no_later_build(ws):
    ws.kiln("build")
    before = published(ws.out)
    profile(ws, after_link={"run": ["sh", "-c", 'echo x >> "$0"; cp "$0" "$1"', "${input}", "${output}"]})
    assert "edit its input in place" in ws.kiln("build", status=1).stderr
    profile(ws, after_link={"run": ["cp", "${input}", "${output}"]})
    ws.kiln("build")
    assert published(ws.out) == before


@pytest.mark.parametrize("steps, cause", [
    ([checksum(output="${name}.so")], "two steps of K would write K.so"),
    ([checksum(), checksum(name="again", output="./K.sum")], "two steps would write K.sum"),
    ([checksum(output="../../K.sum")], "outside the output folder"),
    ([STRIP, STRIP], "two steps are named 'strip'"),
    ([{**STRIP, "stage": "link"}], "unknown key 'stage'"),
    ([{**STRIP, "when": {"core": "vec"}}], "unknown key 'core'"),
    ([{"run": ["strip", "${input}"]}], 'add "${output}"'),
    ([{"run": ["no-such-tool", "${output}"]}], "cannot find the tool"),
    ([{"plugin": "hots"}], "no plugin 'hots'"),
    ([{"plugin": "host"}], "it has no StagePlugin"),
])
def test_a_mistake_names_its_place(ws, steps, cause):
    profile(ws, after_link=steps)
    said = ws.kiln("build", status=2).stderr
    assert "host.yaml:" in said and cause in said and published(ws.out) == {}


def test_a_kernels_condition_that_can_never_hold_draws_a_warning(ws):
    one_kernel(ws, "7", after_link=[{**STRIP, "when": {"soc": "910B", "toolchain": "bishng"}}])
    said = ws.kiln("build").stderr
    assert "never holds; did you mean 'Ascend910B'?" in said and "did you mean 'bisheng'?" in said


def test_an_added_file_cannot_take_another_kernels_place(ws):
    ws.project(kernel("A", after_link=own(checksum(output="B.so"))), kernel("B"), socs=["host"])
    assert "would write B.so" in ws.kiln("build", status=2).stderr


def test_the_check_of_the_entry_sees_the_library_as_it_was_linked(ws):
    profile(ws, after_link={"run": ["${profile_dir}/hash", "${input}", "${output}"]})
    assert "warning" not in ws.kiln("build").stderr
    one_kernel(ws, "7", entry="other")
    assert "check 'entry'" in ws.kiln("build").stderr


def test_the_jit_loads_the_replaced_library(ws):
    ws.write("scale.cpp", jit.SCALE)
    ws.write("other.cpp", jit.SCALE)
    profile(ws, after_link=[{"run": ["g++", "-shared", "-DFACTOR=100", "other.cpp", "-o", "${output}"]}, checksum()])
    assert jit.results(ws, *jit.scale(2)) == ["300"]


@pytest.mark.parametrize("keys", [{}, {"debug": ["dump_cce"]}, {"toolchain": "ccec", "kernel_type": "AIV_ONLY", "debug": ["dump_bin"]}])
def test_a_sidecar_describes_the_final_binary(ws, toolkit, keys):
    add_custom(ws, **keys)
    build(ws)
    before, files = sidecar(ws), published(ws.out)
    profile(ws, "ascend", after_link=[stamp("signed"), checksum()])
    assert "warning" not in build(ws).stderr
    final = digest(binary_path(ws))
    assert sidecar(ws) == {**before, "sha256": final} and binary_path(ws).with_suffix(".sum").read_text().strip() == final
    after = published(ws.out)
    assert after["ascend910b/AddCustom.o"] == files["ascend910b/AddCustom.o"] + b"signed"
    assert {name for name in after if after[name] != files.get(name)} == {f"ascend910b/AddCustom.{end}" for end in ("o", "json", "sum")}


def test_a_binary_may_be_wrapped_but_losing_its_symbols_draws_a_warning(ws, toolkit):
    add_custom(ws, after_link={"run": ["p/hash", "${input}", "${output}"]})
    assert "warning" not in build(ws).stderr and sidecar(ws)["sha256"] == digest(binary_path(ws))
    add_custom(ws, after_link=STRIP)
    assert "'after_link' removed the symbol AddCustom_1" in build(ws).stderr


def test_each_binary_of_a_package_is_finished_and_described(ws, toolkit):
    profile(ws, "ascend", after_link=[stamp("signed"), checksum()])
    add_custom(ws, text=TEMPLATE, kernel_type="AIV_ONLY", **OPERANDS)
    index, sidecars = package(ws)
    assert len(sidecars) == 2
    for entry, fields in zip(index["binaryList"], sidecars):
        binary = ws.out / entry["binPath"]
        assert binary.read_bytes().endswith(b"signed")
        assert fields["sha256"] == digest(binary) == binary.with_suffix(".sum").read_text().strip()


def test_an_export_finishes_the_binary_before_it_describes_it(ws, toolkit):
    add_custom(ws, text=source(), after_link=own(stamp("signed")))
    ws.kiln("plan", "--soc", "910B", "--ninja", "out/build.ninja")
    ws.run("ninja", "-C", "out")
    assert binary_path(ws).read_bytes().endswith(b"signed") and sidecar(ws)["sha256"] == digest(binary_path(ws))


def test_opc_finishes_its_binaries_and_says_what_it_leaves_out(ws, toolkit):
    profile(ws, "ascend", after_link=[stamp("signed"), checksum()])
    operator = Operator(ws)
    result = operator.call()
    assert "has no place for this file" in result.stdout + result.stderr and operator.files() == ["Plus_1.json", "Plus_1.o"]
    binary = operator.out / "Plus_1.o"
    assert binary.read_bytes().endswith(b"signed") and operator.sidecar()["sha256"] == digest(binary)


def test_a_toolchain_of_version_1_needs_no_rebuild(ws):
    ws.env["KILN_PLUGIN_PATH"] = str(BUILD / "tests/compat")
    profile(ws, "old", toolchain="v1", flags={"compile": ["join.sh"]}, after_link=[stamp("signed"), checksum()])
    ws.write("join.sh", 'cat "$2" > "$3"')
    ws.project({"name": "k", "source": "k.cpp"}, socs=["old"])
    ws.kiln("build")
    assert (ws.out / "old/k.txt").read_text().endswith("continued\nsigned")
    assert (ws.out / "old/k.sum").read_text().strip() == digest(ws.out / "old/k.txt")


def test_the_example_of_a_stage_in_cxx(ws):
    ws.env["KILN_PLUGIN_PATH"] = str(BUILD / "tests/plugins")
    assert ["pad", "StagePlugin"] in [line.split()[:2] for line in ws.kiln("plugins").stdout.splitlines()]
    ws.kiln("build")
    linked = (ws.out / "host/K.so").read_bytes()
    for page in (65536, 32768):
        one_kernel(ws, "7", after_link=[{"plugin": "pad", "with": {"page": page}}, own(checksum())])
        ws.kiln("build")
        assert (ws.out / "host/K.so").read_bytes() == linked.ljust(page, b"\0") and call(ws) == 7
        assert (ws.out / "host/K.size").read_text() == f"{len(linked)}\n"
        assert (ws.out / "host/K.sum").read_text().strip() == digest(ws.out / "host/K.so")
    one_kernel(ws, "7", after_link={"plugin": "pad", "with": {"pgae": 1}})
    assert "did you mean 'page'?" in ws.kiln("build", status=2).stderr


@pytest.mark.parametrize("stages", [{"stages": ["link"]}, {}])
def test_a_rule_edits_a_link(ws, stages):
    ws.run("cc", "-c", "-fPIC", ws.write("helper.c", "long helper(void) { return 5; }"))
    one_kernel(ws, "helper()", 'extern "C" long helper();', options=["-Wl,-z,defs"])
    profile(ws, retry={"name": "helper", "match": "undefined reference", "try": [{"add": "helper.o"}], **stages})
    assert "link: built only after a retry that added helper.o" in ws.kiln("build").stderr and call(ws) == 5
    one_kernel(ws, "helper() + 1", 'extern "C" long helper();', options=["-Wl,-z,defs"], retry="never")
    ws.kiln("build", status=1)


def test_a_rule_edits_a_step_after_the_link(ws):
    ws.write("p/sign", '#!/bin/sh\n[ "$4" = --slow ] || { echo "busy $1" >&2; exit 1; }\ncp "$2" "$3"\n', executable=True)
    profile(ws, flags={"sign": ["--key=1"]}, after_link={"run": ["${profile_dir}/sign", "${flags.sign}", "${input}", "${output}"]},
            retry={"name": "busy", "match": "busy --key=1", "try": "--slow"})
    assert "link sign: built only after a retry that added --slow" in ws.kiln("build").stderr


@pytest.mark.parametrize("exported", [False, True])
def test_a_rule_edits_a_device_link(ws, toolkit, exported):
    toolkit.fail("ld.lld: error: too far", stage="link", cured_by="-S")
    profile(ws, "ascend", retry={"name": "far", "stages": "link", "match": "too far", "try": "-S"})
    profile(ws, "Ascend910B", flags={"merge": ["-S"]})
    add_custom(ws)
    if exported:
        ws.kiln("plan", "--soc", "910B", "--ninja", "out/build.ninja")
    result = ws.run("ninja", "-C", "out") if exported else build(ws)
    assert "a retry that added -S" in result.stdout + result.stderr and sidecar(ws)["sha256"] == digest(binary_path(ws))


@pytest.mark.parametrize("retry", ["auto", "always"])
def test_a_compilers_fallbacks_stay_off_the_link(ws, toolkit, retry):
    toolkit.fail(stage="link", signal=11)
    add_custom(ws, retry=retry)
    assert "crash" in build(ws, status=1).stderr and len(toolkit.links()) == 1
