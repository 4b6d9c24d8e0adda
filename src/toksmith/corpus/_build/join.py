"""Joining the tasks' shards into those that a layout's own reader can take.

A task can't know how many tokens it will give. The last one, a small file beside large ones and
any task's held-out share all give few. llm.c aborts on a shard with less than a batch, and
Megatron on one with less than a sample. nanoGPT reads only one file a split. So a shard that is
too short is only a *part*, and waits in `toksmith-unfinished/` until all the tasks are done.
"""

import shutil
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from toksmith._documents import BLOCK_SIZE
from toksmith.corpus._build.sink import Sink
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._layouts.base import Block
from toksmith.corpus._storage import UNFINISHED, Folder
from toksmith.corpus._storage.manifest import SPLITS, Options, Shard
from toksmith.corpus._storage.source import Source

_NANOGPT_NAMES = {"train": "train", "validation": "val"}
_BYTES_A_TOKEN = 4
"""It turns a shard's size of input into tokens, at about the rate of English."""
_FULL = 100_000_000
"""The tokens in each of llm.c's own shards."""
_ENOUGH = 1 << 23
"""Tokens for 16 of the batches that llm.c trains GPT-2 with. Joining such shards gains nothing."""


def is_one_file(options: Options) -> bool:
    return options.format == "nanogpt"


def fewest_tokens(options: Options) -> float:
    """Give the fewest tokens with which a task's shard stands alone. With fewer, it is a part."""
    if is_one_file(options):
        return inf
    return min(_full(options) // 2, _ENOUGH) if options.format in ("llmc", "megatron") else 0


def _full(options: Options) -> int:
    return min(options.shard_size // _BYTES_A_TOKEN, _FULL)


class Joiner:
    """Makes a folder's shards out of what its tasks wrote."""

    def __init__(self, folder: Folder, options: Options) -> None:
        self._folder, self._options = folder, options
        self._waiting = folder.sizes(UNFINISHED)
        self._sources = [Source(name) for name in (folder.name, folder.where(UNFINISHED))]

    def gather(self, made: Sequence[Shard]) -> list[Shard]:
        """Join the parts among all the tasks' shards. It depends on nothing but their sizes."""
        by_split = ([shard for shard in made if shard.split == split] for split in SPLITS)
        return [self.join(group) for shards in by_split for group in self._groups(shards)]

    def _groups(self, shards: list[Shard]) -> list[list[Shard]]:
        """Group neighbours, so that a group is too short only if it is the only one."""
        if is_one_file(self._options):
            return [shards] if shards else []
        fewest, groups = fewest_tokens(self._options), list[list[Shard]]()
        tokens, is_closed = 0, True
        for shard in shards:
            stands_alone = shard.tokens >= fewest
            if is_closed or (stands_alone and tokens >= fewest):
                groups.append([])
                tokens = 0
            groups[-1].append(shard)
            tokens += shard.tokens
            is_closed = stands_alone or tokens >= _full(self._options)
        if len(groups) > 1 and tokens < fewest:
            groups[-2:] = [groups[-2] + groups[-1]]
        return groups

    def join(self, parts: Sequence[Shard]) -> Shard:
        """Put one shard in the folder, with these parts' documents and the first one's name."""
        first, is_whole_split = parts[0], is_one_file(self._options)
        is_as_made = len(parts) == 1 and not is_whole_split
        if is_as_made and not self._is_waiting(first):
            return first
        for part in parts:  # or damage to one would get a new, sound checksum
            for file in part.files:
                self._source(part).check(file)
        with self._folder.staging() as staging:
            if is_as_made:
                self._copy(first, Path(staging))
                return first
            stem = Path(staging, _NANOGPT_NAMES[first.split] if is_whole_split else first.name)
            with Sink(stem, first.split, self._options, self._folder) as sink:
                for part in parts:
                    for block in self._blocks(part):
                        sink.write(block)
        for part in parts[1:]:
            for file in () if self._is_waiting(part) else part.files:
                self._folder.remove(file.name)
        [shard] = sink.shards
        return shard if is_whole_split else replace(shard, parts=tuple(p.name for p in parts))

    def _is_waiting(self, part: Shard) -> bool:
        return part.files[0].name in self._waiting

    def _source(self, part: Shard) -> Source:
        return self._sources[self._is_waiting(part)]

    def _copy(self, part: Shard, staging: Path) -> None:
        for file in part.files:
            with self._source(part).opened(file) as old, (staging / file.name).open("wb") as new:
                shutil.copyfileobj(old, new, BLOCK_SIZE)
            self._folder.publish(staging / file.name)

    def _blocks(self, part: Shard) -> Iterator[Block]:
        """Yield a part's ids, and then its documents' ends, which count back from the last id."""
        dtype = np.dtype(self._options.dtype).newbyteorder("<")
        reader = LAYOUTS[self._options.format].reader(self._source(part), part, dtype)
        ends = reader.bounds(0, part.documents)[1:]
        for start in range(0, part.tokens, _ENOUGH):
            stop = min(start + _ENOUGH, part.tokens)
            mask = reader.mask(start, stop) if self._options.masked else None
            yield Block(reader.ids(start, stop), ends[:0], mask)
        yield Block(np.zeros(0, dtype), ends - part.tokens)
