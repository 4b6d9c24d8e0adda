"""Checks a BPE model's pieces and merges, and turns them into numbers."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence

from toksmith import _kernel
from toksmith._engine.image import NO_ID, Pieces, Tables
from toksmith.errors import FormatError
from toksmith.spec import BYTE_PIECES, MergeBPE, ScoreBPE


def check_pieces_differ(pieces: Sequence[str | None]) -> None:
    repeats = len(pieces) - len(set(pieces))
    if repeats and repeats >= pieces.count(None):
        [(piece, _)] = Counter(piece for piece in pieces if piece is not None).most_common(1)
        raise FormatError(f"the piece {piece!r} has two ids; each piece may be listed once.")


def ids_by_piece(pieces: Sequence[str | None]) -> dict[str, int]:
    ids = {piece: i for i, piece in enumerate(pieces) if piece is not None}
    if len(ids) < len(pieces):
        check_pieces_differ(pieces)
    return ids


def check_piece_id(pieces: Sequence[str | None], token_id: int | None, role: str) -> None:
    if token_id is not None and not (0 <= token_id < len(pieces) and pieces[token_id] is not None):
        raise FormatError(f"the model's {role} id, {token_id}, is not the id of one of its pieces.")


def merge_ids(model: MergeBPE, pieces: Pieces) -> "array[int]":
    """The left and the right id of each merge."""
    # tokenizers cuts the prefix's length off the right piece, whatever that piece starts with.
    cut = len(model.continuing_prefix.encode())
    try:
        return array("I", _kernel.merge_ids(pieces, model.merges, cut))
    except KeyError as error:
        missing = error.args[0].decode(errors="replace")
        raise FormatError(
            f"a merge needs the piece {missing!r}, which is not in the vocabulary. "
            "The vocabulary and the merges don't belong together: get a new copy."
        ) from None


def fallbacks(model: MergeBPE | ScoreBPE, ids: Mapping[str, int]) -> Tables:
    """What a character with no piece can become."""
    check_piece_id(model.pieces, model.unknown, "unknown")
    byte_ids = (ids.get(piece, NO_ID) if model.byte_fallback else NO_ID for piece in BYTE_PIECES)
    return {
        "unknown": NO_ID if model.unknown is None else model.unknown,
        "byte_ids": array("I", byte_ids).tobytes(),
    }
