"""How vocabularies spell bytes and spaces: GPT-2's alphabet, and SentencePiece's two devices."""

import codecs
from collections.abc import Iterable

from toksmith import _kernel

MARKER = "▁"
"""The space sign, which is SentencePiece's spelling of a space."""

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
"""The piece that each byte falls back on."""

NEVER_IN_UTF8 = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])
IN_UTF8 = bytes(byte for byte in range(256) if byte not in NEVER_IN_UTF8)
"""The bytes that can occur in text. Some vocabularies leave out the others."""

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_STAND_INS = iter(range(0x100, 0x200))

ALPHABET = "".join(chr(byte if byte in _PRINTABLE else next(_STAND_INS)) for byte in range(256))
"""The character for each byte: itself if printable, else the next one from U+0100 on."""

_BYTES = {ord(character): byte for byte, character in enumerate(ALPHABET)}


def spell(data: bytes) -> str:
    """Write bytes in GPT-2's alphabet."""
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def unspell(piece: str) -> bytes | None:
    """Return the bytes that `piece` spells, or None if it has a character outside the alphabet."""
    try:
        return codecs.charmap_encode(piece, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None


def unspell_each(pieces: Iterable[str | None]) -> list[bytes | None]:
    """Apply `unspell` to a whole vocabulary, in which None stays None."""
    return list(_kernel.Pieces(pieces).unspelled(ALPHABET, False))
