"""These tests use only the package, so they run against the build tree and against an installed wheel alike."""
import os
import subprocess
import sys
import time
from pathlib import Path

import kiln
import pytest

SCRIPT = """#!/bin/sh
case "$*" in *-###*|*" -E "*) exec g++ "$@" ;; esac
echo "$*" >> "{logs}/calls"
case "$*" in *-DHOLD*)
  sh -c 'echo $$ >> "$0/held"; until [ -e "$0/go" ]; do sleep 0.02; done' "/proc/self/root{logs}" ;;
esac
exec g++ "$@"
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Compiler:
    """A $CXX that logs its calls. With the macro HOLD, a child of it waits for `release`."""

    def __init__(self, root):
        self.logs = root / "logs"
        self.logs.mkdir()
        self.path = root / "cxx"
        self.path.write_text(SCRIPT.format(logs=self.logs))
        self.path.chmod(0o755)

    def _lines(self, name):
        return (self.logs / name).read_text().splitlines() if (self.logs / name).exists() else []

    def calls(self):
        return self._lines("calls")

    def wait_until_held(self, count=1):
        eventually(lambda: len(self._lines("held")) >= count)

    def wait_until_the_held_are_gone(self):
        eventually(lambda: not any(is_running(pid) for pid in self._lines("held")))

    def release(self):
        (self.logs / "go").touch()


@pytest.fixture(autouse=True)
def compiler(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("KILN_", "MAKEFLAGS"))]:
        monkeypatch.delenv(name)
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()
    made = Compiler(tmp_path)
    monkeypatch.setenv("KILN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("CXX", str(made.path))
    monkeypatch.chdir(tmp_path / "work")
    yield made
    made.release()


@pytest.fixture
def jit():
    with kiln.Jit() as made:
        yield made


@pytest.fixture
def python():
    """Starts a script in which `jit` and `held` are defined."""
    processes = []

    def start(script):
        # The alarm ends a script that hangs, so that the test which reads from it fails.
        preamble = ("import ctypes, kiln, os, signal, sys, time\nsignal.alarm(600)\njit = kiln.Jit()\n"
                    "held = dict(source_text='extern \"C\" int f() { return 7; }', soc='host', defines={'HOLD': 1})\n")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        processes.append(subprocess.Popen([sys.executable, "-uc", preamble + script], text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
