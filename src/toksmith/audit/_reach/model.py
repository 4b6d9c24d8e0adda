"""Proofs that the model never gives a piece, whatever word it gets."""

from collections.abc import Iterator
from typing import assert_never

from toksmith import spec
from toksmith._core import Tokenizer, inner, model_alone, try_encode

NOT_UTF8 = "they hold bytes that UTF-8 never has"
NO_FALLBACK = "they are fallback bytes of characters that have pieces of their own"

_MARGIN = 1e-3
"""Far above what rounding can add to a sum of doubles."""

_Found = Iterator[tuple[int, str]]


def obstacles(tok: Tokenizer, ids: list[int]) -> dict[int, str]:
    """Map each of the ids that the model provably never gives to the reason."""
    model = tok.spec.model
    pieces = {i: piece for i in ids if (piece := model.pieces[i]) is not None}
    found = dict(_fallbacks(tok, pieces))
    if spec.has_byte_fallback(model):  # merges may take such bytes, which no text spells
        pieces = {i: piece for i, piece in pieces.items() if "<0x" not in piece}
    match model:
        case spec.MergeBPE() | spec.ScoreBPE():
            found.update(_unmerged(tok, model, pieces))
        case spec.Unigram():
            found.update(_outscored(tok, model, pieces))
        case spec.WordPiece(continuing_prefix=prefix, max_characters=most):
            too_long = (i for i, piece in pieces.items() if len(piece.removeprefix(prefix)) > most)
            found |= dict.fromkeys(too_long, f"a word of over {most} characters is unknown")
        case (
            spec.RankBPE()
            | spec.LongestMatch()
            | spec.WholeWords()
            | spec.Characters()
            | spec.Relabeled()
        ):
            pass  # no proof is known
        case _:
            assert_never(model)
    unused = (i for i in spec.kinds(model).unused if i in pieces and len(pieces[i]) > 1)
    return found | dict.fromkeys(unused, "the file marks them unused")


def unknown_piece(model: spec.Model) -> str | None:
    unknown = spec.unknown_id(model)
    return model.pieces[unknown] if unknown is not None and unknown < len(model.pieces) else None


def _fallbacks(tok: Tokenizer, pieces: dict[int, str]) -> _Found:
    """Find the fallback bytes that no character needs, unless text can spell one, as "<0x41>"."""
    model = tok.spec.model
    has_proof = isinstance(model, spec.MergeBPE | spec.ScoreBPE | spec.Unigram)
    if not (has_proof and spec.has_byte_fallback(model)) or any(spec.affixes(model)):
        return
    apart = spec.control_ids(inner(tok).effective_spec).union(spec.kinds(model).unused)
    own = {p for i, p in enumerate(model.pieces) if p and len(p) == 1 and i not in apart}
    byte_of = {piece: byte for byte, piece in enumerate(spec.BYTE_PIECES)}
    candidates = {i: piece for i, piece in pieces.items() if piece in byte_of}
    if isinstance(model, spec.MergeBPE):
        made = {left + right for left, right in model.merges if right.endswith(">")}
        candidates = {i: p for i, p in candidates.items() if not (model.whole_words or p in made)}
    elif isinstance(model, spec.Unigram) and model.kinds is None:
        return
    for i, piece in candidates.items():
        if byte_of[piece] in spec.NEVER_IN_UTF8:
            yield i, NOT_UTF8
        elif byte_of[piece] < 0x80 and chr(byte_of[piece]) in own:
            yield i, NO_FALLBACK


def _unmerged(
    tok: Tokenizer, model: spec.MergeBPE | spec.ScoreBPE, pieces: dict[int, str]
) -> _Found:
    """Find the pieces that BPE doesn't make from their own text, and so never makes in a word."""
    # These get into a word without merging: the unknown, and the parts of an unused piece.
    unknown = unknown_piece(model)
    within_unused = "\0".join(model.pieces[i] or "" for i in spec.kinds(model).unused)
    pieces = {
        i: piece
        for i, piece in pieces.items()
        if not (unknown and unknown in piece) and piece not in within_unused
    }
    if not pieces or (isinstance(model, spec.MergeBPE) and model.whole_words):
        return
    words = list(pieces.values())
    if isinstance(model, spec.MergeBPE):
        words = [word for piece in words for word in _words_for(model, piece)]
    made = set(model_alone(tok.spec).encode_batch(words).ids.tolist())
    for i in pieces.keys() - made:
        yield i, "no sequence of merges ends in them"


def _words_for(model: spec.MergeBPE, piece: str) -> set[str]:
    """Make words that have the piece's characters at their start, middle and end."""
    prefix, suffix = model.continuing_prefix, model.end_suffix
    apart = "\U0010ffff"  # has no piece, and so no merge
    starts = {piece, apart + piece.removeprefix(prefix)} if prefix else {piece}
    if not suffix:
        return starts
    return {word for start in starts for word in (start + apart, start.removesuffix(suffix))}


def _outscored(tok: Tokenizer, model: spec.Unigram, pieces: dict[int, str]) -> _Found:
    """Find the pieces whose own text has a better path, which then wins in any word too.

    That fails for SentencePiece, whose sum over a long text is too coarse for any margin.
    """
    if not pieces or model.kinds is not None:
        return
    alone = model_alone(tok.spec)
    for i, piece in pieces.items():
        path = try_encode(alone, piece)
        if not path or "".join(map(tok.id_to_token, path)) != piece:  # it has an unknown
            continue
        if sum(model.scores[step] for step in path) > model.scores[i] + _MARGIN:
            yield i, "other pieces spell the same text with a higher score"
