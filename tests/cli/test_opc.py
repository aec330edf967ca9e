"""kiln builds what an operator's script asks for, and writes the files of the vendor's opc."""
import ctypes
import hashlib
import json
import struct

import pytest
from ascend import value_of
from opc import OWN_STRUCT, VECTOR, Operator, entry, keys, tensor
from standin import Binary
from test_releases import set_versions

NO_KEYS = "None of the given tiling keys are in the supported list"
TEMPLATE = """#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Plus, ASCENDC_TPL_UINT_DECL(MODE, 4, ASCENDC_TPL_UI_LIST, 3, 5, 7), ASCENDC_TPL_BOOL_DECL(B, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 3, 5, 7), ASCENDC_TPL_BOOL_SEL(B, 0, 1)));
"""
REGISTRY = """#include <stdio.h>
#include <string.h>
const char* const* layouts;
void TbeLoadSoAndSaveToRegistry(const char* path) {}
int AscendCPyInterfaceGetTilingDefInfo(const char* name, char* buffer, size_t size) {
  for (const char* const* pair = layouts; pair && *pair; pair += 2)
    if (!strcmp(name, pair[0])) return snprintf(buffer, size, "%s", pair[1]);
  return 0;
}"""
TILING_LIBRARY = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"


@pytest.fixture
def op(ws, toolkit):
    return Operator(ws)


def kernel_names(op, name="Plus_1"):
    return [kernel["kernelName"] for kernel in op.sidecar(name)["kernelList"]]


def test_a_call_gives_the_recorded_sidecar_and_nothing_else(op, toolkit):
    op.source(OWN_STRUCT + VECTOR + keys(1, 2))
    assert op.call().stdout.startswith("Opc tool start working now")
    assert op.files() == ["Plus_1.json", "Plus_1.o"]
    assert sorted(path.name for path in op.ws.dir.rglob("*") if "bin" not in path.parts[-2:]) == [
        "Plus.py", "dynamic", "param.json", "plus.cpp"]
    assert (op.out / "Plus_1.o").stat().st_mode & 0o137 == 0
    placeholders = {"optionalInputMode": "gen_placeholder", "optionalOutputMode": "gen_placeholder"}
    assert op.sidecar() == {
        "binFileName": "Plus_1", "binFileSuffix": ".o", "blockDim": -1, "coreType": "VectorCore", "core_type": "AIV",
        "intercoreSync": 0, "kernelName": "Plus_1", "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "memoryStamping": [],
        "opParaSize": 16, "parameters": [None] * 4, "workspace": {"num": 1, "size": [-1], "type": [0]},
        "sha256": hashlib.sha256((op.out / "Plus_1.o").read_bytes()).hexdigest(), "supportSuperKernel": 1,
        "kernelList": [{"kernelName": "Plus_1_1"}, {"kernelName": "Plus_1_2"}], "compileInfo": {}, **placeholders,
        "supportInfo": {
            "implMode": "high_performance", "int64Mode": False, "simplifiedKeyMode": 0, **placeholders,
            "simplifiedKey": [f"Plus/d={d},p={p}/1,2/1,2/1,2" for d in (0, 1) for p in (1, 0)],
            "staticKey": "3c0dc7616702378e8e07a3b90bc9753be35e3eedd825cb55a99aa3a5eb343cce,"
                         "24db4d78a3a31c0287aa11345320c199348443901fef8fe630f68f86fd5dc348",
            "inputs": [tensor("x"), tensor("y")], "outputs": [tensor("z")], "opMode": "dynamic",
            "deterministic": "ignore"}}
    line = toolkit.compiles()[0]
    assert {"-DFROM_X=float16", "-DDETERMINISTIC_MODE=1", "-DFAMILY=Ascend910B", "--cce-auto-sync"} <= set(line)
    assert not [word for word in line if word.startswith(("-DDTYPE_", "-DHIGH_"))], "only the script defines these"


@pytest.mark.parametrize("toolkit, package, driver, has_core_type", [
    ("8.1", "tbe", "tikcpp", False), ("8.5", "tbe", "tikcpp", True),
    ("9.0", "asc_op_compile_base", "asc_op_compiler", True)], indirect=["toolkit"])
