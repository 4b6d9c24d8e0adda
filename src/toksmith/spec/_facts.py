"""What can be asked of any Spec, whichever kind of model it has."""

from toksmith.spec._alphabet import BYTE_PIECES
from toksmith.spec._models import Model, PieceKinds
from toksmith.spec._spec import Spec
from toksmith.spec._steps import ByteLevel


def is_byte_level(spec: Spec) -> bool:
    return ByteLevel() in (*spec.normalizers, *spec.splitters)


def names(spec: Spec) -> dict[int, str]:
    """Each id's spelling: its first added token's, or else its piece's."""
    pieces = {i: piece for i, piece in enumerate(spec.model.pieces) if piece is not None}
    return pieces | {token.id: token.text for token in reversed(spec.added_tokens)}


def control_ids(spec: Spec) -> set[int]:
    """The special tokens, the unknown, and the pieces that SentencePiece keeps from text."""
    ids = {*(token.id for token in spec.added_tokens if token.special), *kinds(spec.model).control}
    return ids if (unknown := unknown_id(spec.model)) is None else ids | {unknown}


def unknown_id(model: Model) -> int | None:
    return getattr(model, "unknown", None)


def has_byte_fallback(model: Model) -> bool:
    return getattr(model, "byte_fallback", False)


def affixes(model: Model) -> tuple[str, str]:
    """What marks a piece that continues a word, and one that ends it."""
    return getattr(model, "continuing_prefix", ""), getattr(model, "end_suffix", "")


def kinds(model: Model) -> PieceKinds:
    return getattr(model, "kinds", None) or PieceKinds()


def reserved(model: Model) -> set[int]:
    """The ids whose pieces SentencePiece never looks for in a text: control, unknown and bytes."""
    ids = {*kinds(model).control}
    if (unknown := unknown_id(model)) is not None:
        ids.add(unknown)
    if has_byte_fallback(model):
        byte_pieces = set(BYTE_PIECES)
        ids.update(i for i, piece in enumerate(model.pieces) if piece in byte_pieces)
    return ids
