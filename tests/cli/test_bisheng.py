"""The toolchain bisheng: its toolkit, settings and logs, and binaries that the tests call."""
import ctypes
import json
import os
import shutil
import struct

import pytest
from ascend import add_custom, binary_path, build, meaning, sidecar, source, value_of
from standin import Binary, Toolkit, read_sections

STORE = "GET_TILING_DATA(data, tiling); *(__gm__ uint64_t*)z = data.length * 1000 + TILING_KEY_VAR;"
WORKSPACE = 1 << 32


def launch(binary, symbol, length, before=(), after=()):
    result = ctypes.c_uint64()
    tiling = [] if length is None else [struct.pack("<Q24x", length)]
    trace = binary.launch(symbol, *before, 0, 0, ctypes.byref(result), WORKSPACE, *tiling, *after)
    return result.value, trace


@pytest.mark.parametrize("soc, toolkit", [
    ("Ascend910B", "8.1"), ("Ascend910B", "9.1"), ("Ascend950", "9.1"), ("Ascend310P", "8.1"), ("Ascend910", "9.1"),
    ("Ascend310B", "9.1"), ("Ascend610Lite", "9.1"), ("MC62", "9.1"), ("KirinX90", "9.1"), ("Kirin9030", "9.1")],
    indirect=["toolkit"])
def test_each_key_runs_with_its_tiling_data(ws, toolkit, soc):
    add_custom(ws, "1 0x20", STORE)
    build(ws, soc=soc)
    binary = Binary(binary_path(ws, soc))
    assert launch(binary, "AddCustom_1", 7, after=[0])[0] == 7001
    assert launch(binary, "AddCustom_32", 8, after=[0])[0] == 8032
    assert sidecar(ws, soc)["opParaSize"] == 16
    assert not [name for name in binary.sections if name.startswith(".ascendc_tiling")]


def test_a_mixed_kernel_takes_ffts_first_and_its_group_shares_objects(ws, toolkit):
    add_custom(ws, "MIX_AIC_1_2 2=MIX_AIC_1_1 1+2", STORE, hccl_groups=["group"])
    build(ws)
    binary = Binary(binary_path(ws))
    result, trace = launch(binary, "AddCustom_2_mix_aiv", 5, before=[0xFF75, 0xCC1])
    assert (result, trace.ffts_address, trace.hccl_contexts[0], trace.system_workspace) == (5001, 0xFF75, 0xCC1, WORKSPACE)
    assert binary.records(".ascend.meta.AddCustom_1_mix_aic")[:2] == [(1, b"\4\0\0\0"), (3, b"\1\0\2\0")]
    assert binary.records(".ascend.meta.AddCustom_2_mix_aiv")[:2] == [(1, b"\4\0\0\0"), (3, b"\1\0\1\0")]
    assert "g_opSystemRunCfg" in binary and len(toolkit.compiles()) == 2
    assert [entry["taskRation"] for entry in sidecar(ws)["kernelList"]] == ["1:2", "1:1"]


def test_a_static_shape_bakes_one_key_and_its_data(ws, toolkit):
    ws.write("tiling.bin", struct.pack("<Q", 9))
    add_custom(ws, "AIV_ONLY 1 2", STORE, static_shape={"tiling_key": 2, "tiling_data": "tiling.bin"})
    build(ws)
    assert launch(Binary(binary_path(ws)), "AddCustom__kernel0", None)[0] == 9002
    assert len(toolkit.compiles()) == len(toolkit.links()) == 1
    ws.write("tiling.bin", struct.pack("<Q", 4))
    build(ws)
    assert launch(Binary(binary_path(ws)), "AddCustom__kernel0", None)[0] == 4002


def test_a_static_key_must_exist(ws, toolkit):
    ws.write("tiling.bin", bytes(8))
    add_custom(ws, "AIV_ONLY 1 2", static_shape={"tiling_key": 3, "tiling_data": "tiling.bin"})
    result = build(ws, status=None)
    assert result.returncode and "no tiling key 3" in result.stderr and "1, 2" in result.stderr


def test_a_kernel_needs_neither_tiling_nor_workspace(ws, toolkit):
    add_custom(ws, text='#include "kernel_operator.h"\nextern "C" __global__ __aicore__ void add_custom('
                        "GM_ADDR z, uint32_t n) { *(__gm__ uint64_t*)z = n; }", kernel_type="kernel_type_aiv_only")
    build(ws, soc="950")
    result = ctypes.c_uint64()
    Binary(binary_path(ws, "Ascend950")).launch("AddCustom_0", ctypes.byref(result), ctypes.c_uint32(6))
    assert result.value == 6


