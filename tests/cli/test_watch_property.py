"""After any series of changes to links, absent folders and implicit configuration, a hit equals a plain compile."""
import os
import random
import shutil

import pytest
from launcher import counts
from watching import SCALE, equals_plain, relink

PLACES = ["src", "first", "missing/deep", "sdk/1", "sdk/2", "last"]
NAMES = ["a.h", "b.h", "d/c.h"]
SOURCE = """#define HAS(name) __has_include(<name>)
#include "a.h"
#include <b.h>
#include <d/c.h>
#include "twin/b.h"
#if HAS(optional.h)
int optional;
#endif
#ifdef MODE
int mode = MODE;
#endif
"""


class World:
    def __init__(self, ws, compiler, seed):
        self.ws, self.compiler, self.random = ws, compiler, random.Random(f"{compiler} {seed}")
        ws.write("src/x.c", SOURCE)
        for name in (*NAMES, "twin/b.h"):
            self.write(f"last/{name}")
        self.program = compiler
        if compiler == "clang":
            # Started under a target's name, it reads NAME.cfg beside itself.
            self.program = ws.dir / f"bin/{os.uname().machine}-pc-linux-gnu-clang"
            relink(self.program, shutil.which("clang"))
        ws.env["LIBRARY_PATH"] = str(ws.dir / "lib")

    def write(self, name):
        path = self.ws.dir / name
        if path.is_symlink():
            path.unlink()
        self.ws.write(name, f"#pragma once\nint {path.stem}{self.random.randrange(3)};\n")
        # GCC takes headers with the same text and time for one.
        os.utime(path, (0, self.random.randrange(2)))

    def any_path(self):
        return f"{self.random.choice(PLACES[:-1])}/{self.random.choice([*NAMES, 'optional.h', 'twin/b.h'])}"

    def write_header(self):
        self.write(self.any_path())

    def link_header(self):
        path = self.ws.dir / self.any_path()
        target = self.random.choice([self.any_path(), "last/b.h", "last/twin/b.h", "nowhere.h"])
        if self.ws.dir / target != path:
            relink(path, os.path.relpath(self.ws.dir / target, path.parent))

    def remove_header(self):
        present = sorted(path for place in PLACES[:-1] for path in (self.ws.dir / place).rglob("*.h"))
        if present:
            self.random.choice(present).unlink()

    def move_latest(self):
        relink(self.ws.dir / "sdk/latest", self.random.choice(["1", "2", "3"]))

    def remove_folder(self):
        shutil.rmtree(self.ws.dir / self.random.choice(["missing", "first", "first/d", "sdk/1"]), ignore_errors=True)

    def swap_folders(self):
        one, two, spare = (self.ws.dir / name for name in (*self.random.sample(["first", "sdk/1", "sdk/2"], 2), "spare"))
        for folder in (one, two):
            folder.mkdir(parents=True, exist_ok=True)
        for old, new in ((one, spare), (two, one), (spare, two)):
            old.rename(new)

    def configure(self):
        mode = self.random.randrange(3)
        name, text = ("lib/specs", f"*cpp:\n+ -DMODE={mode}\n\n") if self.compiler == "gcc" else (f"{self.program}.cfg", f"-DMODE={mode}\n")
        self.ws.write(name, text) if mode else (self.ws.dir / name).unlink(missing_ok=True)

    def do_nothing(self):
        pass

    def step(self):
        change = self.random.choice([self.write_header] * 3 + [self.link_header, self.move_latest, self.configure] * 2 +
                                    [self.remove_header, self.remove_folder, self.swap_folders, self.do_nothing])
        change()
        line = ["-no-canonical-prefixes"] * (self.compiler == "clang") + ["-Ifirst", "-Imissing/deep", "-isystem", self.ws.dir / "sdk/latest", "-isystem", "last"]
        assert equals_plain(self.ws, self.program, *line, "-c", "src/x.c"), change.__name__


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("seed", range(SCALE))
def test_a_hit_equals_a_plain_compile(ws, compiler, seed):
    world = World(ws, compiler, seed)
    for _ in range(40):
        world.step()
    seen = counts(ws)
    print(seen)
    assert seen["hits"] > 0 and seen["misses"] > 0
