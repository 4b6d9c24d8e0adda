"""The prices that ship with genai-prices. Its updates from the network are never started."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from toksmith._loading import tuned_from
from toksmith.errors import ArgumentError, MissingExtraError

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, ModelPrice, Provider

FLAGS = "give its prices with --input-price and --output-price (input_price=, output_price=)"


def snapshot(otherwise: str = "") -> DataSnapshot:
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        raise MissingExtraError(
            f"genai-prices is not installed: pip install 'toksmith[cost]'{otherwise}."
        ) from None
    return get_snapshot()


def find(name: str, provider: str | None) -> tuple[Provider, ModelInfo]:
    """A model as its maker sells it, unless `provider` or a prefix like "groq/" names another."""
    table = snapshot(f", or {FLAGS}")
    is_tuned = bool(tuned_from(without_seller(name)))
    for seller_name, model_name in _readings(name, provider):
        with suppress(LookupError):
            seller, entry = table.find_provider_model(model_name, None, seller_name, None)
            # The table's looser patterns also match a fine-tuned name, which costs more.
            if not is_tuned or tuned_from(entry.id):
                return seller, entry

    if is_tuned:
        raise ArgumentError(f"the price table has no rate for the fine-tuned {name!r}; {FLAGS}.")
    if sellers := [seller.id for seller in table.providers if seller.find_model(name)]:
        raise ArgumentError(f"name who sells {name!r} with --provider: {', '.join(sellers)}.")
    known = {model.id for seller in table.providers for model in seller.models}
    near = " or ".join(get_close_matches(name.lower(), known, 2))
    fix = f"Did you mean {near}? If not," if near else "Upgrade genai-prices, or"
    raise ArgumentError(f"the price table has no model {name!r}. {fix} {FLAGS}.")


def without_seller(name: str) -> str:
    """A model's name without what gateways put before it, such as "azure/" or "openai:"."""
    return re.sub(r"^(.*/)?((openai|azure):)?", "", name.lower())


def _readings(name: str, provider: str | None) -> Iterator[tuple[str | None, str]]:
    """Who may sell a name, and as what, the likeliest first."""
    yield provider, name
    if provider:
        yield provider, without_seller(name)
        return
    yield "openai", name
    if prefixed := re.fullmatch(r"([\w-]+)[/:](.+)", name):
        yield prefixed[1], prefixed[2]
    if "models/" in name:
        yield "google", without_seller(name)
    if re.match(r"arn:aws|[a-z-]+\.[a-z]", name):  # as in us.amazon.nova-pro-v1:0
        yield "aws", without_seller(name)


def cached_rate(prices: ModelPrice, input_tokens: float) -> float:
    """Some rates rise for the whole request once its input passes a size."""
    rate: Any = prices.cache_read_mtok if prices.cache_read_mtok is not None else prices.input_mtok
    passed = [tier.price for tier in getattr(rate, "tiers", []) if input_tokens > tier.start]
    return float(passed[-1] if passed else getattr(rate, "base", rate) or 0)
