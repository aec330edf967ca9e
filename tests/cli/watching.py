"""What the suites on watching tools share."""
import os
import struct
from collections import namedtuple

from launcher import cc
from workspace import BUILD

LIBRARY = BUILD / "lib/kiln/libkiln-watch.so"
# How many times its usual size a property test runs at.
SCALE = int(os.environ.get("PROPERTY_SCALE", 1))

# As in core/watch/event.h.
KINDS = ("started will_start did_not_start lost_track ran read examined tested missed listed read_link resolved "
         "created appended removed read_calendar given_macro").split()
HEADER = struct.Struct("IIIIIIQqq")
Event = namedtuple("Event", "kind path value")


def record_of(ws, *argv):
    """Runs a command with the library, and gives its events."""
    record = ws.root / "record"
    record.write_bytes(b"")
    ws.run(*argv, LD_PRELOAD=LIBRARY, KILN_WATCH_RECORD=record)
    data, at, events = record.read_bytes(), 0, []
    while at < len(data):
        kind, _, *sizes = HEADER.unpack_from(data, at)[:5]
        at += HEADER.size
        base, path, value = (data[at:(at := at + size)].decode() for size in sizes)
        events.append(Event(KINDS[kind], os.path.join(base, path), value))
    return events


def equals_plain(ws, *line, **env):
    """Whether the launcher gives the object, the messages and the status that the compiler alone gives."""
    outcomes = []
    for run in (cc, type(ws).run):
        (ws.dir / "out.o").unlink(missing_ok=True)
        result = run(ws, *line, "-o", "out.o", status=None, PWD=ws.dir, **env)
        outcomes.append((result.returncode, result.stderr, result.returncode or (ws.dir / "out.o").read_bytes()))
    return outcomes[0] == outcomes[1]


def relink(link, target):
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target)
