"""Sets of characters, as sorted half-open ranges of code points that don't touch."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache

from toksmith._engine import unicode

Ranges = tuple[tuple[int, int], ...]

END = 0x110000
ECHO: Ranges = ((END, END + 1),)
"""Stands for the set of whichever character came just before."""


@cache
def pinned(name: str) -> Ranges:
    return tuple(unicode.ranges(name))


def single(code_point: int) -> Ranges:
    return ((code_point, code_point + 1),)


def union(sets: Iterable[Ranges]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for start, end in sorted({span for members in sets for span in members}):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return tuple(merged)


def complement(members: Ranges) -> Ranges:
    edges = [0, *(edge for span in members for edge in span), END]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return tuple((start, end) for start, end in gaps if start < end)


def intersection(sets: Iterable[Ranges]) -> Ranges:
    return complement(union(map(complement, sets)))


def among(members: Ranges, ordered: list[int]) -> list[int]:
    """Return those of the `ordered` code points that are members."""
    return [
        code_point
        for start, end in members
        for code_point in ordered[bisect_left(ordered, start) : bisect_left(ordered, end)]
    ]


def in_any_case(members: Ranges) -> Ranges:
    variants = unicode.cases().variants
    others = {other for cased in among(members, list(variants)) for other in variants[cased]}
    return union([members, *map(single, others)])
