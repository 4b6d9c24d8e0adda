"""Refuses a Spec that would take time or memory out of proportion, before any of it is compiled."""

from collections.abc import Collection, Iterator

from toksmith import spec
from toksmith._engine import growth, patterns
from toksmith._support import (
    FULL_PATTERNS,
    LONG_PIECE,
    LONGEST_INSERTION,
    LONGEST_PATTERN,
    LONGEST_PIECE,
    MOST_AUTOMATON_STEPS,
    MOST_GROWTH,
    MOST_GROWTH_IN_DECODING,
    MOST_LONG_SIZES,
    MOST_MERGES,
    MOST_RANGES,
    MOST_SLOTS,
    MOST_STEPS,
    check_limit,
)
from toksmith.errors import UnsupportedError
from toksmith.spec import Spec


def check(source: Spec) -> None:
    encoding = (*source.normalizers, *source.splitters)
    steps = (*encoding, *source.decoders)
    check_limit(len(encoding), MOST_STEPS, "steps")
    check_limit(len(source.decoders), MOST_STEPS, "decoders")
    for slots in (source.template.single, source.template.pair):
        check_limit(len(slots), MOST_SLOTS, "ids in a template")
    for text in _insertions(source):
        check_limit(len(text.encode()), LONGEST_INSERTION, "bytes that a step puts in")
    _check_pieces(source)
    _check_patterns([step for step in steps if isinstance(step, spec.Replace | spec.Split)])
    factor = growth.in_encoding(encoding, enough=MOST_GROWTH)
    _check_growth(factor, MOST_GROWTH, "normalizers and splitters")
    _check_growth(growth.in_decoding(source.decoders), MOST_GROWTH_IN_DECODING, "decoders")


def _insertions(source: Spec) -> Iterator[str]:
    yield from spec.affixes(source.model)
    for step in (*source.normalizers, *source.decoders):
        if isinstance(step, spec.Replace | spec.Prepend):
            yield step.content if isinstance(step, spec.Replace) else step.text


def _check_pieces(source: Spec) -> None:
    model = source.model.cutter if isinstance(source.model, spec.Relabeled) else source.model
    if isinstance(model, spec.MergeBPE):
        check_limit(len(model.merges), MOST_MERGES, "merges")
    is_spelled = source.splitters[-1:] == (spec.ByteLevel(),)
    if isinstance(model, spec.ScoreBPE) or (isinstance(model, spec.RankBPE) and not is_spelled):
        long = (piece for piece in model.pieces if piece and len(piece) > LONG_PIECE)
        what = f"different sizes in pieces of over {LONG_PIECE} characters"
        check_limit(len({len(piece.encode()) for piece in long}), MOST_LONG_SIZES, what)

    ids = set(spec.kinds(model).user_defined)
    kept = [piece or "" for i, piece in enumerate(model.pieces) if i in ids] if ids else []
    for step in source.normalizers:
        kept += step.kept if isinstance(step, spec.SentencePieceNormalizer) else ()
    for piece in kept:
        check_limit(len(piece.encode()), LONGEST_PIECE, "bytes in a user-defined piece")


def _check_patterns(steps: Collection[spec.Replace | spec.Split]) -> None:
    """Limit the patterns' size together, and that of literals, which the parser never sees."""
    lengths = [len(step.pattern.source) for step in steps]
    check_limit(max(lengths, default=0), LONGEST_PATTERN, "characters in a pattern")
    most = FULL_PATTERNS
    check_limit(sum(lengths), most * LONGEST_PATTERN, "characters in all the patterns")
    compiled = [s for s in steps if s.pattern.dialect != "literal" or isinstance(s, spec.Split)]
    if len(compiled) <= most:
        return
    ranges = cost = 0
    for step in compiled:
        ranges += sum(map(len, patterns.classes_of(patterns.parse_pattern(step.pattern))))
        check_limit(ranges, most * MOST_RANGES, "ranges in all the patterns")
        cost += patterns.matcher_for(step.pattern).cost
        check_limit(cost, most * MOST_AUTOMATON_STEPS, "steps to build all the patterns")


def _check_growth(factor: float, limit: int, steps: str) -> None:
    if factor > limit:
        raise UnsupportedError(
            f"the {steps} could make a text over {limit:,} times as long, which is the limit. "
            "Shorten what they put in."
        )
