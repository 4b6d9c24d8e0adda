"""Files that list tokens: one a line, in a table's only column, or as JSON."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from toksmith._documents import File, find_files, read_text, split_lines
from toksmith.cli._json_files import json_values
from toksmith.cli._output import warn
from toksmith.errors import DocumentError

_LIKE_A_HEADER = r"(?i)\s*(token|piece|word|term|text|id)s?\s*"


def read_tokens(paths: Sequence[str], encoding: str) -> Iterator[str]:
    """Outside JSON, the spaces around a token don't count."""
    for file in find_files(paths):
        lines = _lines(file, encoding)
        if _is_named_json(file):
            tokens = list(_json_entries(file, lines))
            if not all(isinstance(token, str) for token in tokens):
                raise DocumentError(f'{file.name}: must be a list of strings, such as ["a", "b"]')
        else:
            tokens = [entry.strip() for entry in _entries(file, lines)]
        if not tokens:
            raise DocumentError(f"{file.name}: has no tokens. List one on each line")
        yield from tokens


def read_glitches(path: str) -> list[int | str]:
    """Ids and tokens, which may also come as an audit's JSON."""
    glitches: list[Any] = []
    for file in find_files([path]):
        lines = _lines(file, None)
        if _is_named_json(file) or re.match(r'\s*\{\s*"', "".join(lines)):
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
    """A space starts many tokens. One that is a number or ends in whitespace is written as JSON."""
    with suppress(ValueError, RecursionError):
        if type(value := json.loads(entry)) in (int, str):
            glitch: int | str = value
            return glitch
    return entry.rstrip()


def _lines(file: File, encoding: str | None) -> list[str]:
    """Files that were joined with `cat` keep a BOM each."""
    return [line.removeprefix("\ufeff") for line in split_lines(read_text(file, encoding=encoding))]


def _is_named_json(file: File) -> bool:
    return file.is_json_lines or (file.stated_format is None and file.is_named(".json"))


def _json_entries(file: File, lines: list[str]) -> Iterator[Any]:
    for _, value in json_values(file, ["\n".join(lines)]):
        yield from value if isinstance(value, list) else [value]


def _entries(file: File, lines: list[str]) -> list[str]:
    filled = [line for line in lines if line.strip()]
    return _only_column(file, filled) if filled and file.format() in ("csv", "tsv") else filled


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
    cells = [row[0] for row in rows if row]
    if cells and re.fullmatch(_LIKE_A_HEADER, cells[0]):
        warn(f"{file.name}: {cells[0]!r} is taken for a token. If it is a header, delete it.")
    return cells
