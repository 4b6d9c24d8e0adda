"""The tables of `MergeBpe`: MergeBPE and RankBPE, run on characters."""

from array import array
from collections.abc import Collection

from toksmith import _kernel
from toksmith._engine import seams
from toksmith._engine.bpe.vocabulary import fallbacks, ids_by_piece, merge_ids
from toksmith._engine.image import Pieces, Tables, encoded
from toksmith.spec import MergeBPE, RankBPE


def tables(model: MergeBPE | RankBPE, pieces: Pieces, special: Collection[int]) -> Tables:
    ids = ids_by_piece(model.pieces)
    if isinstance(model, MergeBPE):
        prefix_size = len(model.continuing_prefix.encode())
        merged = merge_ids(model, pieces)
        merges: Tables = {**_kernel.listed_merge_tables(pieces, merged, prefix_size)}
        merges["seams.where"] = seams.of_merges(model, ids, merged, special)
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
        **fallbacks(model, ids),
        **{place: tries[affixes] for place, affixes in places.items()},
        "whole_words": _kernel.trie(pieces if model.whole_words else []),
        "prefix": prefix.encode(),
        "suffix": suffix.encode(),
        "fuses_unknown": model.fuse_unknown,
    }


def _characters(model: MergeBPE, prefix: str, suffix: str) -> bytes:
    """A trie from a character to the piece that is that character between these affixes."""
    at, size = len(prefix), len(prefix) + 1 + len(suffix)
    characters = (
        piece[at] if piece and len(piece) == size and piece == prefix + piece[at] + suffix else None
        for piece in model.pieces
    )
    return _kernel.trie(encoded(characters))
