"""What `compare` returns."""

from typing import NamedTuple

from toksmith.errors import ArgumentError

SLIGHT_LOSS = 0.005
"""A smaller share of lost text is not worth a mention."""
HEAVY_LOSS = 0.05
"""From here on, the ratios would flatter a tokenizer, so they are withheld."""


class Measurement(NamedTuple):
    """One tokenizer on one group of documents. A rate or a share runs from 0 to 1.

    The three ratios are None if `loses_text`, so that losing text never looks cheap.
    """

    group: str
    """A language's code, a script's name or a file's path."""
    name: str
    """What to call the group: "Burmese" for the Declaration's "my"."""
    tokenizer: str
    documents: int
    bytes: int
    tokens: int
    """Without those that `add_special` puts around a document."""
    bytes_per_token: float | None
    tokens_per_word: float | None
    """Words lie between whitespace. None for Chinese, Thai and others that don't space them."""
    premium: float | None
    """Tokens a document, as a multiple of the baseline's. None if there is no baseline."""
    loses_text: bool
    """Whether `lost_rate` is 5% or more."""
    lost_rate: float
    """The characters that decoding doesn't give back, in any case or Unicode form."""
    unknown_rate: float
    byte_fallback_rate: float
    """The tokens such as <0xE1>, to which a vocabulary of characters falls back."""
    fragment_rate: float
    """The tokens that hold only part of a character, in any kind of vocabulary."""
    length_p50: int
    """The lengths of documents count the special tokens, as a model's limit does."""
    length_p90: int
    length_p99: int
    length_max: int
    over_limit: float | None
    """The share of the documents that are longer than `limit`, if one was given."""
    vocabulary_used: int
    """The number of different ids."""
    vocabulary_share: float
    nfc_tokens: int
    """What `tokens` would be with the text in that Unicode form."""
    nfd_tokens: int


class Comparison(NamedTuple):
    """Tokenizers side by side."""

    by: str
    """What a group is: "language", "script" or "file"."""
    tokenizers: list[str]
    baseline: str | None
    """The name of the group that a premium is over."""
    limit: int | None
    rows: list[Measurement]
    """For each group in turn, a row for each tokenizer."""
    totals: list[Measurement]
    """A row for each tokenizer, of all the groups together."""
    notes: list[str]
    """What the figures could hide: lost text, and a Unicode form that matters."""
    credit: str | None
    """Where the text is from, if it is the Declaration."""

    def row(self, tokenizer: str, group: str) -> Measurement:
        """The row of a tokenizer's name, and of a group or its name."""
        for row in self.rows:
            if row.tokenizer == tokenizer and group in (row.group, row.name):
                return row
        raise ArgumentError(
            f"there is no row for the tokenizer {tokenizer!r} and the {self.by} {group!r}. "
            f"The tokenizers are {', '.join(self.tokenizers)}, and `rows` has the groups."
        )
