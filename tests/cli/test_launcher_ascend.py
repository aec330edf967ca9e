"""The launcher on the lines of the vendor's builds, against the stand-in toolkit."""
import pytest
from launcher import LAUNCHER, cc, counts
from standin import Toolkit

MISS, HIT = {"misses": 1}, {"hits": 1}
ASC = "-x asc --npu-arch=dav-2201 -mllvm -cce-aicore-stack-size=0x8000 -MD -MF k.d -c k.asc -o k.o"
JUMP_RANGE = "fatal error: error in backend: out of jump/jumpc imm range"

# What the vendor's operator build hands to a launcher, by its parts.
INCLUDES = ("impl/adv_api", "impl/basic_api", "", "include", "include/basic_api", "../../include",
            "../../include/ascendc", "../tikcpp", "../tikcpp/tikcfw")
BACK_END = ("-cce-aicore-stack-size=0x8000 -cce-aicore-function-stack-size=0x8000 -cce-aicore-record-overflow=false "
            "-cce-aicore-addr-transform -cce-aicore-dcci-insert-for-scalar=false")
SANITIZER = "-g --cce-enable-sanitizer -gline-tables-only", "-cce-aicore-long-call -cce-aicore-jump-expand=true"
VENDOR_LINES = {
    "dav-c220-vec": ("-O3 -DL2_CACHE_HINT", f"{BACK_END} -disable-lsr"),
    "dav-c220-cube": (f"-O3 {SANITIZER[0]} -fno-unroll-loops", f"{BACK_END} {SANITIZER[1]} -disable-machine-licm"),
    "dav-c310-vec": ("-O3 -D__DAV_C310__", f"{BACK_END} --cce-aicore-jump-expand=true -cce-block-local-relocate=false"),
    "dav-m200": ("-O2 --cce-mask-opt --cce-long-call=true",
                 "-cce-aicore-fp-ceiling=2 -cce-aicore-jump-expand=false -cce-aicore-mask-opt=false"),
}


def vendor_line(ws, toolkit, arch):
    flags, back_end = VENDOR_LINES[arch]
    asc, meta = toolkit.host / "asc", ws.dir / "kernel_meta"
    return [toolkit.bin / "bisheng", "-c", *flags.split(), "--cce-auto-sync", "-mllvm", "-api-deps-filter",
            "--cce-aicore-lang", "--cce-disable-kernel-global-attr-check",
            *(f"-I{asc}/{folder}".rstrip("/") for folder in INCLUDES),
            f"-include{asc}/../../include/version/asc_devkit_version.h", meta / "Add_kernel.cpp",
            f"--cce-aicore-arch={arch}", "--cce-aicore-only", "-o", meta / "Add_1.o",
            *(word for option in back_end.split() for word in ("-mllvm", option)),
            "-include", meta / "Add_tiling_data.h", "-std=c++17", "-DTILING_KEY_VAR=1UL"]


@pytest.fixture
def kernel(ws):
    ws.write("k.asc", "#warning mind this\nint k() { return 1; }\n")
    ws.write("kernel_meta/Add_tiling_data.h", "#define TILE 1\n")
    ws.write("kernel_meta/vec.h", "int on_vec = 1;\n")
    ws.write("kernel_meta/Add_kernel.cpp", '#include "standin_release.h"\n#ifdef __DAV_VEC__\n#include "vec.h"\n#endif\n'
             "int add() { return TILE + STANDIN_RELEASE; }\n")
    return ws


@pytest.mark.parametrize("arch", VENDOR_LINES)
def test_the_vendors_lines_hit(kernel, toolkit, arch):
    line, output = vendor_line(kernel, toolkit, arch), kernel.dir / "kernel_meta/Add_1.o"
    kernel.run(*line)
    plain = output.read_bytes()
    for expected in (MISS, HIT):
        output.unlink()
        toolkit.clear_calls()
        cc(kernel, *line)
        assert counts(kernel) == expected and output.read_bytes() == plain
    assert toolkit.calls() == []


@pytest.mark.parametrize("program, language", [("bisheng", "-x asc"), ("ccec", "-xcce"), ("bisheng", "--asc-aicore-lang")])
def test_a_hit_restores_object_depfile_and_warnings(kernel, toolkit, program, language):
    seen = []
    for _ in range(2):
        said = cc(kernel, toolkit.bin / program, *ASC.replace("-x asc", language).split()).stderr
        seen.append([said, *((kernel.dir / name).read_bytes() for name in ("k.o", "k.d"))])
        kernel.run("rm", "k.o", "k.d")
    assert seen[0] == seen[1] and "mind this" in seen[1][0] and seen[1][2].startswith(b"k.o: k.asc")
    assert len(toolkit.compiles()) == 1


def test_a_header_of_one_core_recompiles_only_that_core(kernel, toolkit):
    def build():
        for arch in ("dav-c220-vec", "dav-c220-cube"):
            cc(kernel, *vendor_line(kernel, toolkit, arch))
        return counts(kernel)

    assert build() == {"misses": 2}
    kernel.write("kernel_meta/vec.h", "int on_vec = 2;\n")
    assert build() == {"misses": 1, "hits": 1}


