"""The JIT's Ascend lines, against the stand-in toolkit."""
import json
import shutil
from pathlib import Path

import pytest
from ascend import meaning
from jit import client, results

# What a stand-in compiler was given by CATLASS's own JIT, less "-o FILE". /S is the package's folder.
RECORDS = [json.loads(line) for line in (Path(__file__).parent / "data/recorded_catlass.jsonl").open()]
TYPES = {"AIC": 0, "AIV": 1, "MIX": 5}
ARCH = 'extern "C" int run(int) { return __NPU_ARCH__; }\n'
CATLASS = ["preset=catlass", "source=k.cpp", "D=CATLASS_KERNEL_NAME=k"]


@pytest.fixture(autouse=True)
def source(ws):
    ws.env = {name: value for name, value in ws.env.items() if not name.startswith(("CATLASS_", "MS_SANITIZE"))}
    ws.write("k.cpp", ARCH)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["id"])
def test_the_catlass_preset_means_what_the_vendors_line_does(ws, toolkit, record):
    package = str(ws.root / "package")
    for name in ("jit/templates/k.cpp", "plain.cpp"):
        ws.write(f"{package}/{name}", ARCH)
    # The line is logged before the stand-in refuses it, which spares a compile.
    toolkit.fail("k.cpp:1:1: error: enough")
    client(ws, "preset=catlass", f"soc={record['soc']}", f"type={TYPES[record['type']]}",
           f"source={record['template'].replace('/S', package)}",
           *(f"D={name}={value}" for name, value in record["macros"].items()), "get",
           **{name: value.replace("/S", package) for name, value in record["env"].items()})
    [line] = toolkit.compiles()
    assert line[0] == Path(record["argv"][0]).name
    assert meaning(line) == meaning(record["argv"])
    assert [word.replace(package, "/S") for word in line if package in word or word == "-fPIC"] == [
        word for word in record["argv"] if "/S/" in word or word == "-fPIC"]


def test_the_sanitizer_switch_selects_its_own_kernel_with_or_without_a_toolkit(ws, toolkit):
    request = [*CATLASS, "soc=Ascend950", "get"]
    for switch in ("1", None, "1", "0"):
        assert results(ws, *request, MS_SANITIZE_MEMORY=switch) == ["3510"]
    assert ["--cce-enable-sanitizer" in line for line in toolkit.compiles()] == [True, False]
    shutil.rmtree(toolkit.root)
    assert results(ws, *request, MS_SANITIZE_MEMORY="1") == ["3510"]
    assert results(ws, *request, CATLASS_JIT_AIC_AS_MIX="1") == ["toolchain"]


def test_one_chips_kernel_is_never_given_for_another(ws, toolkit):
    assert results(ws, "source=k.cpp", "get", "soc=910B1", "get", "soc=310P3", "get", "soc=ascend910b3", "get") == [
        "configuration", "2201", "2002", "2201"]
    assert len(toolkit.compiles()) == 2
    shutil.rmtree(toolkit.root)
    assert results(ws, "source=k.cpp", "soc=310P3", "get", "soc=Ascend950", "get") == ["2002", "toolchain"]


def test_each_kernel_type_reaches_the_line(ws, toolkit):
    toolkit.fail("k.cpp:1:1: error: enough")
    client(ws, "source=k.cpp", "soc=910B1", *(word for number in range(6) for word in (f"type={number}", "get")))
    assert [word[14:] for line in toolkit.compiles() for word in line if word.startswith("-DKERNEL_TYPE=")] == [
        "__cube__", "__vector__", "__mix__(1,0)", "__mix__(0,1)", "__mix__(1,1)", "__mix__(1,2)"]


def test_a_retry_is_reported(ws, toolkit):
    toolkit.fail("error: out of jump/jumpc imm range", cured_by="-cce-aicore-jump-expand=true")
    result = client(ws, "source=k.cpp", "soc=910B1", "get")
    assert result.stdout == "2201\n"
    assert "warning: built only after a retry" in result.stderr


def test_a_symbol_that_only_the_loader_misses_is_a_link_error(ws, toolkit):
    result = client(ws, 'text=extern "C" { int absent(); int run(int) { return absent(); } }', "soc=910B1", "get")
    assert result.stdout == "link\n"
    assert "undefined symbol: absent" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["soc=310P3"], "does not support Ascend310P"),
    (["D=CATLASS_KERNEL_NAME="], "needs a value for CATLASS_KERNEL_NAME"),
    (["preset=cutlass"], "did you mean 'catlass'"),
    (["preset=", "toolchain=ccec"], "cannot make a library for the JIT"),
])
def test_refusals_name_their_cause(ws, toolkit, arguments, cause):
    assert cause in client(ws, *CATLASS, "soc=910B1", *arguments, "get").stderr
    assert not toolkit.compiles()


