"""Statistics of documents' lengths, which add up exactly over shards."""

from collections.abc import Iterable
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._storage.manifest import Lengths


def measure(bounds: NDArray[np.int64]) -> Lengths:
    """Of at least one document."""
    lengths = np.diff(bounds)
    _, bits = np.frexp(lengths)
    return Lengths(
        shortest=int(lengths.min()),
        longest=int(lengths.max()),
        histogram=tuple(np.bincount(bits).tolist()),
    )


def combine(parts: Iterable[Lengths]) -> Lengths:
    parts = list(parts)
    columns = zip_longest(*(part.histogram for part in parts), fillvalue=0)
    return Lengths(
        shortest=min((part.shortest for part in parts), default=0),
        longest=max((part.longest for part in parts), default=0),
        histogram=tuple(map(sum, columns)),
    )
