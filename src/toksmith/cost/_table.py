"""The prices that ship with genai-prices. Its updates from the network are never started."""

from __future__ import annotations

from contextlib import suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from toksmith.errors import ArgumentError, MissingExtraError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

FLAGS = "give its prices with --input-price and --output-price (input_price=, output_price=)"


def find(name: str, provider: str | None) -> tuple[str, ModelInfo]:
    """A model as its maker sells it, unless `provider` or a prefix like "groq/" names another."""
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        raise MissingExtraError(
            f"the price table is not installed: pip install 'toksmith[cost]', or {FLAGS}."
        ) from None
    table = get_snapshot()
    prefix, _, rest = name.partition("/")
    guesses = [(provider, name)] if provider else [(None, name), ("openai", name), (prefix, rest)]
    for seller_name, model_name in guesses:
        with suppress(LookupError):
            seller, entry = table.find_provider_model(model_name, None, seller_name, None)
            return seller.id, entry

    if sellers := [seller.id for seller in table.providers if seller.find_model(name)]:
        raise ArgumentError(f"name who sells {name!r} with --provider: {', '.join(sellers)}.")
    known = {model.id for seller in table.providers for model in seller.models}
    near = " or ".join(get_close_matches(name.lower(), known, 2))
    fix = f"Did you mean {near}? If not," if near else "Upgrade genai-prices, or"
    raise ArgumentError(f"the price table has no model {name!r}. {fix} {FLAGS}.")


def cached_rate(prices: ModelPrice, input_tokens: int) -> float:
    """Some rates rise for the whole request once its input passes a size."""
    rate: Any = prices.cache_read_mtok if prices.cache_read_mtok is not None else prices.input_mtok
    passed = [tier.price for tier in getattr(rate, "tiers", []) if input_tokens > tier.start]
    return float(passed[-1] if passed else getattr(rate, "base", rate) or 0)
