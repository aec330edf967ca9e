"""Small Ascend C kernels for the stand-in toolkit, and what a test needs to read their builds."""
import json

HEAD = '#include "kernel_operator.h"\nstruct AddTiling { uint64_t length; };\n'
SIGNATURE = "GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling"
CCE_SOURCE = 'extern "C" __global__ __aicore__ void AddCustom__kernel0(float* x) {}\n'
CUBE_WORD, VECTOR_WORD, SYNC_WORD = "cfbf3360", "2587be6b", "0696f541"


def declare(word):
    """The statement for TYPE, KEY=TYPE, KEY, KEY+KEY, MARK:VALUE or simt."""
    if word == "simt":
        return "int cce_simt_entry;"
    if ":" in word:
        return "STANDIN_FEATURE({}, {});".format(*word.split(":"))
    if "=" in word:
        return "KERNEL_TASK_TYPE({}, KERNEL_TYPE_{});".format(*word.split("="))
    if "+" in word:
        return "if (TILING_KEY_LIST({}, {})) {{}}".format(*word.split("+"))
    return f"if (TILING_KEY_IS({word})) {{}}" if word[0].isdigit() else f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{word});"


def source(declarations="AIV_ONLY 1", body="", signature=SIGNATURE):
    statements = ["REGISTER_TILING_DEFAULT(AddTiling);", *map(declare, declarations.split()), body]
    return f'{HEAD}extern "C" __global__ __aicore__ void add_custom({signature}) {{\n' + "\n".join(statements) + "\n}\n"


def add_custom(ws, declarations="AIV_ONLY 1", body="", text=None, **keys):
    """Writes a project with the one kernel AddCustom."""
    if keys.get("toolchain") == "ccec":
        text, keys = text or CCE_SOURCE, {"entry": "AddCustom__kernel0", **keys}
    ws.write("add_custom.cpp", text or source(declarations, body))
    ws.project({"name": "AddCustom", "source": "add_custom.cpp", **keys})


def build(ws, *args, soc="Ascend910B", **options):
    return ws.kiln("build", "--soc", soc, *args, **options)


def binary_path(ws, soc="Ascend910B"):
    return ws.out / soc.lower() / "AddCustom.o"


def sidecar(ws, soc="Ascend910B"):
    return json.loads(binary_path(ws, soc).with_suffix(".json").read_text())


def value_of(argv, prefix):
    """What follows `prefix` in the last argument that starts with it."""
    return next((arg[len(prefix):] for arg in reversed(argv) if arg.startswith(prefix)), None)


def meaning(argv):
    """The flags of a compile that take effect, spelt as in data/recorded_commands.txt. Paths are left out."""
    settings, rest = {}, iter(argv[1:])
    for arg in rest:
        if arg in ("-o", "-MF", "-MT", "-MQ", "-include"):
            next(rest)
        elif arg.startswith("-O"):
            settings["-O"] = arg
        elif arg.startswith("-") and not arg.startswith(("-I", "-M", "-f", "-Wdate-time")) and arg != "-c":
            if arg in ("-mllvm", "-Xclang", "-x"):
                arg = f"{arg}:{next(rest)}".replace(":--", ":-").replace("-mllvm:-cce-aicore-", "~")
            settings[arg.split("=")[0]] = f"{arg}=1" if arg.startswith("-D") and "=" not in arg else arg
    settings.pop("-DDETERMINISTIC_MODE", None)
    return set(settings.values())
