"""Joining the tasks' shards into the bare ids that nanoGPT reads, in one file a split."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from toksmith._documents import BLOCK_SIZE
from toksmith.corpus._folder import UNFINISHED, Folder
from toksmith.corpus._layouts.writer import BOUNDS, MASK, Block, FlatWriter, npy_header
from toksmith.corpus._manifest import SPLITS, Options, Shard
from toksmith.corpus._sink import Sink
from toksmith.corpus._source import Source

_NAMES = {"train": "train", "validation": "val"}


def join(folder: Folder, options: Options, parts: Sequence[Shard]) -> list[Shard]:
    source = Source(folder.where(UNFINISHED))
    for part in parts:  # or damage to one would get a new, sound checksum
        for file in part.files:
            source.check(file)
    shards = []
    for split in SPLITS:
        with folder.staging() as staging:
            stem = Path(staging, _NAMES[split])
            with Sink(stem, split, options, folder.publish, None) as sink:
                for part in parts:
                    for block in _blocks(folder, options, part) if part.split == split else ():
                        sink.write(block)
        shards += sink.shards
    return shards


def _blocks(folder: Folder, options: Options, part: Shard) -> Iterator[Block]:
    """The ids, and then all their documents' ends, which count back from the last id."""
    stem = f"{UNFINISHED}/{part.name}"
    with ExitStack() as stack:
        ends = np.load(stack.enter_context(folder.open(stem + BOUNDS)))[1:]
        ids = stack.enter_context(folder.open(stem + FlatWriter.suffix))
        if masks := stack.enter_context(folder.open(stem + MASK)) if options.masked else None:
            masks.seek(len(npy_header(np.dtype("u1"), 0)))
        while len(values := np.frombuffer(ids.read(BLOCK_SIZE), options.dtype)):
            mask = np.frombuffer(masks.read(len(values)), np.uint8) if masks else None
            yield Block(values, ends[:0], mask)
        yield Block(values, ends - part.tokens)
