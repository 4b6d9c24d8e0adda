"""The tables of the models that look pieces up in a trie."""

import math
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeAlias

from toksmith import _kernel
from toksmith._alphabet import BYTE_PIECES, MARKER
from toksmith._engine import seams
from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import Characters, LongestMatch, PieceKinds, Unigram, WholeWords, WordPiece

LookupModel: TypeAlias = Unigram | WordPiece | LongestMatch | WholeWords | Characters

LONGEST_PIECE = 2048
"""In bytes. A search from each place in a text can take this many steps."""

_NO_ID = 0xFFFF_FFFF
_UNKNOWN_PENALTY = 10
_LARGEST_FLOAT = float.fromhex("0x1.fffffep127")


def tables(model: LookupModel) -> Tables:
    _check_ids(model)
    defaults: Tables = {
        "unknown": _NO_ID if model.unknown is None else model.unknown,
        "byte_ids": b"",
        "fuses": False,
        "whole_runs": False,
        "seams.where": seams.Where.NOWHERE,
        "seams.joined": b"",
    }
    return defaults | _COMPILERS[type(model)](model)


def seam_tables(model: LookupModel, special: Collection[int]) -> Tables:
    """For a model that takes whole texts. Only SentencePiece's Unigram has a use for seams."""
    if not (isinstance(model, Unigram) and model.kinds and model.unknown is not None):
        return {}
    ids, _ = _sort_pieces(model)
    if MARKER not in ids or not set(special).isdisjoint(ids.values()):
        return {}
    spanning = [piece.encode() for piece in ids if MARKER in piece[1:]]
    return {"seams.where": seams.Where.BEFORE_MARKS, "seams.joined": _kernel.seams(spanning)}


def _word_piece(model: WordPiece) -> Tables:
    if model.max_characters < 0:
        raise FormatError(f"max_characters is {model.max_characters}; it can't be negative.")
    ids, prefix = _ids(model), model.continuing_prefix
    continuations = {p.removeprefix(prefix): i for p, i in ids.items() if p.startswith(prefix)}

    def trie(pieces: Mapping[str, int]) -> bytes:
        return _limited_trie({p: i for p, i in pieces.items() if len(p) <= model.max_characters})

    return {
        "kind": b"word_piece",
        "pieces": trie(ids),
        "continuations": trie(continuations),
        "max_characters": min(model.max_characters, 2**32 - 1),
    }


def _longest_match(model: LongestMatch) -> Tables:
    return _greedy(_ids(model), fuses=False)


def _characters(model: Characters) -> Tables:
    ids, byte_ids = _sort_pieces(model)
    kept = {model.pieces[i] for i in model.kinds.user_defined}

    def can_match(piece: str) -> bool:
        """SentencePiece sees only the 64 shortest of the user's pieces that start at a place."""
        ends = range(1, min(len(piece), LONGEST_PIECE))
        return len(piece) == 1 or (piece in kept and sum(piece[:end] in kept for end in ends) < 64)

    matched = {piece: i for piece, i in ids.items() if can_match(piece)}
    return {**_greedy(matched, fuses=model.fuse_unknown), "byte_ids": byte_ids}


def _greedy(ids: Mapping[str, int], *, fuses: bool) -> Tables:
    return {
        "kind": b"longest_match",
        "pieces": _limited_trie(ids),
        "fuses": fuses,
        "never_joins": not fuses and all(len(piece) == 1 for piece in ids),
    }


def _whole_words(model: WholeWords) -> Tables:
    ids, byte_ids = _sort_pieces(model)
    return {
        "kind": b"whole_words",
        "pieces": _trie(ids),
        "byte_ids": byte_ids,
        "fuses": model.kinds is not None,
        "cuts_at_marks": model.kinds is not None,
    }


