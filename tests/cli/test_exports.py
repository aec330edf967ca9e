"""What `kiln plan` exports, and what `kiln build` reports."""
import ctypes
import json
import shutil

import pytest
from ascend import add_custom, binary_path, sidecar
from host_kernels import call, one_kernel

JUMP_ERROR = "error: out of jump/jumpc imm range"
JUMP_CURE = "-cce-aicore-jump-expand=true"
SOURCE = '#include "n.h"\nextern "C" const char* k() { return N TEXT; }\n'


class Exported:
    def __init__(self, ws, tool):
        self.ws, self.tool, self.folder = ws, tool, ws.root / "elsewhere"

    def export(self, *args, **options):
        option, name = ("--ninja", "build.ninja") if self.tool == "ninja" else ("--makefile", "Makefile")
        return self.ws.kiln("plan", option, self.folder / name, *args, **options)

    def build(self, **options):
        result = self.ws.run(self.tool, "-C", self.folder, "-j2", **options)
        return result.stdout + result.stderr

    def is_idle(self):
        output = self.build()
        return "no work to do" in output or "Nothing to be done" in output and "Updating" not in output


@pytest.fixture(params=["ninja", "make"])
def exported(ws, request):
    return Exported(ws, request.param)


def text_of(ws, library, key=0):
    """Loads a copy, as a library is loaded only once under one name."""
    copy = shutil.copy(library, ws.root / f"copy{len(list(ws.root.iterdir()))}.so")
    function = ctypes.CDLL(str(copy))[f"K_{key}"]
    function.restype = ctypes.c_char_p
    return function().decode()


def test_awkward_text_survives_and_edits_rebuild(ws, exported):
    text = "it's $HOME `id` $(x) #; a\\\\b %d"
    ws.write("my src #1 $x/k.cpp", SOURCE)
    header = ws.write("my src #1 $x/n.h", '#define N "1"\n')
    kernel = {"name": "K", "source": "my src #1 $$x/k.cpp", "defines": {"TEXT": f'"{text}"'}}
    ws.project(kernel, socs=["host"])
    library = ws.dir / "out put$/host/K.so"
    exported.export("-o", "out put$")
    assert not library.exists()
    exported.build()
    assert text_of(ws, library) == "1" + text.replace("\\\\", "\\")
    assert exported.is_idle()

    header.write_text('#define N "2"\n')
    exported.build()
    assert text_of(ws, library).startswith("2it's")

    ws.project({**kernel, "defines": {"TEXT": '"new"'}, "tiling_keys": [0, 4]}, socs=["host"])
    exported.build()
    assert text_of(ws, library, 0) == text_of(ws, library, 4) == "2new"

    for lost in (library.parent, library.parents[1]):
        shutil.rmtree(lost)
        exported.build()
        assert library.exists() and exported.is_idle()


def test_a_response_file_is_followed(ws, exported):
    one_kernel(ws, "X", options=["@flags.rsp"])
    ws.write("flags.rsp", "-DX=3")
    exported.export()
    exported.build()
    ws.write("flags.rsp", "-DX=4")
    exported.build()
    assert call(ws) == 4


def test_a_header_may_be_deleted_with_its_include(ws, exported):
    ws.write("k.cpp", SOURCE)
    header = ws.write("n.h", '#define N "1"\n')
    ws.project({"name": "K", "source": "k.cpp", "defines": {"TEXT": '""'}}, socs=["host"])
    exported.export()
    exported.build()
    header.unlink()
    ws.write("k.cpp", SOURCE.replace('#include "n.h"', '#define N "2"'))
    exported.build()
    assert text_of(ws, ws.out / "host/K.so") == "2"


def test_an_ascend_build_equals_kilns_own_and_follows_its_source(ws, toolkit, exported):
    add_custom(ws)
    ws.kiln("build", "--soc", "910B", "-o", "own")
    toolkit.clear_calls()
    exported.export("--soc", "910B")
    assert toolkit.compiles() == []
    exported.build()
    assert len(toolkit.compiles()) == 1
    for name in ("AddCustom.o", "AddCustom.json"):
        assert (ws.out / "ascend910b" / name).read_bytes() == (ws.dir / "own/ascend910b" / name).read_bytes()
    assert exported.is_idle()

    add_custom(ws, "AIV_ONLY 1 2")
    exported.build()
    assert [kernel["kernelName"] for kernel in sidecar(ws)["kernelList"]] == ["AddCustom_1", "AddCustom_2"]