def test_each_release_and_each_way_to_call(op, toolkit, package, driver, has_core_type):
    op.script(package=package, driver=driver)
    op.ws.kiln("opc", *op.arguments())
    assert ("core_type" in op.sidecar()) == has_core_type
    op.ws.run("opc", *op.arguments("--out", "other"))
    assert (op.ws.dir / "other/Plus_1.o").read_bytes() == (op.out / "Plus_1.o").read_bytes()


def test_an_unknown_release_draws_a_note(op, toolkit):
    assert "treated as" not in op.call().stdout
    set_versions(toolkit, "version=9.10.0\n", None)
    assert "treated as CANN 9.1" in op.call().stdout


@pytest.mark.parametrize("toolkit", ["8.5"], indirect=True)
def test_the_api_version_is_that_of_the_library_near_the_source(op, toolkit):
    text = '__attribute__((used, section(".ascendc.api.version"))) const long long version = 20251230;'
    op.ws.run("cc", "-shared", op.ws.write("version.c", text), "-o", op.ws.write("../op_tiling/liboptiling.so"))
    op.call()
    assert "-DASCENDC_API_VERSION=20251230" in toolkit.compiles()[0]


def test_a_good_call_is_logged_as_a_success(op):
    op.call(ASCENDC_BUILD_LOG_DIR=op.ws.dir / "logs")
    assert [file.name for file in op.ws.dir.glob("logs/*/*")] == ["Plus_1_success.log"]


def test_the_scripts_options_and_settings_reach_the_compiler(op, toolkit):
    settings = {"auto_sync": False, "compile_options": {"__ALL__": ["-mllvm -all"], "ascend950": ["-DOWN"],
                                                        "ascend910b": ["-DOTHER"]}}
    op.script(f'options.append("-DA=1 -DB=2"); settings = {json.dumps(settings)!r}')
    op.call("--soc_version=Ascend950PR_9599")
    line = toolkit.compiles()[0]
    assert {"-DA=1", "-DB=2", "-DOWN", "-DHIGH_PERFORMANCE_"} <= set(line)
    assert line[line.index("-all") - 1] == "-mllvm"
    assert not {"-DOTHER", "--cce-auto-sync"} & set(line)


def test_options_overrule_the_drivers_flags_only_where_they_do_on_the_vendors_line(op, toolkit):
    settings = {"compile_options": {"__ALL__": ["-mllvm -cce-aicore-stack-size=0x100"]}}
    op.script('options += ["-O1", "-std=c++20", "-mllvm -cce-aicore-record-overflow=true", "--cce-auto-sync=false"]; '
              f"settings = {json.dumps(settings)!r}")
    op.call()
    winners = ["-O1", "-std=c++17", "-cce-aicore-record-overflow=false", "--cce-auto-sync", "-cce-aicore-stack-size=0x100"]
    for winner in winners:
        assert [word for word in toolkit.compiles()[0] if word.startswith(winner.split("=")[0].rstrip("1"))][-1] == winner


def test_an_attribute_may_say_that_it_is_optional(op):
    attribute = {"name": "axis", "dtype": "int", "value": None, "paramType": "optional"}
    op.script(attributes=["axis"])
    op.parameters(entry(attrs=[attribute]))
    op.call()
    assert op.sidecar()["supportInfo"]["attrs"] == [attribute]


@pytest.mark.parametrize("variable", ["KILN_OPC", "KILN_JOBS"])
def test_a_wrong_setting_leaves_no_old_output(op, variable):
    op.ws.write("bin/Plus_1.o", "old")
    op.call(status=2, **{variable: "wrong"})
    assert op.files() == [] and variable in op.log()[-1]["detail"]


def test_a_call_with_none_of_its_keys_is_not_taken_for_the_builds_error(op):
    op.ws.write("build.sh", f"asc_opc {' '.join(op.arguments('--tiling_key=9'))}\nexit 1\n")
    assert "not in a call that kiln saw" in op.ws.kiln("wrap", "bash", "build.sh", status=1).stderr


@pytest.mark.parametrize("mode, files", [
    ("all", {"Plus_1": 0, "Plus_1_deterministic": 1}), ("true", {"Plus_1": 1}), ("false", {"Plus_1": 0})])
