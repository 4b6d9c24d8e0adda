"""Groups bytes into patches, for models with no vocabulary, such as MegaByte and BLT."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from toksmith import _kernel
from toksmith._support import at_least, cached_property, optional_count
from toksmith.errors import ArgumentError, ArgumentTypeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from toksmith._core.results import Numbers


class Patches:
    """Bytes in groups: patch `i` has those from `bounds[i]` up to `bounds[i + 1]`."""

    def __init__(self, values: Numbers, bounds: Numbers, size: int | None, pad_id: int) -> None:
        self.bounds = bounds
        self._values, self._pad_id = values, pad_id
        self._lengths = bounds[1:] - bounds[:-1]
        self._width = size or int(self._lengths.max(initial=0))

    def __len__(self) -> int:
        return len(self._lengths)

    def __repr__(self) -> str:
        return f"<Patches: {len(self):,} of up to {self._width:,} bytes>"

    @cached_property
    def ids(self) -> Numbers:
        """A matrix with a row for each patch, padded to `size`, or else to the longest."""
        return self._matrix(self._values, self.bounds[:-1], self._pad_id)

    @cached_property
    def mask(self) -> Numbers:
        """A matrix with 1 where `ids` has a byte, and 0 where it has padding."""
        return self._matrix(self.bounds[:1] + 1, self.bounds[:0], 0)

    def _matrix(self, values: Numbers, starts: Numbers, pad: int) -> Numbers:
        shape = (len(self), self._width)
        return _kernel.matrix([(values, starts, self._lengths)], *shape, pad, False).reshape(shape)


def patch(
    ids: ArrayLike,
    size: int | None = None,
    *,
    at_spaces: bool = False,
    scores: ArrayLike | None = None,
    threshold: float | None = None,
    pad_id: int = 0,
) -> Patches:
    """Cut a `bytes` object, or the ids that the "bytes" tokenizer gives, into patches.

    - `size`: no patch is longer. By itself, it makes patches of that fixed size.
    - `at_spaces`: a patch ends after each run of ASCII whitespace.
    - `scores`, one a byte from your own model: a patch starts at each that is above `threshold`.
    - `pad_id`: what fills the rows of the result's `ids`.

    >>> toksmith.patch(b"to be", 4).ids.tolist()
    [[116, 111, 32, 98], [101, 0, 0, 0]]
    >>> toksmith.patch(b"to be or", at_spaces=True).bounds.tolist()
    [0, 3, 6, 8]
    """
    import numpy as np

    values = _byte_values(ids)
    size = optional_count("size", size)
    pad_id = at_least(0, "pad_id", pad_id)
    _check_rules(size, at_spaces, scores, threshold)
    starts = np.zeros(len(values), bool)
    starts[:1] = True
    if at_spaces:
        is_space = np.isin(values, list(b" \t\n\v\f\r"))
        starts[1:] |= is_space[:-1] & ~is_space[1:]
    if scores is not None:
        scores = _as_array(scores)
        if scores.shape != values.shape or scores.dtype.kind not in "fiu":
            raise ArgumentError(
                f"scores must be {len(values)} numbers, one a byte, "
                f"not {scores.dtype} of the shape {scores.shape}."
            )
        starts |= scores > threshold
    if size is not None:
        positions = np.arange(len(values))
        starts = (positions - np.maximum.accumulate(positions * starts)) % size == 0
    return Patches(values, np.append(np.flatnonzero(starts), len(values)), size, pad_id)


def _as_array(values: ArrayLike) -> NDArray[Any]:
    import numpy as np

    try:
        return np.asarray(values)
    except ValueError:  # ragged rows, which the caller refuses as it does any other objects
        return np.asarray(values, object)


def _byte_values(ids: ArrayLike) -> Numbers:
    import numpy as np

    values = np.frombuffer(ids, np.uint8) if isinstance(ids, bytes) else _as_array(ids)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise ArgumentTypeError(
            'ids must be bytes or one row of ints, as from toksmith.load("bytes").encode(text).'
        )
    if (wrong := np.flatnonzero((values < 0) | (values > 255))).size:
        raise ArgumentError(
            f"id {values[wrong[0]]} at position {wrong[0]} is no byte; "
            'encode with toksmith.load("bytes").'
        )
    return values.astype(np.int64)


def _check_rules(size: object, at_spaces: bool, scores: object, threshold: object) -> None:
    from numbers import Real

    if size is None and not at_spaces and scores is None:
        raise ArgumentError("say where to cut: pass size, at_spaces=True, or scores and threshold.")
    if (scores is None) != (threshold is None) or not isinstance(threshold, Real | None):
        raise ArgumentError("scores and threshold go together, and threshold is a number.")
