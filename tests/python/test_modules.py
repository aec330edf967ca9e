"""Loading, compiling and calling."""
import ctypes
import gc
import logging
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import kiln
import numpy
import pytest

COUNTER = 'static int n; extern "C" void init() { n = N; } extern "C" int call(int x) { return x * n; }'
SUM = 'extern "C" float sum(const float* x, int n) { float s = 0; while (n--) s += x[n]; return s; }'
USES_DEP = 'extern "C" int dep(); extern "C" int f() { return dep(); }'


def counter(n, **more):
    return kiln.Request(source_text=COUNTER, soc="host", defines={"N": n}, **more)


def result_of(module):
    module.function("init")()
    return module.function("call", [ctypes.c_int], ctypes.c_int)(2)


def error_of(action, *arguments, **fields):
    with pytest.raises(kiln.CompileError) as caught:
        action(*arguments, **fields)
    return caught.value


def test_memory_then_cache_then_compiler(jit, compiler):
    request = counter(3, exports=["init", "call"])
    modules = [jit.load(request), jit.load(request), jit.load(counter(3, exports=["init", "call"])), kiln.Jit().load(request)]
    assert [(result_of(module), module.cached) for module in modules] == [(6, False), (6, True), (6, True), (6, True)]
    assert len(compiler.calls()) == 2
    assert "-DN=3" in modules[3].command


def test_a_function_keeps_its_module_loaded():
    module = kiln.Jit().load(counter(4))
    init, call = module.function("init"), module.function("call", [ctypes.c_int], ctypes.c_int)
    del module
    gc.collect()
    init()
    assert call(2) == 8


def test_a_kept_request_sees_an_edit_after_refresh(jit):
    request = kiln.Request(source=Path("k.cpp"), soc="host", defines={"N": 1})
    for text, before, after in [(COUNTER, 2, 2), (COUNTER.replace("x * n", "-x"), 2, -2)]:
        Path("k.cpp").write_text(text)
        assert result_of(jit.load(request)) == before
        jit.refresh()
        assert result_of(jit.load(request)) == after


def test_compile_gives_a_file_and_runs_nothing(jit):
    binary = jit.compile(source_text='#include <cstdlib>\nint never = (abort(), 0); extern "C" void f() {}', soc="host")
    assert binary.bytes.startswith(b"\x7fELF") and Path(binary.path).read_bytes() == binary.bytes
    assert "not loaded" in str(error_of(binary.function, "f"))


def test_values_of_macros_and_single_texts(jit):
    module = jit.load(source_text='extern "C" int f() { return A + B + C + D + E; }', soc="host", options="-DE=1000", exports="f",
                      defines={"A": True, "B": numpy.bool_(False), "C": None, "D": numpy.int64(10)})
    assert module.function("f", [], ctypes.c_int)() == 1012
    with pytest.raises(ValueError, match="NUL"):
        jit.load(source_text="int x;\0 junk", soc="host")
    with pytest.raises(TypeError, match="either"):
        jit.load(counter(1), soc="host")


def test_pointers_take_arrays_and_tensors_that_cannot_be_misread(jit):
    values = numpy.arange(6, dtype=numpy.float32)

    class Tensor:
        def data_ptr(self):
            return values.ctypes.data

    module = jit.load(source_text=SUM, soc="host")
    for pointer in (ctypes.c_void_p, ctypes.POINTER(ctypes.c_float)):
        total = module.function("sum", [pointer, ctypes.c_int], ctypes.c_float)
        arrays = [values, values.reshape(2, 3), Tensor(), values.ctypes.data, (ctypes.c_float * 6)(*values)]
        assert [total(array, numpy.int64(6)) for array in arrays] == [15] * 5
        assert total(None, 0) == 0
    for arguments, cause in [((values[::2], 3), "argument 1 of sum: it is not contiguous"), ((values, 2**32), "does not fit"),
                             ((values.astype(float), 6), "holds float64"), ((values[0], 1), "scalar"),
                             ((values.view("S4"), 6), "holds .S4"), ((2**64 + 8, 0), "does not fit in a pointer"),
                             ((values, 6, 6), "takes 2 arguments")]:
        with pytest.raises((TypeError, ValueError), match=cause):
            total(*arguments)


@pytest.mark.parametrize("soname", [[], ["-Wl,-soname,libdep.so"]])
def test_a_library_is_linked_and_found_by_its_path(python, soname):
    library = "my lib/libdep.so"
    Path(library).parent.mkdir()
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library, *soname], input=b"int dep() { return 5; }", check=True)
    process = python(f"print(jit.load(source_text={USES_DEP!r}, soc='host', libraries=[{library!r}, 'm']).function('f', [], ctypes.c_int)())")
    assert process.communicate() == ("5\n", "")


def test_a_library_that_the_loader_would_not_use_is_refused(jit):
    def module_with(folder, value):
        Path(folder).mkdir(exist_ok=True)
        subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", f"{folder}/libtwo.so", "-Wl,-soname,libtwo.so"],
                       input=f"int dep() {{ return {value}; }}", text=True, check=True)
        jit.refresh()
        return jit.load(source_text=USES_DEP, soc="host", libraries=f"{folder}/libtwo.so")

    first = module_with("a:b", 1)
    assert "has already loaded" in str(error_of(module_with, "other", 2))
    assert "(deleted)" in str(error_of(module_with, "a:b", 3))
    assert first.function("f", [], ctypes.c_int)() == 1


