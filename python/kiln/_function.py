"""Calls a compiled function with arrays and tensors."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Sequence
from typing import Any

_NUMBER_KINDS = {**dict.fromkeys("fd", "float"), **dict.fromkeys("bhilq", "int"), **dict.fromkeys("BHILQ", "uint")}
_DTYPE_PREFIXES = ("float", "bfloat", "int", "uint", "complex", "bool")


def _dtype_of(ctype: Any) -> str:
    """Such as "float32", or "" for a type that is no plain number."""
    if ctype is ctypes.c_bool:
        return "bool"
    kind = _NUMBER_KINDS.get(getattr(ctype, "_type_", ""))
    return f"{kind}{8 * ctypes.sizeof(ctype)}" if kind else ""


def _address_of(value: Any) -> int | None:
    """None for what is neither a tensor nor an array."""
    if hasattr(value, "data_ptr"):
        address, is_dense = value.data_ptr(), not hasattr(value, "is_contiguous") or value.is_contiguous()
    elif (interface := getattr(value, "__array_interface__", None)) is not None:
        if not hasattr(value, "__len__"):
            raise TypeError("it is a scalar, and not an array")
        address, is_dense = interface["data"][0], interface.get("strides") is None
    else:
        return None
    if not is_dense:
        raise ValueError("it is not contiguous in C order; copy it, or pass its address if strides are meant")
    return int(address)


def _pointer_converter(ctype: Any) -> Callable[[Any], Any]:
    wanted = _dtype_of(ctype._type_) if ctype is not ctypes.c_void_p else ""

    def convert(value: Any) -> Any:
        address = value if isinstance(value, int) else _address_of(value)
        if address is None:
            return value
        if not 0 <= address < 1 << 8 * ctypes.sizeof(ctypes.c_void_p):
            raise ValueError(f"{address} does not fit in a pointer")
        given = str(getattr(value, "dtype", "")).rpartition(".")[2] if wanted else ""
        # Another framework may spell the same dtype otherwise.
        if given not in (wanted, "") and (hasattr(value, "__array_interface__") or given.startswith(_DTYPE_PREFIXES)):
            raise TypeError(f"it holds {given}, but the parameter points to {wanted}; c_void_p takes any")
        return address if ctype is ctypes.c_void_p else ctypes.cast(address, ctype)

    return convert


def _integer_converter(ctype: Any) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, ctype):
            return value
        number = operator.index(value)
        # ctypes would keep the low bits.
        if ctype(number).value != number:
            raise ValueError(f"{number} does not fit in {_dtype_of(ctype)}")
        return number

    return convert


def _converter(ctype: Any) -> Callable[[Any], Any]:
    if ctype is ctypes.c_void_p or (isinstance(ctype, type) and issubclass(ctype, ctypes._Pointer)):
        return _pointer_converter(ctype)
    return _integer_converter(ctype) if "int" in _dtype_of(ctype) else lambda value: value


class Function:
    """A function of a `Module`, which it keeps loaded. The GIL is released during a call.

    A pointer parameter takes a contiguous NumPy array, anything with `data_ptr()`, an address, or what ctypes takes.

    Attributes:
        name: The exported name.
        address: Where its code is.
    """

    def __init__(self, name: str, address: int, argtypes: Sequence[Any], restype: Any, owner: object) -> None:
        self.name = name
        self.address = address
        self._owner = owner
        self._call = ctypes.CFUNCTYPE(restype, *argtypes)(address)
        self._converters = [_converter(ctype) for ctype in argtypes]

    def __call__(self, *arguments: Any) -> Any:
        """Raises TypeError or ValueError, before the call, for an argument that the function would misread."""
        if len(arguments) != len(self._converters):
            raise TypeError(f"{self.name} takes {len(self._converters)} arguments, but was given {len(arguments)}")
        converted: list[Any] = []
        try:
            for convert, value in zip(self._converters, arguments):
                converted.append(convert(value))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"argument {len(converted) + 1} of {self.name}: {error}") from None
        return self._call(*converted)
