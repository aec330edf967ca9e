"""After any series of edits, moves, flag changes, kills and cache damage, a cached build equals a clean one."""
import random
import shutil
import subprocess
import time

import pytest
from host_kernels import kernel, published, source
from workspace import KILN

FOLDERS = ["", "a/", "b/", "c/"]
NAMES = ["x.h", "y.h", "d/z.h"]


class World:
    def __init__(self, ws, seed):
        self.ws = ws
        self.random = random.Random(seed)
        self.keys = {"tiling_keys": [1, 2], "include_dirs": ["a", "b", "c"], "options": [], "defines": {"D": 0},
                     "inputs": [{"name": "x", "dtype": ["int8", "float32"]}]}
        for name in NAMES:
            self.write_header("c/" + name)
        self.edit_source()

    def write_header(self, path):
        macro = path[-3].upper()
        nested = '#include "y.h"\n' if macro == "X" and self.random.random() < 0.5 else ""
        self.ws.write(path, f"#ifndef {macro}\n#define {macro} {self.random.randrange(3)}\n{nested}#endif\n")

    def edit_header(self):
        self.write_header(self.random.choice(FOLDERS) + self.random.choice(NAMES))

    def remove_header(self):
        present = [p for f in FOLDERS[:-1] for n in NAMES if (p := self.ws.dir / f / n).exists()]
        if present:
            self.random.choice(present).unlink()

    def edit_source(self):
        includes = "".join(f"#include {self.random.choice(['<{}>', '{!r}']).format(n)}\n".replace("'", '"') for n in NAMES)
        optional = "#if __has_include(<w.h>)\n#define W 1\n#else\n#define W 0\n#endif"
        more = self.random.choice(["", "", " + __LINE__", " + __builtin_LINE()", " + ORIG_DTYPE_X", " + sizeof __func__"])
        self.ws.write("k.cpp", source("TILING_KEY_VAR + 10 * X + 100 * Y + 1000 * Z + 10000 * W + 100000 * D" + more, includes + optional))

    def edit_without_meaning(self):
        path = self.ws.dir / self.random.choice(["k.cpp", "c/x.h", "c/y.h"])
        line = self.random.choice(["// @", "/* @\n*/", "#define UNUSED@ 1", "#if TILING_KEY_VAR == 9\nint other@;\n#endif"])
        path.write_text(line.replace("@", str(self.random.getrandbits(24))) + "\n" + path.read_text())

    def toggle_optional_header(self):
        path = self.ws.dir / "b/w.h"
        path.unlink() if path.exists() else self.ws.write("b/w.h")

    def change_flags(self):
        self.keys.update(self.random.choice([
            {"defines": {"D": self.random.randrange(2)}},
            {"options": self.random.choice([[], ["-O0"], ["-g"]])},
            {"include_dirs": self.random.sample("abc", 3)},
            {"tiling_keys": self.random.sample(range(5), self.random.choice([1, 2, 4]))}]))

    def move_checkout(self):
        self.ws.dir = self.ws.dir.rename(self.ws.root / f"checkout{self.random.getrandbits(24)}")

    def move_cache(self):
        self.ws.cache = self.ws.cache.rename(self.ws.root / f"cache{self.random.getrandbits(24)}")
        self.ws.env["KILN_CACHE_DIR"] = str(self.ws.cache)

    def damage_cache(self):
        files = sorted(p for p in self.ws.cache.rglob("*") if p.is_file())
        for path in self.random.sample(files, len(files) // 4):
            data = path.read_bytes()
            cut = self.random.randrange(len(data) + 1)
            path.write_bytes(self.random.choice([data[:cut], data[:cut] + b"\xff" + data[cut + 1:]]))

    def damage_output(self):
        files = sorted(p for p in self.ws.out.rglob("*.*o") if p.is_file())
        self.random.choice(files).write_bytes(b"junk")

    def kill_a_build(self):
        self.edit_header()
        build = subprocess.Popen([KILN, "build"], cwd=self.ws.dir, env=self.ws.env)
        time.sleep(self.random.uniform(0, 0.1))
        build.kill()
        build.wait()

    def check(self):
        ws = self.ws
        ws.project(kernel(**self.keys), socs=["host"])
        ws.kiln("build")
        ws.kiln("build", "--cache", "disable", "-o", "clean")
        assert published(ws.out) == published(ws.dir / "clean")
        shutil.rmtree(ws.dir / "clean")


@pytest.mark.parametrize("seed, compiler", [(1, "g++"), (2, "g++"), (3, "clang++")])
def test_a_cached_build_equals_a_clean_one(ws, seed, compiler):
    ws.env["CXX"] = compiler
    world = World(ws, seed)
    world.check()
    changes = [world.edit_header] * 4 + [world.change_flags] * 3 + [world.remove_header] * 2 + [world.edit_without_meaning] * 3 + [
        world.edit_source, world.toggle_optional_header, world.toggle_optional_header, world.move_checkout,
        world.move_cache, world.damage_cache, world.damage_output, world.kill_a_build]
    for change in world.random.sample(changes, len(changes)):
        print(change.__name__)
        change()
        world.check()
    assert "0 jobs ran" in ws.kiln("build").stderr
