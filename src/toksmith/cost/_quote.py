"""The price of a request, before it is sent."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Integral

from toksmith._arguments import at_least
from toksmith.chat import encode
from toksmith.chat._messages import Reader
from toksmith.cost import _openai
from toksmith.cost._model import Model
from toksmith.errors import ArgumentError


@dataclass(frozen=True)
class Quote:
    """One request's tokens, and their costs in US dollars."""

    model: str
    input_tokens: int
    """With those that are cached."""
    cached_tokens: int
    output_tokens: int
    input_cost: float
    """Of the input that is not cached."""
    cached_cost: float
    output_cost: float
    total_cost: float
    window: int | None
    fits: bool | None
    """Whether the input and the output fit the window; None if its size is unknown."""
    stand_in: str | None
    """The tokenizer that counted in place of the model's own."""
    caveats: tuple[str, ...]
    """Why the count is an estimate; empty if it is exact."""

    @property
    def is_estimate(self) -> bool:
        """Whether there are any `caveats`."""
        return bool(self.caveats)


def quote(
    model: str | Model,
    prompt: str | int | Iterable[object],
    *,
    tools: Iterable[object] | None = None,
    cached_tokens: int = 0,
    output_tokens: int = 0,
) -> Quote:
    """Price a text, a list of messages, or a number of tokens that `Model.tokenizer` counted.

    Up to `cached_tokens` of the input are priced as read from the provider's cache, and
    `output_tokens` is the expected length of the reply, reasoning included.
    """
    model = model if isinstance(model, Model) else Model(model)
    cached = at_least(0, "cached_tokens", cached_tokens)
    output = at_least(0, "output_tokens", output_tokens)
    caveats = []
    if model.stand_in:
        caveats.append(f"{model.stand_in} stands in for the tokenizer of {model.name}")
    if not isinstance(prompt, str | int | Integral):
        tokens, doubts = _count_chat(model, prompt, tools)
        caveats += doubts
    elif tools is not None:
        raise ArgumentError("tools go with a list of messages, not with a text or a count.")
    elif isinstance(prompt, str):
        tokens = model.tokenizer.count(prompt)
    elif (tokens := int(prompt)) < 0:
        raise ArgumentError(f"a prompt can't have {tokens} tokens.")

    cached = min(cached, tokens)
    charge = model._charge(
        {"input_tokens": tokens, "cache_read_tokens": cached, "output_tokens": output}
    )
    return Quote(
        model=model.name,
        input_tokens=tokens,
        cached_tokens=cached,
        output_tokens=output,
        input_cost=charge.input,
        cached_cost=charge.cached,
        output_cost=charge.output,
        total_cost=round(sum(charge), 12),
        window=model.window,
        fits=None if model.window is None else tokens + output <= model.window,
        stand_in=model.stand_in,
        caveats=tuple(caveats),
    )


def _count_chat(
    model: Model, given: Iterable[object], given_tools: Iterable[object] | None
) -> tuple[int, list[str]]:
    """By the model's own template if there is one, and else by OpenAI's rules."""
    messages, tools = Reader().messages(given), Reader().objects("tools", given_tools or [])
    tok = model.tokenizer
    if not model.stand_in and tok.spec.config.chat_templates:
        return len(encode(tok, messages, None, tools or None, add_generation_prompt=True)), []

    count, name = partial(tok.count, add_special=False), model.name.lower().rpartition("/")[2]
    tokens = _openai.count_messages(name, messages, count)
    tokens += _openai.count_tools(tools, count, is_before_4o=model._encoding == "cl100k_base")
    caveats = []
    if not name.startswith(_openai.MEASURED):
        caveats.append("each message's overhead is taken to be that of gpt-4o")
    if tools or not all(map(_openai.is_plain, messages)):
        caveats.append("tools and their calls are counted roughly, and images and files not at all")
    return tokens, caveats
