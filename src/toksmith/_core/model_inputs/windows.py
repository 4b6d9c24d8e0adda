"""Picks the ids that each row gets, by the rules of Hugging Face's tokenizers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from toksmith._core.model_inputs.options import Truncating
from toksmith._core.results import Numbers
from toksmith.errors import ArgumentError


class Window(NamedTuple):
    """The stretch of one side's ids that each row gets."""

    starts: Numbers
    lengths: Numbers


def kept_lengths(lengths: Sequence[Numbers], room: int, strategy: str) -> list[Numbers]:
    """Work out how many ids each side keeps, so that together they have at most `room`."""
    if strategy == "longest_first" and len(lengths) == 2:
        # The shorter side keeps up to half. The longer gets the rest, and in a tie the second does.
        first, second = lengths
        shorter = np.minimum(np.minimum(first, second), room // 2)
        longer = np.minimum(np.maximum(first, second), room - shorter)
        return [
            np.where(first > second, longer, shorter),
            np.where(first > second, shorter, longer),
        ]

    side = int(strategy == "only_second")
    excess = np.maximum(sum(lengths[1:], lengths[0]) - room, 0)
    if not excess.any():
        return list(lengths)
    if side >= len(lengths):
        raise ArgumentError('truncation="only_second" needs pairs.')
    kept = [length - excess * (i == side) for i, length in enumerate(lengths)]
    if room > 0 and (emptied := np.flatnonzero((excess > 0) & (kept[side] <= 0))).size:
        raise ArgumentError(  # transformers' zero-shot pipeline looks for "too short"
            f"in pair {emptied[0]}, the text that truncation={strategy!r} cuts is too short: the "
            'other fills the row by itself. Raise max_length, or use truncation="longest_first".'
        )
    return kept if room > 0 else [length * 0 for length in lengths]


def rows(
    lengths: Sequence[Numbers], kept: Sequence[Numbers], how: Truncating | None
) -> tuple[Numbers, list[Window]]:
    """Return the input that each row comes from, and each side's window within that input's ids."""
    inputs = np.arange(len(lengths[0]))
    numbers = [np.zeros_like(inputs) for _ in lengths]
    stride = 0
    if how and how.overflow:
        stride = how.stride
        counts = [_count_windows(*side, stride) for side in zip(lengths, kept, strict=True)]
        inputs, numbers = _combine(counts)

    windows = []
    for length, size, number in zip(lengths, kept, numbers, strict=True):
        length, size = length[inputs], size[inputs]
        start = number * (size - stride)
        size = np.minimum(size, length - start)
        windows.append(Window(length - start - size if how and how.left else start, size))
    return inputs, windows


def _count_windows(lengths: Numbers, sizes: Numbers, stride: int) -> Numbers:
    if (stuck := np.flatnonzero((sizes < lengths) & (sizes <= stride))).size:
        raise ArgumentError(
            f"input {stuck[0]} gets windows of {sizes[stuck[0]]} ids, which a stride of {stride} "
            "would never move on. Lower stride, or raise max_length."
        )
    counts: Numbers = 1 - (sizes - lengths) // np.maximum(sizes - stride, 1)
    return counts


def _combine(counts: Sequence[Numbers]) -> tuple[Numbers, list[Numbers]]:
    """Pair every window of one side with every window of the other."""
    totals = np.prod(counts, axis=0)
    inputs = np.repeat(np.arange(len(totals)), totals)
    place = np.arange(len(inputs)) - (np.cumsum(totals) - totals)[inputs]
    if len(counts) == 1:
        return inputs, [place]
    # The first window goes with its partner's first, and with the others only at the end.
    second = counts[1][inputs]
    order = np.where(place == 0, 0, place + second - 1)
    order = np.where(order >= totals[inputs], order - totals[inputs] + 1, order)
    return inputs, [order // second, order % second]
