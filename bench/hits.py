#!/usr/bin/env python3
"""Counts the launcher's hits and ccache's on real CMake projects. docs/performance.md has the method."""
import argparse
import collections
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

BIN = Path(__file__).resolve().parents[1] / "build/bin"
CASES = ["Warm", "Second checkout", "A comment changed", "And changed again", "A comment line added"]


def output_of(argv: list[str], env: dict[str, str]) -> str:
    result = subprocess.run(argv, env={**os.environ, **env}, text=True, errors="replace", capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(argv)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


@dataclass
class Launcher:
    program: str
    env: dict[str, str]
    hits_so_far: Callable[[], int]


def kiln(scratch: Path, programs: Path) -> Launcher:
    env = {"KILN_CACHE_DIR": str(scratch / "cache")}
    return Launcher(str(programs / "kiln-ccache"), env,
                    lambda: int(json.loads(output_of([str(programs / "kiln"), "cache", "stats", "--json"], env))["hits"]))


def ccache(scratch: Path) -> Launcher:
    env = {"CCACHE_DIR": str(scratch / "cache"), "CCACHE_BASEDIR": str(scratch)}

    def hits() -> int:
        counts = dict(line.split("\t") for line in output_of(["ccache", "--print-stats"], env).splitlines())
        return int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])

    return Launcher("ccache", env, hits)


class Checkout:
    """A configured copy of a project."""

    def __init__(self, source: Path, folder: Path, build_type: str, launcher: Launcher, jobs: int) -> None:
        shutil.copytree(source, folder)
        self.folder = folder
        self.launcher = launcher
        self.ninja = ["ninja", "-C", str(folder / "build"), f"-j{jobs}"]
        settings = [setting for language in ("C", "CXX") for setting in (
            f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher.program}", f"-DCMAKE_{language}_FLAGS=-ffile-prefix-map={folder}=.")]
        output_of(["cmake", "-G", "Ninja", "-S", str(folder), "-B", str(folder / "build"), f"-DCMAKE_BUILD_TYPE={build_type}", *settings],
                  launcher.env)

    def build(self) -> str:
        """Its hits, out of the compiles that Ninja asked for."""
        time.sleep(2)  # ccache distrusts brand-new headers.
        before = self.launcher.hits_so_far()
        compiles = len(re.findall(r"Building (C|CXX) object", output_of(self.ninja, self.launcher.env)))
        return f"{self.launcher.hits_so_far() - before}/{compiles}"

    def clean(self) -> None:
        output_of([*self.ninja, "-t", "clean"], {})

    def commonest_header(self) -> Path:
        """Of the project's own that have a comment at the start of a line."""
        lines = output_of([*self.ninja, "-t", "deps"], {}).splitlines()
        uses = collections.Counter((self.folder / "build" / line.strip()).resolve() for line in lines if line.startswith(" "))
        return next(file for file, _ in uses.most_common()
                    if file.is_relative_to(self.folder) and not file.is_relative_to(self.folder / "build")
                    and re.search(rb"(?m)^/[*/]", file.read_bytes()))


def measure(source: Path, build_type: str, launcher: Launcher, scratch: Path, jobs: int) -> Iterator[str]:
    """One result for each of CASES."""
    first = Checkout(source, scratch / "first", build_type, launcher, jobs)
    first.build()
    header = first.commonest_header()
    first.clean()
    yield first.build()
    yield Checkout(source, scratch / "second", build_type, launcher, jobs).build()
    for _ in range(2):
        header.write_bytes(re.sub(rb"(?m)^(/[*/])", rb"\1 Edited. ", header.read_bytes(), count=1))
        yield first.build()
    header.write_bytes(b"/* A new line. */\n" + header.read_bytes())
    yield first.build()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="folders that hold a CMakeLists.txt; they are copied, and not changed")
    parser.add_argument("--bin", type=Path, default=BIN, help="the folder of kiln's programs")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    arguments = parser.parse_args()
    for source in arguments.sources:
        if not (source / "CMakeLists.txt").is_file():
            parser.error(f"{source} has no CMakeLists.txt")
    launchers: dict[str, Callable[[Path], Launcher]] = {"kiln": lambda scratch: kiln(scratch, arguments.bin.resolve()), "ccache": ccache}
    print(f"| Project | Build | Launcher | {' | '.join(CASES)} |\n{'|---' * (3 + len(CASES))}|")
    for source in arguments.sources:
        for build_type in ("Release", "Debug"):
            for name, launcher_in in launchers.items():
                with tempfile.TemporaryDirectory() as folder:
                    scratch = Path(folder).resolve()
                    hits = " | ".join(measure(source, build_type, launcher_in(scratch), scratch, arguments.jobs))
                print(f"| {source.resolve().name} | {build_type} | {name} | {hits} |", flush=True)


if __name__ == "__main__":
    main()
