"""What `kiln init` reads beside the OpDef: CMake files, a repository's settings, and its staged headers."""
import json

import pytest
from drafting import KERNEL, init, on, simple

SETTINGS = "scripts/kernel/binary_config"
BOTH = ["ascend910b", "ascend950"]
NO_SYNC = "--cce-auto-sync=off"


def options_by_soc(ws):
    [kernel], doubts = init(ws)
    return [on(kernel, soc).get("options", []) for soc in kernel["socs"]], doubts


def configure(ws, *items):
    ws.write(f"{SETTINGS}/ascendc_config.json", json.dumps([{"name": "Keep", **item} for item in items]))


@pytest.mark.parametrize("items, expected", [
    ([{"compute_units": ["ascend950"], "auto_sync": False, "impl_mode": ""}], [[], [NO_SYNC]]),
    ([{"compute_units": BOTH, "auto_sync": {"ascend910b": False, "ascend950": True}}], [[NO_SYNC], []]),
    ([{"compute_units": ["ascend910b"], "auto_sync": False, "compile_options": {"ascend950": ["-DA"]}}],
     [[NO_SYNC], [NO_SYNC, "-DA"]]),
    ([{"compute_units": BOTH, "compile_options": {"ascend950": ["-DA"], "__ALL__": ["-DB"]}}], [["-DB"], ["-DB", "-DA"]]),
    ([{"compute_units": ["ascend910b"], "auto_sync": True}, {"compute_units": ["ascend950"], "auto_sync": False}],
     [[], [NO_SYNC]]),
    ([{"name": "KeepV2", "compute_units": BOTH, "auto_sync": False}], [[], []]),
])
def test_ascendc_config(ws, items, expected):
    simple(ws, "math/keep", "Keep", BOTH)
    configure(ws, *items)
    assert options_by_soc(ws) == (expected, "")


def test_the_repository_is_found_from_one_operators_folder(ws, toolkit):
    simple(ws, "math/keep", "Keep", ["ascend950"], top='#include "../base/shared.h"')
    simple(ws, "other/base", "Base")
    ws.write("other/base/op_kernel/shared.h")
    configure(ws, {"auto_sync": False, "compile_options": {"ascend950": ["-mllvm -from-json=1"]}})
    assert "1 operator: 1 drafted whole" in ws.kiln("init", "math/keep").stdout
    steps = json.loads(ws.kiln("plan", "math/keep", "--json").stdout)["steps"]
    compiles = [json.dumps(step) for step in steps if step["stage"] == "compile"]
    assert compiles and all('"-from-json=1"' in step and '"--cce-auto-sync"' not in step for step in compiles)


@pytest.mark.parametrize("file, text, said", [
    (f"{SETTINGS}/ascendc_config.json", "[{", "ascendc_config.json: error:"),
    (f"{SETTINGS}/ascendc_config.json", '[{"name": "Keep", "auto_sync": "maybe"}]', "'maybe'"),
    (f"{SETTINGS}/ascendc_config.json", '[{"name": "Keep", "newer": 1}]', "no key for 'newer'"),
    (f"{SETTINGS}/ascendc_config.json", '[{"name": "Keep", "impl_mode": "high_precision"}]', "modes high_precision"),
    (f"{SETTINGS}/ascendc_config.json", '[{"name": "Keep", "compile_options": ["-mllvm"]}]', "'-mllvm' is left out"),
    ("config/ascendc_config.json", '[{"name": "Keep"}]', "config/ascendc_config.json is not read"),
    (f"{SETTINGS}/all_ops_impl_mode.ini", "\ufeffKeep=high_performance,keep_fp16\r\n", "high_performance, keep_fp16"),
    ("keep/op_host/config/ascend910b/keep_simplified_key.ini", "[Keep]\r\ndefault = 1\r\n", "key mode 1"),
    ("keep/op_host/config/ascend910b/keep_simplified_key.ini", "[Keep]\ndefault=0\nascend910b=1\n", "key mode 1"),
    ("keep/config/ascend910b/keep_binary.json", "{}", "keep_binary.json is not read: it is not in op_host/config"),
    ("keep/op_host/keep_950.cpp", "REGISTER_OP_AICORE_CONFIG(Keep, ascend950, f);", "REGISTER_OP_AICORE_CONFIG"),
    ("keep/CMakeLists.txt", "add_kernel_sources(SIMPLIFIED_KEY None)", "key mode None"),
    ("keep/CMakeLists.txt", "add_kernel_sources(IMPL_MODE high_performance,high_precision)", "high_precision"),
    ("keep/CMakeLists.txt", "add_kernel_sources(AUTO_SYNC ${SYNC})", "AUTO_SYNC ${SYNC}"),
    ("keep/CMakeLists.txt", "add_kernel_sources(AUTO_SYNC true NEWER 1)", "NEWER 1"),
    ("keep/CMakeLists.txt", "if(A)\nadd_kernel_sources(AUTO_SYNC false)\nendif()", "CMakeLists.txt:2: only CMake"),
    ("keep/CMakeLists.txt", "add_kernel_sources(COMPUTE_UNITS ${CHIPS} AUTO_SYNC false)", "only CMake"),
    ("keep/CMakeLists.txt", "add_ops_tiling_keys(OP_NAME Keep TILING_KEYS 1)", "add_ops_tiling_keys is not read"),
    ("keep/CMakeLists.txt", "add_ops_compile_options(ALL OPTIONS --kernel-template-input=A=1)", "template-input"),
    ("keep/CMakeLists.txt", "add_kernel_sources(AUTO_SYNC OFF)", "only 'false' turns it off"),
    ("keep/CMakeLists.txt", "if(NOT NEED_COMPILE_OPS OR A AND B)\nadd_kernel_sources()\nendif()", "only CMake"),
    ("keep/options.cmake", "add_kernel_sources(AUTO_SYNC false)", "keep/options.cmake has settings"),
    ("keep/op_kernel/arch22/CMakeLists.txt", "add_kernel_sources()", "arch22/CMakeLists.txt has settings"),
    ("CMakeLists.txt", "add_ops_compile_options(ALL OPTIONS ${MORE})", "options: ${MORE}"),
])
def test_a_setting_that_is_not_carried_over_is_named(ws, file, text, said):
    simple(ws, "keep", "Keep")
    ws.write(file, text)
    assert said in init(ws)[1]


