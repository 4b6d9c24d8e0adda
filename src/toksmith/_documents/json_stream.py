"""JSON whose records are not one a line: an array of them, or objects spread over several lines."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from toksmith._documents.fields import text_of
from toksmith._documents.files import BadFileError, File
from toksmith._documents.splits import BadRecord, Options, Record, Split
from toksmith._documents.text import read_text
from toksmith.errors import DocumentError

_LONGEST_VALUE = 1 << 30
"""In characters. A record is held whole."""
_MARGIN = 16
"""A word, a number or an escape that is cut off ends or fails this close to the cut."""
_SIGN = re.compile(r"[^ \t\r\n\ufeff]")  # files that were joined with `cat` keep a BOM each
_decode = json.JSONDecoder().raw_decode


class Cursor:
    """A place in a stream of JSON. It holds one block, or one value if that is longer."""

    def __init__(self, name: str, blocks: Iterable[str]) -> None:
        self._name, self._blocks = name, iter(blocks)
        self._text, self._at = "", 0
        self._dropped = self._dropped_lines = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    def peek(self) -> str:
        """Move past any whitespace, and return the next character, or "" at the end."""
        while not (sign := _SIGN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = sign.start()
        return sign[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_be_cut = "Unterminated" in error.msg or len(self._text) - error.pos < _MARGIN
                if not (may_be_cut and self._read_more()):
                    raise self._invalid(error.msg.removesuffix(" at"), error.pos) from None
            except (ValueError, RecursionError):
                raise self._invalid("a number is too long, or the nesting too deep") from None
            else:
                if len(self._text) - end >= _MARGIN or not self._read_more():
                    self._at = end
                    return value

    def items(self) -> Iterator[Any]:
        """Yield the values of the array that starts here."""
        return (self.value() for _ in self._entries("[", "]"))

    def keys(self) -> Iterator[str]:
        """Yield the keys of the object that starts here. The caller reads the value of each."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a name in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, signs: str) -> str:
        if not (sign := self.peek()):
            raise self._invalid("the file is cut off")
        if sign not in signs:
            raise self._invalid(f"Expecting {' or '.join(map(repr, signs))}")
        self._at += 1
        return sign

    def _read_more(self) -> bool:
        """At least double what is unread, so that a long value is parsed in linear time."""
        unread = len(self._text) - self._at
        if unread > _LONGEST_VALUE:
            raise self._invalid(f"a record is over {_LONGEST_VALUE:,} characters long")
        more, size = [], 0
        while size <= unread and (block := next(self._blocks, "")):
            more.append(block)
            size += len(block)
        if more:
            self._dropped += self._at
            self._dropped_lines += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return bool(more)

    def _invalid(self, problem: str, at: int | None = None) -> BadFileError:
        at = self._at if at is None else at
        line = self._dropped_lines + self._text.count("\n", 0, at) + 1
        return BadFileError(
            f"{self._name}, line {line}: not valid JSON: {problem}, at {self._text[at : at + 20]!r}"
            ". Mend it. For a command that takes plain text, text: before the path reads it so"
        )


def is_message(value: object) -> bool:
    """Whether a value is a message of a chat, so that a list of its like is one record."""
    if not isinstance(value, dict):
        return False
    return value.keys() >= {"from", "value"} or (
        "role" in value and not value.keys().isdisjoint({"content", "parts", "tool_calls"})
    )


def splits(file: File, size: int, options: Options) -> list[Split]:
    """A record can't be found from the middle of a file."""
    return [Split.whole(file)]


def texts(split: Split, options: Options) -> Iterator[str]:
    for number, value in enumerate(_values(split.file, options, keep_chats=False), 1):
        try:
            text = value if isinstance(value, str) else text_of(value, options.wanted)
        except DocumentError as error:
            options.refuse(BadRecord(split.file.name, "record", number, str(error)))
        else:
            yield text


def records(split: Split, options: Options) -> Iterator[Record]:
    for number, value in enumerate(_values(split.file, options, keep_chats=True), 1):
        yield Record(value, partial(BadRecord, split.file.name, "record", number))


def _values(file: File, options: Options, *, keep_chats: bool) -> Iterator[Any]:
    blocks = read_text(file, encoding=options.encoding, progress=options.progress)
    cursor = Cursor(file.name, blocks)
    while sign := cursor.peek():
        if sign == "[":
            items = cursor.items()
            for item in items:
                yield [item, *items] if keep_chats and is_message(item) else item
        elif file.wrapper is None:
            yield cursor.value()
        else:
            yield from _wrapped(file, cursor)


def _wrapped(file: File, cursor: Cursor) -> Iterator[Any]:
    """Yield the records of an object such as {"version": 1, "data": [...]}."""
    for key in cursor.keys():  # noqa: SIM118 - it is no dict
        if key == file.wrapper:
            yield from cursor.items()
        elif cursor.peek() != "[":
            cursor.value()
        elif any(isinstance(item, dict) for item in cursor.items()):
            raise DocumentError(
                f"{file.name}: has records under both {file.wrapper!r} and {key!r}. Pipe in those "
                f"that you mean, as from `jq -c '.[{json.dumps(file.wrapper)}][]'`"
            )
