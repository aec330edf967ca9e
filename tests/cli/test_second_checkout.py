"""A second checkout must get its own headers, and a path outside a checkout does not move with it."""
import shutil

import pytest
from launcher import cc, counts

COMPILERS = pytest.mark.parametrize("compiler", ["gcc", "clang"])


@pytest.fixture
def checkouts(ws):
    """Two whose sources are equal, and whose headers are not."""
    for number, name in enumerate("ab"):
        ws.write(f"{name}/inc/h.h", f"#define N {number}\n")
        ws.write(f"{name}/src/x.c", '#include "h.h"\nint n = N;\n')
    return [ws.dir / name for name in "ab"]


def check_equals_plain(ws, *line, cwd, **env):
    results = []
    for run in (ws.run, lambda *argv, **options: cc(ws, *argv, **options)):
        run(*line, "-MD", "-o", "x.o", cwd=cwd, **env)
        results.append(((cwd / "x.o").read_bytes(), (cwd / "x.d").read_text().replace("\\\n", "").split()))
    assert results[1] == results[0]


@COMPILERS
def test_a_system_folder_that_is_reached_by_going_up(ws, checkouts, compiler):
    for top in checkouts:
        check_equals_plain(ws, compiler, "-isystem", f"{top}/src/../inc", "-c", "x.c", cwd=top / "src")


def test_equal_ones_hit_though_a_system_folder_is_reached_by_going_up(ws, checkouts):
    ws.write("b/inc/h.h", "#define N 0\n")
    for top in checkouts:
        check_equals_plain(ws, "gcc", "-isystem", "../inc", "-c", "x.c", cwd=top / "src")
    assert counts(ws) == {"misses": 1, "hits": 1}


@COMPILERS
def test_a_forced_include_above_both(ws, checkouts, compiler):
    site = ws.write("site.h", "#define SITE 1\n")
    for top in checkouts:
        check_equals_plain(ws, compiler, "-include", site, f"-I{top}/inc", "-c", "src/x.c", cwd=top)


@COMPILERS
def test_a_compiler_above_both_and_build_folders_elsewhere(ws, checkouts, compiler):
    wrapper = ws.write("bin/cc", f'#!/bin/sh\nexec {compiler} "$@"\n', executable=True)
    for top in checkouts:
        (ws.root / f"scratch-{top.name}").mkdir()
        (top / "build").symlink_to(ws.root / f"scratch-{top.name}")
        check_equals_plain(ws, wrapper, f"-I{top}/inc", "-c", top / "src/x.c", cwd=top / "build", PWD=top / "build")


@COMPILERS
@pytest.mark.parametrize("ending", ["@tmp", " copy", ",2"])
def test_a_folder_whose_name_starts_with_the_checkouts(ws, checkouts, compiler, ending):
    beside = [(top / "inc").rename(f"{top}{ending}") for top in checkouts]
    for top, own in zip(checkouts, beside):
        check_equals_plain(ws, compiler, "-c", "src/x.c", cwd=top, CPATH=own)
        check_equals_plain(ws, compiler, "-I", beside[0], "-c", "src/x.c", cwd=top)


@COMPILERS
@pytest.mark.parametrize("way", ["variable", "doubled slash", "wrapper"])
def test_a_way_that_leads_from_both_into_the_first(ws, checkouts, compiler, way):
    line = {"variable": [compiler], "doubled slash": [compiler, "-isystem", f"{ws.dir}//a/inc"],
            "wrapper": [ws.write("cc", f'#!/bin/sh\nexec {compiler} -I{ws.dir}/a/inc "$@"\n', executable=True)]}[way]
    ws.write("b/inc/h.h", "#define N 0\n")
    for number, top in enumerate(checkouts):
        ws.write("a/inc/h.h", f"#define N {number}\n")
        ws.write(top / "src/x.c", f"#include <{'a/inc/' if way == 'variable' else ''}h.h>\nint n = N;\n")
        check_equals_plain(ws, *line, "-c", "src/x.c", cwd=top, CPATH=ws.dir if way == "variable" else None)


@COMPILERS
def test_a_second_sdk_whose_script_finds_its_own_headers(ws, compiler):
    ws.write("work/x.c", "#include <h.h>\nint n = N;\n")
    for number in (1, 2):
        ws.write(f"sdk{number}/include/h.h", f"#define N {number}\n")
        script = f'#!/bin/sh\nexec {compiler} -isystem "$(cd "$(dirname "$0")/../.." && pwd)/include" "$@"\n'
        check_equals_plain(ws, ws.write(f"sdk{number}/cc/bin/cc", script, executable=True), "-c", "x.c", cwd=ws.dir / "work")


@COMPILERS
def test_a_forced_include_that_leads_into_the_first_toolkit(ws, compiler):
    ws.write("work/x.c", "int n = N;\n")
    site = ws.write("kits/site.h", '#include "a/include/h.h"\n')
    ws.write("kits/a/include/h.h", "#define N 0\n")
    ws.write("kits/a/bin/cc", f'#!/bin/sh\nexec {compiler} "$@"\n', executable=True)
    shutil.copytree(ws.dir / "kits/a", ws.dir / "kits/b")
    for number, kit in enumerate("ab"):
        ws.write("kits/a/include/h.h", f"#define N {number}\n")
        check_equals_plain(ws, ws.dir / f"kits/{kit}/bin/cc", "-include", site, "-c", "x.c", cwd=ws.dir / "work")
