"""What a profile says has an effect, or kiln points at it."""
import json
import re

import pytest
import yaml
from ascend import add_custom
from host_kernels import call, one_kernel, published
from steps import profile, use_profiles
from workspace import BUILD, REPO


@pytest.fixture(autouse=True)
def set_up(ws):
    use_profiles(ws)
    one_kernel(ws)


@pytest.mark.parametrize("text, place, cause", [
    ("name: hots\nflags: {compile: [-DX]}", "1:7", "changes none; did you mean 'host'?"),
    ("name: Ascend910B1\nflags: {compile: [-DX]}", "1:7", "did you mean its family, 'Ascend910B'?"),
    ("name: ascnd\nabstract: true", "1:7", "did you mean 'ascend'?"),
    ("name: Unheard\nvalues: {a: 1}", "1:7", "a new chip needs 'extends' or 'toolchain'"),
    ("name: host\ntoolchains: {bishng: {}}", "2:14", "did you mean 'bisheng'?"),
    ("name: host\nflags: {compile: [{add: -g, when: {soc: hots}}]}", "2:41", "never holds; did you mean 'host'?"),
    ("name: host\nvalues: {board: 3}", "2:10", "nothing reads the value 'board'"),
    ("name: host\nvalues: {suffix: .elf}", "2:10", "did you mean 'output_suffix'?"),
    ("name: host\nretry: [{name: r, try: ['-D${sco}']}]", "2:25", "this retry cannot be made; did you mean 'soc'?"),
    ("name: host\nafter_link: [{name: strip, run: []}]", "2:14", "no step 'strip' to remove"),
])
def test_what_has_no_effect_draws_a_warning_from_build_and_doctor(ws, text, place, cause):
    ws.write("p/x.yaml", text)
    for said in (ws.kiln("build").stderr, ws.kiln("doctor", "--soc", "host").stdout):
        assert f"x.yaml:{place}" in said and all(part in said for part in cause.split("; "))


@pytest.mark.parametrize("values, meant", [({"npu_arc": 2201}, "npu_arch"), ({"sanitizer_stub": []}, "sanitizer_stubs"),
                                           ({"coers": {}}, "cores")])
def test_a_misspelt_value_is_refused(ws, toolkit, values, meant):
    add_custom(ws)
    profile(ws, "Acme", extends="Ascend910B", values=values)
    said = ws.kiln("plan", "--soc", "Acme", status=2).stderr
    assert "Acme.yaml:5:3: error: unknown value" in said and f"did you mean '{meant}'?" in said
    assert f"did you mean '{meant}'?" in ws.kiln("doctor", "--soc", "Acme", status=1).stdout


def test_values_that_something_reads_pass_in_silence(ws):
    profile(ws, "base", extends="host", abstract=True, known_values=["compilers"],
            values={"here": 1, "below": 2, "in_kernel": 3, "compilers": 4, "simulator": 5, "Jit-Default": False},
            flags={"compile": ["-DA=${here}", "-DC=${jit_default}"]})
    profile(ws, "one", extends="base")
    profile(ws, "two", extends="base", flags={"compile": ["-DB=${below}"]})
    profile(ws, "unused-base", abstract=True)
    one_kernel(ws, after_link={"run": ["p/stamp", "${in_kernel}", "${input}", "${output}"]})
    planned = ws.kiln("plan", "--soc", "one")
    assert "warning" not in planned.stderr and "-DA=1 -DC=false" in planned.stdout


def test_a_plugin_that_lists_no_values_may_read_any(ws):
    ws.env["KILN_PLUGIN_PATH"] = str(BUILD / "tests/compat")
    profile(ws, "old", toolchain="v1", values={"lanes": 1, "other": 2})
    profile(ws, "new", extends="old", values={"lanez": 2})
    assert "value" not in ws.kiln("plan", "--soc", "old").stderr
    assert "did you mean 'lanes'?" in ws.kiln("plan", "--soc", "new").stderr


def test_the_manuals_new_part_is_of_its_family(ws):
    example = re.search(r"```yaml\n(.*?)```", (REPO / "docs/profiles.md").read_text(), re.S)[1]
    ws.write("p/new.yaml", example)
    [part] = yaml.safe_load(example)["parts"]
    for spelling in (part, "Ascend910_9391"):
        assert ws.kiln("socs", spelling).stdout.startswith("Ascend910_93:")


def test_a_stub_may_lie_outside_the_toolkit(ws, toolkit):
    stub = ws.write("p/libacme.a", "!<arch>\n")
    profile(ws, "Acme", extends="Ascend910B", values={"sanitizer_stubs": ["${profile_dir}/libacme.a"]})
    add_custom(ws, sanitizer=True)
    assert any(str(stub) in step["command"] for step in json.loads(ws.kiln("plan", "--soc", "Acme", "--json").stdout)["steps"])
    stub.unlink()
    assert f"Acme.yaml:6:4: error: there is no file {stub}" in ws.kiln("plan", "--soc", "Acme", status=2).stderr


def test_a_profile_names_the_compiler_and_suffix_of_host(ws):
    ws.write("p/cross.yaml", "name: cross\nextends: host\nvalues:\n  compiler: [riscv64-unknown-elf-g++, -nostdlib]\n"
                             "  output_suffix: .elf\nflags: {link: [{replace: {-shared: -r}}]}")
    one_kernel(ws, tiling_keys=[1, 2])
    assert "cross.yaml:4" in ws.kiln("build", "--soc", "cross", CXX="no-such-compiler").stderr
    [(name, image)] = published(ws.out).items()
    assert name == "cross/K.elf" and image[18] == 243 and b"K_1\0" in image and b"K_2\0" in image


@pytest.mark.parametrize("values, cause", [
    ({"compiler": "no-such-g++"}, "cannot find the C++ compiler"), ({"compiler": "bin/g++"}, "${profile_dir}/bin/g++"),
    ({"compilr": "g++"}, "did you mean 'compiler'?"), ({"output_suffix": "elf"}, "did you mean '.elf'?"),
    ({"output_suffix": "/../../x.so"}, "another folder")])
def test_a_mistake_in_those_names_its_place(ws, values, cause):
    profile(ws, values=values)
    said = ws.kiln("build", status=2).stderr
    assert "host.yaml:4:" in said and cause in said


@pytest.mark.parametrize("entry, fault", [("q", "does not exist"), ("p/host.yaml", "is a file")])
def test_a_profile_path_that_leads_to_no_folder_draws_a_warning(ws, entry, fault):
    profile(ws)
    for command in (["build"], ["doctor", "--soc", "host"]):
        result = ws.kiln(*command, KILN_PROFILE_PATH=entry)
        assert f"names {ws.dir / entry}, which {fault}" in result.stdout + result.stderr


@pytest.mark.parametrize("flags", [["-L${profile_dir}", "-lhelper"], ["${profile_dir}/libhelper.a"],
                                   ["-L${profile_dir}", "-Wl,-Bstatic", "-lhelper", "-Wl,-Bdynamic"]])
def test_a_profiles_static_library_is_linked(ws, flags):
    ws.run("gcc", "-fPIC", "-c", ws.write("p/helper.c", "long helper(void) { return 7; }"), "-o", "p/helper.o")
    ws.run("ar", "rc", "p/libhelper.a", "p/helper.o")
    profile(ws, flags={"link": flags})
    one_kernel(ws, "helper()", 'extern "C" long helper();')
    ws.kiln("build")
    assert call(ws) == 7
