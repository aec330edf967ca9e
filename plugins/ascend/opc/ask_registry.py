"""Loads the host's tiling libraries as the vendor's driver does, and asks their registry for an operator's structs.

Usage: ask_registry.py REQUEST.json ANSWER.json SCRIPT
"""
from __future__ import annotations

import ctypes
import glob
import json
import os
import sys

TYPE_CHECKING = False  # Importing typing would cost each run several milliseconds.
if TYPE_CHECKING:
    from typing import Any

TILING_LIBRARY = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"
STRUCT_FIELD = 2


def own_libraries(script: str, op_type: str, entry: str) -> list[str]:
    """Beside the script, while the operator is being built or once it is installed."""
    folder, name = os.path.split(script)
    places = {f"{entry}.py": "../../op_tiling/liboptiling.so", f"{op_type}.py": f"../customize/{TILING_LIBRARY}"}
    return [os.path.join(folder, places[name])] if name in places else []


def installed_libraries() -> list[str]:
    opp = os.environ.get("ASCEND_OPP_PATH", "/usr/local/Ascend/cann/opp")
    vendors = [folder.strip() for folder in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")]
    if os.path.exists(f"{opp}/vendors/config.ini"):
        with open(f"{opp}/vendors/config.ini", encoding="utf-8") as config:
            vendors += [f"{opp}/vendors/{name.strip()}" for name in config.readline().partition("=")[2].split(",")]
    libraries = [os.path.join(vendor, TILING_LIBRARY) for vendor in vendors if vendor]

    machine = os.uname().machine
    other_machine = "aarch64" if "x86" in machine else "x86_64"
    tbe = opp + ("/built-in/op_impl" if os.path.exists(f"{opp}/vendors") else "/op_impl/built-in") + "/ai_core/tbe"
    hosts = glob.glob(glob.escape(tbe) + "/op_host/**/*.so", recursive=True)
    libraries += sorted((host for host in hosts if other_machine not in host[len(tbe):]),
                        key=lambda host: host.endswith("/libophost_legacy.so"))
    master = f"{tbe}/op_tiling/lib/linux/{machine}/libopmaster"
    runtime = f"{master}_rt.so" if os.path.exists(f"{master}_rt.so") else f"{master}_rt2.0.so"
    return list(dict.fromkeys([*libraries, f"{master}_ct.so", runtime]))


def load(libraries: list[str]) -> None:
    for path in filter(os.path.exists, libraries):
        ctypes.CDLL(path).TbeLoadSoAndSaveToRegistry(os.fsencode(path))


def layout_of(name: str) -> Any:
    """None if nothing is registered under the name."""
    buffer = ctypes.create_string_buffer(64 * 1024)
    ask = ctypes.CDLL("libregister.so").AscendCPyInterfaceGetTilingDefInfo
    return json.loads(buffer.value) if ask(name.encode(), buffer, ctypes.c_size_t(len(buffer))) else None


def add_struct(layout: Any, structs: dict[str, Any]) -> None:
    """After those that are nested in it. The toolkit's headers define those that are registered as OpApi."""
    for field in layout["fields"]:
        name = field.get("structType")
        if int(field["classType"]) != STRUCT_FIELD or name in structs or layout_of(f"{name}OpApi"):
            continue
        nested = layout_of(f"{name}Op")
        if nested is None:
            raise LookupError(f"the nested struct {name} is not registered")
        add_struct(nested, structs)
    structs.setdefault(layout["class_name"], layout)


def ask(request: dict[str, Any], script: str) -> dict[str, Any]:
    op_type = request["op_type"]
    load(own_libraries(script, op_type, request["entry"]))
    if layout_of(op_type) is None:
        load(installed_libraries())
    default = layout_of(op_type)
    if default is None:
        return dict(structs=[])
    own = {key: layout for key in request["keys"] for layout in [layout_of(f"{op_type}_{key}")] if layout}
    structs: dict[str, Any] = {}
    for layout in (default, *own.values()):
        add_struct(layout, structs)
    return dict(structs=list(structs.values()), default=default, keys=own)


def main() -> None:
    request_file, answer_file, script = sys.argv[1:]
    with open(request_file, "rb") as file:
        request = json.load(file)
    try:
        answer = ask(request, script)
    except (OSError, AttributeError, LookupError, ValueError) as error:
        answer = dict(refused=f"cannot ask the host's libraries for the tiling struct: {error}")
    with open(answer_file, "w", encoding="ascii") as stream:
        json.dump(answer, stream)


if __name__ == "__main__":
    main()
