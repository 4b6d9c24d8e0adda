"""The steps around a model: normalizers, splitters and decoders."""

from typing import Literal, TypeAlias

import msgspec


class Data(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a Spec. Class and field names go into fingerprints, so they never change."""


class Step(Data, frozen=True, tag=True):
    """A part that is one of several kinds."""


class NFC(Step, frozen=True):
    """Compose characters canonically, by Unicode 9 as Hugging Face's tokenizers does."""


class Pattern(Data, frozen=True):
    """A regular expression in the dialect of the library that it was written for.

    The same source can mean two things: `{1,3}+` is possessive for tiktoken, and a repeated
    group for Oniguruma, which `tokenizer.json` uses. A "literal" matches itself alone.
    """

    source: str
    dialect: Literal["oniguruma", "tiktoken", "literal"]


class Split(Step, frozen=True):
    """Cut each word at the pattern's matches; `behavior` says what becomes of a match.

    `invert` swaps the matches with the text between them, so tiktoken's rule of keeping only
    the matches is `behavior="removed", invert=True`.
    """

    pattern: Pattern
    behavior: Literal[
        "isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"
    ] = "isolated"
    invert: bool = False


class Digits(Step, frozen=True):
    """Make each run of numeric characters a word, or each one of them if `individual`."""

    individual: bool = False


class PrefixSpace(Step, frozen=True):
    """Put a space before each word that doesn't start with one."""


class ByteLevel(Step, frozen=True):
    """Spell each byte as one printable character, as GPT-2 does: a space becomes "Ġ".

    Later steps and the model's pieces use that spelling. As a decoder, it is the way back.
    """


Normalizer: TypeAlias = NFC
Splitter: TypeAlias = Split | Digits | PrefixSpace | ByteLevel
Decoder: TypeAlias = ByteLevel
