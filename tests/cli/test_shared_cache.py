"""KILN_REMOTE_CACHE, against real Redis and nginx, a folder, and servers that misbehave."""
import contextlib
import hashlib
import itertools
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import threading
import time
from urllib.parse import quote

import pytest
from jit import SCALE, Compiler, results, scale
from keyed_project import SOURCE, call, library, ran, warnings, write_project
from servers import PATIENCE, Nginx, Redis, Servers, eventually, free_port, make_certificate, program, redis_cluster
from workspace import KILN, Workspace

JOBS = 3  # Two keys and a link.
STEPS = JOBS + 1  # kiln merges the keys itself.
BUILT_BEFORE_NOTES = 2  # One for each compile.


@pytest.fixture(scope="module")
def servers():
    with Servers() as started:
        yield started


@pytest.fixture(scope="module")
def nginx(servers):
    return Nginx(servers)


@pytest.fixture
def redis():
    with Servers() as started:
        yield Redis(started)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shared folder"


@pytest.fixture
def checkout(tmp_path):
    """Makes the same project at a new path, with an empty local cache."""
    numbers = itertools.count()

    def make(url, **project):
        ws = write_project(Workspace(tmp_path / f"checkout{next(numbers)}"), **project)
        ws.env = {k: v for k, v in ws.env.items() if not k.lower().endswith("_proxy")}
        ws.env.update(KILN_REMOTE_CACHE=str(url), KILN_REMOTE_CACHE_TIMEOUT=str(PATIENCE * 1000))
        return ws

    return make


@contextlib.contextmanager
def fake_server(serve):
    """Calls `serve` with each connection. Gives the port and a list of the connections."""
    seen = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            seen.append(self.client_address)
            with contextlib.suppress(OSError):
                serve(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1], seen
        finally:
            server.shutdown()


def stay_silent(connection):
    while connection.recv(4096):
        pass


def objects(folder, shelf="*"):
    return sorted(folder.glob(f"kiln/v1/{shelf}/*/*"))


def zstd(data, *options):
    return subprocess.run([program("zstd"), "-c", *options], input=data, capture_output=True, check=True).stdout


def pack(data):
    return zstd(data, f"--stream-size={len(data)}")


def builds_quietly(ws, jobs, *args, **env):
    result = ws.kiln("build", *args, **env)
    assert (ran(result), warnings(result)) == (jobs, [])
    return result


def builds_with_one_warning(ws, text, **env):
    result = ws.kiln("build", **env)
    assert len(warnings(result)) == 1 and text in warnings(result)[0], result.stderr
    assert call(ws, 1, 3) == 31
    return result


@pytest.mark.parametrize("kind", ["redis", "http", "bucket", "bazel", "folder"])
def test_another_checkout_runs_nothing(request, checkout, folder, kind):
    url = {"redis": lambda: request.getfixturevalue("redis").url + "/3",
           "http": lambda: request.getfixturevalue("nginx").url + "/plain/",
           "bucket": lambda: request.getfixturevalue("nginx").url + "/bucket",
           "bazel": lambda: "bazel+" + request.getfixturevalue("nginx").url + "/bazel",
           "folder": lambda: "FILE://" + quote(str(folder))}[kind]()
    source = "#warning look here\n" + SOURCE
    first, second = checkout(url, source=source), checkout(url, source=source)
    builds_quietly(first, JOBS)
    assert "look here" in builds_quietly(second, 0).stderr
    assert library(second).read_bytes() == library(first).read_bytes()

    shutil.rmtree(second.out)
    builds_quietly(second, 0, KILN_REMOTE_CACHE=None)
    assert call(second, 1, 3) == 31


