"""Regrouping documents of any size into batches of one size, which keep the threads busy."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

from toksmith import Tokenizer
from toksmith._documents import BLOCK_SIZE, Document, Utf8Document
from toksmith._kernel import Rest

_MOST_PARTS = 20_000
"""Bounds a batch of tiny documents, whose memory is not in their text."""


class Parts(NamedTuple):
    """A batch: parts of documents, in order.

    A document's ids are those of its parts, each encoded with `add_special=False`, inside the
    tokenizer's `wrapping`.
    """

    texts: list[Any]
    """Each is a str, bytes or a `Rest`, which a tokenizer's batch calls take as a text too."""
    ends: list[bool]
    """Whether each part is the last of its document."""


def batches(tok: Tokenizer, documents: Iterable[Document | Utf8Document]) -> Iterator[Parts]:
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


def _parts(
    tok: Tokenizer, documents: Iterable[Document | Utf8Document]
) -> Iterator[tuple[str | bytes | Rest, bool]]:
    for document in documents:
        if isinstance(document, str | bytes):
            yield document, True
        else:
            for part in tok._parts(cast("Iterator[Any]", document)):  # all str, or all bytes
                yield part, False
            yield "", True
