"""OpenAI's count of a chat. Its template isn't public; these are the rules of its cookbook."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from toksmith.chat._messages import Message

Count = Callable[[str], int]

MEASURED = ("gpt-3.5", "gpt-35", "gpt-4", "chatgpt-4")
"""The models for which the rule for messages is known to hold."""


def count_messages(model: str, messages: list[Message], count: Count) -> int:
    per_message, per_name = (4, -1) if model.endswith("turbo-0301") else (3, 1)
    texts = sum(count(text) for message in messages for text in _texts(message))
    names = sum("name" in message for message in messages)
    return texts + per_message * len(messages) + per_name * names + 3


def is_plain(message: Message) -> bool:
    """Whether the rule covers all of a message."""
    content = message.get("content", "")
    is_text = isinstance(content, str) or (
        isinstance(content, list) and all(_object(part).get("type") == "text" for part in content)
    )
    return is_text and message.keys() <= {"role", "content", "name"}


def _texts(value: Any) -> Iterator[str]:
    """The texts of a message, with those of its calls and results, and without its media."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("arguments", "input") and not isinstance(item, str):
                yield json.dumps(item, ensure_ascii=False)
            elif key not in _UNCOUNTED:
                yield from _texts(item)


_UNCOUNTED = {"type", "id", "image_url", "input_audio", "file", "file_data", "source", "signature"}


def count_tools(tools: list[Message], count: Count, is_before_4o: bool) -> int:
    total = 12 if tools else 0
    for tool in tools:
        function = _object(tool.get("function")) or tool
        total += (10 if is_before_4o else 7) + count(f"{function.get('name')}:{_about(function)}")
        total += _count_properties(function.get("parameters", function.get("input_schema")), count)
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


def _about(schema: Message) -> str:
    return str(schema.get("description", "")).removesuffix(".")


def _object(value: object) -> Message:
    return value if isinstance(value, dict) else {}
