"""What each spelling of an Ascend chip means, typed or reported by npu-smi."""
import json
import os
import sys

import pytest
from ascend import add_custom, binary_path, build, value_of

SPELLINGS = {
    "Ascend910B": "Ascend910B1, ascend910b1, ASCEND910B1, 910B3, 910b4, Ascend 910B3, Ascend910B2C, Ascend910B4-1, "
                  "ascend910b, 910b, ai_core-ascend910b, A2, Atlas A2",
    "Ascend910_93": "Ascend910_9382, ascend910_9391, ASCEND910_9363, 910c, Ascend910C, 910_93, A3, 250, 256",
    "Ascend950": "Ascend950PR_9599, Ascend950pr_9599, Ascend950DT_95a1, Ascend950DT_9581, ascend950, Ascend950PR, A5, "
                 "A5 DT, 910_95, Ascend910_9599, dav-3510, dav_3510, 3510, arch35, dav-3101",
    "Ascend350": "ascend350_354f",
    "Ascend310P": "310P3, Ascend310P3, 310p, _310P, ascend310p3vir04, 300I DUO, 300iDuo, 310I Pro, dav-2002",
    "Ascend310B": "Ascend310B1, Atlas 200I A2",
    "Ascend910": "ascend910, 910A, 910ProB, 910Pro B, Ascend910PremiumA, 104",
    "Ascend610": "610",
    "Ascend610Lite": "ascend610lite",
    "MC62": "MC62CM12AA",
    "MC32DM11A": "MC32DM11AB",
    "KirinX90": "kirinx90",
    "Kirin9030": "kirin9030",
}


@pytest.mark.parametrize("soc", SPELLINGS)
def test_spellings(ws, soc):
    for spelling in SPELLINGS[soc].split(", "):
        assert chip_in(ws.kiln("socs", spelling).stdout) == soc, spelling


def chip_in(answer):
    return answer.split()[0].rstrip(":,")


@pytest.mark.parametrize("spelling, candidates", [
    ("dav-2201", ["Ascend910B", "Ascend910_93"]), ("2201", ["Ascend910B", "Ascend910_93"]),
    ("a2a3", ["Ascend910B", "Ascend910_93"]), ("AscendAscend910", ["Ascend910_93"]),
    ("310", ["Ascend310P", "Ascend310B"]), ("Ascend910_9364", ["Ascend910_936"]), ("ascend-v220", ["Ascend"])])
def test_refused_spellings_come_with_candidates(ws, spelling, candidates):
    message = ws.kiln("socs", spelling, status=2).stderr
    assert all(candidate in message for candidate in candidates), message


def test_a_typed_910b_is_an_a2_and_the_first_line_says_so(ws, toolkit):
    add_custom(ws)
    first_line = build(ws, soc="910B").stderr.splitlines()[0]
    assert "A2" in first_line and "first-generation" in first_line
    assert value_of(toolkit.compiles()[0], "--cce-aicore-arch=") == "dav-c220-vec"


def test_spellings_of_one_chip_make_one_build(ws, toolkit):
    add_custom(ws)
    build(ws, "--soc", "Ascend950pr_9599", "--soc", "A5", soc="Ascend950PR_9599")
    assert len(toolkit.compiles()) == 1 and binary_path(ws, "Ascend950").exists()


def test_a_short_profile_adds_a_part(ws, toolkit):
    add_custom(ws)
    profile = ws.write("profiles/new.yaml", "name: Ascend910_9364\nextends: Ascend910_93\n")
    build(ws, soc="Ascend910_9364", KILN_PROFILE_PATH=profile.parent)
    assert binary_path(ws, "Ascend910_9364").exists()


def install_npu_smi(ws, answers):
    """`answers` maps a command line to its output. Any other fails."""
    script = (f"#!{sys.executable} -IS\nimport sys\nopen('asked', 'a')\n"
              f"answer = {json.dumps(answers)}.get(' '.join(sys.argv[1:]))\nprint(answer)\nsys.exit(answer is None)\n")
    ws.env["PATH"] = f"{ws.write('bin/npu-smi', script, executable=True).parent}{os.pathsep}{ws.env['PATH']}"


def report(**fields):
    return "".join(f"\t{name.replace('_', ' '):<30} : {value}\n" for name, value in fields.items())


def older_device(npu_id=0, **chip):
    return {"info -l": report(Total_Count=1, NPU_ID=npu_id), f"info -t board -i {npu_id}": report(Board_ID="0x30"),
            f"info -t board -i {npu_id} -c 0": report(NPU_ID=npu_id, **chip)}


TABLE = "| npu-smi 24.1 |\n| NPU   Name | Health |\n| 0     {}  | OK |\n| 0  0  | 0000:9D:00.0 |\n"
DEVICES = {
    "A2 in a container": ("Ascend910B", older_device(5, Chip_Type="Ascend", Chip_Name="910B3")),
    "first generation": ("Ascend910", older_device(Chip_Type="Ascend", Chip_Name="910B")),
    "300I Duo": ("Ascend310P", older_device(Chip_Type="Ascend", Chip_Name="310P3")),
    "A3": ("Ascend910_93", {**older_device(NPU_Name=9392, Chip_Name="Ascend910"), "info": TABLE.format("Ascend910")}),
    "A3 with no board report": ("Ascend910_93", {"info": TABLE.format("Ascend910")}),
    "950": ("Ascend950", {"info -m": "NPU ID  Slot ID  Chip ID  Chip Phy-ID  Chip Name\n2  7  0  2  Ascend950PR\n",
                          "info -t board -i 2": report(NPU_Name=9599, Chip_Name="Ascend950PR")}),
}


@pytest.mark.parametrize("device", DEVICES)
def test_auto_asks_the_device(ws, toolkit, device):
    soc, answers = DEVICES[device]
    install_npu_smi(ws, answers)
    add_custom(ws, "1")
    build(ws, soc="auto")
    assert [path.parent.name for path in ws.out.glob("*/AddCustom.o")] == [soc.lower()]


def test_auto_without_a_device_is_an_error(ws, toolkit):
    install_npu_smi(ws, {})
    add_custom(ws)
    assert "--soc" in build(ws, soc="auto", status=2).stderr


def test_a_profile_folder_adds_to_the_names(ws):
    folder = ws.write("profiles/names.yaml", "optional_prefixes: [Acme]\ndevice_probes: [acme-probe]\n").parent
    assert "Ascend310P" in ws.kiln("socs", "Acme 310P", KILN_PROFILE_PATH=folder).stdout
    assert "Ascend310P" in ws.kiln("socs", "310P", KILN_PROFILE_PATH=folder).stdout
    assert "acme-probe" in ws.kiln("socs", "auto", status=2, KILN_PROFILE_PATH=folder).stderr


def test_the_device_is_asked_only_under_auto(ws, toolkit):
    install_npu_smi(ws, DEVICES["A3"][1])
    add_custom(ws)
    build(ws)
    message = ws.kiln("build", status=2).stderr
    assert "Ascend910B" in message and "Ascend310P" in message
    assert not (ws.dir / "asked").exists()
