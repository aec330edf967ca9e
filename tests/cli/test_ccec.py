"""The toolchain ccec. test_ascend_recordings.py has its compile lines."""
import pytest
from ascend import CCE_SOURCE, add_custom, binary_path, build, sidecar
from recorded import link_line
from standin import Binary

HIDE_STANDIN_VARIABLES = {"weak": "internal_linkage"}


def test_a_mixed_kernel_has_an_entry_for_each_core(ws, toolkit):
    add_custom(ws, toolchain="ccec", kernel_type="MIX_AIC_1_2")
    build(ws)
    binary = Binary(binary_path(ws))
    assert "AddCustom__kernel0_mix_aic" in binary and "AddCustom__kernel0_mix_aiv" in binary
    assert link_line(toolkit.links()[0]) == "2 -Ttext=0 -n -r -static"
    assert sidecar(ws).items() >= {"coreType": "MIX", "taskRation": "1:2", "kernelName": "AddCustom__kernel0"}.items()


@pytest.mark.parametrize("soc, variable, flags", [
    ("Ascend310P", "", ["-n"]),
    ("Ascend310B", "", ["-z", "separate-code"]),
    ("Ascend310P", "int counter = 1;", ["-z", "max-page-size=4096", "-z", "separate-loadable-segments", "-z", "norelro"])])
def test_the_final_link_depends_on_the_chip_and_on_globals(ws, toolkit, soc, variable, flags):
    add_custom(ws, text=variable + CCE_SOURCE, toolchain="ccec", defines=HIDE_STANDIN_VARIABLES)
    build(ws, soc=soc)
    [argv] = toolkit.links()
    assert argv[1:-3] == ["-m", "aicorelinux", "-Ttext=0", "-static", *flags]


def test_the_sanitizer_links_its_stub(ws, toolkit):
    add_custom(ws, toolchain="ccec", sanitizer=True)
    build(ws, soc="310P")
    assert link_line(toolkit.links()[0]) == "1 --dependent-libraries -Ttext=0 -r libsanitizer_stub_dav-m200.a"


@pytest.mark.parametrize("soc, keys, status, words", [
    ("910B", {}, 2, "set 'kernel_type'"),
    ("310P", {"kernel_type": "AIV_ONLY"}, 2, "no kernel type of Ascend310P"),
    ("950", {"kernel_type": "AIV_ONLY", "sanitizer": True}, 2, "no sanitizer"),
    ("310P", {"tiling_keys": [1, 2]}, 2, "'tiling_keys' is for Ascend C kernels"),
    ("310P", {"entry": "other"}, 1, "does not define other")])
def test_refusals(ws, toolkit, soc, keys, status, words):
    add_custom(ws, toolchain="ccec", **keys)
    assert words in build(ws, soc=soc, status=status).stderr
