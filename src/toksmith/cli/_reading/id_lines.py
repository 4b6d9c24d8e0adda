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
"""In digits: far above any vocabulary, and within 64 bits."""


class Run(NamedTuple):
    """Consecutive ids of one document."""

    ids: list[int]
    ends: bool
    """Whether the document ends with them."""
    place: str = ""
    """The file and line that they were read from."""


def format_ids(runs: Iterable[Run], *, as_json: bool) -> Iterator[bytes]:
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
    """Reads either form. Spaces and commas both separate ids, and an array may span lines."""
    line, in_array, after_array, has_ids = 1, False, False, False
    for span in _spans(blocks):
        place = f"{name}, line {line}"
        if span == "\n":
            if not in_array and not after_array:
                yield Run([], True, place)
                has_ids = False
            line, after_array = line + 1, False
        elif span == "[" and not in_array:
            in_array = True
        elif span == "]" and in_array:
            yield Run([], True, place)
            in_array, after_array, has_ids = False, True, False
        elif ids := _ids_in(span, place):
            yield Run(ids, False, place)
            after_array, has_ids = False, True
    if in_array:
        raise DocumentError(f"{name}: the ids are cut off: a '[' has no ']'")
    if has_ids:
        yield Run([], True, f"{name}, line {line}")


def _spans(blocks: Iterable[str]) -> Iterator[str]:
    """Brackets, line feeds and the text between them, never cut inside an id."""
    held = ""
    for block in with_line_feeds(blocks):
        text = held + block
        last_word = re.split(r"[][,\s]", text[-_LONGEST_ID - 1 :])[-1]
        cut = len(text) - (len(last_word) if len(last_word) <= _LONGEST_ID else 0)
        held = text[cut:]
        yield from re.findall(r"[][\n]|[^][\n]+", text[:cut])
    yield held


def _ids_in(span: str, place: str) -> list[int]:
    words = span.replace(",", " ").split()
    if words and not _are_ids(words):
        wrong = next(word for word in words if not _are_ids([word]))
        raise DocumentError(
            f"{place}: {wrong[:40]!r} is not an id. "
            "Give ids as 'toksmith encode' writes them: 464 3139 or [464,3139]"
        )
    return list(map(int, words))


def _are_ids(words: list[str]) -> bool:
    return "".join(words).isdecimal() and max(map(len, words)) <= _LONGEST_ID
