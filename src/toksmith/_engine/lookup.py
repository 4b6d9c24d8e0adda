"""The tables of the models that look pieces up in a trie."""

import math
from array import array
from collections.abc import Collection, Sequence
from typing import TypeAlias, assert_never

from toksmith import _kernel, spec
from toksmith._engine import seams
from toksmith._engine.image import NO_ID, Tables
from toksmith._kernel import Pieces
from toksmith._support import LONGEST_PIECE
from toksmith.errors import FormatError, UnsupportedError

LookupModel: TypeAlias = (
    spec.Unigram | spec.WordPiece | spec.LongestMatch | spec.WholeWords | spec.Characters
)

_Keys: TypeAlias = Pieces
"""The pieces that text can match, with gaps for the others."""

_UNKNOWN_PENALTY = 10
_LARGEST_FLOAT = float.fromhex("0x1.fffffep127")


def tables(
    model: LookupModel, pieces: Pieces, special: Collection[int], splitters: Sequence[spec.Splitter]
) -> Tables:
    _check_ids(model)
    keys, byte_ids = _sort_pieces(model, pieces)
    own = _own_tables(model, keys)
    if isinstance(model, spec.Unigram):
        own |= seams.of_unigram(model, keys, byte_ids, special, splitters)
    elif isinstance(model, spec.LongestMatch):
        own |= seams.of_longest_match(keys, splitters)
    elif isinstance(model, spec.Characters) and not splitters:
        own |= seams.of_characters(keys, special)
    return {
        "unknown": NO_ID if model.unknown is None else model.unknown,
        "byte_ids": byte_ids,
        "fuses": False,
        "whole_runs": False,
        "seams.joined": b"",
        **own,
    }


def _own_tables(model: LookupModel, keys: _Keys) -> Tables:
    match model:
        case spec.Unigram():
            return _unigram(model, keys)
        case spec.WordPiece():
            return _word_piece(model, keys)
        case spec.LongestMatch():
            return _greedy(keys, fuses=False)
        case spec.Characters():
            return _characters(model, keys)
        case spec.WholeWords():
            return _whole_words(model, keys)
        case _:
            assert_never(model)


def _word_piece(model: spec.WordPiece, keys: _Keys) -> Tables:
    most = min(model.max_characters, 2**32 - 1)
    if most < 0:
        raise FormatError(f"max_characters is {most}; it can't be negative.")
    keys, continuations = (
        some.updated({i: None for i in some.longer_than(most) if len(_text(some[i])) > most})
        for some in (keys, keys.without_prefix(model.continuing_prefix, None))
    )
    return {
        "kind": b"word_piece",
        "pieces": _limited_trie(keys),
        "continuations": _limited_trie(continuations),
        "max_characters": most,
    }


def _characters(model: spec.Characters, keys: _Keys) -> Tables:
    kept = {model.pieces[i] for i in model.kinds.user_defined}

    def can_match(piece: str) -> bool:
        # SentencePiece sees only the 64 shortest of the user's pieces that start at a place.
        ends = range(1, min(len(piece), LONGEST_PIECE))
        return len(piece) == 1 or (piece in kept and sum(piece[:end] in kept for end in ends) < 64)

    matched = Pieces(key if can_match(_text(key)) else None for key in keys)
    return _greedy(matched, fuses=model.fuse_unknown)


def _greedy(keys: _Keys, *, fuses: bool) -> Tables:
    return {
        "kind": b"longest_match",
        "pieces": _limited_trie(keys),
        "fuses": fuses,
        "never_joins": not fuses and all(len(_text(key)) <= 1 for key in keys),
    }


def _whole_words(model: spec.WholeWords, keys: _Keys) -> Tables:
    return {
        "kind": b"whole_words",
        "pieces": _kernel.trie(keys),
        "fuses": model.kinds is not None,
        "cuts_at_marks": model.kinds is not None,
    }


