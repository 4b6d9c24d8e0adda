"""A place in a pattern's source, and the errors that point at it."""

import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

from toksmith import spec
from toksmith.errors import FormatError, UnsupportedError

MAX_LENGTH = 10_000
MAX_DEPTH = 20
"""Of groups and brackets, one inside another."""
MAX_COUNT = 1_000
"""The largest number in `{n,m}`."""
MAX_SIZE = 50_000
"""In ranges of characters, with repeats unrolled. `\\p{L}` has 677, and GPT-4o's pattern 11,000."""


class Cursor:
    def __init__(self, pattern: spec.Pattern) -> None:
        self.source = pattern.source
        self.dialect = pattern.dialect
        self.oniguruma = pattern.dialect == "oniguruma"
        self.position = 0
        self._depth = 0
        self._size = 0
        if len(self.source) > MAX_LENGTH:
            raise self.unsupported(f"more than {MAX_LENGTH:,} characters")

    def sees(self, syntax: str) -> re.Match[str] | None:
        """The match of a regular expression here, if any."""
        return re.compile(syntax, re.DOTALL).match(self.source, self.position)

    def take(self, syntax: str) -> re.Match[str] | None:
        """As `sees`, and move past the match."""
        if found := self.sees(syntax):
            self.position = found.end()
        return found

    def expect(self, syntax: str, problem: str) -> str:
        if found := self.take(syntax):
            return found[0]
        raise self.malformed(problem)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.unsupported(f"nesting more than {MAX_DEPTH} deep")
        yield
        self._depth -= 1

    def spend(self, size: int) -> None:
        """Count ranges as they are read, so that a huge pattern is refused before it is built."""
        self._size += size
        if self._size > MAX_SIZE:
            raise self.unsupported(f"classes and repeats that come to over {MAX_SIZE:,} ranges")

    def refuse(self, construct: str | None) -> None:
        if construct:
            raise self.unsupported(construct)

    def malformed(self, problem: str) -> FormatError:
        return FormatError(f"{self._place()} has {problem}. Correct the pattern.")

    def unsupported(self, construct: str) -> UnsupportedError:
        return UnsupportedError(
            f"{self._place()} has {construct}, which toksmith can't match exactly as its own "
            "library does. Write the pattern without it."
        )

    def _place(self) -> str:
        shortener = reprlib.Repr()
        shortener.maxstring = 80
        source = shortener.repr(self.source)
        return f"The {self.dialect} pattern {source}, near position {self.position},"
