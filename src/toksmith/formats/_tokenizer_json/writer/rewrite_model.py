"""The models that tokenizers lacks, each rewritten as one that it has.

Each function takes a Spec and returns one, since a model may need another splitter before it.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import assert_never

from msgspec.structs import replace

from toksmith._engine import escape_pattern, pattern_for_any
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, examples
from toksmith.formats._tokenizer_json.scores import spell_score
from toksmith.spec import (
    ALPHABET,
    MARKER,
    AddedToken,
    Characters,
    LongestMatch,
    MergeBPE,
    Model,
    Pair,
    Pattern,
    Prepend,
    RankBPE,
    Replace,
    ScoreBPE,
    Spec,
    Split,
    Unigram,
    WholeWords,
    WordPiece,
    is_byte_level,
    kinds,
    merges_from_ranks,
    ranks_of,
    reserved,
    unsafe_ties,
)

_ANY_LENGTH = 2**31 - 1


def rewrite(spec: Spec, report: Report) -> Spec:
    """Give `spec` a model that tokenizers has. Its steps must be tokenizers' already."""
    match model := spec.model:
        case MergeBPE() | WordPiece():
            return spec
        case RankBPE():
            ranks = {piece: i for i, piece in enumerate(model.pieces) if piece is not None}
            merges = _merges(ranks, report)
            return replace(spec, model=MergeBPE(model.pieces, merges, whole_words=True))
        case Characters():
            fields = model.unknown, model.fuse_unknown, model.byte_fallback
            return _with_kinds(spec, MergeBPE(model.pieces, (), False, *fields), report)
        case ScoreBPE():
            return _score_bpe(spec, model, report)
        case Unigram():
            return _unigram(spec, model, report)
        case WholeWords():
            return _whole_words(spec, model, report)
        case LongestMatch():
            return _longest_match(spec, model, report)
    assert_never(model)


def _score_bpe(spec: Spec, model: ScoreBPE, report: Report) -> Spec:
    ranks = ranks_of(model)
    pairs = _merges(ranks, report)
    if tied := unsafe_ties(pairs, ranks):
        report.losses.append(
            "of pieces with equal scores SentencePiece makes the leftmost first, and a merge list "
            f"has a fixed order: {examples(tied)}"
        )
    unused = {model.pieces[i] for i in model.kinds.unused}
    if passed := ["".join(pair) for pair in pairs if "".join(pair) in unused]:
        report.losses.append(f"merging can't pass through the unused pieces {examples(passed)}")
        pairs = tuple(pair for pair in pairs if unused.isdisjoint([*pair, "".join(pair)]))
    target = MergeBPE(model.pieces, pairs, False, model.unknown, True, model.byte_fallback)
    return _with_kinds(spec, target, report)


def _merges(ranks: Mapping[str, int], report: Report) -> tuple[Pair, ...]:
    pairs = merges_from_ranks(ranks)
    if lost := [left + right for left, right in pairs if left not in ranks or right not in ranks]:
        report.losses.append(
            f"no merge can make these, as one of their characters has no piece: {examples(lost)}"
        )
    return tuple((left, right) for left, right in pairs if left in ranks and right in ranks)


def _with_kinds(spec: Spec, target: MergeBPE, report: Report) -> Spec:
    """Make `target` the model, with steps that do what the kinds of the old one's pieces did."""
    model = spec.model
    hidden = reserved(model) | {*kinds(model).unused}
    if letters := [piece for piece in _pieces(model, sorted(hidden)) if len(piece) == 1]:
        report.losses.append(f"text can yield the control or unused pieces {examples(letters)}")

    added = {token.id for token in spec.added_tokens if not token.special}
    whole = {i: p for i in kinds(model).user_defined if i not in added and (p := model.pieces[i])}
    if not whole:
        return replace(spec, model=target)
    # tokenizers normalizes an added token's own text too, which must then stay as it is.
    only_escapes = spec.normalizers == (Replace(Pattern(" ", "literal"), MARKER),)
    if only_escapes and not spec.splitters and " " not in "".join(whole.values()):
        tokens = (AddedToken(piece, i, normalized=True) for i, piece in whole.items())
        return replace(spec, model=target, added_tokens=(*spec.added_tokens, *tokens))
    words = _isolating(list(whole.values()), target, report)
    return replace(
        spec, model=replace(target, whole_words=True), splitters=(*spec.splitters, words)
    )


def _isolating(whole: Sequence[str], model: MergeBPE, report: Report) -> Split:
    """Make a splitter that isolates each of `whole`, for a model that looks up whole words.

    No other piece may get its id that way unless merges make it. So the step also cuts each such
    piece, between two characters that no merge joins, where a cut changes no text's ids.
    """
    made = {left + right for left, right in model.merges}
    joined = {(left[-1], right[0]) for left, right in model.merges}
    pieces = dict.fromkeys(filter(None, model.pieces))
    cuts: dict[Pair, None] = {}
    uncut = []
    for piece in sorted(pieces.keys() - made - set(whole)):
        places = [pair for pair in pairwise(piece) if pair not in joined]
        if not model.byte_fallback:  # a cut must not part a run of unknown characters
            places = [pair for pair in places if pair[0] in pieces or pair[1] in pieces]
        if not places and len(piece) > 1:
            uncut.append(piece)
        elif places and cuts.keys().isdisjoint(places):
            cuts[places[0]] = None
    if uncut:
        report.losses.append(
            f"a text that is just one of these pieces gets its id: {examples(uncut)}"
        )
    options = [escape_pattern(piece) for piece in sorted(whole, key=len, reverse=True)]
    options += [f"(?<={escape_pattern(left)})(?={escape_pattern(right)})" for left, right in cuts]
    return Split(Pattern("|".join(options), "oniguruma"))


