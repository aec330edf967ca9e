"""The example of a vendor's plugin, built against nothing but an install of kiln."""
import json
import shutil
import struct

import pytest
from installed import install
from workspace import REPO, Workspace

EXAMPLE = REPO / "examples/nvcc_plugin"
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
needs_nvcc = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
EM_CUDA, FATBIN_MAGIC = 190, 0xBA55ED50


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    vendor = Workspace(tmp_path_factory.mktemp("vendor"))
    prefix = install(vendor.root)
    shutil.copytree(EXAMPLE, vendor.dir, dirs_exist_ok=True)
    vendor.run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_INSTALL_PREFIX={prefix}",
               "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    vendor.run("ninja", "-Cbuild", "install")
    return prefix / "bin/kiln"


def test_plugins_lists_it_beside_a_broken_one(ws, kiln):
    assert ["nvcc", "ToolchainPlugin"] in [line.split()[:2] for line in ws.run(kiln, "plugins").stdout.splitlines()]
    ws.write("old.c", "struct { int version, size; void* create; } kiln_ToolchainPlugin = {999};")
    ws.run("cc", "-shared", "-fPIC", "old.c", "-o", "kiln-old.so")
    ws.run("cc", "-shared", "-fPIC", "-Dkiln_ToolchainPlugin=other", "old.c", "-o", "kiln-empty.so")
    plugins = json.loads(ws.run(kiln, "plugins", "--json", status=1, KILN_PLUGIN_PATH=".").stdout)["plugins"]
    faults = {plugin["name"]: plugin["fault"] for plugin in plugins if plugin["fault"]}
    assert faults.keys() == {"old", "empty"}
    assert "built for version 999" in faults["old"] and "KILN_PLUGIN" in faults["empty"]


def test_without_nvcc_it_says_so(ws, kiln):
    assert "cannot find no-nvcc" in ws.run(kiln, "doctor", "--soc", "A100", status=1, CUDACXX="no-nvcc").stdout


def build(ws, kiln, *args, **options):
    ws.run(kiln, "build", "--report", ws.root / "report.json", *args, CUDACXX=NVCC, **options)
    return json.loads((ws.root / "report.json").read_text())


@needs_nvcc
def test_real_cubins_with_retries_and_caching(ws, kiln):
    shutil.copytree(EXAMPLE / "kernels", ws.dir, dirs_exist_ok=True)
    jobs = build(ws, kiln, "-j2")["jobs"]
    retried = [job for job in jobs if job["retry"]]
    assert [(job["soc"], job["variant"]) for job in retried] == [("sm_80", "key 80"), ("sm_90", "key 80")]
    assert "added -maxrregcount=128" in retried[0]["retry"]
    cubins = [(ws.out / soc / "Reverse.cubin").read_bytes() for soc in ("sm_80", "sm_90")]
    assert cubins[0] != cubins[1]
    for soc, cubin in zip(("sm_80", "sm_90"), cubins):
        assert struct.unpack_from("<H", cubin, 18) == (EM_CUDA,)
        assert b".text.Reverse_8\0" in cubin and b".text.Reverse_80\0" in cubin
        fatbin = (ws.out / soc / "Reverse.fatbin").read_bytes()
        assert struct.unpack_from("<I", fatbin) == (FATBIN_MAGIC,) and cubin in fatbin
    assert {job["cached"] for job in build(ws, kiln)["jobs"]} == {True}


@needs_nvcc
def test_a_header_edit_recompiles_and_a_typo_is_not_retried(ws, kiln):
    ws.write("k.cu", '#include "value.h"\nextern "C" __global__ void k(int* out) { *out = max(PAIR) + kValue; }\n')
    ws.write("value.h", "constexpr int kValue = 1;\n")
    ws.project({"name": "K", "source": "k.cu", "defines": {"PAIR": "1,2"}}, socs=["H100"])
    assert build(ws, kiln)["succeeded"]
    ws.write("value.h", "constexpr int kValu = 1;\n")
    [failure] = build(ws, kiln, status=1)["failures"]
    assert failure["kind"] == "source" and "kValue" in failure["message"] and "retries" not in failure["message"]
