"""kiln doctor, against the stand-in toolkit."""
import json
import shutil

import pytest
from standin import Toolkit


def doctor(ws, *args, **options):
    return json.loads(ws.kiln("doctor", "--json", *args, **options).stdout)["findings"]


def complaints(findings):
    found = [finding for finding in findings if finding["level"] != "ok"]
    assert all(finding["cure"] for finding in found)
    return found


def test_without_a_toolkit_only_a_named_chip_is_an_error(ws):
    ws.env["ASCEND_HOME_PATH"] = str(ws.root / "nowhere")
    findings = doctor(ws)
    [missing] = complaints(findings)
    assert {"Ascend910B", "Ascend310P"} < set(missing["socs"]) and "set_env.sh" in missing["cure"]
    assert [finding["socs"] for finding in findings if finding["topic"] == "trial"] == [["host"]]
    assert "1 error, 0 warnings" in ws.kiln("doctor", "--soc", "910B", status=1).stdout
    assert "did you mean" in ws.kiln("doctor", "--soc", "hots", status=2).stderr


@pytest.mark.parametrize("toolchain", ["bisheng", "ccec", "cpu-debug"])
def test_a_sound_toolkit_is_named_and_tried(ws, toolkit, toolchain):
    text = ws.kiln("doctor", "--soc", "910B", "--toolchain", toolchain).stdout
    assert f"CANN 9.1.0 at {toolkit.root} (named by ASCEND_HOME_PATH)" in text
    assert "the trial kernels build" in text and "0 errors, 0 warnings" in text
    assert toolkit.compiles() and list(ws.dir.iterdir()) == []


def test_every_rejected_flag_is_named_with_an_override_that_works(ws, toolkit):
    toolkit.fail("bisheng: error: unsupported option '--cce-auto-sync'", stage="preprocess", when="--cce-auto-sync")
    toolkit.fail("clang (LLVM option parsing): Unknown command line argument '-api-deps-filter'.",
                 when="-api-deps-filter")
    findings = doctor(ws, "--soc", "310P", status=1)
    first, second = complaints(findings)
    assert "rejects '--cce-auto-sync'" in first["text"] and "rejects '-mllvm -api-deps-filter'" in second["text"]
    assert "toolchains/bisheng.yaml:" in first["text"] and "unsupported option" in first["output"]
    assert findings[-1]["text"] == "the trial kernels build without the rejected flags"

    ws.write("profiles/first.yaml", first["override"])
    ws.write("profiles/second.yaml", second["override"])
    assert complaints(doctor(ws, "--soc", "310P", KILN_PROFILE_PATH="profiles")) == []


def test_missing_host_headers(ws, toolkit):
    toolkit.fail("kernel_macros.h:24:10: fatal error: 'cstdint' file not found", stage="preprocess")
    [finding] = complaints(doctor(ws, "--soc", "310P,310B", status=1))
    assert "CPLUS_INCLUDE_PATH" in finding["cure"] and finding["socs"] == ["Ascend310P", "Ascend310B"]


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_a_chip_that_is_newer_than_the_toolkit(ws, toolkit):
    [finding] = complaints(doctor(ws, "--soc", "950", status=1))
    assert "needs CANN 9" in finding["text"] and "another toolkit" in finding["cure"]


def test_a_failed_trial_shows_what_the_tool_said(ws, toolkit):
    toolkit.fail("ld.lld: error: undefined symbol: x\n>>> referenced by y", stage="link")
    assert ">>> referenced by y" in ws.kiln("doctor", "--soc", "310P", status=1).stdout


def test_mixed_installs_and_missing_stubs(ws, toolkit):
    other = Toolkit(ws.root / "old", "8.1")
    (toolkit.root / "compiler/version.info").write_text("version_dir=8.2.RC1\n")
    shutil.rmtree(toolkit.root / "tools/mssanitizer")
    (ws.root / "latest").symlink_to(toolkit.root)
    findings = doctor(ws, "--soc", "310P", PATH=f"{other.bin}:{ws.env['PATH']}", ASCEND_TOOLKIT_HOME=ws.root / "latest",
                      LD_LIBRARY_PATH=f"{toolkit.root}/lib64:{other.root}/tools")
    on_path, libraries, parts, stubs = (finding["text"] for finding in complaints(findings))
    assert f"the bisheng on PATH belongs to CANN 8.1.RC1 at {other.root}" in on_path
    assert "LD_LIBRARY_PATH leads to CANN 8.1.RC1" in libraries
    assert "says 8.2.RC1" in parts and "libsanitizer_stub_dav-m200.a" in stubs
    assert other.calls() == []


def test_faults_in_kilns_own_set_up(ws):
    ws.write("plugins/kiln-junk.so", "junk")
    ws.write("profiles/bad.yaml", "name: x\nextend: host\n")
    findings = doctor(ws, status=1, KILN_PLUGIN_PATH="plugins", KILN_PROFILE_PATH="profiles",
                      KILN_CACHE_DIR=ws.write("a-file") / "cache")
    assert [finding["topic"] for finding in complaints(findings)] == ["cache", "plugins", "profiles"]
