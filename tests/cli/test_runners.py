"""--runner, with a prefix and on a real two-node Slurm."""
import contextlib
import json
import os
import signal
import subprocess

import pytest
from fake_compiler import is_running
from keyed_project import SOURCE, call, library, ran, write_project
from servers import PATIENCE, Servers, Slurm, eventually
from workspace import KILN

# Logs each step, and holds a compile for as long as there is a file named after its node.
COMPILER = """#!/bin/sh
if [ -n "$SLURMD_NODENAME" ]; then
  echo "$SLURM_JOB_ID $SLURMD_NODENAME $$" >> "{root}/steps"
  while [ -e "{root}/hold-$SLURMD_NODENAME" ]; do sleep 0.1; done
fi
exec c++ "$@"
"""


@pytest.fixture(scope="module")
def cluster():
    with Servers() as servers:
        yield Slurm(servers)


class Build:
    """A project that is built on the cluster."""

    def __init__(self, ws, cluster):
        self.ws, self.cluster = write_project(ws, keys=4), cluster
        compiler = ws.write("../compiler", COMPILER.format(root=ws.root), executable=True)
        ws.env = {k: v for k, v in ws.env.items() if k in cluster.env or k.startswith("KILN_")}
        ws.env.update(SLURM_CONF=cluster.env["SLURM_CONF"], CXX=str(compiler))

    def command(self, *args, within=()):
        return [*self.cluster.enter, *within, KILN, "build", "--runner", "slurm", *args]

    def run(self, *args, within=(), **options):
        return self.ws.run(*self.command(*args, within=within), **options)

    @contextlib.contextmanager
    def start(self, *args, within=(), **env):
        with subprocess.Popen(self.command(*args, within=within), cwd=self.ws.dir, env={**self.ws.env, **env},
                              text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()

    def hold(self, *nodes):
        for node in ("n1", "n2"):
            path = self.ws.root / f"hold-{node}"
            path.touch() if node in nodes else path.unlink(missing_ok=True)

    def steps(self):
        """The job, the node and the process of each step that has started."""
        log = self.ws.root / "steps"
        return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def build(ws, cluster):
    assert eventually(cluster.is_idle)
    made = Build(ws, cluster)
    yield made
    made.hold()
    cluster.cancel_all()


def test_a_prefix_gets_its_words_untouched_and_is_no_part_of_a_key(ws):
    write_project(ws)
    ws.write("my tools/log", '#!/bin/sh\nprintf "%s|%s\\n" "$1" "$2" >> calls\nshift 2\nexec "$@"\n', executable=True)
    assert ran(ws.kiln("build", "--runner", "prefix: './my tools/log' $HOME;x \"a b\"")) == 3
    assert (ws.dir / "calls").read_text() == "$HOME;x|a b\n" * 3
    assert call(ws, 1, 3) == 31
    assert ran(ws.kiln("build")) == 0
    assert ran(ws.kiln("build", KILN_RUNNER="prefix:false")) == 0
    ws.kiln("build", "--cache", "disable", KILN_RUNNER="prefix:false", status=1)
    ws.kiln("build", "--cache", "disable", "--runner", "local", KILN_RUNNER="prefix:false")


@pytest.mark.parametrize("runner, message", [
    ("slurn", "did you mean 'slurm'"),
    ("prefix: ", "needs a command"),
    ("prefix:'env", "never closed"),
    ("prefix:no-such-program", "cannot find 'no-such-program'"),
])
def test_a_bad_runner_is_refused(ws, runner, message):
    assert message in write_project(ws).kiln("build", "--runner", runner, status=2).stderr


def test_steps_in_yaml_run_on_the_nodes_and_are_watched_there(build):
    ws, compiler = build.ws, build.ws.env["CXX"]
    steps = [{"stage": "compile", "output": "${key}.o", "run": [
                 compiler, "${include_dirs}", "-DTILING_KEY_VAR=${key}", "-Dscale=${name}_${key}", "-c", "${source}", "-o", "${output}"]},
             {"stage": "link", "output": "${name}.so", "run": [compiler, "-shared", "${inputs}", "-o", "${output}"]}]
    ws.write("p/toolchains/mine.yaml", json.dumps({"steps": steps, "after_link": {"run": ["strip", "${input}", "-o", "${output}"]}}))
    ws.env["KILN_PROFILE_PATH"] = str(ws.dir / "p")
    assert [ran(build.run("--toolchain", "mine")) for _ in range(2)] == [6, 0] and len(build.steps()) == 5
    ws.write("include/factor.h", "#define FACTOR 20\n")
    assert ran(build.run("--toolchain", "mine")) == 6 and call(ws, 3, 2) == 43


def test_a_slurm_build_equals_a_local_one(build):
    ws = write_project(build.ws, keys=4, source="#warning look here\n" + SOURCE, options=["-g"],
                       defines={"TEXT": "'$(false) `false`; *'"})
    local = ws.kiln("build", "--cache", "disable")
    expected = library(ws).read_bytes()
    library(ws).unlink()

    assert ran(build.run(SLURM_LABELIO=1)) == 5
    assert library(ws).read_bytes() == expected
    assert len(build.steps()) == 5 and len({job for job, _, _ in build.steps()}) == 1
    assert eventually(lambda: not build.cluster.jobs())

    # With this configuration, any Slurm command would fail.
    replayed = build.run(SLURM_CONF=os.devnull)
    assert ran(replayed) == 0

    def printed(result):
        return [line for line in result.stderr.splitlines() if not line.startswith(("kiln:", "[", "Scale"))]

    assert printed(replayed) == printed(local) != []


def test_steps_share_a_precompiled_prefix(build):
    ws = write_project(build.ws, prefix_header="factor.h")
    ws.write("include/factor.h", "#ifndef FACTOR\n#define FACTOR 10\n#endif\n")
    build.run()
    assert "the prefix is shared" in ws.kiln("explain").stdout
    from_slurm = library(ws).read_bytes()
    ws.kiln("build", "--cache", "disable")
    assert library(ws).read_bytes() == from_slurm


def test_steps_fill_the_allocation_that_kiln_runs_in(build):
    build.hold("n1", "n2")
    batch = ["salloc", "--ntasks=4", "srun", "--ntasks=1", "--nodes=1", "env", "-u", "SLURMD_NODENAME"]
    with build.start(within=batch, KILN_MEMORY_BUDGET="1M") as kiln:
        assert eventually(lambda: len(build.steps()) == 4)
        assert sorted(node for _, node, _ in build.steps()) == ["n1", "n1", "n2", "n2"]
        assert build.cluster.jobs() == ["RUNNING"]
        build.hold()
        assert kiln.wait(PATIENCE) == 0
    assert call(build.ws, 3, 1) == 13


def test_a_compile_error_reads_as_a_local_one_and_releases_the_allocation(build):
    build.ws.write("scale.cpp", "int broken = ;\n")
    said = build.run("-j1", status=1).stderr
    assert "scale.cpp:1:14: error" in said and "srun" not in said
    assert len(build.steps()) == 1
    assert eventually(lambda: not build.cluster.jobs())


def test_a_refused_allocation_is_explained(build):
    assert "invalid partition" in build.run(status=1, SALLOC_PARTITION="absent").stderr.lower()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_kiln_ends_the_steps_and_the_allocation(build, ending):
    build.hold("n1", "n2")
    with build.start("-j2") as kiln:
        assert eventually(lambda: len(build.steps()) == 2)
        kiln.send_signal(ending)
        assert kiln.wait(PATIENCE) == -ending
    assert eventually(lambda: not any(is_running(pid) for _, _, pid in build.steps()))
    assert eventually(lambda: not build.cluster.jobs())


def test_ctrl_c_cancels_the_steps_but_not_the_users_allocation(build):
    build.cluster.ask("salloc", "--no-shell", "--ntasks=1", "--nodelist=n1")
    job = build.cluster.ask("squeue", "-h", "-o", "%i").strip()
    build.hold("n1")
    with build.start(SLURM_JOB_ID=job, SLURM_JOB_NODELIST="n1", SLURM_JOB_CPUS_PER_NODE="1") as kiln:
        assert eventually(build.steps)
        kiln.send_signal(signal.SIGINT)
        assert kiln.wait(PATIENCE) == -signal.SIGINT
    assert eventually(lambda: not is_running(build.steps()[0][2]))
    assert build.cluster.jobs() == ["RUNNING"]


def test_ctrl_c_leaves_the_queue(build):
    build.cluster.ask("salloc", "--no-shell", "--ntasks=4")
    with build.start() as kiln:
        assert eventually(lambda: "PENDING" in build.cluster.jobs())
        kiln.send_signal(signal.SIGINT)
        assert kiln.wait(PATIENCE) == -signal.SIGINT
    assert eventually(lambda: build.cluster.jobs() == ["RUNNING"])


def test_the_jobs_of_a_lost_node_run_again(build):
    build.hold("n1", "n2")
    with build.start() as kiln:
        assert eventually(lambda: len(build.steps()) == 4)
        build.cluster.nodes["n2"].kill()
        build.hold("n2")
        # The controller would find out by itself after SlurmdTimeout.
        build.cluster.ask("scontrol", "update", "nodename=n2", "state=down", "reason=test")
        said = kiln.communicate(timeout=PATIENCE)[1]
    build.hold()
    build.cluster.start_node("n2")
    assert kiln.returncode == 0, said
    assert said.count("lost on the Slurm node n2") == 1
    assert [node for _, node, _ in build.steps()[4:]] == ["n1"] * 3
    assert [call(build.ws, key, 1) for key in range(4)] == [10, 11, 12, 13]
