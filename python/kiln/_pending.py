"""Requests that kiln works on in the background, and the futures that stand for them."""

from __future__ import annotations

import atexit
import contextlib
import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from . import _native
from ._error import CompileError
from ._module import Module
from ._native import Handle, library
from ._session import POLL_MILLISECONDS, Session


class Pending:
    """One submitted request. It keeps its JIT alive, whose end would cancel it."""

    def __init__(self, jit: Handle, request: Handle, load: bool) -> None:
        self._jit = jit
        self.handle = _native.create("pending", library.kiln_jit_submit, jit, request, 0 if load else 1)
        _unfinished.add(self)

    def wait(self, milliseconds: int) -> bool:
        """Also puts it before the requests that nobody waits for."""
        return bool(library.kiln_pending_wait(self.handle, milliseconds))

    def cancel(self) -> None:
        library.kiln_pending_cancel(self.handle)

    def get(self) -> Module:
        module = _native.create("module", library.kiln_pending_get, self.handle)
        return Module(module, bool(library.kiln_module_cached(module)))


class ModuleFuture(Future):  # type: ignore[type-arg]
    """It never counts as running, so it can be cancelled until it is done.

    A thread that waits for it finishes it too, so that a callback may wait for another future.
    """

    def __init__(self, pending: Pending, session: Session) -> None:
        super().__init__()
        self._session = session
        # Whoever takes it out of the list finishes the future.
        self._unfinished = [pending]

    def cancel(self) -> bool:
        unfinished = self._unfinished[:]
        if not super().cancel():
            return False
        for pending in unfinished:
            pending.cancel()
            pending.wait(0)  # So that it leaves the queue now.
        return True

    def result(self, timeout: float | None = None) -> Any:
        return super().result(self._wait(timeout))

    def exception(self, timeout: float | None = None) -> BaseException | None:
        return super().exception(self._wait(timeout))

    def finish(self) -> None:
        try:
            pending = self._unfinished.pop()
        except IndexError:
            return
        if not self.set_running_or_notify_cancel():
            return
        try:
            self.set_result(pending.get())
        except CompileError as error:
            self.set_exception(error)

    def abandon(self) -> None:
        """In a forked child, where its lock may be held for ever and its callbacks are the parent's."""
        Future.__init__(self)
        self._unfinished = []
        self.set_exception(CompileError("the request was made before this process was forked; ask again", "cancelled"))

    def _wait(self, timeout: float | None) -> float | None:
        """Returns what is left of `timeout`."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        for pending in self._unfinished[:]:
            while not self.done():
                left = max(0.0, deadline - time.monotonic())
                if pending.wait(math.ceil(min(POLL_MILLISECONDS, 1000 * left))):
                    self._session.log_events()
                    self.finish()
                    return None
                if left == 0:
                    break
        return None if timeout is None else max(0.0, deadline - time.monotonic())


def _survive(action: Callable[[], None]) -> None:
    """Runs a user's callbacks or log handlers, whose exceptions must not end the thread that all futures need."""
    try:
        action()
    except BaseException:
        with contextlib.suppress(BaseException):
            logging.getLogger("kiln").exception("a callback raised an exception")


class Finisher:
    """Finishes futures on one thread, which exists only while there are some."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._futures: dict[ModuleFuture, Handle] = {}
        _finishers.add(self)

    def add(self, pending: Pending) -> Future[Module]:
        future = ModuleFuture(pending, self._session)
        if library.kiln_pending_wait_any(_native.handles([pending.handle]), 1, 0) == 0:
            self._session.log_events()
            future.finish()
            return future
        with self._lock:
            self._futures[future] = pending.handle
            if len(self._futures) == 1:
                threading.Thread(target=self._finish_all, name="kiln", daemon=True).start()
        return future

    def cancel_all(self) -> None:
        with self._lock:
            futures = list(self._futures)
        for future in futures:
            future.cancel()

    def start_over(self) -> None:
        """In a forked child."""
        inherited, self._futures, self._lock = self._futures, {}, threading.Lock()
        for future in inherited:
            future.abandon()

    def _finish_all(self) -> None:
        while True:
            with self._lock:
                futures, handles = list(self._futures), list(self._futures.values())
            ready = library.kiln_pending_wait_any(_native.handles(handles), len(handles), POLL_MILLISECONDS)
            _survive(self._session.log_events)
            if ready == len(futures):
                continue
            _survive(futures[ready].finish)
            with self._lock:
                del self._futures[futures[ready]]
                if not self._futures:
                    return


_unfinished: weakref.WeakSet[Pending] = weakref.WeakSet()
_finishers: weakref.WeakSet[Finisher] = weakref.WeakSet()


def _start_over() -> None:
    for finisher in list(_finishers):
        finisher.start_over()


@atexit.register
def _cancel_everything() -> None:
    """The tools would be killed in any case, but this way their temporary files go too."""
    unfinished = list(_unfinished)
    for pending in unfinished:
        pending.cancel()
    for pending in unfinished:
        pending.wait(5000)


os.register_at_fork(after_in_child=_start_over)
