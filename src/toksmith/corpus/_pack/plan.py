"""Where each document goes, from the lengths alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Numbers
from toksmith._support import as_int, one_of
from toksmith.errors import ArgumentError

METHODS = ("concatenate", "best-fit")
TOO_LONG = ("split", "truncate", "drop", "error")
_LONGEST_ROW = 1 << 24

SPAN = np.dtype([(name, "<i8") for name in ("place", "size", "document", "offset")])
"""The `size` ids from `offset` in a document, which lie at `place` in the rows laid end to end."""

Spans: TypeAlias = NDArray[np.void]
"""Spans in the order of their places. None is empty, and none crosses the end of a row."""


class Totals(NamedTuple):
    rows: int
    tokens: int
    split_documents: int
    dropped_tokens: int


@dataclass(frozen=True)
class Rule:
    length: int
    method: str
    too_long: str

    @property
    def cuts_anywhere(self) -> bool:
        """Whether a document that would fit in a row may still be cut at the end of one."""
        return (self.method, self.too_long) == ("concatenate", "split")

    def plan(self, lengths: Numbers, first: int = 0) -> Spans:
        """Give the spans of documents that have these lengths, and are numbered from `first`."""
        if self.cuts_anywhere:
            spans = _concatenate(lengths, self.length)
        else:
            fit = _next_fit if self.method == "concatenate" else _best_fit
            spans = fit(self._kept(lengths, first), self.length)
        spans["document"] += first
        return spans

    def _kept(self, lengths: Numbers, first: int) -> Numbers:
        over = lengths > self.length
        if self.too_long == "split" or not over.any():
            return lengths
        if self.too_long == "error":
            raise ArgumentError(
                f"document {first + lengths.argmax()} has {lengths.max():,} ids, and a row holds "
                f"{self.length:,}. Use longer rows, or say with --too-long (too_long=) whether to "
                "drop, truncate or split such documents."
            )
        return np.where(over, self.length if self.too_long == "truncate" else 0, lengths)

    def totals(self, spans: Spans, offered: int) -> Totals:
        """Count what a plan holds. `offered` is how many ids the documents have."""
        rows = int(spans["place"][-1]) // self.length + 1 if len(spans) else 0
        tokens, offsets = int(spans["size"].sum()), spans["offset"]
        is_second = (offsets > 0) & (offsets <= self.length)
        return Totals(rows, tokens, int(is_second.sum()), offered - tokens)


def checked_rule(length: object, method: object, too_long: object, has_masks: bool) -> Rule:
    """Check the arguments of packing.

    By default a document with a mask stays whole, since a cut parts a reply from its prompt.
    """
    size = as_int("length", length)
    if not 1 <= size <= _LONGEST_ROW:
        raise ArgumentError(f"length must be from 1 to {_LONGEST_ROW:,}, not {size}.")
    if too_long is None:
        too_long = "error" if has_masks else "split"
    return Rule(size, one_of("method", method, METHODS), one_of("too_long", too_long, TOO_LONG))


def between(spans: Spans, start: int, stop: int) -> Spans:
    """Copy the spans from the place `start` to `stop`, and place them as if they came first."""
    places: Any = spans["place"]  # strided, so searchsorted would copy it
    part = spans[bisect_left(places, start) : bisect_left(places, stop)].copy()
    part["place"] -= start
    return part


def _concatenate(lengths: Numbers, length: int) -> Spans:
    ends = lengths.cumsum()
    starts = ends - lengths
    spanned = np.where(lengths > 0, (ends - 1) // length - starts // length + 1, 0)
    documents, nth = _numbered(spanned)
    row_starts = (starts[documents] // length + nth) * length
    places = np.maximum(row_starts, starts[documents])
    sizes = np.minimum(row_starts + length, ends[documents]) - places
    return _spans(places, sizes, documents, places - starts[documents])


def _next_fit(lengths: Numbers, length: int) -> Spans:
    """Keep the order, and start a new row for a document that doesn't fit. None exceeds a row."""
    documents = np.flatnonzero(lengths)
    sizes = lengths[documents]
    bounds = np.append(0, sizes.cumsum())
    edges, firsts = bounds.tolist(), [0]
    while firsts[-1] < len(sizes):
        firsts.append(bisect_right(edges, edges[firsts[-1]] + length, firsts[-1]) - 1)
    rows, _ = _numbered(np.diff(firsts))
    places = rows * length + bounds[:-1] - bounds[firsts][rows]
    return _spans(places, sizes, documents, np.zeros_like(sizes))


def _best_fit(lengths: Numbers, length: int) -> Spans:
    documents, nth = _numbered(-(-lengths // length))
    sizes = np.minimum(lengths[documents] - nth * length, length)
    longest_first = np.argsort((length - sizes).astype(np.min_scalar_type(length)), kind="stable")
    runs = np.array(list(_runs(sizes, length)), np.int64).reshape(-1, 4)
    first_place, size, per_row, count = runs.T
    run, index = _numbered(count)
    row, column = np.divmod(index, per_row[run])
    places = first_place[run] + row * length + column * size[run]
    by_place = np.argsort(places)
    order = longest_first[by_place]
    return _spans(places[by_place], sizes[order], documents[order], nth[order] * length)


def _runs(sizes: Numbers, length: int) -> Iterator[tuple[int, int, int, int]]:
    """Best fit decreasing: each span, longest first, goes to the fullest row that has room.

    A row that takes a span is then the fullest again, so it takes all of that size that it can,
    and so do neighbours with the same room. Steps therefore follow the distinct sizes, however
    many spans there are. Each gives its first place, a size, how many a row, and how many.
    """
    # Both hold (room, first row, rows). Sizes only fall, so whatever comes to fit is fuller than
    # all that fitted before, and a stack keeps the fullest on top. Under it are the unused rows.
    fitting = [(length, 0, len(sizes))]
    waiting: list[tuple[int, int, int]] = []  # a heap, with the room negated
    distinct, counts = np.unique(sizes, return_counts=True)
    for size, left in zip(distinct[::-1].tolist(), counts[::-1].tolist(), strict=True):
        while left:
            while waiting and -waiting[0][0] >= size:
                negated, row, rows = heappop(waiting)
                fitting.append((-negated, row, rows))
            room, row, rows = fitting.pop()
            per_row = min(room // size, left)
            taken = min(rows, left // per_row)
            yield (row + 1) * length - room, size, per_row, taken * per_row
            left -= taken * per_row
            if taken < rows:
                fitting.append((room, row + taken, rows - taken))
            heappush(waiting, (per_row * size - room, row, taken))


def _numbered(counts: Numbers) -> tuple[Numbers, Numbers]:
    """Number the items of consecutive groups.

    For counts of 2 and 3, give the owners 0 0 1 1 1 and the numbers 0 1 0 1 2.
    """
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def _spans(*columns: Numbers) -> Spans:
    return np.stack(columns, axis=1).astype("<i8", copy=False).view(SPAN).reshape(-1)
