"""Private instances of real servers, on loopback only."""
import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PATIENCE = 90


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin") or unavailable(f"{name} is missing")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Servers(contextlib.ExitStack):
    """Processes that are stopped in the reverse of the order in which they started, and their folder."""

    def __enter__(self):
        # Not under pytest's folder: munged refuses one that others cannot enter.
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="kiln-servers-")))
        self.dir.chmod(0o755)
        self.log = self.enter_context(open(self.dir / "servers.log", "a"))
        return self

    def start(self, *argv, ready=lambda: True, env=None):
        process = subprocess.Popen([str(a) for a in argv], stdin=subprocess.DEVNULL, stdout=self.log,
                                   stderr=self.log, env=env)
        self.callback(self.stop, process)
        self.require(lambda: process.poll() is not None or ready())
        if process.poll() is not None:
            self.give_up()
        return process

    def require(self, condition):
        if not eventually(condition):
            self.give_up()

    def give_up(self):
        unavailable("a server did not start:\n" + Path(self.log.name).read_text()[-2000:])

    @staticmethod
    def stop(process):
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def make_certificate(folder):
    """For 127.0.0.1. Its key is key.pem, beside it."""
    subprocess.run([program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                    "-nodes", "-days", "2", "-subj", "/CN=kiln test", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-keyout", folder / "key.pem", "-out", folder / "certificate.pem"], check=True, capture_output=True)
    return folder / "certificate.pem"


class Redis:
    def __init__(self, servers, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.process = servers.start(program("redis-server"), "--bind", "127.0.0.1", "--port", self.port,
                                     "--save", "", "--dir", servers.dir, *options,
                                     ready=lambda: listens(self.port))

    def ask(self, *words):
        return subprocess.run([program("redis-cli"), "-h", "127.0.0.1", "-p", str(self.port), *words], check=True,
                              capture_output=True, text=True).stdout


def redis_cluster(servers):
    """Two nodes, each with half of the slots."""
    buses = [free_port(), free_port()]
    nodes = [Redis(servers, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-config-file", f"{bus}.conf")
             for bus in buses]
    for number, node in enumerate(nodes):
        node.ask("cluster", "addslotsrange", str(8192 * number), str(8192 * number + 8191))
        node.ask("cluster", "set-config-epoch", str(number + 1))
    nodes[0].ask("cluster", "meet", "127.0.0.1", str(nodes[1].port), str(buses[1]))
    servers.require(lambda: all("cluster_state:ok" in node.ask("cluster", "info") for node in nodes))
    return nodes


class Nginx:
    """WebDAV, plain and over TLS. /private takes a password, /frozen refuses writes, /bucket forbids what is missing,
    and /bazel takes only the paths that bazel-remote does."""

    USER, PASSWORD = "builder", "s3cret/p@ss"

    def __init__(self, servers):
        folder = servers.dir / "nginx"
        self.root = folder / "www"
        self.root.mkdir(parents=True)
        self.certificate = make_certificate(folder)
        (folder / "users").write_text(f"{self.USER}:{{PLAIN}}{self.PASSWORD}\n")
        self.port = free_port()
        self.tls_port = next(port for port in iter(free_port, None) if port != self.port)
        self.url = f"http://127.0.0.1:{self.port}"
        temporary = "".join(f"{kind}_temp_path {folder}/{kind};"
                            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; user {getpass.getuser()}; pid {folder}/pid;
            events {{}}
            http {{
              access_log off; {temporary}
              server {{
                listen 127.0.0.1:{self.port};
                listen 127.0.0.1:{self.tls_port} ssl;
                ssl_certificate {self.certificate}; ssl_certificate_key {folder}/key.pem;
                root {self.root};
                dav_methods PUT; create_full_put_path on; client_max_body_size 0;
                location /private/ {{ auth_basic kiln; auth_basic_user_file {folder}/users; }}
                location /frozen/ {{ dav_methods off; }}
                location /bucket/ {{ error_page 404 =403 @forbidden; }}
                location @forbidden {{ return 403; }}
                location ~ "^/bazel/(?!(ac|cas)/[a-f0-9]{{64}}$)" {{ return 400; }}
              }}
            }}""")
        servers.start(program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf",
                      ready=lambda: listens(self.port) and listens(self.tls_port))


class Slurm:
    """Two nodes of two CPUs. srun listens on every address, so all runs in a network of its own."""

    def __init__(self, servers):
        self.servers = servers
        folder = servers.dir
        # Slurm's name look-ups want an address besides 127.0.0.1.
        ip = program("ip")
        network = servers.start(
            program("unshare"), "--net", "sh", "-c",
            f"{ip} link set lo up && {ip} addr add 127.0.0.2/8 dev lo && : > {folder}/up && exec sleep infinity",
            ready=(folder / "up").exists)
        servers.callback(self.end_stragglers, os.readlink(f"/proc/{network.pid}/ns/net"))
        self.enter = [program("nsenter"), f"--net=/proc/{network.pid}/ns/net"]
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SALLOC", "SRUN"))}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")
        for name in ("state", "n1", "n2"):
            (folder / name).mkdir()
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text("\n".join([
            "ClusterName=test", f"SlurmctldHost={host}(127.0.0.1)", "SlurmUser=root",
            "AuthType=auth/munge", f"AuthInfo=socket={folder}/munge.sock",
            f"StateSaveLocation={folder}/state", f"SlurmdSpoolDir={folder}/%n",
            f"SlurmctldPidFile={folder}/slurmctld.pid", f"SlurmdPidFile={folder}/%n.pid",
            "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none", "MpiDefault=none", "MailProg=/bin/true",
            "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU", "SchedulerParameters=sched_interval=1",
            "SlurmdParameters=config_overrides", "ReturnToService=2", "MessageTimeout=30",
            f"NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=6818 CPUs=2",
            f"NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=6819 CPUs=2",
            "PartitionName=build Nodes=n1,n2 Default=YES State=UP", ""]))
        subprocess.run([program("mungekey"), "--create", f"--keyfile={folder}/munge.key"], check=True)
        servers.start(program("munged"), "-F", f"--socket={folder}/munge.sock", f"--key-file={folder}/munge.key",
                      f"--pid-file={folder}/munged.pid", f"--seed-file={folder}/munged.seed",
                      ready=(folder / "munge.sock").exists)
        servers.start(*self.enter, program("slurmctld"), "-D", "-c", env=self.env)
        self.nodes = {}
        for name in ("n1", "n2"):
            self.start_node(name)
        servers.require(self.is_idle)
        servers.callback(self.cancel_all)

    @staticmethod
    def end_stragglers(network):
        """The step daemons of a node that was killed outlive the cluster. Nothing else is in its network."""
        assert network != os.readlink("/proc/self/ns/net")
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(process / "ns/net") == network:
                    os.kill(int(process.name), signal.SIGKILL)

    def start_node(self, name):
        self.nodes[name] = self.servers.start(*self.enter, program("slurmd"), "-D", "-N", name, env=self.env)

    def ask(self, name, *args):
        return subprocess.run([*self.enter, program(name), *args], env=self.env, capture_output=True, text=True,
                              timeout=PATIENCE).stdout

    def is_idle(self):
        return self.ask("sinfo", "-h", "-N", "-o", "%t").split() == ["idle", "idle"]

    def jobs(self):
        """The state of each job that has not ended."""
        return self.ask("squeue", "-h", "-o", "%T").split()

    def cancel_all(self):
        self.ask("scancel", "--partition=build")
        eventually(lambda: not self.jobs())