def test_a_symbol_that_the_binary_lacks_fails_the_build(ws, toolkit):
    add_custom(ws, text=source() + "#undef auto_gen_add_custom_kernel\n")
    assert "does not define AddCustom_1" in build(ws, status=1).stderr
    assert not binary_path(ws).exists()


def test_all_tools_and_headers_come_from_the_activated_toolkit(ws, toolkit):
    other = Toolkit(ws.root / "other", "8.1")
    add_custom(ws)
    path = f"{other.root}/compiler/ccec_compiler/bin{os.pathsep}{ws.env['PATH']}"
    message = build(ws, PATH=path).stderr
    assert f"CANN 9.1.0 at {toolkit.root} (named by ASCEND_HOME_PATH)" in message
    assert toolkit.links() and not other.calls() and str(other.root) not in json.dumps(toolkit.calls())

    message = build(ws, PATH=path, ASCEND_HOME_PATH=None).stderr
    assert f"CANN 8.1.RC1 at {other.root} (its bisheng is first on PATH)" in message and other.links()

    (toolkit.bin / "ld.lld").unlink()
    assert "ld.lld" in build(ws, PATH=path, status=1).stderr
    assert "no CANN toolkit" in build(ws, PATH=path, ASCEND_HOME_PATH=ws.dir, status=1).stderr


def test_include_folders_are_the_sources_then_the_users_then_the_toolkits(ws, toolkit):
    add_custom(ws, include_dirs=["mine"])
    build(ws)
    argv = toolkit.compiles()[0]
    folders = [arg[2:].replace(f"{toolkit.host}/", "") for arg in argv if arg.startswith("-I")]
    assert folders[:4] == [".", "mine", "asc/impl/adv_api", "asc/impl/basic_api"]
    assert folders[-1] == "tikcpp/tikcfw/interface" and len(folders) == 24
    assert f"{toolkit.root}/include/version/asc_devkit_version.h" in argv


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_cann_8_keeps_relocations_only_for_coverage_and_lacks_newer_chips(ws, toolkit):
    add_custom(ws)
    build(ws)
    assert [{"-q", "-x"} & set(argv) for argv in toolkit.links()] == [{"-x"}, set()]
    toolkit.clear_calls()
    build(ws, ASCENDC_COV=1)
    assert [{"-q", "-x"} & set(argv) for argv in toolkit.links()] == [{"-q"}, {"-q"}]
    assert "-g" in toolkit.compiles()[0]
    assert "needs CANN 9" in build(ws, soc="950", status=2).stderr


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_the_sanitizer_of_cann_8_needs_full_debug_information(ws, toolkit):
    add_custom(ws, sanitizer=True)
    build(ws)
    assert [arg for arg in toolkit.compiles()[0] if arg.startswith("-g")] == ["-g"]


def test_a_rejected_profile_flag_is_traced_and_can_be_dropped(ws, toolkit):
    add_custom(ws)
    flag = "--cce-disable-kernel-global-attr-check"
    toolkit.fail(f"bisheng: error: unsupported option '{flag}'", stage="preprocess", when=flag)
    message = build(ws, status=1).stderr
    assert "bisheng.yaml:" in message and "clang version 15.0.5" in message and "KILN_PROFILE_PATH" in message
    profile = ws.write("profiles/mine.yaml", f"name: Ascend910B\nflags: {{compile: [{{drop: [{flag}]}}]}}\n")
    build(ws, KILN_PROFILE_PATH=profile.parent)


def test_chips_share_jobs_exactly_when_their_commands_are_equal(ws, toolkit):
    add_custom(ws, body="*z = FLAVOUR;", options=["-DFLAVOUR=MINE"])
    for name, number in (("Left", 1), ("Twin", 1), ("Right", 2)):
        ws.write(f"profiles/{name}.yaml", f"name: {name}\nextends: Ascend910B\nflags: {{compile: [-DMINE={number}]}}\n")
    ws.env["KILN_PROFILE_PATH"] = ws.dir / "profiles"
    build(ws, "--soc", "Twin", "--soc", "Right", soc="Left")
    assert len(toolkit.compiles()) == 2
    assert [launch(Binary(binary_path(ws, soc)), "AddCustom_1", 0)[0] for soc in ("Left", "Twin", "Right")] == [1, 1, 2]
    ws.write("profiles/Twin.yaml", "name: Twin\nextends: Ascend910B\nflags: {compile: [-DMINE=3]}\n")
    build(ws, soc="Twin")
    assert launch(Binary(binary_path(ws, "Twin")), "AddCustom_1", 0)[0] == 3


