"""How many jobs run at once, and in which order."""
import os
import signal

import pytest
from fake_compiler import FakeCompiler
from host_kernels import call, kernel, one_kernel, source
from workspace import KILN


@pytest.fixture
def fake(ws):
    ws.env["KILN_REUSE"] = "off"  # Kernels here share a source, and would be twins.
    return FakeCompiler(ws)


def largest_crowd(fake):
    return max(compile_call["crowd"] for compile_call in fake.take_compiles())


def test_the_variants_of_all_kernels_share_one_pool(ws, fake):
    fake.script({"wait_for_crowd": 8})
    ws.write("k.cpp", source("1"))
    ws.project(kernel("Big", tiling_keys=list(range(6))), *(kernel(f"Small{i}") for i in range(4)), socs=["host"])
    ws.kiln("build", "-j8", KILN_MEMORY_BUDGET="64G")
    assert largest_crowd(fake) == 8


def test_the_default_follows_the_cpu_affinity(ws, fake):
    fake.script({"sleep": 0.1})
    one_kernel(ws, tiling_keys=[1, 2, 3])
    ws.run("taskset", "-c", min(os.sched_getaffinity(0)), KILN, "build")
    assert largest_crowd(fake) == 1


@pytest.mark.parametrize("flags, crowd", [([], 3), (["-j1"], 1)])
def test_the_vendors_variable_sets_the_count_unless_a_flag_does(ws, fake, flags, crowd):
    fake.script({"wait_for_crowd": crowd})
    one_kernel(ws, tiling_keys=[1, 2, 3, 4])
    ws.kiln("build", *flags, TILINGKEY_PARALLEL_JOB=3, KILN_MEMORY_BUDGET="64G")
    assert largest_crowd(fake) == crowd


def test_after_a_kill_the_build_backs_off_and_finishes_with_the_same_flags(ws, fake):
    fake.script({"sleep": 0.2, "signal": signal.SIGKILL, "above_crowd": 2})
    one_kernel(ws, tiling_keys=list(range(8)))
    assert "retr" not in ws.kiln("build", "-j8", KILN_MEMORY_BUDGET="64G").stderr
    compiles = fake.take_compiles()
    assert len(compiles) > 8 and len({len(c["argv"]) for c in compiles}) == 1 and call(ws, "K_7") == 7


def test_a_job_that_is_killed_even_alone_fails(ws, fake):
    fake.script({"text": "c++: fatal error: Killed signal terminated program cc1plus\n", "exit": 1})
    one_kernel(ws)
    assert "want of memory" in ws.kiln("build", status=1).stderr
    assert len(fake.take_compiles()) == 2


def test_jobs_are_admitted_against_the_memory_budget(ws, fake):
    one_kernel(ws, tiling_keys=list(range(6)))
    fake.script({"megabytes": 100, "sleep": 0.1})
    ws.kiln("build", "-j8", KILN_MEMORY_BUDGET="300M")
    assert largest_crowd(fake) <= 2
    # Now that their peaks are known, two start together.
    fake.script({"megabytes": 100, "wait_for_crowd": 2})
    ws.kiln("build", "-j8", "--cache", "force", KILN_MEMORY_BUDGET="300M")
    assert largest_crowd(fake) == 2


def test_the_longest_job_starts_first(ws, fake):
    one_kernel(ws, tiling_keys=[1, 2, 3])
    fake.script({"when": ["-Dk=K_3"], "sleep": 3})
    ws.kiln("build")
    fake.take_calls()
    fake.script()
    ws.kiln("build", "-j1", "--cache", "force")
    assert "-Dk=K_3" in fake.take_compiles()[0]["argv"]


def test_drivers_under_make_share_its_job_slots(ws, fake):
    fake.script({"wait_for_crowd": 4, "sleep": 0.1})
    ws.write("k.cpp", source("1"))
    ws.project(*(kernel(name, tiling_keys=[1, 2, 3, 4]) for name in "AB"), socs=["host"])
    ws.write("Makefile", f"all: A B\nA B:\n\t+{KILN} build -j8 --kernel $@\n")
    assert "jobserver" not in ws.run("make", "-j4", KILN_MEMORY_BUDGET="64G").stderr
    assert largest_crowd(fake) == 4


def test_a_fifo_jobserver_is_used_and_gets_its_tokens_back(ws, fake):
    os.mkfifo(ws.root / "jobs")
    fifo = os.open(ws.root / "jobs", os.O_RDWR | os.O_NONBLOCK)
    os.write(fifo, b"ab")
    fake.script({"wait_for_crowd": 3}, {"when": ["-Dk=K_5"], "exit": 1})
    one_kernel(ws, tiling_keys=list(range(6)))
    ws.kiln("build", status=1, MAKEFLAGS=f" -j8 --jobserver-auth=fifo:{ws.root}/jobs", KILN_MEMORY_BUDGET="64G")
    assert largest_crowd(fake) == 3 and sorted(os.read(fifo, 9)) == list(b"ab")


def test_a_jobserver_that_cannot_be_reached_is_ignored(ws):
    one_kernel(ws, tiling_keys=[1, 2, 3])
    ws.kiln("build", MAKEFLAGS="-j4 --jobserver-auth=1,2")
    assert call(ws, "K_3") == 3
