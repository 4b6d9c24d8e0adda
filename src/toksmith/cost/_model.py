"""A model's prices, window and tokenizer."""

import math
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from numbers import Real
from typing import NamedTuple

from toksmith._core import Tokenizer
from toksmith._loading import load, openai_encoding, tuned_from
from toksmith._support import at_least, cached_property
from toksmith.cost import _table
from toksmith.errors import ArgumentError, ArgumentTypeError, FileError, MissingExtraError

_STAND_IN = "o200k_base"
_UNPUBLISHED = ("claude", "gemini", "grok", "amazon.nova")


class Charge(NamedTuple):
    """In dollars. `input` has all that is neither a read of the cache nor output."""

    input: float
    cached: float
    output: float


class Model:
    """A model that is sold by the token.

    Its prices and window come from genai-prices, where no argument gives them. Prices are in US
    dollars for a million tokens. `tokenizer` is needed for exact counts of any model but OpenAI's.
    """

    def __init__(
        self,
        name: str,
        *,
        provider: str | None = None,
        input_price: float | None = None,
        cached_price: float | None = None,
        output_price: float | None = None,
        window: int | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise ArgumentTypeError(f"a model's name must be str, not {type(name).__name__}.")
        if not isinstance(tokenizer, Tokenizer | None):
            raise ArgumentTypeError("tokenizer must be a Tokenizer; get one from toksmith.load.")
        self.name = name
        self._tokenizer = tokenizer
        self._rates = (
            _rate("input_price", input_price),
            _rate("cached_price", cached_price),
            _rate("output_price", output_price),
        )
        self.provider, self._seller, self._entry = provider, None, None
        try:
            self._seller, self._entry = _table.find(name, provider)
            self.provider = self._seller.id
        except (ArgumentError, MissingExtraError):
            if input_price is None:
                raise
        listed = self._entry.context_window if self._entry else None
        self.window: int | None = listed if window is None else at_least(1, "window", window)

    @cached_property
    def _base(self) -> str:
        """The model's name without its seller, or that of the one that it was fine-tuned from."""
        name = _table.without_seller(self.name)
        return tuned_from(name) or name

    @cached_property
    def _encoding(self) -> str | None:
        """The name of the model's tokenizer, if it is OpenAI's."""
        return openai_encoding(self._base)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """What counts the model's tokens: its own tokenizer, or a stand-in."""
        try:
            return self._tokenizer or load(self._encoding or _STAND_IN)
        except FileError as error:
            raise type(error)(f"{error} Or name a tokenizer with -t (tokenizer=).") from None

    @cached_property
    def stand_in(self) -> str | None:
        """The name of `tokenizer`, if it isn't known to be the model's own."""
        if self._tokenizer is None:
            return None if self._encoding else _STAND_IN
        name = self._tokenizer.name or "the given tokenizer"
        if self._encoding:
            return None if _is_encoding(self._tokenizer, self._encoding) else name
        is_unpublished = any(family in self._base for family in _UNPUBLISHED)
        is_openais = any(_is_encoding(self._tokenizer, e) for e in ("o200k", "cl100k"))
        return name if is_unpublished or (self._entry and is_openais) else None

    def _charge(
        self,
        usage: Mapping[str, float],
        when: datetime | None = None,
        terms: Mapping[str, str] | None = None,
    ) -> Charge:
        """`usage` has genai-prices' keys, by which the input includes what was cached."""
        total, cached = usage.get("input_tokens", 0), usage.get("cache_read_tokens", 0)
        counts = total - cached, cached, usage.get("output_tokens", 0)
        if self._seller and self._entry:
            bill = self._entry.calc_price(
                usage, self._seller, genai_request_timestamp=when, price_context=terms
            )
            reads = _table.cached_rate(bill.model_price, total) * cached / 1e6
            output = float(bill.output_price)
            listed = Charge(float(bill.total_price) - output - reads, reads, output)
        elif counts[2] and self._rates[2] is None:
            raise ArgumentError(f"the price table has no model {self.name!r}; {_table.FLAGS}.")
        else:
            listed = Charge(0, cached * (self._rates[0] or 0) / 1e6, 0)
        return Charge._make(
            round(cost if rate is None else count * rate / 1e6, 12) + 0.0
            for cost, rate, count in zip(listed, self._rates, counts, strict=True)
        )

    def _unlisted(self, terms: Mapping[str, str], when: datetime | None = None) -> list[str]:
        """A caveat for each term, such as a service tier, that the table has no rate for."""
        if not terms or not self._entry or None not in (self._rates[0], self._rates[2]):
            return []
        price = partial(self._charge, {"input_tokens": 1000, "output_tokens": 1000}, when)
        return [
            f"the table has no rate for {self.name} with {key}={value}, so the standard one is used"
            for key, value in terms.items()
            if price({key: value}) == price({})
        ]

    def __repr__(self) -> str:
        return f"<Model {self.name!r}>"


def _is_encoding(tok: Tokenizer, encoding: str) -> bool:
    """By its size, so that any file of it passes, with nothing downloaded."""
    sizes = {"o200k": 199_998, "cl100k": 100_256, "p50k": 50_280, "r50k": 50_256}
    return sum(map(bool, tok.spec.model.pieces)) - sizes[encoding.split("_")[0]] in range(24)


def _rate(name: str, value: float | None) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{name} must be dollars for a million tokens, not {value!r}.")
    return float(value)
