"""Which of a model's pieces are not ordinary, whatever its type."""

from toksmith._alphabet import BYTE_PIECES
from toksmith.spec._models import Model, PieceKinds


def kinds(model: Model) -> PieceKinds:
    return getattr(model, "kinds", None) or PieceKinds()


def reserved(model: Model) -> set[int]:
    """The ids whose pieces SentencePiece never looks for in a text: control, unknown and bytes."""
    ids = {*kinds(model).control}
    if (unknown := getattr(model, "unknown", None)) is not None:
        ids.add(unknown)
    if getattr(model, "byte_fallback", False):
        byte_pieces = set(BYTE_PIECES)
        ids.update(i for i, piece in enumerate(model.pieces) if piece in byte_pieces)
    return ids
