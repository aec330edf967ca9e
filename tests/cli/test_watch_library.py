"""The preloaded library sees what strace sees, and changes nothing that a tool does."""
import os
import re
import shutil
import sys

import pytest
from host_kernels import call, one_kernel
from installed import install
from watching import LIBRARY, record_of
from workspace import KILN

WRAPPERS = {
    "shell": '#!/bin/sh\n. ./settings\ntest -e absent || exec g++ $FLAGS "$@"\n',
    "python": f"#!{sys.executable} -IS\nimport os, subprocess, sys\nos.listdir('inc'); os.path.exists('absent')\n"
              "sys.exit(subprocess.call(['g++', open('settings').read().split('=')[1].strip(), *sys.argv[1:]]))\n",
}

# Why the record may lack a path that strace saw. Each is a call from inside the C library or its loader.
EXPLANATIONS = {
    "the loader's cache; the libraries that it chose are recorded": r"/etc/ld\.so\.(cache|preload)",
    "locale data and message catalogues; the locale's variables are in the key": r"/usr/(lib|share)/(locale|.*gconv)(/.*)?",
    "the time zone; a tool that uses the date is not cached": r"/etc/localtime|/usr/share/zoneinfo/.*",
    "the user database, which a shell or Python asks for the home folder": r"/etc/(passwd|nsswitch\.conf)|/var/run/nscd/socket|/",
    "made up by the kernel": r"/(proc|sys|dev)(/.*)?",
}


def traced(ws, *argv):
    """Each path that the command's processes gave the kernel, with the call's name and whether it was there."""
    ws.run("strace", "-ff", "-y", "-e", "trace=%file", "-o", ws.root / "trace", *argv)
    seen = set()
    for file in ws.root.glob("trace.*"):
        for line in file.read_text().splitlines():
            found = re.match(r'(\w+)\((?:\w+<([^>]*)>, )?"([^"]+)"', line)
            if found and found[1] != "getcwd":
                seen.add((found[1], os.path.join(found[2] or ws.dir, found[3]), "ENOENT" not in line))
    return seen


def is_explained(name, path, is_there, resolved):
    if any(re.fullmatch(pattern, path) for pattern in EXPLANATIONS.values()):
        return True
    # realpath reads each part of a path as a link. The record has its answer, or that the path is missing.
    if name == "readlink" and {os.path.realpath(path), path} & resolved:
        return True
    # The loader tries a program's own library folders, and their variants for each processor, first.
    is_library_search = re.search(r"\.so[.\d]*$|/(tls|glibc-hwcaps|x86_64|aarch64|haswell|avx512_1|atomics|lib)(/|$)", path)
    return bool(is_library_search) and name in ("openat", "newfstatat") and not (is_there and os.path.isfile(path))


def ways_to(event):
    parts = event.path.split("/")
    folders = ["/".join(parts[:count]) or "/" for count in range(1, len(parts) + 1)]
    real = event.value.split("/")
    return {os.path.realpath(folder) for folder in folders} | {"/".join(real[:count]) for count in range(2, len(real) + 1)}


@pytest.mark.parametrize("tool, words", [
    *((compiler, words) for compiler in ("g++", "clang++") for words in (["-c", "k.cpp"], ["-shared", "k.o"])),
    ("g++", ["-shared", "k.o", "-fuse-ld=gold"]), ("clang++", ["-shared", "k.o", "-fuse-ld=lld"]),
    ("./shell", ["-c", "k.cpp"]), ("./python", ["-c", "k.cpp"])], ids=str)
def test_each_path_that_strace_sees_is_in_the_record_or_explained(ws, tool, words):
    for name, text in WRAPPERS.items():
        ws.write(name, text, executable=True)
    ws.write("settings", "FLAGS=-O1\n")
    ws.write("inc/h.h", "#include <vector>\n")
    ws.write("k.cpp", '#include "h.h"\n#if __has_include("none.h")\n#endif\nint v;\n')
    line = [tool, "-fPIC", "-Ino-such-folder", "-Iinc", *words, "-o", "result"]
    ws.run("g++", "-fPIC", "-Iinc", "-c", "k.cpp")
    ws.env["TMPDIR"] = str(ws.write("tmp/keep").parent)
    ws.run(*line)
    plain = (ws.dir / "result").read_bytes()

    events = record_of(ws, *line)
    assert (ws.dir / "result").read_bytes() == plain
    assert not [event for event in events if event.kind == "lost_track"]
    recorded = {os.path.normpath(event.path) for event in events}
    seen = traced(ws, *line)
    # Temporary files have other names in each run.
    temporary = re.compile(rf"{ws.env['TMPDIR']}/.*|.*/result[-.].*")
    missing = {(name, path, is_there) for name, path, is_there in seen
               if os.path.normpath(path) not in recorded and not temporary.fullmatch(path)}
    resolved = set().union(*map(ways_to, {event for event in events if event.kind in ("resolved", "missed")}))
    assert len(seen) > 50
    assert sorted(difference for difference in missing if not is_explained(*difference, resolved)) == []


