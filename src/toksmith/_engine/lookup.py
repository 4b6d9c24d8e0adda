"""The tables of the models that look pieces up in a trie."""

import math
from array import array
from collections.abc import Collection, Iterable, Sequence
from itertools import compress, count
from typing import TypeAlias, assert_never

from toksmith import _kernel, spec
from toksmith._engine import seams
from toksmith._engine.image import NO_ID, Pieces, Tables
from toksmith._support import LONGEST_PIECE
from toksmith.errors import FormatError, UnsupportedError

LookupModel: TypeAlias = (
    spec.Unigram | spec.WordPiece | spec.LongestMatch | spec.WholeWords | spec.Characters
)

_Keys: TypeAlias = list[bytes]
"""By id, the UTF-8 of each piece that text can match, and nothing for the others."""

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
    most, prefix = model.max_characters, model.continuing_prefix.encode()
    if most < 0:
        raise FormatError(f"max_characters is {most}; it can't be negative.")
    cut = len(prefix)
    continuations = [key[cut:] if key[:cut] == prefix else b"" for key in keys]
    if max(map(len, keys), default=0) > most:
        keys, continuations = (
            [key if len(key.decode()) <= most else b"" for key in some]
            for some in (keys, continuations)
        )
    return {
        "kind": b"word_piece",
        "pieces": _limited_trie(keys),
        "continuations": _limited_trie(continuations),
        "max_characters": min(most, 2**32 - 1),
    }


def _characters(model: spec.Characters, keys: _Keys) -> Tables:
    kept = {model.pieces[i] for i in model.kinds.user_defined}

    def can_match(piece: str) -> bool:
        # SentencePiece sees only the 64 shortest of the user's pieces that start at a place.
        ends = range(1, min(len(piece), LONGEST_PIECE))
        return len(piece) == 1 or (piece in kept and sum(piece[:end] in kept for end in ends) < 64)

    matched = [key if can_match(key.decode()) else b"" for key in keys]
    return _greedy(matched, fuses=model.fuse_unknown)


def _greedy(keys: _Keys, *, fuses: bool) -> Tables:
    return {
        "kind": b"longest_match",
        "pieces": _limited_trie(keys),
        "fuses": fuses,
        "never_joins": not fuses and all(len(key.decode()) <= 1 for key in keys),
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
    scores = array("f" if is_sentencepiece else "d", model.scores)
    if not all(map(math.isfinite, scores)):
        bad = next(i for i, score in enumerate(scores) if not math.isfinite(score))
        raise FormatError(f"the score of piece {bad} is {scores[bad]}; scores must be finite.")

    ordinary: Iterable[int] = (i for i, piece in enumerate(model.pieces) if piece is not None)
    if model.kinds is not None:
        ordinary = set(compress(count(), keys)).difference(model.kinds.user_defined)
        for i in model.kinds.user_defined:  # its bonus grows with its length
            scores[i] = 0.1 * (len((model.pieces[i] or "").encode()) - 1)
    lowest = min(map(scores.__getitem__, ordinary), default=_LARGEST_FLOAT)
    unknown_score = array(scores.typecode, [lowest - _UNKNOWN_PENALTY])
    return {
        "kind": b"unigram",
        "pieces": _limited_trie(keys),
        "fuses": True,
        "whole_runs": not is_sentencepiece,
        "scores": array("d", scores).tobytes(),
        "largest_score": array("d", [max(map(abs, scores + unknown_score))]).tobytes(),
        "unknown_score": array("d", unknown_score).tobytes(),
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
    keys = [piece or b"" for piece in pieces]
    kinds = None if isinstance(model, spec.WordPiece | spec.LongestMatch) else model.kinds
    if kinds is not None:
        unknown = () if model.unknown is None else (model.unknown,)
        for i in (*unknown, *kinds.control, *kinds.unused):
            keys[i] = b""

    byte_ids: dict[bytes, int] = {}
    user_defined = set(kinds.user_defined if kinds else ())
    wanted = [piece.encode() for piece in spec.BYTE_PIECES if spec.has_byte_fallback(model)]
    for i in compress(count(), map(set(wanted).__contains__, keys)) if wanted else ():
        if kinds is None:
            byte_ids[keys[i]] = i
        # Here a byte's piece never matches its own spelling, though a user's piece may share that.
        elif keys[i] not in byte_ids and i not in user_defined:
            byte_ids[keys[i]], keys[i] = i, b""

    listed = list(filter(None, keys))
    if len(set(listed)) < len(listed):  # a repeated piece has its later id, as in tokenizers
        ids = {key: i for i, key in enumerate(keys)}
        keys = [key if ids[key] == i else b"" for i, key in enumerate(keys)]
    return keys, array("I", [byte_ids.get(key, NO_ID) for key in wanted]).tobytes()


def _limited_trie(keys: _Keys) -> bytes:
    if len(longest := max(keys, key=len, default=b"")) > LONGEST_PIECE:
        raise UnsupportedError(
            f"piece {keys.index(longest)} has {len(longest):,} bytes, above the limit of "
            f"{LONGEST_PIECE:,}. Make it an added token instead."
        )
    return _kernel.trie(keys)
