"""Refuses a Spec that would take time or memory out of proportion, before any of it is compiled."""

from collections.abc import Collection, Iterator
from itertools import accumulate

from toksmith._engine import growth
from toksmith._support import limits
from toksmith.errors import UnsupportedError
from toksmith.spec import (
    ByteLevel,
    MergeBPE,
    Pattern,
    Prepend,
    RankBPE,
    Replace,
    ScoreBPE,
    SentencePieceNormalizer,
    Spec,
    Split,
)
from toksmith.spec._facts import affixes, kinds


def check(spec: Spec) -> None:
    encoding = (*spec.normalizers, *spec.splitters)
    steps = (*encoding, *spec.decoders)
    limits.check(len(encoding), limits.MOST_STEPS, "steps")
    limits.check(len(spec.decoders), limits.MOST_STEPS, "decoders")
    for slots in (spec.template.single, spec.template.pair):
        limits.check(len(slots), limits.MOST_SLOTS, "ids in a template")
    for text in _insertions(spec):
        limits.check(len(text.encode()), limits.LONGEST_INSERTION, "bytes that a step puts in")
    _check_pieces(spec)
    _check_patterns([step.pattern for step in steps if isinstance(step, Replace | Split)])
    _check_growth(growth.in_encoding(encoding), limits.MOST_GROWTH, "normalizers and splitters")
    _check_growth(growth.in_decoding(spec.decoders), limits.MOST_GROWTH_IN_DECODING, "decoders")


def _insertions(spec: Spec) -> Iterator[str]:
    yield from affixes(spec.model)
    for step in (*spec.normalizers, *spec.decoders):
        if isinstance(step, Replace | Prepend):
            yield step.content if isinstance(step, Replace) else step.text


def _check_pieces(spec: Spec) -> None:
    model = spec.model
    if isinstance(model, MergeBPE):
        limits.check(len(model.merges), limits.MOST_MERGES, "merges")
    is_spelled = spec.splitters[-1:] == (ByteLevel(),)
    if isinstance(model, ScoreBPE) or (isinstance(model, RankBPE) and not is_spelled):
        long = (piece for piece in model.pieces if piece and len(piece) > limits.LONG_PIECE)
        what = f"different sizes in pieces of over {limits.LONG_PIECE} characters"
        limits.check(len({len(piece.encode()) for piece in long}), limits.MOST_LONG_SIZES, what)

    ids = set(kinds(model).user_defined)
    kept = [piece or "" for i, piece in enumerate(model.pieces) if i in ids] if ids else []
    for step in spec.normalizers:
        kept += step.kept if isinstance(step, SentencePieceNormalizer) else ()
    for piece in kept:
        limits.check(len(piece.encode()), limits.LONGEST_PIECE, "bytes in a user-defined piece")


def _check_patterns(patterns: Collection[Pattern]) -> None:
    """The parser holds each one to its limits. It never sees a literal."""
    lengths = [len(pattern.source) for pattern in patterns]
    limits.check(max(lengths, default=0), limits.LONGEST_PATTERN, "characters in a pattern")
    most = limits.FULL_PATTERNS
    limits.check(sum(lengths), most * limits.LONGEST_PATTERN, "characters in all the patterns")
    expressions = [pattern for pattern in patterns if pattern.dialect != "literal"]
    if len(expressions) > most:
        from toksmith._engine.patterns import parse

        for size in accumulate(parse(pattern).size for pattern in expressions):
            limits.check(size, most * limits.MOST_RANGES, "ranges in all the patterns")


def _check_growth(factor: float, limit: int, steps: str) -> None:
    if factor > limit:
        raise UnsupportedError(
            f"the {steps} could make a text over {limit:,} times as long, which is the limit. "
            "Shorten what they put in."
        )
