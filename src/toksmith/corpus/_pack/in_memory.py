"""`toksmith.pack`"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Batch, Numbers
from toksmith._support import at_least
from toksmith.corpus._pack.plan import Segments, between, checked_rule
from toksmith.corpus._pack.rows import Block, Packed, lay
from toksmith.errors import ArgumentError, ArgumentTypeError


class Documents(NamedTuple):
    """As in a `Batch`, with a mask that is as long as `ids`."""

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
    """
    joined = _join(documents, masks)
    rule = checked_rule(length, method, too_long, joined.mask is not None)
    if eos_id is not None:
        joined = _ended(joined, at_least(0, "eos_id", eos_id))
    pad_id = at_least(0, "pad_id", (eos_id or 0) if pad_id is None else pad_id)
    segments = rule.plan(np.diff(joined.bounds))
    totals = rule.totals(segments, int(joined.bounds[-1]))
    return Packed(partial(_block, joined, segments, rule.length, pad_id), rule.length, totals)


def _block(
    documents: Documents, segments: Segments, length: int, pad_id: int, start: int, stop: int
) -> Block:
    part = between(segments, start * length, stop * length)
    starts, size = documents.bounds[part["document"]], (stop - start) * length
    ids = lay(documents.ids, starts, part, np.full(size, pad_id, np.uint32))
    if documents.mask is None:
        return Block(ids, None, part)
    return Block(ids, lay(documents.mask, starts, part, np.zeros(size, bool)), part)


def _join(documents: Any, masks: Iterable[object] | None) -> Documents:
    if isinstance(documents, Batch):
        start, stop = documents.bounds[[0, -1]]  # it may be a part of another, with the same ids
        joined = Documents(documents.ids[start:stop], documents.bounds - start, None)
    elif hasattr(documents, "_in_memory"):  # a corpus, which is of a higher layer
        joined = documents._in_memory()
    else:
        rows = _listed("documents", documents)
        if rows and hasattr(type(rows[0]), "assistant_mask"):
            if len(set(map(type, rows))) > 1:
                raise ArgumentTypeError("documents must be all chats, or all lists of ids.")
            masks = [chat.assistant_mask for chat in rows] if masks is None else masks
            rows = [chat.ids for chat in rows]
        ids, bounds = _flat("document", rows, 2**32 - 1)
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
    """The end is learned if the id before it is."""
    ids, bounds, mask = documents
    ends = bounds[1:]
    if mask is not None:
        mask = np.insert(mask, ends, np.append(False, mask)[ends])
    ids = np.insert(ids.astype(np.uint32, copy=False), ends, eos_id)
    return Documents(ids, bounds + np.arange(len(bounds)), mask)


def _listed(name: str, rows: object) -> list[Any]:
    if not isinstance(rows, Iterable) or isinstance(rows, str | bytes | Mapping):
        raise ArgumentTypeError(
            f"{name} must be a list with a list of ints for each, not {type(rows).__name__}."
        )
    return list(rows)


def _flat(noun: str, rows: list[Any], most: int) -> tuple[NDArray[Any], Numbers]:
    arrays = [_row(noun, i, row) for i, row in enumerate(rows)]
    bounds = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    values = np.concatenate([np.zeros(0, np.uint8), *arrays], dtype=np.int64, casting="unsafe")
    if len(wrong := np.flatnonzero((values < 0) | (values > most))):
        raise ArgumentError(
            f"{noun} {np.searchsorted(bounds, wrong[0], 'right') - 1} holds {values[wrong[0]]}, "
            f"which is not from 0 to {most:,}."
        )
    return values, bounds


def _row(noun: str, number: int, row: Any) -> NDArray[Any]:
    try:
        array = np.asarray(row)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.ndim != 1 or (array.dtype.kind not in "iub" and len(array)):
        raise ArgumentTypeError(
            f"{noun} {number} must be one list of ints, and this {type(row).__name__} is not. "
            "Encode texts first, with tok.encode_batch."
        )
    return array
