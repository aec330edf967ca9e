"""The JIT across processes, on awkward file systems, and with no compiler."""
import errno
import json
import shutil
from pathlib import Path

import pytest
from jit import SCALE, Compiler, client, race, results, scale, set_writable


@pytest.fixture
def compiler(ws):
    ws.write("scale.cpp", SCALE)
    return Compiler(ws)


def test_64_threads_in_16_processes_cause_one_compile(ws):
    ws.write("scale.cpp", SCALE)
    compiler = Compiler(ws, slow=True)
    assert race(ws, [["threads=4", *scale(3)]] * 16) == ["9"] * 64
    assert compiler.compiles == 1


def test_a_truncated_cache_entry_is_rebuilt(ws, compiler):
    results(ws, *scale(3))
    objects = [file for file in ws.cache.glob("*/blobs/*/*") if file.read_bytes().startswith(b"\x7fELF")]
    assert objects
    for file in objects:
        file.write_bytes(file.read_bytes()[:512])
    assert results(ws, *scale(3)) == ["9"]
    assert compiler.compiles == 2


# As on a network file system: no lock holds, and a third of the reads miss a file that is there.
SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, #name))
static int fail(const char* mark, const char* variable) {
  close(REAL(open)(getenv(mark), O_CREAT | O_WRONLY, 0600));
  errno = atoi(getenv(variable));
  return errno ? -1 : 0;
}
int flock(int fd, int operation) { return fail("LOCK_MARK", "LOCK_ERRNO"); }
int fcntl(int fd, int command, long argument) {
  return command == F_OFD_SETLK ? fail("LOCK_MARK", "LOCK_ERRNO") : REAL(fcntl)(fd, command, argument);
}
int open(const char* path, int flags, int mode) {
  static int reads;
  int published = strstr(path, "/cache/") && (flags & O_ACCMODE) == O_RDONLY && access(path, F_OK) == 0;
  return published && (reads++ + getpid()) % 3 == 0 ? fail("READ_MARK", "READ_ERRNO") : REAL(open)(path, flags, mode);
}
"""


@pytest.mark.parametrize("lock_error, read_error", [(0, errno.ENOENT), (errno.ENOLCK, errno.ESTALE)])
def test_broken_locks_and_late_renames_cost_only_time(ws, compiler, lock_error, read_error):
    ws.run("gcc", "-shared", "-fPIC", ws.write("../shim/shim.c", SHIM), "-o", ws.root / "shim/shim.so")
    marks = {"LOCK_MARK": str(ws.root / "shim/locked"), "READ_MARK": str(ws.root / "shim/read")}
    assert race(ws, [scale(3)] * 8, LD_PRELOAD=str(ws.root / "shim/shim.so"), LOCK_ERRNO=str(lock_error),
                READ_ERRNO=str(read_error), **marks) == ["9"] * 8
    assert all(Path(mark).exists() for mark in marks.values())


@pytest.mark.parametrize("home", [None, "home"])
def test_compiles_with_no_place_for_a_cache(ws, compiler, home):
    for name in ("home", "tmp"):
        (ws.root / name).mkdir()
    for folder in (ws.dir, ws.root / "home"):
        set_writable(folder, False)
    result = client(ws, *scale(2, 3), HOME=home and ws.root / home, KILN_CACHE_DIR=None, XDG_CACHE_HOME=None,
                    TMPDIR=ws.root / "tmp")
    assert result.stdout.split() == ["6", "9"]
    assert result.stderr.count("warning") == 1
    assert [*ws.dir.iterdir(), *ws.root.glob("tmp/*"), *ws.root.glob("home/*")] == [ws.dir / "scale.cpp"]


def test_a_read_only_cache_serves_once_the_compiler_is_gone(ws, compiler):
    results(ws, *scale(2, 3))
    set_writable(ws.cache, False)
    warm = client(ws, *scale(2))
    assert (warm.stdout, warm.stderr, compiler.compiles) == ("6\n", "", 2)
    compiler.remove()
    result = client(ws, *scale(2, 3, 4))
    assert result.stdout.split() == ["6", "9", "configuration"]
    assert "scale.cpp [FACTOR=4] (host): cannot find the C++ compiler" in result.stderr
    assert "the cache has no build of this request" in result.stderr


@pytest.mark.parametrize("absolute", [False, True])
def test_with_no_compiler_an_edited_header_is_an_error_and_not_an_old_kernel(ws, compiler, absolute):
    header = ws.write("include/step.h", "#define STEP 1\n")
    source = ws.write("src/step.cpp", '#include <step.h>\nextern "C" int run(int x) { return x + STEP; }\n')
    paths = [path if absolute else path.relative_to(ws.dir) for path in (source, header.parent)]
    request = [f"source={paths[0]}", f"I={paths[1]}", "soc=host", "get"]
    results(ws, *request)
    compiler.remove()
    folder = ws.root if absolute else ws.dir
    assert results(ws, *request, cwd=folder) == ["4"]
    header.write_text("#define STEP 2\n")
    assert "from the sources as they are now" in client(ws, *request, cwd=folder).stderr


def test_headers_in_a_shared_prefix_are_checked_too(ws, compiler):
    ws.write("step.h", "#pragma once\n#include <array>\nconstexpr int step = 1;\n")
    ws.write("scale.cpp", '#include "step.h"\nextern "C" int run(int x) { return step + FACTOR; }\n')
    assert results(ws, *scale(*range(6)), KILN_JOBS=1) == [str(factor + 1) for factor in range(6)]
    compiler.remove()
    assert results(ws, *scale(5)) == ["6"]
    ws.write("step.h", "constexpr int step = 2;\n")
    assert results(ws, *scale(0, 5)) == ["configuration"] * 2


def test_a_wrapper_whose_compiler_is_gone_counts_as_no_compiler(ws):
    ws.write("scale.cpp", SCALE)
    real = ws.write("../real/cxx", '#!/bin/sh\nexec g++ "$@"\n', executable=True).resolve()
    ws.env["CXX"] = str(ws.write("../bin/cxx", f'#!/bin/sh\nexec {real} "$@"\n', executable=True).resolve())
    results(ws, *scale(2))
    real.unlink()
    assert results(ws, *scale(2, 3)) == ["6", "toolchain"]


def test_one_relative_name_in_two_folders_is_two_kernels(ws, compiler):
    other = ws.write("other/scale.cpp", SCALE.replace("*", "+")).parent
    for _ in ("with the compiler", "without it"):
        assert results(ws, *scale(5)) + results(ws, *scale(5), cwd=other) == ["15", "8"]
        compiler.path.unlink(missing_ok=True)
    assert results(ws, *scale(5), cwd=ws.root) == ["configuration"]


def test_the_cache_stays_near_its_cap_beside_readers(ws):
    ws.write("scale.cpp", "char ballast[256 << 10] = {FACTOR};\n" + SCALE)
    printed = race(ws, [scale(*range(10)), scale(*range(10, 20)), scale(*[0, 10] * 2)], KILN_CACHE_MAX_SIZE="1M")
    assert printed == [str(3 * factor) for factor in (*range(20), 0, 10, 0, 10)]
    assert 256 << 10 < json.loads(ws.kiln("cache", "stats", "--json").stdout)["size"] < 1.5 * 2**20


@pytest.fixture
def bundle(ws, compiler):
    """A bundle of two variants and a source text, and an empty cache."""
    results(ws, *scale(2, 3), "source=", f"text={SCALE}", "get")
    assert "scale.cpp [FACTOR=2] (host)" in ws.kiln("cache", "export", ws.root / "kernels.kiln").stdout
    shutil.rmtree(ws.cache)
    return ws.root / "kernels.kiln"


def test_a_bundle_serves_a_read_only_machine_with_no_compiler_or_sources(ws, compiler, bundle):
    assert "imported 3 kernels" in ws.kiln("cache", "import", bundle).stdout
    compiler.remove()
    machine = ws.root / "machine"
    machine.mkdir()
    for folder in (ws.cache, machine):
        set_writable(folder, False)
    request = [*scale(2, 4, 3, soc="HOST"), "source=", f"text={SCALE}", "get"]
    expected = ["6", "configuration", "9", "9"]
    assert results(ws, *request, cwd=machine, TMPDIR=machine) == expected
    assert results(ws, f"bundle={bundle}", *request, cwd=machine, TMPDIR=machine, KILN_CACHE_DIR=machine) == expected


def test_a_bundle_spares_compiles_until_a_source_is_edited(ws, compiler, bundle):
    ws.kiln("cache", "import", bundle)
    assert (results(ws, *scale(2, 3)), compiler.compiles) == (["6", "9"], 3)
    ws.write("scale.cpp", SCALE.replace("*", "+"))
    assert results(ws, *scale(2)) == ["5"]


def test_a_later_bundle_replaces_an_earlier_one(ws, compiler, bundle):
    release = ws.write("release2/scale.cpp", SCALE.replace("*", "+")).parent
    results(ws, *scale(2), cwd=release, KILN_CACHE_DIR=ws.root / "cache2")
    ws.kiln("cache", "export", "later.kiln", KILN_CACHE_DIR=ws.root / "cache2")
    assert "different kernels" in client(ws, f"bundle={bundle}", f"bundle={ws.dir}/later.kiln", *scale(2),
                                         cwd=ws.root).stderr
    for file in (bundle, "later.kiln"):
        ws.kiln("cache", "import", file)
    assert results(ws, *scale(2, 3), cwd=ws.root) == ["5", "9"]


def test_bad_bundles_are_refused_and_change_nothing(ws, bundle):
    good = bundle.read_bytes()
    for content, cause in [(b"", "not a bundle"), (good[:20], "damaged"), (good[:-1], "damaged"),
                           (good.replace(b"FACTOR", b"../../", 1), "damaged"),
                           (good.replace(b"bundle 1", b"bundle 2", 1), "not in bundle format 1")]:
        assert cause in ws.kiln("cache", "import", ws.write("bad.kiln", content), status=2).stderr
    assert "KILN_CACHE_MAX_SIZE" in ws.kiln("cache", "import", bundle, status=2, KILN_CACHE_MAX_SIZE="4K").stderr
    assert not ws.cache.exists()
    assert "no JIT kernel" in ws.kiln("cache", "export", bundle, status=2).stderr
    assert bundle.read_bytes() == good
