"""Files that list tokens: one a line, in a table's only column, or as JSON."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from toksmith._documents import File, find_files, read_text, split_lines
from toksmith.cli._reading.json_files import json_values
from toksmith.errors import DocumentError

_LIST = "tokens|pieces|words|keywords|terms|terminology|vocab|vocabulary|glossary"
_TITLE = re.compile(
    rf"(?i:(\w+[ _]){{0,5}}({_LIST}|(token|word|term|vocab)[ _]?list)( [\w()-]+){{0,5}}:?"
    r"|(token|piece|word|term|keyword|text|id|name)s?([,;\t].*)?)"
    r"|[A-Z][\w ]* [Ll]ist|List( of .*)?|\*\*\w.*\*\*|\w.* .*:|[A-Z]\w+s:"
)
"""What heads a list or a column. A phrase such as "access token" or "linked list" doesn't."""
_FENCE = re.compile(r"(`{3,}|~{3,})\s*[\w+-]*")
_LAYOUTS = {
    "a Markdown list": r"([-*+•]|\d+[.)]) +\S.*",
    "a Markdown table": r"\|.+\|",
    "a table": r"[^\t]+\t.+",
    "JSON": r'[\[\]{}]|\[?\s*".*",\s*|\s*".+"\s*\]?|\{".*\}',
}
"""The layouts in which a list's lines hold more than their tokens, each with a line's pattern."""


def read_tokens(paths: Sequence[str], encoding: str) -> Iterator[str]:
    """Yield the tokens that files list. Outside JSON, the spaces around a token don't count."""
    for file in find_files(paths):
        lines = _lines(file, encoding)
        if _is_json(file, lines):
            tokens = list(_json_entries(file, lines))
            if not all(isinstance(token, str) for token in tokens):
                raise DocumentError(f'{file.name}: must be a list of strings, such as ["a", "b"]')
        else:
            tokens = [entry.strip() for entry in _entries(file, lines)]
        if not tokens:
            raise DocumentError(f"{file.name}: has no tokens. List one on each line")
        yield from tokens


def read_glitches(path: str) -> list[int | str]:
    """Read a list of ids and tokens, or the glitch tokens in what `audit --json` printed."""
    glitches: list[Any] = []
    for file in find_files([path]):
        lines = _lines(file, None)
        if _is_json(file, lines):
            glitches += (
                glitch.get("id") if isinstance(glitch, dict) else glitch
                for entry in _json_entries(file, lines)
                for glitch in _in_audit(entry)
            )
        else:
            glitches += map(_id_or_token, _entries(file, lines))
    if not all(type(glitch) in (int, str) for glitch in glitches):
        raise DocumentError(
            f"{path}: must list ids and tokens, or be what `toksmith audit --weights --json` prints"
        )
    if not glitches:
        raise DocumentError(f"{path}: lists no tokens. `toksmith audit --weights` ranks some")
    return glitches


def _in_audit(entry: Any) -> list[Any]:
    if not isinstance(entry, dict) or "id" in entry:
        return [entry]
    found = entry.get("glitches") or []
    return found if isinstance(found, list) else [None]


def _id_or_token(entry: str) -> int | str:
    """Read a line as JSON's number or string if it is one, and else as a token.

    Leading spaces are kept, since many tokens start with one. So a token needs JSON's quotes only
    if it is a number or ends in whitespace.
    """
    with suppress(ValueError, RecursionError):
        if type(value := json.loads(entry)) in (int, str):
            glitch: int | str = value
            return glitch
    return entry.rstrip()


def _lines(file: File, encoding: str | None) -> list[str]:
    """Return a file's lines, less a code fence around them all."""
    text = read_text(file, encoding=encoding)
    lines = [line.removeprefix("\ufeff") for line in split_lines(text)]  # `cat` keeps each BOM
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if len(filled) > 2 and file.stated_format != "text":
        first, last = filled[0], filled[-1]
        if (fence := _FENCE.fullmatch(lines[first].strip())) and lines[last].strip() == fence[1]:
            lines[first] = lines[last] = ""
    return lines