def _unigram(spec: Spec, model: Unigram, report: Report) -> Spec:
    """Give hopeless scores to the pieces that SentencePiece never matches, but tokenizers does."""
    if model.kinds is None:
        if off := [score for score in set(model.scores) if spell_score(score) is None]:
            report.losses.append(
                "tokenizers reads these scores one bit off however they are spelled, which can "
                f"decide a tie: {examples(sorted(off))}"
            )
        return spec
    report.losses.append(
        "tokenizers adds scores in 64 bits and not 32, so it can choose the other of two nearly "
        "equal segmentations"
    )
    hidden = reserved(model) | {*model.kinds.unused}
    known = {piece for i, piece in enumerate(model.pieces) if i not in hidden}
    if matched := [
        p for p in _pieces(model, sorted(hidden)) if not known.issuperset(p) or not p[1:]
    ]:
        report.losses.append(
            "text can yield the pieces that SentencePiece never matches, where they hold a "
            f"character that has no piece: {examples(matched)}"
        )
    scores = list(model.scores)
    lowest = min([-1.0, *scores])
    for i in hidden:
        scores[i] = lowest * (len(model.pieces[i] or "") + 1)
    for i in model.kinds.user_defined:
        scores[i] = 0.1 * (len((model.pieces[i] or "").encode()) - 1)  # SentencePiece's bonus
    return replace(spec, model=replace(model, scores=tuple(scores), kinds=None))


def _whole_words(spec: Spec, model: WholeWords, report: Report) -> Spec:
    if model.byte_fallback:
        report.losses.append("an unknown word gets the unknown id, and not those of its bytes")
    elif model.kinds is not None:
        report.losses.append("each unknown word of a run gets an id, and not the run as a whole")
    if model.kinds is None:
        return spec
    hidden = _pieces(model, [*model.kinds.control, *model.kinds.unused])
    prefixed = Prepend(MARKER) in spec.normalizers
    if matched := [piece for piece in hidden if piece.startswith(MARKER) or not prefixed]:
        report.losses.append(f"text can yield the control or unused pieces {examples(matched)}")
    words = Split(Pattern(MARKER, "literal"), "merged_with_next")
    return replace(spec, model=replace(model, kinds=None), splitters=(*spec.splitters, words))


def _longest_match(spec: Spec, model: LongestMatch, report: Report) -> Spec:
    """Rewrite it as WordPiece with no prefix, which differs only in giving up on a whole word."""
    if not (pieces := list(filter(None, model.pieces))):
        raise UnsupportedError("tokenizers' WordPiece needs a piece. Save it as a .toksmith file.")
    letters = {piece for piece in pieces if len(piece) == 1}
    byte_level = is_byte_level(spec)
    splitters = [*spec.splitters]
    if not (byte_level and letters.issuperset(ALPHABET)):
        splitters.append(Split(Pattern(pattern_for_any(letters, negated=True), "oniguruma")))
        unknown = _pieces(model, [] if model.unknown is None else [model.unknown])
        added = {token.text for token in spec.added_tokens}
        if lost := [p for p in pieces if not letters.issuperset(p) and p not in {*unknown, *added}]:
            report.losses.append(
                f"these never match, as one of their characters has no piece: {examples(lost)}"
            )
        if model.unknown is None:
            report.losses.append("a character with no piece gets the first id, and is no error")
    splitters.append(_between_pieces(pieces, ALPHABET[ord(" ")] if byte_level else " "))
    first = model.pieces.index(pieces[0])
    target = WordPiece(
        model.pieces, first if model.unknown is None else model.unknown, "", _ANY_LENGTH
    )
    return replace(spec, model=target, splitters=tuple(splitters))


def _between_pieces(pieces: Sequence[str], space: str) -> Split:
    """Make a splitter that cuts at seams, since WordPiece's time is cubic in a word's length."""
    pairs = {pair for piece in pieces for pair in pairwise(piece)}
    before_space = {left for left, right in pairs if right == space}
    inner = {right for left, right in pairs if left != space}
    source = (
        f"(?<={pattern_for_any(before_space, negated=True)}){space}"
        f"|(?<!{space}){pattern_for_any({*inner, space}, negated=True)}"
    )
    return Split(Pattern(source, "oniguruma"), "merged_with_next")


def _pieces(model: Model, ids: Sequence[int]) -> list[str]:
    return [piece for i in ids if (piece := model.pieces[i])]
