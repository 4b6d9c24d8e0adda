"""`toksmith.extend`."""

import warnings
from collections.abc import Iterable

from toksmith._core import Tokenizer
from toksmith._loading import check_tokenizer
from toksmith._support import Paths, Texts, checked_texts, memory_limit, optional_count
from toksmith.errors import ArgumentError
from toksmith.spec import Characters, unknown_id
from toksmith.training import _options as options
from toksmith.training import _shortfall
from toksmith.training._counting.held_out import HeldOut
from toksmith.training._counting.sources import Weights, count_sources, find_sources
from toksmith.training._counting.word_counts import WordCounts
from toksmith.training._extend import listed as _listed
from toksmith.training._extend.continuing import Wish, learn_more, with_trainers_cuts
from toksmith.training._extend.extension import Comparison, Extension
from toksmith.training._extend.growing import NewPiece, grown
from toksmith.training._learning import check_counts
from toksmith.training._watching import Trace, watching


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
    """Give a tokenizer more ids. Every old id keeps its meaning.

    `new_tokens` is how many pieces to learn from the texts and files, or a list of tokens to add.
    The saving is measured on `held_out`, or else on a twentieth of the corpus that is set aside.
    docs/extending.md describes the rest.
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
        spec, parents = _listed.with_tokens(tok, listed)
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

    spec, more_parents = _listed.with_special_tokens(tok, spec, special)
    result = Tokenizer(spec)
    by_id = dict(enumerate(parents + more_parents, tok.vocab_size))
    return Extension(result, by_id, _compare(tok, result, unseen or [], threads))


def _learn(tok: Tokenizer, counts: WordCounts, wish: Wish) -> list[NewPiece]:
    check_counts(counts)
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
