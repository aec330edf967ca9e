"""Reads the recordings in data/, whose first lines explain their form."""
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from ascend import add_custom, build, meaning

DATA = Path(__file__).parent / "data"


@dataclass
class Case:
    soc: str
    release: str
    declarations: str
    keys: dict
    lines: dict = field(default_factory=lambda: defaultdict(list))  # The rest of each line, by its first word.

    def build(self, ws, toolkit, **options):
        toolkit.set_probe_words(dict(line.split() for line in self.lines["probe"]))
        ws.write("tiling.bin", bytes(8))
        add_custom(ws, self.declarations, **self.keys)
        return build(ws, soc=self.soc, **options)


def cases(file, wanted=lambda case: True):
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
    return [pytest.param(case, case.release, id=f"line{number}-{case.soc}") for number, case in found if wanted(case)]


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


def check_commands(case, ws, toolkit):
    result = case.build(ws, toolkit, status=None)
    if case.lines["refuses"]:
        assert result.returncode in (1, 2) and case.lines["refuses"][0] in result.stderr, result.stderr
        assert not toolkit.compiles() and not list(ws.out.glob("*/*.o"))
        return
    assert result.returncode == 0, result.stderr
    assert ("warning" in result.stderr) == bool(case.lines["warns"]), result.stderr
    assert all(word in result.stderr for word in case.lines["warns"])
    if case.lines["ld"]:
        assert [link_line(argv) for argv in toolkit.links()] == case.lines["ld"]
    else:
        objects = [argv for argv in toolkit.compiles() if "-S" not in argv]
        assert {argv[0] for argv in objects} == {case.keys.get("toolchain", "bisheng")}
        assert sorted(sorted(meaning(argv)) for argv in objects) == sorted(map(expected_compile, case.lines["cc"]))
