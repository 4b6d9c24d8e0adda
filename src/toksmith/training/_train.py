"""`toksmith.train` and `toksmith.count_words`."""

from collections.abc import Iterable

from toksmith._loading import Loadable
from toksmith._support import Paths, Texts, memory_limit, optional_count, stage_bars
from toksmith.errors import ArgumentError
from toksmith.training._counting.sources import Weights, count_sources, find_sources
from toksmith.training._counting.word_counts import WordCounts
from toksmith.training._learning import TrainedTokenizer, learn
from toksmith.training._options import choose_pipeline
from toksmith.training._setup import Counts, Setup
from toksmith.training._watching import Trace, watching


def train(
    texts: Texts | None = None,
    files: Paths | None = None,
    algorithm: str | None = None,
    vocab_size: int = 32_000,
    preset: str | None = None,
    threads: int | None = None,
    *,
    like: Loadable | None = None,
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
    max_memory: float | str | None = None,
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
    setup = Setup(
        algorithm=algorithm,
        preset=preset,
        like=like,
        pattern=pattern,
        split_digits=split_digits,
        counts=counts,
        threads=threads,
        max_memory=max_memory,
        special_tokens=special_tokens,
        reserved_tokens=reserved_tokens,
        min_frequency=min_frequency,
        max_piece_length=max_piece_length,
        character_coverage=character_coverage,
        score=score,
    )
    size = setup.checked_size(vocab_size)
    with watching(progress, trace) as watcher:
        found = find_sources(
            texts, files, weights, field=field, encoding=encoding, progress=watcher.progress
        )
        return learn(setup.count(found), setup.plan, size, setup.threads, watcher)


def count_words(
    texts: Texts | None = None,
    files: Paths | None = None,
    *,
    preset: str | None = None,
    like: Loadable | None = None,
    split_digits: bool = False,
    pattern: str | None = None,
    weights: Weights | None = None,
    max_memory: float | str | None = None,
    threads: int | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
) -> WordCounts:
    """The first half of `train`, whose arguments these are. The counts remember their pipeline."""
    threads, budget = optional_count("threads", threads), memory_limit(max_memory)
    pipeline = choose_pipeline(preset, like, pattern, split_digits)
    with stage_bars(progress) as show:
        found = find_sources(texts, files, weights, field=field, encoding=encoding, progress=show)
        return count_sources(pipeline, found, threads, budget)
