"""The stand-in toolkit's bisheng, ccec, ld.lld and llvm-objcopy.

Each logs its call, acts out any fault that the test asked for, and hands the work to the host's tools. This runs
once for every job of every test, so it imports little.
"""
import json
import os
import sys

# __CCE_AICORE__ and __NPU_ARCH__ for the middle part of --cce-aicore-arch.
CHIPS = {"c100": (100, 1001), "m200": (200, 2002), "c220": (220, 2201), "m300": (300, 3002), "l300": (300, 3003),
         "m310": (310, 3102), "l311": (311, 3113), "c310": (310, 3510), "510r2": (310, 5102)}
DEVICE_ONLY = ("--cce-", "--npu-", "--asc-", "--run-mode=", "--sanitizer", "--enable-simt")
DEVICE_LANGUAGES = ("cce", "asc", "aicpu", "cce-cpp-output")


def option(args, prefix):
    return next((arg[len(prefix):] for arg in reversed(args) if arg.startswith(prefix)), "")


def stage_of(program, args):
    if {"--version", "-###"} & set(args) or args == ["-v"]:
        return "query"
    if program not in ("bisheng", "ccec"):
        return "link" if program == "ld.lld" else "objcopy"
    if {"-E", "-M", "-MM"} & set(args):
        return "preprocess"
    return "probe" if "-D__GET_CODE_CHANNEL__" in args else "compile"


def append(path, text):
    """Appends atomically, and returns the offset of the end of what it wrote."""
    with open(path, "ab", buffering=0) as file:
        file.write(text.encode())
        return file.tell()


def act_out(fault, counter, stage, args):
    if fault["stage"] != stage or not set(fault["when"]) <= set(args):
        return
    if fault["cured_by"] and set(fault["cured_by"]) <= set(args):
        return
    if fault["times"] is not None and append(counter, ".") > fault["times"]:
        return
    if fault["text"]:
        print(fault["text"], file=sys.stderr, flush=True)
    ending = fault["ending"]
    if not ending:
        return
    if ending["hang"]:
        import time
        time.sleep(300)
    if ending["signal"]:
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), ending["signal"])
    sys.exit(ending["status"])


def predefines(args):
    arch = option(args, "--cce-aicore-arch=")
    if not arch:
        number = option(args, "--npu-arch=dav-")
        return [f"-D__NPU_ARCH__={number}"] if number else []
    chip, _, core = arch[len("dav-"):].partition("-")
    if chip not in CHIPS:
        sys.exit(f"error: unknown target CPU '{arch}'")
    macros = [f"__CCE_AICORE__={CHIPS[chip][0]}", f"__NPU_ARCH__={CHIPS[chip][1]}",
              f"__{arch.upper().replace('-', '_')}__"]
    if core and chip != "m200":
        macros.append(f"__DAV_{core.upper()}__")
    return [f"-D{macro}" for macro in macros]


def clang_arguments(compiler_dir, args):
    if "--run-mode=cpu" in args:
        kept = ["-DASCENDC_CPU_DEBUG=1"]
    else:
        kept = ["-include", f"{compiler_dir}/include/cce_builtins.h", "-fno-exceptions", "-fno-threadsafe-statics"]
    kept += ["-Qunused-arguments", "-fPIC", *predefines(args)]
    # There is no host code to link.
    kept += ["-c"] if "--cce-aicore-only" in args and "-c" not in args else []
    rest = iter(args)
    for arg in rest:
        if arg == "-mllvm":
            next(rest)
        elif arg == "-Xclang":
            value = next(rest)
            kept += [] if value.startswith("-fcce-") else [arg, value]
        elif arg in ("-o", "-MF", "-MT", "-MQ", "-I", "-D", "-include"):
            kept += [arg, next(rest)]
        elif arg.startswith("-x"):
            language = arg[2:] or next(rest)
            kept += ["-x", "c++" if language in DEVICE_LANGUAGES else language]
        elif arg.endswith((".cce", ".asc", ".aicpu")) and not arg.startswith("-"):
            kept += ["-x", "c++", arg]
        elif not arg.startswith(DEVICE_ONLY):
            kept.append(arg)
    return kept


def probe(clang, settings, args):
    """Compiles, for the diagnostics and dependencies, then swaps the host's opcodes for the test's."""
    import subprocess
    words = bytes.fromhex(settings["words"].get(option(args, "--cce-aicore-arch="), "00000000"))
    listing = ".text\n" + "".join(f".byte {byte}\n" for byte in words * 4)
    assemble = [settings["tools"]["as"], "-o", args[args.index("-o") + 1]]
    sys.exit(subprocess.call(clang) or subprocess.run(assemble, input=listing, text=True).returncode)


def linker_arguments(tools, args):
    """A final link makes a shared library and not an image at address 0, so that tests can load it."""
    if "-Ttext" in args:
        at = args.index("-Ttext")
        args = args[:at] + args[at + 2:]
    if "aicorelinux" in args:
        at = args.index("aicorelinux")
        args = args[:at - 1] + args[at + 1:]
    if "-r" in args or "--version" in args:
        return args
    kept = [arg for arg in args if arg not in ("-Ttext=0", "-static", "-n", "-q")]
    return ["-shared", "-Bsymbolic", "--no-undefined", *kept, "--as-needed", tools["libc"]]


def main():
    path = os.path.realpath(sys.argv[0])
    program, args = os.path.basename(path), sys.argv[1:]
    compiler_dir = os.path.dirname(os.path.dirname(path))
    # kiln ignores what is reached through /proc, and the settings and the log are no part of a result.
    state = "/proc/self/root" + os.path.abspath(f"{compiler_dir}/../../standin")
    with open(f"{state}/settings.json") as file:
        settings = json.load(file)
    tools, stage = settings["tools"], stage_of(program, args)
    record = dict(argv=[program, *args], stage=stage, cwd=os.getcwd(), pid=os.getpid())
    append(f"{state}/calls.jsonl", json.dumps(record) + "\n")
    for index, fault in enumerate(settings["faults"]):
        act_out(fault, f"{state}/fault-{index}", stage, args)

    if program == "ld.lld":
        command = [tools[program], *linker_arguments(tools, args)]
    elif program == "llvm-objcopy":
        command = [tools[program], *args]
    elif "--version" in args:
        print(f"clang version 15.0.5 (stand-in for CANN {settings['release']})")
        return
    else:
        command = [tools["clang++"], *clang_arguments(compiler_dir, args)]
        if stage == "probe":
            probe(command, settings, args)
    os.execv(command[0], command)