def _is_json(file: File, lines: list[str]) -> bool:
    if file.stated_format:
        return file.stated_format in ("json", "jsonl")
    starts_so = re.match(r'\s*(\{\s*"|\[\s*("|\d+\s*,|\{\s*"))', "\n".join(lines))
    return file.is_json_lines or file.is_named(".json") or starts_so is not None


def _json_entries(file: File, lines: list[str]) -> Iterator[Any]:
    for _, value in json_values(file, ["\n".join(lines)]):
        yield from value if isinstance(value, list) else [value]


def _entries(file: File, lines: list[str]) -> list[str]:
    """Return the entries of a list or a column. A title or a layout among them is refused."""
    filled = [line for line in lines if line.strip()]
    if filled and file.format() in ("csv", "tsv"):
        filled = _only_column(file, filled)
    if file.stated_format != "text" and (problem := _not_a_token(filled, lines)):
        raise DocumentError(
            f"{file.name}: {problem}. Leave only the tokens, one on each line, "
            f"or write text:{file.path} to take each line as it is"
        )
    return filled


def _not_a_token(entries: list[str], lines: list[str]) -> str | None:
    """Say what in a list looks like its title or its layout, if anything does."""
    bare = [entry.strip() for entry in entries]
    if len(bare) < 2:
        return None
    if fences := list(filter(_FENCE.fullmatch, bare)):
        return f"{fences[0]!r} looks like a code fence"
    for layout, pattern in _LAYOUTS.items():
        laid_out = [entry for entry in bare if re.fullmatch(pattern, entry)]
        if len(laid_out) >= max(2, len(bare) - 1):
            return f"{laid_out[0]!r} looks like a line of {layout}"
    if _starts_with_a_title(bare, lines):
        return f"{bare[0]!r} looks like a title or a header"
    if re.fullmatch("[-=]{3,}", bare[1]) and bare[0][0].isalpha():
        return f"{bare[0]!r} looks like an underlined title"
    if comments := [entry for entry in bare if re.match(r"(#+|//) \w", entry)]:
        return f"{comments[0]!r} looks like a heading or a comment"
    return None


def _starts_with_a_title(entries: list[str], lines: list[str]) -> bool:
    """Tell whether the first entry is worded as a title, or stands out from the rest like one."""
    first, *others = entries
    if _TITLE.fullmatch(first):
        return not all(map(_TITLE.fullmatch, others))
    if not re.match(r"\w+\b", first) or not first.split()[0].istitle():
        return False
    shape = "".join("x" if line.strip(" \t,;") else " " for line in lines).strip()
    if re.fullmatch("x +xx+", shape):  # a blank line sets it apart
        return True
    if " " not in first or any(" " in entry for entry in others[1:] or others):
        return False
    if not first.istitle() or re.search(r"\d{4}", first) or re.fullmatch("xx +xx+", shape):
        return True
    # A long name, such as "New York City", is at home among other names.
    return first.count(" ") > 1 and not all(entry[0].isupper() for entry in others)


def _only_column(file: File, lines: list[str]) -> list[str]:
    separator = "\t" if file.format() == "tsv" else ","
    if stated := re.fullmatch("sep=(.)", lines[0]):  # Excel's hint
        separator, lines = stated[1], lines[1:]
    elif shared := [sign for sign in "\t;" if all(sign in line[1:] for line in lines)]:
        separator = shared[0]
    fix = f"Save one column of tokens, or write text:{file.path} to take each line as it is"
    try:
        # A reader for each line, or one would join the lines of a quoted cell in silence.
        readers = (csv.reader([line], delimiter=separator, strict=True) for line in lines)
        rows = [list(filter(str.strip, next(reader))) for reader in readers]
    except (csv.Error, ValueError) as error:
        problem = f"is not valid CSV with a token on each line: {error}"
        raise DocumentError(f"{file.name}: {problem}. {fix}") from None
    if wide := [row for row in rows if len(row) > 1]:
        raise DocumentError(f"{file.name}: has several columns, as in {wide[0][:5]}. {fix}")
    return [row[0] for row in rows if row]
