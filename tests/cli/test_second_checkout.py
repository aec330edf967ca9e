"""A second checkout must get its own headers, and a path outside a checkout does not move with it."""
import pytest
from launcher import cc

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
def test_a_search_variable_that_leads_into_the_first(ws, checkouts, compiler):
    for number, top in enumerate(checkouts):
        ws.write("b/inc/h.h", "#define N 0\n")
        ws.write("a/inc/h.h", f"#define N {number}\n")
        ws.write(top / "src/x.c", "#include <a/inc/h.h>\nint n = N;\n")
        check_equals_plain(ws, compiler, "-c", "src/x.c", cwd=top, CPATH=ws.dir)
