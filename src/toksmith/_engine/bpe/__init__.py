"""The tables of the BPE models."""

from collections.abc import Collection

from toksmith._engine.bpe import _bytes, _characters, _scores
from toksmith._engine.bpe._bytes import can_take_bytes
from toksmith._engine.image import Pieces, Tables
from toksmith.spec import MergeBPE, RankBPE, ScoreBPE

__all__ = ["can_take_bytes", "tables"]


def tables(
    model: MergeBPE | RankBPE | ScoreBPE,
    pieces: Pieces,
    takes_bytes: bool,
    special: Collection[int],
) -> Tables:
    if isinstance(model, ScoreBPE):
        return _scores.tables(model, special)
    if takes_bytes:
        return _bytes.tables(model, pieces, special)
    return _characters.tables(model, pieces, special)
