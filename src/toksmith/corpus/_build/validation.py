"""Which documents are held out for validation.

A hash of the text decides. So a document goes to the same side whatever the tokenizer, the file or
its place there, and its copies all go with it.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from toksmith._documents import Batchable
from toksmith.corpus._layouts.base import Block

_HASHED = 1 << 16
"""The bytes of a text that count. A long one's side must be known before it is all read."""


class Validation:
    """Notes each document's side as it is read, and later divides the blocks of their ids."""

    def __init__(self, share: float) -> None:
        self._limit = int(share * 2**64)
        self._held_out: deque[bool] = deque()

    def note(self, text: str | bytes) -> None:
        data = text[:_HASHED].encode(errors="surrogatepass") if isinstance(text, str) else text
        self._held_out.append(xxhash.xxh3_64_intdigest(data[:_HASHED]) < self._limit)

    def watch(self, documents: Iterable[Batchable]) -> Iterator[Batchable]:
        """Yield the same documents, and note the side of each."""
        for document in documents:
            if isinstance(document, Iterator):
                yield self._watch_stream(document)
                continue
            for text in [document] if isinstance(document, str | bytes) else document:
                self.note(text)
            yield document

    def _watch_stream(self, blocks: Iterator[Any]) -> Iterator[Any]:
        start = next(blocks, "")
        while len(start) < _HASHED and (block := next(blocks, None)):
            start += block
        self.note(start)
        return chain([start], blocks)

    def divide(self, block: Block) -> tuple[Block, Block]:
        """Divide the next block into the ids for training and those for validation."""
        ended = [self._held_out.popleft() for _ in block.ends]
        unfinished = bool(self._held_out) and self._held_out[0]
        held_out = np.array([*ended, unfinished])
        return _select(block, ~held_out), _select(block, held_out)


def _select(block: Block, wanted: NDArray[np.bool_]) -> Block:
    """Keep some of a block's documents.

    `wanted` has an entry for each document that ends in the block, and one for the rest.
    """
    if wanted.all():
        return block
    sizes = np.diff(block.ends, prepend=0, append=len(block.ids))
    return block.take(np.repeat(wanted, sizes), np.cumsum(sizes[:-1][wanted[:-1]]))
