"""Calls and inspects what the stand-in toolkit built."""
import ctypes
import shutil
import struct
import tempfile
from pathlib import Path

U64 = ctypes.c_uint64


class Trace(ctypes.Structure):
    """What a launch asked of the toolkit's library. Mirrors StandinTrace in include/cce_builtins.h."""
    _fields_ = [("system_workspace", U64), ("user_workspace_calls", U64), ("cleared_workspace", U64),
                ("ffts_address", U64), ("hccl_contexts", U64 * 2), ("dump_end", U64), ("dump_is_mixed", U64),
                ("printed_before", U64), ("relay_calls", U64), ("overflow_status", U64), ("staged_bytes", U64),
                ("staged_at", U64), ("range_count", U64), ("_ranges", U64 * 2 * 16)]

    @property
    def ranges(self):
        """The (address, size) pairs given to the oom checks. For a tensor list, the size is its element code."""
        return [tuple(pair) for pair in self._ranges[:self.range_count]]


def read_sections(path):
    """The sections of a little-endian ELF64 file, as {name: bytes}."""
    data = Path(path).read_bytes()
    table, size, count, names_index = struct.unpack_from("<Q10xHHH", data, 0x28)
    headers = [struct.unpack_from("<I20xQQ", data, table + index * size) for index in range(count)]
    names = data[headers[names_index][1]:]
    return {names[name:names.index(0, name)].decode(): data[start:start + length] for name, start, length in headers}


class Binary:
    """A linked kernel binary, loaded into this process."""

    def __init__(self, path):
        self.sections = read_sections(path)
        # The loader remembers libraries by name, and a rebuilt binary has the same one.
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            self._library = ctypes.CDLL(shutil.copy(path, folder))

    def __contains__(self, symbol):
        return hasattr(self._library, symbol)

    def launch(self, symbol, *args):
        """Calls an entry and returns its Trace. An int is an address; bytes and ctypes values go as in ctypes."""
        # CPU debug mode has no device library to trace.
        trace = Trace.in_dll(self._library, "standin_trace") if "standin_trace" in self else Trace()
        ctypes.memset(ctypes.byref(trace), 0, ctypes.sizeof(trace))
        self._library[symbol](*(U64(arg) if isinstance(arg, int) else arg for arg in args))
        return Trace.from_buffer_copy(trace)

    def records(self, section):
        """The (type, payload) records of a metadata section."""
        data, found = self.sections[section], []
        while data:
            kind, length = struct.unpack_from("<HH", data)
            found.append((kind, data[4:4 + length]))
            data = data[4 + length:]
        return found
