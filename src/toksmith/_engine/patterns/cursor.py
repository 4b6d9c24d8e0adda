"""A place in a pattern's source, and the errors that point at it."""

import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

from toksmith import spec
from toksmith._support import DEEPEST_PATTERN, LONGEST_PATTERN, MOST_RANGES
from toksmith.errors import FormatError, UnsupportedError


class Cursor:
    def __init__(self, pattern: spec.Pattern) -> None:
        self._pattern = pattern
        self.source = pattern.source
        self.dialect = pattern.dialect
        self.oniguruma = pattern.dialect == "oniguruma"
        self.position = 0
        self._depth = 0
        self._size = 0
        if len(self.source) > LONGEST_PATTERN:
            raise self.too_large(f"more than {LONGEST_PATTERN:,} characters")

    def sees(self, syntax: str) -> re.Match[str] | None:
        """Match a regular expression here, without moving."""
        return re.compile(syntax, re.DOTALL).match(self.source, self.position)

    def take(self, syntax: str) -> re.Match[str] | None:
        """Match a regular expression here, and move past the match."""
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
        if self._depth > DEEPEST_PATTERN:
            raise self.too_large(f"nesting more than {DEEPEST_PATTERN} deep")
        yield
        self._depth -= 1

    def spend(self, size: int) -> None:
        """Count ranges as they are read, so that a huge pattern is refused before it is built."""
        self._size += size
        if self._size > MOST_RANGES:
            raise self.too_large(f"classes that come to over {MOST_RANGES:,} ranges")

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

    def too_large(self, excess: str) -> UnsupportedError:
        return UnsupportedError(f"{self._place()} has {excess}, the limit. Simplify the pattern.")

    def _place(self) -> str:
        return f"{named(self._pattern)}, near position {self.position},"


def named(pattern: spec.Pattern) -> str:
    """Name a pattern at the start of a message."""
    shortener = reprlib.Repr()
    shortener.maxstring = 80
    return f"The {pattern.dialect} pattern {shortener.repr(pattern.source)}"
