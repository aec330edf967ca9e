"""The JIT."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from ctypes import byref
from typing import Any

from . import _native
from ._error import CompileError
from ._module import Module
from ._native import Handle, Text, Texts, library
from ._pending import Finisher, Pending
from ._request import Request, chosen_request
from ._session import POLL_MILLISECONDS, Session


class Jit:
    """Turns requests into modules: from memory, else from the cache, else by compiling.

    Any thread may use it, and so may a forked child. Its methods take a `Request` or that class's arguments. They
    release the GIL while they wait, and Ctrl-C cancels what they were waiting for.

    Args:
        cache_dir: The cache's folder. By default it is the one that `kiln build` uses.
        jobs: The most tools to run at once. By default there is one for each CPU.
        bundles: Files from `export` or `kiln cache export`, which serve their kernels with no compiler.
        env: Variables to set on top of this process's, such as CXX. None unsets one.
        folder: Where relative paths start. By default it is the working folder, as it is now.
        capacity: The most modules to keep in memory. The default is 1,024.
        time_limit: Seconds for each run of a tool. The default is 30 minutes.
    """

    def __init__(
        self,
        *,
        cache_dir: Text | None = None,
        jobs: int | None = None,
        bundles: Texts = (),
        env: Mapping[str, Text | None] | None = None,
        folder: Text | None = None,
        capacity: int | None = None,
        time_limit: int | None = None,
    ) -> None:
        self._session = Session(cache_dir, jobs, env)
        options = _native.JitOptions(
            folder=_native.encode(folder),
            capacity=_native.count("capacity", capacity),
            bundles=_native.strings(bundles),
            time_limit_seconds=_native.count("time_limit", time_limit),
        )
        self._handle: Handle | None
        self._handle = _native.create("jit", library.kiln_jit_create, self._session.handle, byref(options))
        self._finisher = Finisher(self._session)
        self._token = object()

    def load(self, request: Request | None = None, /, **fields: Any) -> Module:
        """Compiles if need be, and loads the library into this process. Raises `CompileError`."""
        request = chosen_request(request, fields)
        loaded, token = request._loaded, self._token
        if loaded is not None and loaded[0] is token:
            return loaded[1]
        module = self._wait(self._start(request, load=True))
        request._loaded = token, Module(module._handle, cached=True)
        return module

    def compile(self, request: Request | None = None, /, **fields: Any) -> Module:
        """As `load`, but loads nothing, so the result may be a binary for a device."""
        return self._wait(self._start(chosen_request(request, fields), load=False))

    def submit(self, request: Request | None = None, /, *, load: bool = True, **fields: Any) -> Future[Module]:
        """Starts a `load`, or with load=False a `compile`, and returns at once.

        It yields to the requests that someone waits for, until its own `result` is asked for. Cancelling the
        future ends its compiler.
        """
        return self._finisher.add(self._start(chosen_request(request, fields), load))

    def map(
        self, requests: Iterable[Request | Mapping[str, Any]], /, *, load: bool = True, **common: Any
    ) -> list[Module | CompileError]:
        """Works on the requests side by side, and returns each one's module or error, in order.

        An item is a `Request`, or a mapping of its arguments, which take the place of those in `common`.
        """
        chosen = [
            Request(**{**common, **item}) if isinstance(item, Mapping) else chosen_request(item, common)
            for item in requests
        ]
        batch: list[Pending] = []
        results: list[Module | CompileError] = []
        try:
            batch.extend(self._start(request, load) for request in chosen)
            for pending in batch:
                try:
                    results.append(self._wait(pending))
                except CompileError as error:
                    results.append(error)
        finally:
            for pending in batch:
                pending.cancel()
        return results

    def export(self, file: Text, requests: Iterable[Request | Mapping[str, Any]]) -> None:
        """Writes a bundle of these kernels alone, for `Jit(bundles=[file])` on a machine with no compiler."""
        chosen = [Request(**item) if isinstance(item, Mapping) else item for item in requests]
        # Here, where Ctrl-C is seen, so that the export itself finds them in memory.
        for result in self.map(chosen, load=False):
            if isinstance(result, CompileError):
                raise result
        handles = _native.handles([request._handle for request in chosen])
        _native.call(library.kiln_jit_export, self._open(), _native.encode(file), handles, len(handles))

    def refresh(self) -> None:
        """Makes the next request for each kernel look at the disk again, and so notice edits."""
        library.kiln_jit_refresh(self._open())
        self._token = object()

    def close(self) -> None:
        """Cancels the futures that are not done, and lets go of the modules in memory. Yours stay valid."""
        self._handle = None
        self._token = object()
        self._finisher.cancel_all()

    def __enter__(self) -> Jit:
        """Closes it at the end of a `with` block."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Handle:
        if self._handle is None:
            raise ValueError("the Jit is closed")
        return self._handle

    def _start(self, request: Request, load: bool) -> Pending:
        return Pending(self._open(), request._handle, load)

    def _wait(self, pending: Pending) -> Module:
        try:
            while not pending.wait(POLL_MILLISECONDS):
                self._session.log_events()
        except BaseException:
            pending.cancel()
            raise
        self._session.log_events()
        return pending.get()
