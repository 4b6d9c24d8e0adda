"""What every layout's writer takes and its reader gives, and reading across their edges."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._storage.manifest import NAME, Shard, StoredFile
from toksmith.corpus._storage.source import Source


class Block(NamedTuple):
    """A stretch of a shard. It may start or stop inside a document."""

    ids: NDArray[Any]
    """In the shard's dtype."""
    ends: NDArray[np.int64]
    """The places in `ids` where documents end."""
    mask: NDArray[np.uint8] | None = None

    def take(self, which: slice | NDArray[np.bool_], ends: NDArray[np.int64]) -> "Block":
        """Make a block of some of the ids and their mask, in which documents end at `ends`."""
        return Block(self.ids[which], ends, None if self.mask is None else self.mask[which])


class Writer(ABC):
    """Writes one shard to local files, whose paths are `stem` and a suffix."""

    def __init__(self, stem: Path, dtype: str, masked: bool) -> None:
        self._stem = stem
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._masked = masked
        self._open_files = ExitStack()
        self.paths: list[Path] = []

    @abstractmethod
    def write(self, block: Block) -> None: ...

    @abstractmethod
    def finish(self, bounds: NDArray[np.int64]) -> None:
        """Write what had to wait for the end. `bounds` are those of all the documents."""

    def close(self) -> None:
        self._open_files.close()

    def _create(self, suffix: str) -> BinaryIO:
        self.paths.append(self._stem.with_name(self._stem.name + suffix))
        return self._open_files.enter_context(self.paths[-1].open("wb"))


class Reader(ABC):
    """Reads one shard. It holds nothing open, and what it gives may be read-only."""

    def __init__(self, source: Source, shard: Shard, dtype: np.dtype[Any]) -> None:
        self._source = source
        self._shard = shard
        self._dtype = dtype

    def bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        """Give where each of these documents starts, and then where the last one ends."""
        bounds = self._bounds(start, stop)
        if bounds[0] < 0 or bounds[-1] > self._shard.tokens or (bounds[1:] < bounds[:-1]).any():
            raise self._source.damaged(self._shard.name, "its index is out of order")
        return bounds

    @abstractmethod
    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]: ...

    @abstractmethod
    def ids(self, start: int, stop: int) -> NDArray[Any]: ...

    @abstractmethod
    def mask(self, start: int, stop: int) -> NDArray[np.uint8]: ...

    def _file(self, suffix: str) -> StoredFile:
        for file in self._shard.files:
            if file.name == self._shard.name + suffix:
                return file
        raise self._source.damaged(NAME, f"it lists no {self._shard.name}{suffix}")


def overlaps(edges: Sequence[int], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Yield each part that a range touches, with the range within it.

    Part `i` starts at `edges[i]`.
    """
    while start < stop:
        part = bisect_right(edges, start) - 1
        end = min(stop, edges[part + 1])
        yield part, start - edges[part], end - edges[part]
        start = end


def joined(arrays: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Copy arrays of one type into a new array. There may be none."""
    return np.concatenate([np.zeros(0, np.uint8), *arrays])