def test_a_moved_project_and_toolkit_hit_the_cache(ws, toolkit):
    add_custom(ws, "1")
    build(ws)
    toolkit.clear_calls()
    moved, project = toolkit.root.with_name("moved"), ws.dir.with_name("elsewhere")
    toolkit.root.rename(moved)
    shutil.copytree(ws.dir, project, ignore=shutil.ignore_patterns("kiln-out"))
    build(ws, cwd=project, ASCEND_HOME_PATH=moved)
    assert '"compile"' not in (moved / "standin/calls.jsonl").read_text()
    assert (project / "kiln-out/ascend910b/AddCustom.o").read_bytes() == binary_path(ws).read_bytes()


def test_one_kernels_options_stay_its_own_and_arrive_intact(ws, toolkit):
    ws.write("add_custom.cpp", source())
    ws.project({"name": "P", "source": "add_custom.cpp", "options": ["--cce-auto-sync=off", "-O1", "-std=c++20"],
                "defines": {"MSG": '"a b" $x'}}, {"name": "Q", "source": "add_custom.cpp"})
    build(ws)
    p, q = map(meaning, sorted(toolkit.compiles(), key=lambda argv: value_of(argv, "-Dauto_gen")))
    assert p - q >= {"--cce-auto-sync=off", "-O1", "-std=c++20", '-DMSG="a b" $x'}
    assert q - p >= {"--cce-auto-sync", "-mllvm:-api-deps-filter", "-O3", "-std=c++17"}


def test_the_sanitizer_reuses_no_plain_object_and_switching_it_off_hits(ws, toolkit):
    add_custom(ws, "MIX_AIC_1_1 1")
    build(ws)
    plain = binary_path(ws).read_bytes()
    toolkit.clear_calls()
    add_custom(ws, "MIX_AIC_1_1 1", options=["-sanitizer"])
    build(ws)
    assert ["--cce-enable-sanitizer" in argv and "-sanitizer" not in argv for argv in toolkit.compiles()] == [True, True]
    assert "--dependent-libraries" in toolkit.links()[1]
    toolkit.clear_calls()
    add_custom(ws, "MIX_AIC_1_1 1")
    build(ws)
    assert not toolkit.calls() and binary_path(ws).read_bytes() == plain


def test_a_missing_sanitizer_stub_is_an_error(ws, toolkit):
    add_custom(ws, sanitizer=True)
    (toolkit.root / "tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-cube.a").unlink()
    assert "libsanitizer_stub_dav-c220-cube.a" in build(ws, status=1).stderr
    assert not toolkit.calls()


@pytest.mark.parametrize("soc, keys, kept", [
    ("Ascend910B", {"debug_level": 1}, "kiln_entry.cpp kiln_tiling.h"),
    ("Ascend910B", {"debug_level": 3}, ""),
    ("Ascend910B", {"debug": "dump_cce"},
     "AddCustom_1.i AddCustom_1.o discovery_cube.i discovery_vec.i kiln_entry.cpp kiln_tiling.h"),
    ("Ascend950", {"debug": "dump_cce"},
     "AddCustom_1.i AddCustom_1.o AddCustom_1.s discovery_cube.i discovery_vec.i kiln_entry.cpp kiln_tiling.h")])
def test_debug_settings_keep_files_even_from_the_cache(ws, toolkit, soc, keys, kept):
    add_custom(ws, **keys)
    build(ws, soc=soc)
    shutil.rmtree(ws.out)
    build(ws, soc=soc)
    assert sorted(path.name for path in ws.out.glob("*/kernel_meta/AddCustom/*")) == kept.split()


def test_oom_makes_room_for_each_buffers_size(ws, toolkit):
    add_custom(ws, debug="oom")
    build(ws)
    assert sidecar(ws)["opParaSize"] == 8 + 8 + 4 * 8


def test_func_align_aligns_each_entry(ws, toolkit):
    add_custom(ws, "AIV_ONLY 1 2", func_align=1024)
    build(ws)
    lines = [line.split() for line in ws.run("nm", binary_path(ws)).stdout.splitlines()]
    assert [int(line[0], 16) % 1024 for line in lines if line[-1].startswith("AddCustom_")] == [0, 0]


@pytest.mark.parametrize("section, defines, version", [
    (".ascendc.api.version", {}, ["20251101"]), (".other", {}, ["20250330"]),
    (".ascendc.api.version", {"ASCENDC_API_VERSION": 7}, ["7"])])
def test_the_api_version_comes_from_the_tiling_library(ws, toolkit, section, defines, version):
    ws.write("tiling.s", f'.section {section},"a"\n.quad 20251101\n')
    ws.run("as", "tiling.s", "-o", "liboptiling.so")
    assert section in read_sections(ws.dir / "liboptiling.so")
    add_custom(ws, tiling_library="liboptiling.so", defines=defines)
    build(ws)
    for argv in (toolkit.calls("preprocess")[0], toolkit.compiles()[0]):
        assert [arg.split("=")[1] for arg in argv if "ASCENDC_API_VERSION" in arg] == version


