"""A finished corpus, as documents and as windows."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Numbers, Tokenizer
from toksmith._support import as_index, at_least, cached_property
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._pack.in_memory import Documents
from toksmith.corpus._storage.contents import read_manifest, shards_of
from toksmith.corpus._storage.manifest import NAME, Manifest
from toksmith.corpus._storage.source import Source
from toksmith.corpus._storage.spans import joined, overlaps
from toksmith.errors import ArgumentError, UnsupportedError


def open(folder: str | os.PathLike[str], split: str = "train") -> Corpus:
    """The documents that `build` wrote to a folder or an fsspec URL.

    `split` is "train", "validation" or "all". With no validation split, "train" has them all.
    """
    source = Source(folder)
    manifest = read_manifest(source)
    if not isinstance(manifest, Manifest):
        raise ArgumentError(f"{source.name}: holds packed rows. Open it with corpus.open_packed")
    return Corpus(source, manifest, split)


class Corpus:
    """`corpus[i]` has the ids of document `i` with its separator, in an int64 array of your own.

    It is a PyTorch dataset as it is. It can be forked, pickled and shared between threads.
    """

    def __init__(self, source: Source, manifest: Manifest, split: str) -> None:
        options, shards = manifest.options, shards_of(manifest.shards, split)
        if options.format not in LAYOUTS:
            raise UnsupportedError(
                f"{source.where(NAME)}: this toksmith can't read the format {options.format!r}. "
                "Install a newer toksmith from where you got this one."
            )
        self.manifest = manifest
        self.split = split
        self._source = source
        self._dtype = np.dtype(options.dtype).newbyteorder("<")
        reader = LAYOUTS[options.format].reader
        self._readers = [reader(source, shard, self._dtype) for shard in shards]
        self._document_edges = [0, *accumulate(shard.documents for shard in shards)]
        self._token_edges = [0, *accumulate(shard.tokens for shard in shards)]

    def __len__(self) -> int:
        return self._document_edges[-1]

    @property
    def tokens(self) -> int:
        """How many ids the split has."""
        return self._token_edges[-1]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The one that built it, from the copy in the folder."""
        return self._source.tokenizer(self.manifest.tokenizer)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Numbers: ...
    @overload
    def __getitem__(self, index: slice) -> list[Numbers]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Numbers | list[Numbers]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return self._ids(*self._span(index)).astype(np.int64)

    def __iter__(self) -> Iterator[Numbers]:
        for bounds in self._batches(1 << 20, 1 << 16):
            ids = self._ids(int(bounds[0]), int(bounds[-1]))
            for start, stop in pairwise((bounds - bounds[0]).tolist()):
                yield ids[start:stop].astype(np.int64)

    def mask(self, index: SupportsIndex) -> NDArray[np.bool_]:
        """Which of a document's ids to learn: the assistant's in a chat, and all of a text's."""
        return self._mask(*self._span(index))

    def lengths(self) -> Numbers:
        """Of every document."""
        return np.diff(self._bounds(0, len(self)))

    def windows(self, length: int, stride: int | None = None) -> Windows:
        """The documents end to end, cut into windows that start every `stride` ids.

        By default they don't overlap. What is left at the end, too short for one, is left out.
        """
        length = at_least(1, "length", length)
        return Windows(self, length, length if stride is None else at_least(1, "stride", stride))

    def __repr__(self) -> str:
        sizes = f"{len(self):,} documents, {self.tokens:,} tokens"
        return f"<Corpus {self._source.name!r}, {self.split}: {sizes}>"

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "tokenizer"}

    # All of these count through the whole split.

    def _span(self, index: SupportsIndex) -> list[int]:
        number = as_index("document", index, len(self))
        [(shard, start, stop)] = overlaps(self._document_edges, number, number + 1)
        bounds: list[int] = self._readers[shard].bounds(start, stop).tolist()
        return [bound + self._token_edges[shard] for bound in bounds]

    def _bounds(self, start: int, stop: int) -> Numbers:
        parts = [
            self._readers[shard].bounds(first, last) + self._token_edges[shard]
            for shard, first, last in overlaps(self._document_edges, start, stop)
        ] or [np.zeros(1, np.int64)]
        return np.concatenate([parts[0][:1], *(part[1:] for part in parts)])

    def _batches(self, tokens: int, documents: int) -> Iterator[Numbers]:
        """The bounds of each batch, which has at most so much, or else one document."""
        for start in range(0, len(self), documents):
            bounds = self._bounds(start, min(start + documents, len(self)))
            while len(bounds) > 1:
                count = max(1, int(np.searchsorted(bounds, bounds[0] + tokens, "right")) - 1)
                yield bounds[: count + 1]
                bounds = bounds[count:]

    def _ids(self, start: int, stop: int) -> NDArray[Any]:
        spans = overlaps(self._token_edges, start, stop)
        return joined(self._readers[shard].ids(first, last) for shard, first, last in spans)

    def _mask(self, start: int, stop: int) -> NDArray[np.bool_]:
        if not self.manifest.options.masked:
            return np.ones(stop - start, bool)
        spans = overlaps(self._token_edges, start, stop)
        masks = (self._readers[shard].mask(first, last) for shard, first, last in spans)
        return joined(masks).astype(bool)

    def _in_memory(self) -> Documents:
        mask = self._mask(0, self.tokens) if self.manifest.options.masked else None
        return Documents(self._ids(0, self.tokens), self._bounds(0, len(self)), mask)


class Windows:
    """`windows[i]` has `length` ids in an int64 array. It is a PyTorch dataset too."""

    def __init__(self, corpus: Corpus, length: int, stride: int) -> None:
        self._corpus = corpus
        self.length = length
        self.stride = stride

    def __len__(self) -> int:
        return max(0, (self._corpus.tokens - self.length) // self.stride + 1)

    def __getitem__(self, index: SupportsIndex) -> Numbers:
        return self._corpus._ids(*self._span(index)).astype(np.int64)

    def __iter__(self) -> Iterator[Numbers]:
        return map(self.__getitem__, range(len(self)))

    def mask(self, index: SupportsIndex) -> NDArray[np.bool_]:
        """Which of a window's ids to learn, as for `Corpus.mask`."""
        return self._corpus._mask(*self._span(index))

    def _span(self, index: SupportsIndex) -> tuple[int, int]:
        start = as_index("window", index, len(self)) * self.stride
        return start, start + self.length

    def __repr__(self) -> str:
        return f"<Windows: {len(self):,} of {self.length:,} ids, every {self.stride:,}>"
