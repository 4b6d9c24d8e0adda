"""Builds the tables of any model, by handing it to the code for its kind."""

from array import array
from collections.abc import Collection, Sequence
from itertools import compress, count
from operator import length_hint
from typing import assert_never

from toksmith import spec
from toksmith._engine import bpe, lookup, seams
from toksmith._engine.image import Pieces, Tables


def tables(
    model: spec.Model,
    pieces: Pieces,
    special: Collection[int],
    splitters: Sequence[spec.Splitter],
    *,
    takes_bytes: bool,
) -> Tables:
    """Check a model, and build its tables.

    `special` has the pieces that a request may ban.
    """
    match model:
        case spec.MergeBPE() | spec.RankBPE():
            own = (bpe.on_bytes if takes_bytes else bpe.on_characters)(model, pieces, special)
        case spec.ScoreBPE():
            own = bpe.by_scores(model, special)
        case _ if isinstance(model, lookup.LookupModel):
            own = lookup.tables(model, pieces, special, splitters)
        case _:
            assert_never(model)
    return seams.NONE | own


def piece_sizes(model: spec.Model, pieces: Pieces, takes_bytes: bool) -> bytes:
    """Tabulate how many bytes of a word each id stands for, which gives most offsets quickly.

    0 is for an id whose size varies. The models that are quick enough without it get no table.
    """
    if not isinstance(model, spec.MergeBPE | spec.RankBPE | spec.ScoreBPE | spec.Unigram):
        return b""
    if isinstance(model, spec.MergeBPE) and (model.continuing_prefix or model.end_suffix):
        return b""
    sizes = array("I", map(length_hint, model.pieces if takes_bytes else pieces))  # None has 0
    if isinstance(model, spec.RankBPE) or takes_bytes:
        return sizes.tobytes()
    if model.byte_fallback:
        fallbacks = frozenset(spec.BYTE_PIECES)
        for i in compress(count(), map(fallbacks.__contains__, model.pieces)):
            sizes[i] = 0 if isinstance(model, spec.Unigram) else 1
    if model.unknown is not None:
        sizes[model.unknown] = 0
    return sizes.tobytes()
