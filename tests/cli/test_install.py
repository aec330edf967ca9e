"""The install, the packages and the ways in which other projects find kiln."""
import ctypes
import json
import re
import shutil

import pytest
from installed import install
from manual import dead_links
from workspace import BUILD, REPO

CLIENT = """#include <cstdio>
#include <kiln/session.h>
int main() { std::puts(kiln::Session().soc("HOST").name.c_str()); }
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"))


def check_main_job(ws, kiln):
    shutil.copytree(REPO / "examples/cmake_project/kernels", ws.dir, dirs_exist_ok=True)
    ws.run(kiln, "build", "--soc", "host")
    assert ctypes.CDLL(str(ws.out / "host/Scale.so")).Scale_2(7) == 42


def check_manual(ws, prefix):
    manual = prefix / "share/doc/kiln"
    assert (manual / "README.md").read_text() == (REPO / "README.md").read_text().replace("](docs/", "](")
    assert (manual / "profiles.md").read_text() == (REPO / "docs/profiles.md").read_text()
    assert dead_links(manual) == []
    assert [path for path in prefix.rglob("*") if not path.exists()] == []
    ws.run(prefix / "bin/kiln", "build", manual / "examples/activations")
    ws.run(prefix / "bin/kiln", "new", "fresh")


def test_a_moved_install_builds_with_its_own_files(ws, prefix):
    check_main_job(ws, prefix / "bin/kiln")
    ws.run(prefix / "bin/kiln", "build", "--soc", "host", "--depfile", "read.d")
    read = (ws.dir / "read.d").read_text()
    assert f"{prefix}/share/kiln/socs/host.yaml" in read and f"{prefix}/lib/kiln/kiln-host.so" in read
    assert str(REPO) not in read


def test_the_install_is_whole_and_names_no_build_path(ws, prefix):
    assert sorted(path.name for path in prefix.iterdir()) == ["bin", "include", "lib", "share"]
    declared = {name for file in (REPO / "plugins").rglob("CMakeLists.txt")
                for name in re.findall(r"kiln_add_plugin\(([\w-]+)", file.read_text())}
    built = {name for name in declared if (BUILD / f"lib/kiln/kiln-{name}.so").exists()}
    plugins = json.loads(ws.run(prefix / "bin/kiln", "plugins", "--json").stdout)["plugins"]
    assert {plugin["name"] for plugin in plugins} == built >= {"host", "bisheng"}
    assert (prefix / "bin/kiln-ccache").resolve() == prefix.resolve() / "bin/kiln"
    assert (prefix / "share/kiln/schemas/project.json").exists()
    for file in [*prefix.glob("lib/cmake/kiln/*"), *prefix.glob("lib/pkgconfig/*")]:
        assert str(REPO) not in file.read_text() and "/first" not in file.read_text(), file


def test_the_library_is_versioned_and_exports_only_the_public_api(ws, prefix):
    library = prefix / "lib/libkiln.so"
    assert "[libkiln.so.0]" in ws.run("readelf", "-d", library).stdout
    headers = "".join(file.read_text() for file in (prefix / "include/kiln").glob("*.h"))
    types = re.findall(r"(?:class|struct) KILN_API (\w+)", headers)
    public = {*types, *re.findall(r"KILN_API [^;{(]*?(\w+)\(", headers)}
    symbols = ws.run("nm", "-DC", "--defined-only", "--format=just-symbols", library).stdout.splitlines()
    exported = {re.sub(r"^(.* for )?(kiln::)?", "", symbol) for symbol in symbols}
    assert {re.match(r"\w+", symbol)[0] for symbol in exported} - public == set()
    assert any(symbol.startswith("Session::build(") for symbol in exported)


def test_pkg_config(ws, prefix):
    ws.write("client.cpp", CLIENT)
    flags = ws.run("pkg-config", "--cflags", "--libs", "kiln", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
    ws.run("c++", "-std=c++17", "client.cpp", *flags.split(), "-o", "client")
    assert ws.run("./client", LD_LIBRARY_PATH=prefix / "lib").stdout == "host\n"


def test_find_package(ws, prefix):
    ws.write("client.cpp", CLIENT)
    ws.write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.18)
        project(client CXX)
        find_package(kiln 0.1 REQUIRED)
        add_executable(client client.cpp)
        target_link_libraries(client kiln::kiln)""")
    ws.run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    ws.run("ninja", "-Cbuild")
    assert ws.run("build/client").stdout == "host\n"