def test_settings_for_an_experimental_operator_are_to_be_checked(ws):
    simple(ws, "experimental/keep", "Keep")
    configure(ws, {"auto_sync": False})
    options, doubts = options_by_soc(ws)
    assert options == [[NO_SYNC]] and "below experimental/" in doubts


@pytest.mark.parametrize("place", ["keep", "keep/op_kernel"])
def test_add_kernel_sources(ws, place):
    simple(ws, "keep", "Keep", BOTH + ["ascend910"])
    ws.write("keep/op_kernel/arch35/fast.cpp", KERNEL % ("keep", ""))
    configure(ws, {"auto_sync": True, "compile_options": {"__ALL__": ["-DJSON"]}})
    ws.write(f"{place}/CMakeLists.txt", """
      set(NEW_CHIPS "ascend950" mc62)
      add_kernel_sources(KERNEL_SRC arch35/fast.cpp COMPUTE_UNITS ${NEW_CHIPS} AUTO_SYNC FALSE OPTIONS "-DA" "-mllvm -b")
      add_kernel_sources(COMPUTE_UNITS ascend910b SIMPLIFIED_KEY 0 IMPL_MODE high_performance,optional)""")
    assert options_by_soc(ws) == ([["-DJSON"], [NO_SYNC, "-DA", "-mllvm -b"], ["-DJSON"]], "")
    [kernel], _ = init(ws)
    assert [on(kernel, soc)["source"].split("/", 2)[2] for soc in kernel["socs"]] == [
        "keep.cpp", "arch35/fast.cpp", "keep.cpp"]


def test_a_call_that_is_made_whenever_the_operator_is_built_counts(ws):
    simple(ws, "keep", "Keep")
    ws.write("keep/CMakeLists.txt", 'if(NOT NEED_COMPILE_OPS OR "keep" IN_LIST NEED_COMPILE_OPS)\n'
                                    "add_kernel_sources(AUTO_SYNC false)\nendif()")
    assert options_by_soc(ws) == ([[NO_SYNC]], "")


def test_an_included_cmake_file_is_named_if_it_has_settings(ws):
    simple(ws, "keep", "Keep")
    ws.write("CMakeLists.txt", "include(cmake/helpers.cmake)\ninclude(${CMAKE_CURRENT_LIST_DIR}/cmake/flags.cmake)")
    ws.write("cmake/helpers.cmake", "function(f)\nadd_ops_compile_options(${ARGN})\nendfunction()")
    ws.write("cmake/flags.cmake", "if(A)\nadd_ops_compile_options(ALL OPTIONS -DA)\nendif()")
    assert init(ws)[1] == "# TODO: cmake/flags.cmake has settings for kernels, but is not read"


def test_a_call_for_one_chip_wins_over_one_for_all(ws):
    simple(ws, "keep", "Keep", BOTH)
    ws.write("keep/CMakeLists.txt", "add_kernel_sources(COMPUTE_UNITS ascend950 OPTIONS -DNEW)\n"
                                    "add_kernel_sources(AUTO_SYNC false)")
    assert options_by_soc(ws) == ([[NO_SYNC], ["-DNEW"]], "")


