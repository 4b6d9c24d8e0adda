"""Printing documents: exactly to a pipe or a file, and escaped to a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from toksmith._support import visible

Texts: TypeAlias = Iterable[tuple[str, bool]]
"""Parts of documents, each with whether its document ends there."""


def write_texts(texts: Texts, *, as_json: bool) -> None:
    """Write documents to standard output, as text or as one {"text": ...} a line."""
    write = _as_json if as_json else _for_terminal if sys.stdout.isatty() else _exactly
    sys.stdout.buffer.writelines(write(texts))


def _exactly(texts: Texts) -> Iterator[bytes]:
    """Yield the documents' own bytes, with a line feed added only where two would share a line."""
    line_is_open, gap = False, ""
    for text, ends in texts:
        if text:
            yield (gap + text).encode(errors="surrogateescape")
            line_is_open, gap = not text.endswith("\n"), ""
        if ends and line_is_open:
            gap = "\n"


def _for_terminal(texts: Texts) -> Iterator[bytes]:
    """Yield the text with every control escaped but line feeds and tabs, and end its last line."""
    last = "\n"
    for data in _exactly(texts):
        text = data.decode(errors="backslashreplace")
        shown = re.sub(r"[^\n\t]+", lambda match: visible(match[0]), text)
        yield shown.encode(sys.stdout.encoding, "backslashreplace")
        last = text[-1]
    if last != "\n":
        yield b"\n"


def _as_json(texts: Texts) -> Iterator[bytes]:
    is_first = True
    for text, ends in texts:
        if is_first:
            yield b'{"text": "'
        yield json.dumps(text)[1:-1].encode()
        if ends:
            yield b'"}\n'
        is_first = ends
