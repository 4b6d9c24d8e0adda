"""A training that is ready to start: all its options are checked before any text is read."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, TypeAlias

from toksmith._documents import find_files
from toksmith._loading import Loadable
from toksmith._support import (
    PathName,
    as_paths,
    in_order,
    memory_limit,
    one_of,
    optional_count,
)
from toksmith.spec import ALPHABET, is_byte_level
from toksmith.training import _options as options
from toksmith.training._algorithms.job import check_room
from toksmith.training._counting.sources import Source, count_sources
from toksmith.training._counting.word_counts import WordCounts, check_same_words, combine
from toksmith.training._presets import DEFAULTS

Counts: TypeAlias = WordCounts | PathName | Iterable[WordCounts | PathName]


class Setup:
    """The arguments are those of `train`. `learning` is what `make_plan` takes."""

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
        **learning: Any,
    ) -> None:
        self.threads = optional_count("threads", threads)
        self._budget = memory_limit(max_memory)
        self._given = given = None if counts is None else _sum_of(counts, self._budget)
        usual = DEFAULTS["bpe" if algorithm is None else one_of("algorithm", algorithm, DEFAULTS)]
        fallback = usual if given is None else given._pipeline
        self._pipeline = options.choose_pipeline(
            preset, like, pattern, split_digits, fallback, stacklevel=3
        )
        if given is not None:
            check_same_words(given._pipeline, self._pipeline)
        self.plan = options.make_plan(self._pipeline, algorithm, **learning)

    def checked_size(self, vocab_size: object) -> int:
        size = options.size("vocab_size", vocab_size)
        if is_byte_level(self._pipeline):  # any other alphabet depends on the corpus
            check_room(self.plan.recipe, size, len(ALPHABET))
        return size

    def count(self, found: list[Source]) -> WordCounts:
        """The words of the sources, with the counts that were given."""
        if self._given is None:
            return count_sources(self._pipeline, found, self.threads, self._budget)
        if not found:
            return self._given
        new = count_sources(self._pipeline, found, self.threads, self._budget)
        return combine([(self._given, 1), (new, 1)], self._budget)


def _sum_of(counts: Counts, max_memory: int | None) -> WordCounts | None:
    """Counts and files of counts, added up. A folder stands for the files in it."""
    items = list(in_order(counts))
    given = [item for item in items if isinstance(item, WordCounts)]
    files = find_files(as_paths("counts", [i for i in items if not isinstance(i, WordCounts)]))
    parts = chain(given, (WordCounts.load(file.path) for file in files))
    if not items or (len(given) + len(files) == 1 and max_memory is None):
        return next(parts, None)
    return combine(((part, 1) for part in parts), max_memory)
