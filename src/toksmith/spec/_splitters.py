"""The steps that cut a text into words. Each takes every word of the step before as a text."""

from typing import TypeAlias

from toksmith.spec._steps import Behavior, ByteLevel, Metaspace, Pattern, Step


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
    """`WhitespaceSplit`, and then `Punctuation`."""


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