def _unigram(model: spec.Unigram, keys: _Keys) -> Tables:
    if len(model.scores) != len(model.pieces):
        raise FormatError(
            f"the model has {len(model.scores):,} scores for {len(model.pieces):,} pieces; "
            "it needs one for each."
        )
    is_sentencepiece = model.kinds is not None
    precision = "f" if is_sentencepiece else "d"
    scores = spec.as_doubles(model.scores)
    if is_sentencepiece:
        scores = array("d", array("f", scores))
    if not (extremes := _kernel.extremes(scores)):
        bad = next(i for i, score in enumerate(scores) if not math.isfinite(score))
        raise FormatError(f"the score of piece {bad} is {scores[bad]}; scores must be finite.")

    apart = [i for i in keys.gaps() if is_sentencepiece or model.pieces[i] is None]
    if model.kinds is not None:
        apart += keys.ids_of([""]) + list(model.kinds.user_defined)
        for i in model.kinds.user_defined:  # its bonus grows with its length
            [scores[i]] = array("f", [0.1 * (len((model.pieces[i] or "").encode()) - 1)])
        extremes = _kernel.extremes(scores) or extremes
    ordinary = scores[:]
    for i in apart:
        ordinary[i] = _LARGEST_FLOAT
    lowest, _ = (scores and _kernel.extremes(ordinary)) or (_LARGEST_FLOAT, 0)
    [unknown_score] = array(precision, [lowest - _UNKNOWN_PENALTY])
    largest = max(map(abs, [unknown_score, *(extremes if scores else ())]))
    return {
        "kind": b"unigram",
        "pieces": _limited_trie(keys),
        "fuses": True,
        "whole_runs": not is_sentencepiece,
        "scores": scores.tobytes(),
        "largest_score": array("d", [largest]).tobytes(),
        "unknown_score": array("d", [unknown_score]).tobytes(),
        # tokenizers needs an unknown id even to fall back on bytes.
        "takes_unknown": model.unknown is not None or (is_sentencepiece and model.byte_fallback),
        "sums_floats": is_sentencepiece,
    }


def _check_ids(model: LookupModel) -> None:
    kinds = spec.kinds(model)
    named = {
        "unknown": () if model.unknown is None else (model.unknown,),
        "control": kinds.control,
        "user-defined": kinds.user_defined,
        "unused": kinds.unused,
    }
    for name, ids in named.items():
        for i in ids:
            # With no piece, the unknown id is one that no spelling yields.
            if not 0 <= i < len(model.pieces) or (model.pieces[i] is None and name != "unknown"):
                raise FormatError(
                    f"the {name} id {i} is not that of one of the {len(model.pieces):,} pieces."
                )


def _sort_pieces(model: LookupModel, pieces: Pieces) -> tuple[_Keys, bytes]:
    """Separate the pieces that text can match from the ids that bytes fall back on."""
    kinds = None if isinstance(model, spec.WordPiece | spec.LongestMatch) else model.kinds
    apart: dict[int, None] = {}
    if kinds is not None:
        unknown = () if model.unknown is None else (model.unknown,)
        apart = dict.fromkeys((*unknown, *kinds.control, *kinds.unused))

    byte_ids: dict[str | None, int] = {}
    user_defined = set(kinds.user_defined if kinds else ())
    wanted = spec.BYTE_PIECES if spec.has_byte_fallback(model) else ()
    for i in pieces.ids_of(wanted) if wanted else ():
        if kinds is None:
            byte_ids[model.pieces[i]] = i
        # Here a byte's piece never matches its own spelling, though a user's piece may share that.
        elif not (model.pieces[i] in byte_ids or i in user_defined or i in apart):
            byte_ids[model.pieces[i]], apart[i] = i, None

    keys = pieces.updated(apart)
    # A repeated piece has its later id, as in tokenizers.
    keys = keys.updated(dict.fromkeys(keys.repeats()))
    return keys, array("I", [byte_ids.get(piece, NO_ID) for piece in wanted]).tobytes()


def _text(key: bytes | None) -> str:
    return (key or b"").decode()


def _limited_trie(keys: _Keys) -> bytes:
    for i in keys.longer_than(LONGEST_PIECE):
        raise UnsupportedError(
            f"piece {i} has {len(keys[i] or b''):,} bytes, above the limit of "
            f"{LONGEST_PIECE:,}. Make it an added token instead."
        )
    return _kernel.trie(keys)
