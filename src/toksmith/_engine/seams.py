"""Where the kernel may look for a model's seams: see kernel/model/seams.h.

A word that would yield a banned special token is merged again without it, so all of the word must
be seen if that token can also be a step to a longer piece.
"""

from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum

from toksmith import _kernel, spec
from toksmith._engine.image import NO_ID, Tables, id_set
from toksmith.spec import ALPHABET, BYTE_PIECES, MergeBPE, ScoreBPE

_MOST_SEARCHES = 1000  # through all the pieces, to bound the time of a load


class Where(IntEnum):
    NOWHERE = 0
    BETWEEN_IDEOGRAPHS = 1
    OUTSIDE_LETTERS = 2
    BEFORE_KNOWN = 3
    IN_BARE_WORDS = 4
    ONLY_TO_CUT = 5


NONE: Tables = {"seams.where": Where.NOWHERE, "seams.known": b""}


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
) -> Tables:
    """Say where BPE on characters has seams.

    The ends of a word must not matter, and what stands in for a character must not merge.
    """
    if model.whole_words or model.continuing_prefix or model.end_suffix:
        return NONE
    byte_ids = [ids.get(piece) for piece in BYTE_PIECES if model.byte_fallback]
    if not {model.unknown, *byte_ids, *special}.isdisjoint(merged):
        return NONE
    if byte_ids and None not in byte_ids:
        return {"seams.where": Where.OUTSIDE_LETTERS}
    return NONE if model.unknown is None else _before_known(model, {*special, model.unknown})


def of_scores(model: ScoreBPE, special: Collection[int]) -> Tables:
    """Say where SentencePiece's BPE has seams. A piece can be a step to any other that holds it."""
    merging = set(special).difference(model.kinds.control, model.kinds.user_defined)
    spelled = "\0".join(filter(None, model.pieces)) if merging else ""
    if len(merging) > _MOST_SEARCHES or any(
        spelled.count(model.pieces[i] or "") > 1 for i in merging
    ):
        return NONE
    if model.byte_fallback:
        return {"seams.where": Where.OUTSIDE_LETTERS}
    return _before_known(
        model, {*special, *model.kinds.control, *model.kinds.unused, model.unknown}
    )


def _before_known(model: MergeBPE | ScoreBPE, unusable: Collection[int | None]) -> Tables:
    """Allow seams before each character that is sure to be a piece, so no unknowns fuse there."""
    pieces = enumerate(model.pieces)
    known = [ord(piece) for i, piece in pieces if piece and len(piece) == 1 and i not in unusable]
    return {"seams.where": Where.BEFORE_KNOWN, "seams.known": id_set(known)}


def of_longest_match(keys: list[bytes], splitters: Sequence[spec.Splitter]) -> Tables:
    """Build the seams of a greedy model that takes whole texts, as RWKV's does."""
    if not set(splitters) <= {spec.ByteLevel()}:
        return NONE
    return {"seams.where": Where.ONLY_TO_CUT, "seams.joined": _kernel.seams(keys)}


def of_unigram(
    model: spec.Unigram,
    keys: list[bytes],
    byte_ids: bytes,
    special: Collection[int],
    splitters: Sequence[spec.Splitter],
) -> Tables:
    """Build the tables that give Unigram seams, if it can draft: see unigram_drafts.h.

    `keys` has the pieces that text can match, and `byte_ids` those that bytes fall back on.
    """
    match splitters:
        case [] | [spec.Metaspace(split=False)]:
            where, carries = Where.OUTSIDE_LETTERS, True
        case [spec.Metaspace(marker=spec.MARKER)]:
            where, carries = Where.OUTSIDE_LETTERS, False
        case [
            spec.WhitespaceSplit(),
            spec.Metaspace(marker=spec.MARKER, prepend="always", split=True),
        ]:
            where, carries = Where.IN_BARE_WORDS, False
        case _:
            return NONE
    if model.unknown is None:
        return NONE
    if model.kinds is None:
        can_draft = _fuses_plainly(model, keys, model.unknown)
    else:
        can_draft = carries and {NO_ID, *special}.isdisjoint(array("I", byte_ids))
    if not can_draft:
        return NONE
    return {
        "kind": b"drafting_unigram",
        "carries": carries,
        "guarded": id_set(special),
        "seams.where": where,
        "seams.joined": _kernel.seams(keys),
    }


def _fuses_plainly(model: spec.Unigram, keys: list[bytes], unknown: int) -> bool:
    """Whether tokenizers always gives the unknown id for a run of unknown text.

    It gives any piece that the run spells, but with usual scores that piece would have won anyway.
    """
    is_usual = min(model.scores) > -1e6 and max(model.scores) <= 0
    in_no_other = not keys[unknown] or b"".join(keys).count(keys[unknown]) == 1
    return is_usual and in_no_other and not model.byte_fallback
