#!/usr/bin/env python3
"""Compares kiln's build times with Ninja's, ccache's and sccache's. docs/performance.md has the method."""
import argparse
import contextlib
import itertools
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from chart import draw
from timing import Contender, Ratio, compare, shown, warm_up
from workload import Workload

BIN = Path(__file__).resolve().parents[1] / "build/bin"
SHORT_ROUNDS = 101
NOTHING_RAN = "0 jobs ran"
# The bars of the chart, by case and contender.
CHART = {
    ("Cold, 32 keys, clang++", "kiln"): "A cold build, against Ninja",
    ("Cold, 32 keys, clang++", "kiln with no prefix"): "The same with no shared prefix",
    ("Cold, 32 keys, clang++", "kiln after an edit"): "After an edit of the code, against Ninja",
    ("A comment that moves lines, 32 keys", "kiln"): "After a new comment line, against Ninja with ccache",
    ("Outputs deleted, 32 keys", "kiln"): "With the outputs deleted, against Ninja with ccache",
    ("One launcher hit", "kiln-ccache"): "One hit as a launcher, against ccache",
    ("Nothing to do, 32 keys", "kiln"): "With nothing to do, against Ninja",
}


def remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def all_but_file_digests(cache: Path) -> list[Path]:
    return [path for path in cache.glob("*/*") if path.name != "identities"]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def redis_server(folder: Path) -> Iterator[str]:
    port = free_port()
    server = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(folder)],
                              stdout=subprocess.DEVNULL)
    try:
        time.sleep(0.5)
        yield f"redis://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