def test_hits_survive_moving_checkout_toolkit_and_cache(kernel, toolkit):
    cc(kernel, *vendor_line(kernel, toolkit, "dav-c220-vec"), "-MD")
    counts(kernel)
    new = kernel.root / "new"
    new.mkdir()
    kernel.dir = kernel.dir.rename(new / "checkout")
    toolkit.root.rename(new / "retired")
    toolkit = Toolkit(new / "toolkit")
    kernel.env.update(KILN_CACHE_DIR=str(kernel.cache.rename(new / "cache")), ASCEND_HOME_PATH=str(toolkit.root))
    cc(kernel, *vendor_line(kernel, toolkit, "dav-c220-vec"), "-MD")
    assert counts(kernel) == HIT
    names = (kernel.dir / "kernel_meta/Add_1.d").read_text().replace("\\\n", "").split()
    assert any(name.endswith("standin_release.h") for name in names)
    assert all(name.startswith((f"{kernel.dir}/", f"{toolkit.root}/", "/usr/")) for name in names)


def test_another_active_toolkit_is_a_miss(kernel, toolkit):
    cc(kernel, toolkit.bin / "bisheng", *ASC.split())
    cc(kernel, toolkit.bin / "bisheng", *ASC.split(), ASCEND_HOME_PATH="/opt/other")
    assert counts(kernel) == {"misses": 2}


def test_a_known_limit_is_cured_and_hits_repeat_the_notice(kernel, toolkit):
    toolkit.fail(JUMP_RANGE, cured_by="-cce-aicore-jump-expand=true")
    for expected in (MISS, HIT):
        said = cc(kernel, toolkit.bin / "bisheng", *ASC.split()).stderr
        assert "retry that added -mllvm -cce-aicore-jump-expand=true" in said
        assert counts(kernel) == expected and len(toolkit.compiles()) == 2


@pytest.mark.parametrize("arch, takes_small_stack", [("dav-2002", True), ("dav-2201", False), ("dav-3102", False)])
def test_the_cures_are_those_of_the_lines_chip(kernel, toolkit, arch, takes_small_stack):
    toolkit.fail("error: spill size 8224 exceeded vf stack size (6144)", status=70)
    said = cc(kernel, toolkit.bin / "bisheng", *ASC.replace("dav-2201", arch).split(), status=70).stderr
    assert "8224" in said and "6144" in said and "kiln: note: a vector function spills" in said
    assert ("-cce-aicore-function-stack-size=16000" in toolkit.compiles()[-1]) == takes_small_stack


@pytest.mark.parametrize("text", ["k.asc:1:1: error: expected ';'", "error in backend: cannot select",
                                  "*** stack smashing detected ***"])
def test_any_other_failure_gets_one_attempt(kernel, toolkit, text):
    toolkit.fail(text, status=3)
    assert cc(kernel, toolkit.bin / "bisheng", *ASC.split(), status=3).stderr == text + "\n"
    assert len(toolkit.compiles()) == 1


def test_a_user_can_vouch_for_a_flag(kernel, toolkit):
    line = [toolkit.bin / "bisheng", *ASC.split(), "--cce-new-flag"]
    assert "--cce-new-flag is not known" in cc(kernel, *line, KILN_LOG="debug").stderr
    assert counts(kernel) == MISS
    kernel.write("profiles/launcher/mine.yaml", "flags: [--cce-new-*]\n")
    for expected in (MISS, HIT):
        assert "not known" not in cc(kernel, *line, KILN_PROFILE_PATH="profiles", KILN_LOG="debug").stderr
        assert counts(kernel) == expected


@pytest.mark.parametrize("write, second", [(">", HIT), (">>", {"uncacheable": 1})], ids=["written", "appended"])
def test_launch_headers_are_never_lost(kernel, toolkit, write, second):
    compiler = kernel.write("gen/bisheng", f'#!/bin/sh\necho launch {write} aclrtlaunch_k.h\nexec {toolkit.bin}/bisheng "$@"\n',
                            executable=True)
    for _ in range(2):
        counts(kernel)
        cc(kernel, compiler, *ASC.split(), f"-DGEN_ACLRT={kernel.dir}")
        assert (kernel.dir / "aclrtlaunch_k.h").read_text() == "launch\n"
        kernel.run("rm", "aclrtlaunch_k.h", "k.o", "k.d")
    assert counts(kernel) == second


def test_a_link_named_after_a_dialects_compiler(kernel, toolkit):
    (kernel.root / "bisheng").symlink_to(LAUNCHER)
    kernel.run("bisheng", *ASC.split(), PATH=f"{kernel.root}:{toolkit.bin}:{kernel.env['PATH']}",
               KILN_SLOTS_FILE=kernel.root / "slots")
    assert counts(kernel) == MISS and len(toolkit.compiles()) == 1


@pytest.mark.parametrize("body, env", [
    ('launcher="{launcher} {compiler}"\neval "$launcher $@"', {}),
    ('exec "$HIDDEN" {compiler} "$@"', {"HIDDEN": LAUNCHER})], ids=["named", "hidden"])
def test_of_nested_launchers_one_caches(kernel, toolkit, body, env):
    script = kernel.write("gen/bisheng", "#!/bin/bash\n" + body.format(launcher=LAUNCHER, compiler=toolkit.bin / "bisheng"),
                          executable=True)
    for expected in (MISS, HIT):
        cc(kernel, script, *ASC.split(), KILN_JOBS=1, **env)
        assert counts(kernel) == expected
    cc(kernel, script, *ASC.split(), "-march=native", KILN_JOBS=1, **env)
    assert set(counts(kernel)) == {"passed_through"}
    if not env:
        cc(kernel, toolkit.bin / "bisheng", *ASC.split())
        assert counts(kernel) == HIT, "the entry is the inner call's"
