"""The program with plugins of other versions. tests/compat calls each function of the same plugin."""
import hashlib
import json

import pytest
from workspace import BUILD, REPO

KEPT = REPO / "tests/compat/v1"
INTERFACES = ["ToolchainPlugin", "DeviceProbe", "ProjectImporter", "RemoteStorage", "RemoteCodec", "RuntimePlugin",
              "PackagePlugin"]


def listed(ws, name, **options):
    return next(p for p in json.loads(ws.kiln("plugins", "--json", **options).stdout)["plugins"] if p["name"] == name)


def test_the_kept_headers_and_sdk_are_the_released_ones():
    files = sorted(file.relative_to(KEPT).as_posix() for file in KEPT.rglob("*") if file.is_file())
    digest = hashlib.sha256(b"".join(name.encode() + b"\0" + (KEPT / name).read_bytes() for name in files))
    assert digest.hexdigest() == "80ebd3ceb94c3fa33c9f64424c1ab015edb79405e1718634a0f27169e273b49f", \
        "tests/compat/v1 stands for plugins that are already built: restore it, and leave this digest alone"


def test_each_interface_of_version_1_loads(ws):
    assert listed(ws, "v1", KILN_PLUGIN_PATH=BUILD / "tests/compat")["interfaces"] == INTERFACES


def test_a_toolchain_of_version_1_builds(ws):
    ws.env.update(KILN_PLUGIN_PATH=str(BUILD / "tests/compat"), KILN_PROFILE_PATH=str(ws.dir / "profiles"))
    ws.write("profiles/socs/old.yaml", "{format: 1, name: old, toolchain: v1}")
    ws.write("profiles/toolchains/v1.yaml", """
format: 1
conditions: {mode: [joined]}
flags:
  compile:
    - {add: [join.sh, "${word}-for-${soc}"], when: {mode: joined}}
""")
    ws.write("join.sh", '(cat "$2" "$3"; echo "$1") > "$4"')
    ws.write("k.src", "source\n")
    ws.project({"name": "k", "source": "k.src", "depth": 2}, socs=["old"])
    assert "a warning of version 1" in ws.kiln("build", "--layout", "indexed").stderr
    assert (ws.out / "old/k.txt").read_text() == "written\ngenerated\nsource\nedited-for-old\ncontinued\n"
    assert (ws.out / "index.txt").read_text() == "indexed"

    ws.project({"name": "k", "source": "k.src", "depth": "deep"}, socs=["old"])
    assert "kiln.yaml:9:13: error: expected a whole number" in ws.kiln("build", status=2).stderr


def test_an_importer_of_version_1_drafts(ws):
    ws.env.update(KILN_PLUGIN_PATH=str(BUILD / "tests/compat"), KILN_PROFILE_PATH=str(ws.dir / "profiles"))
    ws.write("profiles/names.yaml", "{format: 1, project_importers: [v1]}")
    assert ws.kiln("init").stdout == "wrote kiln.yaml with 2 kernels; see its 3 TODO comments\n"
    assert (ws.dir / "kiln.yaml").read_text() == "kernels: []"


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_plugin_of_a_later_version_asks_for_a_later_kiln(ws, interface):
    ws.write("new.c", f"struct {{ int version, size; void* create; }} kiln_{interface} = {{1000}};")
    ws.run("cc", "-shared", "-fPIC", "new.c", "-o", "kiln-new.so")
    fault = listed(ws, "new", status=1, KILN_PLUGIN_PATH=".")["fault"]
    assert f"version 1000 of {interface}" in fault and "upgrade kiln" in fault