def test_fetch_content_adds_only_kiln_itself(ws):
    origin = ws.root / "origin"
    shutil.copytree(REPO, origin, ignore=lambda folder, names: [
        name for name in names if folder == str(REPO) and name.startswith((".git", "build"))])
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-mtest"],
                    ["tag", "v1"]):
        ws.run("git", *command, cwd=origin)
    shutil.copytree(REPO / "examples/cmake_project/kernels", ws.dir / "kernels")
    ws.write("client.cpp", CLIENT)
    ws.write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
        project(client CXX)
        include(FetchContent)
        FetchContent_Declare(kiln GIT_REPOSITORY {origin.as_uri()} GIT_TAG v1)
        FetchContent_MakeAvailable(kiln)
        kiln_add_kernels(kernels PROJECT kernels SOCS host BYPRODUCTS host/Scale.so)
        add_executable(client client.cpp)
        target_link_libraries(client kiln::kiln ${{CMAKE_BINARY_DIR}}/kernels-out/host/Scale.so)""")
    ws.run("cmake", "-GNinja", "-Bbuild")
    for_client = ws.run("ninja", "-Cbuild", "-t", "commands", "client").stdout
    assert for_client.index("kiln-host.so") < for_client.index("bin/kiln build") < for_client.index("-o client ")
    everything = ws.run("ninja", "-Cbuild", "-t", "commands").stdout
    assert set(re.findall(r" -c \S*/kiln-src/(\w+)/", everything)) == {"core", "plugins"}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (ws.dir / "build/CMakeCache.txt").read_text()
    ws.run("cmake", "--install", "build", "--prefix", "installed")
    assert not (ws.dir / "installed").exists()


def test_the_tarball_runs_where_it_is_unpacked(ws):
    ws.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-GTGZ", "-B", ws.root / "packages")
    ws.run("tar", "xf", *ws.root.glob("packages/kiln-*.tar.gz"), cwd=ws.root)
    check_main_job(ws, *ws.root.glob("kiln-*/bin/kiln"))
    check_manual(ws, *ws.root.glob("kiln-*"))


def test_the_deb_names_its_libraries_and_runs_where_it_is_unpacked(ws):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-shlibdeps is not installed")
    ws.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-GDEB", "-B", ws.root / "packages")
    [package] = ws.root.glob("packages/kiln_*.deb")
    assert "libyaml-cpp" in ws.run("dpkg-deb", "--field", package, "Depends").stdout
    ws.run("dpkg-deb", "--extract", package, ws.root / "root")
    check_main_job(ws, ws.root / "root/usr/bin/kiln")
    check_manual(ws, ws.root / "root/usr")


@pytest.mark.parametrize("shell, file", [
    ("bash", "bash-completion/completions/kiln"), ("zsh", "zsh/vendor-completions/_kiln"),
    ("fish", "fish/vendor_completions.d/kiln.fish")])
def test_each_shells_completion_is_installed(ws, prefix, shell, file):
    assert (prefix / "share" / file).read_text() == ws.kiln("completion", shell).stdout


@pytest.mark.parametrize("line, offered", [
    ("kiln do", ["doctor"]),
    ("kiln cache ve", ["verify"]),
    ("kiln cache trim --m", ["--max-size"]),
    ("kiln build -k --dep", ["--depfile"]),
    ("kiln plan --cache f", ["force"]),
    ("kiln build --soc ho", ["host"]),
    ("kiln build ki", []),
])
def test_completion(ws, prefix, line, offered):
    script = """source "$0/share/bash-completion/completions/kiln"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _kiln "$0/bin/kiln"; echo "${COMPREPLY[@]}" """
    assert ws.run("bash", "-c", script, prefix, *line.split()).stdout.split() == offered


def test_the_man_page_is_installed(ws, prefix):
    assert (prefix / "share/man/man1/kiln.1").read_text() == ws.kiln("manual").stdout
