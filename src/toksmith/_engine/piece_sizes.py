"""How many bytes of a word each id stands for, which gives most offsets without the model."""

from array import array
from itertools import compress, count
from operator import length_hint

from toksmith._engine.image import Pieces
from toksmith.spec import BYTE_PIECES, MergeBPE, Model, RankBPE, ScoreBPE, Unigram


def table(model: Model, pieces: Pieces, takes_bytes: bool) -> bytes:
    """0 is for an id whose size varies. The models that are quick enough alone get no table."""
    if not isinstance(model, MergeBPE | RankBPE | ScoreBPE | Unigram):
        return b""
    if isinstance(model, MergeBPE) and (model.continuing_prefix or model.end_suffix):
        return b""
    sizes = array("I", map(length_hint, model.pieces if takes_bytes else pieces))  # None has 0
    if isinstance(model, RankBPE) or takes_bytes:
        return sizes.tobytes()
    if model.byte_fallback:
        fallbacks = frozenset(BYTE_PIECES)
        for i in compress(count(), map(fallbacks.__contains__, model.pieces)):
            sizes[i] = 0 if isinstance(model, Unigram) else 1
    if model.unknown is not None:
        sizes[model.unknown] = 0
    return sizes.tobytes()
