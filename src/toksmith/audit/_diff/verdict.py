"""The parts of a tokenizer that changed, as against those that another format only restates.

A change that isn't proven harmless makes two tokenizers differ, whether or not a text shows it. A
part that each side states in its own format's terms can't be compared, and is left to the search.
"""

from collections import Counter
from collections.abc import Iterator
from math import isclose

from msgspec.structs import replace

from toksmith._core import Tokenizer, inner
from toksmith.audit._diff import proof
from toksmith.audit._diff.changes import flags
from toksmith.errors import ToksmithError
from toksmith.spec import (
    Characters,
    LongestMatch,
    MergeBPE,
    Model,
    RankBPE,
    ScoreBPE,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Spec,
    Split,
    Unigram,
    WordPiece,
    kinds,
    ranks_of,
    reserved,
)

_BPE = MergeBPE | RankBPE | ScoreBPE
_SAVED_AS: dict[type, type] = {
    RankBPE: MergeBPE,
    ScoreBPE: MergeBPE,
    Characters: MergeBPE,
    LongestMatch: WordPiece,
}
_ROUNDING = 2**-23
"""SentencePiece and GGUF keep a score in 32 bits."""


def changed_parts(
    old: Tokenizer, new: Tokenizer, *, same_steps: bool, same_model: bool
) -> Iterator[str]:
    a, b = inner(old).effective_spec, inner(new).effective_spec
    if not same_steps and not _only_one_has(SentencePieceNormalizer, a.normalizers, b.normalizers):
        yield from _steps(a, b, compares_splitters=_splitting_terms(old) == _splitting_terms(new))
    if a.model != b.model:
        if len({_SAVED_AS.get(kind, kind) for kind in (type(a.model), type(b.model))}) > 1:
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


def _steps(a: Spec, b: Spec, *, compares_splitters: bool) -> Iterator[str]:
    """`a` becomes `b` a part at a time, to see which parts alter what it compiles to."""
    for part in ["added_tokens", "normalizers"] + ["splitters"] * compares_splitters:
        before, a = a, replace(a, **{part: getattr(b, part)})
        try:
            is_same = proof.same_steps(before, a)
        except ToksmithError:  # one side's added tokens don't survive the other's normalizers
            is_same = getattr(before, part) == getattr(b, part)
        if not is_same:
            yield part.replace("_", " ")


def _only_one_has(kind: type, *rows: tuple[object, ...]) -> bool:
    return sum(kind in map(type, row) for row in rows) == 1


def _splitting_terms(tok: Tokenizer) -> tuple[bool, ...]:
    """What makes another format cut the same words by other steps.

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
    old, new = ([p for p in proof.merges_in_use(m) if "".join(p) not in tied] for m in (a, b))
    return old != new


def _tied(model: Model) -> set[str]:
    if not isinstance(model, ScoreBPE):
        return set()
    ranks = ranks_of(model)
    made = list(map("".join, proof.merges_in_use(model)))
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
    """Whether the scores only count off a merge list, as `save` makes them. Its order is judged."""
    places = range(len(proof.merges_in_use(model)) + 1)
    return isinstance(model, ScoreBPE) and {-score for score in model.scores} == set(places)
