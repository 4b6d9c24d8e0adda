"""What the layouts' readers give, and the part that they share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._layouts.writer import BOUNDS, MASK, FlatWriter
from toksmith.corpus._storage.manifest import NAME, Shard, StoredFile
from toksmith.corpus._storage.source import Source


class Reader(ABC):
    """Reads one shard. It holds nothing open, and what it gives may be read-only."""

    def __init__(self, source: Source, shard: Shard, dtype: np.dtype[Any]) -> None:
        self._source = source
        self._shard = shard
        self._dtype = dtype

    def bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        """Where each of these documents starts, and then where the last one ends."""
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


class FlatReader(Reader):
    suffix = FlatWriter.suffix

    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        from_end = self._shard.documents + 1 - start
        return self._source.values(self._file(BOUNDS), "<i8", from_end, stop + 1 - start)

    def ids(self, start: int, stop: int) -> NDArray[Any]:
        file = self._file(self.suffix)
        return self._source.values(file, self._dtype, self._shard.tokens - start, stop - start)

    def mask(self, start: int, stop: int) -> NDArray[np.uint8]:
        return self._source.values(self._file(MASK), "u1", self._shard.tokens - start, stop - start)
