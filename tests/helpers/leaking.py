"""Measures what many calls leave behind. This is for a child process, on Linux with glibc."""

import ctypes
import gc
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from mixed_calls import CALLS

import toksmith
from toksmith._core import inner

TEXT, IDS, SPECIALS = "naïve words, 北京", [200, 201, 202], set()
TEXTS, ARRAY, BAD_IDS = [TEXT, TEXT], np.array(IDS, np.uint32), [200, 10**6]
SMALL_CALLS = [
    lambda tok: tok.encode(TEXT, parse_special=SPECIALS),
    lambda tok: tok.encode(TEXT),
    lambda tok: tok.count(TEXT),
    lambda tok: tok.encode_array(TEXT),
    lambda tok: tok.encode_batch(TEXTS).tolist(),
    lambda tok: tok.count_batch(TEXTS),
    lambda tok: tok.tokenize(TEXT).offsets,
    lambda tok: tok.decode(IDS),
    lambda tok: tok.decode_bytes(ARRAY),
    lambda tok: tok.decode(ARRAY[::2]),
    lambda tok: tok.stream(IDS).push(200),
    # These are refused.
    lambda tok: tok.encode(TEXTS),
    lambda tok: tok.encode(TEXT, threads=TEXT),
    lambda tok: tok.encode_batch([TEXT, IDS]),
    lambda tok: tok.decode(BAD_IDS),
    lambda tok: tok.decode(TEXTS),
]


class _Heap(ctypes.Structure):
    """malloc's `struct mallinfo2`."""

    _fields_ = (("numbers", ctypes.c_size_t * 10),)


_mallinfo = ctypes.CDLL(None).mallinfo2
_mallinfo.restype = _Heap


def _holdings(tok):
    gc.collect()
    sys._clear_type_cache()  # it holds the names that were looked up
    heap, watched = _mallinfo().numbers, [tok, inner(tok).engine, TEXT, TEXTS, IDS, BAD_IDS, ARRAY]
    maps = Path("/proc/self/maps").read_text()
    spans = (line.split()[0].split("-") for line in maps.splitlines() if "[heap]" not in line)
    return {
        "objects": sys.getallocatedblocks(),
        "references": sum(map(sys.getrefcount, watched)),
        "heap": heap[4] + heap[7],  # in use, in its own mappings and in the arenas
        "mapped": sum(int(end, 16) - int(start, 16) for start, end in spans),
        "threads": len([*Path("/proc/self/task").iterdir()]),
        "descriptors": len([*Path("/proc/self/fd").iterdir()]),
    }


def _leaks(tok, work):
    """What grows in every round, and the least that it grows by.

    A worker's cache grows until it has met every text, and chance decides which it gets. So there
    are four rounds, and more while anything still grows.
    """
    allowed = {"objects": 8, "heap": 256}  # the marks themselves
    marks, leaks = [], {}
    while len(marks) < 4 or (leaks and len(marks) < 12):
        work()
        marks.append(_holdings(tok))
        if len(marks) >= 4:
            growth = {key: min(b[key] - a[key] for a, b in pairwise(marks)) for key in marks[0]}
            leaks = {key: more for key, more in growth.items() if more > allowed.get(key, 0)}
    return leaks


def of_small_calls(path, count):
    def work():
        for call in SMALL_CALLS * (count // len(SMALL_CALLS) // 4 + 1):
            with suppress(toksmith.ToksmithError):
                call(tok)

    tok = toksmith.load(path)
    return _leaks(tok, work)


def of_mixed_calls(path, rounds):
    def work():
        for call in [*CALLS.values()] * rounds:
            call(tok)

    tok = toksmith.load(path)
    return _leaks(tok, work)


def of_tokenizers(path, count):
    """The collector is off, so a tokenizer must go with its last reference."""

    def work():
        for _ in range(count):
            other = toksmith.load(path)
            other.decode(other.encode(TEXT))
        del other
        toksmith.Tokenizer(tok.spec).tokenize(TEXT)
        assert sum(isinstance(item, toksmith.Tokenizer) for item in gc.get_objects()) <= 1

    tok = toksmith.load(path)
    gc.disable()
    return _leaks(tok, work)