def test_the_only_implementation_mode_sets_its_macro(ws):
    simple(ws, "keep", "Keep")
    ws.write("keep/CMakeLists.txt", "add_kernel_sources(IMPL_MODE high_precision)")
    assert options_by_soc(ws)[0] == [["-DHIGH_PRECISION=1"]]


def test_a_full_chip_name_does_not_reach_an_older_family(ws):
    simple(ws, "keep", "Keep", ["ascend910", "ascend910b"])
    ws.write("keep/CMakeLists.txt", "add_ops_compile_options(Keep COMPUTE_UNIT Ascend910B1 OPTIONS -DA)")
    assert options_by_soc(ws) == ([[], ["-DA"]], "")


def test_cmake_variables_are_followed_as_far_as_they_are_certain(ws):
    simple(ws, "keep", "Keep")
    ws.write("CMakeLists.txt", 'project(p)\nset(FLAGS "-DA;-DB" -I${PROJECT_SOURCE_DIR}/inc)\nadd_subdirectory(keep)\n'
                               "set(FLAGS -DTOO_LATE)")
    ws.write("keep/CMakeLists.txt", """
      set(LEVEL 1)
      set(EDITED -DOLD)
      if(DEBUG)
        list(APPEND FLAGS -g)
        set(LEVEL 2)
      endif()
      string(REPLACE OLD NEW EDITED ${EDITED})
      npu_op_kernel_options(kernels ALL OPTIONS ${FLAGS} -DLEVEL=${LEVEL} ${EDITED} --oom --save-temp-files)""")
    [kernel], doubts = init(ws)
    assert (kernel["options"], kernel["debug"]) == (["-DA", "-DB", "-Iinc"], ["oom", "dump_cce"])
    assert doubts.endswith("options: -g -DLEVEL=${LEVEL} ${EDITED}")


def test_npu_op_kernel_sources(ws):
    simple(ws, "keep", "Keep", source="new/main.cpp")
    ws.write("keep/op_kernel/CMakeLists.txt", "npu_op_kernel_sources(k KERNEL_DIR ./)\n"
                                              "npu_op_kernel_sources(k OP_TYPE Keep KERNEL_DIR new KERNEL_FILE main.cpp)")
    [kernel], doubts = init(ws)
    assert (kernel["source"], doubts) == ("keep/op_kernel/new/main.cpp", "")


def test_a_kernel_for_direct_launch_gets_the_options_of_its_library(ws):
    ws.write("a/op_kernel/a.cpp", KERNEL % ("NAME", ""))
    ws.write("b/op_kernel/b.cpp", KERNEL % ("b", ""))
    ws.write("CMakeLists.txt", """
      if(WITH_A)
        set(SOURCES ${BASE}/a/op_kernel/a.cpp)
        ascendc_library(first STATIC ${SOURCES})
        ascendc_compile_definitions(first PRIVATE NAME=launch_a -DHAVE_TILING)
        ascendc_include_directories(first PRIVATE utils ${CATLASS})
      endif()
      ascendc_library(second STATIC b/op_kernel/b.cpp)
      ascendc_compile_options(second PRIVATE -O3)""")
    kernels, doubts = init(ws)
    assert [(k["entry"], k["options"]) for k in kernels] == [
        ("launch_a", ["-DNAME=launch_a", "-DHAVE_TILING", "-Iutils"]), ("b", ["-O3"])]
    assert "-I${CATLASS}" in doubts


def tensor(dtype, **more):
    return {"name": "t", "dtype": dtype, "format": "ND", "shape": [-2], "paramType": "required", **more}


def list_binaries(ws, *inputs, soc="ascend910b", **top):
    binaries = [{"bin_filename": "b", "inputs": [x], "outputs": [tensor("float32")]} for x in inputs]
    ws.write(f"keep/op_host/config/{soc}/keep_binary.json", json.dumps({"op_type": "Keep", "op_list": binaries, **top}))


def test_a_list_of_binaries_gives_the_combinations_of_its_soc(ws):
    simple(ws, "keep", "Keep", BOTH)
    list_binaries(ws, tensor("bfloat16", format="NCHW"), tensor("int8", format_match_mode="FormatAgnostic"),
                  optional_input_mode="gen_placeholder")
    [kernel], doubts = init(ws)
    assert kernel["inputs"] == [{"name": "x", "dtype": ["bf16", "int8"], "format": ["NCHW", "ND"]}]
    assert (kernel["outputs"], doubts) == ([{"name": "y", "dtype": "float", "format": "ND"}], "")
    assert on(kernel, "ascend950")["inputs"][0]["dtype"] == ["float16", "float"]


