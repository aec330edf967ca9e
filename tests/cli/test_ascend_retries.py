"""What kiln does about each error text that bisheng and ccec are known to print."""
import signal

import pytest
from ascend import add_custom, binary_path, build, meaning

LICM, LSR, NO_UNROLL = "-mllvm:-disable-machine-licm", "-mllvm:-disable-lsr", "-fno-unroll-loops"
JUMP_RANGE = "[ERROR] [ascend310p] AddCustom_88a695f03edfbc0af76b9eaae9e4556c error: out of jump/jumpc imm range"
CANNOT_SELECT = ("fatal error: error in backend: Cannot select: t5: i64 = bswap t4\n"
                 "bisheng: error: clang frontend command failed with exit code 70")
SPILL = ("fatal error: error in backend: The total stack object size ({}) exceeded vf stack size ({}). "
         "The spilled objects are:\nbisheng: error: clang frontend command failed with exit code 70")
STACK_FRAME = "error: stack frame size ({}) exceeds limit ({}) in function '_ZN7AscendC9ReduceSumIDhEE'"


def edits(toolkit):
    """For each compile after the first, the flags that came, and after a '!' those that went."""
    lines = [meaning(argv) | ({NO_UNROLL} & set(argv)) for argv in toolkit.compiles()]
    return [(new - old) | {f"!{flag}" for flag in old - new} for old, new in zip(lines, lines[1:])]


EXPAND = {"~jump-expand=true", "!~jump-expand=false"}
OPTIMISE = {"-O2", "!-O0", "!-g"}
DEBUG = {"debug": ["ccec_O0", "ccec_g"]}
# The rungs that the vendor's driver was recorded climbing, without those that repeat a command.
LADDERS = [
    ("Ascend910B", "AIV_ONLY", {}, [{LICM}, {LSR, NO_UNROLL}]),
    ("Ascend910B", "AIV_ONLY", DEBUG, [OPTIMISE, {LICM}, {LSR, NO_UNROLL}]),
    ("Ascend950", "AIV_ONLY", DEBUG, [OPTIMISE, {LICM}, {LSR, NO_UNROLL}]),
    ("Ascend310P", "AICORE", {}, [{LICM, "~function-stack-size=16000", *EXPAND}, {LSR, NO_UNROLL}]),
    ("Ascend310P", "", {"toolchain": "ccec"}, [{LICM, "~function-stack-size=16000", *EXPAND}, {LSR, NO_UNROLL}]),
    ("Ascend310B", "", {}, [{LICM, *EXPAND}, {LSR, NO_UNROLL}]),
    ("Ascend910", "", DEBUG, [OPTIMISE, {LICM, *EXPAND}, {LSR, NO_UNROLL}]),
]


@pytest.mark.parametrize("soc, declarations, keys, rungs", LADDERS)
def test_an_unknown_back_end_failure_climbs_the_vendors_ladder(ws, toolkit, soc, declarations, keys, rungs):
    add_custom(ws, declarations, **keys)
    toolkit.fail(CANNOT_SELECT)
    assert "Cannot select" in build(ws, soc=soc, status=1).stderr
    assert edits(toolkit) == rungs
    assert not toolkit.links()


def test_a_success_ends_the_climb_and_the_loss_of_debug_information_is_reported(ws, toolkit):
    add_custom(ws, **DEBUG)
    toolkit.fail(CANNOT_SELECT, cured_by="-disable-machine-licm")
    message = build(ws).stderr
    assert edits(toolkit) == [OPTIMISE, {LICM}]
    assert "-disable-machine-licm" in message and "debug information" in message


def test_the_jump_range_gets_its_flag_and_the_next_build_hits(ws, toolkit):
    add_custom(ws, "1")
    toolkit.fail(JUMP_RANGE, cured_by="-cce-aicore-jump-expand=true")
    assert "-cce-aicore-jump-expand=true" in build(ws, soc="310P").stderr
    assert edits(toolkit) == [EXPAND]
    toolkit.clear_calls()
    assert "-cce-aicore-jump-expand=true" in build(ws, soc="310P").stderr
    assert not toolkit.calls()


def test_the_core_type_probe_is_cured_too(ws, toolkit):
    add_custom(ws, "1")
    toolkit.fail(JUMP_RANGE, cured_by="-cce-aicore-jump-expand=true", stage="probe")
    assert "probe, cube: built only after a retry" in build(ws).stderr


def test_a_stack_size_that_the_user_chose_is_kept(ws, toolkit):
    add_custom(ws, options=["-mllvm", "-cce-aicore-function-stack-size=0x10000"])
    toolkit.fail(STACK_FRAME.format(70000, 65536), cured_by="-disable-machine-licm")
    build(ws)
    assert edits(toolkit) == [{LICM}]


