"""One bad kernel or one unknown chip stops only itself under --kernel, --soc or -k."""
import json

import pytest
from drafting import KERNEL, simple

GOOD = {"name": "Good", "source": "k.cpp"}
MISTAKES = [({"sorce": "k.cpp"}, "unknown key 'sorce'"), ({"timeout": "soon"}, "'soon'"),
            ({"tiling_keys": ["one"]}, "'one'"), ({"socs": ["Ascend999"]}, "Ascend999"), ({"source": None}, "'source'")]
FOUND_LATER = [({"source": "absent.cpp"}, "absent.cpp"), ({"per_soc": {"hots": {}}}, "hots"),
               ({"toolchain": "absent"}, "no plugin 'absent'"), ({"name": "Good"}, "both be written")]


@pytest.fixture(autouse=True)
def source(ws):
    ws.write("k.cpp", 'extern "C" void k() {}')


def built(ws):
    return sorted(path.name for path in ws.out.glob("host/*.so"))


@pytest.mark.parametrize("keys, said", MISTAKES + FOUND_LATER)
def test_keep_going_builds_the_rest_and_fails(ws, keys, said):
    ws.project(GOOD, {"name": "Bad", "source": "k.cpp", **keys}, socs=["host"])
    assert said in ws.kiln("build", status=2).stderr and built(ws) == []
    assert said in ws.kiln("build", "-k", "--report", "report.json", status=2).stderr
    [failure] = json.loads((ws.dir / "report.json").read_text())["failures"]
    assert failure["binary"] == keys.get("name", "Bad") and built(ws) == ["Good.so"]


@pytest.mark.parametrize("keys, said", MISTAKES)
@pytest.mark.parametrize("narrowing", [("--kernel", "Good"), ("--soc", "host")])
def test_a_mistake_outside_the_request_is_a_warning(ws, keys, said, narrowing):
    ws.project({"name": "Bad", "source": "k.cpp", "socs": ["Ascend910B"], **keys}, GOOD, socs=["host"])
    message = ws.kiln("build", *narrowing).stderr
    assert "warning: left out of this build" in message and said in message and built(ws) == ["Good.so"]


def test_an_unknown_chip_stops_only_itself(ws):
    both = {"name": "Both", "source": "k.cpp", "socs": ["host", "Ascend999"], "per_soc": {"ascend999": {"entry": "x"}}}
    ws.project({**GOOD, "socs": ["host"]}, both, {"name": "Any", "source": "k.cpp"}, socs=["host", "Ascend999"])
    for request in [(), ("--kernel", "Both"), ("--kernel", "Any"), ("--soc", "host,Ascend999")]:
        assert "Ascend999" in ws.kiln("plan", *request, status=2).stderr
    for request in [("--kernel", "Good"), ("--soc", "host")]:
        assert "Ascend999" in ws.kiln("plan", *request).stderr
    assert "Ascend999" in ws.kiln("build", "-k", status=2).stderr
    assert built(ws) == ["Any.so", "Both.so", "Good.so"]


def test_a_misspelt_per_soc_is_never_passed_over(ws):
    ws.project({**GOOD, "per_soc": {"hots": {"defines": {"A": 1}}}})
    assert "hots" in ws.kiln("build", "--soc", "host", status=2).stderr


def test_a_list_of_unknown_chips_does_not_stand_for_all(ws):
    ws.project({**GOOD, "socs": ["Ascend999"]})
    message = ws.kiln("build", "--soc", "host", status=2).stderr
    assert "nothing to build" in message and "Ascend999" in message
    ws.project({**GOOD, "socs": ["host"]}, socs=["Ascend999"])
    assert "Ascend999" in ws.kiln("build", "-k", status=2).stderr and built(ws) == []


def test_a_kernel_that_cannot_be_packaged_leaves_the_others_in_the_package(ws, toolkit):
    simple(ws, "keep", "Keep")
    ws.write("direct/op_kernel/direct.cpp", KERNEL % ("direct", ""))
    ws.kiln("init")
    assert "direct" in ws.kiln("build", "--layout", "opp", "-k", status=2).stderr
    assert list(json.loads((ws.out / "config/ascend910b/binary_info_config.json").read_text())) == ["Keep"]