def test_a_deterministic_variant(op, mode, files):
    op.source(OWN_STRUCT + VECTOR + "ENABLE_DETERMINISTIC(); *(int*)z = DETERMINISTIC_MODE;" + keys(1))
    op.call(f"--deterministic={mode}")
    assert op.files() == sorted(name + extension for name in files for extension in (".json", ".o"))
    for name, value in files.items():
        sidecar, result = op.sidecar(name), ctypes.c_int(-1)
        Binary(op.out / f"{name}.o").launch("Plus_1_1", 0, 0, ctypes.byref(result), 0, 0)
        assert (result.value, sidecar["binFileName"], sidecar["kernelName"]) == (value, name, "Plus_1")
        assert {key.split("/")[1][:3] for key in sidecar["supportInfo"]["simplifiedKey"]} == {f"d={value}"}

    op.source()
    op.call()
    assert op.files() == ["Plus_1.json", "Plus_1.o"], "the twin of an earlier build would be indexed"


FLAG = [{"name": "a", "dtype": "bool", "value": True}]


@pytest.mark.parametrize("options, fields, top, mode, ends", [
    ("--simplified_key_mode=0", dict(y=tensor("y", paramType="optional"), attrs=FLAG), {}, 0, ["/1,2/1,2"]),
    ("--simplified_key_mode=0", dict(x=tensor("x", dtype_match_mode="DtypeByte")), {}, 0, ["/6,2/1,2/1,2"]),
    ("--simplified_key_mode=0", dict(x=tensor("x", dtypeForBinQuery=["int8", "bool"], formatForBinQuery=["ND", "NCHW"])),
     {}, 0, ["/2,2/1,2/1,2", "/12,0/1,2/1,2"]),
    ("--simplified_key_mode=0", dict(simplified_key="diy,7"), {}, 2, ["/diy,7"]),
    ("--simplified_key_mode=1", dict(x=[tensor("x")] * 2, y=None, attrs=FLAG), {}, 1, ["/1,2,2/,/1,2/1"]),
    ("--simplified_key_mode=1", dict(attrs=[{"name": "a", "dtype": "int", "value": 3}]), {}, None, None),
    ("--simplified_key_mode=0", dict(z=tensor("z", shape=[-1, 4])), {}, None, None),
    ("--log=error", {}, {}, 0, ["/1,2/1,2/1,2"]),
    ("--log=error", dict(y=tensor("y", paramType="optional")), {}, 1, ["/1,2/1,2/1,2"]),
    ("--log=error", dict(y=tensor("y", paramType="optional")), {"optional_input_mode": "gen_placeholder"}, 0, ["/1,2/1,2"]),
])
def test_simplified_keys(op, options, fields, top, mode, ends):
    op.script(attributes=["a"] * ("attrs" in fields),
              x="DYNAMIC_INPUT" if isinstance(fields.get("x"), list) else "REQUIRED_INPUT")
    op.parameters(entry(**fields), **top)
    op.call(options, usual=[])
    support = op.sidecar()["supportInfo"]
    assert support.get("simplifiedKeyMode") == mode
    assert support.get("simplifiedKey") == (ends and [f"Plus/d={d},p=0{end}" for d in (0, 1) for end in ends])


def test_the_launch_skips_a_null_operand_and_passes_contexts_and_output_shapes(op):
    op.script('info.update(mc2_ctx=["group"], output_shape_depend_on_compute=[0], init_value_list=["7"])')
    op.source(OWN_STRUCT + VECTOR + "GM_ADDR all[] = {x, y, shapes}; __builtin_memcpy(z, all, sizeof all);",
              more="GM_ADDR shapes, ")
    op.parameters(entry(y=None))
    op.call("--simplified_key_mode=1")
    seen = (ctypes.c_uint64 * 3)()
    trace = Binary(op.out / "Plus_1.o").launch("Plus_1_0", 11, 22, seen, 44, 55, 0)
    assert (trace.hccl_contexts[0], *seen, trace.system_workspace) == (11, 22, 0, 44, 55)
    assert op.sidecar()["parameters"] == [None, None, {"dtype": "float16", "init_value": 7}, None]


