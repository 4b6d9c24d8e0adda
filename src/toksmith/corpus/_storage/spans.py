"""Ranges over parts that lie end to end, such as a corpus's shards."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def overlaps(edges: Sequence[int], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Each part that a range touches, with the range within it. Part `i` starts at `edges[i]`."""
    while start < stop:
        part = bisect_right(edges, start) - 1
        end = min(stop, edges[part + 1])
        yield part, start - edges[part], end - edges[part]
        start = end


def joined(arrays: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Each is copied as it comes, since holding the views of many maps would hold their files."""
    copies = [array if array.flags.owndata else array.copy() for array in arrays]
    return copies[0] if len(copies) == 1 else np.concatenate([np.zeros(0, np.uint8), *copies])