PROBE = r"""
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define SHOW(call) errno = 4321, value = (long)(call), printf("%s %ld %d\n", #call, value, errno)
int main(int count, char** words) {
  long value;
  struct stat status;
  char text[4096];
  printf("%d\n", errno);
  SHOW(open("absent", O_RDONLY)); SHOW(open("probe.c", O_RDONLY)); SHOW(open("probe.c/x", O_RDONLY));
  SHOW(open(words[count], O_RDONLY)); SHOW(open((const char*)words[count] + 1, O_RDONLY)); SHOW(open("", O_RDONLY));
  SHOW(open("new", O_WRONLY | O_CREAT | O_EXCL, 0640)); SHOW(stat("new", &status)); SHOW(status.st_mode); SHOW(unlink("new"));
  SHOW(access("absent", F_OK)); SHOW(readlink("probe.c", text, sizeof text)); SHOW(realpath("absent", text));
  SHOW(opendir("probe.c")); SHOW(!fopen("probe.c", "r")); SHOW(chdir("absent")); SHOW(execvp("no-such-program", words));
  SHOW(system("exit 3")); SHOW(dup(1)); SHOW(closefrom(3), 0); SHOW(open("probe.c", O_RDONLY));
  return 7;
}
"""


def test_a_tool_gets_the_same_results_errno_descriptors_and_status(ws):
    ws.run("cc", "-w", ws.write("probe.c", PROBE.replace("SHOW(closefrom(3), 0)", "closefrom(3)")), "-o", "probe")
    watched = ws.run("./probe", status=7, LD_PRELOAD=LIBRARY, KILN_WATCH_RECORD=ws.write("record"))
    plain = ws.run("./probe", status=7)
    assert (watched.stdout, watched.stderr) == (plain.stdout, plain.stderr)
    assert (ws.dir / "record").read_bytes().count(b"probe.c") >= 5


def test_it_needs_only_an_old_libc(ws):
    assert re.findall(r"NEEDED.*\[(.*)\]", ws.run("readelf", "-d", LIBRARY).stdout) == ["libc.so.6"]
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", ws.run("readelf", "-V", LIBRARY).stdout)
    assert max((int(major), int(minor)) for major, minor in versions) <= (2, 28)


def builds_watched(ws, kiln, **env):
    """Whether a build sees the file that only the assembler reads."""
    one_kernel(ws, "v", 'asm(".data; v: .incbin \\"data\\"; .text"); extern "C" __attribute__((visibility("hidden"))) char v;')
    for value in (1, 2):
        ws.write("data", chr(value))
        said = ws.run(kiln, "build", **env).stderr
        assert call(ws) == value and "ld.so" not in said
    return "0 jobs ran" in ws.run(kiln, "build", **env).stderr and "not watched" not in ws.run(kiln, "explain").stdout


@pytest.mark.parametrize("name", ["with space", "with:colon", "with$dollar"])
def test_it_is_loaded_from_an_install_with_an_awkward_path(ws, name):
    prefix = install(ws.root).rename(ws.root / name)
    assert builds_watched(ws, prefix / "bin/kiln")


def test_a_users_own_preloaded_library_still_acts(ws):
    ws.write("own.c", """#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
int open(const char* path, int flags, int mode) {
  const char* name = strstr(path, "virtual.h") ? "real.h" : path;
  return ((int (*)(const char*, int, int))dlsym(RTLD_NEXT, "open"))(name, flags, mode);
}""")
    ws.run("cc", "-shared", "-fPIC", "own.c", "-o", "own.so")
    one_kernel(ws, "V", '#include "virtual.h"')
    for value in (1, 2):
        ws.write("real.h", f"#define V {value}\n")
        ws.kiln("build", LD_PRELOAD=ws.dir / "own.so", CXX=shutil.which("g++"))
        assert call(ws) == value
    assert "real.h changed" in ws.kiln("explain").stdout


def test_a_tool_that_is_built_with_the_address_sanitizer_starts(ws):
    ws.write("relay.c", '#include <unistd.h>\nint main(int n, char** v) { v[0] = "g++"; return execvp("g++", v); }\n')
    ws.run("gcc", "-fsanitize=address", "relay.c", "-o", "cc")
    assert builds_watched(ws, KILN, CXX="./cc")
