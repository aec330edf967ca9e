"""Compiles kernels at run time, and builds kiln projects.

    jit = kiln.Jit()
    module = jit.load(source_text='extern "C" int triple(int x) { return 3 * x; }', soc="host")
    module.function("triple", [ctypes.c_int], ctypes.c_int)(14)

Messages go to the logger named "kiln".
"""

from ._builds import Binary, Failure, Job, Plan, Report, Step, build, plan
from ._error import CompileError
from ._function import Function
from ._jit import Jit
from ._module import Module
from ._native import library as _library
from ._request import Request

__version__: str = _library.kiln_version().decode()

__all__ = [
    "Binary",
    "CompileError",
    "Failure",
    "Function",
    "Jit",
    "Job",
    "Module",
    "Plan",
    "Report",
    "Request",
    "Step",
    "build",
    "plan",
]
