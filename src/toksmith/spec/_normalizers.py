"""The steps that rewrite a text before it is cut into words.

All but the last are those of Hugging Face's tokenizers 0.23, with its Unicode versions.
"""

from typing import TypeAlias

from toksmith.spec._steps import ByteLevel, Replace, Step


class NFC(Step, frozen=True):
    """Compose characters canonically, by Unicode 9."""


class NFD(Step, frozen=True):
    """Decompose characters canonically."""


class NFKC(Step, frozen=True):
    """Replace compatibility characters, and compose."""


class NFKD(Step, frozen=True):
    """Replace compatibility characters, and decompose."""


class Lowercase(Step, frozen=True):
    """Lower each character's case by itself, with no rule for a final sigma."""


class StripAccents(Step, frozen=True):
    """Remove every combining mark."""


class Strip(Step, frozen=True):
    """Remove the whitespace at the text's ends."""

    left: bool = True
    right: bool = True


class Prepend(Step, frozen=True):
    """Put `text` before a text that is not empty."""

    text: str


class BertNormalizer(Step, frozen=True):
    """BERT's: drop controls, set Chinese characters apart, drop accents and lower the case."""

    clean: bool = True
    space_chinese: bool = True
    strip_accents: bool = True
    lowercase: bool = True


class Nmt(Step, frozen=True):
    """Drop some control characters, and turn others and the odd spaces into spaces."""


class Precompiled(Step, frozen=True):
    """SentencePiece's table of replacements, applied as tokenizers does: to short graphemes."""

    charsmap: bytes

    def __repr__(self) -> str:
        return f"<Precompiled: {len(self.charsmap):,} bytes>"


class SentencePieceNormalizer(Step, frozen=True):
    """All that SentencePiece does to a text, in its one pass: longest matches of the charsmap."""

    charsmap: bytes = b""
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False
    kept: tuple[str, ...] = ()
    """The user-defined pieces, which the charsmap leaves alone."""

    def __repr__(self) -> str:
        flags = [name for name in self.__struct_fields__ if getattr(self, name) is True]
        return f"<SentencePieceNormalizer: {', '.join([f'{len(self.charsmap):,} bytes', *flags])}>"


Normalizer: TypeAlias = (
    NFC
    | NFD
    | NFKC
    | NFKD
    | Lowercase
    | StripAccents
    | Strip
    | Prepend
    | Replace
    | ByteLevel
    | BertNormalizer
    | Nmt
    | Precompiled
    | SentencePieceNormalizer
)
"""A step that rewrites the text before it is split."""