def test_a_tiling_library_must_be_an_elf_file(ws, toolkit):
    ws.write("liboptiling.so", "INPUT(other.so)")
    add_custom(ws, tiling_library="liboptiling.so")
    assert "liboptiling.so is no ELF file" in build(ws, status=1).stderr


def test_a_build_leaves_one_log_named_for_its_outcome(ws, toolkit):
    logs = ws.env["ASCENDC_BUILD_LOG_DIR"] = ws.dir / "build.v1/logs"
    add_custom(ws)
    toolkit.fail("add_custom.cpp:1:1: error: broken")
    build(ws, status=1)
    assert "error: broken" in (logs / "ascend910b/AddCustom_error.log").read_text()
    toolkit.recover()
    build(ws)
    assert os.listdir(logs / "ascend910b") == ["AddCustom_success.log"]
    lines = (logs / "ascend910b/AddCustom_success.log").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["[CC]"] * 3 + ["[LD]"] * 3


def test_an_unsupported_api_is_repeated_at_the_end(ws, toolkit):
    add_custom(ws, "AIV_ONLY 1 2")
    toolkit.warn("k.h:1:1: warning: 'Old' is deprecated: unsupported API\n" + "k.h:2:1: warning: noise\n" * 30)
    assert "unsupported API" in "".join(build(ws).stderr.splitlines()[-4:])


@pytest.mark.parametrize("keys, words", [
    ({"func_align": 24}, "power of two"),
    ({"debug": ["ccec_O1"]}, "did you mean 'ccec_O0'"),
    ({"debug_level": 7}, "debug_level"),
    ({"kernel_type": "AIV_ONLI"}, "did you mean 'AIV_ONLY'"),
    ({"tiling_keys": [1, "0x1"]}, "listed twice"),
    ({"tiling_keys": [{"key": 1, "type": "AIV_ONLY"}]}, "unknown key 'type'"),
    ({"tiling_header": "missing.h"}, "missing.h"),
    ({"tiling_library": "missing.so"}, "missing.so"),
    ({"static_shape": {"tiling_key": 1}}, "'tiling_data' is required"),
    ({"language": "asc", "tiling_keys": 1}, "not for a single-source file"),
    ({"name": "add-custom"}, "add-custom")])
def test_a_bad_key_is_refused_with_its_place_before_anything_runs(ws, toolkit, keys, words):
    add_custom(ws, **keys)
    message = build(ws, status=2).stderr
    assert "kiln.yaml:" in message and words in message
    assert not toolkit.calls() and not ws.out.exists()


@pytest.mark.parametrize("file, flags, absent", [
    ("hello.asc", {"-x:asc", "--npu-arch=dav-2201", "-O3", "-DN=1"}, "--cce-aicore-only"),
    ("hello.aicpu", {"-x:aicpu", "--cce-aicpu-laicpu_api", "-O2", "-DN=1"}, "--npu-arch=dav-2201")])
def test_other_languages_are_one_compile(ws, toolkit, file, flags, absent):
    ws.write(file, 'extern "C" int hello() { return N; }')
    ws.project({"name": "Hello", "source": file, "defines": {"N": 1}})
    build(ws)
    [argv] = toolkit.compiles()
    assert meaning(argv) >= flags and absent not in argv and not toolkit.links()
    assert " T hello" in ws.run("nm", ws.out / "ascend910b/Hello.o").stdout


@pytest.mark.parametrize("toolchain", ["bisheng", "cpu-debug"])
def test_an_entry_may_have_the_name_of_a_c_library_function(ws, toolkit, toolchain):
    ws.write("div.cpp", '#include <stdlib.h>\n#include "kernel_operator.h"\n'
                        "namespace helpers { inline int div(int n) { return n / 2; } }\n"
                        "template <int N = 8> __global__ __aicore__ void div(GM_ADDR x, GM_ADDR y, GM_ADDR z) {\n"
                        "  *(__gm__ uint64_t*)z = helpers::div(N) + TILING_KEY_IS(1) + 2 * TILING_KEY_IS(2);\n}\n")
    ws.project({"name": "Quotient", "source": "div.cpp", "kernel_type": "AIV_ONLY", "toolchain": toolchain,
                "debug": "ccec_O0"})
    build(ws)
    result = ctypes.c_uint64()
    for key in (1, 2):
        Binary(next(ws.out.glob("*/Quotient.*o"))).launch(f"Quotient_{key}", 0, 0, ctypes.byref(result))
        assert result.value == 4 + key
