"""The cache's rule: a hit gives exactly what a fresh run would, and nothing is rebuilt without need."""
import ctypes
import fcntl
import json
import os
import shutil
import subprocess
import time

import pytest
from fake_compiler import FakeCompiler, is_running
from host_kernels import call, kernel, one_kernel, published, source
from launcher import wait_until
from workspace import KILN

COMPILERS = pytest.mark.parametrize("compiler", ["g++", "clang++"])


def value_after_build(ws, **env):
    ws.kiln("build", **env)
    return call(ws)


def is_up_to_date(ws, **env):
    return "0 jobs ran" in ws.kiln("build", **env).stderr


def stats(ws):
    return json.loads(ws.kiln("cache", "stats", "--json").stdout)


def many_kernels(ws, count):
    ws.write("rare.h", "#define RARE 1\n")
    for i in range(count):
        ws.write(f"k{i}.cpp", source(f"{i} + RARE", '#include "rare.h"') if i < 2 else source(i))
    ws.project(*(kernel(f"K{i}", source=f"k{i}.cpp") for i in range(count)), socs=["host"])


def move(ws, name):
    ws.dir = shutil.copytree(ws.dir, ws.root / name, copy_function=shutil.copy, ignore=shutil.ignore_patterns("kiln-out"))


def test_only_what_was_edited_is_rebuilt_wherever_the_checkout_and_cache_are(ws):
    fake = FakeCompiler(ws)
    many_kernels(ws, 6)
    ws.kiln("build")
    first = published(ws.out)
    fake.take_calls()
    times = {p: p.stat().st_mtime_ns for p in ws.out.rglob("*")}
    ws.kiln("build")
    assert times == {p: p.stat().st_mtime_ns for p in ws.out.rglob("*")}
    shutil.rmtree(ws.out)
    ws.kiln("build")
    assert published(ws.out) == first and fake.take_calls() == []

    ws.write("k4.cpp", source("44"))
    ws.kiln("build")
    assert fake.take_built() == ["K4_0"]
    move(ws, "elsewhere")
    ws.env["KILN_CACHE_DIR"] = str(ws.cache.rename(ws.root / "moved"))
    ws.write("rare.h", "#define RARE 2\n")
    ws.kiln("build")
    assert fake.take_built() == ["K0_0", "K1_0"] and call(ws, "K1_0") == 3


def test_unchanged_objects_skip_the_link_and_an_undone_edit_hits(ws):
    one_kernel(ws, "V", '#include "v.h"')
    for text, ran in (("1", "2 jobs"), ("1 + 0", "1 job"), ("2", "2 jobs"), ("1", "0 jobs")):
        ws.write("v.h", f"#define V {text}\n")
        assert f"{ran} ran" in ws.kiln("build").stderr and call(ws) == int(text[0])


def test_identical_jobs_run_once(ws):
    fake = FakeCompiler(ws)
    ws.env["KILN_PROFILE_PATH"] = str(ws.write("p/twin.yaml", "{name: twin, extends: host}").parent)
    one_kernel(ws, tiling_keys=[1, 2])
    ws.kiln("build", "--soc", "host,twin", "-j4")
    assert fake.take_built() == ["K_1", "K_2"] and call(ws, "K_2", soc="twin") == 2


@COMPILERS
def test_a_result_that_embeds_a_path_does_not_survive_a_move(ws, compiler):
    one_kernel(ws, options=["-g"])
    ws.kiln("build", CXX=compiler)
    move(ws, "elsewhere")
    ws.kiln("build", CXX=compiler)
    assert str(ws.dir).encode() in (ws.out / "host/K.so").read_bytes()


@COMPILERS
def test_every_kind_of_include_is_followed(ws, compiler):
    headers = {"i/a.h": "A", "s/b.h": "B", "c.h": "C", "i/d.h": "D", "env/e.h": "E"}
    for path, macro in headers.items():
        ws.write(path, f"#define {macro} 0\n")
    one_kernel(ws, "A + B + C + D + E", '#include "a.h"\n#include <b.h>\n#include NAME\n#include <e.h>',
               include_dirs=["i"], defines={"NAME": '"d.h"'}, options=["-isystem", "s", "-include", "c.h"])
    ws.env.update(CXX=compiler, CPATH="env")
    assert value_after_build(ws) == 0 and is_up_to_date(ws)
    for total, (path, macro) in enumerate(headers.items(), 1):
        times = os.stat(ws.dir / path)
        os.utime(ws.write(path, f"#define {macro} 1\n"), ns=(times.st_atime_ns, times.st_mtime_ns))
        assert value_after_build(ws) == total
    ws.write("other/e.h", "#define E 10\n")
    assert value_after_build(ws, CPATH="other") == 14


