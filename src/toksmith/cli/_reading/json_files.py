"""Reading a file of JSON values, whether each has a line to itself or runs over several."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from toksmith._documents import File, split_lines
from toksmith.errors import DocumentError

_DECODER = json.JSONDecoder()


def json_values(file: File, blocks: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a text, with the number of its first line.

    The text streams until a value runs over several lines. From there on it is held whole.
    """
    lines = (line.removeprefix("\ufeff") for line in split_lines(blocks))
    for number, line in enumerate(lines, 1):
        try:
            values = [(number, json.loads(line))] if line.strip() else []
        except (ValueError, RecursionError):
            yield from _spread_values(file, "\n".join(chain([line], lines)), number)
            return
        yield from values


def _spread_values(file: File, text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Yield the values in the rest of a file, which starts on `line`."""
    first_line, start = line, 0
    while start < len(text):
        end = start + 1
        if not text[start].isspace():
            try:
                value, end = _DECODER.raw_decode(text, start)
            except json.JSONDecodeError as error:
                where = f"line {first_line + error.lineno - 1}, column {error.colno}"
                problem = error.msg.removesuffix(" at")
                found = text[error.pos : error.pos + 20].partition("\n")[0]
                raise DocumentError(
                    f"{file.name}, {where}: not valid JSON: {problem}, at {found!r}"
                ) from None
            except (ValueError, RecursionError):
                raise DocumentError(
                    f"{file.name}, line {line}: a number is too long, or the nesting too deep"
                ) from None
            yield line, value
        line += text.count("\n", start, end)
        start = end
