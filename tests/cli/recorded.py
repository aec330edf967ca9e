"""Reads the recordings in data/, whose first lines explain their form."""
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from ascend import add_custom

DATA = Path(__file__).parent / "data"


@dataclass
class Case:
    soc: str
    release: str
    declarations: str
    keys: dict
    lines: dict = field(default_factory=lambda: defaultdict(list))  # The rest of each line, by its first word.

    def lay_out(self, ws, toolkit):
        toolkit.set_probe_words(dict(line.split() for line in self.lines["probe"]))
        ws.write("tiling.bin", bytes(8))
        # Cases share a cache, so a source must differ where the opcodes that it stands for do.
        add_custom(ws, self.declarations, f'(void)"{self.lines["probe"]}";', **self.keys)


def cases(file):
    """Parameters for a test that takes `case`, and `toolkit` indirectly."""
    groups, found = {}, []
    for number, line in enumerate((DATA / file).read_text().splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        word, _, rest = line.strip().partition(" ")
        rest = " ".join(groups.get(part, part) for part in rest.split(" "))
        if word.startswith("@"):
            groups[word] = rest
        elif line.startswith(" "):
            found[-1][1].lines[word].append(rest)
        else:
            release, declarations, keys = map(str.strip, rest.split("|"))
            found.append((number, Case(word, release, declarations, json.loads(keys or "{}"))))
    return [pytest.param(case, case.release, id=f"line{number}-{case.soc}") for number, case in found]


def expected_compile(line):
    arch, key, symbol, *flags = line.split()
    flags = [f"-Dadd_custom=add_custom_{key}_tilingkey" if flag == "+rename" else flag for flag in flags]
    if key != "-":
        flags += [f"-DTILING_KEY_VAR={key}UL", f"-Dauto_gen_add_custom_kernel={symbol}"]
    return sorted([f"--cce-aicore-arch={arch}", *flags])


def link_line(argv):
    assert argv[1:3] == ["-m", "aicorelinux"]
    args = argv[3:argv.index("-o")]
    archives = [Path(arg).name for arg in args if arg.endswith(".a")]
    objects = sum(arg.endswith(".o") for arg in args)
    return " ".join([str(objects), *sorted(arg for arg in args if arg.startswith("-")), *archives])
