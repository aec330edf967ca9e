#!/usr/bin/env python3
"""Finds the fastest block size for a matrix product, and ships that kernel as a bundle.

    autotune.py tune FOLDER    writes the bundle and the chosen size into FOLDER
    autotune.py run FOLDER     uses them, and needs no compiler
"""
import argparse
import ctypes
import json
import timeit
from pathlib import Path

import kiln
import numpy

SIZE = 256
FLOATS = ctypes.POINTER(ctypes.c_float)


def request_for(block: dict[str, int]) -> kiln.Request:
    return kiln.Request(source="matmul.cpp", soc="host", defines=block, options=["-O3"])


def seconds_for(module: kiln.Module) -> float:
    """Checks the kernel against NumPy, and then times it."""
    matmul = module.function("matmul", [FLOATS, FLOATS, FLOATS, ctypes.c_size_t], ctypes.c_int)
    a, b = numpy.random.default_rng(1).random((2, SIZE, SIZE), dtype=numpy.float32)
    c = numpy.zeros_like(a)
    if matmul(a, b, c, SIZE) != 0 or not numpy.allclose(c, a @ b, rtol=1e-4):
        raise SystemExit("the kernel gave a wrong product")
    return min(timeit.repeat(lambda: matmul(a, b, c, SIZE), number=1, repeat=5))


def tune(folder: Path) -> None:
    jit = kiln.Jit(folder=Path(__file__).parent)
    blocks = [{"ROWS": rows, "COLUMNS": columns} for rows in (1, 4, 8) for columns in (4, 16, 64)]
    timed = []
    for block, result in zip(blocks, jit.map(request_for(block) for block in blocks)):
        if isinstance(result, kiln.CompileError):
            print(f"{block}: does not compile ({result.kind})")
            continue
        timed.append((seconds_for(result), block))
        print(f"{block}: {1000 * timed[-1][0]:.2f} ms")
    _, best = min(timed, key=lambda pair: pair[0])
    folder.mkdir(parents=True, exist_ok=True)
    jit.export(folder / "matmul.kiln", [request_for(best)])
    (folder / "block.json").write_text(json.dumps(best))
    print(f"shipped {best}")


def run(folder: Path) -> None:
    jit = kiln.Jit(folder=folder, bundles=["matmul.kiln"])
    block = json.loads((folder / "block.json").read_text())
    print(f"{block}: {1000 * seconds_for(jit.load(request_for(block))):.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["tune", "run"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    (tune if arguments.action == "tune" else run)(arguments.folder.resolve())
