"""Callers' messages, tools and documents, as the plain data that a template sees."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from toksmith._engine.templates.markers import Markers, Own, without_seals
from toksmith._engine.templates.sandbox import RUN
from toksmith.errors import ArgumentError, ArgumentTypeError

Message = dict[str, Any]

ASSISTANTS = ("assistant", "model")
SYSTEMS = ("system", "developer")
TOOLS = ("tool", "ipython", "observation", "function", "tool_results")
USUAL_ROLES = frozenset(["user", *ASSISTANTS, *SYSTEMS, *TOOLS])
REASONING = ("reasoning_content", "thinking", "reasoning")

# A template may build a marker from these roles. Any other role is text.
OWN_ROLES = {role: Own(role) for role in USUAL_ROLES}
_DEEPEST = 100


class Reader:
    """Copies values as JSON's types, since others have methods that a sandbox can't judge."""

    def __init__(self) -> None:
        self.size = 0
        """About how many characters have been read."""

    def value(self, value: Any, depth: int = 0) -> Any:
        self.size += 16
        if isinstance(value, str):
            self.size += len(value)
            return without_seals(value)
        if value is None or isinstance(value, bool):
            return value
        if depth > _DEEPEST:
            raise ArgumentError(f"a chat's data is nested over {_DEEPEST} deep, or holds itself.")
        depth += 1
        if isinstance(value, Mapping):
            return {self.value(key, depth): self.value(item, depth) for key, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self.value(item, depth) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, int | float):
            return int(value) if isinstance(value, int) else float(value)
        return self.value(_simpler(value), depth)

    def objects(self, name: str, values: object) -> list[Message]:
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            raise ArgumentTypeError(f"{name} must be a list of dicts, not {type(values).__name__}.")
        objects = []
        for i, value in enumerate(values):
            objects.append(self.value(value))
            if not isinstance(objects[-1], dict):
                fix = "; give its JSON schema" if callable(value) else ""
                kind = type(value).__name__
                raise ArgumentTypeError(f"{name}[{i}] must be a dict, not {kind}{fix}.")
        return objects

    def messages(self, values: object) -> list[Message]:
        """A key that holds None is left out, as templates expect."""
        messages = self.objects("messages", values)
        if not messages:
            raise ArgumentError("messages is empty; a chat needs at least one.")
        for i, message in enumerate(messages):
            if not isinstance(message.get("role"), str):
                keys = ", ".join(map(repr, message)) or "none"
                raise ArgumentError(
                    f'messages[{i}] needs a "role", such as "user". Its keys: {keys}.'
                )
        return [{k: v for k, v in message.items() if v is not None} for message in messages]


def _simpler(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":  # a list, as pandas holds one
        return value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if callable(getattr(value, "model_dump", None)):  # pydantic's, as in OpenAI's client
        return value.model_dump()
    return f"<{type(value).__name__}>"  # an image, say, of which a template needs only the key


class Result(dict[str, Any]):
    """A message with a tool's result, which some templates write inside the assistant's turn."""

    def __getitem__(self, key: str) -> Any:
        if key == ("content" if super().get("role") in TOOLS else "tool_responses"):
            run = RUN.get(None)
            if run:
                run.results.append((run.written, self))
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 - this is `get`


def for_template(message: Message, markers: Markers) -> Message:
    """A message as transformers hands it to a template, without the keys that hold None."""
    role = message["role"]
    message = {key: value for key, value in message.items() if value is not None}
    message["role"] = OWN_ROLES.get(role, role)
    if role in ASSISTANTS:
        for key in message.keys() & {"content", *REASONING}:
            message[key] = _reply(message[key], markers)
    if names := [key for key in REASONING if key in message]:
        reasoning = message[names[0]]
        message = {"thinking": reasoning, **message, "reasoning_content": reasoning}
    return Result(message) if role in TOOLS or "tool_responses" in message else message


def _reply(content: Any, markers: Markers) -> Any:
    if isinstance(content, list):
        return [_reply(part, markers) for part in content]
    if isinstance(content, dict) and "text" in content:
        return content | {"text": _reply(content["text"], markers)}
    return markers.seal_reply(content) if isinstance(content, str) else content


def text_of(content: object) -> str:
    """A message's content, which is a string or a list of parts."""
    if isinstance(content, list | tuple):
        return "".join(map(text_of, content))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return content if isinstance(content, str) else ""
