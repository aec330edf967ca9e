"""Other suites trust the stand-in toolkit to misbehave exactly as told."""
import ctypes
import signal

import pytest
from standin import Binary, read_sections

SOURCE = """#include "kernel_operator.h"
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));
extern "C" __global__ __aicore__ void run(GM_ADDR out) { *(__gm__ uint64_t*)out = __NPU_ARCH__; }
"""


@pytest.fixture
def bisheng(ws, toolkit):
    ws.write("k.cpp", SOURCE)
    line = [toolkit.bin / "bisheng", "-std=c++17", "-Wall", "-Werror", "-I", toolkit.headers, "-I",
            toolkit.root / "include"]
    return lambda *args, **options: ws.run(*line, *args, **options)


def vector_compile(*extra):
    return ["-c", "-x", "cce", "k.cpp", "--cce-aicore-arch=dav-c220-vec", "-mllvm", "-x", "-o", "k.o", *extra]


def result_of(path):
    out = ctypes.c_uint64()
    Binary(path).launch("run", ctypes.byref(out))
    return out.value


@pytest.mark.parametrize("toolkit", ["8.1", "9.1"], indirect=True)
def test_a_linked_kernel_can_be_called(ws, toolkit, bisheng):
    bisheng(*vector_compile("-MD", "-MF", "k.d"))
    ws.run(toolkit.bin / "ld.lld", "-m", "aicorelinux", "-r", "-Ttext=0", "-q", "-x", "k.o", "-static", "-o", "m.o")
    ws.run(toolkit.bin / "ld.lld", "-m", "aicorelinux", "-Ttext=0", "m.o", "-static", "-o", "K.o", "-q")
    assert result_of(ws.dir / "K.o") == 2201
    assert "kernel_operator.h" in (ws.dir / "k.d").read_text()
    assert [record["stage"] for record in toolkit.records()] == ["compile", "link", "link"]


def test_single_source_mode_makes_a_library(ws, toolkit, bisheng):
    bisheng("-x", "asc", "-shared", "--npu-arch=dav-3510", "k.cpp", "-o", "k.so", f"-L{toolkit.root}/lib64",
            "-lruntime")
    assert result_of(ws.dir / "k.so") == 3510


def test_discovery_markers_are_left(bisheng):
    text = bisheng("-E", "-DASCENDC_TPL_PRE", "k.cpp").stdout
    assert "@@ASCENDC_TPL_ARGS_DECL_Op@@ = {@@ASCENDC_TPL_BOOL_DECL_FAST@@ = {0, 1}}" in text


def test_faults_end_as_told(ws, toolkit, bisheng):
    toolkit.fail("too big", status=3, cured_by="-fno-unroll-loops")
    toolkit.fail(signal=signal.SIGKILL, times=1)
    assert bisheng(*vector_compile(), status=3).stderr == "too big\n"
    bisheng(*vector_compile("-fno-unroll-loops"), status=-signal.SIGKILL)
    assert not (ws.dir / "k.o").exists()
    bisheng(*vector_compile("-fno-unroll-loops"))
    assert (ws.dir / "k.o").exists()


def test_the_probe_holds_the_given_words(ws, toolkit, bisheng):
    toolkit.set_probe_words({"dav-c220-vec": "01020304"})
    bisheng(*vector_compile("-D__GET_CODE_CHANNEL__"))
    assert read_sections(ws.dir / "k.o")[".text"] == bytes([1, 2, 3, 4]) * 4
