"""Putting new pieces after a tokenizer's last id, so that every old id keeps its meaning."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from msgspec.structs import replace

from toksmith.spec import (
    AddedToken,
    Characters,
    LongestMatch,
    MergeBPE,
    Model,
    RankBPE,
    Relabeled,
    ScoreBPE,
    Spec,
    Unigram,
    WholeWords,
    WordPiece,
    kinds,
    names,
    spell,
)
from toksmith.training._dropping import fixed_pieces, has_kinds

_FLOAT_BITS = 23


class NewPiece(NamedTuple):
    text: str
    parents: list[int]
    """The old ids that it replaces."""
    worth: float = 0
    """About how many tokens it saves in the corpus."""
    merge: tuple[str, str] | None = None
    score: float = 0.0
    """Its score, if the model is Unigram."""


def size_of(spec: Spec) -> int:
    return max([len(spec.model.pieces), *(token.id + 1 for token in spec.added_tokens)])


def texts_in_use(spec: Spec) -> set[str]:
    return {*filter(None, spec.model.pieces), *(token.text for token in spec.added_tokens)}


def grown(spec: Spec, new: Sequence[NewPiece]) -> Spec:
    """Add pieces with the next ids. Their merges come after all the old ones."""
    if not new:
        return spec
    model = _up_to_last_id(spec)
    model = replace(model, pieces=(*model.pieces, *(piece.text for piece in new)))
    match model:
        case MergeBPE():
            model = replace(model, merges=(*model.merges, *(p.merge for p in new if p.merge)))
        case ScoreBPE():
            model = replace(model, scores=(*model.scores, *_scores_below(model.scores, len(new))))
        case Unigram():
            model = replace(model, scores=(*model.scores, *(piece.score for piece in new)))
        case RankBPE() | WordPiece() | LongestMatch() | WholeWords() | Characters():
            pass
        case Relabeled():
            raise fixed_pieces()
        case _:
            assert_never(model)
    return replace(spec, model=model)


def with_added(spec: Spec, added: Iterable[AddedToken]) -> Spec:
    """Add tokens with the next ids, in place of their own."""
    tokens = [replace(token, id=i) for i, token in enumerate(added, size_of(spec))]
    result = replace(spec, added_tokens=(*spec.added_tokens, *tokens))
    has_gaps = None in spec.model.pieces or len(names(result)) < size_of(result)
    return replace(result, model=_up_to_last_id(result)) if tokens and has_gaps else result


def _up_to_last_id(spec: Spec) -> Model:
    """Give the model a place for each added token that follows its pieces.

    A tokenizer.json can keep the id of a token before a gap or a piece only by making it a piece.
    So it is one here too, and the file gives the same ids.
    """
    model = spec.model
    taken, ids = set(model.pieces), range(len(model.pieces), size_of(spec))
    texts = {
        token.id: token.text
        for token in reversed(spec.added_tokens)
        if token.id in ids and token.text not in taken and _can_be_piece(token, spec)
    }
    if isinstance(model, ScoreBPE | Unigram):
        lowest = min(model.scores, default=0.0)
        model = replace(model, scores=(*model.scores, *[lowest] * len(ids)))
    if has_kinds(model):
        old = kinds(model)
        model = replace(model, kinds=replace(old, control=(*old.control, *sorted(texts))))
    return replace(model, pieces=(*model.pieces, *map(texts.get, ids)))


def _can_be_piece(token: AddedToken, spec: Spec) -> bool:
    """Whether an added token can be a piece too, with no change to any text's ids.

    Merging by rank can make any piece, which must then spell the token's own bytes.
    """
    if isinstance(spec.model, RankBPE):
        return not token.special and spell(token.text.encode()) == token.text
    return token.special or not has_kinds(spec.model)


def _scores_below(scores: Sequence[float], count: int) -> list[float]:
    """Make descending scores that stay distinct as 32-bit floats, even below Llama 2's -1e9."""
    lowest = min(filter(math.isfinite, scores), default=0.0)
    step = 2.0 ** max(0, math.frexp(lowest)[1] - _FLOAT_BITS)
    return [(math.floor(lowest / step) - place) * step for place in range(1, count + 1)]
