"""On the toolchains of CANN too, every word of a kernel's options reaches the right tool or is refused."""
import ctypes
import json

import pytest
from ascend import add_custom, build, source


@pytest.mark.parametrize("words, stages", [
    *((words, {"link"}) for words in ["-s", "-z defs", "-l m", "-Wl,-O1", "x.a"]),
    *((words, {"discover", "compile"}) for words in ["-D X", "-Wall"]),
    ("-fopenmp", {"discover", "compile", "link"}), ("--cce-auto-sync=off", set())])
def test_each_option_of_cpu_debug_reaches_the_tools_that_need_it(ws, toolkit, words, stages):
    add_custom(ws, toolchain="cpu-debug", options=words.split())
    steps = json.loads(ws.kiln("plan", "--json", "--soc", "910B").stdout)["steps"]
    assert {step["stage"] for step in steps if f" {words} " in " ".join([*step.get("command", []), ""])} == stages


def test_cpu_debug_links_and_follows_a_library_that_is_given_by_path(ws, toolkit):
    add_custom(ws, text="long v();\n" + source(body="*(long*)z = v();"), toolchain="cpu-debug", options=["v.o"])
    for value in (1, 2):
        ws.run("g++", "-fPIC", "-c", ws.write("v.cpp", f"long v() {{ return {value}; }}"))
        build(ws)
        copy = ws.write(f"{value}.so", (ws.out / "ascend910b/AddCustom.so").read_bytes())
        result = ctypes.c_long()
        ctypes.CDLL(str(copy)).AddCustom_1(None, None, ctypes.byref(result), None, None)
        assert result.value == value


@pytest.mark.parametrize("keys", [{}, {"toolchain": "ccec", "kernel_type": "AIV_ONLY"}, {"language": "asc"}], ids=str)
@pytest.mark.parametrize("words, said", [
    *((words, f"'{words.split()[0]}' is an option for a linker") for words in ["-s", "-T x.ld", "-lm", "-Wl,-O1", "x.a"]),
    ("other.cpp", "one source")])
def test_a_device_build_refuses_what_its_compiler_would_drop(ws, toolkit, keys, words, said):
    add_custom(ws, options=words.split(), **keys)
    message = build(ws, status=2).stderr
    assert said in message and "kiln.yaml:" in message and not toolkit.calls()


def test_the_device_compilers_own_options_arrive_in_order(ws, toolkit):
    words = "-mllvm -cce-aicore-relax --cce-no-dcache-flush -D DETERMINISTIC_MODE=1 --cce-aicpu-lmine -flto"
    add_custom(ws, options=words.split())
    steps = json.loads(ws.kiln("plan", "--json", "--soc", "910B").stdout)["steps"]
    [line] = (" ".join(step["command"]) for step in steps if step["stage"] == "compile")
    assert words in line and "DETERMINISTIC_MODE=0" not in line


@pytest.mark.parametrize("option, warns", [("-DAICORE_EXCEPTION_RESTART", True), ("-DAICORE_EXCEPTION_RESTART=0", False)])
def test_a_restart_that_the_wrapper_lacks_draws_a_warning(ws, toolkit, option, warns):
    add_custom(ws, options=[option])
    assert ("runs an interrupted kernel again" in build(ws).stderr) == warns