def test_a_library_that_is_missing_is_named(jit):
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", "libdep.so"], input=b"int dep() { return 5; }", check=True)
    for fields, cause in [(dict(libraries=["dep"], options=["-L."]), "does not load: libdep.so: cannot open"),
                          (dict(libraries=["lib/libdep.so"]), "there is no library"), (dict(libraries=["absent"]), "-labsent")]:
        assert cause in str(error_of(jit.load, source_text=USES_DEP, soc="host", **fields))


@pytest.mark.parametrize("mode", ["enable", "disable"])
@pytest.mark.parametrize("text, kind", [("int f() { return mistake; }", "source"),
                                        ('extern "C" { int mistake(); int f() { return mistake(); } }', "link")])
def test_an_errors_command_shows_it_again(text, kind, mode):
    with kiln.Jit(env={"KILN_CACHE_MODE": mode}) as jit:
        error = pickle.loads(pickle.dumps(error_of(jit.load, source_text=text, soc="host")))
    again = subprocess.run(error.command, shell=True, cwd="/", text=True, capture_output=True)
    assert (error.kind, again.returncode, again.stderr) == (kind, 1, error.output) and "mistake" in error.output


def test_an_errors_command_names_the_folder_of_its_relative_paths(jit):
    Path("k.cpp").write_text("int f() { return mistake; }")
    error = error_of(jit.load, source="k.cpp", soc="host")
    assert subprocess.run(error.command, shell=True, cwd="/", text=True, capture_output=True).stderr == error.output


def test_clearing_the_cache_removes_what_failures_left(jit, tmp_path):
    error_of(jit.load, source_text="mistake", soc="host")
    assert not list((tmp_path / "tmp").iterdir()) and list(tmp_path.glob("cache/*/failed/*/source.cpp"))
    subprocess.run([sys.executable, "-m", "kiln", "cache", "clear"], check=True)
    assert not list(tmp_path.glob("cache/*/failed"))


def test_messages_go_to_logging(jit, caplog):
    with caplog.at_level(logging.DEBUG, "kiln"):
        jit.load(source_text='#warning careful\nextern "C" void f() {}', soc="host", options=["-march=native"])
    warnings = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert ["careful" in warnings[0], "not cached" in warnings[1], len(warnings)] == [True, True, 2]
    assert any(" -c " in record.getMessage() for record in caplog.records if record.levelno == logging.DEBUG)


def test_map_gives_each_request_its_own_result(jit):
    results = jit.map([{"defines": {"N": n}} for n in (1, "oops", 3)], source_text=COUNTER, soc="host")
    assert [result.kind if isinstance(result, kiln.CompileError) else result_of(result) for result in results] == [2, "source", 6]


def test_the_chosen_kernel_is_shipped_as_a_bundle(jit, tmp_path):
    jit.map([counter(1), counter(2)])
    jit.export("best.kiln", [pickle.loads(pickle.dumps(counter(2)))])
    deployed = kiln.Jit(cache_dir=tmp_path / "other", bundles=["best.kiln"], env={"CXX": "absent"})
    assert result_of(deployed.load(counter(2))) == 4
    assert "cannot find the C++ compiler" in str(error_of(deployed.load, counter(1)))


def test_what_was_loaded_is_what_is_exported(jit):
    Path("k.cpp").write_text(COUNTER)
    fields = dict(source="k.cpp", soc="host", defines={"N": 2})
    module = jit.load(**fields)
    Path("k.cpp").unlink()
    jit.export("k.kiln", [fields])
    assert kiln.Jit(bundles="k.kiln").compile(**fields).bytes == module.bytes


def test_vanished_folders_stop_only_what_was_in_them(jit, tmp_path):
    for name in ("tmp", "work"):
        shutil.rmtree(tmp_path / name)
    for user in (jit, kiln.Jit(cache_dir=tmp_path / "other")):
        module = user.load(counter(5))
        assert result_of(module) == 10 and Path(module.path).exists()
        assert "where relative paths start, is gone" in str(error_of(user.load, source="k.cpp", soc="host"))


def test_a_sweep_during_the_compile_costs_one_more(jit, compiler, tmp_path):
    future = jit.submit(source_text=COUNTER, soc="host", defines={"N": 2, "HOLD": 1})
    compiler.wait_until_held()
    shutil.rmtree(tmp_path / "tmp")
    compiler.release()
    assert result_of(future.result()) == 4


def test_an_earlier_build_hides_no_mistake_and_no_missing_compiler(caplog):
    def load_two(flags, **env):
        Path("host.yaml").write_text(f"{{name: host, flags: {flags}}}")
        jit = kiln.Jit(env={"KILN_PROFILE_PATH": ".", **env})
        return [result_of(jit.load(counter(n))) for n in (1, 2)]

    assert load_two("{}") == [2, 4]
    assert "did you mean 'compile'?" in str(error_of(load_two, "{compil: [-O1]}"))
    assert not caplog.records and load_two("{}", CXX="g+++") == [2, 4]
    [warning] = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert "using an earlier build" in warning and "g+++" in warning


@pytest.mark.parametrize("flags", ["", " -O1"])
def test_a_relative_compiler_stays_the_same_after_a_chdir(monkeypatch, flags):
    for folder, factor in (("a", 3), ("b", 4)):
        Path(folder).mkdir()
        Path(folder, "cxx").write_text(f'#!/bin/sh\nexec g++ -DN={factor} "$@"\n')
        Path(folder, "cxx").chmod(0o755)
    monkeypatch.chdir("a")
    jit = kiln.Jit(env={"CXX": "./cxx" + flags})
    monkeypatch.chdir("../b")
    assert result_of(jit.load(source_text=COUNTER, soc="host")) == 6
