"""A model's pieces, as the steps look them up."""

from functools import lru_cache

from toksmith._core import Tokenizer
from toksmith._support import cached_property
from toksmith.spec import kinds, reserved, unknown_id


class Vocabulary:
    def __init__(self, tok: Tokenizer, *, with_special: bool) -> None:
        model = self.model = tok.spec.model
        self.special = set(tok.special_tokens.values()) - {unknown_id(model)}
        hidden: set[int] = set() if with_special else set(self.special)
        if getattr(model, "kinds", None):  # SentencePiece never matches these in a text
            hidden |= reserved(model)
        self.ids = {piece: i for i, piece in enumerate(model.pieces) if piece and i not in hidden}
        """The pieces that text can yield."""
        self.user_defined = {
            piece for i in kinds(model).user_defined if (piece := model.pieces[i]) in self.ids
        }
        self.unused = set(kinds(model).unused)

    @cached_property
    def ranks(self) -> dict[tuple[str, str], int]:
        return {pair: rank for rank, pair in enumerate(getattr(self.model, "merges", ()))}


vocabulary = lru_cache(maxsize=16)(Vocabulary)
