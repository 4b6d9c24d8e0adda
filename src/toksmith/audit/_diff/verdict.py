"""Tell the parts of a tokenizer that changed from those that another format only restates.

A change that isn't proven harmless makes two tokenizers differ, whether or not a text shows it. A
part that each side states in its own format's terms can't be compared, and is left to the search.
To prove a change harmless, both sides are reduced to a form that formats share.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import isclose
from typing import assert_never

from msgspec.structs import replace

from toksmith._core import Tokenizer, inner
from toksmith._engine import Tables, stages_for
from toksmith.audit._diff.changes import flags
from toksmith.errors import ToksmithError
from toksmith.spec import (
    Characters,
    LongestMatch,
    MergeBPE,
    Metaspace,
    Model,
    Pair,
    RankBPE,
    Relabeled,
    ScoreBPE,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Spec,
    Split,
    Unigram,
    WholeWords,
    WordPiece,
    affixes,
    effective_merges,
    kinds,
    merges_from_ranks,
    ranks_of,
    reserved,
)

_BPE = MergeBPE | RankBPE | ScoreBPE
_ROUNDING = 2**-23
"""SentencePiece and GGUF keep a score in 32 bits."""


def changed_parts(
    old: Tokenizer, new: Tokenizer, *, same_steps: bool, same_model: bool
) -> Iterator[str]:
    a, b = inner(old).effective_spec, inner(new).effective_spec
    if not same_steps and not _only_one_has(SentencePieceNormalizer, a.normalizers, b.normalizers):
        yield from _steps(a, b, compares_splitters=_splitting_terms(old) == _splitting_terms(new))
    if a.model != b.model:
        if _saved_as(a.model) is not _saved_as(b.model):
            yield "model"
        if _merges_changed(a.model, b.model):
            yield "merges"
        if _scores_changed(a.model, b.model):
            yield "scores"
        if not same_model and type(a.model) is type(b.model):
            yield from _flags(a.model, b.model)
    if a.template != b.template:
        yield "template"
    if a.decoders != b.decoders and not _only_one_has(SentencePieceDecoder, a.decoders, b.decoders):
        yield "decoders"


def _saved_as(model: Model) -> type:
    """Return the kind of model that a tokenizer.json restates this one as."""
    match model:
        case MergeBPE() | RankBPE() | ScoreBPE() | Characters():
            return MergeBPE
        case WordPiece() | LongestMatch():
            return WordPiece
        case Unigram() | WholeWords() | Relabeled():
            return type(model)
        case _:
            assert_never(model)


def _steps(a: Spec, b: Spec, *, compares_splitters: bool) -> Iterator[str]:
    """Turn `a` into `b` a part at a time, and name the parts that alter what it compiles to."""
    for part in ["added_tokens", "normalizers", *(["splitters"] if compares_splitters else [])]:
        before, a = a, replace(a, **{part: getattr(b, part)})
        try:
            is_same = steps_agree(before, a)
        except ToksmithError:  # one side's added tokens don't survive the other's normalizers
            is_same = getattr(before, part) == getattr(b, part)
        if not is_same:
            yield part.replace("_", " ")


def _only_one_has(kind: type, *sides: tuple[object, ...]) -> bool:
    return sum(kind in map(type, steps) for steps in sides) == 1


def _splitting_terms(tok: Tokenizer) -> tuple[bool, ...]:
    """Describe the terms in which a format states its splitters. Only like terms are compared.

    tiktoken has its own dialect, a GGUF only names llama.cpp's patterns, and a longest match is
    saved as WordPiece after one more cut.
    """
    return (
        any(isinstance(s, Split) and s.pattern.dialect == "tiktoken" for s in tok.spec.splitters),
        (source := inner(tok).source) is not None and source.path.suffix.lower() == ".gguf",
        isinstance(tok.spec.model, LongestMatch),
    )


def _flags(a: Model, b: Model) -> Iterator[str]:
    old, new = flags(a), flags(b)
    if old.get("kinds") is None or new["kinds"] is None:  # only SentencePiece's files have them
        old.pop("kinds", None)
    return (f"model's {name}" for name in old if old[name] != new[name])


def _merges_changed(a: Model, b: Model) -> bool:
    if not (isinstance(a, _BPE) and isinstance(b, _BPE)):
        return False
    if isinstance(a, MergeBPE) and isinstance(b, MergeBPE):
        shared = set(a.merges).intersection(b.merges).__contains__
        if [*filter(shared, a.merges)] != [*filter(shared, b.merges)]:
            return True
    tied = _tied(a) | _tied(b)  # a list has to give these an order that scores don't
    old, new = ([p for p in merges_in_use(m) if "".join(p) not in tied] for m in (a, b))
    return old != new


def _tied(model: Model) -> set[str]:
    if not isinstance(model, ScoreBPE):
        return set()
    ranks = ranks_of(model)
    made = list(map("".join, merges_in_use(model)))
    counts = Counter(ranks[piece] for piece in made)
    return {piece for piece in made if counts[ranks[piece]] > 1}


def _scores_changed(a: Model, b: Model) -> bool:
    if not (isinstance(a, ScoreBPE | Unigram) and isinstance(b, type(a))):
        return False
    if _is_numbered(a) != _is_numbered(b):
        return False
    old, new = (dict(zip(model.pieces, model.scores, strict=True)) for model in (a, b))
    if (a.kinds is None) != (b.kinds is None):  # each library scores these pieces in its own way
        for model in (a, b):
            for i in [*reserved(model), *kinds(model).user_defined, *kinds(model).unused]:
                old.pop(model.pieces[i], None)
    return not all(isclose(old[p], new[p], rel_tol=_ROUNDING) for p in old.keys() & new.keys())


def _is_numbered(model: ScoreBPE | Unigram) -> bool:
    """Return whether the scores only number a merge list, as those that `save` makes do."""
    places = range(len(merges_in_use(model)) + 1)
    return isinstance(model, ScoreBPE) and {-score for score in model.scores} == set(places)


def steps_agree(a: Spec, b: Spec) -> bool:
    """Return whether the steps compile alike, so that both models get the same words."""
    return _stages(a) == _stages(b)


def models_agree(a: Spec, b: Spec) -> bool:
    """Return whether the models give the same ids, given that the steps are the same."""
    return a.model == b.model or _reduced(a) == _reduced(b)


@lru_cache(maxsize=2)  # the search asks again
def merges_in_use(model: Model) -> Sequence[Pair]:
    """List the merges that can happen, by rank, whichever way a model states them."""
    match model:
        case MergeBPE():
            is_plain = _starts_from_characters(model)
            return effective_merges(model.merges) if is_plain else model.merges
        case RankBPE() | ScoreBPE():
            return merges_from_ranks(ranks_of(model))
        case Unigram() | WordPiece() | LongestMatch() | WholeWords() | Characters() | Relabeled():
            return ()
        case _:
            assert_never(model)


def _stages(spec: Spec) -> list[Tables]:
    in_order = tuple(sorted(spec.added_tokens, key=lambda token: token.text))
    return stages_for(replace(spec, added_tokens=in_order), model_takes_bytes=False)


def _starts_from_characters(model: MergeBPE) -> bool:
    """Return whether merging starts from plain characters, with no affix, byte or unknown token."""
    stand_ins = {model.pieces[i] for i in reserved(model)}
    return not any(affixes(model)) and all(map(stand_ins.isdisjoint, model.merges))


def _reduced(spec: Spec) -> object:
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
    rest = replace(model, pieces=(), merges=(), whole_words=model.whole_words and bool(stand_ins))
    return given, whole, used, rest


def _never_words(spec: Spec) -> set[str]:
    """Find the added tokens that no word can spell: each is matched first, or else barred."""
    if spec.normalizers or any(isinstance(step, Metaspace) for step in spec.splitters):
        return set()
    return {t.text for t in spec.added_tokens if t.text.isascii() and not t.single_word}
