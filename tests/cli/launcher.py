"""What the launcher's suites share."""
import json
import subprocess
import time

from workspace import BUILD

LAUNCHER = BUILD / "bin/kiln-ccache"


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


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
