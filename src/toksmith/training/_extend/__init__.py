"""Extending a vocabulary with learned or listed tokens, while every old id keeps its meaning."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toksmith._core import Tokenizer
from toksmith._loading import check_tokenizer
from toksmith._support import Paths, Texts, checked_texts, memory_limit, optional_count
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import Characters, unknown_id
from toksmith.training import _options as options
from toksmith.training import _shortfall
from toksmith.training._algorithms import Trace, watching
from toksmith.training._counting.sources import HeldOut, Weights, count_sources, find_sources
from toksmith.training._counting.word_counts import WordCounts
from toksmith.training._extend.continuing import Wish, learn_more, with_trainers_cuts
from toksmith.training._extend.growing import NewPiece, grown
from toksmith.training._extend.listed import with_special_tokens, with_tokens


class Comparison(NamedTuple):
    """How many tokens some text has, by the old tokenizer and by the new."""

    before: int
    after: int
    unknown_before: int
    """The unknown tokens. One may stand for a whole sentence, so mending them can cost tokens."""
    unknown_after: int


@dataclass(frozen=True)
class Extension:
    """A tokenizer with more ids, and how those relate to the old ones."""

    tokenizer: Tokenizer
    parents: dict[int, list[int]] = field(repr=False)
    """For each new id, the old ids that it replaces. There are none for text that was dropped."""
    held_out: Comparison | None
    """The counts of tokens in text that it didn't learn from, if there was any."""

    @property
    def saving(self) -> float | None:
        """The share of the held-out text's tokens that it saves."""
        return None if self.held_out is None else 1 - self.held_out.after / self.held_out.before

    def embeddings(self, old: Any) -> Any:
        """Copy an embedding matrix, and start each new id's row at the mean of its parents'.

        `old` is a NumPy array or a PyTorch tensor of floats, with a row for each old id. Rows past
        those, which only pad it, are used first. An id with no parent gets the mean of all rows.
        """
        if not getattr(old, "shape", None) or "float" not in str(old.dtype):
            raise ArgumentTypeError(
                "embeddings takes an array or a tensor of floats, with a row for each id, "
                f"not {type(old).__name__}{f' of {old.dtype}' if hasattr(old, 'dtype') else ''}."
            )
        size = self.tokenizer.vocab_size
        old_size = size - len(self.parents)
        if len(old) < old_size:
            raise ArgumentError(
                f"the matrix has {len(old):,} rows, and the old tokenizer has {old_size:,} ids. "
                "Give that model's own matrix, with a row for each id."
            )
        new = old[[*range(len(old)), *[0] * (size - len(old))]]
        for new_id, parents in self.parents.items():
            new[new_id] = old[parents or slice(old_size)].mean(0)
        return new


def extend(
    tok: Tokenizer,
    texts: Texts | None = None,
    files: Paths | None = None,
    new_tokens: int | Iterable[str] = (),
    *,
    special_tokens: Iterable[str] = (),
    held_out: Texts | None = None,
    min_frequency: int = 1,
    max_piece_length: int | None = None,
    weights: Weights | None = None,
    max_memory: float | str | None = None,
    threads: int | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
    trace: Trace | None = None,
) -> Extension:
    """Give a tokenizer more ids. Every old id keeps its meaning, and `tok` is left as it is.

    With a number, `new_tokens` is how many pieces to learn from `texts` or `files`, which are read
    as for `train`. The result has the new tokenizer, and the old ids that each new id replaces.

    >>> gpt2 = toksmith.load("gpt2")
    >>> extension = toksmith.extend(gpt2, ["acute myocarditis"] * 40, new_tokens=3)
    >>> extension.tokenizer.tokenize("no myocarditis").pieces
    ['no', 'Ġmyocarditis']

    Its `saving` is measured on `held_out`, or else on a twentieth of the corpus that is set aside.
    With a list, those tokens are added, and no corpus is needed. `special_tokens` get the last ids.

    >>> extension = toksmith.extend(gpt2, new_tokens=["mañana"], special_tokens=["<|tool|>"])
    >>> extension.tokenizer.encode("mañana<|tool|>", parse_special=True)
    [50257, 50258]

    docs/extending.md describes the other options.
    """
    check_tokenizer(tok)
    special = options.token_list("special_tokens", special_tokens)
    threads, budget = optional_count("threads", threads), memory_limit(max_memory)
    least = options.least_count(min_frequency)
    longest = optional_count("max_piece_length", max_piece_length)
    has_corpus = texts is not None or files is not None
    unseen = None if held_out is None else list(checked_texts("held_out", held_out))

    if isinstance(new_tokens, Iterable | None):
        listed = options.token_list("new_tokens", new_tokens)
        if has_corpus or not (listed or special):
            raise ArgumentError(
                "give texts or files and a number of pieces to learn, such as new_tokens=1000; or "
                "give no corpus and a list, as new_tokens or special_tokens."
            )
        spec, parents = with_tokens(tok, listed)
    else:
        size = options.size("new_tokens", new_tokens)
        if not has_corpus:
            raise ArgumentError("there is nothing to learn from. Give texts or files.")
        with watching(progress, trace) as watcher:
            found = find_sources(
                texts, files, weights, field=field, encoding=encoding, progress=watcher.progress
            )
            if unseen is None:
                aside = HeldOut()
                unseen, found = aside.texts, aside.rest_of(found)
            counts = count_sources(with_trainers_cuts(tok.spec), found, threads, budget)
            pieces = _learn(tok, counts, Wish(size, least, longest, threads, watcher))
        spec, parents = grown(tok.spec, pieces), [piece.parents for piece in pieces]

    spec, more_parents = with_special_tokens(tok, spec, special)
    result = Tokenizer(spec)
    by_id = dict(enumerate(parents + more_parents, tok.vocab_size))
    return Extension(result, by_id, _compare(tok, result, unseen or [], threads))


def _learn(tok: Tokenizer, counts: WordCounts, wish: Wish) -> list[NewPiece]:
    _shortfall.check_counts(counts)
    pieces = learn_more(tok.spec, counts._words, wish)
    if len(pieces) < wish.size:
        advice = _shortfall.advice(
            counts, least=wish.min_count, longest=wish.max_length, is_extension=True
        )
        if isinstance(tok.spec.model, Characters):
            advice = "Its pieces are single characters. List longer ones as new_tokens (--token)."
        warnings.warn(
            f"the corpus has only {len(pieces):,} of the {wish.size:,} new pieces asked for. "
            f"{advice}",
            stacklevel=3,
        )
    return pieces


def _compare(
    old: Tokenizer, new: Tokenizer, texts: list[str | bytes], threads: int | None
) -> Comparison | None:
    if not texts:
        return None
    before, after = (tok.encode_batch(texts, threads, add_special=False).ids for tok in (old, new))
    unknown = unknown_id(old.spec.model)
    unknowns = (0 if unknown is None else int((ids == unknown).sum()) for ids in (before, after))
    return Comparison(len(before), len(after), *unknowns) if len(before) else None
