"""kiln runs what the vendor's driver was recorded running, and writes the same sidecars."""
import hashlib
import json
from pathlib import Path

import pytest
from ascend import binary_path, build, meaning, sidecar
from recorded import cases, expected_compile, link_line
from standin import Toolkit


@pytest.fixture(scope="module")
def toolkits(tmp_path_factory):
    return {release: Toolkit(tmp_path_factory.mktemp("cann"), release) for release in ("8.1", "8.5", "9.0", "9.1")}


@pytest.fixture
def toolkit(ws, toolkits, request):
    """One toolkit and one cache for all cases of a release, which saves most of their time."""
    kit = toolkits[request.param]
    ws.env.update(ASCEND_HOME_PATH=kit.root, KILN_CACHE_DIR=kit.root.with_suffix(".cache"))
    return kit


@pytest.mark.parametrize("case, toolkit", cases("recorded_commands.txt"), indirect=["toolkit"])
def test_commands(ws, toolkit, case):
    case.lay_out(ws, toolkit)
    result = ws.kiln("plan", "--json", "--soc", case.soc, status=None)
    if case.lines["refuses"]:
        assert result.returncode in (1, 2) and case.lines["refuses"][0] in result.stderr, result.stderr
        return
    assert result.returncode == 0, result.stderr
    assert ("warning" in result.stderr) == bool(case.lines["warns"]), result.stderr
    assert all(word in result.stderr for word in case.lines["warns"])

    steps = [step for step in json.loads(result.stdout)["steps"] if step.get("command")]
    if case.lines["ld"]:
        links = [step["command"] for step in steps if step["command"][0].endswith("/ld.lld")]
        assert list(map(link_line, links)) == case.lines["ld"]
    else:
        compiles = [step["command"] for step in steps if step["stage"] == "compile" and step["command"][-1].endswith(".o")]
        assert {Path(argv[0]).name for argv in compiles} == {case.keys.get("toolchain", "bisheng")}
        assert sorted(sorted(meaning(argv)) for argv in compiles) == sorted(map(expected_compile, case.lines["cc"]))


@pytest.mark.parametrize("case, toolkit", cases("recorded_sidecars.txt"), indirect=["toolkit"])
def test_sidecar(ws, toolkit, case):
    case.lay_out(ws, toolkit)
    build(ws, soc=case.soc)
    expected = {"binFileName": "AddCustom", "binFileSuffix": ".o", "kernelName": "AddCustom", "blockDim": -1,
                "memoryStamping": [], "opParaSize": 16, "parameters": [None] * 4, "supportSuperKernel": 1,
                "platformInfo": {"deterministicLevel": 0}, "workspace": {"num": 1, "size": [-1], "type": [0]},
                "sha256": hashlib.sha256(binary_path(ws, case.soc).read_bytes()).hexdigest(),
                **json.loads(case.lines["fields"][0])}
    if case.lines["kernel"]:
        expected.update(kernelList=[json.loads(line) for line in case.lines["kernel"]], compileInfo={})
    assert sidecar(ws, case.soc) == {name: value for name, value in expected.items() if value is not None}
