"""What the parts of a Spec have in common."""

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
    """Write each space as `marker`. As a decoder, it is the way back.

    A word that doesn't start with the marker gets one: any word, only one at the very start of the
    text, or none. With `split`, each marker then starts a word.
    """

    marker: str = MARKER
    prepend: Literal["always", "first", "never"] = "always"
    split: bool = True
