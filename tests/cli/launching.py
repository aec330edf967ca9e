"""Builds one Ascend C kernel with the stand-in toolkit, to call it."""
import ctypes
import json

from standin import Binary


def build(ws, soc, source, *, status=0, **settings):
    """Builds `source`, whose entry is `op`, as the kernel Op."""
    ws.write("op.cpp", '#include "kernel_operator.h"\n' + source)
    options = ["-Wall", "-Werror", *settings.pop("options", [])]
    ws.project({"name": "Op", "source": "op.cpp", "options": options, **settings})
    return ws.kiln("build", "--soc", soc, status=status)


def load(ws, soc, source, **settings):
    build(ws, soc, source, **settings)
    return Binary(ws.out / soc.lower() / ("Op.so" if settings.get("toolchain") == "cpu-debug" else "Op.o"))


def sidecar(ws, soc):
    return json.loads((ws.out / soc.lower() / "Op.json").read_text())


def words(count):
    """Room for a kernel's results."""
    return (ctypes.c_uint64 * count)()


# report(out, a, b, ...) stores its arguments as 64-bit words.
REPORT = """
template <class... Values>
__aicore__ inline void report(GM_ADDR out, Values... values) {
  __gm__ uint64_t* next = (__gm__ uint64_t*)out;
  ((*next++ = (uint64_t)values), ...);
}
"""
