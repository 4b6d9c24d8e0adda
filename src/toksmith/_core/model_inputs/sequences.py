"""Encodes one side of the inputs, the texts or their pairs, into flat arrays."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from toksmith import _kernel
from toksmith._core.results import Numbers
from toksmith.errors import ArgumentError, ArgumentTypeError

_CHARACTERS_A_TOKEN = 8  # a first guess, which is checked


class Reader(NamedTuple):
    """The engine and the arguments with which to encode texts."""

    engine: _kernel.Engine
    allowed: bool | bytes
    threads: int | None
    with_places: bool

    def counts(self, texts: Sequence[str | bytes | _kernel.Part]) -> Numbers:
        return np.array(self.engine.count_batch(texts, False, self.allowed, self.threads), np.int64)


class Sequences:
    """The ids of one side's texts: text `i` has `lengths[i]` of them, from `starts[i]` on.

    If the reader asks for places, `words` and `offsets` (two a token) run beside `ids`.
    """

    def __init__(self, reader: Reader, texts: list[Any], split: bool) -> None:
        self._reader = reader
        self._texts = texts
        self._split = split
        self._clipped: list[int] = []

    def encode(self, needed: int | None, *, from_end: bool) -> None:
        """Encode the texts. A long one may be clipped, but keeps more than the `needed` ids."""
        if self._split:
            words = [_listed("with is_split_into_words, each text", text) for text in self._texts]
            sizes = np.array([len(text) for text in words], np.int64)
            bounds = self._read(list(chain.from_iterable(words)))
            first_words = np.concatenate([[0], np.cumsum(sizes)])
            numbers = np.arange(first_words[-1]) - np.repeat(first_words[:-1], sizes)
            self.words = np.repeat(numbers, np.diff(bounds))
            bounds = bounds[first_words]
        else:
            texts = list(self._texts)
            skipped = np.zeros(len(texts), np.int64)
            # With a sum that carries, the ids of a text's end depend on all before it.
            if needed is not None and not (from_end and self._reader.engine.carries):
                self._clip(texts, skipped, needed, from_end)
            bounds = self._read(texts)
            if self._reader.with_places:
                self.offsets += np.repeat(skipped, 2 * np.diff(bounds))
        self.starts, self.lengths = bounds[:-1], np.diff(bounds)

    def whole_lengths(self) -> Numbers:
        """Count each text's ids as if nothing had been clipped."""
        lengths = self.lengths.copy()
        lengths[self._clipped] = self._reader.counts([self._texts[i] for i in self._clipped])
        return lengths

    def _read(self, texts: list[Any]) -> Numbers:
        engine, allowed, threads, with_places = self._reader
        if not with_places:
            ids, bounds = engine.encode_batch(texts, False, allowed, threads)
            self.ids = ids.astype(np.int64)
            return bounds
        located = [engine.trace(text, False, allowed) for text in texts]
        rows = np.frombuffer(b"".join(located), np.int64).reshape(-1, 6)
        self.ids, self.words, self.offsets = (rows[:, at].flatten() for at in (0, 1, slice(4, 6)))
        return np.cumsum([0, *(len(own) // (6 * 8) for own in located)], dtype=np.int64)

    def _clip(self, texts: list[Any], skipped: Numbers, needed: int, from_end: bool) -> None:
        first_size = _CHARACTERS_A_TOKEN * needed + 1000
        for i, text in enumerate(texts):
            size = first_size
            while isinstance(text, str) and 2 * size < len(text):
                start = len(text) - size if from_end else size
                cut = self._reader.engine.next_cut(text, start)
                part = _kernel.Part(text[cut:], 0.0) if from_end else text[:cut]
                if len(part) == len(text):
                    break
                if self._reader.counts([part])[0] > needed:
                    texts[i], skipped[i] = part, cut * from_end
                    self._clipped.append(i)
                    break
                size = 4 * max(size, len(part))


def sides(reader: Reader, texts: object, pairs: object, split: bool) -> list[Sequences]:
    """Check the texts and any pairs, without encoding them. A lone text makes a batch of one."""
    given = {"texts": texts} if pairs is None else {"texts": texts, "pairs": pairs}
    lists = [_batch(name, side, split) for name, side in given.items()]
    if len(lists[0]) != len(lists[-1]):
        raise ArgumentError(
            f"there are {len(lists[0])} texts but {len(lists[-1])} pairs; give one each."
        )
    return [Sequences(reader, side, split) for side in lists]


def _batch(name: str, side: object, split: bool) -> list[Any]:
    if isinstance(side, str | bytes):
        return [side]
    items = _listed(name, side)
    are_words = split and items and all(isinstance(item, str | bytes) for item in items)
    return [items] if are_words else items


def _listed(name: str, items: object) -> list[Any]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ArgumentTypeError(f"{name} must be a list, not {type(items).__name__}.")
    return list(items)
