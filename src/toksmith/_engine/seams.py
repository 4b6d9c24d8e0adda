"""Where the kernel may look for a model's seams: see kernel/model/seams.h.

A word that would yield a banned special token is merged again without it, so all of the word must
be seen if that token can also be a step to a longer piece.
"""

from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum

from toksmith.spec import ALPHABET, BYTE_PIECES, MARKER, MergeBPE, ScoreBPE


class Where(IntEnum):
    NOWHERE = 0
    BETWEEN_IDEOGRAPHS = 1
    BEFORE_MARKS = 2
    OUTSIDE_LETTERS = 3


def of_bytes(
    pieces: Iterable[str | None], merged: Iterable[int] | None, special: Collection[int]
) -> Where:
    """Say where byte-level BPE has seams.

    A byte with no piece is dropped, which would let others meet. With ranks, any piece can merge.
    """
    missing = set(ALPHABET[0x80:0xC0] + ALPHABET[0xE3:0xF0]).difference(pieces)
    has_steps = special and (merged is None or not set(special).isdisjoint(merged))
    return Where.NOWHERE if missing or has_steps else Where.BETWEEN_IDEOGRAPHS


def of_merges(
    model: MergeBPE,
    ids: Mapping[str, int],
    merged: Iterable[int],
    special: Collection[int],
) -> Where:
    """Say where BPE on characters has seams.

    The ends of a word must not matter, and what stands in for a character must not merge.
    """
    if model.whole_words or model.continuing_prefix or model.end_suffix:
        return Where.NOWHERE
    byte_ids = [ids.get(piece) for piece in BYTE_PIECES if model.byte_fallback]
    if not {model.unknown, *byte_ids, *special}.isdisjoint(merged):
        return Where.NOWHERE
    if byte_ids and None not in byte_ids:
        return Where.OUTSIDE_LETTERS
    return Where.NOWHERE if model.unknown is None else _before_marks(ids, {*special, model.unknown})


def of_scores(model: ScoreBPE, ids: Mapping[str, int], special: Collection[int]) -> Where:
    if not {*model.kinds.control, *model.kinds.user_defined}.issuperset(special):
        return Where.NOWHERE
    if model.byte_fallback:
        return Where.OUTSIDE_LETTERS
    return _before_marks(ids, {*special, *model.kinds.control, *model.kinds.unused, model.unknown})


def _before_marks(ids: Mapping[str, int], unusable: Collection[int | None]) -> Where:
    """Allow seams before the space sign if it is sure to be a piece, so no unknowns fuse there."""
    return Where.BEFORE_MARKS if MARKER in ids and ids[MARKER] not in unusable else Where.NOWHERE
