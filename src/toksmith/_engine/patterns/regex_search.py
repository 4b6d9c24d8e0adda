"""The kernel's way to the matches of a pattern that it can't run itself: the `regex` module."""

import re
import threading
import time
from array import array
from functools import lru_cache
from itertools import chain
from operator import methodcaller

import msgspec
import numpy as np
import regex

from toksmith._engine import patterns
from toksmith._support import SECONDS_PER_CHARACTER, SPARE_SECONDS
from toksmith.errors import UnsupportedError
from toksmith.spec import Pattern


class _OutOfMemoryError(UnsupportedError, MemoryError):
    """`regex` has one error for its own limit on backtracking and for the system's on memory."""


class _Account(threading.local):
    """How much of the spare time a thread has used, so that slow searches add up across words."""

    overdrawn = 0.0


_account = _Account()

_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes it


def search(source: bytes, dialect: bytes, data: bytes) -> "array[int]":
    """Find the byte positions of the matches in UTF-8: start, end, start, end and so on.

    A byte that isn't UTF-8 is matched as U+FFFD.
    """
    escaped = str(data, "utf-8", "surrogateescape")
    text = escaped if escaped.isascii() else _BAD_BYTE.sub("\ufffd", escaped)
    pattern = _compiled(source, dialect)
    earned = SECONDS_PER_CHARACTER * (len(text) + 1)
    allowed = max(SPARE_SECONDS - _account.overdrawn + earned, 0)
    start = time.thread_time()
    try:
        try:
            positions = _positions(pattern, text, allowed)
        except TimeoutError:  # a slow pattern is slow again, but a garbage collection is over
            positions = _positions(pattern, text, allowed)
    except (TimeoutError, MemoryError) as error:
        _account.overdrawn = 0
        raise (_OutOfMemoryError if isinstance(error, MemoryError) else UnsupportedError)(
            "The tokenizer's pattern backtracks too much: on this text it runs out of time or "
            "memory. Encode shorter texts, or simplify the pattern's repeats."
        ) from None
    # One search can't use up the spare time, since what it took may have been such a pause.
    charged = min(time.thread_time() - start - earned, SPARE_SECONDS / 2)
    _account.overdrawn = max(_account.overdrawn + charged, 0)
    return positions if len(text) == len(data) else _in_bytes(positions, escaped)


def _positions(pattern: regex.Pattern[str], text: str, seconds: float) -> "array[int]":
    # `regex` times the whole process. No other Python thread runs on its clock as long as it
    # keeps the GIL and no bytecode runs between matches.
    matches = pattern.finditer(text, concurrent=False, timeout=seconds)
    return array("Q", chain.from_iterable(map(methodcaller("span"), matches)))


@lru_cache(maxsize=128)
def _compiled(source: bytes, dialect: bytes) -> regex.Pattern[str]:
    fields = {"source": source.decode(), "dialect": dialect.decode()}
    return patterns.compile_pattern(msgspec.convert(fields, Pattern))


def _in_bytes(positions: "array[int]", escaped: str) -> "array[int]":
    """Turn positions in the decoded text into positions in its bytes."""
    # Each bad byte becomes "?", so that every character starts with a byte other than 10xxxxxx.
    data = np.frombuffer(f"{escaped}.".encode(errors="replace"), np.uint8)
    starts = np.flatnonzero(data & 0xC0 != 0x80).astype(np.uint64)
    return array("Q", starts[np.frombuffer(positions, np.int64)].tobytes())