def _unigram(model: Unigram) -> Tables:
    if len(model.scores) != len(model.pieces):
        raise FormatError(
            f"the model has {len(model.scores):,} scores for {len(model.pieces):,} pieces; "
            "it needs one for each."
        )
    scores = array("d" if model.kinds is None else "f", model.scores)
    if not all(map(math.isfinite, scores)):
        bad = next(i for i, score in enumerate(scores) if not math.isfinite(score))
        raise FormatError(f"the score of piece {bad} is {scores[bad]}; scores must be finite.")

    ids, byte_ids = _sort_pieces(model)
    ordinary: Iterable[int] = (i for i, piece in enumerate(model.pieces) if piece is not None)
    if model.kinds is not None:
        ordinary = set(ids.values()).difference(model.kinds.user_defined)
        for i in model.kinds.user_defined:  # its bonus grows with its length
            scores[i] = 0.1 * (len((model.pieces[i] or "").encode()) - 1)
    lowest = min(map(scores.__getitem__, ordinary), default=_LARGEST_FLOAT)
    unknown_score = array(scores.typecode, [lowest - _UNKNOWN_PENALTY])
    is_sentencepiece = model.kinds is not None
    return {
        "kind": b"unigram",
        "pieces": _limited_trie(ids),
        "byte_ids": byte_ids,
        "fuses": True,
        "whole_runs": not is_sentencepiece,
        "scores": array("d", scores).tobytes(),
        "byte_kinds": _byte_kinds("".join(ids).encode()),
        "largest_score": array("d", [max(map(abs, scores + unknown_score))]).tobytes(),
        "unknown_score": array("d", unknown_score).tobytes(),
        # tokenizers needs an unknown id even to fall back on bytes.
        "takes_unknown": model.unknown is not None or (is_sentencepiece and model.byte_fallback),
        "sums_floats": is_sentencepiece,
    }


def _byte_kinds(spelled: bytes) -> bytes:
    """As in kernel/lookup/lattices.h, for a vocabulary whose pieces have these bytes."""
    start, stranger = 1, 2
    kinds = bytearray([start] * 0x80 + [0] * 0x40 + [start] * 0x40)
    for lead in range(0xE0, 0xF0):
        kinds[lead] |= stranger * (lead not in spelled)
    return bytes(kinds)


def _check_ids(model: LookupModel) -> None:
    kinds = getattr(model, "kinds", None) or PieceKinds()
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


def _ids(model: LookupModel) -> dict[str, int]:
    """A piece that is listed twice has its later id, as in tokenizers."""
    return {piece: i for i, piece in enumerate(model.pieces) if piece}


def _sort_pieces(model: Unigram | WholeWords | Characters) -> tuple[dict[str, int], bytes]:
    """The pieces that text can match, and the table of the ids that bytes fall back on."""
    if model.kinds is None:
        ids = byte_ids = _ids(model)
    else:
        # Here a byte's piece never matches its own spelling, though a user's piece may share that.
        hidden = {model.unknown, *model.kinds.control, *model.kinds.unused}
        wanted, kept = set(BYTE_PIECES * model.byte_fallback), set(model.kinds.user_defined)
        ids, byte_ids = {}, {}
        for i, piece in enumerate(model.pieces):
            if piece and i not in hidden:
                is_byte = piece in wanted and piece not in byte_ids and i not in kept
                (byte_ids if is_byte else ids)[piece] = i
    table = [byte_ids.get(piece, _NO_ID) for piece in BYTE_PIECES if model.byte_fallback]
    return ids, array("I", table).tobytes()


def _limited_trie(ids: Mapping[str, int]) -> bytes:
    for piece, i in ids.items():
        if len(piece) > LONGEST_PIECE // 4 and len(piece.encode()) > LONGEST_PIECE:
            raise UnsupportedError(
                f"piece {i} has {len(piece.encode()):,} bytes, above the limit of "
                f"{LONGEST_PIECE:,}. Make it an added token instead."
            )
    return _trie(ids)


def _trie(ids: Mapping[str, int]) -> bytes:
    keys = [b""] * (max(ids.values(), default=-1) + 1)
    for piece, i in ids.items():
        keys[i] = piece.encode()
    return _kernel.trie(keys)


_COMPILERS: Mapping[type, Callable[[Any], Tables]] = {
    Characters: _characters,
    LongestMatch: _longest_match,
    Unigram: _unigram,
    WholeWords: _whole_words,
    WordPiece: _word_piece,
}
