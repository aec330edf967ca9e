"""kiln_add_kernels, and the depfile and stamp behind it."""
import shutil

import pytest
from workspace import BUILD, REPO

RAN = "Building the kernels of kernels"
HEADER = "constexpr int kFactor = {};\n"
both_generators = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])


def configure(ws, generator, folder="build"):
    ws.run("cmake", "-G", generator, "-S", ".", "-B", folder, f"-DCMAKE_PREFIX_PATH={BUILD}")
    return lambda *args, **options: ws.run("cmake", "--build", folder, *args, **options).stdout


def kernels_only(ws, calls):
    shutil.copytree(REPO / "examples/cmake_project/kernels", ws.dir, dirs_exist_ok=True)
    ws.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
                               f"find_package(kiln REQUIRED)\n{calls}\n")


@both_generators
def test_the_example_rebuilds_exactly_when_it_must(ws, generator):
    shutil.copytree(REPO / "examples/cmake_project", ws.dir, dirs_exist_ok=True)
    build = configure(ws, generator, "my build")
    app, library = ws.dir / "my build/app", ws.dir / "my build/kernels-out/host/Scale.so"
    assert RAN in build()
    assert ws.run(app).stdout == "21 42\n"
    times = [file.stat().st_mtime_ns for file in (app, library)]

    configure(ws, generator, "my build")
    assert RAN not in build()
    (ws.dir / "kernels/factor.h").touch()
    assert RAN in build()
    assert RAN not in build()
    assert [file.stat().st_mtime_ns for file in (app, library)] == times

    ws.write("kernels/factor.h", HEADER.format(5))
    assert "Linking" in build()
    assert ws.run(app).stdout == "35 70\n"
    assert RAN not in build()

    library.unlink()
    build()
    assert ws.run(app).stdout == "35 70\n"
    assert RAN not in build()


@both_generators
def test_a_generated_header_and_a_failure(ws, generator):
    kernels_only(ws, """add_custom_command(OUTPUT made/factor.h DEPENDS factor.in
          COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/factor.in made/factor.h)
        kiln_add_kernels(kernels SOCS host DEPENDS made/factor.h ENVIRONMENT MADE=${CMAKE_BINARY_DIR}/made)""")
    (ws.dir / "factor.h").rename(ws.dir / "factor.in")
    ws.project({"name": "Scale", "source": "scale.cpp", "include_dirs": ["${MADE}"]})
    build = configure(ws, generator)
    assert RAN in build() and RAN not in build()
    ws.write("factor.in", "nonsense")
    for _ in range(2):
        assert ws.run("cmake", "--build", "build", status=None).returncode != 0


@both_generators
def test_without_a_cache_it_always_runs_and_settles_once_there_is_one(ws, generator):
    kernels_only(ws, "kiln_add_kernels(kernels SOCS host)")
    ws.project({"name": "Scale", "source": "scale.cpp"})
    build = configure(ws, generator)
    for _ in range(2):
        assert RAN in build(KILN_CACHE_MODE="disable")
    assert RAN in build() and RAN not in build()


@both_generators
def test_job_slots_are_shared(ws, generator):
    """Each compile logs how many are running. Left alone, three kilns would run six."""
    running = ws.root / "running"
    running.mkdir()
    compiler = ws.write("../cxx", f"""#!/bin/sh
        case "$*" in *" -c "*) touch {running}/$$; sleep 0.4; ls {running} | wc -l >> {ws.root}/counts; rm {running}/$$;; esac
        exec c++ "$@"\n""", executable=True)
    kernels_only(ws, "\n".join(f"kiln_add_kernels({name} SOCS host KERNELS {name} JOBS 2)" for name in "ABC"))
    ws.project(*({"name": name, "source": "scale.cpp", "tiling_keys": [1, 2]} for name in "ABC"))
    configure(ws, generator)("-j3", CXX=compiler)
    counts = [int(count) for count in (ws.root / "counts").read_text().split()]
    assert len(counts) == 6 and max(counts) <= 3


