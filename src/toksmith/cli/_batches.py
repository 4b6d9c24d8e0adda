"""Regrouping documents of any size into batches of one size, which keep the threads busy."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from toksmith import Tokenizer
from toksmith._documents import BLOCK_SIZE, Document

_MOST_PARTS = 20_000
"""Bounds a batch of tiny documents, whose memory is not in their text."""


class Parts(NamedTuple):
    """A batch: parts of documents, in order.

    A document's ids are those of its parts, each encoded with `add_special=False`, inside the
    tokenizer's `wrapping`.
    """

    texts: list[str]
    ends: list[bool]
    """Whether each part is the last of its document."""


def batches(tok: Tokenizer, documents: Iterable[Document]) -> Iterator[Parts]:
    batch, size = Parts([], []), 0
    for part, is_last in _parts(tok, documents):
        batch.texts.append(part)
        batch.ends.append(is_last)
        size += len(part)
        if size >= BLOCK_SIZE // 2 or len(batch.texts) == _MOST_PARTS:
            yield batch
            batch, size = Parts([], []), 0
    if batch.texts:
        yield batch


def wrapping(tok: Tokenizer, add_special: bool) -> tuple[list[int], list[int]]:
    """The ids before and after each document."""
    return tok._wrapping if add_special else ([], [])


def _parts(tok: Tokenizer, documents: Iterable[Document]) -> Iterator[tuple[str, bool]]:
    for document in documents:
        if isinstance(document, str):
            yield document, True
        else:
            for part in tok._parts(document):
                yield part, False
            yield "", True
