"""Futures, priority, Ctrl-C, fork and the end of the program."""
import concurrent.futures
import ctypes
import queue
import re
import signal
import sys
import time
from pathlib import Path

import kiln
import pytest


def constant(n, *markers):
    return kiln.Request(source_text='extern "C" int f() { return N; }', soc="host", defines={"N": n, **dict.fromkeys(markers)})


def value_of(module):
    return module.function("f", [], ctypes.c_int)()


def test_futures_work_with_the_standard_library_and_outlive_their_jit():
    futures = [kiln.Jit().submit(constant(n)) for n in (1, 2, "oops")]
    assert not concurrent.futures.wait(futures, timeout=60).not_done
    assert [value_of(futures[0].result()), value_of(futures[1].result()), futures[2].exception().kind] == [1, 2, "source"]


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_cancelling_ends_the_compiler(jit, compiler, how):
    future = jit.submit(constant(1, "HOLD"))
    compiler.wait_until_held()
    future.cancel() if how == "cancel" else jit.close()
    assert future.cancelled() and not concurrent.futures.wait([future], timeout=60).not_done
    compiler.wait_until_the_held_are_gone()


def test_a_callback_may_wait_for_another_future_or_raise_anything(jit, compiler):
    first, seen = jit.submit(constant(1, "HOLD")), queue.Queue()
    first.add_done_callback(lambda _: seen.put(jit.submit(constant(2)).result()))
    first.add_done_callback(lambda _: sys.exit())
    with pytest.raises(concurrent.futures.TimeoutError):
        first.result(timeout=0.05)
    compiler.release()
    assert value_of(seen.get(timeout=60)) == 2
    assert not concurrent.futures.wait([jit.submit(constant(3))], timeout=60).not_done


@pytest.mark.parametrize("awaited, load", [(99, True), (5, True), (5, False)])
def test_an_awaited_request_goes_first_in_every_step(compiler, awaited, load):
    jit = kiln.Jit(jobs=1)
    futures = [jit.submit(constant(0, "HOLD"))]
    compiler.wait_until_held()
    futures += [jit.submit(constant(n), load=load) for n in range(1, 7)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        blocking = pool.submit(jit.load, constant(awaited))
        time.sleep(1)  # Nothing shows that it has joined the queue.
        compiler.release()
        assert value_of(blocking.result()) == awaited
    concurrent.futures.wait(futures)
    steps = [re.search(r"-DN=(\d+)|$", call)[1] or "link" for call in compiler.calls()]
    assert steps[:3] == ["0", str(awaited), "link"]


@pytest.mark.parametrize("wait", ["jit.load(**held)", "jit.map([held])", "jit.compile(**held)", "kiln.build()"])
def test_ctrl_c_interrupts_a_wait_and_ends_its_compiler(python, compiler, wait):
    Path("k.cpp").write_text('extern "C" void K() {}')
    Path("kiln.yaml").write_text("socs: [host]\nkernels: [{name: K, source: k.cpp, defines: [HOLD]}]")
    process = python(f"""
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
try:
    {wait}
except KeyboardInterrupt:
    print('interrupted')
    input()
""")
    compiler.wait_until_held()
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "interrupted\n"
    compiler.wait_until_the_held_are_gone()
    assert process.communicate("\n") == ("", "")


@pytest.mark.parametrize("ending", ["sys.exit()", "os._exit(0)", "os.kill(os.getpid(), 9)", "os.execv('/bin/true', ['true'])",
                                    "os.fork() and os._exit(0); input()"])
def test_no_tool_outlives_the_program(python, compiler, ending, tmp_path):
    process = python(f"jit.submit(**held); input(); {ending}")
    compiler.wait_until_held()
    print(file=process.stdin, flush=True)
    process.wait()
    compiler.wait_until_the_held_are_gone()
    assert ending != "sys.exit()" or (not list((tmp_path / "tmp").iterdir()) and process.stderr.read() == "")


def test_a_forked_child_holds_nothing_of_a_parent_that_dies(python, compiler):
    process = python("""
future = jit.submit(**held)
input()
if os.fork():
    os.kill(os.getpid(), 9)
print(future.exception().kind, jit.submit(**held).result().function("f", [], ctypes.c_int)())
""")
    compiler.wait_until_held()
    print(file=process.stdin, flush=True)
    compiler.wait_until_held(2)
    compiler.release()
    assert process.stdout.read() == "cancelled 7\n"


def test_a_forked_child_keeps_what_was_loaded_and_leaves_its_parents_files(python, compiler):
    process = python("""
count = dict(source_text='static int n; extern "C" int f() { return ++n; }', soc='host')
next_count = lambda: jit.load(**count).function("f", [], ctypes.c_int)()
path = jit.load(**count).path
next_count()
if os.fork() == 0:
    print(next_count())
    sys.exit()
os.wait()
print(next_count(), os.path.exists(path))
""")
    assert process.communicate() == ("2\n2 True\n", "")
