"""Launchers that run side by side share the machine and the cache."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from fake_compiler import is_running
from launcher import LAUNCHER, cc, counts, environment, start, wait_until
from workspace import SANITIZED

# A compiler that notes how many are alive beside it. $WORK is what it does meanwhile.
FAKE = """#!/bin/sh
while [ $# -gt 0 ]; do
  case $1 in -o) out=$2;; -MF) depfile=$2;; *.c) source=$1;; -E|--version) exit;; esac
  shift
done
own=/proc/self/root$PWD  # kiln ignores what is reached this way.
: > $own/alive/$$
set -- $own/alive/*
echo $# >> $own/crowds
eval "$WORK"
rm $own/alive/$$
echo "object of $source" >> "$out"
[ -z "$depfile" ] || echo "$out: $source" > "$depfile"
"""
both_ways = pytest.mark.parametrize("flag", ["-O2", "-march=native"], ids=["cached", "untouched"])


@pytest.fixture
def fake(ws):
    ws.write("fake", FAKE, executable=True)
    ws.write("k.c")
    (ws.dir / "alive").mkdir()
    return ws


def line(number, flag="-O2"):
    return ["./fake", flag, "-c", "k.c", "-o", f"{number}.o"]


def finish(processes):
    assert [process.wait(timeout=200) for process in processes] == [0] * len(processes)


def crowds(ws):
    return [int(count) for count in (ws.dir / "crowds").read_text().split()]


def until_alive(count):
    """Work that holds the first compiles until `count` have started."""
    return f'while [ "$(wc -l < $own/crowds)" -lt {count} ]; do sleep 0.02; done'


def test_128_at_once_keep_to_the_job_count(fake):
    finish([start(fake, *line(n, "-O2" if n % 2 else "-march=native"), KILN_JOBS=3, KILN_MEMORY_BUDGET="64G",
                  WORK=f"{until_alive(3)}; sleep 0.02") for n in range(128)])
    assert len(crowds(fake)) == 128 and max(crowds(fake)) == 3
    assert counts(fake) == {"misses": 64, "passed_through": 64}


def test_the_job_count_follows_the_affinity(fake):
    cpu = str(min(os.sched_getaffinity(0)))
    env = environment(fake, WORK="sleep 0.1")
    finish([subprocess.Popen(["taskset", "-c", cpu, LAUNCHER, *line(n)], cwd=fake.dir, env=env) for n in range(4)])
    assert crowds(fake) == [1] * 4


@pytest.mark.skipif(SANITIZED, reason="a sanitized kiln is larger than the jobs, whose peaks it then cannot see")
def test_measured_memory_is_held_to_the_budget(fake):
    limits = dict(KILN_JOBS=8, KILN_MEMORY_BUDGET="110M")
    hold = "dd if=/dev/zero of=/dev/null bs=40M count=1 2>/dev/null"
    cc(fake, *line("first"), WORK=hold, **limits)
    finish([start(fake, *line(n), WORK=f"{hold}; {until_alive(3)}; sleep 0.1", **limits) for n in range(6)])
    assert max(crowds(fake)) == 2


@both_ways
def test_after_kills_it_backs_off_and_finishes(fake, flag):
    work = f'{until_alive(8)}; if [ $# -gt 2 ]; then rm $own/alive/$$; kill -9 $$; fi; sleep 0.1'
    finish([start(fake, *line(n, flag), KILN_JOBS=8, KILN_MEMORY_BUDGET="64G", WORK=work) for n in range(8)])
    assert len(crowds(fake)) > 8
    assert {(fake.dir / f"{n}.o").read_text() for n in range(8)} == {"object of k.c\n"}


@both_ways
def test_a_compile_that_is_killed_alone_is_given_up(fake, flag):
    cc(fake, *line(0, flag), status=137, WORK="kill -9 $$")
    assert len(crowds(fake)) == 2


def test_one_key_is_compiled_once(fake):
    finish([start(fake, *line(0), KILN_JOBS=16, WORK='echo half > "$out"; sleep 0.3') for _ in range(16)])
    assert crowds(fake) == [1] and counts(fake) == {"misses": 1, "hits": 15}
    assert (fake.dir / "0.o").read_text() == "half\nobject of k.c\n"


def start_sleeper(ws, flag):
    launcher = start(ws, *line(0, flag), KILN_JOBS=1, WORK="exec sleep 200")
    wait_until(lambda: (ws.dir / "crowds").exists())
    return launcher, int(next((ws.dir / "alive").iterdir()).name)


@both_ways
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_compiler_and_those_who_wait(fake, flag, ending):
    running, compiler = start_sleeper(fake, flag)
    waiting = [start(fake, *line(n, flag), KILN_JOBS=1) for n in (1, 2)]
    wait_until(lambda: any(len(list(Path(f"/proc/{p.pid}/task").iterdir())) > 1 for p in waiting))
    for launcher in (*reversed(waiting), running):
        launcher.send_signal(ending)
        assert launcher.wait(timeout=60) == -ending
    assert not Path(f"/proc/{compiler}").exists()
    assert not list(fake.dir.glob("*.o")) and len(crowds(fake)) == 1


def test_no_seat_or_lock_outlives_its_owner(fake):
    launcher, compiler = start_sleeper(fake, "-O2")
    launcher.kill()
    launcher.wait()
    cc(fake, *line(0), KILN_JOBS=1)
    wait_until(lambda: not is_running(compiler))
    assert counts(fake) == {"misses": 1}


def test_the_cache_stays_near_its_cap_beside_readers(fake):
    env = dict(KILN_CACHE_MAX_SIZE="1M", WORK='head -c 250000 /dev/urandom > "$out"')
    for first in range(0, 40, 4):
        finish([start(fake, *line(n), **env) for n in (*range(first, first + 4), "reread")])
    assert {file.stat().st_size for file in fake.dir.glob("*.o")} == {250000 + len("object of k.c\n")}
    assert json.loads(fake.kiln("cache", "stats", "--json").stdout)["size"] < 1.5 * 2**20
