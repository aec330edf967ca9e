"""kiln runs what the vendor's driver was recorded running, and writes the same sidecars."""
import hashlib
import json

import pytest
from ascend import binary_path, sidecar
from recorded import cases, check_commands


@pytest.mark.parametrize("case, toolkit", cases("recorded_commands.txt"), indirect=["toolkit"])
def test_commands(ws, toolkit, case):
    check_commands(case, ws, toolkit)


@pytest.mark.parametrize("case, toolkit", cases("recorded_sidecars.txt"), indirect=["toolkit"])
def test_sidecar(ws, toolkit, case):
    case.build(ws, toolkit)
    expected = {"binFileName": "AddCustom", "binFileSuffix": ".o", "kernelName": "AddCustom", "blockDim": -1,
                "memoryStamping": [], "opParaSize": 16, "parameters": [None] * 4, "supportSuperKernel": 1,
                "platformInfo": {"deterministicLevel": 0}, "workspace": {"num": 1, "size": [-1], "type": [0]},
                "sha256": hashlib.sha256(binary_path(ws, case.soc).read_bytes()).hexdigest(),
                **json.loads(case.lines["fields"][0])}
    if case.lines["kernel"]:
        expected.update(kernelList=[json.loads(line) for line in case.lines["kernel"]], compileInfo={})
    assert sidecar(ws, case.soc) == expected