def test_a_small_stack_is_raised_to_32_kib(ws, toolkit):
    add_custom(ws, "1")
    toolkit.fail(STACK_FRAME.format(16024, 16000), cured_by="-cce-aicore-function-stack-size=0x8000")
    build(ws, soc="310B")
    assert edits(toolkit) == [{"~function-stack-size=0x8000", "~stack-size=0x8000", "!~function-stack-size=16000"}]


def test_a_full_stack_is_never_raised(ws, toolkit):
    add_custom(ws)
    toolkit.fail(STACK_FRAME.format(47928, 32768))
    assert "(47928) exceeds limit (32768)" in build(ws, status=1).stderr
    assert edits(toolkit) == [{LICM}, {LSR, NO_UNROLL}]


def test_a_register_spill_reports_both_sizes_and_leaves_the_vector_stack_alone(ws, toolkit):
    add_custom(ws)
    toolkit.fail(SPILL.format(8224, 6144))
    message = build(ws, soc="950", status=1).stderr
    assert "(8224) exceeded vf stack size (6144)" in message and "-cce-vf-stack-size" in message
    assert edits(toolkit) == [{LICM}, {LSR, NO_UNROLL}]


@pytest.mark.parametrize("text, advice", [
    ("add_custom.cpp:37:38: error: use of undeclared identifier 'T'", ""),
    ("error: the range of 1st parameter must be [4, 6]", ""),
    ("error: function type 'void ()' of 'copy_gm_to_cbuf' does not support the given target feature", ""),
    ("kernel_macros.h:24:10: fatal error: 'cstdint' file not found", "CPLUS_INCLUDE_PATH"),
    ("fatal error: 'kernel_tpipe.h' file not found", ""),
    ("ccec: error: Unsupported NPU architecture or soc: NPU arch is not supported!!!", ""),
    ("bisheng: error: -O0 will be ignored. [-Werror -Woption-ignored]", ""),
    (SPILL.format(704, 0), "--cce-disable-vf-stack-reserved-ubuf")])
def test_what_no_flag_cures_runs_once(ws, toolkit, text, advice):
    add_custom(ws, "1")
    toolkit.fail(text)
    message = build(ws, soc="310P", status=1).stderr
    assert len(toolkit.compiles()) == 1
    assert text.splitlines()[0] in message and advice in message


def test_an_error_with_exit_status_zero_is_a_failure(ws, toolkit):
    add_custom(ws)
    toolkit.fail("bisheng: error: cannot find ASCEND_HOME_PATH", status=0)
    assert "cannot find ASCEND_HOME_PATH" in build(ws, status=1).stderr
    assert len(toolkit.compiles()) == 1 and not binary_path(ws).exists()


def test_a_failure_to_preprocess_runs_once(ws, toolkit):
    add_custom(ws, "1")
    toolkit.fail(CANNOT_SELECT, stage="preprocess")
    build(ws, soc="310P", status=1)
    assert len(toolkit.calls("preprocess")) == 1


def test_a_kill_reruns_the_same_command(ws, toolkit):
    add_custom(ws, "AIV_ONLY 1 2")
    toolkit.fail("bisheng: error: unable to execute command: Killed\n"
                 "bisheng: error: clang frontend command failed due to signal", when="-DTILING_KEY_VAR=1UL", times=1)
    build(ws, "-j2")
    first, second = (meaning(argv) for argv in toolkit.compiles() if "-DTILING_KEY_VAR=1UL" in argv)
    assert first == second


def test_stack_smashing_is_a_compiler_crash_with_a_reproducer(ws, toolkit):
    add_custom(ws)
    toolkit.fail("*** stack smashing detected ***: terminated", signal=signal.SIGABRT)
    message = build(ws, status=1).stderr
    assert "compiler crash" in message and "memory" not in message and "local variables" not in message
    assert edits(toolkit) == [{LICM}, {LSR, NO_UNROLL}]
    assert list(ws.out.rglob("*.crash.sh"))


def test_a_hanging_compiler_is_ended(ws, toolkit):
    add_custom(ws, timeout=2)
    toolkit.fail(hang=True)
    assert "timeout" in build(ws, status=1).stderr
    assert len(toolkit.compiles()) <= 1


def test_a_link_error_names_its_cure(ws, toolkit):
    add_custom(ws, sanitizer=True)
    toolkit.fail("ld.lld: error: InputSection too large for range extension thunk", stage="link")
    assert "-mcmodel=large" in build(ws, status=1).stderr
    assert len(toolkit.links()) == 1
