"""What differs between the releases of CANN, beyond the recorded commands and sidecars."""
import json

import pytest
from ascend import add_custom, binary_path, build, sidecar, source, value_of
from standin import Binary

ALL = ["8.1", "8.5", "9.0", "9.1"]


def set_versions(toolkit, install, compiler):
    for file, text in ((toolkit.host / "ascend_toolkit_install.info", install),
                       (toolkit.root / "compiler/version.info", compiler)):
        file.write_text(text) if text else file.unlink()


def release_seen_by_profiles(ws, toolkit):
    """Builds, and returns the message with the words of the conditions `release` and `since` that held."""
    edits = [{"add": [f"-DSEEN={name}{word}"], "when": {name: word}}
             for name, words in (("release", [*ALL, "8", "9"]), ("since", ALL)) for word in words]
    profile = ws.write("profiles/mine.yaml", json.dumps({"name": "Ascend910B", "flags": {"compile": edits}}))
    add_custom(ws)
    message = build(ws, KILN_PROFILE_PATH=profile.parent).stderr
    return message, [arg[len("-DSEEN="):] for arg in toolkit.compiles()[0] if arg.startswith("-DSEEN=")]


@pytest.mark.parametrize("toolkit, seen", [
    ("8.1", "release8.1 release8 since8.1"),
    ("8.5", "release8.5 release9 since8.1 since8.5"),
    ("9.0", "release9.0 release9 since8.1 since8.5 since9.0"),
    ("9.1", "release9.1 release9 since8.1 since8.5 since9.0 since9.1")], indirect=["toolkit"])
def test_profiles_see_the_release_and_its_generation(ws, toolkit, seen):
    message, words = release_seen_by_profiles(ws, toolkit)
    assert words == seen.split() and "treated as" not in message


@pytest.mark.parametrize("toolkit, install, compiler, release, note", [
    ("8.1", None, "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n", "8.1", None),
    ("9.0", None, "Version=9.0.0\nversion_dir=cann\n", "9.0", None),
    ("8.5", '\ufeffversion = "8.5.0.alpha001"\r\n', None, "8.5", None),
    ("9.1", "version=9.10.0\n", None, "9.1", "newer than any release"),
    ("9.1", "version=10.0.RC1\n", None, "9.1", "newer than any release"),
    ("8.1", "version=8.0.0\n", None, "8.1", "does not know"),
    ("8.1", "version=8.3.RC1\n", None, "8.1", "does not know"),
    ("8.5", "version=8.3.RC2\n", None, "8.5", "does not know"),
    ("8.1", None, None, "8.1", "does not know"),
    ("9.1", None, None, "9.1", "does not know")], indirect=["toolkit"])
def test_the_release_comes_from_the_version_files(ws, toolkit, install, compiler, release, note):
    set_versions(toolkit, install, compiler)
    message, words = release_seen_by_profiles(ws, toolkit)
    assert words[0] == f"release{release}"
    assert note in message and f"treated as CANN {release}" in message if note else "treated as" not in message


@pytest.mark.parametrize("toolkit, install, compiler, warning", [
    ("9.0", "version=9.0.0\n", "Version=9.0.0\nversion_dir=cann\n", None),
    ("8.5", "version=8.5.0\n", "Version=8.5.0-beta.1\nversion_dir=cann\n", None),
    ("9.0", "version=9.0.0\n", "Version=8.5.0\nversion_dir=cann\n", "mixed installs"),
    ("9.1", "version=9.4.0\n", "Version=9.4.0\nversion_dir=cann\n", "treated as CANN 9.1")], indirect=["toolkit"])
def test_doctor_reads_the_version_files(ws, toolkit, install, compiler, warning):
    set_versions(toolkit, install, compiler)
    findings = json.loads(ws.kiln("doctor", "--json", "--soc", "310B").stdout)["findings"]
    assert [warning in finding["text"] for finding in findings if finding["level"] != "ok"] == [True] * bool(warning)


