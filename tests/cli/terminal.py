"""Runs a program on a pseudo-terminal."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

COLOUR = re.compile(r"\033\[[\d;]*m")


class Terminal:
    def __init__(self, ws, *argv, columns=200, **env):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        env = {**ws.env, "TERM": "xterm", "NO_COLOR": "", **env}
        self.process = subprocess.Popen(
            [str(word) for word in argv], cwd=ws.dir, env={name: str(value) for name, value in env.items() if value},
            stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        self.shown = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def type(self, text):
        os.write(self.fd, text.encode())

    def read(self, until=None):
        """All that was shown, up to the text `until` or else to the program's end."""
        deadline = time.monotonic() + 120
        while until is None or until not in self.shown:
            assert select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0], self.shown
            try:
                self.shown += os.read(self.fd, 65536).decode(errors="replace")
            except OSError:
                assert until is None, self.shown
                break
        return self.shown


def on_terminal(ws, *argv, status=0, **options):
    with Terminal(ws, *argv, **options) as terminal:
        shown = terminal.read()
        assert terminal.process.wait() == status, shown
    return shown.replace("\r\n", "\n")
