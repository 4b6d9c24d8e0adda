"""What the page's text would cost as a model's input."""

from contextlib import suppress
from functools import lru_cache

from toksmith._core import Tokenizer
from toksmith._support import visible
from toksmith.cost import Model, quote
from toksmith.errors import ArgumentError, MissingExtraError

_ROUND_PRICE = "1"


def cost(tok: Tokenizer, tokens: int, price: str) -> dict[str, object]:
    """`price` is dollars for a million tokens, or a model's name.

    With none, it is that of the model that the tokenizer was loaded as, or else a round figure.
    """
    price = price.strip().removeprefix("$")
    for wanted in [price] if price else [tok.name or "", _ROUND_PRICE]:
        if model := _model(tok, wanted):
            quoted = quote(model, tokens)
            return {
                "dollars": quoted.total_cost,
                "basis": model.name,
                "isRough": quoted.is_estimate,
            }
    return {"basis": "Give dollars, or a model that the extra toksmith[cost] lists."}


@lru_cache(maxsize=256)
def _model(tok: Tokenizer, price: str) -> Model | None:
    with suppress(ValueError):
        rate = float(price)
        return Model(f"${rate:g} a million", input_price=rate, tokenizer=tok)
    with suppress(ArgumentError, MissingExtraError):
        return Model(visible(price), tokenizer=tok)
    return None
