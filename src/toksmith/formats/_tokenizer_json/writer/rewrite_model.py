"""The models that tokenizers lacks, each rewritten as one that it has.

Each function takes a Spec and returns one, since a model may need another splitter before it.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import assert_never

from msgspec.structs import replace

from toksmith import spec
from toksmith._engine import escape_pattern, pattern_for_any
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, examples
from toksmith.formats._tokenizer_json.node import ANY_LENGTH
from toksmith.formats._tokenizer_json.scores import spell_score
from toksmith.spec import MARKER, MergeBPE, Pair, Pattern, Spec, Split, kinds, reserved


def rewrite(source: Spec, report: Report) -> Spec:
    """Give `source` a model that tokenizers has. Its steps must be tokenizers' already."""
    match model := source.model:
        case MergeBPE() | spec.WordPiece():
            return source
        case spec.RankBPE():
            merges = _merges(spec.piece_ids(model), report)
            return replace(source, model=MergeBPE(model.pieces, merges, whole_words=True))
        case spec.Characters():
            fields = model.unknown, model.fuse_unknown, model.byte_fallback
            return _with_kinds(source, MergeBPE(model.pieces, (), False, *fields), report)
        case spec.ScoreBPE():
            return _score_bpe(source, model, report)
        case spec.Unigram():
            return _unigram(source, model, report)
        case spec.WholeWords():
            return _whole_words(source, model, report)
        case spec.LongestMatch():
            return _longest_match(source, model, report)
        case spec.Relabeled():
            return rewrite(replace(source, model=_as_one_vocabulary(model, report)), report)
    assert_never(model)


def _as_one_vocabulary(model: spec.Relabeled, report: Report) -> spec.Model:
    """Give the cutter the ids. The pieces that it lacks are unused, and those with no id go."""
    report.losses.append(
        "tokenizers has no model that cuts a text by one vocabulary and numbers it by another, so "
        "text that only one of the two has gets other ids"
    )
    cutter, ids = model.cutter, spec.piece_ids(model)
    scores = dict(zip(cutter.pieces, cutter.scores, strict=True))
    control, user_defined = (
        tuple(ids[piece] for piece in _pieces(cutter, some) if piece in ids)
        for some in (kinds(cutter).control, kinds(cutter).user_defined)
    )
    unused = tuple(i for piece, i in ids.items() if piece not in scores)
    lowest = min(cutter.scores)
    return replace(
        cutter,
        pieces=model.pieces,
        scores=tuple(scores.get(piece, lowest) for piece in model.pieces),
        unknown=model.unknown,
        kinds=spec.PieceKinds(control, user_defined, unused),
    )


def _score_bpe(source: Spec, model: spec.ScoreBPE, report: Report) -> Spec:
    ranks = spec.ranks_of(model)
    pairs = _merges(ranks, report)
    if tied := spec.unsafe_ties(pairs, ranks):
        report.losses.append(
            "of pieces with equal scores SentencePiece makes the leftmost first, and a merge list "
            f"has a fixed order: {examples(tied)}"
        )
    unused = {model.pieces[i] for i in model.kinds.unused}
    if passed := ["".join(pair) for pair in pairs if "".join(pair) in unused]:
        report.losses.append(f"merging can't pass through the unused pieces {examples(passed)}")
        pairs = tuple(pair for pair in pairs if unused.isdisjoint([*pair, "".join(pair)]))
    target = MergeBPE(model.pieces, pairs, False, model.unknown, True, model.byte_fallback)
    return _with_kinds(source, target, report)


def _merges(ranks: Mapping[str, int], report: Report) -> tuple[Pair, ...]:
    pairs = spec.merges_from_ranks(ranks)
    if lost := [left + right for left, right in pairs if left not in ranks or right not in ranks]:
        report.losses.append(
            f"no merge can make these, as one of their characters has no piece: {examples(lost)}"
        )
    return tuple((left, right) for left, right in pairs if left in ranks and right in ranks)


