"""Telling the user that a corpus is too poor for what was asked, and what would help."""

import warnings
from collections import Counter
from typing import NamedTuple

from toksmith._core import words_after
from toksmith._engine import all_in
from toksmith._support import counted
from toksmith.errors import ArgumentError
from toksmith.spec import is_byte_level, unspell
from toksmith.training._counting.word_counts import WordCounts, counting_steps


class _Cut(NamedTuple):
    """A way in which a pipeline cuts any text into a few short words."""

    what: str
    probe: str
    """A text that such a pipeline cuts more than once."""
    share: float
    """How many of a corpus's words must come of it for it to be the cause."""
    preset: str
    """A preset that doesn't cut so."""


_CUTS = {
    "mark": _Cut("words at vowel signs and other marks", "किताब", 0.2, "o200k"),
    "digit": _Cut("numbers into digits or short groups", "1234567", 0.5, "gpt2"),
}
_LISTING = (
    "list the commonest, each with its leading space, as new_tokens (--token-list, in a .json "
    "list); or "
)


def check_counts(counts: WordCounts) -> None:
    """Refuse an empty corpus, and warn of a pruned one."""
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


def advice(
    counts: WordCounts, *, least: int, longest: int | None, is_extension: bool = False
) -> str:
    """Say, in whole sentences, what kept a learner from finding more pieces in these words."""
    kinds = _kinds_of_words(counts, least, longest)
    limits = {
        "lower min_frequency (--min-frequency)": kinds["rare"],
        "raise max_piece_length (--max-piece-length)": kinds["long"],
        "raise max_memory (--max-memory)": counts.pruned,
    }
    remedies = [remedy for remedy, binds in limits.items() if binds]
    sentences = [f"To get more, {', or '.join(remedies)}."] if remedies else []

    steps = counting_steps(counts._pipeline)
    for kind, cut in _CUTS.items():
        is_common = kinds[kind] >= cut.share * counts.total
        if is_common and len(words_after(cut.probe, steps.normalizers, steps.splitters)) > 2:
            listing = _LISTING if is_extension else ""
            sentences.append(
                f"The split pattern cuts {cut.what}, and no piece spans a cut. To keep them whole, "
                f'{listing}train a new vocabulary with preset="{cut.preset}" (--preset), and '
                "without pattern or split_digits."
            )
    more = f"It has {counted(len(counts), 'different word')}. Give more text, with other words."
    return " ".join(sentences) or more


def _kinds_of_words(counts: WordCounts, least: int, longest: int | None) -> Counter[str]:
    """Count the words that start with a mark, end in a digit, are too rare, or are too long."""
    kinds: Counter[str] = Counter()
    is_spelled = is_byte_level(counts._pipeline)
    for word, count in counts.items():
        text = (unspell(word) or b"").decode(errors="replace") if is_spelled else word
        kinds["mark"] += count * all_in(text[:1] or " ", "M")
        kinds["digit"] += count * all_in(text[-1:] or " ", "Nd")
        kinds["rare"] += count < least
        kinds["long"] += longest is not None and len(word) > longest
    return kinds
