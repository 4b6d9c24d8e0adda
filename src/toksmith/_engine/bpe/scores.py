"""The tables of `ScoreBpe`, whose header says what its symbols are."""

import math
from array import array
from collections.abc import Collection, Mapping, Sequence

from toksmith import _kernel
from toksmith._engine import seams
from toksmith._engine.bpe.vocabulary import check_piece_id, fallbacks, ids_by_piece
from toksmith._engine.image import Tables, encoded, id_set
from toksmith.errors import FormatError
from toksmith.spec import BYTE_PIECES, ScoreBPE


def tables(model: ScoreBPE, special: Collection[int]) -> Tables:
    ids = ids_by_piece(model.pieces)
    _check(model, ids)
    symbols = _symbols(model, ids)
    characters = (text if text and len(text) == 1 else None for text in symbols)
    kept = set(model.kinds.user_defined) - {*model.kinds.control, model.unknown}
    user_defined = encoded(piece if i in kept else None for i, piece in enumerate(model.pieces))
    return {
        "kind": b"score_bpe",
        **_kernel.ranked_merge_tables(encoded(symbols), _ranks(model.scores), user_defined),
        "seams.where": seams.of_scores(model, ids, special),
        **fallbacks(model, ids),
        "characters": _kernel.trie(encoded(characters)),
        "user_defined": _kernel.trie(user_defined),
        "unused": id_set(set(model.kinds.unused) - kept),
        "id_count": len(model.pieces),
        "other_character": len(symbols) - 1,
    }


def _check(model: ScoreBPE, ids: Mapping[str, int]) -> None:
    if len(model.scores) != len(model.pieces):
        raise FormatError(
            f"the model has {len(model.pieces):,} pieces but {len(model.scores):,} scores; "
            "give one score for each id."
        )
    if any(map(math.isnan, model.scores)):
        token_id = list(map(math.isnan, model.scores)).index(True)
        raise FormatError(f"the score of the id {token_id} is not a number.")
    check_piece_id(model.pieces, model.unknown, "unknown")
    for kind in ("control", "user_defined", "unused"):
        for token_id in getattr(model.kinds, kind):
            check_piece_id(model.pieces, token_id, kind)
    if model.byte_fallback and (missing := [piece for piece in BYTE_PIECES if piece not in ids]):
        raise FormatError(
            f"the model has byte_fallback but no piece {missing[0]}; it needs all 256 bytes."
        )


def _symbols(model: ScoreBPE, ids: Mapping[str, int]) -> list[str | None]:
    """The text of each symbol that can take part in merging, and None for the others."""
    kinds = model.kinds
    apart = {*kinds.control, *kinds.user_defined, model.unknown}
    apart.update(ids[piece] for piece in BYTE_PIECES if model.byte_fallback)
    # An unused character can't be split, so it is as if it had no piece.
    apart.update(i for i in kinds.unused if len(model.pieces[i] or "") == 1)
    texts = [None if i in apart else piece for i, piece in enumerate(model.pieces)]
    without_piece = set("".join(filter(None, texts))).difference(texts)
    return [*texts, *sorted(without_piece), None]


def _ranks(scores: Sequence[float]) -> "array[int]":
    """Each score's place from the top. sentencepiece compares 32-bit floats, with -0 below 0."""
    bits = array("i", array("f", scores).tobytes())
    best_first = sorted(set(bits), key=lambda b: b & 0x7FFF_FFFF if b < 0 else ~b)
    ranks = {score: rank for rank, score in enumerate(best_first)}
    return array("I", map(ranks.__getitem__, bits))
