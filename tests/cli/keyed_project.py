"""A small host kernel with several keys, for tests of where its results come from."""
import ctypes
import re
import shutil
import tempfile

SOURCE = '#include "factor.h"\nextern "C" int scale(int x) { return x * FACTOR + TILING_KEY_VAR; }\n'


def write_project(ws, keys=2, factor=10, source=SOURCE, **kernel):
    ws.write("scale.cpp", source)
    ws.write("include/factor.h", f"#define FACTOR {factor}\n")
    ws.project({"name": "Scale", "source": "scale.cpp", "include_dirs": ["include"], "prefix_header": "none",
                "tiling_keys": list(range(keys)), **kernel}, socs=["host"])
    return ws


def library(ws):
    return ws.out / "host/Scale.so"


def call(ws, key, x):
    # The loader would give the old library for a path that it has seen.
    with tempfile.TemporaryDirectory() as folder:
        return ctypes.CDLL(shutil.copy(library(ws), folder))[f"Scale_{key}"](x)


def ran(result):
    return int(re.search(r"(\d+) jobs? ran", result.stderr)[1])


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("kiln: warning:")]