def test_a_failed_compile_falls_back_on_the_retry_rules(ws, toolkit, exported):
    add_custom(ws, toolchain="ccec")
    exported.export("--soc", "310P")
    toolkit.fail(JUMP_ERROR, cured_by=JUMP_CURE)
    assert "built only after a retry" in exported.build()
    assert JUMP_CURE in toolkit.compiles()[-1]
    # ccec plans its link only once it has seen the object.
    assert binary_path(ws, "Ascend310P").exists() and exported.is_idle()

    toolkit.recover()
    ws.write("add_custom.cpp", "a typo here;")
    assert "unknown type name" in exported.build(status=1 if exported.tool == "ninja" else 2)


def test_outputs_of_other_commands_are_not_published(ws, exported):
    ws.write("k.cpp", 'extern "C" void k() {}\n')
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    exported.export()
    assert "exported in another environment" in exported.build(status=None, CXX="c++ -O0")
    assert not (ws.out / "host/K.so").exists()


def test_a_path_that_the_format_cannot_hold_is_refused(ws, exported):
    ws.write("a|b/k.cpp", "")
    ws.project({"name": "K", "source": "a|b/k.cpp"}, socs=["host"])
    assert "cannot hold the '|'" in exported.export(status=2).stderr
    assert not exported.folder.exists()


def test_each_entry_of_the_compilation_database_compiles(ws, toolkit):
    add_custom(ws, "MIX_AIC_1_2 1")
    ws.kiln("plan", "--soc", "910B", "--compile-commands", "compile_commands.json")
    entries = json.loads((ws.dir / "compile_commands.json").read_text())
    assert len(entries) == 2
    for entry in entries:
        assert entry["file"] in entry["arguments"]
        ws.run(*entry["arguments"], cwd=entry["directory"])
        assert (ws.dir / entry["output"]).stat().st_size > 0


def build_with_reports(ws, *args, **options):
    result = ws.kiln("build", "--report", "report.json", "--trace", "trace.json", *args, **options)
    report, trace = (json.loads((ws.dir / name).read_text()) for name in ("report.json", "trace.json"))
    return result.stderr, report, trace["traceEvents"]


def test_the_report_the_trace_and_the_summary(ws, toolkit):
    add_custom(ws, "1 2")
    toolkit.fail("error: stack frame size (40000) exceeds limit (32768)", when="-DTILING_KEY_VAR=2UL", times=1)
    summary, report, events = build_with_reports(ws, "--soc", "310P", "-j2")
    assert report["succeeded"] and str(binary_path(ws, "Ascend310P")) in report["binaries"][0]["files"]
    assert [job["variant"] for job in report["jobs"] if job["retry"]] == ["key 2"]
    assert f"{len(events)} jobs ran, 0 cached, 1 retried" in summary and "slowest: AddCustom" in summary
    assert len(events) == len(report["jobs"]) and {event["tid"] for event in events} <= {1, 2}
    spans = sorted((event["tid"], event["ts"], event["ts"] + event["dur"]) for event in events)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in zip(spans, spans[1:]))

    _, report, events = build_with_reports(ws, "--soc", "310P")
    assert events == [] and {job["cached"] for job in report["jobs"]} == {True}


def test_a_failed_build_is_reported_too(ws):
    ws.write("k.cpp", b"#error caf\xe9\n")
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    _, report, _ = build_with_reports(ws, status=1)
    [failure] = report["failures"]
    assert not report["succeeded"] and (failure["stage"], failure["kind"]) == ("compile", "source")
    assert "#error caf" in failure["output"] and "k.cpp" in failure["command"]


def test_a_bad_project_replaces_the_last_report(ws):
    ws.write("k.cpp")
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    assert build_with_reports(ws)[1]["succeeded"]
    ws.project({"name": "K", "sauce": "k.cpp"}, socs=["host"])
    _, report, events = build_with_reports(ws, status=2)
    assert not report["succeeded"] and events == [] and "sauce" in report["failures"][0]["message"]


def test_a_report_is_written_through_a_link(ws):
    ws.write("k.cpp")
    ws.project({"name": "K", "source": "k.cpp"}, socs=["host"])
    (ws.dir / "link").symlink_to(ws.write("real.json"))
    ws.kiln("build", "--report", "link")
    assert (ws.dir / "link").is_symlink() and json.loads((ws.dir / "real.json").read_text())["succeeded"]