def test_an_ascend_kernel_is_shared_with_its_sidecar(ws, toolkit, folder):
    ws.write("add.cpp", '#include "kernel_operator.h"\n'
                        'extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {\n'
                        "  if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(2)) {}\n}\n")
    ws.project({"name": "Add", "source": "add.cpp"}, socs=["Ascend310P"])
    assert ran(ws.kiln("build", KILN_REMOTE_CACHE=folder)) > 0
    moved = ws.root / "moved"
    shutil.copytree(ws.dir, moved, ignore=shutil.ignore_patterns("kiln-out"))
    assert ran(ws.kiln("build", cwd=moved, KILN_REMOTE_CACHE=folder, KILN_CACHE_DIR=ws.root / "empty")) == 0
    for name in ("ascend310p/Add.o", "ascend310p/Add.json"):
        assert (moved / "kiln-out" / name).read_bytes() == (ws.out / name).read_bytes()


def test_variants_of_a_precompiled_prefix_are_shared_without_it(checkout, folder):
    first, second = (checkout(folder, prefix_header="factor.h") for _ in range(2))
    for ws in (first, second):
        ws.write("include/factor.h", "#ifndef FACTOR\n#define FACTOR 10\n#endif\n")
    builds_quietly(first, JOBS)
    assert "the prefix is shared" in first.kiln("explain").stdout
    assert len(objects(folder, "manifests")) == STEPS + BUILT_BEFORE_NOTES
    builds_quietly(second, 0)


def launch(ws, **env):
    return ws.kiln("cc", "c++", "-Iinclude", "-DTILING_KEY_VAR=1", "-c", "scale.cpp", "-o", "scale.o",
                   KILN_LOG="debug", **env).stderr


def test_the_launcher_shares_its_results(checkout, redis):
    first, second = checkout(redis.url), checkout(redis.url)
    assert "was compiled" in launch(first)
    assert "came from the cache" in launch(second)
    assert (second.dir / "scale.o").read_bytes() == (first.dir / "scale.o").read_bytes()


def test_a_result_that_names_its_own_files_stays_local(checkout, folder):
    ws = checkout(folder)
    for expected in ("was compiled", "came from the cache"):
        assert expected in ws.kiln("cc", "c++", "-Iinclude", "-DTILING_KEY_VAR=1", "-S", "scale.cpp", KILN_LOG="debug").stderr
    assert objects(folder) == []


def test_launcher_calls_share_one_timeout_and_a_build_tries_again(checkout):
    with fake_server(stay_silent) as (port, _):
        ws = checkout(f"redis://127.0.0.1:{port}")
        ws.env["KILN_REMOTE_CACHE_TIMEOUT"] = "300"
        assert "is not being used" in launch(ws)
        ws.write("include/factor.h", "#define FACTOR (10)\n")
        # Were the server tried, this would not end.
        assert launch(ws, KILN_REMOTE_CACHE_TIMEOUT=3600000) == "kiln: scale.cpp was compiled: include/factor.h changed\n"
        builds_with_one_warning(ws, "is not being used")


def test_the_jit_shares_its_results(checkout, redis):
    first, second = (checkout(redis.url, source=SCALE) for _ in range(2))
    compiler = Compiler(first)
    for ws in (first, second):
        assert results(ws, *scale(3), CXX=compiler.path) == ["9"]
        assert compiler.compiles == 1


def test_a_hit_takes_five_round_trips_and_fetches_no_object_file(checkout, redis):
    builds_quietly(checkout(redis.url, keys=6), 7)
    redis.ask("config", "resetstat")
    ws = checkout(redis.url, keys=6)
    builds_quietly(ws, 0)
    statistics = redis.ask("info", "all")
    assert "cmdstat_get:calls=11," in statistics  # Eight manifests, two footprints and the library.
    # Besides kiln's, the server read the question above and the end of two connections.
    assert int(re.search(r"total_reads_processed:(\d+)", statistics)[1]) <= 5 + 3

    builds_quietly(ws, 0)
    assert "cmdstat_get:calls=11," in redis.ask("info", "all")


@pytest.mark.parametrize("built_before", [False, True])
def test_a_new_link_fetches_the_objects(checkout, folder, built_before):
    builds_quietly(checkout(folder), JOBS)
    ws = checkout(folder)
    if built_before:
        builds_quietly(ws, 0)
    builds_quietly(write_project(ws, keys=3), 2)
    assert [call(ws, key, 1) for key in range(3)] == [10, 11, 12]


