"""The steps that turn pieces back into text. Each rewrites the list, which is then joined.

With no step at all, the pieces are joined by spaces. Steps that would leave a model's affixes or
its spelling of bytes or spaces in the text are replaced, when compiling, by ones that don't.
"""

from typing import TypeAlias

from toksmith.spec._normalizers import SentencePieceNormalizer
from toksmith.spec._steps import ByteLevel, Metaspace, Replace, Step


class ByteFallback(Step, frozen=True):
    """A piece such as "<0x41>" is that byte."""


class Fuse(Step, frozen=True):
    """Join the pieces into one."""


class StripPieces(Step, frozen=True):
    """Remove up to `start` leading and `stop` trailing copies of a character from each piece."""

    character: str
    start: int = 0
    stop: int = 0


class WordPieceDecoder(Step, frozen=True):
    """A piece with the prefix goes on its word; any other but the first follows a space.

    `cleanup` leaves that space out before punctuation and English contractions.
    """

    prefix: str = "##"
    cleanup: bool = True


class SuffixDecoder(Step, frozen=True):
    """The suffix that ends a word becomes a space, or nothing in the last piece."""

    suffix: str = "</w>"


class CTC(Step, frozen=True):
    """Collapse repeated pieces and drop the padding; with `cleanup`, the delimiter is a space."""

    pad: str = "<pad>"
    delimiter: str = "|"
    cleanup: bool = True


class SentencePieceDecoder(Step, frozen=True):
    """All of SentencePiece's decoding. It reads the kinds of pieces from the model."""

    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    whitespace_as_suffix: bool = False
    unknown_surface: str = " ⁇ "
    denormalizer: SentencePieceNormalizer | None = None


Decoder: TypeAlias = (
    ByteLevel
    | Replace
    | Metaspace
    | ByteFallback
    | Fuse
    | StripPieces
    | WordPieceDecoder
    | SuffixDecoder
    | CTC
    | SentencePieceDecoder
)
"""A step that turns pieces back into text."""
