"""How many bytes of a word each id stands for, which gives most offsets without the model."""

from array import array
from collections.abc import Sequence

from toksmith._alphabet import BYTE_PIECES
from toksmith.spec import MergeBPE, Model, RankBPE, ScoreBPE, Unigram


def table(model: Model, takes_bytes: bool) -> bytes:
    """0 is for an id whose size varies. The models that are quick enough alone get no table."""
    if not isinstance(model, MergeBPE | RankBPE | ScoreBPE | Unigram):
        return b""
    if isinstance(model, MergeBPE) and (model.continuing_prefix or model.end_suffix):
        return b""
    pieces: Sequence[str] = [piece or "" for piece in model.pieces]
    sizes = array("I", map(len, pieces if takes_bytes else map(str.encode, pieces)))
    if isinstance(model, RankBPE) or takes_bytes:
        return sizes.tobytes()
    if model.byte_fallback:
        fallbacks = frozenset(BYTE_PIECES)
        for i in (i for i, piece in enumerate(pieces) if piece in fallbacks):
            sizes[i] = 0 if isinstance(model, Unigram) else 1
    if model.unknown is not None:
        sizes[model.unknown] = 0
    return sizes.tobytes()
