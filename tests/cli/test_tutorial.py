"""Runs the commands of docs/tutorial.md in one shell, and holds kiln to the output that the page shows."""
import re

from manual import FENCED
from workspace import KILN, REPO

TOOLKIT_HEADING = "## A kernel for Ascend"
MARK = "--- next command ---"


def steps_in(text):
    """Each command of the `console` blocks, with the lines that follow it."""
    blocks = "".join(body for language, body in FENCED.findall(text) if language == "console")
    return [(step.split("\n")[0], step.splitlines()[1:]) for step in re.split(r"^\$ ", blocks, flags=re.M)[1:]]


def pattern_for(line):
    """`...` stands for any text. Times differ from run to run, as does the order in which jobs end."""
    pattern = re.escape(line).replace(re.escape("..."), ".*")
    return re.sub(r"^\\\[\d+/\d+", r"\\[\\d+/\\d+", re.sub(r"\d+\\\.\d\d\\ s", r"[\\d.]+ s", pattern))


def follow(ws, text):
    steps = steps_in(text)
    script = "exec 2>&1; set -e\n" + "".join(f"{command}\necho {MARK}\n" for command, _ in steps)
    outputs = ws.run("bash", "-c", script, PATH=f"{KILN.parent}:{ws.env['PATH']}").stdout.split(MARK + "\n")
    assert len(outputs) == len(steps) + 1
    for (command, shown), output in zip(steps, outputs):
        for line in shown:
            assert re.search(f"^{pattern_for(line)}$", output, re.M), f"{command}: no line {line!r} in\n{output}"
    return [command for command, _ in steps]


def parts():
    before, after = (REPO / "docs/tutorial.md").read_text().split(TOOLKIT_HEADING)
    return before, after


def test_the_first_part_needs_no_toolkit(ws):
    assert {"kiln new hello", "kiln explain"} <= set(follow(ws, parts()[0]))


def test_the_whole_page_with_the_stand_in_toolkit(ws, toolkit):
    assert any("--layout opp" in command for command in follow(ws, "".join(parts())))
    assert toolkit.compiles()


def test_the_readme_shows_a_real_build(ws):
    assert "kiln build" in follow(ws, (REPO / "README.md").read_text())
