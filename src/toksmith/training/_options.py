"""A training's options, which are all checked before any text is read."""

import re
import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TypeAlias, cast

from msgspec.structs import replace

from toksmith._documents import find_files
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import (
    PathName,
    as_int,
    as_paths,
    at_least,
    in_order,
    memory_limit,
    one_of,
    optional_count,
)
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import ALPHABET, MAX_ID, Spec, is_byte_level
from toksmith.training._algorithms import Plan, check_room
from toksmith.training._counting.sources import Source, count_sources
from toksmith.training._counting.word_counts import WordCounts, check_same_words, combine
from toksmith.training._presets import DEFAULTS, PRESETS, Algorithm
from toksmith.training._recipes import algorithm_of, pipeline_of, recipe_for
from toksmith.training._splitting import with_pattern, with_single_digits

Counts: TypeAlias = WordCounts | PathName | Iterable[WordCounts | PathName]

SCORES = ("frequency", "likelihood")


def choose_pipeline(
    preset: str | None,
    like: Loadable | None,
    pattern: str | None,
    split_digits: bool,
    fallback: Spec = DEFAULTS["bpe"],
    stacklevel: int = 2,
) -> Spec:
    """Make the pipeline that these options of `train` describe.

    `stacklevel` is what the caller would give a warning of its own.
    """
    if preset is not None and like is not None:
        raise ArgumentError("preset and like both choose the pipeline. Give only one of them.")
    pipeline = fallback if preset is None else PRESETS[one_of("preset", preset, PRESETS)]
    if like is not None:
        pipeline = pipeline_of(as_tokenizer(like))
    splitters = pipeline.splitters
    if pattern is not None:
        _check_pattern(pattern, stacklevel)
        splitters = with_pattern(splitters, pattern)
    if split_digits:
        splitters = with_single_digits(splitters)
    return replace(pipeline, splitters=splitters)


def _check_pattern(pattern: str, stacklevel: int) -> None:
    if not isinstance(pattern, str):
        raise ArgumentTypeError(f"pattern must be a str, not {type(pattern).__name__}.")
    if not pattern:
        raise ArgumentError("pattern is empty. Leave it out to keep the pipeline's own.")
    if repeat := re.search(r"(?<!\\x)\{\d+(,\d+)?\}\+", pattern):  # as in tiktoken's patterns
        warnings.warn(
            f"pattern is in tokenizer.json's dialect, where {repeat[0]} repeats without limit. "
            "For tiktoken's meaning, leave out the +.",
            stacklevel=stacklevel + 2,
        )


def size(name: str, value: object, least: int = 1) -> int:
    number = as_int(name, value)
    if not least <= number <= MAX_ID:
        raise ArgumentError(f"{name} must be from {least} to {MAX_ID:,}, not {number:,}.")
    return number


def least_count(min_frequency: int) -> int:
    return max(at_least(0, "min_frequency", min_frequency), 1)


def token_list(name: str, tokens: Iterable[str] | None) -> list[str]:
    if isinstance(tokens, str | Mapping) or not isinstance(tokens, Iterable | None):
        raise ArgumentTypeError(f"{name} must be a list of str, not {tokens!r}.")
    names = [] if tokens is None else list(in_order(tokens))
    for token in names:
        if not isinstance(token, str) or not token or re.search("[\ud800-\udfff]", token):
            raise ArgumentError(f"each of {name} must be some text, not {token!r}.")
    return list(dict.fromkeys(map(str, names)))  # NumPy has a str of its own


class Setup:
    """A training that is ready to start. The arguments are those of `train`."""

    def __init__(
        self,
        *,
        algorithm: str | None,
        preset: str | None,
        like: Loadable | None,
        pattern: str | None,
        split_digits: bool,
        counts: Counts | None,
        threads: int | None,
        max_memory: float | str | None,
        special_tokens: Iterable[str],
        reserved_tokens: int,
        min_frequency: int,
        max_piece_length: int | None,
        character_coverage: float,
        score: str,
    ) -> None:
        self.threads = optional_count("threads", threads)
        self._budget = memory_limit(max_memory)
        self._given = given = None if counts is None else _sum_of(counts, self._budget)
        chosen = None
        if algorithm is not None:
            chosen = cast("Algorithm", one_of("algorithm", algorithm, DEFAULTS))
        fallback = DEFAULTS[chosen or "bpe"] if given is None else given._pipeline
        self._pipeline = choose_pipeline(
            preset, like, pattern, split_digits, fallback, stacklevel=3
        )
        if given is not None:
            check_same_words(given._pipeline, self._pipeline)
        chosen = chosen or algorithm_of(self._pipeline)
        by_likelihood = one_of("score", score, SCORES) == "likelihood"
        if by_likelihood and chosen not in ("bpe", "wordpiece"):
            raise ArgumentError(f"score ranks merges, and the algorithm {chosen!r} makes none.")
        if not isinstance(character_coverage, int | float) or not 0 < character_coverage <= 1:
            raise ArgumentError(
                f"character_coverage must be above 0 and at most 1, not {character_coverage!r}."
            )
        reserved = range(size("reserved_tokens", reserved_tokens, least=0))
        names = token_list("special_tokens", special_tokens)
        names += [f"<|reserved_{i}|>" for i in reserved]
        self.plan = Plan(
            chosen,
            recipe_for(chosen, self._pipeline, names),
            least_count(min_frequency),
            optional_count("max_piece_length", max_piece_length),
            character_coverage,
            by_likelihood,
        )

    def checked_size(self, vocab_size: object) -> int:
        checked = size("vocab_size", vocab_size)
        if is_byte_level(self._pipeline):  # any other alphabet depends on the corpus
            check_room(self.plan.recipe, checked, len(ALPHABET))
        return checked

    def count(self, found: list[Source]) -> WordCounts:
        """Count the words of the sources, and add any counts that were given."""
        if self._given is not None and not found:
            return self._given
        new = count_sources(self._pipeline, found, self.threads, self._budget)
        return new if self._given is None else combine([(self._given, 1), (new, 1)], self._budget)


def _sum_of(counts: Counts, max_memory: int | None) -> WordCounts | None:
    """Add up counts and files of counts. A folder stands for the files in it."""
    items = list(in_order(counts))
    given = [item for item in items if isinstance(item, WordCounts)]
    files = find_files(as_paths("counts", [i for i in items if not isinstance(i, WordCounts)]))
    parts = chain(given, (WordCounts.load(file.path) for file in files))
    if not items or (len(given) + len(files) == 1 and max_memory is None):
        return next(parts, None)
    return combine(((part, 1) for part in parts), max_memory)
