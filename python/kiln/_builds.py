"""Builds and plans a project, as the commands of the same names do."""

from __future__ import annotations

import dataclasses
import json
import threading
from collections.abc import Mapping
from ctypes import byref
from dataclasses import dataclass
from typing import Any

from . import _native
from ._error import CompileError
from ._native import Handle, Text, Texts, library
from ._session import POLL_MILLISECONDS, Session


@dataclass(frozen=True)
class Binary:
    """The files of one kernel for one chip, as absolute paths."""

    kernel: str
    soc: str
    files: list[str]


@dataclass(frozen=True)
class _StepName:
    binary: str
    soc: str
    stage: str
    variant: str


@dataclass(frozen=True)
class Job(_StepName):
    """One run of a tool, or the cached result that took its place. `retry` says what a retry changed."""

    cached: bool
    retry: str
    time_ms: int
    peak_memory: int


@dataclass(frozen=True)
class Failure(_StepName):
    """A step that failed. `kind` and `output` are as in `CompileError`, and `command` is a list of words."""

    kind: str
    message: str
    output: str
    command: list[str]


@dataclass(frozen=True)
class Report:
    """What a build did. `notices` holds each retry, and each warning that a profile marks as notable."""

    succeeded: bool
    binaries: list[Binary]
    jobs: list[Job]
    failures: list[Failure]
    notices: list[str]


@dataclass(frozen=True)
class Step(_StepName):
    """One step of a plan. `command` is empty for what kiln does itself."""

    command: list[str]
    inputs: list[str]
    outputs: list[str]


@dataclass(frozen=True)
class Plan:
    """What a build would do. The commands run in `folder`."""

    folder: str
    steps: list[Step]
    binaries: list[Binary]


def _each(kind: Any, items: list[dict[str, Any]]) -> list[Any]:
    return [kind(*(item[field.name] for field in dataclasses.fields(kind))) for item in items]


def _run(kind: str, function: Any, project: Text, request: _native.BuildRequest, session: Session) -> Any:
    """Calls `function` on another thread, so that this one can see Ctrl-C. Returns its result's JSON."""
    loaded = _native.create("project", library.kiln_project_load, _native.encode(project))
    cancellation = _native.create("cancellation", library.kiln_cancellation_create)
    request.cancellation = cancellation.pointer
    result = Handle(kind)
    errors: list[CompileError] = []
    done = threading.Event()

    def work(_: Handle) -> None:
        try:
            _native.call(function, session.handle, loaded, byref(request), byref(result.pointer))
        except CompileError as error:
            errors.append(error)
        finally:
            done.set()

    try:
        # The thread keeps the cancellation alive, as it may outlast this call.
        threading.Thread(target=work, args=[cancellation], name="kiln").start()
        while not done.wait(POLL_MILLISECONDS / 1000):
            session.log_events()
    except BaseException:
        library.kiln_cancellation_request(cancellation)
        raise
    session.log_events()
    if not result.pointer:
        raise errors[0]
    return json.loads(getattr(library, f"kiln_{kind}_json")(result))


def _request_of(
    socs: Texts, kernels: Texts, toolchain: str | None, output: Text, layout: str | None
) -> _native.BuildRequest:
    return _native.BuildRequest(
        socs=_native.strings(socs),
        kernels=_native.strings(kernels),
        toolchain=_native.encode(toolchain),
        output_dir=_native.encode(output),
        layout=_native.encode(layout),
    )


def build(
    project: Text = ".",
    *,
    socs: Texts = (),
    kernels: Texts = (),
    toolchain: str | None = None,
    output: Text = "kiln-out",
    layout: str | None = None,
    keep_going: bool = False,
    cache_dir: Text | None = None,
    jobs: int | None = None,
    env: Mapping[str, Text | None] | None = None,
) -> Report:
    """Builds a project, which is a kiln.yaml or its folder. The options are those of `kiln build` and of `Jit`.

    Raises `CompileError` for a bad project or request. What goes wrong after that is in the report.
    """
    request = _request_of(socs, kernels, toolchain, output, layout)
    request.keep_going = keep_going
    report = _run("report", library.kiln_session_build, project, request, Session(cache_dir, jobs, env))
    return Report(
        report["succeeded"],
        _each(Binary, report["binaries"]),
        _each(Job, report["jobs"]),
        _each(Failure, report["failures"]),
        report["notices"],
    )


def plan(
    project: Text = ".",
    *,
    socs: Texts = (),
    kernels: Texts = (),
    toolchain: str | None = None,
    output: Text = "kiln-out",
    layout: str | None = None,
    cache_dir: Text | None = None,
    jobs: int | None = None,
    env: Mapping[str, Text | None] | None = None,
) -> Plan:
    """Lists the steps that `build` would take, and leaves the output folder alone. Raises `CompileError`."""
    request = _request_of(socs, kernels, toolchain, output, layout)
    result = _run("plan", library.kiln_session_plan, project, request, Session(cache_dir, jobs, env))
    return Plan(result["folder"], _each(Step, result["steps"]), _each(Binary, result["binaries"]))
