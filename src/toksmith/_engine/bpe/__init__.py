"""The tables of the BPE models."""

from collections.abc import Collection

from toksmith._engine.bpe import bytes, characters, scores
from toksmith._engine.bpe.bytes import can_take_bytes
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
        return scores.tables(model, special)
    if takes_bytes:
        return bytes.tables(model, pieces, special)
    return characters.tables(model, pieces, special)
