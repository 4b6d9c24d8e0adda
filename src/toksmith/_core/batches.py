"""Regrouping documents of any size into batches of one size, which keep the threads busy."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from toksmith._core.tokenizer import Tokenizer, inner
from toksmith._documents import BLOCK_SIZE, Batchable, Document, Utf8Document
from toksmith._kernel import Column, Part

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MOST_PARTS = 20_000
"""Bounds a batch of tiny documents, whose memory is not in their text."""


class Parts(NamedTuple):
    """A batch: parts of documents, in order.

    A document's ids are those of its parts, each encoded with `add_special=False`, inside the
    tokenizer's `wrapping`.
    """

    texts: Any
    """What a tokenizer's batch calls take: a sequence in which each is a str, bytes or a `Part`."""
    ends: list[bool]
    """Whether each part is the last of its document."""


def in_batches(
    tok: Tokenizer, documents: Iterable[Batchable], most_uncut: int | None = None
) -> Iterator[Parts]:
    """Group documents into batches, cutting long ones at safe cuts.

    The boundaries depend only on the documents, because training prunes at each one and must be
    repeatable. `most_uncut` is as for `Inner.parts`.
    """
    batch, size = Parts([], []), 0
    for document in documents:
        if isinstance(document, Column):  # the reader has made it a batch already
            if batch.ends:
                yield batch
                batch, size = Parts([], []), 0
            yield Parts(document, [True] * len(document))
            continue
        for part, is_last in _parts(tok, document, most_uncut):
            batch.texts.append(part)
            batch.ends.append(is_last)
            size += len(part)
            if size >= BLOCK_SIZE // 2 or len(batch.ends) == _MOST_PARTS:
                yield batch
                batch, size = Parts([], []), 0
    if batch.ends:
        yield batch


def count_ids(
    tok: Tokenizer,
    documents: Iterable[Batchable],
    threads: int | None,
    most_uncut: int | None = None,
) -> "NDArray[np.int64]":
    """Count how often the documents yield each id."""
    import numpy as np

    counts = np.zeros(tok.vocab_size, np.int64)
    for texts, _ in in_batches(tok, documents, most_uncut):
        ids = tok.encode_batch(texts, threads, add_special=False).ids
        counts += np.bincount(ids, minlength=tok.vocab_size)
    return counts


def wrapping(tok: Tokenizer, add_special: bool) -> tuple[list[int], list[int]]:
    """Return the ids that go before and after each document."""
    return inner(tok).wrapping if add_special else ([], [])


def _parts(
    tok: Tokenizer, document: Document | Utf8Document, most_uncut: int | None
) -> Iterator[tuple[str | bytes | Part, bool]]:
    if isinstance(document, str | bytes):
        yield document, True
        return
    parts = inner(tok).parts(cast("Iterator[Any]", document), most_uncut)  # all str, or all bytes
    part = next(parts, "")
    for following in parts:
        yield part, False
        part = following
    yield part, True
