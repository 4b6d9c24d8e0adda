"""The tables of the BPE models."""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain, starmap
from operator import add

from toksmith import _kernel
from toksmith._alphabet import unspell
from toksmith._engine.image import Tables, within
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import MAX_ID, MergeBPE, RankBPE, ScoreBPE


def can_take_bytes(model: MergeBPE | RankBPE) -> bool:
    return isinstance(model, RankBPE) or model == MergeBPE(
        model.pieces, model.merges, model.whole_words
    )


def tables(model: MergeBPE | RankBPE | ScoreBPE, takes_bytes: bool) -> Tables:
    if not takes_bytes:
        raise UnsupportedError("only byte-level BPE is supported.")
    ids = _ids_by_piece(model.pieces)
    pieces = [None if piece is None else unspell(piece) for piece in model.pieces]
    merges = _merge_ids(model.merges, ids) if isinstance(model, MergeBPE) else None
    whole_words = not isinstance(model, MergeBPE) or model.whole_words
    return {
        "kind": b"byte_bpe",
        **_kernel.bpe_tables(pieces, merges, whole_words),
        **within("pieces", _kernel.piece_table(pieces)),
    }


def _ids_by_piece(pieces: Sequence[str | None]) -> dict[str, int]:
    ids = {piece: i for i, piece in enumerate(pieces) if piece is not None}
    if len(ids) + pieces.count(None) < len(pieces):
        [(piece, _)] = Counter(piece for piece in pieces if piece is not None).most_common(1)
        raise FormatError(f"the piece {piece!r} has two ids; each piece may be listed once.")
    return ids


def _merge_ids(merges: Sequence[tuple[str, str]], ids: dict[str, int]) -> "array[int]":
    if len(merges) > MAX_ID:
        raise UnsupportedError(f"{len(merges):,} merges are above the limit of {MAX_ID:,}.")
    try:
        array("I", map(ids.__getitem__, starmap(add, merges)))
        return array("I", map(ids.__getitem__, chain.from_iterable(merges)))
    except KeyError as missing:
        raise FormatError(
            f"a merge needs the piece {missing}, which is not in the vocabulary. "
            "The vocabulary and the merges don't belong together: get a new copy."
        ) from None
