"""The text form of ids, which `encode` writes and `decode` reads.

A document is a line: `464 3139 318`, or as JSON `[464,3139,318]`. One line can be larger than
memory, so both directions work in runs of ids.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from toksmith._documents import with_line_feeds
from toksmith.errors import DocumentError

_LONGEST_ID = 18
"""The most digits in an id: far above any vocabulary, and within 64 bits."""


class Run(NamedTuple):
    """Consecutive ids of one document."""

    ids: list[int]
    ends: bool
    """Whether the document ends with them."""
    place: str = ""
    """The file and line that they were read from."""


def format_ids(runs: Iterable[Run], *, as_json: bool) -> Iterator[bytes]:
    """Yield the bytes of a line for each document, with spaces between ids or as a JSON array."""
    import msgspec

    opening, separator, closing = (b"[", b",", b"]\n") if as_json else (b"", b" ", b"\n")
    has_ids = False
    for ids, ends, _ in runs:
        if ids:
            yield separator if has_ids else opening
            # Several times faster than joining `str` of each id.
            yield msgspec.json.encode(ids)[1:-1].replace(b",", separator)
            has_ids = True
        if ends:
            yield closing if has_ids else opening + closing
            has_ids = False


def parse_ids(blocks: Iterable[str], name: str) -> Iterator[Run]:
    """Parse ids in either form. Spaces and commas both separate them; an array may span lines."""
    line, in_array, after_array, has_ids = 1, False, False, False
    for lexeme in _lexemes(blocks):
        place = f"{name}, line {line}"
        if lexeme == "\n":
            if not in_array and not after_array:
                yield Run([], True, place)
                has_ids = False
            line, after_array = line + 1, False
        elif lexeme == "[" and not in_array:
            in_array = True
        elif lexeme == "]" and in_array:
            yield Run([], True, place)
            in_array, after_array, has_ids = False, True, False
        elif ids := _ids_in(lexeme, place):
            yield Run(ids, False, place)
            after_array, has_ids = False, True
    if in_array:
        raise DocumentError(f"{name}: the ids are cut off: a '[' has no ']'")
    if has_ids:
        yield Run([], True, f"{name}, line {line}")


def _lexemes(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the brackets, the line feeds and the text between them, never cut inside an id."""
    held = ""
    for block in with_line_feeds(blocks):
        text = held + block
        last_id = re.split(r"[][,\s]", text[-_LONGEST_ID - 1 :])[-1]
        cut = len(text) - (len(last_id) if len(last_id) <= _LONGEST_ID else 0)
        held = text[cut:]
        yield from re.findall(r"[][\n]|[^][\n]+", text[:cut])
    yield held


def _ids_in(lexeme: str, place: str) -> list[int]:
    numbers = lexeme.replace(",", " ").split()
    if numbers and not _are_ids(numbers):
        wrong = next(number for number in numbers if not _are_ids([number]))
        raise DocumentError(
            f"{place}: {wrong[:40]!r} is not an id. "
            "Give ids as 'toksmith encode' writes them: 464 3139 or [464,3139]"
        )
    return list(map(int, numbers))


def _are_ids(numbers: list[str]) -> bool:
    return "".join(numbers).isdecimal() and max(map(len, numbers)) <= _LONGEST_ID
