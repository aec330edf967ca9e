"""The manual's links lead somewhere, and it names every command, flag, variable and key."""
import json
import re

import pytest
from manual import FENCED, all_commands, dead_links, pages, relative_links
from workspace import REPO

REFERENCE = (REPO / "docs/cli.md").read_text()


def test_no_link_is_dead():
    assert dead_links(REPO) == []


def test_a_dead_link_is_found(ws):
    ws.write("docs/a.md", "# The `-D` flag\n## Twice\n## Twice\n```sh\n# comment\n[code](nowhere)\n```\n[up](../README.md)")
    links = ["docs/a.md#the--d-flag", "docs/a.md#twice-1", "https://example.org", "docs/a.md#comment", "docs/b.md", "#top"]
    ws.write("README.md", " ".join(f"[a link]({link})" for link in links))
    assert dead_links(ws.dir) == [f"README.md: {link}" for link in links[3:]]


def test_every_page_is_linked_to():
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in pages(REPO) for link in relative_links(page)}
    assert [page.name for page in REPO.glob("docs/*.md") if page not in linked] == []


def test_the_man_page_and_the_reference_cover_every_command_and_flag(ws):
    ws.write("kiln.1", ws.kiln("manual").stdout)
    page = ws.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", "kiln.1")
    assert page.stderr == ""
    commands = all_commands(ws)
    assert {("build",), ("cache", "trim")} <= commands.keys()
    for words, text in commands.items():
        spellings = re.findall(r"^  (-[\w,-]+)", text.partition("\nOptions:")[2], re.M)
        flags = {flag for spelling in spellings for flag in spelling.split(",")} - {"-h", "--help"}
        assert words != ("build",) or {"-D", "--soc"} <= flags
        for word in {" ".join(("kiln", *words)), *flags}:
            assert re.search(rf"[` ]{word}[` ]", REFERENCE), word
            assert word in page.stdout or not words, word


def test_the_reference_covers_every_variable():
    sources = [file for folder in ("core", "plugins") for kind in ("*.cpp", "*.h") for file in (REPO / folder).rglob(kind)]
    variables = {name for file in sources for name in re.findall(r'"(KILN_[A-Z_]+)"', file.read_text())}
    assert variables - set(re.findall(r"`(KILN_[A-Z_]+)", REFERENCE)) == set()
    assert "KILN_CACHE_DIR" in variables


def test_each_variable_of_the_reference_is_suggested_for_a_slip(ws):
    table = REFERENCE.partition("| Variable | Default | Meaning |")[2].partition("\n\n")[0]
    names = re.findall(r"^\| `(KILN_\w+)`", table, re.M)
    said = ws.kiln("wrap", "true", **{name + "S": "1" for name in names}).stderr
    assert sorted(re.findall(r"did you mean (\w+)", said)) == sorted(names) and "KILN_JOBS" in names


def keys_in(schema):
    if isinstance(schema, list):
        return {key for item in schema for key in keys_in(item)}
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", ())) | keys_in(list(schema.values()))


@pytest.mark.parametrize("schema", sorted(file.name for file in REPO.glob("schemas/*.json")))
def test_the_manual_names_every_key(schema):
    """A key counts where the text has it as code. An example alone explains nothing."""
    prose = "".join(FENCED.sub("", page.read_text()) for page in REPO.glob("docs/*.md"))
    named = {word for code in re.findall(r"`([^`\n]+)`", prose) for word in re.findall(r"\w+", code)}
    keys = keys_in(json.loads((REPO / "schemas" / schema).read_text()))
    assert "format" in keys and keys - named == set()
