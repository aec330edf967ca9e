"""Drives the JIT through tests/api/jit_client.cpp."""
import os
import subprocess

from workspace import BUILD

CLIENT = BUILD / "tests/jit_client"
SCALE = 'extern "C" int run(int x) { return x * FACTOR; }\n'
# Without these capabilities, root obeys file modes as any other user does.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def scale(*factors, source="scale.cpp", soc="host"):
    """The arguments that get one variant for each factor."""
    return [f"source={source}", f"soc={soc}", *(word for factor in factors for word in (f"D=FACTOR={factor}", "get"))]


def client(ws, *args, **options):
    return ws.run(*AS_A_USER, CLIENT, *args, **options)


def results(ws, *args, **options):
    return client(ws, *args, **options).stdout.split()


def race(ws, argument_lists, **env):
    """Runs one client for each list, all at once, and returns all that they print."""
    processes = [subprocess.Popen([CLIENT, *args], cwd=ws.dir, env={**ws.env, **env}, text=True,
                                  stdout=subprocess.PIPE) for args in argument_lists]
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes)
    return "".join(outputs).split()


def set_writable(folder, writable):
    subprocess.check_call(["chmod", "-R", "u+w" if writable else "a-w", folder])


class Compiler:
    """A $CXX that counts compiles. A slow one leaves half of each output in place for a while."""

    def __init__(self, ws, slow=False):
        self.log = ws.root / "logs/compiles"
        self.log.parent.mkdir(exist_ok=True)
        self.log.write_text("")
        self.path = ws.write("../bin/cxx", f"""#!/bin/sh
case "$*" in *-###*|*" -E "*) exec g++ "$@" ;; *" -c "*) echo >> {self.log} ;; esac
for word; do [ "$previous" = -o ] && output=$word; previous=$word; done
{'[ -n "$output" ] && echo half > "$output" && sleep 0.3' if slow else ''}
exec g++ "$@"
""", executable=True).resolve()
        ws.env["CXX"] = str(self.path)

    @property
    def compiles(self):
        return len(self.log.read_text())

    def remove(self):
        self.path.unlink()
