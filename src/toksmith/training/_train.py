"""`toksmith.train` and `toksmith.count_words`."""

from collections.abc import Iterable
from itertools import chain
from typing import TypeAlias

from toksmith._alphabet import ALPHABET
from toksmith._documents import find_files
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.training import _options as options
from toksmith.training._corpus import (
    PathName,
    Paths,
    Texts,
    Weights,
    as_paths,
    count_sources,
    sources,
)
from toksmith.training._job import check_room
from toksmith.training._learning import TrainedTokenizer, learn
from toksmith.training._options import Like
from toksmith.training._presets import is_byte_level
from toksmith.training._watching import Trace, watching
from toksmith.training._word_counts import WordCounts, check_same_words, combine

Counts: TypeAlias = WordCounts | PathName | Iterable[WordCounts | PathName]


def train(
    texts: Texts | None = None,
    files: Paths | None = None,
    algorithm: str | None = None,
    vocab_size: int = 32_000,
    preset: str | None = None,
    threads: int | None = None,
    *,
    like: Like | None = None,
    counts: Counts | None = None,
    special_tokens: Iterable[str] = (),
    reserved_tokens: int = 0,
    min_frequency: int = 1,
    max_piece_length: int | None = None,
    character_coverage: float = 1.0,
    score: str = "frequency",
    split_digits: bool = False,
    pattern: str | None = None,
    weights: Weights | None = None,
    max_memory: int | str | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
    trace: Trace | None = None,
) -> TrainedTokenizer:
    """Learn a vocabulary from texts, files or word counts. The same input gives the same result.

    `algorithm` is "bpe", "wordpiece", "unigram", "word" or "char". By default it is the one that
    goes with `preset` or `like`, and otherwise "bpe". docs/training.md describes the options.
    """
    if texts is None and files is None and counts is None:
        raise ArgumentError("there is nothing to learn from. Give texts, files or counts.")
    if trace is not None and not callable(trace):
        raise ArgumentTypeError(f"trace must be a function, such as print, not {trace!r}.")
    vocab_size = options.size("vocab_size", vocab_size)
    threads, budget = options.optional("threads", threads), options.memory(max_memory)
    counted = sum_of(counts, budget)
    fallback = options.default_pipeline(algorithm) if counted is None else counted._pipeline
    pipeline = options.choose_pipeline(fallback, preset, like, pattern, split_digits)
    plan = options.make_plan(
        pipeline,
        algorithm,
        special_tokens=special_tokens,
        reserved_tokens=reserved_tokens,
        min_frequency=min_frequency,
        max_piece_length=max_piece_length,
        character_coverage=character_coverage,
        score=score,
    )
    if is_byte_level(pipeline):  # its alphabet is known before the corpus is read
        check_room(plan.recipe, vocab_size, len(ALPHABET))
    if counted is not None:
        check_same_words(counted._pipeline, pipeline)
    with watching(progress, trace) as watcher:
        found = sources(
            texts, files, weights, field=field, encoding=encoding, progress=watcher.progress
        )
        if found or counted is None:
            new = count_sources(pipeline, found, threads, budget)
            counted = new if counted is None else combine([(counted, 1), (new, 1)], budget)
        return learn(counted, plan, vocab_size, threads, watcher)


def count_words(
    texts: Texts | None = None,
    files: Paths | None = None,
    *,
    preset: str | None = None,
    like: Like | None = None,
    split_digits: bool = False,
    pattern: str | None = None,
    weights: Weights | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
) -> WordCounts:
    """The first half of `train`, whose arguments these are. The counts remember their pipeline."""
    threads, budget = options.optional("threads", threads), options.memory(max_memory)
    fallback = options.default_pipeline(None)
    pipeline = options.choose_pipeline(fallback, preset, like, pattern, split_digits)
    with watching(progress) as watcher:
        found = sources(
            texts, files, weights, field=field, encoding=encoding, progress=watcher.progress
        )
        return count_sources(pipeline, found, threads, budget)


def sum_of(counts: Counts | None, max_memory: int | None) -> WordCounts | None:
    """Counts and files of counts, added up. A folder stands for the files in it."""
    if counts is None:
        return None
    items = (
        list(counts) if isinstance(counts, Iterable) and not isinstance(counts, str) else [counts]
    )
    given = [item for item in items if isinstance(item, WordCounts)]
    files = find_files(as_paths("counts", [i for i in items if not isinstance(i, WordCounts)]))
    parts = chain(given, (WordCounts.load(file.path) for file in files))
    if not items or (len(given) + len(files) == 1 and max_memory is None):
        return next(parts, None)
    return combine(((part, 1) for part in parts), max_memory)
