#!/usr/bin/env python3
"""Compiles and calls a kernel through kiln's C API. Usage: jit.py PATH/TO/libkiln.so"""
import ctypes
import sys
from contextlib import closing
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

SOURCE = 'extern "C" int run(int x) { return x * FACTOR; }'


class Pair(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_char_p)]


class Pairs(ctypes.Structure):
    _fields_ = [("items", POINTER(Pair)), ("count", c_size_t)]


class Request(ctypes.Structure):
    """The start of kiln_jit_request. struct_size tells kiln that the other fields are left at their defaults."""

    _fields_ = [("struct_size", c_size_t), ("source", c_char_p), ("source_text", c_char_p), ("soc", c_char_p),
                ("entry", c_char_p), ("defines", Pairs)]


class KilnError(Exception):
    pass


class Jit:
    def __init__(self, library: str) -> None:
        self._kiln = ctypes.CDLL(library)
        self._kiln.kiln_error_message.restype = c_char_p
        self._kiln.kiln_kernel_function.restype = c_void_p
        self._handle = c_void_p()
        self._kernels: list[c_void_p] = []
        self._call("kiln_jit_create", None, None, byref(self._handle))

    def address_of(self, text: str, defines: dict[str, str]) -> int:
        """The kernel's entry, which stays loaded until close()."""
        pairs = (Pair * len(defines))(*(Pair(name.encode(), value.encode()) for name, value in defines.items()))
        request = Request(ctypes.sizeof(Request), source_text=text.encode(), soc=b"host",
                          defines=Pairs(pairs, len(pairs)))
        kernel = c_void_p()
        self._call("kiln_jit_get", self._handle, byref(request), byref(kernel))
        self._kernels.append(kernel)
        return int(self._kiln.kiln_kernel_function(kernel))

    def close(self) -> None:
        while self._kernels:
            self._kiln.kiln_kernel_free(self._kernels.pop())
        self._kiln.kiln_jit_free(self._handle)
        self._handle = c_void_p()

    def _call(self, function: str, *arguments: object) -> None:
        error = c_void_p()
        if self._kiln[function](*arguments, byref(error)) != 0:
            message = self._kiln.kiln_error_message(error).decode(errors="replace")
            self._kiln.kiln_error_free(error)
            raise KilnError(message)


def main(library: str) -> None:
    with closing(Jit(library)) as jit:
        triple = ctypes.CFUNCTYPE(c_int, c_int)(jit.address_of(SOURCE, {"FACTOR": "3"}))
        print("3 * 14 =", triple(14))
        try:
            jit.address_of(SOURCE, {})
        except KilnError as error:
            print("without FACTOR:", error)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
