"""A cache, job slots and an environment, with the messages that come from them."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from ctypes import byref

from . import _native
from ._native import Text, library

#: No wait is longer than this, so that Python can see a signal.
POLL_MILLISECONDS = 20

_logger = logging.getLogger("kiln")
# By kiln_event_kind: note, warning, output, started, finished, cached.
_LEVELS = [logging.INFO, logging.WARNING, logging.WARNING, logging.DEBUG, logging.DEBUG, logging.DEBUG]
_WORDS = {4: "done", 5: "cached"}


class Session:
    """kiln's threads never call into Python. Their events wait in a queue until a Python thread logs them."""

    def __init__(self, cache_dir: Text | None, jobs: int | None, env: Mapping[str, Text | None] | None) -> None:
        options = _native.SessionOptions(
            cache_dir=_native.encode(cache_dir),
            jobs=_native.count("jobs", jobs),
            environment=_native.pairs(env or {}),
            queue_events=1,
        )
        self.handle = _native.create("session", library.kiln_session_create, byref(options))

    def log_events(self) -> None:
        while event := library.kiln_session_next_event(self.handle):
            kind, step, text = event.contents.kind, event.contents.step, event.contents.text
            library.kiln_event_free(event)
            message = _native.decode(text).rstrip() or _WORDS.get(kind, "")
            _logger.log(_LEVELS[kind], "%s%s", _native.decode(step) + ": " if step else "", message)
