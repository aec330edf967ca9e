"""Makes an unpacked wheel need only glibc 2.28 and libgcc. scripts/wheel runs it.

Usage: make_self_contained.py CONDA_PREFIX UNPACKED_WHEEL

`auditwheel repair` does not serve: it turns the programs into Python scripts, and it keeps the names of symbols.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PLATFORM = "manylinux_2_28_x86_64"
SYSTEM_LIBRARY = re.compile(r"(lib(c|dl|gcc_s|m|pthread|resolv|rt)|ld-linux-x86-64)\.so\.\d")
NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}
# The packages whose code is linked statically or comes from headers.
COMPILED_IN = {"boost-cpp", "cli11", "fmt", "nlohmann_json", "openssl", "spdlog", "xxhash", "yaml-cpp-static"}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(file: Path) -> bool:
    return file.is_file() and file.read_bytes().startswith(b"\x7fELF")


def foreign_libraries(binary: Path) -> list[str]:
    return [name for name in run("patchelf", "--print-needed", binary).split() if not SYSTEM_LIBRARY.fullmatch(name)]


def private_name(soname: str) -> str:
    return "libkiln-" + soname.removeprefix("lib")


def copy_libraries(binaries: list[Path], source: Path, folder: Path) -> dict[str, Path]:
    """Copies all that the binaries load, and returns the copies by their original sonames."""
    folder.mkdir()
    copies: dict[str, Path] = {}
    waiting = list(binaries)
    while waiting:
        binary = waiting.pop()
        for soname in foreign_libraries(binary):
            if soname.startswith("libstdc++"):
                sys.exit(f"error: {binary.name} loads {soname}; link it statically")
            if soname not in copies:
                copies[soname] = Path(shutil.copy(source / soname, folder / private_name(soname)))
                waiting.append(copies[soname])
    return copies


def forget_prefix(binary: Path, prefix: Path) -> None:
    """OpenSSL and Kerberos read settings and load modules below their prefix, which anyone may own elsewhere."""
    old = bytes(prefix)
    binary.write_bytes(binary.read_bytes().replace(old, b"/nonexistent".ljust(len(old), b"/")))


def link_privately(binaries: list[Path], copies: list[Path]) -> None:
    """Renames the copies and their symbols, so that no libssl or libz of the process is taken for one of them."""
    symbols = {
        line.split()[0].partition("@")[0]
        for copy in copies
        for line in run("nm", "--dynamic", "--defined-only", "--portability", copy).splitlines()
        if line.split()[1] != "A"  # The name of a version.
    }
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} kiln_vendored_{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for binary in binaries + copies:
            needed = foreign_libraries(binary)
            if binary in copies:
                run("patchelf", "--set-soname", binary.name, binary)
            for soname in needed:
                run("patchelf", "--replace-needed", soname, private_name(soname), binary)
            if needed or binary in copies:
                run("patchelf", "--rename-dynamic-symbols", renames.name, binary)
            if needed:
                run("patchelf", "--set-rpath", "$ORIGIN/../vendored", binary)


def check_versions(binary: Path) -> None:
    for library, version in re.findall(r"Name: (GLIBC|GCC)_(\S+)", run("readelf", "--version-info", binary)):
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > NEWEST_VERSIONS[library]:
            sys.exit(f"error: {binary.name} needs {library}_{version}, which {PLATFORM} does not allow")


def copy_licences(prefix: Path, sonames: list[str], folder: Path) -> None:
    records = [json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json"))]
    info = {record["name"]: Path(record["extracted_package_dir"], "info") for record in records}
    owners = {file: record["name"] for record in records for file in record["files"]}
    bundled = COMPILED_IN | {owners[f"lib/{soname}"] for soname in sonames}
    for name in bundled:
        shutil.copytree(info[name] / "licenses", folder / name)
    # GCC's exception and the LGPL are additions to this text, and their packages lack it.
    shutil.copy(info["ld_impl_linux-64"] / "licenses/COPYING3", folder / "GPL-3.0")
    shutil.copytree(prefix / "share/licenses/gcc", folder / "libstdcxx-devel_linux-64")
    lines = [
        f"{record['name']} {record['version']} {record['build']}: {record['license']}\n"
        for record in records
        if (folder / record["name"]).exists()
    ]
    heading = "This wheel holds code of these conda-forge packages. The recipe of each names its source.\n\n"
    (folder / "README").write_text(heading + "".join(lines))


def main(prefix: Path, wheel: Path) -> None:
    (metadata,) = wheel.glob("*.dist-info")
    (libraries,) = wheel.glob("*.data/data/libexec/kiln/lib")
    binaries = [file for file in sorted(wheel.rglob("*")) if is_elf(file)]
    copies = copy_libraries(binaries, prefix / "lib", libraries / "vendored")
    for binary in [*binaries, *copies.values()]:
        check_versions(binary)
        run("patchelf", "--remove-rpath", binary)
        run("strip", "--strip-unneeded", binary)
        forget_prefix(binary, prefix)
    link_privately(binaries, list(copies.values()))
    copy_licences(prefix, list(copies), metadata / "licenses/bundled")
    tags = metadata / "WHEEL"
    tags.write_text(re.sub(r"(?m)^(Tag: py3-none)-.*", rf"\1-{PLATFORM}", tags.read_text()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
