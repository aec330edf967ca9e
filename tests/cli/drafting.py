"""Small operators in the vendor's layout, for the tests of `kiln init`."""
import yaml

KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void %s(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  %s
}
"""
OPERANDS = """
  this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
  this->Output("y").ParamType(REQUIRED).Follow("x");
"""
ON_910B = 'this->AICore().AddConfig("ascend910b");'


def operator(ws, body=OPERANDS + ON_910B, folder="add", members="", kernel="", before=""):
    ws.write(f"{folder}/op_kernel/add_custom.cpp", KERNEL % ("add_custom", kernel))
    ws.write(f"{folder}/op_host/add_custom_def.cpp",
             f"{before}namespace ops {{\nclass AddCustom : public OpDef {{\n public:\n"
             f"explicit AddCustom(const char* name) : OpDef(name) {{{body}}}\n{members}}};\n}}\n")


def init(ws, *args):
    """The kernels of the drafted file, and its TODO comments."""
    ws.kiln("init", "--force", *args)
    text = (ws.dir / "kiln.yaml").read_text()
    return yaml.safe_load(text)["kernels"], "\n".join(line for line in text.splitlines() if "# TODO" in line)


def simple(ws, folder, op_type, socs=("ascend910b",), source=None, top=""):
    """An operator whose files and entry are named after its folder. `top` starts its source."""
    name = folder.split("/")[-1]
    configs = "".join(f'AICore().AddConfig("{soc}");' for soc in socs)
    ws.write(f"{folder}/op_host/{name}_def.cpp",
             f"class {op_type} : public OpDef {{ {op_type}(const char* n) : OpDef(n) {{{OPERANDS}{configs}}} }};")
    ws.write(f"{folder}/op_kernel/{source or name + '.cpp'}", top + "\n" + KERNEL % (name, ""))


def on(kernel, soc):
    """A drafted kernel's keys for one SoC. Options are given either once for all, or for each."""
    return {**kernel, **kernel.get("per_soc", {}).get(soc, {})}
