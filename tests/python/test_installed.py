"""The programs and libraries that the wheel installs."""
import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path

import kiln
import pytest
from kiln._native import PREFIX

ROOT = Path(PREFIX)
KILN, LAUNCHER, LIBRARIES = ROOT / "bin/kiln", ROOT / "bin/kiln-ccache", ROOT / "libexec/kiln/lib"
WHEEL = next(iter(importlib.metadata.distributions(name="kiln-toolchain", path=[str(Path(kiln.__file__).parents[1])])), None)

pytestmark = pytest.mark.skipif(WHEEL is None, reason="kiln is not installed from a wheel")
self_contained = pytest.mark.skipif(WHEEL is None or "manylinux" not in WHEEL.read_text("WHEEL"),
                                    reason="this wheel uses the system's libraries")


def run(*argv, status=0, **env):
    """Gives the output and the errors together."""
    result = subprocess.run(argv, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300,
                            env={**os.environ, **{name: str(value) for name, value in env.items()}})
    assert result.returncode == status, result.stdout
    return result.stdout


@pytest.fixture(autouse=True)
def project(compiler, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    Path("k.cpp").write_text('extern "C" int k() { return 10 * TILING_KEY_VAR; }')
    Path("kiln.yaml").write_text("socs: [host]\nkernels: [{name: K, source: k.cpp, tiling_keys: [1, 2]}]")
    Path("main.cpp").write_text("int main() { return 7; }")


@pytest.mark.parametrize("program", [KILN, LAUNCHER])
def test_a_program_is_native_and_has_the_wheels_version(program):
    assert program.read_bytes().startswith(b"\x7fELF")
    assert run(program, "--version") == f"kiln {WHEEL.version}\n"


def test_the_module_runs_the_program():
    assert run(sys.executable, "-m", "kiln", "--version") == f"kiln {WHEEL.version}\n"
    assert "absent.yaml" in run(sys.executable, "-m", "kiln", "build", "absent.yaml", status=2)


def test_a_link_to_the_program_finds_the_plugins_and_profiles():
    Path("kiln").symlink_to(KILN)
    assert "every tool is watched" in run("./kiln", "doctor", "--soc", "host")
    assert "Ascend910B" in run("./kiln", "socs")


def test_the_program_and_the_package_share_a_cache():
    assert " 0 cached" in run(KILN, "build")
    report = kiln.build(output="again")
    assert report.succeeded and [job.cached for job in report.jobs] == [True] * 3


def test_the_launcher_caches_through_wrap():
    Path("build.sh").write_text('"$CMAKE_CXX_COMPILER_LAUNCHER" g++ -c main.cpp && g++ main.o && rm main.o')
    assert "0 hits, 1 built" in run(KILN, "wrap", "bash", "build.sh")
    assert "1 hit" in run(KILN, "wrap", "bash", "build.sh")
    run("./a.out", status=7)
    assert str(LAUNCHER.resolve()) in run(KILN, "wrap", "printenv", "CMAKE_CXX_COMPILER_LAUNCHER").splitlines()


@pytest.mark.parametrize("program", [KILN, LAUNCHER])
def test_a_link_that_is_named_after_a_compiler_stands_for_it(program):
    Path("links").mkdir()
    Path("links/g++").symlink_to(program)
    path = f"{Path('links').resolve()}:{os.environ['PATH']}"
    assert "0 hits, 1 built" in run(KILN, "wrap", "g++", "-c", "main.cpp", PATH=path)
    for launcher in ([LAUNCHER], [KILN, "cc"]):
        assert "1 call (1 compile): 1 hit" in run(KILN, "wrap", *launcher, "g++", "-c", "main.cpp", PATH=path)


@self_contained
def test_no_library_of_the_process_can_stand_in_for_a_bundled_one():
    binaries = [KILN, *(file for file in LIBRARIES.rglob("*.so*") if file.name != "libkiln-watch.so")]
    assert LIBRARIES / "kiln/kiln-storage-http.so" in binaries
    for binary in binaries:
        for *_, kind, name in map(str.split, run("nm", "--dynamic", binary).splitlines()):
            is_optional_or_a_version = kind in "wA"
            assert is_optional_or_a_version or "kiln" in name or "@GLIBC_" in name or "@GCC_" in name, (binary, name)


@self_contained
@pytest.mark.parametrize("trusted", ["KILN_REMOTE_CACHE_CA_FILE", "SSL_CERT_FILE"])
def test_a_shared_cache_works_beside_other_copies_of_the_bundled_libraries(trusted):
    script = """if True:
        import ctypes.util, http.server, os, ssl, sys, threading
        for name in ("stdc++", "z", "zstd", "crypto", "ssl", "curl"):
            ctypes.CDLL(ctypes.util.find_library(name), os.RTLD_GLOBAL)
        import kiln

        class Cache(http.server.BaseHTTPRequestHandler):
            objects = {}

            def do_PUT(self):
                self.objects[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def do_GET(self):
                self.send_response(200 if self.path in self.objects else 404)
                self.send_header("Content-Length", len(self.objects.get(self.path, b"")))
                self.end_headers()
                self.wfile.write(self.objects.get(self.path, b""))

            def log_message(self, *_):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Cache)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("certificate.pem", "key.pem")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["KILN_REMOTE_CACHE"] = f"https://127.0.0.1:{server.server_port}/cache"
        for machine in ("first", "second"):
            os.environ["KILN_CACHE_DIR"] = os.path.abspath("../" + machine)
            print([job.cached for job in kiln.build(output=machine).jobs])
    """
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=kiln",
        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "certificate.pem")
    said = run(sys.executable, "-c", script, **{trusted: Path("certificate.pem").resolve()},
               KILN_REMOTE_CACHE_TIMEOUT=60000, no_proxy="127.0.0.1")
    assert said.splitlines() == [str([False] * 3), str([True] * 3)]


@self_contained
def test_the_licences_of_bundled_code_are_installed():
    folders = {file.parts[3] for file in WHEEL.files if file.parts[1:3] == ("licenses", "bundled")}
    assert {"boost-cpp", "elfutils", "libcurl", "openssl", "yaml-cpp-static", "GPL-3.0"} <= folders