def test_the_sources_folder_hides_no_header_of_an_include_folder(op):
    op.ws.write("ascendc/common/shared/outer.h", '#include "config.h"')
    op.ws.write("ascendc/common/config.h")
    op.ws.write("dynamic/config.h", "#error meant for the source alone")
    op.source(head='#include "shared/outer.h"')
    op.call()
    assert kernel_names(op) == ["Plus_1_1"]


def test_tiling_key_chooses_and_orders_the_keys(op):
    op.source(OWN_STRUCT + VECTOR + keys(1, 2, 3))
    op.call("--tiling_key=3,9,1")
    assert kernel_names(op) == ["Plus_1_3", "Plus_1_1"]
    assert op.sidecar()["supportInfo"]["tilingKey"] == ["3", "9", "1"]
    assert NO_KEYS in op.call("--tiling_key=8,9", status=1).stdout
    assert op.files() == []


def test_template_input_chooses_among_template_keys(op):
    op.source(OWN_STRUCT + VECTOR, head=TEMPLATE, linkage="template <int MODE, bool B>")
    op.call("--kernel-template-input='MODE=5,7;B=true'")
    assert kernel_names(op) == ["Plus_1_17", "Plus_1_18"]
    assert "no template parameter 'MODE' has the value 4" in op.call("--kernel-template-input=MODE=4", status=1).stderr


def test_a_relocatable_binary_names_the_scripts_parameters(op):
    op.call("--op_relocatable_kernel_binary=true")
    assert op.sidecar()["sub_operator_params"] == ["x_in__", "y_in__", "z_out_", "workspace", "tiling"]


def test_intermediate_files_go_to_the_debug_folder(op):
    op.call("--op_debug_config=dump_cce", "--debug_dir=debug")
    assert op.files() == ["Plus_1.json", "Plus_1.o"]
    assert "plus.cpp" in (op.ws.dir / "debug/kernel_meta_Plus_1/kernel_meta/kiln_entry.cpp").read_text()


def test_the_operator_information_file_is_obeyed(op):
    operands = {"input0": {}, "input1": {"paramType": "optional"}, "output0": {}}
    op.ws.write("custom/op_impl/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json",
                json.dumps({"Plus": {**operands, "enableVectorCore": {"flag": "true"}}}))
    op.source(OWN_STRUCT + keys(1))
    op.call("--soc_version=Ascend310P3")
    assert op.sidecar()["coreType"] == "AiCore"
    op.call("--soc_version=Ascend310P3", ASCEND_CUSTOM_OPP_PATH=op.ws.dir / "custom")
    assert op.sidecar()["coreType"] == "MIX_VECTOR_CORE"
    assert op.sidecar()["supportInfo"]["simplifiedKey"][0] == "Plus/d=0,p=1/1,2/1,2"


def test_a_failure_shows_the_error_and_leaves_no_old_output(op):
    op.vendor()
    op.parameters(entry("Plus_1"), entry("Plus_2", x=tensor("x", "int8")))
    op.call()
    op.source(head='#define int8 2\n#if FROM_X != 2\n#error only bytes\n#endif')
    assert "only bytes" in op.call(status=1).stdout
    assert op.files() == ["Plus_2.json", "Plus_2.o"]
    assert op.vendor_arguments() is None
    assert op.log()[-1]["outcome"] == "failed" and "only bytes" in op.log()[-1]["detail"]


def layout(name, size, *fields):
    return {"class_name": name, "data_size": size, "fields": fields}


def field(name, dtype, **more):
    kind = 2 if "structType" in more else int("arrSize" in more)
    return {"classType": str(kind), "name": name, "dtype": dtype, **more}


def build_host_libraries(ws, path, layouts):
    """Returns the variables with which the registry is found."""
    texts = "".join(f"{json.dumps(name)}, {json.dumps(json.dumps(value))}, " for name, value in layouts.items())
    ws.write("registry.c", REGISTRY)
    ws.write("tiling.c", f"extern const char* const* layouts; static const char* const own[] = {{{texts}0}};\n"
                         "__attribute__((constructor)) static void enrol(void) { layouts = own; }")
    ws.write(path)
    ws.run("cc", "-shared", "-fPIC", "-o", "libregister.so", "registry.c")
    ws.run("cc", "-shared", "-fPIC", "-o", path, "tiling.c", "-L.", "-lregister")
    return {"LD_LIBRARY_PATH": ws.dir, "ASCEND_CUSTOM_OPP_PATH": ws.dir / "custom"}


