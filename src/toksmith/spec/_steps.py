"""The steps that a text goes through: normalizers, splitters and decoders.

Apart from SentencePiece's own, each acts as in Hugging Face's tokenizers 0.23, with its Unicode
versions.
"""

from typing import Literal, TypeAlias

import msgspec

from toksmith.spec._alphabet import MARKER


class Data(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a Spec. Class and field names go into fingerprints, so they never change."""


class Step(Data, frozen=True, tag=True):
    """A part that is one of several kinds."""


class Pattern(Data, frozen=True):
    """A regular expression in the dialect of the library that it was written for.

    The same source can mean two things: `{1,3}+` is possessive for tiktoken, and a repeated
    group for Oniguruma, which `tokenizer.json` uses. A "literal" matches itself alone.
    """

    source: str
    dialect: Literal["oniguruma", "tiktoken", "literal"]


Behavior: TypeAlias = Literal[
    "isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"
]
"""What becomes of a match when a word is cut at it."""


class ByteLevel(Step, frozen=True):
    """Spell each byte as one printable character, as GPT-2 does: a space becomes "Ġ".

    Later steps and the model's pieces use that spelling. As a decoder, it is the way back.
    """


class Replace(Step, frozen=True):
    """Put `content` in the place of each match. As a decoder, it does so in each piece."""

    pattern: Pattern
    content: str


class Metaspace(Step, frozen=True):
    """Write each space as the space sign, `marker`. As a decoder, it is the way back.

    A word that doesn't start with the sign gets one: any word, only one at the very start of the
    text, or none. With `split`, each sign then starts a word.
    """

    marker: str = MARKER
    prepend: Literal["always", "first", "never"] = "always"
    split: bool = True


# Normalizers rewrite a text before it is cut into words.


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
    """Drop controls, set Chinese characters apart, drop accents and lower the case."""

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


# Splitters cut a text into words. Each takes every word of the step before as a text.


class Split(Step, frozen=True):
    """Cut at the pattern's matches.

    `invert` swaps the matches with the text between them, so tiktoken's rule of keeping only
    the matches is `behavior="removed", invert=True`.
    """

    pattern: Pattern
    behavior: Behavior = "isolated"
    invert: bool = False


class Digits(Step, frozen=True):
    """Make each run of numeric characters a word, or each one of them if `individual`."""

    individual: bool = False


class Punctuation(Step, frozen=True):
    """Cut at each punctuation character, which includes all of ASCII's symbols."""

    behavior: Behavior = "isolated"


class Whitespace(Step, frozen=True):
    r"""Keep the runs of word characters and the runs of symbols: `\w+|[^\w\s]+`."""


class WhitespaceSplit(Step, frozen=True):
    """Keep what lies between whitespace."""


class BertSplit(Step, frozen=True):
    """Cut as `WhitespaceSplit` does, and then as `Punctuation` does."""


class UnicodeScripts(Step, frozen=True):
    """Cut where the script changes. Kana count as Han, and a space goes with any script."""


class FixedLength(Step, frozen=True):
    """Cut after every `length` characters."""

    length: int


class PrefixSpace(Step, frozen=True):
    """Put a space before each word that doesn't start with one."""


Splitter: TypeAlias = (
    Split
    | Digits
    | Punctuation
    | Whitespace
    | WhitespaceSplit
    | BertSplit
    | UnicodeScripts
    | FixedLength
    | PrefixSpace
    | Metaspace
    | ByteLevel
)
"""A step that cuts the text into words."""


# Decoders turn pieces back into text. Each rewrites the list, which is then joined. With no decoder
# at all, the pieces are joined by spaces. Decoders that would leave a model's affixes or its
# spelling of bytes or spaces in the text are replaced, when compiling, by ones that don't.


class ByteFallback(Step, frozen=True):
    """Turn a piece such as "<0x41>" into that byte."""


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
