"""Runs an operator's script with stand-ins for the vendor's modules, and records what it asks compile_op for.

Usage: run_script.py REQUEST.json ANSWER.json SCRIPT FOLDER
"""
from __future__ import annotations

import collections
import functools
import importlib.machinery
import json
import os
import re
import shutil
import sys
import types

TYPE_CHECKING = False  # Importing typing would cost each run several milliseconds.
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator, NoReturn

VENDOR_PACKAGES = ("tbe", "te", "impl", "asc_op_compile_base")
INFERRED_CHANNEL = -1

OpInfo = collections.namedtuple(
    "OpInfo",
    "kernel_name op_type inputs outputs attrs impl_mode origin_inputs origin_outputs param_type_dynamic mc2_ctx "
    "param_type_list init_value_list output_shape_depend_on_compute")
OpInfo.__new__.__defaults__ = (None,) * len(OpInfo._fields)


class NotUnderstood(BaseException):
    """It is no Exception, so that a script's own handlers let it pass."""


class Surroundings:
    """Notes what is read of the environment, which watching the process cannot show."""

    def __init__(self) -> None:
        self.variables: dict[str, str | None] = {}
        self.programs: dict[str, str | None] = {}
        self.reads_all = not hasattr(sys, "addaudithook")

    def observe(self) -> None:
        seen, plain, which = self, dict(os.environ), shutil.which

        class Observed(os._Environ):  # type: ignore[type-arg]
            def __getitem__(self, name: str) -> str:
                seen.variables[name] = plain.get(name)
                return plain[name]

            def __iter__(self) -> Iterator[str]:
                seen.reads_all = True
                return iter(plain)

            def __setitem__(self, name: str, value: str = "") -> None:
                raise NotUnderstood(f"the script changes the variable {name}")

            __delitem__ = __setitem__

        def find_program(name: str, mode: int = os.F_OK | os.X_OK, path: str | None = None) -> str | None:
            if name in ("opc", "asc_opc"):
                raise NotUnderstood(f"the script looks for the toolkit around {name}; set ASCEND_HOME_PATH")
            found = which(name, mode, path or plain.get("PATH"))
            if path is None:
                seen.programs[name] = found
            return found

        def audit(event: str, _: tuple[Any, ...]) -> None:
            seen.reads_all |= event.startswith(("subprocess.", "os.system", "os.fork", "os.posix_spawn", "os.spawn"))

        class ObservedBytes(os._Environ):  # type: ignore[type-arg]
            def __getitem__(self, name: bytes) -> bytes:
                return os.fsencode(os.environ[os.fsdecode(name)])

            def __iter__(self) -> Iterator[bytes]:
                return map(os.fsencode, os.environ)

            def __setitem__(self, name: bytes, value: bytes = b"") -> None:
                del os.environ[os.fsdecode(name)]

            __delitem__ = __setitem__

        os.environ.__class__ = Observed
        os.environb.__class__ = ObservedBytes
        setattr(shutil, "which", find_program)
        if not self.reads_all:
            sys.addaudithook(audit)


