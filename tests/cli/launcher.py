"""What the launcher's suites share."""
import json
import subprocess
import time

from workspace import BUILD

LAUNCHER = BUILD / "bin/kiln-ccache"
MISS, HIT, PASSED, UNCACHED = {"misses": 1}, {"hits": 1}, {"passed_through": 1}, {"uncacheable": 1}


def environment(ws, **env):
    """Each test has a machine to itself."""
    return {**ws.env, "KILN_SLOTS_FILE": str(ws.root / "slots"), **{k: str(v) for k, v in env.items()}}


def cc(ws, *argv, cwd=None, status=0, **env):
    return ws.run(LAUNCHER, *argv, cwd=cwd, status=status, **{"KILN_SLOTS_FILE": ws.root / "slots", **env})


def start(ws, *argv, **env):
    return subprocess.Popen([str(a) for a in (LAUNCHER, *argv)], cwd=ws.dir, env=environment(ws, **env))


def counts(ws):
    """The counts that are not zero, since the last call."""
    stats = json.loads(ws.kiln("cache", "stats", "--json").stdout)
    cc(ws, "--zero-stats")
    return {name: stats[name] for name in ("hits", "misses", "uncacheable", "passed_through") if stats[name]}


def take_outputs(folder):
    """Reads and removes everything that is not a source."""
    files = [f for f in folder.rglob("*") if f.is_file() and f.suffix not in (".c", ".h", ".rsp", ".S", ".lds")]
    outputs = {str(f.relative_to(folder)): f.read_bytes() for f in files}
    for file in files:
        file.unlink()
    return outputs


def check(ws, *argv, cwd=None, status=0, **env):
    """Runs a call plainly and then through the launcher, compares them, and returns the counts."""
    results = []
    for run in (ws.run, lambda *a, **k: cc(ws, *a, **k)):
        result = run(*argv, cwd=cwd, status=status, **env)
        results.append((result.stdout, result.stderr, take_outputs(ws.dir)))
    assert results[1] == results[0]
    return counts(ws)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