def test_a_result_is_checked_against_local_headers(checkout, folder):
    for factor, jobs in [(10, JOBS), (20, JOBS), (10, 0), (20, 0)]:
        ws = checkout(folder, factor=factor)
        builds_quietly(ws, jobs)
        assert call(ws, 1, 1) == factor + 1
    ws = checkout(folder)
    ws.write("factor.h", "#define FACTOR 30\n")  # It hides include/factor.h.
    builds_quietly(ws, JOBS)
    assert call(ws, 1, 1) == 31


def test_a_result_that_embeds_its_path_is_not_used_elsewhere(checkout, folder):
    builds_quietly(checkout(folder, options=["-g"]), JOBS)
    ws = checkout(folder, options=["-g"])
    builds_quietly(ws, JOBS)
    assert b"checkout0" not in library(ws).read_bytes()


def test_read_only_and_force(checkout, folder):
    ws = checkout(folder)
    builds_quietly(ws, JOBS, KILN_REMOTE_CACHE_READ_ONLY="Yes")
    assert not folder.exists()
    builds_quietly(ws, JOBS, "--cache", "force")
    builds_quietly(checkout(folder), 0, KILN_REMOTE_CACHE_READ_ONLY=1)


def test_blobs_are_named_by_sha256_and_compressed_with_zstd(checkout, folder):
    ws = checkout(folder)
    builds_quietly(ws, JOBS)
    blobs = {path.name: zstd(path.read_bytes(), "-d") for path in objects(folder, "blobs")}
    assert all(hashlib.sha256(data).hexdigest() == name for name, data in blobs.items())
    assert library(ws).read_bytes() in blobs.values()
    assert len(objects(folder, "manifests")) == STEPS + BUILT_BEFORE_NOTES


