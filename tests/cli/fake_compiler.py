"""A compiler that logs its calls, misbehaves as told, and otherwise hands over to a real one.

Run as a program, this file is that compiler. Each rule of its script applies to a compile whose arguments
hold all of `when` and none of `unless`.
"""
import json
import os
import sys
import time


def unwatched(path):
    """A way to `path` that kiln ignores, for a test double's own state."""
    return f"/proc/self/root{path}"


class FakeCompiler:
    def __init__(self, ws, real="g++", name="fake-c++"):
        import shutil

        self.folder = ws.root / name
        (self.folder / "alive").mkdir(parents=True)
        self.path = self.folder / name
        self.path.write_text(f'#!/bin/sh\nexec {sys.executable} -IS {__file__} {unwatched(self.folder)} {shutil.which(real)} "$@"\n')
        self.path.chmod(0o755)
        self.script()
        self.take_calls()
        ws.env["CXX"] = str(self.path)

    def script(self, *rules):
        (self.folder / "script.json").write_text(json.dumps(rules))

    def take_calls(self):
        """The calls since the last time, each a dict with `argv`, `pid` and `crowd`."""
        log = self.folder / "calls.jsonl"
        calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        log.write_text("")
        return calls

    def take_compiles(self):
        return [call for call in self.take_calls() if is_compile(call["argv"])]

    def take_built(self):
        """The entry symbols of the compiles since the last time, sorted."""
        return sorted(arg.split("=")[1] for call in self.take_compiles() for arg in call["argv"] if arg.startswith("-Dk="))

    def wait_for_compiles(self, count):
        deadline = time.monotonic() + 60
        while len(os.listdir(self.folder / "alive")) < count:
            assert time.monotonic() < deadline, "the compiler never started"
            time.sleep(0.01)


def is_compile(argv):
    return "-c" in argv and "-E" not in argv


def is_running(pid):
    """False from the moment the kernel starts to take the process down, when it can do nothing more."""
    exiting = 0x4  # PF_EXITING, which a zombie has too.
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return not int(stat.read().rsplit(")", 1)[1].split()[6]) & exiting
    except OSError:
        return False


def obey(rule, argv, crowd, alive):
    """Returns an exit status if the rule ends the call."""
    ballast = b"x" * (rule.get("megabytes", 0) << 20)
    if "child" in rule:
        with open(rule["child"], "w") as file:
            file.write(str(os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "600")))
    if "half_output" in rule:
        with open(argv[argv.index("-o") + 1], "w") as output:
            output.write(rule["half_output"])
    deadline = time.monotonic() + 30
    while len(os.listdir(alive)) < rule.get("wait_for_crowd", 0) and not os.path.exists(alive + ".met"):
        if time.monotonic() > deadline:
            return 99
        time.sleep(0.01)
    if "wait_for_crowd" in rule:
        open(alive + ".met", "w").close()
    time.sleep(rule.get("sleep", 0))
    sys.stderr.write(rule.get("text", "") * rule.get("times", 1))
    sys.stderr.flush()
    del ballast
    if "signal" in rule and crowd > rule.get("above_crowd", 0):
        return -rule["signal"]
    return rule.get("exit")


def main(folder, real, *argv):
    alive = folder + "/alive"
    mine = f"{alive}/{os.getpid()}"
    if is_compile(argv):
        open(mine, "w").close()
    crowd = len(os.listdir(alive))
    with open(folder + "/calls.jsonl", "a") as log:
        log.write(json.dumps({"argv": argv, "pid": os.getpid(), "crowd": crowd}) + "\n")
    with open(folder + "/script.json") as script:
        rules = [rule for rule in json.load(script) if is_compile(argv) or rule.get("any_call")]
    rules = [r for r in rules if set(r.get("when", [])) <= set(argv) and not set(r.get("unless", [])) & set(argv)]
    status = None
    for rule in rules:
        status = obey(rule, argv, crowd, alive) if status is None else status
    if status is None:
        status = os.spawnv(os.P_WAIT, real, [real, *argv])
        for rule in rules:
            for path, text in rule.get("then_write", {}).items():
                with open(unwatched(os.path.abspath(path)), "w") as file:  # As if by someone else.
                    file.write(text)
    if is_compile(argv):
        os.unlink(mine)
    if status < 0:
        os.kill(os.getpid(), -status)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