class Driver:
    """The vendor's functions that generated scripts use. Each public method stands in for its namesake."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._specs = {"SOC_VERSION": request["soc"], "FULL_SOC_VERSION": request["soc"],
                       "SHORT_SOC_VERSION": request["short_soc"]}
        self._settings = {"enable_op_prebuild": False}
        self._calls: list[dict[str, Any]] = []

    def _record(self, deterministic: bool, run: Callable[[], object]) -> dict[str, Any]:
        self._settings["enable_deterministic_mode"] = deterministic
        self._calls = []
        run()
        if len(self._calls) != 1:
            raise NotUnderstood(f"the script calls compile_op {len(self._calls)} times")
        return self._calls[0]

    def get_soc_spec(self, key: str) -> object:
        return self._specs[key] if key in self._specs else refuse(f"get_soc_spec({key!r})")

    def get_current_build_config(self, key: str) -> object:
        return self._settings[key] if key in self._settings else refuse(f"get_current_build_config({key!r})")

    def get_code_channel(self, *_: object) -> int:
        return INFERRED_CHANNEL

    def print_compile_log(self, *_: object) -> None:
        pass

    def register_operator(self, *_: object, **__: object) -> Callable[[object], object]:
        return lambda function: function

    register_param_generalization = register_operator

    def check_op_params(self, *kinds: str) -> Callable[[Any], object]:
        def decorate(function: Any) -> object:
            @functools.wraps(function)
            def checked(*values: Any, **keywords: object) -> object:
                for name, kind, value in zip(function.__code__.co_varnames, kinds, values):
                    if kind.endswith(("_INPUT", "_OUTPUT")):
                        name_operand(name, kind, value)
                return function(*values, **keywords)
            return checked
        return decorate

    def compile_op(self, cce_file: str, origin_func_name: str, op_info: OpInfo,
                   compile_options: list[str] | None = None, code_channel: int = INFERRED_CHANNEL,
                   op_compile_option: str = "{}", extend_options: dict[str, object] | None = None) -> None:
        if code_channel != INFERRED_CHANNEL:
            raise NotUnderstood("the script chooses a code channel itself")
        for name in set(extend_options or {}) - {"valueDepend"}:  # That one matters only to static shapes.
            raise NotUnderstood(f"the script passes compile_op the setting '{name}'")
        call = dict(op_info._asdict(), source=os.fspath(cce_file), entry=origin_func_name,
                    options=compile_options or [], settings=json.loads(op_compile_option))
        self._calls.append(json.loads(json.dumps(call)))


def refuse(what: str) -> NoReturn:
    raise NotUnderstood(f"the script uses {what}, which kiln does not stand in for")


def name_operand(name: str, kind: str, value: Any) -> None:
    if value is None and kind.startswith("OPTION"):
        return
    if not value or isinstance(value, list) != kind.startswith("DYNAMIC"):
        raise NotUnderstood(f"the parameter file gives '{name}' no value that fits {kind}")
    for tensor in value if isinstance(value, list) else [value]:
        tensor.setdefault("param_name", name)


def stand_in_for_vendor(driver: Driver) -> None:
    known = {name: getattr(driver, name) for name in dir(driver) if not name.startswith("_")}
    known["OpInfo"] = OpInfo

    class StandIn(types.ModuleType):
        """Any of the vendor's modules or objects. A script may import what is unknown, but not use it."""

        def __getattr__(self, name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            if re.fullmatch(r"(REQUIRED|OPTION|DYNAMIC)_(INPUT|OUTPUT|ATTR_\w+)|KERNEL_NAME", name):
                return name
            return known[name] if name in known else StandIn(f"{self.__name__}.{name}")

        def __setattr__(self, name: str, value: object) -> None:
            if name.startswith("__"):
                super().__setattr__(name, value)
            elif not isinstance(value, StandIn):
                raise NotUnderstood(f"the script changes {self.__name__}.{name}")

        def __call__(self, *_: object, **__: object) -> NoReturn:
            refuse(self.__name__)

        __bool__ = __str__ = __format__ = __iter__ = __eq__ = __ne__ = __hash__ = __call__

    class Importer:
        def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
            if name.partition(".")[0] not in VENDOR_PACKAGES:
                return None
            return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

        def create_module(self, spec: importlib.machinery.ModuleSpec) -> StandIn:
            return StandIn(spec.name)

        def exec_module(self, _: StandIn) -> None:
            pass

    sys.meta_path.insert(0, Importer())
    sys.modules["regex"] = re


def find_definition(op_type: str, short_soc: str) -> dict[str, Any]:
    """The operator's entry in the first operator information file that has one."""
    opp = os.environ.get("ASCEND_OPP_PATH", "")
    folders = [folder.strip() for folder in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")]
    if opp and os.path.isfile(f"{opp}/vendors/config.ini"):
        with open(f"{opp}/vendors/config.ini", encoding="utf-8") as config:
            lists = [line.partition("=")[2] for line in config if "load_priority" in line]
        folders += [f"{opp}/vendors/{name.strip()}" for names in lists[-1:] for name in names.split(",")]
    for folder in filter(None, [*folders, opp and f"{opp}/built-in"]):
        try:
            with open(f"{folder}/op_impl/ai_core/tbe/config/{short_soc}/aic-{short_soc}-ops-info.json", "rb") as file:
                definition: dict[str, Any] = json.load(file)[op_type]
            return definition
        except (OSError, ValueError, KeyError):
            continue
    return {}


def mark_optional_operands(entry: dict[str, Any], definition: dict[str, Any]) -> None:
    for side in ("input", "output"):
        count = sum(1 for key in definition if re.fullmatch(side + r"\d+", key))
        if count != len(entry[side + "s"]):
            raise NotUnderstood(f"the operator information file declares another number of {side}s")
        for index, operand in enumerate(entry[side + "s"]):
            if operand is not None and definition[f"{side}{index}"].get("paramType") == "optional":
                operand["paramType"] = "optional"


def attributes_of(entry: dict[str, Any], definition: dict[str, Any]) -> list[dict[str, Any]]:
    """In the definition's order, if there is a definition."""
    given: list[dict[str, Any]] = entry.get("attrs") or []
    if not given or not definition:
        return given
    by_name = {attribute["name"]: attribute for attribute in given}
    names = [name for name in definition.get("attr", {}).get("list", "").split(",") if name]
    for name in set(names) - set(by_name):
        raise NotUnderstood(f"the parameter file lacks the attribute '{name}' of the operator information file")
    return [by_name[name] for name in names]


def argument_for(operand: Any) -> Any:
    if operand is None or isinstance(operand, list):
        return operand and [argument_for(tensor) for tensor in operand]
    shape = operand["shape"] or [1]
    sizes: list[Any] = [(0, None)] if -2 in shape else [[size, size] if size > 0 else [1, None] for size in shape]
    return dict(shape=list(shape), ori_shape=list(shape), format=operand["format"], ori_format=operand["format"],
                dtype=operand["dtype"], range=sizes)


def default_impl_mode(function: Any) -> str | None:
    """None if the function takes no mode."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = function.__code__
    names = code.co_varnames[:code.co_argcount + code.co_kwonlyargcount]
    defaults = dict(zip(reversed(names[:code.co_argcount]), reversed(function.__defaults__ or ())))
    return {**defaults, **(function.__kwdefaults__ or {})}.get("impl_mode") or "" if "impl_mode" in names else None


def run(request: dict[str, Any], script: str) -> dict[str, Any]:
    with open(script, "rb") as file:
        text = file.read()
    if not re.search(b"ascendc|tikcfw", text):
        raise NotUnderstood("the script is a TBE operator, not an Ascend C one")
    driver = Driver(request)
    stand_in_for_vendor(driver)
    module: dict[str, Any] = {"__name__": os.path.splitext(os.path.basename(script))[0], "__file__": script}
    exec(compile(text, script, "exec", dont_inherit=True), module)
    if request["main_func"] not in module:
        raise NotUnderstood(f"the script has no function '{request['main_func']}'")
    function = module[request["main_func"]]
    default_mode = default_impl_mode(function)
    keywords = {} if default_mode is None or request["impl_mode"] is None else {"impl_mode": request["impl_mode"]}

    definition = find_definition(request["op_type"], request["short_soc"].lower())
    if definition and request["marks_optional_operands"]:
        mark_optional_operands(request["entries"][0], definition)
    entries = []
    for entry in request["entries"]:
        attributes = attributes_of(entry, definition)

        def call() -> None:
            function(*map(argument_for, entry["inputs"] + entry["outputs"]), *(a["value"] for a in attributes),
                     entry["bin_filename"], **keywords)

        calls = {mode: driver._record(mode == "true", call) for mode in request["deterministic"]}
        entries.append(dict(entry=entry, attrs=attributes, calls=calls))
    return dict(entries=entries, default_impl_mode=default_mode or "",
                core_type=definition.get("coreType", {}).get("value", ""),
                vector_core=str(definition.get("enableVectorCore", {}).get("flag")).lower() == "true")


def main() -> None:
    request_file, answer_file, script, folder = sys.argv[1:]
    with open(request_file, "rb") as file:
        request = json.load(file)
    seen = Surroundings()
    seen.observe()
    with open(answer_file, "w", encoding="ascii") as answer_stream:
        try:
            answer = run(request, script)
            if os.getcwd() != folder:
                raise NotUnderstood("the script changes the working folder")
        except NotUnderstood as reason:
            answer = dict(refused=str(reason))
        except (Exception, SystemExit) as error:
            answer = dict(refused=f"the script raised {type(error).__name__}: {error}")
        json.dump({**answer, **vars(seen)}, answer_stream)


if __name__ == "__main__":
    main()