@pytest.mark.parametrize("shelf, damage", [
    ("manifests", lambda data, other: data[:len(data) // 2]),
    ("manifests", lambda data, other: other),
    ("blobs", lambda data, other: pack(zstd(data, "-d")[:-1] + b"?")),
    # A frame header that claims a terabyte.
    ("blobs", lambda data, other: bytes.fromhex("28b52ffde0") + (1 << 40).to_bytes(8, "little") + data),
], ids=["cut", "swapped", "altered", "huge"])
def test_damage_costs_one_warning_and_is_mended(checkout, folder, shelf, damage):
    builds_quietly(checkout(folder), JOBS)
    paths = objects(folder, shelf)
    contents = [path.read_bytes() for path in paths]
    for i, path in enumerate(paths):
        path.write_bytes(damage(contents[i], contents[i - 1]))
    assert ran(builds_with_one_warning(checkout(folder), "damaged")) == JOBS
    builds_quietly(checkout(folder), 0)


def test_a_manifest_cannot_name_a_path(checkout, folder):
    builds_quietly(checkout(folder), JOBS)
    for path in objects(folder, "manifests"):
        body = re.sub(rb"[0-9a-f]{64}", b"../" * 21 + b"x", zstd(path.read_bytes(), "-d")[64:])
        seal = hashlib.sha256(str(path.relative_to(folder)).encode() + body).hexdigest()
        path.write_bytes(pack(seal.encode() + body))
    assert ran(builds_with_one_warning(checkout(folder), "ignored: kiln/v1/manifests/")) == JOBS


def test_evicted_outputs_are_made_again(checkout, folder):
    builds_quietly(checkout(folder), JOBS)
    for path in objects(folder, "blobs"):
        if zstd(path.read_bytes(), "-d").startswith((b"\x7fELF", b"!<arch>")):
            path.unlink()
    ws = checkout(folder)
    builds_quietly(ws, JOBS)
    assert call(ws, 1, 3) == 31


@pytest.mark.parametrize("scheme", ["redis", "http"])
def test_a_dead_server_costs_one_warning(checkout, scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        builds_with_one_warning(checkout(f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"), "is not being used")


def trickle(connection):
    connection.sendall(b"$100000\r\n")
    while True:
        connection.sendall(b"x")
        time.sleep(0.02)


@pytest.mark.parametrize("scheme, serve", [("redis", stay_silent), ("redis", trickle), ("rediss", stay_silent),
                                           ("http", stay_silent)])
def test_a_slow_server_costs_one_timeout(checkout, scheme, serve):
    with fake_server(serve) as (port, connections):
        builds_with_one_warning(checkout(f"{scheme}://127.0.0.1:{port}"), "waiting for 300 ms",
                                KILN_REMOTE_CACHE_TIMEOUT=300)
    assert len(connections) <= (2 if scheme == "http" else 1)  # Over HTTP, the two keys go side by side.


def test_a_folder_that_hangs_costs_one_timeout(checkout, folder):
    builds_quietly(checkout(folder), JOBS)
    for path in objects(folder, "manifests"):
        path.unlink()
        os.mkfifo(path)  # Opening it blocks, as on a dead mount.
    builds_with_one_warning(checkout(folder), "waiting for 300 ms", KILN_REMOTE_CACHE_TIMEOUT=300)


@pytest.mark.parametrize("scheme", ["redis", "rediss", "http"])
def test_a_server_of_another_kind_costs_one_warning(checkout, scheme):
    with fake_server(lambda connection: connection.sendall(b"SSH-2.0-test\r\n")) as (port, _):
        builds_with_one_warning(checkout(f"{scheme}://127.0.0.1:{port}"), "is not being used")


def test_ctrl_c_ends_the_wait_for_a_server(checkout):
    with fake_server(stay_silent) as (port, connections):
        ws = checkout(f"redis://127.0.0.1:{port}")
        with subprocess.Popen([KILN, "build"], cwd=ws.dir, env=ws.env, stderr=subprocess.DEVNULL) as kiln:
            assert eventually(lambda: connections)
            kiln.send_signal(signal.SIGINT)
            assert kiln.wait(PATIENCE / 2) == -signal.SIGINT


def test_a_connection_that_was_closed_during_a_compile_is_opened_again(checkout, redis, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text(f"#!/bin/sh\nredis-cli -h 127.0.0.1 -p {redis.port} client kill type normal >/dev/null\n"
                        'exec c++ "$@"\n')
    compiler.chmod(0o755)
    builds_quietly(checkout(redis.url), JOBS, "-j1", CXX=compiler)
    builds_quietly(checkout(redis.url), 0, CXX=compiler)


def test_a_server_that_refuses_writes_is_still_read(checkout, nginx):
    builds_quietly(checkout(nginx.root / "frozen", keys=1), 2)
    assert ran(builds_with_one_warning(checkout(nginx.url + "/frozen"), "PUT with status 405")) == 2


def test_tls_is_verified(checkout, nginx):
    url = f"https://127.0.0.1:{nginx.tls_port}/tls"
    trusted = {"KILN_REMOTE_CACHE_CA_FILE": nginx.certificate}
    builds_with_one_warning(checkout(url), "certificate")
    builds_with_one_warning(checkout(url.replace("127.0.0.1", "localhost")), "localhost'", **trusted)
    assert not (nginx.root / "tls").exists()
    builds_quietly(checkout(url), JOBS, **trusted)
    builds_quietly(checkout(url), 0, **trusted)


def test_redis_over_tls_is_verified(checkout, servers, tmp_path):
    certificate, port = make_certificate(tmp_path), free_port()
    redis = Redis(servers, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", tmp_path / "key.pem",
                  "--tls-auth-clients", "no")
    url, trusted = f"rediss://127.0.0.1:{port}/2", {"KILN_REMOTE_CACHE_CA_FILE": certificate}
    builds_with_one_warning(checkout(url), "certificate is refused: self")
    builds_with_one_warning(checkout(url.replace("127.0.0.1", "localhost")), "mismatch", **trusted)
    builds_with_one_warning(checkout(url), "absent.pem", KILN_REMOTE_CACHE_CA_FILE=tmp_path / "absent.pem")
    assert redis.ask("-n", "2", "dbsize") == "0\n"
    builds_quietly(checkout(url), JOBS, **trusted)
    builds_quietly(checkout(url), 0, **trusted)


def test_a_redis_cluster_is_used_through_any_node_even_while_keys_move(checkout):
    with Servers() as started:
        first, second = redis_cluster(started)
        builds_quietly(checkout(first.url, keys=6), 7)
        builds_quietly(checkout(second.url, keys=6), 0)
        source, target = sorted((first, second), key=lambda node: -int(node.ask("dbsize")))
        for key in source.ask("keys", "*").split():
            slot = source.ask("cluster", "keyslot", key).strip()
            target.ask("cluster", "setslot", slot, "importing", source.ask("cluster", "myid").strip())
            source.ask("cluster", "setslot", slot, "migrating", target.ask("cluster", "myid").strip())
            source.ask("migrate", "127.0.0.1", str(target.port), key, "0", "60000")
        assert source.ask("dbsize") == "0\n"
        builds_quietly(checkout(target.url, keys=6), 0)


def test_a_cluster_that_only_redirects_costs_one_warning(checkout):
    def redirect(connection):
        while request := connection.recv(65536):
            connection.sendall(b"-MOVED 1 :%d\r\n" % connection.getsockname()[1] * request.count(b"GET\r\n"))

    with fake_server(redirect) as (port, _):
        builds_with_one_warning(checkout(f"redis://127.0.0.1:{port}"), "keep referring to each other")


@pytest.mark.parametrize("kind", ["redis", "redis user", "http"])
def test_credentials_are_used_and_never_shown(request, checkout, servers, tmp_path, kind):
    user, password = Nginx.USER, Nginx.PASSWORD
    if kind == "http":
        url = request.getfixturevalue("nginx").url.replace("://", f"://{user}:{{}}@") + "/private"
    elif kind == "redis":
        url = Redis(servers, "--requirepass", password).url.replace("://", "://:{}@")
    else:
        redis = request.getfixturevalue("redis")
        redis.ask("acl", "setuser", user, "on", ">" + password, "~kiln/*", "+get", "+set")
        redis.ask("acl", "setuser", "default", "off")
        url = redis.url.replace("://", f"://{user}:{{}}@")
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\nenv >> {tmp_path}/environment\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    settings = {"CXX": compiler, "KILN_LOG": "trace"}
    results = [builds_quietly(checkout(url.format(quote(password, safe=""))), JOBS, **settings),
               builds_quietly(checkout(url.format(password)), 0, **settings),
               builds_with_one_warning(checkout(url.format("s3cret-wrong")), "is not being used", **settings)]
    assert not any("s3cret" in result.stdout + result.stderr for result in results)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


@pytest.mark.parametrize("variable, value, message", [
    ("KILN_REMOTE_CACHE", "me:s3cret@127.0.0.1", "expected a URL"),
    ("KILN_REMOTE_CACHE", "redis://me:s3cret@", "names no host"),
    ("KILN_REMOTE_CACHE", "reddis://me:s3cret@127.0.0.1", "did you mean 'storage-redis'"),
    ("KILN_REMOTE_CACHE", "https://127.0.0.1/cache?token=s3cret", "no query"),
    ("KILN_REMOTE_CACHE", "file://cache", "absolute path"),
    ("KILN_REMOTE_CACHE_TIMEOUT", "0", "milliseconds"),
    ("KILN_REMOTE_CACHE_READ_ONLY", "maybe", "maybe"),
])
def test_bad_settings_are_refused(checkout, folder, variable, value, message):
    said = checkout(folder).kiln("build", status=2, **{variable: value}).stderr
    assert said.startswith(variable + ":") and message in said and "s3cret" not in said


def test_no_library_is_loaded_until_a_local_miss(checkout, redis):
    def loaded(ws):
        return set(re.findall(r"lib(curl|hiredis|zstd|ssl|crypto)\.so", ws.kiln("build", LD_DEBUG="files").stderr))

    builds_quietly(checkout(redis.url), JOBS)
    ws = checkout(redis.url)
    assert loaded(ws) == {"hiredis", "zstd"}
    assert loaded(ws) == set()