def _with_kinds(source: Spec, target: MergeBPE, report: Report) -> Spec:
    """Make `target` the model, with steps that do what the kinds of the old one's pieces did."""
    model = source.model
    hidden = reserved(model) | {*kinds(model).unused}
    if letters := [piece for piece in _pieces(model, sorted(hidden)) if len(piece) == 1]:
        report.losses.append(f"text can yield the control or unused pieces {examples(letters)}")

    added = {token.id for token in source.added_tokens if not token.special}
    whole = {i: p for i in kinds(model).user_defined if i not in added and (p := model.pieces[i])}
    if not whole:
        return replace(source, model=target)
    # tokenizers normalizes an added token's own text too, which must then stay as it is.
    only_escapes = source.normalizers == (spec.Replace(Pattern(" ", "literal"), MARKER),)
    if only_escapes and not source.splitters and " " not in "".join(whole.values()):
        tokens = (spec.AddedToken(piece, i, normalized=True) for i, piece in whole.items())
        return replace(source, model=target, added_tokens=(*source.added_tokens, *tokens))
    words = _isolating(list(whole.values()), target, report)
    return replace(
        source, model=replace(target, whole_words=True), splitters=(*source.splitters, words)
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


def _unigram(source: Spec, model: spec.Unigram, report: Report) -> Spec:
    """Give hopeless scores to the pieces that SentencePiece never matches, but tokenizers does."""
    if model.kinds is None:
        if off := [score for score in set(model.scores) if spell_score(score) is None]:
            report.losses.append(
                "tokenizers reads these scores one bit off however they are spelled, which can "
                f"decide a tie: {examples(sorted(off))}"
            )
        return source
    report.losses.append(
        "tokenizers adds scores in 64 bits and not 32, so it can choose the other of two nearly "
        "equal segmentations"
    )
    hidden = reserved(model) | {*model.kinds.unused}
    known = {piece for i, piece in enumerate(model.pieces) if i not in hidden}
    unsought = _pieces(model, sorted(hidden))
    if matched := [piece for piece in unsought if not known.issuperset(piece) or not piece[1:]]:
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
    return replace(source, model=replace(model, scores=tuple(scores), kinds=None))


def _whole_words(source: Spec, model: spec.WholeWords, report: Report) -> Spec:
    if model.byte_fallback:
        report.losses.append("an unknown word gets the unknown id, and not those of its bytes")
    elif model.kinds is not None:
        report.losses.append("each unknown word of a run gets an id, and not the run as a whole")
    if model.kinds is None:
        return source
    hidden = _pieces(model, [*model.kinds.control, *model.kinds.unused])
    prefixed = spec.Prepend(MARKER) in source.normalizers
    if matched := [piece for piece in hidden if piece.startswith(MARKER) or not prefixed]:
        report.losses.append(f"text can yield the control or unused pieces {examples(matched)}")
    words = Split(Pattern(MARKER, "literal"), "merged_with_next")
    return replace(source, model=replace(model, kinds=None), splitters=(*source.splitters, words))


def _longest_match(source: Spec, model: spec.LongestMatch, report: Report) -> Spec:
    """Rewrite it as WordPiece with no prefix, which differs only in giving up on a whole word."""
    if not (pieces := list(filter(None, model.pieces))):
        raise UnsupportedError("tokenizers' WordPiece needs a piece. Save it as a .toksmith file.")
    letters = {piece for piece in pieces if len(piece) == 1}
    byte_level = spec.is_byte_level(source)
    splitters = [*source.splitters]
    if not (byte_level and letters.issuperset(spec.ALPHABET)):
        splitters.append(Split(Pattern(pattern_for_any(letters, negated=True), "oniguruma")))
        unknown = _pieces(model, [] if model.unknown is None else [model.unknown])
        added = {token.text for token in source.added_tokens}
        if lost := [p for p in pieces if not letters.issuperset(p) and p not in {*unknown, *added}]:
            report.losses.append(
                f"these never match, as one of their characters has no piece: {examples(lost)}"
            )
        if model.unknown is None:
            report.losses.append("a character with no piece gets the first id, and is no error")
    splitters.append(_between_pieces(pieces, spec.ALPHABET[ord(" ")] if byte_level else " "))
    stand_in = model.pieces.index(pieces[0]) if model.unknown is None else model.unknown
    target = spec.WordPiece(model.pieces, stand_in, "", ANY_LENGTH)
    return replace(source, model=target, splitters=tuple(splitters))


def _between_pieces(pieces: Sequence[str], space: str) -> Split:
    """Make a splitter that cuts at seams, since WordPiece's time is cubic in a word's length."""
    pairs = {pair for piece in pieces for pair in pairwise(piece)}
    before_space = {left for left, right in pairs if right == space}
    inner = {right for left, right in pairs if left != space}
    seam = (
        f"(?<={pattern_for_any(before_space, negated=True)}){space}"
        f"|(?<!{space}){pattern_for_any({*inner, space}, negated=True)}"
    )
    return Split(Pattern(seam, "oniguruma"), "merged_with_next")


def _pieces(model: spec.Model, ids: Sequence[int]) -> list[str]:
    return [piece for i in ids if (piece := model.pieces[i])]
