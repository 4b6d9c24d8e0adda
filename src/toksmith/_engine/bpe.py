"""Checks the BPE models, and builds the tables of the kernel's three classes for them."""

import math
from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from toksmith import _kernel, spec
from toksmith._engine import seams
from toksmith._engine.image import NO_ID, Pieces, Tables, encoded, id_set, within
from toksmith.errors import FormatError
from toksmith.spec import BYTE_PIECES, IN_UTF8, MergeBPE, RankBPE, ScoreBPE, spell, unspell_each

_IN_TEXT = frozenset(spell(IN_UTF8))
"""The bytes that UTF-8 uses. Any other with no piece is refused before it reaches the model."""


def can_take_bytes(model: spec.Model) -> bool:
    """Whether `ByteBpe` can run the model. It has no affixes, and drops a byte with no piece."""
    if not isinstance(model, MergeBPE):
        return isinstance(model, RankBPE)
    if model.continuing_prefix or model.end_suffix:
        return False
    falls_back = model.unknown is not None or (
        model.byte_fallback and not set(BYTE_PIECES).isdisjoint(model.pieces)
    )
    return not falls_back or _IN_TEXT.issubset(model.pieces)


def on_bytes(model: MergeBPE | RankBPE, spelled: Pieces, special: Collection[int]) -> Tables:
    """Build the tables of `ByteBpe`, which runs on the bytes that the pieces spell."""
    _check_pieces_differ(model.pieces)
    pieces = unspell_each(model.pieces)
    merges, whole_words = None, True
    if isinstance(model, MergeBPE):
        _check_piece_id(model.pieces, model.unknown, "unknown")
        merges, whole_words = _merge_ids(model, spelled), model.whole_words
    return {
        "kind": b"byte_bpe",
        **_kernel.bpe_tables(pieces, merges, whole_words),
        **within("pieces", _kernel.piece_table(pieces)),
        "seams.where": seams.of_bytes(model.pieces, merges, special),
        "is_ranked": merges is None,
        "merge_list": b"" if merges is None else merges.tobytes(),
    }


def on_characters(model: MergeBPE | RankBPE, pieces: Pieces, special: Collection[int]) -> Tables:
    """Build the tables of `MergeBpe`, which runs on characters."""
    ids = _ids_by_piece(model.pieces)
    if isinstance(model, MergeBPE):
        prefix_size = len(model.continuing_prefix.encode())
        merged = _merge_ids(model, pieces)
        merges: Tables = {**_kernel.listed_merge_tables(pieces, merged, prefix_size)}
        merges |= seams.of_merges(model, ids, merged, special)
    else:
        merges = {**_kernel.ranked_merge_tables(pieces, array("I", range(len(pieces))), [])}
        model = MergeBPE(model.pieces, whole_words=True)  # the same in all but its merges

    prefix, suffix = model.continuing_prefix, model.end_suffix
    places = {
        "first": ("", ""),
        "only": ("", suffix),
        "inner": (prefix, ""),
        "last": (prefix, suffix),
    }
    tries = {affixes: _characters(model, *affixes) for affixes in set(places.values())}
    return {
        "kind": b"merge_bpe",
        **merges,
        **_fallbacks(model, ids),
        **{place: tries[affixes] for place, affixes in places.items()},
        "whole_words": _kernel.trie(pieces if model.whole_words else []),
        "prefix": prefix.encode(),
        "suffix": suffix.encode(),
        "fuses_unknown": model.fuse_unknown,
    }


def _characters(model: MergeBPE, prefix: str, suffix: str) -> bytes:
    """Build a trie from a character to the piece that is that character between these affixes."""
    at, size = len(prefix), len(prefix) + 1 + len(suffix)
    characters = (
        piece[at] if piece and len(piece) == size and piece == prefix + piece[at] + suffix else None
        for piece in model.pieces
    )
    return _kernel.trie(encoded(characters))


def by_scores(model: ScoreBPE, special: Collection[int]) -> Tables:
    """Build the tables of `ScoreBpe`, whose header says what its symbols are."""
    ids = _ids_by_piece(model.pieces)
    _check_scored(model, ids)
    symbols = _symbols(model, ids)
    characters = (text if text and len(text) == 1 else None for text in symbols)
    kept = set(model.kinds.user_defined) - {*model.kinds.control, model.unknown}
    user_defined = encoded(piece if i in kept else None for i, piece in enumerate(model.pieces))
    return {
        "kind": b"score_bpe",
        **_kernel.ranked_merge_tables(encoded(symbols), _ranks(model.scores), user_defined),
        **seams.of_scores(model, special),
        **_fallbacks(model, ids),
        "characters": _kernel.trie(encoded(characters)),
        "user_defined": _kernel.trie(user_defined),
        "unused": id_set(set(model.kinds.unused) - kept),
        "id_count": len(model.pieces),
        "other_character": len(symbols) - 1,
    }


