"""kiln's C API, as <kiln/c.h> declares it."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, NoReturn, Union

from ._error import CompileError

Text = Union[str, "os.PathLike[str]"]
Texts = Union[Text, Iterable[Text]]

_LIBRARY = "libexec/kiln/lib/libkiln.so.0"
# By kiln_status, from 1.
_KINDS = "configuration toolchain source missing_header link backend crash killed timeout cancelled io".split()


def _find_prefix() -> str:
    """The wheel puts its programs and libraries in the environment that holds this package."""
    folder = os.path.dirname(os.path.abspath(__file__))
    while not os.path.exists(os.path.join(folder, _LIBRARY)):
        if folder == os.path.dirname(folder):
            raise ImportError(f"no folder above {__file__} holds {_LIBRARY}; install the kiln-toolchain wheel")
        folder = os.path.dirname(folder)
    return folder


PREFIX = _find_prefix()
library = ctypes.CDLL(os.path.join(PREFIX, _LIBRARY))


class Strings(ctypes.Structure):
    _fields_ = [("items", POINTER(c_char_p)), ("count", c_size_t)]


class Pair(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_char_p)]


class Pairs(ctypes.Structure):
    _fields_ = [("items", POINTER(Pair)), ("count", c_size_t)]


class _Versioned(ctypes.Structure):
    _fields_: Any = [("struct_size", c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)


class Event(_Versioned):
    _fields_ = [("kind", c_int), ("step", c_char_p), ("text", c_char_p)]


class SessionOptions(_Versioned):
    _fields_ = [
        ("cache_dir", c_char_p),
        ("jobs", c_size_t),
        ("memory_budget", c_uint64),
        ("environment", Pairs),
        ("on_event", c_void_p),
        ("context", c_void_p),
        ("queue_events", c_size_t),
    ]


class BuildRequest(_Versioned):
    _fields_ = [
        ("socs", Strings),
        ("kernels", Strings),
        ("toolchain", c_char_p),
        ("output_dir", c_char_p),
        ("layout", c_char_p),
        ("cancellation", c_void_p),
        ("on_event", c_void_p),
        ("context", c_void_p),
        ("keep_going", c_size_t),
    ]


class JitOptions(_Versioned):
    _fields_ = [("folder", c_char_p), ("capacity", c_size_t), ("bundles", Strings), ("time_limit_seconds", c_size_t)]


class JitRequest(_Versioned):
    _fields_ = [
        ("source", c_char_p),
        ("source_text", c_char_p),
        ("soc", c_char_p),
        ("entry", c_char_p),
        ("defines", Pairs),
        ("include_dirs", Strings),
        ("options", Strings),
        ("kernel_type", c_size_t),
        ("preset", c_char_p),
        ("toolchain", c_char_p),
        ("exports", Strings),
        ("libraries", Strings),
    ]


_P = c_void_p
# The result's type, then the arguments'.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "error_message": [c_char_p, _P],
    "error_output": [c_char_p, _P],
    "error_command": [c_char_p, _P],
    "session_create": [c_int, _P, _P, _P],
    "session_next_event": [POINTER(Event), _P],
    "session_build": [c_int, _P, _P, _P, _P, _P],
    "session_plan": [c_int, _P, _P, _P, _P, _P],
    "project_load": [c_int, c_char_p, _P, _P],
    "cancellation_create": [c_int, _P, _P],
    "cancellation_request": [None, _P],
    "report_json": [c_char_p, _P],
    "plan_json": [c_char_p, _P],
    "prepared_request_create": [c_int, _P, _P, _P],
    "jit_create": [c_int, _P, _P, _P, _P],
    "jit_submit": [c_int, _P, _P, c_int, _P, _P],
    "jit_export": [c_int, _P, c_char_p, _P, c_size_t, _P],
    "jit_refresh": [None, _P],
    "pending_wait": [c_int, _P, c_size_t],
    "pending_wait_any": [c_size_t, _P, c_size_t, c_size_t],
    "pending_get": [c_int, _P, _P, _P],
    "pending_cancel": [None, _P],
    "module_symbol": [c_int, _P, c_char_p, _P, _P],
    "module_bytes": [c_void_p, _P, _P],
    "module_path": [c_int, _P, _P, _P],
    "module_command": [c_char_p, _P],
    "module_cached": [c_int, _P],
}
for _name in "error event session project cancellation report plan prepared_request jit pending module".split():
    _SIGNATURES[f"{_name}_free"] = [None, _P]
for _name, (_result, *_arguments) in _SIGNATURES.items():
    getattr(library, f"kiln_{_name}").restype = _result
    getattr(library, f"kiln_{_name}").argtypes = _arguments


class Handle:
    """Owns a `kiln_KIND*`, and can be passed as one. A call keeps it alive, whatever other threads do."""

    def __init__(self, kind: str) -> None:
        self._as_parameter_ = c_void_p()
        self._free = getattr(library, f"kiln_{kind}_free")

    @property
    def pointer(self) -> c_void_p:
        return self._as_parameter_

    def __reduce__(self) -> NoReturn:
        raise TypeError("of kiln's objects, only a Request can be pickled or copied; send that, and load it again")

    def __del__(self) -> None:
        self._free(self._as_parameter_)


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def call(function: Any, *arguments: object) -> None:
    """Calls a function whose last parameter is the error, and raises that."""
    error = Handle("error")
    status = function(*arguments, byref(error.pointer))
    if status != 0:
        raise CompileError(
            decode(library.kiln_error_message(error)),
            _KINDS[status - 1] if 0 < status <= len(_KINDS) else "internal",
            decode(library.kiln_error_output(error)),
            os.fsdecode(library.kiln_error_command(error)),
        )


def create(kind: str, function: Any, *arguments: object) -> Handle:
    """Calls a function whose last parameters are a new handle and the error."""
    handle = Handle(kind)
    call(function, *arguments, byref(handle.pointer))
    return handle


def encode(text: Text | bytes | None) -> bytes | None:
    if text is None:
        return None
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a NUL, at which it would be cut short")
    return encoded


def listed(texts: Texts) -> list[Text]:
    """One text is a list of one, and not of its letters."""
    return [texts] if isinstance(texts, (str, bytes, os.PathLike)) else list(texts)


def strings(texts: Texts) -> Strings:
    items = [encode(text) for text in listed(texts)]
    return Strings((c_char_p * len(items))(*items), len(items))


def pairs(mapping: Mapping[str, Text | bytes | None]) -> Pairs:
    items = [Pair(encode(name), encode(value)) for name, value in mapping.items()]
    return Pairs((Pair * len(items))(*items), len(items))


def handles(items: list[Handle]) -> ctypes.Array[c_void_p]:
    """`items` must outlive the result."""
    return (c_void_p * len(items))(*(item.pointer for item in items))


def count(name: str, value: int | None) -> int:
    """None is the default, which the C API spells 0."""
    if value is not None and value < 1:
        raise ValueError(f"{name} must be at least 1, or None for the default")
    return value or 0