@pytest.mark.parametrize("toolkit, soc, keys, words", [
    ("8.1", "910B", {"language": "asc"}, "a single-source file needs CANN 9.1, 9.0 or 8.5"),
    ("8.1", "910B", {"language": "aicpu"}, "an AI CPU source needs CANN 9.1, 9.0 or 8.5"),
    ("8.1", "KirinX90", {}, "KirinX90 needs CANN 9.1, 9.0 or 8.5"),
    ("9.0", "350", {}, "Ascend350 needs CANN 9.1, but"),
    ("9.0", "950", {"sanitizer": True}, "the sanitizer for Ascend950 needs CANN 9.1, but"),
    ("8.5", "950", {"toolchain": "cpu-debug"}, "CPU debug mode for Ascend950 needs CANN 9.1 or 9.0")],
    indirect=["toolkit"])
def test_what_a_release_lacks_is_refused(ws, toolkit, soc, keys, words):
    add_custom(ws, **keys)
    assert words in build(ws, soc=soc, status=2).stderr and not toolkit.calls()


@pytest.mark.parametrize("toolkit, status", [("8.1", 2), ("8.5", 0)], indirect=["toolkit"])
def test_a_profile_can_ask_for_a_generation(ws, toolkit, status):
    profile = ws.write("profiles/mine.yaml", "name: Mine\nextends: Ascend910B\nvalues: {since_release: 9}\n")
    add_custom(ws)
    build(ws, soc="Mine", status=status, KILN_PROFILE_PATH=profile.parent)


@pytest.mark.parametrize("toolkit, folders, header", [
    ("8.1", 5, "cann_version.h"), ("8.5", 15, "asc_devkit_version.h"), ("9.0", 22, "asc_devkit_version.h")],
    indirect=["toolkit"])
def test_each_release_has_its_include_folders_and_header(ws, toolkit, folders, header):
    add_custom(ws)
    build(ws)
    [argv] = toolkit.compiles()
    assert sum(arg.startswith(f"-I{toolkit.root}") for arg in argv) == folders
    assert f"{toolkit.root}/include/version/{header}" in argv and sidecar(ws)["opParaSize"] == 16


@pytest.mark.parametrize("toolchain", ["bisheng", "cpu-debug"])
@pytest.mark.parametrize("toolkit, folder", [("9.0", "pkg_inc"), ("9.1", "pkg_inc"), ("9.1", "include")],
                         indirect=["toolkit"])
def test_the_toolkits_headers_for_operators_are_searched(ws, toolkit, folder, toolchain):
    header = toolkit.root / folder / "op_common/op_kernel/helper.h"
    header.parent.mkdir(parents=True)
    header.write_text("#define HELPED 1\n")
    add_custom(ws, text='#include "op_kernel/helper.h"\n' + source(body="static_assert(HELPED);"), toolchain=toolchain)
    build(ws)


@pytest.mark.parametrize("toolkit, options, mark", [
    ("8.1", [], ""), ("8.5", [], "__attribute__((need_auto_sync))"), ("9.0", [], "__attribute__((need_auto_sync))"),
    ("9.1", [], "__sk__"), ("9.0", ["--cce-auto-sync=off"], ""), ("9.1", ["--cce-auto-sync=off"], "")],
    indirect=["toolkit"])
def test_a_relocatable_entry_has_its_releases_mark(ws, toolkit, options, mark):
    add_custom(ws, relocatable=True, debug_level=1, options=options)
    build(ws)
    wrapper = (ws.out / "ascend910b/kernel_meta/AddCustom_relocatable/kiln_entry.cpp").read_text()
    assert f'extern "C" __attribute__((aligned(512))) {mark} __aicore__ void' in wrapper


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_the_sidecars_of_cann_8_1_lack_the_later_fields(ws, toolkit):
    add_custom(ws, "AIV_ONLY 1", relocatable=True, inputs=[{"name": name, "dtype": "int8"} for name in "xyz"])
    build(ws, "--layout", "opp")
    for file in (ws.out / "ascend910b/add_custom").glob("*.json"):
        fields = json.loads(file.read_text())
        assert not {"core_type", "supportSuperKernel", "taskRation", "sub_operator_op_type"} & set(fields)
    index = json.loads((ws.out / "config/ascend910b/relocatable_kernel_info_config.json").read_text())
    assert len(index["AddCustom"]["binaryList"]) == 1


