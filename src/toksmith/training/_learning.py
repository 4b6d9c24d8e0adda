"""From word counts to a tokenizer, by any algorithm."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from importlib import import_module

from msgspec.structs import replace

from toksmith._core import Tokenizer
from toksmith.errors import ArgumentError
from toksmith.spec import ALPHABET, Model, Spec, is_byte_level
from toksmith.training import _shortfall
from toksmith.training._algorithms import merges, whole
from toksmith.training._algorithms.job import Job
from toksmith.training._counting.word_counts import WordCounts
from toksmith.training._options import Plan
from toksmith.training._presets import WORD_END, is_classic
from toksmith.training._splitting import space_marker
from toksmith.training._watching import Watcher

_LEARNERS: Mapping[str, Callable[[Job], Model]] = {
    "bpe": merges.learn,
    "wordpiece": merges.learn,
    "unigram": lambda job: import_module("toksmith.training._algorithms.unigram").learn(
        job
    ),  # needs NumPy
    "word": whole.learn_words,
    "char": whole.learn_characters,
}


class TrainedTokenizer(Tokenizer):
    """A tokenizer as `train` returns it."""

    def __init__(self, spec: Spec, pruned: int) -> None:
        super().__init__(spec)
        self._pruned = pruned

    @property
    def pruned(self) -> int:
        """The occurrences of rare words that were dropped to stay within `max_memory`."""
        return self._pruned


def learn(
    counts: WordCounts, plan: Plan, vocab_size: int, threads: int | None, watcher: Watcher
) -> TrainedTokenizer:
    check_counts(counts)
    if watcher.trace and _LEARNERS[plan.algorithm] is not merges.learn:
        warnings.warn(f"trace shows merges, and {plan.algorithm!r} makes none.", stacklevel=3)
    characters = {} if is_byte_level(plan.recipe) else counts._words.characters()
    job = Job(
        counts._words,
        plan.recipe,
        characters,
        _alphabet(characters, plan),
        vocab_size,
        plan.min_frequency,
        plan.max_piece_length,
        plan.by_likelihood,
        threads,
        watcher,
    )
    model = _LEARNERS[plan.algorithm](job)
    if len(model.pieces) < vocab_size and plan.algorithm != "char":
        advice = _shortfall.advice(counts, least=plan.min_frequency, longest=plan.max_piece_length)
        warnings.warn(
            f"the corpus fills only {len(model.pieces):,} of the {vocab_size:,} pieces asked for, "
            f"so the vocabulary is that much smaller. {advice}",
            stacklevel=3,
        )
    return TrainedTokenizer(replace(plan.recipe, model=model), counts.pruned)


def check_counts(counts: WordCounts) -> None:
    """Refuses an empty corpus, and warns of a pruned one."""
    if not counts:
        raise ArgumentError(
            "max_memory leaves room for none of the corpus's words. Raise it."
            if counts.pruned
            else "the corpus is empty: it has no words to learn from. Give some texts or files."
        )
    if counts.pruned:
        warnings.warn(
            f"{counts.pruned:,} of {counts.pruned + counts.total:,} words, the rarest, "
            "were pruned to stay within max_memory.",
            stacklevel=4,
        )


def _alphabet(characters: Mapping[tuple[int, int], int], plan: Plan) -> list[str]:
    """The commonest characters that reach the coverage; among equals, the lowest code points."""
    if is_byte_level(plan.recipe):
        return sorted(ALPHABET)
    counts: Counter[str] = Counter()
    for (code, _), count in sorted(characters.items()):
        counts[chr(code)] += count
    # Without its mark of a word's edge, no text would decode.
    edge = WORD_END if is_classic(plan.recipe) else space_marker(plan.recipe)
    kept = {edge} if edge else set()
    spare = counts.total() * (1 - plan.character_coverage)
    left = counts.total()
    for character, count in counts.most_common():
        if left > spare:
            kept.add(character)
        left -= count
    return sorted(kept)
