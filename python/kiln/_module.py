"""What a request was compiled to."""

from __future__ import annotations

import builtins
import ctypes
import os
from collections.abc import Sequence
from typing import Any

from . import _native
from ._function import Function
from ._native import Handle, library


class Module:
    """A compiled binary, which `Jit.load` has also loaded. It outlives its `Jit`.

    Attributes:
        cached: Whether the call that returned it had nothing to compile or link.
    """

    def __init__(self, handle: Handle, cached: bool) -> None:
        self._handle = handle
        self.cached = cached

    def function(self, name: str, argtypes: Sequence[Any] = (), restype: Any = None) -> Function:
        """An exported function, with the ctypes types of its parameters and its result. Nothing checks those."""
        return Function(name, self.address(name), argtypes, restype, owner=self)

    def address(self, name: str) -> int:
        """Of an exported function or variable. It is valid while this module lives."""
        address = ctypes.c_void_p()
        _native.call(library.kiln_module_symbol, self._handle, _native.encode(name), ctypes.byref(address))
        return address.value or 0

    @property
    def bytes(self) -> builtins.bytes:
        """The binary's contents."""
        size = ctypes.c_size_t()
        start = library.kiln_module_bytes(self._handle, ctypes.byref(size))
        return ctypes.string_at(start, size.value)

    @property
    def path(self) -> str:
        """A file with those contents. It is removed when nothing holds the module any more, so copy it to keep it."""
        path = ctypes.c_char_p()
        _native.call(library.kiln_module_path, self._handle, ctypes.byref(path))
        return os.fsdecode(path.value or b"")

    @property
    def command(self) -> str:
        """The commands that make it, as one line of a shell, to be read and not run. A bundle gives ""."""
        return os.fsdecode(library.kiln_module_command(self._handle))
