"""Proofs that two Specs give the same ids: each part is reduced to a form that formats share.

Equal forms prove it. Different forms prove nothing.
"""

from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from toksmith._engine import Tables, stages_for
from toksmith.spec import (
    MergeBPE,
    Metaspace,
    Model,
    Pair,
    RankBPE,
    ScoreBPE,
    Spec,
    affixes,
    effective_merges,
    merges_from_ranks,
    ranks_of,
    reserved,
)


def same_steps(a: Spec, b: Spec) -> bool:
    """Whether the model gets the same words from both, as it does if they compile alike."""
    return _stages(a) == _stages(b)


def same_model(a: Spec, b: Spec) -> bool:
    """For two Specs with the same steps."""
    return a.model == b.model or _model(a) == _model(b)


@lru_cache(maxsize=2)  # the search asks again
def merges_in_use(model: Model) -> Sequence[Pair]:
    """The merges that can happen, by rank, whichever way a model states them."""
    if isinstance(model, MergeBPE):
        return effective_merges(model.merges) if _starts_from_characters(model) else model.merges
    if isinstance(model, RankBPE | ScoreBPE):
        return merges_from_ranks(ranks_of(model))
    return ()


def _stages(spec: Spec) -> list[Tables]:
    in_order = tuple(sorted(spec.added_tokens, key=lambda token: token.text))
    return stages_for(replace(spec, added_tokens=in_order), model_takes_bytes=False)


def _starts_from_characters(model: MergeBPE) -> bool:
    """Otherwise a merge can happen that no piece's own characters lead to."""
    stand_ins = {model.pieces[i] for i in reserved(model)}
    return not any(affixes(model)) and all(map(stand_ins.isdisjoint, model.merges))


def _model(spec: Spec) -> object:
    model = spec.model
    if isinstance(model, RankBPE):
        model = MergeBPE(model.pieces, whole_words=True)
    if not isinstance(model, MergeBPE) or not _starts_from_characters(model):
        return model
    used = merges_in_use(spec.model)
    made, stand_ins, taken = set(map("".join, used)), reserved(model), _never_words(spec)
    given = {
        piece: i
        for i, piece in enumerate(model.pieces)
        if piece in made or i in stand_ins or (piece and len(piece) == 1)
    }
    unmade = {piece: i for i, piece in enumerate(model.pieces) if piece and piece not in given}
    whole = {p: i for p, i in unmade.items() if p not in taken} if model.whole_words else {}
    # Taking a word whole changes nothing where merging leads to it too, which it may not here.
    flags = replace(model, pieces=(), merges=(), whole_words=model.whole_words and bool(stand_ins))
    return given, whole, used, flags


def _never_words(spec: Spec) -> set[str]:
    """Added tokens that no word can spell: each is found first, or else barred from the model."""
    if spec.normalizers or any(isinstance(step, Metaspace) for step in spec.splitters):
        return set()
    return {t.text for t in spec.added_tokens if t.text.isascii() and not t.single_word}
