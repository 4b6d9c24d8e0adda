"""The manual's pages, read for their examples, links and headings."""

import re
import textwrap
from collections import Counter
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(
    r"^(?P<margin> *)```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^(?P=margin)```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.MULTILINE,
)
_NOT_CODE = {"", "text", "json", "toml", "yaml"}


class Example(NamedTuple):
    kind: str
    """A "doctest", a Python "script", or one shell "command"."""
    source: str
    line: int
    output: str = ""
    """What the page shows a command to print."""


def examples(page):
    """In the page's order. A plain block right after a `sh` one is its last command's output."""
    text = page.read_text("utf-8")
    found, end_of_sh = [], None
    for block in _BLOCK.finditer(text):
        language = "sh" if block["indented"] else block["language"]
        body = textwrap.dedent(block["indented"] or block["fenced"])
        line = text.count("\n", 0, block.start()) + 1
        if language == "python":
            found.append(Example("doctest" if body.startswith(">>>") else "script", body, line))
        elif language == "sh":
            commands = body.replace("\\\n", "").splitlines()
            found += [Example("command", c, line) for c in commands if c and not c.startswith("#")]
            end_of_sh = block.end()
        elif language == "console":
            shown = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE)
            assert shown, f"{page.name}:{line} has no prompt"
            found += [Example("command", command, line, output) for command, output in shown]
        elif language == "" and end_of_sh == block.start() - 2:
            found[-1] = found[-1]._replace(output=body)
        else:
            assert language in _NOT_CODE, f"{page.name}:{line} is in an unknown language"
            assert not body.startswith((">>> ", "$ ")), f"{page.name}:{line} names no language"
    return found


def _prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """The (file, anchor) of each link and image that stays in the project."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", _prose(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)
    return {name + (f"-{i}" if i else "") for name, times in names.items() for i in range(times)}
