"""The models: rules that turn one word into ids.

A model's `pieces` are indexed by id, with None where an id is not the model's.
"""

from typing import TypeAlias

from toksmith.spec._steps import Step

MAX_ID = 2_000_000
"""The largest id that a tokenizer may have. The kernel packs three ids into 64 bits."""


class MergeBPE(Step, frozen=True):
    """Join the adjacent pair that comes first in `merges`, the leftmost such, until none is left.

    A pair listed twice has its later place. A character with no piece is dropped. With
    `whole_words`, a word that is a piece gets that piece's id without merging.
    """

    pieces: tuple[str | None, ...]
    merges: tuple[tuple[str, str], ...] = ()
    whole_words: bool = False

    def __repr__(self) -> str:
        return f"<MergeBPE: {len(self.pieces):,} ids, {len(self.merges):,} merges>"


class RankBPE(Step, frozen=True):
    """Join the adjacent pair that makes the piece with the lowest id, the leftmost such.

    This is tiktoken's rule. A word that is a piece gets that piece's id without merging.
    """

    pieces: tuple[str | None, ...]

    def __repr__(self) -> str:
        return f"<RankBPE: {len(self.pieces):,} ids>"


Model: TypeAlias = MergeBPE | RankBPE