@both_generators
def test_the_projects_compiler_builds_the_kernels_unless_another_is_named(ws, generator):
    ws.write("k.cpp", 'extern "C" int k() {\n#ifdef __clang__\n  return 1;\n#endif\n  return 0;\n}\n')
    ws.project({"name": "Own", "source": "k.cpp"}, {"name": "Named", "source": "k.cpp"}, socs=["host"])
    ws.write("app/main.cpp", 'extern "C" int Own_0(), Named_0();\nint main() { return 10 * Own_0() + Named_0(); }\n')
    ws.write("app/CMakeLists.txt", "add_executable(app main.cpp)\ntarget_link_libraries(app own::host named::host)\n")
    ws.write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.20)
        project(p CXX)
        find_package(kiln REQUIRED)
        kiln_add_kernels(own KERNELS Own EXCLUDE_FROM_ALL)
        kiln_add_kernels(named KERNELS Named ENVIRONMENT CXX=g++)
        add_subdirectory(app)""")
    ws.run("cmake", "-G", generator, "-Bbuild", f"-DCMAKE_PREFIX_PATH={BUILD}", "-DCMAKE_CXX_COMPILER=clang++")
    ws.run("cmake", "--build", "build", "--target", "app", CXX="g++")
    ws.run(ws.dir / "build/app/app", cwd="/", status=10)


def test_a_misspelt_argument_is_refused(ws):
    kernels_only(ws, "kiln_add_kernels(kernels SOC host)")
    assert "unknown arguments: SOC" in ws.run("cmake", "-Bbuild", f"-DCMAKE_PREFIX_PATH={BUILD}", status=1).stderr


def prerequisites(ws, *args, **options):
    ws.kiln("build", "--depfile", ws.root / "k.d", *args, **options)
    return {line[:-1] for line in (ws.root / "k.d").read_text().splitlines() if line.endswith(":")}


def test_the_depfile_is_the_same_after_a_hit_and_names_all_that_matters(ws):
    ws.write("k.cpp", '#include "a $#.h"\nextern "C" void k() {}\n')
    ws.write("second/a $#.h")
    (ws.dir / "first").mkdir()
    profile = ws.write("../profiles/mine.yaml", "name: host\n")
    ws.project({"name": "K", "source": "k.cpp", "include_dirs": ["first", "second"]}, socs=["host"])
    cold = prerequisites(ws, KILN_PROFILE_PATH=profile.parent)
    assert cold >= {str(profile), shutil.which("c++"),
                    *(f"{ws.dir}/{name}" for name in ("k.cpp", "kiln.yaml", r"second/a\ $$\#.h", "first"))}
    assert prerequisites(ws, KILN_PROFILE_PATH=profile.parent) == cold


def test_the_depfile_names_the_headers_of_a_shared_prefix(ws):
    ws.write("k.cpp", '#include "h.h"\nextern "C" void k() {}\n')
    ws.write("h.h", '#ifndef H\n#define H\n#include "inner.h"\n#endif\n')
    inner = ws.write("inner.h", "struct Inner {};\n")
    ws.project({"name": "K", "source": "k.cpp", "tiling_keys": [1, 2], "prefix_header": "h.h"}, socs=["host"])
    read = prerequisites(ws)
    assert "the prefix is shared" in ws.kiln("explain").stdout
    assert str(inner) in read and f"{ws.root}/k.d.always" not in read
    assert not any(name.startswith((str(ws.cache), str(ws.out))) for name in read)


def test_the_depfile_names_a_file_that_only_the_toolchain_reads(ws, toolkit):
    ws.write("k.cpp", '#include "kernel_operator.h"\n'
                      'extern "C" __global__ __aicore__ void k(GM_ADDR workspace, GM_ADDR tiling) {}\n')
    header = ws.write("tiling.h", "BEGIN_TILING_DATA_DEF(T) TILING_DATA_FIELD_DEF(int, n); END_TILING_DATA_DEF;\n"
                                  "REGISTER_TILING_DATA_CLASS(K, T)\n")
    ws.project({"name": "K", "source": "k.cpp", "tiling_header": "tiling.h"}, socs=["Ascend310P"])
    read = prerequisites(ws)
    assert str(header) in read and not any("kiln-out" in name for name in read)


def test_an_uncacheable_job_leaves_no_stamp(ws):
    ws.write("k.cpp", 'extern "C" const char* k() { return __TIME__; }\n')
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    assert f"{ws.root}/k.d.always" in prerequisites(ws)
    ws.kiln("build", "--stamp", ws.write("stamp"))
    assert not (ws.dir / "stamp").exists()


def test_an_edit_during_the_build_leaves_no_stamp(ws):
    source = ws.write("k.cpp", 'extern "C" void k() {}\n')
    compiler = ws.write("../cxx", f'#!/bin/sh\ncase "$*" in *-shared*K_0.o*) echo >> {source};; esac\nexec c++ "$@"\n',
                        executable=True)
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    ws.kiln("build", "--stamp", "stamp", CXX=compiler)
    assert (ws.out / "host/K.so").exists() and not (ws.dir / "stamp").exists()
