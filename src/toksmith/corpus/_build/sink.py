"""Writing blocks of ids to shards, and publishing each shard when it is full."""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._layouts.base import Block, Writer
from toksmith.corpus._storage import UNFINISHED, Folder
from toksmith.corpus._storage.manifest import Options, Shard, SplitName, measure_lengths

MOST_TOKENS = 1 << 30
"""Leaves room for a long last document, since llm.c counts a file's ids in an int32."""
_MOST_DOCUMENTS = 1 << 21
"""Their bounds wait in memory until the shard is finished."""


class Sink:
    """Writes the shard `stem`, which only exists once it has a document.

    An archive can't be cut into tasks, and may be of any size. So when a shard has `most_tokens`,
    it is closed at a document's end, and `stem_001`, `stem_002`... follow it. One with less than
    `fewest_tokens` goes to `toksmith-unfinished/`, to be joined to others.
    """

    def __init__(
        self,
        stem: Path,
        split: SplitName,
        options: Options,
        folder: Folder,
        fewest_tokens: float = 0,
        most_tokens: int | None = None,
    ) -> None:
        self._stem, self._split, self._options = stem, split, options
        self._folder, self._fewest_tokens, self._most_tokens = folder, fewest_tokens, most_tokens
        self._writer: Writer | None = None
        self._bounds: list[NDArray[np.int64]] = []
        self._tokens = self._documents = 0
        self.shards: list[Shard] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._finish()
        finally:
            if self._writer:
                self._writer.close()

    def write(self, block: Block) -> None:
        if len(block.ends) and self._is_full_after(block):
            self._append(block.take(slice(block.ends[-1]), block.ends))
            self._finish()
            block = block.take(slice(block.ends[-1], None), block.ends[:0])
        if len(block.ids) or len(block.ends):
            self._append(block)

    def _is_full_after(self, block: Block) -> bool:
        return self._most_tokens is not None and (
            self._tokens + len(block.ids) > self._most_tokens
            or self._documents + len(block.ends) > _MOST_DOCUMENTS
        )

    @property
    def _name(self) -> str:
        return self._stem.name + (f"_{len(self.shards):03}" if self.shards else "")

    def _append(self, block: Block) -> None:
        if self._writer is None:
            options, stem = self._options, self._stem.with_name(self._name)
            self._writer = LAYOUTS[options.format].writer(stem, options.dtype, options.masked)
            self._bounds, self._tokens, self._documents = [np.zeros(1, np.int64)], 0, 0
        self._writer.write(block)
        self._bounds.append(block.ends + self._tokens)
        self._tokens += len(block.ids)
        self._documents += len(block.ends)

    def _finish(self) -> None:
        if self._writer is None:
            return
        bounds = np.concatenate(self._bounds)
        self._writer.finish(bounds)
        self._writer.close()
        place = UNFINISHED if self._tokens < self._fewest_tokens else ""
        shard = Shard(
            name=self._name,
            split=self._split,
            documents=self._documents,
            tokens=self._tokens,
            lengths=measure_lengths(bounds),
            files=tuple(self._folder.publish(path, place) for path in self._writer.paths),
        )
        self.shards.append(shard)
        self._writer, self._tokens, self._documents = None, 0, 0
