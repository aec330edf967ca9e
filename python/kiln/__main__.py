"""`python -m kiln` becomes the kiln program."""

import os
import signal
import sys

from ._native import PREFIX

# Python ignores these, and a program that it starts would too.
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
program = os.path.join(PREFIX, "bin", "kiln")
os.execv(program, [program, *sys.argv[1:]])
