"""Reads the Markdown pages of the manual, in the repository or in an install."""
import re
from collections import Counter
from urllib.parse import unquote

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def pages(top):
    return [page for pattern in ("*.md", "docs/**/*.md", "examples/**/*.md") for page in sorted(top.glob(pattern))]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    seen, found = Counter(), set()
    for title in re.findall(r"^#+ +(.*)", FENCED.sub("", page.read_text()), re.M):
        name = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", title).strip().lower()).replace(" ", "-")
        found.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return found


def relative_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    forms = (r"\]\(([^)\s]+)[^)]*\)", r"^\[[^\]]+\]: +(\S+)", r'(?:src|href|srcset)="([^"]+)"')
    return [link for form in forms for link in re.findall(form, prose, re.M) if not re.match(r"\w+:", link)]


def dead_links(top):
    dead = []
    for page in pages(top):
        for link in relative_links(page):
            name, _, anchor = link.partition("#")
            target = page.parent / unquote(name) if name else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                dead.append(f"{page.relative_to(top)}: {link}")
    return dead


def all_commands(ws, words=()):
    """Each command as a tuple of words, with its help."""
    text = ws.kiln("help", *words).stdout
    found = {words: text}
    for name in re.findall(r"^  (\w+) ", text.partition("Subcommands:")[2].partition("Example:")[0], re.M):
        found.update(all_commands(ws, (*words, name)))
    return found