@COMPILERS
@pytest.mark.parametrize("directive", ['#include "sub/h.h"', '#define H "sub/h.h"\n#include H'])
def test_a_header_that_appears_earlier_on_the_path_is_seen(ws, compiler, directive):
    ws.write("c/sub/h.h", "#define V 0\n")
    ws.write("b/other.h")
    one_kernel(ws, "V", directive, include_dirs=["a", "b", "c"])
    ws.env["CXX"] = compiler
    assert value_after_build(ws) == 0
    ws.write("b/unrelated.h")
    assert is_up_to_date(ws)
    for value, path in enumerate(["b/sub/h.h", "a/sub/h.h", "sub/h.h"], 1):
        ws.write(path, f"#define V {value}\n")
        assert value_after_build(ws) == value
        assert f"{path} appeared" in ws.kiln("explain").stdout


@COMPILERS
@pytest.mark.parametrize("test", ["__has_include(<maybe.h>)", "HAS(<maybe.h>)"])
def test_a_file_that_was_only_asked_about_counts(ws, compiler, test):
    definition = "#define HAS(x) __has_include(x)\n" if test.startswith("HAS") else ""
    one_kernel(ws, "V", f"{definition}#if {test}\n#define V 1\n#else\n#define V 0\n#endif", include_dirs=["i"])
    ws.env["CXX"] = compiler
    assert value_after_build(ws) == 0 and is_up_to_date(ws)
    header = ws.write("i/maybe.h")
    assert value_after_build(ws) == 1
    header.unlink()
    assert value_after_build(ws) == 0


def test_a_link_that_is_turned_to_another_header_is_seen(ws):
    one_kernel(ws, "V", "#include <h.h>", options=["-isystem", "${project}/current"])
    for value in (1, 2):
        ws.write(f"{value}/h.h", f"#define V {value}\n")
    for value in (1, 2):
        (ws.dir / "current").unlink(missing_ok=True)
        (ws.dir / "current").symlink_to(str(value))
        assert value_after_build(ws) == value


def test_the_clock_macros_are_never_replayed_but_a_mention_is_harmless(ws):
    def stamp(**env):
        ws.kiln("build", **env)
        return call(ws, returns=ctypes.c_char_p)

    one_kernel(ws, "(long)__TIME__")
    first = stamp()
    time.sleep(1.1)
    assert stamp() != first
    assert (stamp(SOURCE_DATE_EPOCH=61), stamp(SOURCE_DATE_EPOCH=62)) == (b"00:01:01", b"00:01:02")
    one_kernel(ws, "x__DATE__y", "#define UNUSED __DATE__\n// __TIME__\nint x__DATE__y;")
    ws.kiln("build")
    assert is_up_to_date(ws)


@pytest.mark.parametrize("text, options", [
    ('asm(".data; v: .incbin \\"data\\"; .text"); extern "C" __attribute__((visibility("hidden"))) char v;\n#define V v', []),
    ("", ["@data"]),
])
def test_a_hidden_input_is_never_stale(ws, text, options):
    one_kernel(ws, "V", text, options=options)
    for value in (1, 2):
        ws.write("data", f"-DV={value}" if options else chr(value))
        assert value_after_build(ws) == value
    assert ("cannot be cached" if options else "data changed") in ws.kiln("explain").stdout


@pytest.mark.parametrize("mode", ["rcs", "rcsT"])
def test_a_changed_library_is_linked_again(ws, mode):
    one_kernel(ws, "v()", "long v();", options=["-La", "-Lb", "-lv"])
    for value, folder in enumerate("bba"):
        ws.run("g++", "-fPIC", "-c", ws.write(f"{folder}/v.cpp", f"long v() {{ return {value}; }}"))
        ws.run("ar", mode, f"{folder}/libv.a", "v.o")
        assert value_after_build(ws) == value


def test_the_contents_of_the_compiler_and_its_helpers_count(ws):
    one_kernel(ws, "V")
    for value in (1, 2):
        ws.write("cc", f'#!/bin/sh\nexec g++ -DV={value} "$@"\n', executable=True)
        assert value_after_build(ws, CXX="./cc") == value
    one_kernel(ws, "1")
    for note in "12":
        ws.write("bin/as", f'#!/bin/sh\n# {note}\nexec {shutil.which("as")} "$@"\n', executable=True)
        assert not is_up_to_date(ws, CXX="g++", PATH=f"{ws.dir}/bin:{os.environ['PATH']}")
    assert "as changed" in ws.kiln("explain").stdout


def test_the_compiler_behind_a_wrapper_counts(ws):
    one_kernel(ws, "V", "#ifdef __clang__\n#define V 2\n#else\n#define V 1\n#endif")
    for value, compiler in ((1, "g++"), (2, "clang++")):
        (ws.dir / compiler).mkdir()
        (ws.dir / compiler / "any++").symlink_to(shutil.which(compiler))
        assert value_after_build(ws, CXX="env any++", PATH=f"{ws.dir / compiler}:{os.environ['PATH']}") == value


