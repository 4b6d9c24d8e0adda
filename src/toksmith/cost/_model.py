"""A model's prices, window and tokenizer.

The prices are those that ship with genai-prices. Its updates from the network are never started.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from toksmith._core import Tokenizer
from toksmith._loading import load, openai_encoding, tuned_from
from toksmith._support import at_least, cached_property
from toksmith.errors import ArgumentError, ArgumentTypeError, FileError, MissingExtraError

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, ModelPrice, Provider

_FLAGS = "give its prices with --input-price and --output-price (input_price=, output_price=)"
_STAND_IN = "o200k_base"
_UNPUBLISHED = ("claude", "gemini", "grok", "amazon.nova")


class Charge(NamedTuple):
    """A request's costs in dollars. `input` has all that is neither a cache's read nor output."""

    input: float
    cached: float
    output: float


class Model:
    """A model that is sold by the token.

    Its prices and context `window` come from genai-prices, where no argument gives them. Prices are
    in US dollars for a million tokens. `provider` names the seller, if that is not the maker.
    `tokenizer` is needed for exact counts of any model but OpenAI's.

    >>> from toksmith.cost import Model
    >>> tok = toksmith.load("smollm2")
    >>> model = Model("ours", input_price=2, output_price=8, window=8192, tokenizer=tok)
    >>> model, model.window
    (<Model 'ours'>, 8192)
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
            self._seller, self._entry = _find(name, provider)
            self.provider = self._seller.id
        except (ArgumentError, MissingExtraError):
            if input_price is None:
                raise
        listed = self._entry.context_window if self._entry else None
        self.window: int | None = listed if window is None else at_least(1, "window", window)

    @cached_property
    def _base(self) -> str:
        """The model's name without its seller, or that of the one that it was fine-tuned from."""
        name = _without_seller(self.name)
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
        """Price some usage, which has genai-prices' keys: its input includes what was cached."""
        total, cached = usage.get("input_tokens", 0), usage.get("cache_read_tokens", 0)
        counts = total - cached, cached, usage.get("output_tokens", 0)
        if self._seller and self._entry:
            bill = self._entry.calc_price(
                usage, self._seller, genai_request_timestamp=when, price_context=terms
            )
            reads = _cached_rate(bill.model_price, total) * cached / 1e6
            output = float(bill.output_price)
            listed = Charge(float(bill.total_price) - output - reads, reads, output)
        elif counts[2] and self._rates[2] is None:
            raise ArgumentError(f"the price table has no model {self.name!r}; {_FLAGS}.")
        else:
            listed = Charge(0, cached * (self._rates[0] or 0) / 1e6, 0)
        return Charge._make(
            round(cost if rate is None else count * rate / 1e6, 12) + 0.0
            for cost, rate, count in zip(listed, self._rates, counts, strict=True)
        )

    def _unlisted(self, terms: Mapping[str, str], when: datetime | None = None) -> list[str]:
        """Give a caveat for each term, such as a service tier, that the table has no rate for."""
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
    """Whether a tokenizer is one of OpenAI's, judged by its size so that nothing is downloaded."""
    sizes = {"o200k": 199_998, "cl100k": 100_256, "p50k": 50_280, "r50k": 50_256}
    return sum(map(bool, tok.spec.model.pieces)) - sizes[encoding.split("_")[0]] in range(24)


def _rate(name: str, value: float | None) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{name} must be dollars for a million tokens, not {value!r}.")
    return float(value)


def snapshot(otherwise: str = "") -> DataSnapshot:
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        raise MissingExtraError(
            f"genai-prices is not installed: pip install 'toksmith[cost]'{otherwise}."
        ) from None
    return get_snapshot()


def _find(name: str, provider: str | None) -> tuple[Provider, ModelInfo]:
    """Find a model as its maker sells it, unless `provider` or a prefix like "groq/" differs."""
    table = snapshot(f", or {_FLAGS}")
    is_tuned = bool(tuned_from(_without_seller(name)))
    for seller_name, model_name in _readings(name, provider):
        with suppress(LookupError):
            seller, entry = table.find_provider_model(model_name, None, seller_name, None)
            # The table's looser patterns also match a fine-tuned name, which costs more.
            if not is_tuned or tuned_from(entry.id):
                return seller, entry

    if is_tuned:
        raise ArgumentError(f"the price table has no rate for the fine-tuned {name!r}; {_FLAGS}.")
    if sellers := [seller.id for seller in table.providers if seller.find_model(name)]:
        raise ArgumentError(f"name who sells {name!r} with --provider: {', '.join(sellers)}.")
    known = {model.id for seller in table.providers for model in seller.models}
    near = " or ".join(get_close_matches(name.lower(), known, 2))
    fix = f"Did you mean {near}? If not," if near else "Upgrade genai-prices, or"
    raise ArgumentError(f"the price table has no model {name!r}. {fix} {_FLAGS}.")


def _without_seller(name: str) -> str:
    """Strip what gateways put before a model's name, such as "azure/" or "openai:"."""
    return re.sub(r"^(.*/)?((openai|azure):)?", "", name.lower())


def _readings(name: str, provider: str | None) -> Iterator[tuple[str | None, str]]:
    """Yield who may sell a model, and under which name, the likeliest first."""
    yield provider, name
    if provider:
        yield provider, _without_seller(name)
        return
    yield "openai", name
    if prefixed := re.fullmatch(r"([\w-]+)[/:](.+)", name):
        yield prefixed[1], prefixed[2]
    if "models/" in name:
        yield "google", _without_seller(name)
    if re.match(r"arn:aws|[a-z-]+\.[a-z]", name):  # as in us.amazon.nova-pro-v1:0
        yield "aws", _without_seller(name)


def _cached_rate(prices: ModelPrice, input_tokens: float) -> float:
    """Find the rate for cached input. Some rise for the whole request once it passes a size."""
    rate: Any = prices.cache_read_mtok if prices.cache_read_mtok is not None else prices.input_mtok
    passed = [tier.price for tier in getattr(rate, "tiers", []) if input_tokens > tier.start]
    return float(passed[-1] if passed else getattr(rate, "base", rate) or 0)
