"""A split, the share of a file that one worker reads, and the records that are found there."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from toksmith._documents.blocks import Progress
from toksmith._documents.files import File
from toksmith.errors import DocumentError

KEPT = "kept"


class Split(NamedTuple):
    """A range of a file. A file's splits, read in order, give each of its documents once."""

    file: File
    size: int = 0
    """Its share of the file's stored bytes, which is what reading it reports as progress."""
    start: int = 0
    stop: int | None = None
    """In bytes of JSON Lines, row groups of Parquet or batches of Arrow; None for a whole file."""

    @classmethod
    def whole(cls, file: File) -> "Split":
        return cls(file, file.size or 0)


class BadRecord(NamedTuple):
    """A record that can't be used, with its place and the reason."""

    name: str
    """The file's name."""
    unit: str
    """One of "line", "row" and "record"; or KEPT, for a fault that cost the rest of a split."""
    number: int
    """Counted from 1, and from the start of the file, whichever split it is in. For KEPT, it is
    the number of the split's records that were read before the fault."""
    problem: str

    def __str__(self) -> str:
        return f"{self.name}, {self.unit} {self.number}: {self.problem}"


OnBad: TypeAlias = Callable[[BadRecord], None]
"""A function that is given each bad record, which is then skipped."""


class Record(NamedTuple):
    value: Any
    """A line's JSON value, or a row as a dict."""
    bad: Callable[[str], BadRecord]
    """Places a problem that the caller finds in it."""


class ReadingOptions(NamedTuple):
    """How to read, as every format's reader is told it."""

    field: str | None = None
    encoding: str = "utf-8"
    progress: Progress | None = None
    on_bad: OnBad | None = None

    @property
    def wanted(self) -> str:
        return "text" if self.field is None else self.field

    def refuse(self, record: BadRecord) -> None:
        """Raise for a bad record, or pass it to `on_bad` if there is one."""
        if self.on_bad is None:
            raise DocumentError(str(record)) from None
        self.on_bad(record)


def records_before(split: Split, count_between: Callable[[File, int, int], int]) -> int:
    """Count the lines or rows before a split, which only a bad record's number needs.

    They are counted on from the nearest place known, so a process counts a file about once.
    """
    known = _counted(split.file)
    if split.start not in known:
        start = max(place for place in list(known) if place < split.start)
        known[split.start] = known[start] + count_between(split.file, start, split.start)
    return known[split.start]


@lru_cache(maxsize=64)
def _counted(file: File) -> dict[int, int]:
    return {0: 0}
