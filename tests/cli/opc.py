"""An operator as a project's generator would write it for the vendor's opc, and calls of kiln in that tool's place."""
import json
import os
import sys

from workspace import KILN

SCRIPT = '''import os
import regex as re
from {package}.common.platform import get_soc_spec
from {package}.common.utils import para_check
from {package}.{driver} import compile_op, check_op_cap, get_code_channel, OpInfo
from {package}.{driver}.compile_op import CommonUtility, AscendCLogLevel
from {package}.common.buildcfg import get_current_build_config
import {package}.common.register as register

HERE = os.path.dirname(os.path.realpath(__file__))

@register.register_operator("Plus", trans_bool_to_s8=False)
@para_check.check_op_params({checks}, para_check.KERNEL_NAME)
def plus({parameters}, kernel_name="plus", impl_mode=""):
    if get_current_build_config("enable_op_prebuild"):
        return
    given_inputs, given_outputs = [x_in__, y_in__], [z_out_]
    inputs, outputs = ([o[0] if isinstance(o, list) else o for o in side] for side in (given_inputs, given_outputs))
    options = ["-x", "cce", "-I" + os.path.join(HERE, "..", "ascendc", "common"), "-DFROM_X=" + inputs[0]["dtype"],
               "-DDETERMINISTIC_MODE=%d" % get_current_build_config("enable_deterministic_mode"),
               "-DFAMILY=" + get_soc_spec("SHORT_SOC_VERSION")]
    source = next(filter(os.path.exists, [HERE + "/first.cpp", HERE + "/plus.cpp"]), HERE + "/plus.cpp")
    info = dict(param_type_dynamic=isinstance(x_in__, list), mc2_ctx=[], init_value_list=[None],
                output_shape_depend_on_compute=[])
    settings, extras = "{{}}", {{"valueDepend": {{}}}}
    {edit}
    CommonUtility.print_compile_log("", kernel_name, AscendCLogLevel.LOG_INFO)
    compile_op(source, "plus", OpInfo(kernel_name, "Plus", inputs, outputs, [], impl_mode, given_inputs, given_outputs,
                                      **info), options, get_code_channel(source, kernel_name, "Plus", options),
               settings, extras)
'''
USUAL = ["--impl_mode=high_performance,optional", "--simplified_key_mode=0", "--op_mode=dynamic"]
VECTOR = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"
OWN_STRUCT = "REGISTER_TILING_DEFAULT(Plan);"


def tensor(name, dtype="float16", **fields):
    return {"name": name, "dtype": dtype, "format": "ND", "paramType": "required", "shape": [-2], **fields}


def entry(name="Plus_1", x=tensor("x"), y=tensor("y"), z=tensor("z"), **fields):
    return {"bin_filename": name, "inputs": [x, y], "outputs": [z], **fields}


def keys(*numbers):
    return "".join(f"if (TILING_KEY_IS({number})) {{}}\n" for number in numbers)


class Operator:
    """The operator Plus in a workspace. `opc` and `asc_opc` on its PATH are links to kiln."""

    def __init__(self, ws):
        self.ws = ws
        self.out = ws.dir / "bin"
        links = ws.root / "links"
        links.mkdir()
        for name in ("opc", "asc_opc"):
            (links / name).symlink_to(KILN)
        others = [d for d in os.get_exec_path() if not any(os.path.exists(f"{d}/{n}") for n in ("opc", "asc_opc"))]
        ws.env.update(PATH=os.pathsep.join([str(links), str(ws.dir / "vendor"), *others]), HI_PYTHON=sys.executable,
                      KILN_SLOTS_FILE=str(ws.root / "slots"), KILN_CALL_LOG=str(ws.root / "calls"))
        self.script()
        self.source()
        self.parameters(entry())

    def script(self, edit="", attributes=(), x="REQUIRED_INPUT", package="tbe", driver="tikcpp"):
        checks = [x, "OPTION_INPUT", "REQUIRED_OUTPUT", *["OPTION_ATTR_INT"] * len(attributes)]
        self.ws.write("dynamic/Plus.py", SCRIPT.format(
            edit=edit, package=package, driver=driver, checks=", ".join(f"para_check.{check}" for check in checks),
            parameters=", ".join(["x_in__", "y_in__", "z_out_", *attributes])))

    def source(self, body=OWN_STRUCT + VECTOR + keys(1), head="", more="", name="plus.cpp", linkage='extern "C"'):
        self.ws.write(f"dynamic/{name}", f'#include "kernel_operator.h"\nstruct Plan {{ uint64_t count; }};\n{head}\n'
                      f"{linkage} __global__ __aicore__ void plus(GM_ADDR x, GM_ADDR y, GM_ADDR z, {more}"
                      f"GM_ADDR workspace, GM_ADDR tiling) {{\n{body}\n}}\n")

    def parameters(self, *entries, file="param.json", **top):
        self.ws.write(file, json.dumps({"op_type": "Plus", "op_list": entries, **top}))

    def vendor(self, work="", name="asc_opc"):
        """Puts a tool further along PATH that notes its arguments, and then does `work`."""
        self.ws.write(f"vendor/{name}", f'#!/bin/sh\nprintf "%s\\n" "$@" >> vendor.args\n{work}\n', executable=True)

    def vendor_arguments(self):
        file = self.ws.dir / "vendor.args"
        return file.read_text().splitlines() if file.exists() else None

    def arguments(self, *more, usual=USUAL):
        return ["dynamic/Plus.py", "--main_func=plus", "--input_param=param.json", "--soc_version=Ascend910B1",
                "--output=bin", *usual, *more]

    def call(self, *more, usual=USUAL, **options):
        return self.ws.run("asc_opc", *self.arguments(*more, usual=usual), **options)

    def files(self):
        return sorted(os.listdir(self.out)) if self.out.exists() else []

    def sidecar(self, name="Plus_1"):
        return json.loads((self.out / f"{name}.json").read_text())

    def log(self):
        return [json.loads(line) for line in (self.ws.root / "calls").read_text().splitlines()]
