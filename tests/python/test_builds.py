"""kiln.build and kiln.plan."""
import ctypes
from pathlib import Path

import kiln
import pytest


@pytest.fixture(autouse=True)
def project(compiler):
    Path("k.cpp").write_text('extern "C" int K() { return 10 * TILING_KEY_VAR; }')
    Path("kiln.yaml").write_text("kernels: [{name: K, source: k.cpp, entry: K, tiling_keys: [1, 2]}]")


def test_a_build_reports_its_binaries_and_jobs():
    first, second = (kiln.build("kiln.yaml", socs=["host"], output="out") for _ in range(2))
    assert first.succeeded and first.binaries == [kiln.Binary("K", "host", [str(Path("out/host/K.so").resolve())])]
    assert ctypes.CDLL(first.binaries[0].files[0]).K_2() == 20
    assert [[job.cached for job in report.jobs] for report in (first, second)] == [[False] * 3, [True] * 3]


def test_a_failed_compile_is_in_the_report_and_a_bad_request_is_raised():
    Path("k.cpp").write_text("mistake")
    report = kiln.build(socs="host", keep_going=True)
    assert not report.succeeded and sorted((f.kind, f.variant) for f in report.failures) == [("source", "key 1"), ("source", "key 2")]
    for project, socs, cause in [(".", "hots", "did you mean"), ("absent.yaml", "host", "absent.yaml")]:
        with pytest.raises(kiln.CompileError, match=cause):
            kiln.build(project, socs=socs)


def test_a_plan_runs_no_compiler(compiler):
    plan = kiln.plan(socs=["host"])
    assert [step.stage for step in plan.steps] == ["compile", "compile", "merge", "link"]
    assert "-DTILING_KEY_VAR=2UL" in plan.steps[1].command and not compiler.calls() and not Path("kiln-out").exists()