class Bench:
    def __init__(self, scratch: Path, rounds: int, jobs: int) -> None:
        self.scratch = scratch
        self.rounds = rounds
        self.jobs = f"-j{jobs}"
        self.ratios: list[Ratio] = []

    def workload(self, compiler: str = "clang++", kernels: int = 1, keys: int = 32, headers: int = 300, empty: bool = False,
                 dtypes: tuple[str, ...] = ()) -> Workload:
        load = Workload(Path(tempfile.mkdtemp(dir=self.scratch)), compiler, kernels, keys, headers, empty, dtypes).write()
        time.sleep(2)  # ccache distrusts brand-new headers.
        return load

    def kiln(self, load: Workload, project: str = "kiln.yaml", name: str = "kiln", expect: str = "") -> Contender:
        env = {"CXX": load.compiler, "KILN_CACHE_DIR": f"{load.folder}.{project}.cache"}
        return Contender(name, [str(BIN / "kiln"), "build", project, self.jobs], load.folder, env, expect=expect)

    def ninja(self, load: Workload, launcher: str = "", expect: str = "") -> Contender:
        env = {"LAUNCHER": launcher, "CCACHE_DIR": f"{load.folder}.ccache"}
        return Contender(f"Ninja with {launcher}" if launcher else "Ninja", ["ninja", self.jobs], load.folder, env, expect=expect)

    def from_nothing(self, load: Workload, project: str, name: str) -> Contender:
        kiln = self.kiln(load, project, name, expect=", 0 cached")
        kiln.prepare = lambda: remove(load.folder / "kiln-out", Path(kiln.env["KILN_CACHE_DIR"]))
        return kiln

    def ninja_from_nothing(self, load: Workload) -> Contender:
        steps = (load.keys + 1) * max(1, len(load.dtypes))
        ninja = self.ninja(load, expect=f"[{steps}/{steps}]")
        ninja.prepare = lambda: remove(load.folder / "obj")
        return ninja

    def cold(self, compiler: str = "clang++") -> None:
        """From nothing, and after an edit of the source. Ninja compiles every key in both, so one run serves."""
        load = self.workload(compiler)
        edited = self.kiln(load, name="kiln after an edit", expect="33 jobs ran")
        edited.env["KILN_CACHE_DIR"] += ".kept"
        source = load.folder / "op0.cpp"
        edited.prepare = lambda: source.write_text(source.read_text().replace("uint32_t n) {", "uint32_t n) { ++*y;"))
        warm_up(edited)
        self.ratios += compare(f"Cold, 32 keys, {compiler}", self.rounds, self.ninja_from_nothing(load), self.from_nothing(load, "kiln.yaml", "kiln"), edited)

    def cold_gcc(self) -> None:
        self.cold("g++")

    def no_prefix(self) -> None:
        load = self.workload()
        self.ratios += compare("Cold, 32 keys, clang++", self.rounds, self.ninja_from_nothing(load), self.from_nothing(load, "plain.yaml", "kiln with no prefix"))

    def twins(self) -> None:
        load = self.workload(keys=8, dtypes=("int8", "int16", "int32", "float32"))
        kiln = self.from_nothing(load, "plain.yaml", "kiln with no prefix")
        kiln.expect = "13 jobs ran"  # Eight compiles, the trial and four links.
        self.ratios += compare("Cold, 8 keys by 4 twin dtypes", self.rounds, self.ninja_from_nothing(load), kiln)

    def watching(self) -> None:
        """Short rounds, since the difference is smaller than the machine's drift over a long one."""
        load = self.workload(keys=2)
        watched, unwatched = (self.from_nothing(load, "plain.yaml", name) for name in ("watched", "with KILN_WATCH=off and no cache"))
        unwatched.env.update(KILN_WATCH="off", KILN_CACHE_MODE="disable")
        # The compiler's digest is kept, since hashing it is paid once on a machine and not for each compile.
        watched.env["KILN_REUSE"] = "off"
        watched.prepare = lambda: remove(load.folder / "kiln-out", *all_but_file_digests(Path(watched.env["KILN_CACHE_DIR"])))
        warm_up(watched)
        self.ratios += compare("Cold, 2 keys", 7 * self.rounds, unwatched, watched)

    def comments(self) -> None:
        load = self.workload()
        kiln, ninja = self.kiln(load, expect=NOTHING_RAN), self.ninja(load, "ccache", "[33/33]")
        header = load.folder / "include/base.h"
        text = header.read_text()
        edits = itertools.count()

        def edit(lines: int) -> None:
            header.write_text(f"// {next(edits):08}\n" * lines + text)
            time.sleep(1.1)  # ccache distrusts brand-new headers.

        kiln.prepare = ninja.prepare = lambda: edit(1)
        warm_up(kiln, kiln, ninja)
        self.ratios += compare("A comment changed in place, 32 keys", 2 * self.rounds, ninja, kiln)
        kiln.prepare = ninja.prepare = lambda: edit(next(edits))
        self.ratios += compare("A comment that moves lines, 32 keys", self.rounds, ninja, kiln)

    def one_key(self) -> None:
        load = self.workload(keys=1)
        self.ratios += compare("Cold, 1 key", 3 * self.rounds, self.from_nothing(load, "plain.yaml", "kiln with no prefix"),
                self.from_nothing(load, "kiln.yaml", "kiln"))

    def warm(self) -> None:
        """The cases that need full caches, which take long to fill."""
        load = self.workload()
        kiln, ninja = self.kiln(load, expect=NOTHING_RAN), self.ninja(load, "ccache", "no work to do")
        with redis_server(self.scratch) as url:
            kiln.env["KILN_REMOTE_CACHE"] = ninja.env["CCACHE_REMOTE_STORAGE"] = url
            warm_up(kiln, ninja)
            self.from_redis(load, url)
        del kiln.env["KILN_REMOTE_CACHE"], ninja.env["CCACHE_REMOTE_STORAGE"]
        self.ratios += compare("Nothing to do, 32 keys", SHORT_ROUNDS, ninja, kiln)
        ninja.expect = "[33/33]"
        ninja.prepare = lambda: remove(load.folder / "obj")
        kiln.prepare = lambda: remove(load.folder / "kiln-out")
        self.ratios += compare("Outputs deleted, 32 keys", SHORT_ROUNDS // 5, ninja, kiln)

    def from_redis(self, first: Workload, url: str) -> None:
        load = Workload(shutil.copytree(first.folder, self.scratch / "second", ignore=shutil.ignore_patterns("obj", "kiln-out")))
        time.sleep(2)
        kiln, ninja = self.kiln(load, expect=NOTHING_RAN), self.ninja(load, "ccache", "[33/33]")
        kiln.env["KILN_REMOTE_CACHE"] = url
        ninja.env.update(CCACHE_REMOTE_STORAGE=url, CCACHE_REMOTE_ONLY="1")
        cache = Path(kiln.env["KILN_CACHE_DIR"])
        kiln.prepare = lambda: remove(load.folder / "kiln-out", *all_but_file_digests(cache))
        ninja.prepare = lambda: remove(load.folder / "obj")
        warm_up(kiln, ninja)
        self.ratios += compare("Second checkout from Redis, 32 keys", SHORT_ROUNDS // 5, ninja, kiln)

    def launcher(self) -> None:
        load = self.workload()
        line = "clang++ -std=c++17 -O2 -fPIC -Iinclude -DTILING_KEY_VAR=0UL -MD -MF k.d -c op0.cpp -o k.o".split()
        env = {"KILN_CACHE_DIR": f"{load.folder}.kiln", "CCACHE_DIR": f"{load.folder}.ccache", "SCCACHE_DIR": f"{load.folder}.sccache",
               "SCCACHE_DIRECT": "true", "SCCACHE_SERVER_PORT": str(free_port())}
        launchers = [Contender(Path(program).name, [program, *line], load.folder, env) for program in ("ccache", str(BIN / "kiln-ccache"), "sccache")]
        try:
            warm_up(*launchers, *launchers)
            self.ratios += compare("One launcher hit", SHORT_ROUNDS, *launchers)
        finally:
            subprocess.run(["sccache", "--stop-server"], env={**os.environ, **env}, stdout=subprocess.DEVNULL, check=False)

    def instant_compiler(self) -> str:
        """Stands in for the compiler where only the work of the build tool is timed."""
        program = self.scratch / "instant-cc"
        subprocess.run(["c++", "-O1", "-static-libstdc++", "-static-libgcc", str(Path(__file__).with_name("instant_compiler.cpp")), "-o", str(program)], check=True)
        return str(program)

    def large(self) -> None:
        compiler = self.instant_compiler()
        for kernels in (10, 100, 1000):
            load = self.workload(compiler, kernels, headers=424, empty=True)
            kiln = self.kiln(load, "plain.yaml", expect=NOTHING_RAN)
            cold = kiln.run(check=False)
            warm = statistics.median(kiln.run() for _ in range(11))
            print(f"{32 * kernels} jobs: cold {shown(cold)}, nothing to do {shown(warm)} in {kiln.peak_megabytes():.0f} MB", flush=True)
            if kernels == 100:
                ninja = self.ninja(load, expect="no work to do")
                warm_up(ninja)
                self.ratios += compare("Nothing to do, 3200 jobs", SHORT_ROUNDS // 5, ninja, kiln)


def main() -> None:
    cases = ["warm", "launcher", "large", "one_key", "cold", "cold_gcc", "no_prefix", "twins", "comments", "watching"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="of the cold builds")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the headline ratios as SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"unknown case {unknown.pop()}")
    measured = {}
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), arguments.rounds, arguments.jobs)
            getattr(bench, case)()
            measured.update({(ratio.case, ratio.contender): ratio for ratio in bench.ratios})
    if arguments.chart:
        if not CHART.keys() <= measured.keys():
            parser.error("the chart needs the cases warm, launcher, cold, no_prefix and comments")
        draw({label: measured[key] for key, label in CHART.items()}, arguments.chart)


if __name__ == "__main__":
    main()
