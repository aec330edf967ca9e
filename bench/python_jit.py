#!/usr/bin/env python3
"""Times the Python package. docs/python.md has the method."""
import ctypes
import importlib.util
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import kiln
from timing import Contender, compare, warm_up

SOURCE = 'extern "C" int triple(int x) { return 3 * x; }'
WITH_KILN = f"""import ctypes, kiln
print(kiln.Jit().load(source_text={SOURCE!r}, soc="host").function("triple", [ctypes.c_int], ctypes.c_int)(14))"""
WITH_A_COMPILER = f"""import ctypes, subprocess
subprocess.run("c++ -O2 -shared -fPIC -xc++ - -o plain.so".split(), input={SOURCE!r}, text=True, check=True)
print(ctypes.CDLL("./plain.so").triple(14))"""
WITH_PYTORCH = f"""from torch.utils.cpp_extension import load_inline
print(load_inline("peer", {SOURCE!r}, functions=["triple"]).triple(14))"""


def show(name: str, action: Callable[[], object]) -> None:
    calls = 20_000
    print(f"{name}: {1e6 * statistics.median(timeit.repeat(action, number=calls, repeat=9)) / calls:.2f} µs")


def warm_loads() -> None:
    jit = kiln.Jit()
    request = kiln.Request(source_text=SOURCE, soc="host", defines={"N": 3})
    triple = jit.load(request).function("triple", [ctypes.c_int], ctypes.c_int)
    show("A warm load with a kept Request", lambda: jit.load(request))
    show("A warm load from arguments", lambda: jit.load(source_text=SOURCE, soc="host", defines={"N": 3}))
    show("A call", lambda: triple(14))


def first_calls(scratch: Path) -> None:
    scripts = {"kiln": WITH_KILN, "a plain compile": WITH_A_COMPILER, "load_inline": WITH_PYTORCH}
    if importlib.util.find_spec("torch") is None:
        del scripts["load_inline"]
    env = {"TORCH_EXTENSIONS_DIR": str(scratch / "torch")}
    own, *peers = (Contender(name, [sys.executable, "-c", text], scratch, env, expect="42") for name, text in scripts.items())
    warm_up(own, *peers)
    for peer in peers:
        compare("From a new process to a first call", 21, peer, own)


def ctrl_c(scratch: Path) -> None:
    compiler = scratch / "slow-cxx"
    compiler.write_text("#!/bin/sh\nexec sleep 60\n")
    compiler.chmod(0o755)
    jit = kiln.Jit(env={"CXX": compiler})
    sent: list[float] = []
    delays = []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    for trial in range(21):
        threading.Timer(0.1 + trial / 1000, interrupt).start()
        try:
            jit.load(source_text=SOURCE, soc="host")
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - sent[-1])
    print(f"Ctrl-C during a compile: seen after at most {1000 * max(delays):.0f} ms, in {len(delays)} trials")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KILN_CACHE_DIR"] = f"{folder}/cache"
        warm_loads()
        ctrl_c(Path(folder))
        first_calls(Path(folder))
