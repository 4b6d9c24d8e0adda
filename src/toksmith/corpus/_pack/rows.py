"""Packed rows, as a model takes them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Numbers
from toksmith._support import as_index, cached_property
from toksmith.corpus._pack.plan import Spans, Totals
from toksmith.errors import ArgumentError

_IGNORED = -100
"""The label that PyTorch's cross entropy leaves out."""


class Block(NamedTuple):
    """Some rows, laid end to end. All else about them follows from this."""

    ids: NDArray[Any]
    mask: NDArray[Any] | None
    spans: Spans


class Row(dict[str, Any]):
    """A row's arrays. The batch that PyTorch's DataLoader makes of rows is a `Row` of tensors.

    Such a batch also holds what transformers needs to keep the documents apart, so that
    `model(**batch)` is right. A model looks for their starts in `position_ids` only if it has no
    cache, and FlashAttention has to be given them. These values belong to a whole batch, so a
    single row can't bring them: the loader would stack them.
    """

    def update(self, *others: Any, **values: Any) -> None:
        """Update as a dict does, and add the batch's own values once the loader has put tensors in.

        The loader copies a batch's first row, and then calls this.
        """
        super().update(*others, **values)
        positions: Any = self.get("position_ids")
        if not hasattr(positions, "new_tensor") or positions.ndim != 2 or "use_cache" in self:
            return
        starts = (positions.flatten() == 0).nonzero().flatten().tolist()
        # All are tensors, since loops move every value of a batch to their device.
        self["use_cache"] = positions.new_tensor(0).bool()
        for side in "qk":
            self[f"cu_seq_lens_{side}"] = positions.new_tensor([*starts, positions.numel()]).int()
            self[f"max_length_{side}"] = positions.max() + 1


class Packed:
    """Rows of one length. `packed[i]` and `packed[a:b]` give dicts of arrays, built when asked for.

    Each key is also an attribute, which has the matrix of all the rows.
    """

    def __init__(self, source: Callable[[int, int], Block], length: int, totals: Totals) -> None:
        self._source = source
        self._rows = totals.rows
        self.length = length
        self.tokens = totals.tokens
        """How many of the rows' ids are the documents'."""
        self.padding = totals.rows * length - totals.tokens
        self.waste = self.padding / max(totals.rows * length, 1)
        """The share of the rows that is padding, from 0 to 1."""
        self.split_documents = totals.split_documents
        """How many documents lie in more than one row."""
        self.dropped_tokens = totals.dropped_tokens
        """How many ids were left out, by truncating or dropping what was too long."""

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, index: SupportsIndex | slice) -> dict[str, NDArray[Any]]:
        ids, mask, spans = self._block(index)
        cuts = _cuts(spans, len(ids))
        sizes = np.diff(cuts)
        owners = np.full(len(sizes), -1, np.int64)
        owners[np.searchsorted(cuts, spans["place"])] = spans["document"]
        document_ids = np.repeat(owners, sizes)
        position_ids = np.arange(len(ids), dtype=np.int64) - np.repeat(cuts[:-1], sizes)
        # Nothing before a span's first id is its own, so there is nothing to predict it from.
        loss_mask = (document_ids >= 0) & (position_ids > 0)
        if mask is not None:
            loss_mask &= mask != 0
        input_ids = ids.astype(np.int64)
        arrays = {
            "input_ids": input_ids,
            "position_ids": position_ids,
            "document_ids": document_ids,
            "loss_mask": loss_mask,
            "labels": np.where(loss_mask, input_ids, _IGNORED),
        }
        shape = (-1, self.length) if isinstance(index, slice) else (self.length,)
        return Row({name: array.reshape(shape) for name, array in arrays.items()})

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        return map(self.__getitem__, range(len(self)))

    def examples(self) -> Iterator[dict[str, Numbers]]:
        """Yield each row as TRL's trainers take it, for `datasets.Dataset.from_generator`.

        That is its `input_ids` and `labels` with no padding, and its documents' `seq_lengths`.
        """
        for row in self:
            size = np.count_nonzero(row["document_ids"] >= 0)
            starts = np.flatnonzero(row["position_ids"][:size] == 0)
            yield {
                "input_ids": row["input_ids"][:size],
                "labels": row["labels"][:size],
                "seq_lengths": np.diff(starts, append=size),
            }

    def boundaries(self, index: SupportsIndex | slice) -> NDArray[np.int32]:
        """Give where each document or padding starts in these rows, end to end, and then their end.

        That is what FlashAttention calls `cu_seqlens`.
        """
        ids, _, spans = self._block(index)
        if len(ids) >= 2**31:
            raise ArgumentError("boundaries are 32-bit, so ask for fewer rows at a time.")
        return _cuts(spans, len(ids)).astype(np.int32)

    def _block(self, index: SupportsIndex | slice) -> Block:
        if not isinstance(index, slice):
            row = as_index("row", index, len(self))
            return self._source(row, row + 1)
        start, stop, step = index.indices(len(self))
        if step != 1:
            raise ArgumentError(f"a slice of rows can't have the step {step}; take them singly.")
        return self._source(start, max(start, stop))

    @cached_property
    def _matrices(self) -> dict[str, NDArray[Any]]:
        return self[:]

    @property
    def input_ids(self) -> Numbers:
        """The rows' ids, padded on the right."""
        return self._matrices["input_ids"]

    @property
    def position_ids(self) -> Numbers:
        """The positions, which restart from 0 at each row, each document and the padding."""
        return self._matrices["position_ids"]

    @property
    def document_ids(self) -> Numbers:
        """The number of each id's document, or -1 for padding."""
        return self._matrices["document_ids"]

    @property
    def loss_mask(self) -> NDArray[np.bool_]:
        """Whether each id is to be predicted from those before it."""
        return self._matrices["loss_mask"]

    @property
    def labels(self) -> Numbers:
        """The ids, with -100 outside the loss mask. They are not shifted, as in transformers."""
        return self._matrices["labels"]

    def __repr__(self) -> str:
        return (
            f"<Packed: {len(self):,} rows of {self.length:,}, {self.waste:.2%} padding, "
            f"{self.split_documents:,} documents split, {self.dropped_tokens:,} ids dropped>"
        )


def lay(values: NDArray[Any], starts: Numbers, spans: Spans, out: NDArray[Any]) -> NDArray[Any]:
    """Copy the spans into `out`. `starts` says where in `values` the document of each begins."""
    columns = spans["place"], starts + spans["offset"], spans["size"]
    for place, start, size in zip(*(column.tolist() for column in columns), strict=True):
        out[place : place + size] = values[start : start + size]
    return out


def _cuts(spans: Spans, size: int) -> Numbers:
    """Find where each span and each padding starts.

    Each row starts with a span, so padding never runs on into the next.
    """
    places = spans["place"]
    edges = np.append(np.stack([places, places + spans["size"]], axis=1), size)
    return edges[np.diff(edges, prepend=-1) > 0]
