"""What to compile."""

from __future__ import annotations

from collections.abc import Mapping
from ctypes import byref
from typing import TYPE_CHECKING, Any

from . import _native
from ._native import Text, Texts, library

if TYPE_CHECKING:
    from ._module import Module

_KERNEL_TYPES = ["cube", "vector", "mix_1_0", "mix_0_1", "mix_1_1", "mix_1_2"]


def _macro_text(value: object) -> str:
    if isinstance(value, str):
        return value
    # By their text, so that NumPy's booleans count too.
    return {"True": "1", "False": "0", "None": "1"}.get(str(value), str(value))


def _as_source(text: str) -> bytes:
    """Compilers read UTF-8, whatever the locale."""
    return text.encode(errors="surrogateescape")


class Request:
    """A source and how to compile it, hashed once. Keep one for a kernel that is asked for often.

    Relative paths start at the folder of the `Jit` that is given the request. It keeps the module that it last
    loaded, and it can be pickled.

    Args:
        soc: The chip in any spelling, "host" for this machine, or "auto" to ask the device.
        source: A file to compile.
        source_text: The code itself, in place of `source`.
        defines: Macros. True and False become 1 and 0, and None defines one as -D alone does.
        include_dirs: Folders in which headers are looked for.
        options: Words for the compiler and the linker, one in each item.
        exports: The functions and variables to export. By default, every extern "C" one is.
        libraries: Libraries to link, each a name such as "m" or a file.
        kernel_type: Which cores of an Ascend chip run it, such as "vector" or "mix_1_2".
        preset: The conventions of a kernel library, such as "catlass".
        toolchain: In place of the chip's own.
    """

    def __init__(
        self,
        *,
        soc: str,
        source: Text | None = None,
        source_text: str | None = None,
        defines: Mapping[str, object] | None = None,
        include_dirs: Texts = (),
        options: Texts = (),
        exports: Texts = (),
        libraries: Texts = (),
        kernel_type: str = "cube",
        preset: str | None = None,
        toolchain: str | None = None,
    ) -> None:
        if kernel_type.lower() not in _KERNEL_TYPES:
            raise ValueError(f"there is no kernel type {kernel_type!r}; use one of {', '.join(_KERNEL_TYPES)}")
        exported = _native.listed(exports) or ["*"]
        # One export is what C and C++ call the entry, and their bundles hold it under that name.
        entry = exported[0] if len(exported) == 1 and exported != ["*"] else None
        macros = {name: _macro_text(value) for name, value in (defines or {}).items()}
        self._fields: dict[str, Any] = {
            "soc": soc,
            "source": source,
            "source_text": source_text,
            "defines": macros,
            "include_dirs": _native.listed(include_dirs),
            "options": _native.listed(options),
            "exports": exported,
            "libraries": _native.listed(libraries),
            "kernel_type": kernel_type,
            "preset": preset,
            "toolchain": toolchain,
        }
        request = _native.JitRequest(
            source=_native.encode(source),
            source_text=None if source_text is None else _native.encode(_as_source(source_text)),
            soc=_native.encode(soc),
            entry=_native.encode(entry),
            defines=_native.pairs({name: _as_source(value) for name, value in macros.items()}),
            include_dirs=_native.strings(self._fields["include_dirs"]),
            options=_native.strings(self._fields["options"]),
            kernel_type=_KERNEL_TYPES.index(kernel_type.lower()),
            preset=_native.encode(preset),
            toolchain=_native.encode(toolchain),
            exports=_native.strings(exported if entry is None else ()),
            libraries=_native.strings(self._fields["libraries"]),
        )
        self._handle = _native.create("prepared_request", library.kiln_prepared_request_create, byref(request))
        # What a Jit last answered, and a token of that Jit as it was then.
        self._loaded: tuple[object, Module] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _request_of, (self._fields,)

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self._fields.items() if value)
        return f"kiln.Request({given})"


def _request_of(fields: Mapping[str, Any]) -> Request:
    return Request(**fields)


def chosen_request(request: Request | None, fields: Mapping[str, Any]) -> Request:
    """A method takes a request or its fields."""
    if request is None:
        return Request(**fields)
    if fields or not isinstance(request, Request):
        raise TypeError("give either one kiln.Request or its fields by name, such as source_text= and soc=")
    return request
