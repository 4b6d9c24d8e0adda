"""The stages of the normalizers that need Unicode's tables or SentencePiece's."""

from toksmith._engine import character_tables
from toksmith._engine.image import Tables
from toksmith.errors import UnsupportedError
from toksmith.spec import NFC, Normalizer


def stages(step: Normalizer) -> list[Tables]:
    if isinstance(step, NFC):
        return [{"kind": b"nfc", **character_tables.nfc()}]
    raise UnsupportedError(f"{type(step).__name__} is not supported.")