@pytest.mark.parametrize("toolkit", ["8.1"], indirect=True)
def test_cann_8_1_cannot_compile_at_run_time(ws, toolkit):
    result = client(ws, "source=k.cpp", "soc=910B1", "get")
    assert "needs CANN 9.1, 9.0 or 8.5" in result.stdout + result.stderr and not toolkit.calls()


@pytest.mark.parametrize("toolkit, arch", [("8.5", "3101"), ("9.0", "3510")], indirect=["toolkit"])
def test_the_950_has_its_releases_architecture(ws, toolkit, arch):
    assert results(ws, "source=k.cpp", "soc=Ascend950", "get") == [arch]


# The flags with which public projects call bisheng themselves, and those of them that a request must give.
PTO = ("-mllvm -cce-aicore-stack-size=0x8000 -mllvm -cce-aicore-function-stack-size=0x8000 -mllvm -cce-aicore-addr-transform "
       "-DMEMORY_BASE -DL2_CACHE_HINT -Wno-macro-redefined")
DEEP_GEMM = "--cce-aicore-only -mllvm -enable-hiipu-vf-loop-unroll --cce-disable-vf-stack-reserved-ubuf -std=c++20"
OWN_LINES = {
    "tilelang-ascend": ("--npu-arch=dav-2201 -O2 -std=c++17 -xasc -DBACKEND_HYBM -lm -ldl -fPIC -shared", "-DBACKEND_HYBM -lm -ldl"),
    "tilelang-ascend, pto": (f"--cce-aicore-arch=dav-c220 -O2 -std=gnu++17 -xcce {PTO} -lm -fPIC -shared",
                             f"--cce-aicore-arch=dav-c220 -std=gnu++17 -xcce {PTO} -lm"),
    "pto-kernels": ("-fPIC -shared -xcce -O2 -std=c++17 --cce-soc-version=Ascend910B4 --cce-soc-core-type=CubeCore",
                    "-x cce --cce-soc-version=Ascend910B4 --cce-soc-core-type=CubeCore"),
    "an extension": ("-x asc --npu-arch=dav-3510 -shared -fPIC -O3 -std=c++17", "--npu-arch=dav-3510 -O3"),
    "DeepGEMM, whose source ends in .asc": (f"-x asc -O2 --npu-arch=dav-2201 {DEEP_GEMM}", DEEP_GEMM),
}


def options(words):
    return [f"option={word}" for word in words.split()]


@pytest.mark.parametrize("theirs, given", OWN_LINES.values(), ids=OWN_LINES)
def test_a_projects_own_line_comes_from_its_options(ws, toolkit, theirs, given):
    def flags(words):
        line = " ".join(words).replace("-x ", "-x").split()
        return meaning(line) - {"-DKERNEL_TYPE=__cube__"}, "-fPIC" in line

    ws.write("k.cpp", 'extern "C" int call() { return 1; }')
    assert results(ws, "source=k.cpp", "soc=910B1", *options(given), "compile")[0].isdigit()
    [line] = toolkit.compiles()
    assert flags(line) == flags(["bisheng", *theirs.split()])


def test_a_device_only_binary_is_linked_by_lld_and_cached(ws, toolkit):
    request = ["source=k.cpp", "soc=910B1", *options("--cce-aicore-only -Wl,--build-id,-s")]
    first, second = results(ws, *request, "compile", "compile")
    [link] = toolkit.links()
    assert first == second and first.isdigit() and len(toolkit.compiles()) == 1
    assert [word for word in link if "/" not in word] == "ld.lld -m aicorelinux -Ttext 0 --no-mmap-output-file --build-id -s -o".split()
    assert "give it options with -Wl," in client(ws, *request, "option=-shared", "compile").stderr


def test_libraries_follow_the_source_and_are_not_read_as_one(ws, toolkit):
    ws.run("gcc", "-shared", "-fPIC", ws.write("dep.c", "int dep() { return 5; }"), "-o", "libdep.so")
    assert results(ws, "source=k.cpp", "soc=910B1", "library=libdep.so", "library=m", "compile")[0].isdigit()
    [line] = toolkit.compiles()
    after = line[line.index("k.cpp"):]
    assert after[after.index(str(ws.dir / "libdep.so")) - 1] == "-Xlinker" and "-lm" in after