@pytest.mark.parametrize("toolkit, record", [("8.5", b"\1\0"), ("9.0", b"\0\0\1\0")], indirect=["toolkit"])
def test_the_record_on_tensor_lists_has_its_releases_length(ws, toolkit, record):
    add_custom(ws, inputs=[{"name": name, "dtype": "int8", "param": "dynamic"} for name in "xyz"])
    build(ws, soc="950")
    assert Binary(binary_path(ws, "Ascend950")).records(".ascend.meta")[2:] == [(2, record), (3, bytes(4))]


@pytest.mark.parametrize("toolkit, vector_code, supported", [("8.5", 3, 1), ("9.0", 2, 1), ("9.0", 3, 0), ("9.1", 4, 0)],
                         indirect=["toolkit"])
def test_a_static_simt_kernel_stays_out_of_super_kernels(ws, toolkit, vector_code, supported):
    ws.write("tiling.bin", bytes(8))
    # What the device compiler would add.
    record = ('__attribute__((used, section(".ascend.meta.AddCustom__kernel0")))\n'
              f"static const uint32_t from_compiler[] = {{12 | 4 << 16, {vector_code}}};\n")
    add_custom(ws, text=source() + record, static_shape={"tiling_key": 1, "tiling_data": "tiling.bin"})
    build(ws, soc="950")
    assert sidecar(ws, "Ascend950")["supportSuperKernel"] == supported


@pytest.mark.parametrize("toolkit, defines, version", [
    ("8.5", {}, "20250330"), ("8.5", {"ASCENDC_API_VERSION": 7}, "7"), ("9.0", {}, None)], indirect=["toolkit"])
def test_only_cann_8_5_always_defines_an_api_version(ws, toolkit, defines, version):
    add_custom(ws, defines=defines)
    build(ws)
    assert value_of(toolkit.compiles()[0], "-DASCENDC_API_VERSION=") == version


@pytest.mark.parametrize("toolkit, folder", [("8.5", "ascend910_95"), ("9.0", "ascend950")], indirect=["toolkit"])
def test_the_index_of_the_950_is_where_its_release_looks(ws, toolkit, folder):
    add_custom(ws, inputs=[{"name": name, "dtype": "int8"} for name in "xyz"])
    build(ws, "--layout", "opp", soc="950")
    [config] = (ws.out / "config").iterdir()
    [entry] = json.loads((config / "binary_info_config.json").read_text())["AddCustom"]["binaryList"]
    assert config.name == folder and (config / "add_custom.json").is_file() and (ws.out / entry["binPath"]).is_file()


@pytest.mark.parametrize("toolkit, soc, arch", [("8.5", "950", "3101"), ("9.0", "950", "3510"), ("8.5", "910B", "2201")],
                         indirect=["toolkit"])
def test_a_single_source_file_gets_its_releases_architecture(ws, toolkit, soc, arch):
    add_custom(ws, text="int hello() { return 1; }", language="asc")
    build(ws, soc=soc)
    assert [arg for arg in toolkit.compiles()[0] if arg.startswith("--npu-arch")] == [f"--npu-arch=dav-{arch}"]


@pytest.mark.parametrize("keys", [{"deterministic": True}, {"func_align": 64}, {"debug": "oom"}], ids=str)
def test_a_setting_that_a_single_source_file_cannot_use_draws_a_warning(ws, toolkit, keys):
    add_custom(ws, text="int hello() { return 1; }", language="asc", **keys)
    assert "Ascend C kernels" in build(ws).stderr


@pytest.mark.parametrize("toolkit", ["9.1"], indirect=True)
def test_a_profile_can_add_a_release(ws, toolkit):
    set_versions(toolkit, "version=9.2.0\n", None)
    profile = ws.write("profiles/mine.yaml", 'name: ascend\nvalues: {releases: {"9.2": {auto_sync_mark: ""}}}\n')
    add_custom(ws, relocatable=True, debug_level=1)
    assert "treated as" not in build(ws, KILN_PROFILE_PATH=profile.parent).stderr
    assert "__sk__" not in (ws.out / "ascend910b/kernel_meta/AddCustom_relocatable/kiln_entry.cpp").read_text()
    assert "-DONE_CORE_DUMP_SIZE=1024" in toolkit.compiles()[0]
