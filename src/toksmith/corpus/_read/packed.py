"""Reading the rows that `pack` stored."""

import os
from itertools import accumulate

import numpy as np

from toksmith.corpus._pack.plan import SEGMENT, Segments
from toksmith.corpus._pack.rows import Block, Packed
from toksmith.corpus._storage.contents import read_manifest, shards_of
from toksmith.corpus._storage.packed_manifest import PackedManifest, PackedShard
from toksmith.corpus._storage.source import Source
from toksmith.corpus._storage.spans import joined, overlaps
from toksmith.errors import ArgumentError


def open_packed(folder: str | os.PathLike[str], split: str = "train") -> "PackedCorpus":
    """The rows that `pack` wrote to a folder or an fsspec URL. `split` is as for `open`."""
    source = Source(folder)
    manifest = read_manifest(source)
    if not isinstance(manifest, PackedManifest):
        raise ArgumentError(f"{source.name}: holds documents. Use corpus.open, or pack it first")
    return PackedCorpus(source, manifest, split)


class PackedCorpus(Packed):
    """What `toksmith.pack` gives, read from files, with a `manifest`."""

    def __init__(self, source: Source, manifest: PackedManifest, split: str) -> None:
        self.manifest = manifest
        self._files = source
        self._shards = shards_of(manifest.shards, split)
        self._edges = [0, *accumulate(shard.rows for shard in self._shards)]
        super().__init__(self._read, manifest.options.length, manifest.totals(split))

    def _read(self, start: int, stop: int) -> Block:
        dtype = np.dtype(self.manifest.options.dtype).newbyteorder("<")
        ids, masks, tables = [], [], [np.zeros(0, SEGMENT)]
        for number, first, last in overlaps(self._edges, start, stop):
            shard = self._shards[number]
            span = (shard.rows - first) * self.length, (last - first) * self.length
            ids.append(self._files.values(shard.ids, dtype, *span).copy())
            if shard.mask:
                masks.append(self._files.values(shard.mask, "u1", *span).copy())
            tables.append(self._segments(shard, first, last))
            tables[-1]["place"] += (self._edges[number] - start) * self.length
        return Block(joined(ids), joined(masks) if masks else None, np.concatenate(tables))

    def _segments(self, shard: PackedShard, start: int, stop: int) -> Segments:
        bounds = self._files.values(shard.bounds, "<i8", shard.rows + 1 - start, stop + 1 - start)
        first, last = int(bounds[0]), int(bounds[-1])
        segments = self._files.values(shard.table, SEGMENT, shard.segments - first, last - first)
        places = segments["place"]
        edges = np.stack([places, places + segments["size"]], axis=1).reshape(-1)
        edges = np.append(edges, stop * self.length)
        if edges[0] != start * self.length or (edges[1:] < edges[:-1]).any():
            raise self._files.damaged(shard.table.name, "its segments are out of order")
        return segments.copy()
