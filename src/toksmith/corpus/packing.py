"""Packing documents that are in memory. Its `pack` is `toksmith.pack`, not `corpus.pack`."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Batch, Numbers
from toksmith._support import at_least
from toksmith.corpus._pack.plan import Spans, between, checked_rule
from toksmith.corpus._pack.rows import Block, Packed, lay
from toksmith.errors import ArgumentError, ArgumentTypeError


class Documents(NamedTuple):
    """Documents' ids and bounds as in a `Batch`, with a mask that is as long as `ids`."""

    ids: NDArray[Any]
    bounds: Numbers
    mask: NDArray[Any] | None


def pack(
    documents: Batch | Iterable[object],
    length: int,
    method: str = "concatenate",
    *,
    too_long: str | None = None,
    masks: Iterable[object] | None = None,
    eos_id: int | None = None,
    pad_id: int | None = None,
) -> Packed:
    """Fill rows of `length` ids with documents: a `Batch`, lists or arrays of ids, or `Chat`s.

    - `method`: "concatenate" keeps the order. "best-fit" reorders, to need less padding, and cuts
      no document that fits in a row.
    - `too_long`: what becomes of a document longer than a row: "split", "truncate", "drop" or
      "error". Only with "split" does concatenating cut wherever a row ends. That is the default
      for texts. For chats, and other documents with masks, it is "error", so none is ever cut.
    - `masks`: for each document, 1 for each id to learn and 0 for the others. Chats, and a corpus
      of them, bring their assistant masks.
    - `eos_id`: an id to put after each document.
    - `pad_id`: by default `eos_id`, or else 0.

    >>> toksmith.pack([[1, 2], [3, 4, 5]], 4, eos_id=9).input_ids.tolist()
    [[1, 2, 9, 3], [4, 5, 9, 9]]
    >>> packed = toksmith.pack([[1, 2], [3, 4, 5, 6], [7, 8, 9]], 5, "best-fit")
    >>> packed.input_ids.tolist(), packed.waste
    ([[3, 4, 5, 6, 0], [7, 8, 9, 1, 2]], 0.1)
    """
    joined = _join(documents, masks)
    rule = checked_rule(length, method, too_long, joined.mask is not None)
    if eos_id is not None:
        joined = _ended(joined, at_least(0, "eos_id", eos_id))
    pad_id = at_least(0, "pad_id", (eos_id or 0) if pad_id is None else pad_id)
    spans = rule.plan(np.diff(joined.bounds))
    totals = rule.totals(spans, int(joined.bounds[-1]))
    return Packed(partial(_block, joined, spans, rule.length, pad_id), rule.length, totals)


def _block(
    documents: Documents, spans: Spans, length: int, pad_id: int, start: int, stop: int
) -> Block:
    part = between(spans, start * length, stop * length)
    starts, size = documents.bounds[part["document"]], (stop - start) * length
    ids = lay(documents.ids, starts, part, np.full(size, pad_id, np.uint32))
    if documents.mask is None:
        return Block(ids, None, part)
    return Block(ids, lay(documents.mask, starts, part, np.zeros(size, bool)), part)


def _join(documents: Any, masks: Iterable[object] | None) -> Documents:
    if isinstance(documents, Batch):
        start, stop = documents.bounds[[0, -1]]  # it may be a part of another, with the same ids
        joined = Documents(documents.ids[start:stop], documents.bounds - start, None)
    elif hasattr(documents, "_in_memory"):  # a `Corpus`, whose module imports this one
        joined = documents._in_memory()
    else:
        items = _listed("documents", documents)
        if items and hasattr(type(items[0]), "assistant_mask"):
            if len(set(map(type, items))) > 1:
                raise ArgumentTypeError("documents must be all chats, or all lists of ids.")
            masks = [chat.assistant_mask for chat in items] if masks is None else masks
            items = [chat.ids for chat in items]
        ids, bounds = _flat("document", items, 2**32 - 1)
        joined = Documents(ids.astype(np.uint32, copy=False), bounds, None)
    return joined if masks is None else _masked(joined, _listed("masks", masks))


def _masked(documents: Documents, masks: list[Any]) -> Documents:
    mask, bounds = _flat("mask", masks, 1)
    ours, theirs = np.diff(bounds), np.diff(documents.bounds)
    if len(ours) != len(theirs):
        raise ArgumentError(f"{len(theirs):,} documents need as many masks, not {len(ours):,}.")
    if len(wrong := np.flatnonzero(ours != theirs)):
        i = wrong[0]
        raise ArgumentError(f"mask {i} has {ours[i]:,} values, for {theirs[i]:,} ids.")
    return documents._replace(mask=mask != 0)


def _ended(documents: Documents, eos_id: int) -> Documents:
    """Put `eos_id` after each document. It is learned if the id before it is."""
    ids, bounds, mask = documents
    ends = bounds[1:]
    if mask is not None:
        mask = np.insert(mask, ends, np.append(False, mask)[ends])
    ids = np.insert(ids.astype(np.uint32, copy=False), ends, eos_id)
    return Documents(ids, bounds + np.arange(len(bounds)), mask)


def _listed(name: str, items: object) -> list[Any]:
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping):
        raise ArgumentTypeError(
            f"{name} must be a list with a list of ints for each, not {type(items).__name__}."
        )
    return list(items)


def _flat(noun: str, items: list[Any], most: int) -> tuple[NDArray[Any], Numbers]:
    arrays = [_array(noun, i, item) for i, item in enumerate(items)]
    bounds = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    values = np.concatenate([np.zeros(0, np.uint8), *arrays], dtype=np.int64, casting="unsafe")
    if len(wrong := np.flatnonzero((values < 0) | (values > most))):
        raise ArgumentError(
            f"{noun} {np.searchsorted(bounds, wrong[0], 'right') - 1} holds {values[wrong[0]]}, "
            f"which is not from 0 to {most:,}."
        )
    return values, bounds


def _array(noun: str, number: int, item: Any) -> NDArray[Any]:
    try:
        array = np.asarray(item)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.ndim != 1 or (array.dtype.kind not in "iub" and len(array)):
        raise ArgumentTypeError(
            f"{noun} {number} must be one list of ints, and this {type(item).__name__} is not. "
            "Encode texts first, with tok.encode_batch."
        )
    return array
