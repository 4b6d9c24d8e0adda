"""Splitting by any pattern, through the `regex` module, where the kernel's scanner can't."""

import re
import time
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import regex

from toksmith import spec
from toksmith._engine import dialects, unicode
from toksmith.errors import UnsupportedError

SECONDS_PER_CALL = 1.0
SECONDS_PER_CHARACTER = 50e-6
"""Each step may take both, in processor time. Ordinary patterns need about 1 µs a character."""

_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes it

# Whether two neighbouring stretches of a word stay together, given whether each is a match.
_JOINS: dict[str, Callable[[bool, bool], bool]] = {
    "merged_with_previous": lambda left, right: right and not left,
    "merged_with_next": lambda left, right: left and not right,
    "contiguous": lambda left, right: left == right,
}


class _Step(NamedTuple):
    pattern: regex.Pattern[str]
    behavior: str = "isolated"
    invert: bool = False


def splitter(steps: Sequence[spec.Splitter]) -> Callable[[bytes], "array[int]"]:
    """A function from UTF-8 to its words' byte positions: start, end, start, end and so on.

    The steps are `Split` and `Digits`. No word is empty. A byte that isn't UTF-8 is matched as
    U+FFFD. The function raises UnsupportedError if a pattern runs past its time limit.
    """
    compiled = [_compile(step) for step in steps]

    def split(data: bytes) -> "array[int]":
        escaped = str(data, "utf-8", "surrogateescape")
        text = escaped if escaped.isascii() else _BAD_BYTE.sub("\ufffd", escaped)
        words = array("Q", [0, len(text)] if text else [])
        for step in compiled:
            words = _apply(step, text, words)
        return words if len(text) == len(data) else _in_bytes(words, escaped)

    return split


def _compile(step: spec.Splitter) -> _Step:
    match step:
        case spec.Split():
            return _Step(dialects.compile_pattern(step.pattern), step.behavior, step.invert)
        case spec.Digits():
            digits = tuple(unicode.ranges("numeric"))
            return _Step(dialects.compile_class(digits, runs=not step.individual))
    raise TypeError(f"{step!r} is a step for the kernel")


def _apply(step: _Step, text: str, words: "array[int]") -> "array[int]":
    """Cut each of the words, which the pattern sees as a whole text."""
    allowed = SECONDS_PER_CALL + SECONDS_PER_CHARACTER * len(text)
    deadline = time.thread_time() + allowed
    result = array("Q")
    for start, end in zip(words[::2], words[1::2], strict=True):
        try:
            edges = _edges(step.pattern, text[start:end], deadline - time.thread_time())
        except (TimeoutError, MemoryError):
            raise UnsupportedError(
                f"The tokenizer's pattern backtracks too much: it can't split {len(text):,} "
                f"characters in {allowed:.0f} s, or runs out of memory. Encode shorter texts, or "
                "simplify the pattern's repeats."
            ) from None
        for left, right in _cut(step, edges):
            if left < right:
                result.extend((start + left, start + right))
    return result


def _edges(pattern: regex.Pattern[str], word: str, seconds: float) -> "array[int]":
    """The bounds of the word's stretches: a gap, a match, a gap and so on, ending with a gap."""
    # `regex` times the whole process. No other Python thread runs on its clock as long as it keeps
    # the GIL and no bytecode runs between matches.
    matches = pattern.finditer(word, concurrent=False, timeout=max(seconds, 0))
    return array(
        "Q", chain([0], chain.from_iterable(map(methodcaller("span"), matches)), [len(word)])
    )


def _cut(step: _Step, edges: "array[int]") -> Iterable[tuple[int, int]]:
    if step.behavior == "isolated":
        return pairwise(edges)
    if step.behavior == "removed":
        first = int(step.invert)
        return zip(edges[first::2], edges[first + 1 :: 2], strict=False)
    return pairwise([0, *_unjoined(step, edges), edges[-1]])


def _unjoined(step: _Step, edges: "array[int]") -> Iterator[int]:
    """The places where neighbouring stretches part. An empty match is one; an empty gap isn't."""
    joins = _JOINS[step.behavior]
    stretches = (
        (start, bool(index % 2) != step.invert)
        for index, (start, end) in enumerate(pairwise(edges))
        if index % 2 or start < end
    )
    return (start for (_, left), (start, right) in pairwise(stretches) if not joins(left, right))


def _in_bytes(positions: "array[int]", escaped: str) -> "array[int]":
    """Positions in the decoded text, as positions in its bytes."""
    # Each bad byte becomes "?", so that every character starts with a byte other than 10xxxxxx.
    data = np.frombuffer(f"{escaped}.".encode(errors="replace"), np.uint8)
    starts = np.flatnonzero(data & 0xC0 != 0x80).astype(np.uint64)
    return array("Q", starts[np.frombuffer(positions, np.uint64)].tobytes())
