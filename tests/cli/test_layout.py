"""Includes point one way, as docs/architecture.md lists them, and the core knows no vendor."""
import re

import pytest
from workspace import REPO

READERS = ["project", "profile", "plugin"]
CORE = {
    "support": [], "gnu": ["support"], "cache": ["gnu"], "run": ["gnu"], "watch": ["support"],
    "exec": ["cache", "run", "watch"], "pch": ["exec"],
    **{name: ["cache", "run"] for name in READERS},
    "pipeline": ["exec", *READERS], "engine": ["pipeline", "pch"],
    **{name: ["engine"] for name in ["jit", "ops", "doctor", "launcher", "front_end", "wrap"]},
    "c": ["engine", "ops"],
}
PLUGINS = {
    "util": [], "tensor": ["util"], "cann": ["tensor"], "host": ["tensor"], "storage": ["util"],
    **{name: ["cann"] for name in ["bisheng", "ccec", "cpu_debug"]}, "ascend": ["bisheng"],
}


def sources(folder):
    found = [path for path in (REPO / folder).rglob("*") if path.suffix in (".h", ".cpp", ".c")]
    assert found, folder
    return found


def reach(layers, name):
    return {name}.union(*(reach(layers, below) for below in layers[name]))


def stray_includes(folder, layers, name):
    return [f"{path.relative_to(REPO)} includes {other}/" for path in sources(folder)
            for other in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
            if other in {**CORE, **PLUGINS, "cli": []} and other not in reach(layers, name)]


@pytest.mark.parametrize("name", sorted(path.name for path in (REPO / "core/src").iterdir()))
def test_a_core_folder_includes_only_those_below_it(name):
    assert stray_includes(f"core/src/{name}", CORE, name) == []


@pytest.mark.parametrize("folder", sorted(str(path.relative_to(REPO)) for pattern in ("plugins/*/", "plugins/lib/*/")
                                          for path in REPO.glob(pattern) if path.is_dir() and path.name != "lib"))
def test_a_plugin_includes_only_the_sdk_and_its_libraries(folder):
    assert stray_includes(folder, PLUGINS, folder.rsplit("/", 1)[1]) == []


def files_that_match(pattern, *folders):
    return [path.name for folder in folders for path in sources(folder) if re.search(pattern, path.read_text(), re.I)]


def test_the_core_names_no_vendor():
    assert files_that_match(r"ascend|bisheng|\bcann\b|\bcce|-cce-|dav-[cm]|hccl|\bacl|\bnpu", "core/src") == []


def test_only_the_file_layer_uses_a_filesystem_library():
    assert files_that_match(r"#include <(boost/)?filesystem", "core/src", "core/cli") == ["filesystem.cpp"]
