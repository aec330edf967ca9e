"""What kiln leaves to the vendor's opc, how it compares itself with it, and how its calls share the machine."""
import json
import shutil
import subprocess

import pytest
from opc import OWN_STRUCT, VECTOR, Operator, entry, keys, tensor
from workspace import KILN, SANITIZED

# Notes how many are alive beside it, and then runs PROGRAM.
COUNTER = """#!/bin/sh
mkdir {alive}/$$
ls {alive} | wc -l >> {alive}.counts
{program}
status=$?
rmdir {alive}/$$
exit $status
"""
STATIC = tensor("x", shape=[4])


@pytest.fixture
def op(ws, toolkit):
    return Operator(ws)


NOT_UNDERSTOOD = {
    "--frobnicate": lambda op: ["--frobnicate=1"],
    "--core_type": lambda op: ["--core_type=VectorCore"],
    "--op_mode is 'static'": lambda op: ["--op_mode=static"],
    "implementation mode 'fast'": lambda op: ["--impl_mode=fast"],
    "'Ascend910B' is not a chip's full name": lambda op: ["--soc_version=Ascend910B"],
    "field 'SocInfo'": lambda op: op.parameters(entry(), SocInfo={}),
    "field 'extra_params'": lambda op: op.parameters(entry(extra_params={})),
    "field 'range'": lambda op: op.parameters(entry(x=tensor("x", range=[[1, 2]]))),
    "shapes are static": lambda op: op.parameters(entry(x=STATIC, y=STATIC, z=STATIC)),
    "dtype 'float3'": lambda op: op.parameters(entry(x=tensor("x", "float3"))),
    "TBE operator": lambda op: op.ws.write("dynamic/Plus.py", "from tbe import dsl\n") and None,
    "tbe.tikcpp.check_op_cap": lambda op: op.script("try: check_op_cap()\n    except Exception: pass"),
    "tbe.common.platform.CORE_NUM": lambda op: op.script("import tbe.common.platform as p; bool(p.CORE_NUM)"),
    "get_soc_spec('UB_SIZE')": lambda op: op.script('get_soc_spec("UB_SIZE")'),
    "No module named 'absent'": lambda op: op.script("import absent"),
    "changes the variable CPATH": lambda op: op.script('os.environ["CPATH"] = "x"'),
    "compile_op 0 times": lambda op: op.script("return"),
    "setting 'hidden'": lambda op: op.script('extras["hidden"] = 1'),
    "to a shell": lambda op: op.script('options.append("-DNAME=\'a\'")'),
    "takes 6 parameters": lambda op: op.source(more="GM_ADDR extra, "),
    "has the name of the source": lambda op: op.source(name="../ascendc/common/plus.cpp"),
    "starts early": lambda op: op.source(head="void SetNextTaskStart();") or ["--op_relocatable_kernel_binary=true"],
    "libregister.so": lambda op: op.source(VECTOR),
}


@pytest.mark.parametrize("reason", NOT_UNDERSTOOD)
def test_what_is_not_understood_goes_to_the_vendors_tool(op, reason):
    more = NOT_UNDERSTOOD[reason](op) or []
    op.ws.write("bin/Plus_1.o", "old")
    error = op.call(*more, status=1).stderr
    assert reason in error and "needs the vendor's asc_opc, which is not on PATH" in error
    assert op.files() == []

    op.vendor("echo from the vendor")
    result = op.call(*more)
    assert (result.stdout, op.vendor_arguments()) == ("from the vendor\n", op.arguments(*more))
    assert reason in result.stderr and reason in op.log()[-1]["detail"]
    assert [call["outcome"] for call in op.log()] == ["failed", "passed_on"]


@pytest.mark.parametrize("toolkit", ["8.5"], indirect=True)
def test_an_option_of_a_later_release_is_left_to_the_vendor(op, toolkit):
    assert "--kernel-template-input needs CANN" in op.call("--kernel-template-input=A=1", status=1).stderr


def test_vendor_mode_runs_only_the_vendors_tool(op, toolkit):
    op.vendor("exit 7")
    op.call(KILN_OPC="vendor", status=7)
    assert (op.vendor_arguments(), toolkit.calls()) == (op.arguments(), [])
    assert "did you mean 'vendor'" in op.call(KILN_OPC="vendr", status=2).stderr


def test_a_script_on_path_that_runs_kiln_again_is_passed_over(op):
    op.ws.write("early/asc_opc", f'#!/bin/sh\nexec {KILN} opc "$@"\n', executable=True)
    variables = dict(PATH=f"{op.ws.dir}/early:{op.ws.env['PATH']}", KILN_JOBS=1)
    assert "not on PATH" in op.call("--frobnicate", status=1, **variables).stderr
    op.vendor()
    op.call("--frobnicate", **variables)
    assert op.vendor_arguments() == op.arguments("--frobnicate")


