"""The price of a request, before it is sent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

from toksmith._arguments import at_least
from toksmith.chat import read_chat
from toksmith.cost._chats import count_by_cookbook, count_by_template
from toksmith.cost._model import Model
from toksmith.cost._request import StoredRequest, settings_of
from toksmith.errors import ArgumentError


@dataclass(frozen=True)
class Quote:
    """One request's tokens, and their costs in US dollars."""

    model: str
    input_tokens: int
    """With those that are cached."""
    cached_tokens: int
    output_tokens: int
    """Of all the replies, if the request asks for several."""
    input_cost: float
    """Of the input that is not cached."""
    cached_cost: float
    output_cost: float
    total_cost: float
    window: int | None
    fits: bool | None
    """Whether the input and a reply fit the window; None if its size is unknown."""
    stand_in: str | None
    """The tokenizer that counted in place of the model's own."""
    caveats: tuple[str, ...]
    """Why this is an estimate; empty if it is exact."""

    @property
    def is_estimate(self) -> bool:
        """Whether there are any `caveats`."""
        return bool(self.caveats)


def quote(
    model: str | Model,
    prompt: str | int | Iterable[object] | Mapping[str, object],
    *,
    tools: Iterable[object] | None = None,
    cached_tokens: int = 0,
    output_tokens: int = 0,
) -> Quote:
    """Price a text, a chat, a whole request, or a number of tokens that `Model.tokenizer` counted.

    Up to `cached_tokens` of the input are priced as read from the provider's cache, and
    `output_tokens` is the expected length of each reply, reasoning included.
    """
    model = model if isinstance(model, Model) else Model(model)
    cached = at_least(0, "cached_tokens", cached_tokens)
    output = at_least(0, "output_tokens", output_tokens)
    messages, record = prompt if isinstance(prompt, StoredRequest) else (prompt, prompt)
    settings = settings_of(record)
    caveats = model._unlisted(settings.terms)
    if model.stand_in:
        caveats.append(f"{model.stand_in} stands in for the tokenizer of {model.name}")
    if not isinstance(prompt, str | int | Integral):
        chat, tok = read_chat(messages, tools), model.tokenizer
        if not model.stand_in and tok.spec.config.chat_templates:
            tokens, doubts = count_by_template(tok, chat, add_generation_prompt=True)
        else:
            tokens, doubts = count_by_cookbook(tok, chat, model._base)
            tokens += sum(tok.count(schema, add_special=False) for schema in settings.schemas)
        caveats += doubts
        caveats += [f"the field {key[:40]!r} may change the bill" for key in settings.uncounted]
    elif tools is not None:
        raise ArgumentError("tools go with a list of messages, not with a text or a count.")
    elif isinstance(prompt, str):
        tokens = model.tokenizer.count(prompt)
    elif (tokens := int(prompt)) < 0:
        raise ArgumentError(f"a prompt can't have {tokens} tokens.")

    cached = min(cached, tokens)
    outputs = output * settings.replies
    usage = {"input_tokens": tokens, "cache_read_tokens": cached, "output_tokens": outputs}
    charge = model._charge(usage, terms=settings.terms)
    return Quote(
        model=model.name,
        input_tokens=tokens,
        cached_tokens=cached,
        output_tokens=outputs,
        input_cost=charge.input,
        cached_cost=charge.cached,
        output_cost=charge.output,
        total_cost=round(sum(charge), 12),
        window=model.window,
        fits=None if model.window is None else tokens + output <= model.window,
        stand_in=model.stand_in,
        caveats=tuple(caveats),
    )
