"""Small host kernels whose entry `k` returns a number."""
import ctypes
import shutil
import tempfile


def source(expression, before=""):
    return f'{before}\nextern "C" long k() {{ return {expression}; }}\n'


def kernel(name="K", **keys):
    return {"name": name, "source": "k.cpp", "entry": "k", **keys}


def one_kernel(ws, expression="TILING_KEY_VAR", before="", **keys):
    ws.write("k.cpp", source(expression, before))
    ws.project(kernel(**keys), socs=["host"])


def call(ws, symbol="K_0", soc="host", returns=ctypes.c_long):
    # The loader remembers libraries by name, and a rebuilt one has the same.
    copy = shutil.copy(ws.out / soc / (symbol.rsplit("_", 1)[0] + ".so"), tempfile.mkdtemp(dir=ws.root))
    function = ctypes.CDLL(copy)[symbol]
    function.restype = returns
    return function()


def published(folder):
    """What a build left for the user, as {name: bytes}."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file() and ".kiln" not in p.parts}
