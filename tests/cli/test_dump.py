"""printf and assert in a kernel. Before CANN 9.1 they write to a buffer that comes before the workspace."""
import json
import struct

import pytest
from ascend import add_custom, binary_path, build, sidecar, source
from standin import Binary

MIB = 1 << 20
BUFFER = 1 << 32
TILING = bytes(8 + 4 * 8)


@pytest.mark.parametrize("toolkit, soc, cores", [
    ("8.1", "Ascend910B", 75), ("8.5", "Ascend310P", 75), ("9.0", "Ascend910B", 75), ("9.0", "Ascend950", 108)],
    indirect=["toolkit"])
def test_printf_has_a_buffer_before_the_workspace(ws, toolkit, soc, cores):
    add_custom(ws, "1", 'PRINTF("hello");', inputs=[{"name": name, "dtype": "int8"} for name in "xyz"])
    assert "warning" not in build(ws, "--layout", "opp", soc=soc).stderr
    [path] = ws.out.glob("*/add_custom/*.o")
    trace = Binary(path).launch(f"{path.stem}_1", 0, 0, 0, BUFFER, TILING, 0)
    assert trace.printed_before == trace.system_workspace == BUFFER + cores * MIB
    assert trace.user_workspace_calls == 1 and not trace.dump_is_mixed
    fields = json.loads(path.with_suffix(".json").read_text())
    assert (fields["debugOptions"], fields["debugBufSize"]) == ("printf", cores * MIB)


@pytest.mark.parametrize("toolkit, set_up_at_once", [("8.1", True), ("9.0", False)], indirect=["toolkit"])
def test_assert_has_a_small_buffer(ws, toolkit, set_up_at_once):
    add_custom(ws, "MIX_AIC_1_2 1", "ascendc_assert(x != nullptr);")
    assert "warning" not in build(ws).stderr
    passed, failed = (Binary(binary_path(ws)).launch("AddCustom_1_mix_aiv", 0, x, 0, 0, BUFFER, TILING) for x in (1, 0))
    assert (passed.printed_before, bool(passed.dump_end)) == (0, set_up_at_once)
    assert failed.printed_before == BUFFER + 75 * 1024 and failed.dump_is_mixed
    assert (sidecar(ws)["debugOptions"], sidecar(ws)["debugBufSize"]) == ("assert", 75 * 1024)


@pytest.mark.parametrize("toolkit, body, options", [
    ("9.1", 'PRINTF("hello");', []), ("9.0", "", []), ("9.0", 'PRINTF("hello");', ["-D", "ASCENDC_DUMP=0"])],
    indirect=["toolkit"])
def test_the_workspace_stays_where_it_is_without_a_buffer(ws, toolkit, body, options):
    add_custom(ws, body=body, options=options)
    assert "warning" not in build(ws).stderr and "debugBufSize" not in sidecar(ws)
    assert Binary(binary_path(ws)).launch("AddCustom_1", 0, 0, 0, BUFFER, TILING).system_workspace == BUFFER


@pytest.mark.parametrize("toolkit", ["9.0"], indirect=True)
class TestOnCann90:
    def test_a_toolkit_function_that_prints_counts(self, ws, toolkit):
        (toolkit.headers / "noisy.h").write_text('inline void noisy() { PRINTF("hello"); }\n')
        add_custom(ws, text=source() + '#include "noisy.h"\n')
        assert "--layout opp" in build(ws).stderr and sidecar(ws)["debugOptions"] == "printf"

    def test_the_users_size_sizes_the_buffer(self, ws, toolkit):
        add_custom(ws, body='PRINTF("hello");', defines={"ONE_CORE_DUMP_SIZE": 4096})
        build(ws)
        assert sidecar(ws)["debugBufSize"] == 75 * 4096
        add_custom(ws, body='PRINTF("hello");', defines={"ONE_CORE_DUMP_SIZE": "(4 * 1024)"})
        assert "decimal number" in build(ws, status=None).stderr

    def test_a_kernel_without_a_workspace_cannot_print(self, ws, toolkit):
        add_custom(ws, text=source(body='PRINTF("hello");', signature="GM_ADDR x").replace("REGISTER", "//"))
        assert "switched off" in build(ws).stderr
        assert "-DASCENDC_DUMP=0" in toolkit.compiles()[0] and "debugOptions" not in sidecar(ws)

    def test_time_stamps_keep_their_buffer_when_printf_is_off(self, ws, toolkit):
        add_custom(ws, body='PRINTF("hello");', options=["-DASCENDC_DUMP=0", "-DASCENDC_TIME_STAMP_ON"])
        build(ws)
        trace = Binary(binary_path(ws)).launch("AddCustom_1", 0, 0, 0, BUFFER, TILING)
        assert sidecar(ws)["debugOptions"] == "timestamp" and trace.dump_end == BUFFER + sidecar(ws)["debugBufSize"]

    def test_the_oom_range_of_the_workspace_includes_the_buffer(self, ws, toolkit):
        add_custom(ws, body='PRINTF("hello");', debug="oom")
        build(ws)
        trace = Binary(binary_path(ws)).launch("AddCustom_1", 1, 2, 3, BUFFER, struct.pack("<5Q", 0, 10, 20, 30, 40))
        assert trace.ranges[-1] == (BUFFER, 40)

    def test_a_vector_core_relays_what_a_cube_kernel_prints(self, ws, toolkit):
        add_custom(ws, "AIC_ONLY 1", 'PRINTF("hello");')
        build(ws, soc="950")
        binary = Binary(binary_path(ws, "Ascend950"))
        cube, vector = (binary.launch(f"AddCustom_1_mix_{core}", 0, 0, 0, BUFFER, TILING) for core in ("aic", "aiv"))
        assert cube.printed_before == vector.dump_end == BUFFER + 108 * MIB and not vector.printed_before
        assert cube.relay_calls == vector.relay_calls == 1
        assert binary.records(".ascend.meta")[1] == (1, struct.pack("<II", 108 * MIB, 1))