@pytest.mark.parametrize("folder", ["custom", "customize"], ids=["installed", "beside the script"])
def test_a_host_side_struct_comes_from_the_registry(op, folder):
    default = layout("Host", 16, field("gap", "uint8_t", arrSize="4"), field("inner", "struct", structType="Inner"))
    layouts = {"Plus": default, "InnerOp": layout("Inner", 4, field("count", "uint32_t")),
               "Plus_2": layout("Large", 40, field("words", "uint64_t", arrSize="3"))}
    variables = build_host_libraries(op.ws, f"{folder}/{TILING_LIBRARY}", layouts)
    op.source(VECTOR + "GET_TILING_DATA(plan, tiling); *(int*)z = plan.inner.count; static_assert(sizeof(Large) == 24);"
              + keys(1, 2))
    op.call(**variables)
    result = ctypes.c_int()
    Binary(op.out / "Plus_1.o").launch("Plus_1_1", 0, 0, ctypes.byref(result), 0, struct.pack("<II56x", 1, 42))
    assert (result.value, op.sidecar()["opParaSize"]) == (42, 48), "the layout and the size are the registry's"

    op.call(**variables)
    assert op.log()[-1]["outcome"] == "hit"
    layouts["Plus_2"]["data_size"] = 64
    op.call(**build_host_libraries(op.ws, f"{folder}/{TILING_LIBRARY}", layouts))
    assert op.sidecar()["opParaSize"] == 72


def test_a_second_call_starts_no_program(op, toolkit):
    python = op.ws.write("python", f'#!/bin/sh\necho ran >> python.log\nexec {op.ws.env["HI_PYTHON"]} "$@"\n', True)
    op.script('import shutil; options.append("-I" + os.path.dirname(shutil.which("sh")))')
    op.call(HI_PYTHON=python)
    first = (op.out / "Plus_1.o").read_bytes()
    toolkit.clear_calls()
    op.call("--output=again", HI_PYTHON=python, UNRELATED="1", PATH=op.ws.env["PATH"] + ":/nowhere")
    assert (op.ws.dir / "again/Plus_1.o").read_bytes() == first
    assert (toolkit.calls(), (op.ws.dir / "python.log").read_text()) == ([], "ran\n")
    assert [(call["kind"], call["subject"], call["outcome"]) for call in op.log()] == [
        ("opc", "Plus_1", "built"), ("opc", "Plus_1", "hit")]


@pytest.mark.parametrize("read", [
    'os.environ.get("CHOICE", "unset")', 'os.getenv("CHOICE", "unset")', 'dict(os.environ).get("CHOICE", "unset")',
    'os.environb.get(b"CHOICE", b"unset")', 'os.getenvb(b"CHOICE", b"unset")', '__import__("subprocess").getoutput("echo ${CHOICE-unset}")'])
def test_a_variable_that_the_script_reads_is_part_of_its_key(op, read):
    op.script(f'info["init_value_list"] = [str(len({read}))]')
    for value in ("a", "abc", None, "", "a"):
        op.call(CHOICE=value)
        assert op.sidecar()["parameters"][2]["init_value"] == len("unset" if value is None else value)


@pytest.mark.parametrize("watch", ["on", "off"])
def test_a_file_that_the_script_looks_for_or_imports_is_tracked(op, toolkit, watch):
    op.ws.env["KILN_WATCH"] = watch
    op.script("import sys; sys.path.insert(0, HERE); import extra; options.append(extra.OPTION)")
    op.ws.write("dynamic/extra.py", 'OPTION = "-DEXTRA=1"')
    op.call()
    op.ws.write("dynamic/extra.py", 'OPTION = "-DEXTRA=22"')
    op.call()
    assert value_of(toolkit.compiles()[-1], "-DEXTRA=") == "22"
    op.source(OWN_STRUCT + VECTOR + keys(5), name="first.cpp")
    op.call()
    assert kernel_names(op) == ["Plus_1_5"]