def test_under_wrap_the_vendors_tool_finds_itself_on_path(op):
    op.ws.write("vendor/asc_opc", "#!/bin/bash\ncommand -v asc_opc\n", executable=True)
    path = op.ws.env["PATH"].partition(":")[2]
    result = op.ws.kiln("wrap", "bash", "-c", "asc_opc --frobnicate", PATH=path)
    assert result.stdout == f"{op.ws.dir}/vendor/asc_opc\n"


def test_compare_ships_the_vendors_files_and_reports_each_difference(op):
    op.call("--output=theirs")
    assert "not on PATH" in op.call(KILN_OPC="compare", status=1).stderr
    op.vendor("cp -r theirs bin")
    assert "no difference" in op.call(KILN_OPC="compare").stderr

    shutil.rmtree(op.out)
    theirs = op.ws.dir / "theirs"
    (theirs / "Plus_1.json").write_text(json.dumps({**json.loads((theirs / "Plus_1.json").read_text()), "opParaSize": 99}))
    op.ws.run("llvm-objcopy", "--add-section", ".extra=param.json", "theirs/Plus_1.o")
    op.ws.write("theirs/Plus_1_deterministic.o")
    report = op.call(KILN_OPC="compare").stderr
    for line in ("Plus_1.json: the field /opParaSize is 16 in kiln's and 99 in the vendor's",
                 "Plus_1_deterministic.o: only the vendor's tool makes it"):
        assert line in report and line in op.log()[-1]["detail"]
    assert "Plus_1.o: the section .extra is only in the vendor's (expected)" in report
    assert ".extra" not in op.log()[-1]["detail"], "it would bury the others in a summary"
    assert [(op.out / name).read_bytes() for name in op.files()] == [p.read_bytes() for p in sorted(theirs.iterdir())]


def test_under_compare_the_vendors_tool_decides_the_status(op):
    op.vendor("exit 3")
    assert "only the vendor's tool failed" in op.call(KILN_OPC="compare", status=3).stderr
    assert op.files() == []
    op.vendor()
    op.source(head="#error broken")
    assert "only kiln failed" in op.call(KILN_OPC="compare").stderr


def counting(op, path, program):
    """Replaces `path` by a script that counts. Returns a function that gives all the counts so far."""
    alive = op.ws.root / "alive"
    alive.mkdir(exist_ok=True)
    op.ws.write(path, COUNTER.format(alive=alive, program=program), executable=True)
    return lambda: [int(count) for count in alive.with_suffix(".counts").read_text().split()]


def test_many_calls_at_once_keep_to_the_machines_job_count(op):
    """Half run the operator's script and then fail; the others go straight to the vendor's tool."""
    count = 40 if SANITIZED else 200
    counting(op, "python", "sleep 0.02; false")
    counts = counting(op, "vendor/asc_opc", "sleep 0.02")
    variables = {**op.ws.env, "HI_PYTHON": str(op.ws.dir / "python"), "KILN_JOBS": "3", "KILN_MEMORY_BUDGET": "64G"}
    calls = [subprocess.Popen(["asc_opc", *op.arguments(f"--main_func=f{n}", *["--frobnicate"] * (n % 2))],
                              cwd=op.ws.dir, env=variables, stderr=subprocess.DEVNULL) for n in range(count)]
    assert [call.wait(timeout=280) for call in calls] == [0] * count
    assert len(counts()) == count * 3 // 2 and max(counts()) <= 3
    assert len(op.log()) == count


@pytest.mark.parametrize("jobs", [1, 2])
def test_compiles_take_tokens_from_makes_jobserver(op, toolkit, jobs):
    real = (toolkit.bin / "bisheng").rename(toolkit.bin.parent / "bisheng")
    (toolkit.bin.parent / "real").mkdir()
    real = real.rename(toolkit.bin.parent / "real/bisheng")
    counts = counting(op, toolkit.bin / "bisheng", f'sleep 0.2; {real} "$@"')
    op.source(OWN_STRUCT + VECTOR + keys(1, 2, 3, 4))
    # With one job to spare for the call, the other recipe holds a token until the call has ended.
    op.ws.write("Makefile", f"all: call other\ncall:\n\t+asc_opc {' '.join(op.arguments())}; touch ended\n"
                            "other:\n\twhile [ ! -e ended ]; do sleep 0.05; done\n")
    op.ws.run("make", f"-j{jobs + 1}", KILN_JOBS=8, KILN_MEMORY_BUDGET="64G")
    assert max(counts()) == jobs and len(op.sidecar()["kernelList"]) == 4