def test_a_probe_that_was_killed_is_not_taken_for_an_answer(ws):
    fake = FakeCompiler(ws)
    fake.script({"any_call": True, "when": ["-v"], "signal": 9, "above_crowd": -1})
    ws.write("b/v.h", "#define V 1\n")
    one_kernel(ws, "V", "#include <v.h>", prefix_header="v.h")
    assert value_after_build(ws, CPATH="a:b") == 1 and "gave no answer" in ws.kiln("explain").stdout
    fake.script()
    ws.kiln("build", CPATH="a:b")
    ws.write("a/v.h", "#define V 2\n")
    assert value_after_build(ws, CPATH="a:b") == 2


def test_a_link_with_lto_is_cached(ws):
    one_kernel(ws, options=["-flto"])
    ws.kiln("build", CXX="g++")
    assert is_up_to_date(ws, CXX="g++")


def test_many_large_results_of_one_job_do_not_evict_its_newest(ws):
    one_kernel(ws, "data[0]", '#include "v.h"\nchar data[150000] = {V};')
    for value in range(1, 8):
        ws.write("v.h", f"#define V {value}\n")
        assert not is_up_to_date(ws, KILN_CACHE_MAX_SIZE="1M") and is_up_to_date(ws, KILN_CACHE_MAX_SIZE="1M")


def test_a_compiler_that_refuses_depfiles_is_asked_to_preprocess(ws):
    FakeCompiler(ws).script({"when": ["-MD"], "text": "cc: error: unknown argument: '-MD'\n", "exit": 1})
    one_kernel(ws, "V", '#include "v.h"')
    for value in (1, 2):
        ws.write("v.h", f"#define V {value}\n")
        assert value_after_build(ws) == value and is_up_to_date(ws)


@pytest.mark.parametrize("edited", ["k.cpp", "b/v.h", "a/v.h"])
def test_an_edit_during_a_compile_does_not_poison_the_cache(ws, edited):
    fake = FakeCompiler(ws)
    ws.write("b/v.h", "#define V 1\n")
    (ws.dir / "a").mkdir()
    one_kernel(ws, "V", "#include <v.h>", include_dirs=["a", "b"])
    fake.script({"then_write": {edited: source("2") if edited == "k.cpp" else "#define V 2\n"}})
    assert value_after_build(ws) == 1
    fake.script()
    assert value_after_build(ws) == 2


def test_explain_names_the_file_or_flag(ws):
    def reasons(expression="V", **keys):
        one_kernel(ws, expression, '#include "v.h"', **keys)
        ws.kiln("build")
        return ws.kiln("explain").stdout

    ws.write("v.h", "#define V 1\n")
    assert "K (host): compile key 0: it was not built before" in reasons()
    assert "Nothing was rebuilt" in reasons()
    ws.write("v.h", "#define V 2\n")
    assert reasons() == "K (host): compile key 0: v.h changed\nK (host): link: K_0.o changed\n"
    assert "the command gained -DX=1" in reasons(defines={"X": 1})
    assert "k.cpp changed; the command lost -DX=1" in reasons("V + 1")
    ws.env["CPATH"] = "x"
    assert "the variable CPATH changed" in reasons("V + 1")


def test_force_reruns_and_stores_and_disable_leaves_the_cache_alone(ws):
    one_kernel(ws)
    assert not is_up_to_date(ws, KILN_CACHE_MODE="disable") and not ws.cache.exists()
    assert not is_up_to_date(ws, KILN_CACHE_MODE="force") and not is_up_to_date(ws, KILN_CACHE_MODE="Force")
    assert "0 jobs ran" in ws.kiln("build", "--cache", "enable", KILN_CACHE_MODE="force").stderr
    assert (stats(ws)["hits"], stats(ws)["misses"]) == (2, 4)
    assert {p.stat().st_mode & 0o077 for p in [ws.cache, *ws.cache.rglob("*")]} == {0}
    ws.kiln("cache", "clear")
    assert stats(ws)["size"] == 0 and not is_up_to_date(ws)


@pytest.mark.parametrize("shelf", ["blobs", "manifests", "identities", "journals"])
def test_damage_is_rebuilt_and_verify_finds_it(ws, shelf):
    def damage():
        for path in ws.cache.glob(f"*/{shelf}/*/*"):
            path.write_bytes(path.read_bytes()[:-1] + b"?!")

    one_kernel(ws, tiling_keys=[1, 2])
    ws.kiln("build")
    good = published(ws.out)
    ws.kiln("cache", "verify")
    damage()
    shutil.rmtree(ws.out)
    ws.kiln("build")
    assert published(ws.out) == good and is_up_to_date(ws)
    damage()
    ws.kiln("cache", "verify", status=1)
    ws.kiln("cache", "verify")