@pytest.mark.parametrize("inputs, more, dtype, said", [
    ([tensor("int16", dtype_match_mode="DtypeByte")], {}, ["float16", "float"], "dtype_match_mode DtypeByte"),
    ([tensor("int16", format_match_mode="FormatFixed")], {}, "int16", "format_match_mode FormatFixed"),
    ([tensor("int16", shape=[-1, 8])], {}, "int16", "no key for shape"),
    ([tensor("int16")], {"optional_input_mode": "no_placeholder"}, "int16", "no_placeholder"),
    ([None], {}, ["float16", "float"], "it leaves out 'x'"),
    ([tensor("int16")], {"op_list": [{"inputs": []}]}, ["float16", "float"], "other inputs than the OpDef"),
    ([tensor("int16")], {"soc": "ascend310p"}, ["float16", "float"], "for no drafted operator and SoC"),
    ([tensor("int16")], {"op_type": None}, ["float16", "float"], "'op_type' is required"),
])
def test_what_a_list_of_binaries_says_beyond_that_is_named(ws, inputs, more, dtype, said):
    simple(ws, "keep", "Keep")
    list_binaries(ws, *inputs, **more)
    [kernel], doubts = init(ws)
    assert kernel["inputs"][0]["dtype"] == dtype and said in doubts and "keep_binary.json" in doubts


def test_includes_that_rely_on_the_staged_tree_build(ws, toolkit):
    simple(ws, "nn/user", "User", top='#include "../base/shared.h"\n#include "arch22/deep.h"\n#include "cmct/tile.h"\n'
                                      "static_assert(kShared + kPlatform + kDeep + kTile == 15);")
    ws.write("nn/user/op_kernel/arch22/deep.h", '#include "../../base/shared.h"\n#include "../inc/platform.h"\n'
                                                "constexpr int kDeep = 4;")
    ws.write("math/base/op_kernel/shared.h", '#pragma once\n#include "../inc/platform.h"\nconstexpr int kShared = 1;')
    ws.write("common/inc/op_kernel/platform.h", "#pragma once\nconstexpr int kPlatform = 2;")
    ws.write("matmul/common/cmct/tile.h", "constexpr int kTile = 8;")
    [kernel], doubts = init(ws)
    assert kernel["header_map"] == {"../base/shared.h": "math/base/op_kernel/shared.h",
                                    "../../base/shared.h": "math/base/op_kernel/shared.h",
                                    "../inc/platform.h": "common/inc/op_kernel/platform.h"}
    assert doubts == ""
    ws.kiln("build")
    ws.write("common/inc/op_kernel/platform.h", "#pragma once\nconstexpr int kPlatform = 3;")
    assert "static_assert" in ws.kiln("build", status=1).stderr


@pytest.mark.parametrize("name", ["<../base/shared.h>", '"./../base//shared.h"'])
def test_other_spellings_of_a_staged_include_plan(ws, toolkit, name):
    simple(ws, "user", "User", top=f"#include {name}")
    ws.write("base/op_kernel/shared.h")
    [kernel], doubts = init(ws)
    assert (kernel["header_map"], doubts) == ({"../base/shared.h": "base/op_kernel/shared.h"}, "")
    ws.kiln("plan")


@pytest.mark.parametrize("name", ["base/shared.h", "arch35/../../base/shared.h"])
def test_a_staged_include_that_is_not_mapped_is_named(ws, name):
    simple(ws, "user", "User", top=f'#include "{name}"')
    ws.write("base/op_kernel/shared.h")
    assert f'"{name}"; if it means base/op_kernel/shared.h' in init(ws)[1]


def test_a_header_that_is_missing_is_named_and_another_operators_is_not_borrowed(ws):
    simple(ws, "user", "User", top='#include "../gone/lost.h"\n#include "op_kernel/util.h"\n#include "util.h"')
    simple(ws, "other", "Other")
    ws.write("other/op_kernel/util.h")
    [_, user], doubts = init(ws)
    assert user["include_dirs"] == ["user/op_kernel"]
    assert doubts.count("TODO") == 1 and 'user.cpp:1: found no file for "../gone/lost.h"' in doubts


@pytest.mark.parametrize("header_map, said", [
    ({"../a/x.h": "absent.h"}, "there is no file"), ({"a/../x.h": "k.cpp"}, "cannot be mapped"),
    ({"/x.h": "k.cpp"}, "cannot be mapped"), ({"..": "k.cpp"}, "cannot be mapped"), (["k.cpp"], "expected a map")])
def test_a_bad_header_map_is_refused(ws, toolkit, header_map, said):
    ws.write("k.cpp", KERNEL % ("k", ""))
    ws.project({"name": "K", "source": "k.cpp", "header_map": header_map}, socs=["Ascend910B"])
    message = ws.kiln("build", status=2).stderr
    assert said in message and "kiln.yaml:" in message