def _check_scored(model: ScoreBPE, ids: Mapping[str, int]) -> None:
    if len(model.scores) != len(model.pieces):
        raise FormatError(
            f"the model has {len(model.pieces):,} pieces but {len(model.scores):,} scores; "
            "give one score for each id."
        )
    if any(map(math.isnan, model.scores)):
        token_id = list(map(math.isnan, model.scores)).index(True)
        raise FormatError(f"the score of the id {token_id} is not a number.")
    _check_piece_id(model.pieces, model.unknown, "unknown")
    for kind in ("control", "user_defined", "unused"):
        for token_id in getattr(model.kinds, kind):
            _check_piece_id(model.pieces, token_id, kind)
    if model.byte_fallback and (missing := [piece for piece in BYTE_PIECES if piece not in ids]):
        raise FormatError(
            f"the model has byte_fallback but no piece {missing[0]}; it needs all 256 bytes."
        )


def _symbols(model: ScoreBPE, ids: Mapping[str, int]) -> list[str | None]:
    """List the text of each symbol that can take part in merging, with None for the others."""
    kinds = model.kinds
    apart = {*kinds.control, *kinds.user_defined, model.unknown}
    apart.update(ids[piece] for piece in BYTE_PIECES if model.byte_fallback)
    # An unused character can't be split, so it is as if it had no piece.
    apart.update(i for i in kinds.unused if len(model.pieces[i] or "") == 1)
    texts = [None if i in apart else piece for i, piece in enumerate(model.pieces)]
    without_piece = set("".join(filter(None, texts))).difference(texts)
    return [*texts, *sorted(without_piece), None]


def _ranks(scores: Sequence[float]) -> "array[int]":
    """Rank the scores from the top. sentencepiece compares 32-bit floats, with -0 below 0."""
    bits = array("i", array("f", scores).tobytes())
    best_first = sorted(set(bits), key=lambda b: b & 0x7FFF_FFFF if b < 0 else ~b)
    ranks = {score: rank for rank, score in enumerate(best_first)}
    return array("I", map(ranks.__getitem__, bits))


def _check_pieces_differ(pieces: Sequence[str | None]) -> None:
    repeats = len(pieces) - len(set(pieces))
    if repeats and repeats >= pieces.count(None):
        [(piece, _)] = Counter(piece for piece in pieces if piece is not None).most_common(1)
        raise FormatError(f"the piece {piece!r} has two ids; each piece may be listed once.")


def _ids_by_piece(pieces: Sequence[str | None]) -> dict[str, int]:
    ids = {piece: i for i, piece in enumerate(pieces) if piece is not None}
    if len(ids) < len(pieces):
        _check_pieces_differ(pieces)
    return ids


def _check_piece_id(pieces: Sequence[str | None], token_id: int | None, role: str) -> None:
    if token_id is not None and not (0 <= token_id < len(pieces) and pieces[token_id] is not None):
        raise FormatError(f"the model's {role} id, {token_id}, is not the id of one of its pieces.")


def _merge_ids(model: MergeBPE, pieces: Pieces) -> "array[int]":
    """List the left and the right id of each merge."""
    # tokenizers cuts the prefix's length off the right piece, whatever that piece starts with.
    cut = len(model.continuing_prefix.encode())
    try:
        return array("I", _kernel.merge_ids(pieces, model.merges, cut))
    except KeyError as error:
        missing = error.args[0].decode(errors="replace")
        raise FormatError(
            f"a merge needs the piece {missing!r}, which is not in the vocabulary. "
            "The vocabulary and the merges don't belong together: get a new copy."
        ) from None


def _fallbacks(model: MergeBPE | ScoreBPE, ids: Mapping[str, int]) -> Tables:
    """Build the tables of what a character with no piece can become."""
    _check_piece_id(model.pieces, model.unknown, "unknown")
    byte_ids = (ids.get(piece, NO_ID) if model.byte_fallback else NO_ID for piece in BYTE_PIECES)
    return {
        "unknown": NO_ID if model.unknown is None else model.unknown,
        "byte_ids": array("I", byte_ids).tobytes(),
    }