def test_a_lost_object_is_compiled_again_when_a_link_needs_it(ws):
    fake = FakeCompiler(ws)
    one_kernel(ws, tiling_keys=[1])
    ws.kiln("build")
    lost = next(ws.out.rglob("K_1.o")).read_bytes()
    next(p for p in ws.cache.glob("*/blobs/*/*") if p.read_bytes() == lost).write_bytes(lost[:100])
    fake.take_calls()
    one_kernel(ws, tiling_keys=[1, 2])
    ws.kiln("build")
    assert fake.take_built() == ["K_1", "K_2"] and call(ws, "K_1") == 1


def test_the_least_recently_used_results_go_first(ws):
    def build(number):
        one_kernel(ws, f"data[0] + {number}", f"char data[100000] = {{{number}}};")
        return is_up_to_date(ws, KILN_CACHE_MAX_SIZE="1M")

    build(1)
    for number in range(2, 12):
        assert not build(number) and build(1)
        assert stats(ws)["size"] <= 1 << 20
    assert build(11) and not build(2)
    ws.kiln("cache", "trim", "--max-size", "300K")
    assert stats(ws)["size"] <= 300 << 10 and build(2)


def start_builds(ws, count, **env):
    builds = [subprocess.Popen([KILN, "build", "-o", f"out{i}"], cwd=ws.dir, env={**ws.env, **env}) for i in range(count)]
    assert [build.wait(240) for build in builds] == [0] * count
    results = [published(ws.dir / f"out{i}") for i in range(count)]
    assert results == [results[0]] * count and results[0]


def test_many_processes_compile_a_cold_kernel_once(ws):
    fake = FakeCompiler(ws)
    fake.script({"half_output": "half", "sleep": 0.5})
    one_kernel(ws)
    start_builds(ws, 16)
    assert fake.take_built() == ["K_0"]


def test_a_lock_does_not_outlive_its_owner(ws):
    fake = FakeCompiler(ws)
    fake.script({"sleep": 600})
    one_kernel(ws, "4")
    owner = subprocess.Popen([KILN, "build"], cwd=ws.dir, env=ws.env)
    fake.wait_for_compiles(1)
    while not (compiles := fake.take_compiles()):
        time.sleep(0.01)
    time.sleep(0.2)
    owner.kill()
    owner.wait()
    fake.script()
    assert value_after_build(ws) == 4
    wait_until(lambda: not is_running(compiles[0]["pid"]))


SHIM = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
static int fault(const char* name) { return errno = getenv(name) ? atoi(getenv(name)) : 0; }
int flock(int fd, int how) { return fault("LOCKS") ? -1 : 0; }
int fcntl(int fd, int what, void* arg) {
  if (what == F_OFD_SETLK) return fault("LOCKS") ? -1 : 0;
  return ((int (*)(int, int, void*))dlsym(RTLD_NEXT, "fcntl"))(fd, what, arg);
}
int open(const char* path, int flags, int mode) {
  if (strstr(path, "/cache/") && fault(flags & O_CREAT ? "WRITES" : "READS")) return -1;
  return ((int (*)(const char*, int, int))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}
"""


@pytest.mark.parametrize("faults", [{}, {"LOCKS": "37"}, {"READS": "2"}, {"READS": "116"}, {"WRITES": "28"}, {"WRITES": "30"}],
                         ids=["idle locks", "ENOLCK", "ENOENT", "ESTALE", "ENOSPC", "EROFS"])
def test_a_failing_file_system_costs_only_speed(ws, faults):
    ws.run("gcc", "-shared", "-fPIC", f"-DF_OFD_SETLK={fcntl.F_OFD_SETLK}", f"-DO_CREAT={os.O_CREAT}",
           ws.write("shim.c", SHIM), "-o", "shim.so", "-ldl")
    one_kernel(ws, "4")
    env = {"LD_PRELOAD": str(ws.dir / "shim.so"), **faults}
    start_builds(ws, 8 if "WRITES" not in faults else 2, **env)
    result = ws.kiln("build", **env)
    assert call(ws) == 4 and result.stderr.count("warning") == ("WRITES" in faults)
    assert ("0 jobs ran" in result.stderr) == (not {"READS", "WRITES"} & set(faults))


def test_no_home_and_an_unusable_folder_each_cost_one_warning(ws):
    one_kernel(ws, "4")
    for env in ({"KILN_CACHE_DIR": None, "HOME": None, "XDG_CACHE_HOME": None}, {"KILN_CACHE_DIR": ws.dir / "k.cpp"}):
        assert ws.kiln("build", **env).stderr.count("warning") == 1 and call(ws) == 4
