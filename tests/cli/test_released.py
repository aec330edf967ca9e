"""What users stored with a release, and what their scripts read, must go on working."""
import json
import platform
import shutil

import pytest
from host_kernels import one_kernel
from jit import SCALE, results, set_writable
from workspace import REPO

# Made by asking the JIT for REQUEST, exporting it, and importing that into an empty cache.
FORMAT_1 = REPO / "tests/cli/data/format1"
REQUEST = [f"text={SCALE}", "soc=host", "D=FACTOR=7", "option=-Wl,-s,-z,noseparate-code", "get"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the stored kernel is for x86-64")
@pytest.mark.parametrize("way", ["imported", "named", "cached"])
def test_a_jit_kernel_of_format_1_is_served_with_no_compiler(ws, way):
    ws.env["CXX"] = "absent"
    assert results(ws, *REQUEST) == ["configuration"]
    if way == "imported":
        ws.kiln("cache", "import", FORMAT_1 / "kernels.kiln")
    if way == "cached":
        set_writable(shutil.copytree(FORMAT_1 / "cache", ws.cache, dirs_exist_ok=True), False)
    bundles = [f"bundle={FORMAT_1}/kernels.kiln"] if way == "named" else []
    assert results(ws, *bundles, *REQUEST) == ["21"]


def test_json_outputs_keep_their_keys(ws):
    def check(document, keys, **items):
        assert document["format"] == 1 and set(keys.split()) <= set(document)
        for name, item_keys in items.items():
            assert set(item_keys.split()) <= set(document[name][0])

    def printed(*command):
        return json.loads(ws.kiln(*command, "--json").stdout)

    one_kernel(ws)
    ws.kiln("build", "--report", "report.json")
    check(json.loads((ws.dir / "report.json").read_text()), "succeeded cancelled failures notices", binaries="kernel soc files",
          jobs="binary soc stage variant cached retry start_ms time_ms peak_memory")
    check(printed("plan"), "folder", binaries="kernel soc files", steps="command origins inputs outputs")
    check(printed("cache", "stats"), "size max_size entries hits misses uncacheable passed_through")
    check(printed("plugins"), "", plugins="name file interfaces fault")
