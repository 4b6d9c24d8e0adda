"""Counting a corpus's words on the encoder's own stages, in flat memory."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec.structs import replace

from toksmith import _kernel, spec
from toksmith._core import Tokenizer, in_batches, inner
from toksmith._documents import Batchable, Document, Utf8Document
from toksmith.spec import ALPHABET, ByteLevel, Spec
from toksmith.training._presets import is_classic
from toksmith.training._splitting import word_splitters

Documents: TypeAlias = Iterable[Document | Utf8Document]

_NO_LIMIT = 2**64 - 1
MOST_UNCUT = 16
"""How many blocks of a stream are held while waiting for a safe cut."""


def counting_steps(source: Spec) -> Spec:
    """The Spec whose words a vocabulary for `source` is learned from. Its model is a stand-in."""
    splitters = word_splitters(source)
    takes_bytes = splitters[-1] == ByteLevel()
    plain = [token for token in source.added_tokens if not token.special]
    return Spec(
        added_tokens=tuple(replace(token, id=256 + i) for i, token in enumerate(plain)),
        normalizers=source.normalizers,
        splitters=splitters,
        model=spec.RankBPE(tuple(ALPHABET)) if takes_bytes else spec.WholeWords(("",), 0),
    )


def with_counts(words: _kernel.WordCounts) -> Iterator[tuple[str, int]]:
    counts = memoryview(words.counts()).cast("Q")
    return zip(map(bytes.decode, words.words()), counts, strict=True)


def new_counter(source: Spec, max_memory: int | None) -> _kernel.WordCounter:
    return _kernel.WordCounter(is_classic(source), min(max_memory or _NO_LIMIT, _NO_LIMIT))


def count_documents(
    source: Spec, documents: Iterable[Batchable], threads: int | None, max_memory: int | None
) -> tuple[_kernel.WordCounts, int]:
    """The words for any tokenizer's model, and how many occurrences `max_memory` has pruned."""
    steps = counting_steps(source)
    tok = Tokenizer(steps)
    counter = new_counter(source, max_memory)
    for texts, _ in in_batches(tok, documents, MOST_UNCUT):
        counter.count(inner(tok).engine, texts, threads)
    spelling = ALPHABET if isinstance(steps.model, spec.RankBPE) else ""
    return counter.finish(list(map(ord, spelling))), counter.pruned()
