"""Reading a finished folder as documents, as windows or as packed rows."""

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
from toksmith.corpus._layouts.base import joined, overlaps
from toksmith.corpus._pack.plan import SPAN, Spans
from toksmith.corpus._pack.rows import Block, Packed
from toksmith.corpus._storage.manifest import NAME, Manifest
from toksmith.corpus._storage.packed_manifest import PackedManifest, PackedShard
from toksmith.corpus._storage.source import Source, read_manifest, shards_of
from toksmith.corpus.packing import Documents
from toksmith.errors import ArgumentError, UnsupportedError


def open(folder: str | os.PathLike[str], split: str = "train") -> Corpus:
    """Open the documents that `build` wrote to a folder or an fsspec URL.

    `split` is "train", "validation" or "all". With no validation split, "train" has them all.

    >>> from pathlib import Path
    >>> _ = Path("a.txt").write_text("The capital is Paris")
    >>> _ = toksmith.corpus.build("gpt2", "a.txt", "shards/")
    >>> corpus = toksmith.corpus.open("shards/")
    >>> len(corpus), corpus[0].tolist()
    (1, [464, 3139, 318, 6342, 50256])
    >>> [window.tolist() for window in corpus.windows(3, stride=2)]
    [[464, 3139, 318], [318, 6342, 50256]]
    """
    source = Source(folder)
    manifest = read_manifest(source)
    if not isinstance(manifest, Manifest):
        raise ArgumentError(f"{source.name}: holds packed rows. Open it with corpus.open_packed")
    return Corpus(source, manifest, split)


class Corpus:
    """The documents of a corpus. `corpus[i]` gives one's ids and separator, in a new int64 array.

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
        """The tokenizer that built the corpus, loaded from the copy in its folder."""
        return self._source.tokenizer(self.manifest.tokenizer)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Numbers: ...
    @overload
    def __getitem__(self, index: slice) -> list[Numbers]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Numbers | list[Numbers]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return self._ids(*self._range(index)).astype(np.int64)

    def __iter__(self) -> Iterator[Numbers]:
        for bounds in self._batches(1 << 20, 1 << 16):
            ids = self._ids(int(bounds[0]), int(bounds[-1]))
            for start, stop in pairwise((bounds - bounds[0]).tolist()):
                yield ids[start:stop].astype(np.int64)

    def mask(self, index: SupportsIndex) -> NDArray[np.bool_]:
        """Tell which of a document's ids to learn: a chat's replies, or all of a text."""
        return self._mask(*self._range(index))

    def lengths(self) -> Numbers:
        """Give the length of every document, with its separator."""
        return np.diff(self._bounds(0, len(self)))

    def windows(self, length: int, stride: int | None = None) -> Windows:
        """Lay the documents end to end, and cut them into windows that start every `stride` ids.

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

    def _range(self, index: SupportsIndex) -> list[int]:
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
        """Yield the bounds of each batch, which has at most so much, or else one document."""
        for start in range(0, len(self), documents):
            bounds = self._bounds(start, min(start + documents, len(self)))
            while len(bounds) > 1:
                count = max(1, int(np.searchsorted(bounds, bounds[0] + tokens, "right")) - 1)
                yield bounds[: count + 1]
                bounds = bounds[count:]

    def _ids(self, start: int, stop: int) -> NDArray[Any]:
        ranges = overlaps(self._token_edges, start, stop)
        return joined(self._readers[shard].ids(first, last) for shard, first, last in ranges)

    def _mask(self, start: int, stop: int) -> NDArray[np.bool_]:
        if not self.manifest.options.masked:
            return np.ones(stop - start, bool)
        ranges = overlaps(self._token_edges, start, stop)
        masks = (self._readers[shard].mask(first, last) for shard, first, last in ranges)
        return joined(masks).astype(bool)

    def _in_memory(self) -> Documents:
        mask = self._mask(0, self.tokens) if self.manifest.options.masked else None
        return Documents(self._ids(0, self.tokens), self._bounds(0, len(self)), mask)


class Windows:
    """A corpus cut into windows.

    `windows[i]` gives `length` ids in an int64 array, so it is a PyTorch dataset.
    """

    def __init__(self, corpus: Corpus, length: int, stride: int) -> None:
        self._corpus = corpus
        self.length = length
        self.stride = stride

    def __len__(self) -> int:
        return max(0, (self._corpus.tokens - self.length) // self.stride + 1)

    def __getitem__(self, index: SupportsIndex) -> Numbers:
        return self._corpus._ids(*self._range(index)).astype(np.int64)

    def __iter__(self) -> Iterator[Numbers]:
        return map(self.__getitem__, range(len(self)))

    def mask(self, index: SupportsIndex) -> NDArray[np.bool_]:
        """Tell which of a window's ids to learn, as does `Corpus.mask`."""
        return self._corpus._mask(*self._range(index))

    def _range(self, index: SupportsIndex) -> tuple[int, int]:
        start = as_index("window", index, len(self)) * self.stride
        return start, start + self.length

    def __repr__(self) -> str:
        return f"<Windows: {len(self):,} of {self.length:,} ids, every {self.stride:,}>"


def open_packed(folder: str | os.PathLike[str], split: str = "train") -> PackedCorpus:
    """Open the rows that `pack` wrote to a folder or an fsspec URL. `split` is as for `open`."""
    source = Source(folder)
    manifest = read_manifest(source)
    if not isinstance(manifest, PackedManifest):
        raise ArgumentError(f"{source.name}: holds documents. Use corpus.open, or pack it first")
    return PackedCorpus(source, manifest, split)


class PackedCorpus(Packed):
    """Packed rows as `toksmith.pack` gives them, but read from files, and with a `manifest`."""

    def __init__(self, source: Source, manifest: PackedManifest, split: str) -> None:
        self.manifest = manifest
        self._files = source
        self._shards = shards_of(manifest.shards, split)
        self._edges = [0, *accumulate(shard.rows for shard in self._shards)]
        super().__init__(self._read, manifest.options.length, manifest.totals(split))

    def _read(self, start: int, stop: int) -> Block:
        dtype = np.dtype(self.manifest.options.dtype).newbyteorder("<")
        ids, masks, tables = [], [], [np.zeros(0, SPAN)]
        for number, first, last in overlaps(self._edges, start, stop):
            shard = self._shards[number]
            extent = shard.rows * self.length, first * self.length, last * self.length
            ids.append(self._files.values(shard.ids, dtype, *extent))
            if shard.mask:
                masks.append(self._files.values(shard.mask, "u1", *extent))
            tables.append(self._spans(shard, first, last))
            tables[-1]["place"] += (self._edges[number] - start) * self.length
        return Block(joined(ids), joined(masks) if masks else None, np.concatenate(tables))

    def _spans(self, shard: PackedShard, start: int, stop: int) -> Spans:
        bounds = self._files.values(shard.bounds, "<i8", shard.rows + 1, start, stop + 1)
        first, last = int(bounds[0]), int(bounds[-1])
        spans = self._files.values(shard.table, SPAN, shard.segments, first, last)
        places = spans["place"]
        edges = np.stack([places, places + spans["size"]], axis=1).reshape(-1)
        edges = np.append(edges, stop * self.length)
        if edges[0] != start * self.length or (edges[1:] < edges[:-1]).any():
            raise self._files.damaged(shard.table.name, "its spans are out of order")
        return spans.copy()
