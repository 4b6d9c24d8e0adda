"""The tables of `ByteBpe`: MergeBPE and RankBPE, run on the bytes that their pieces spell."""

from collections.abc import Collection

from toksmith import _kernel
from toksmith._engine import seams
from toksmith._engine.bpe.vocabulary import check_piece_id, check_pieces_differ, merge_ids
from toksmith._engine.image import Pieces, Tables, within
from toksmith.spec import BYTE_PIECES, IN_UTF8, MergeBPE, RankBPE, spell, unspell_each

_IN_TEXT = frozenset(spell(IN_UTF8))
"""The bytes that UTF-8 uses. Any other with no piece is refused before it reaches the model."""


def can_take_bytes(model: MergeBPE | RankBPE) -> bool:
    """`ByteBpe` has no affixes, and drops a byte with no piece."""
    if isinstance(model, RankBPE):
        return True
    if model.continuing_prefix or model.end_suffix:
        return False
    falls_back = model.unknown is not None or (
        model.byte_fallback and not set(BYTE_PIECES).isdisjoint(model.pieces)
    )
    return not falls_back or _IN_TEXT.issubset(model.pieces)


def tables(model: MergeBPE | RankBPE, spelled: Pieces, special: Collection[int]) -> Tables:
    check_pieces_differ(model.pieces)
    pieces = unspell_each(model.pieces)
    merges, whole_words = None, True
    if isinstance(model, MergeBPE):
        check_piece_id(model.pieces, model.unknown, "unknown")
        merges, whole_words = merge_ids(model, spelled), model.whole_words
    return {
        "kind": b"byte_bpe",
        **_kernel.bpe_tables(pieces, merges, whole_words),
        **within("pieces", _kernel.piece_table(pieces)),
        "seams.where": seams.of_bytes(model.pieces, merges, special),
        "is_ranked": merges is None,
        "merge_list": b"" if merges is None else merges.tobytes(),
    }
