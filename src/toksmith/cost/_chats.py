"""Counting a conversation: by the model's own template, or else as OpenAI's cookbook does."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from toksmith._sources import openai_encoding, tuned_from
from toksmith._tokenizer import Tokenizer
from toksmith.chat import Dialogue, Message, Text, encode
from toksmith.cost._request import StoredRequest

Count = Callable[[str], int]

_MEASURED = ("gpt-3.5", "gpt-35", "gpt-4", "chatgpt-4")
"""The models for which the cookbook's rule for messages is known to hold."""


def count_chat(tok: Tokenizer, stored: StoredRequest, name: str) -> tuple[int, list[str]]:
    """The tokens of a stored chat, and why that is an estimate, if it is."""
    if tok.spec.config.chat_templates:
        return count_by_template(tok, stored.chat, add_generation_prompt=False)
    return count_by_cookbook(tok, stored.chat, tuned_from(name) or name)


def count_by_template(
    tok: Tokenizer, chat: Dialogue, add_generation_prompt: bool
) -> tuple[int, list[str]]:
    """A chat's tokens as the model sees them, and why that is an estimate, if it is."""
    if caveats := _media(chat):
        texts = [
            replace(message, parts=tuple(part for part in message.parts if isinstance(part, Text)))
            for message in chat.messages
        ]
        chat = replace(chat, messages=texts, media_fields=())
    messages: Any = chat  # `encode` takes a Dialogue too, which its public signature doesn't show
    return len(encode(tok, messages, add_generation_prompt=add_generation_prompt)), caveats


def count_by_cookbook(tok: Tokenizer, chat: Dialogue, model: str) -> tuple[int, list[str]]:
    """A chat's tokens as OpenAI bills them, and why that is an estimate, if it is."""
    chat.check_roles()
    count = partial(tok.count, add_special=False)
    per_message, per_name = (4, -1) if model.endswith("turbo-0301") else (3, 1)
    tokens = 3  # which open the reply
    for message in chat.messages:
        tokens += per_message + sum(map(count, _texts(message)))
        tokens += per_name + count(message.name) if message.name else 0
    tokens += sum(count(_json(document)) for document in chat.documents)
    tokens += _count_tools(chat.tools, count, openai_encoding(model) == "cl100k_base")

    caveats = []
    if not model.startswith(_MEASURED):
        caveats.append("each message's overhead is taken to be that of gpt-4o")
    if chat.tools or chat.documents or not all(map(_is_plain, chat.messages)):
        caveats.append("tools, calls, reasoning and other fields beside text are counted roughly")
    if chat.variables:
        caveats.append("chat_template_kwargs is not counted, since there is no template")
    return tokens, caveats + _media(chat)


def _media(chat: Dialogue) -> list[str]:
    kinds = dict.fromkeys(part.kind[:40] for _, part in chat.media())
    parts = [f"images, audio and files are not counted ({kind})" for kind in kinds]
    return parts + [f"the field {key!r} is not counted" for key in chat.media_fields]


def _is_plain(message: Message) -> bool:
    """Whether the cookbook's rule covers all of a message."""
    has_more = message.calls or message.reasoning or message.has_secret_reasoning or message.extra
    return not has_more and message.role != "tool"


def _texts(message: Message) -> Iterator[str]:
    yield "system" if message.role == "developer" else message.role
    yield from (message.text, message.reasoning)
    for call in message.calls:
        yield from (call.name, _json(call.arguments))
    yield from map(_json, message.extra.values())


def _json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _count_tools(tools: list[dict[str, Any]], count: Count, is_before_4o: bool) -> int:
    total = 12 if tools else 0
    for tool in tools:
        function = _object(tool.get("function")) or tool
        total += (10 if is_before_4o else 7) + count(f"{function.get('name')}:{_about(function)}")
        total += _count_properties(function.get("parameters"), count)
    return total


def _count_properties(schema: object, count: Count) -> int:
    """The cookbook has no nested schemas, which are counted here as the outer one is."""
    properties = _object(_object(schema).get("properties"))
    total = 3 if properties else 0
    for name, field in zip(properties, map(_object, properties.values()), strict=True):
        total += 3 + count(f"{name}:{field.get('type', '')}:{_about(field)}")
        if isinstance(choices := field.get("enum"), list):
            total += sum(3 + count(str(choice)) for choice in choices) - 3
        total += _count_properties(field.get("items", field), count)
    return total


def _about(schema: dict[str, Any]) -> str:
    return str(schema.get("description", "")).removesuffix(".")


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
