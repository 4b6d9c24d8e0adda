"""The roles and fields of the messages that a template sees."""

from typing import Any

from toksmith._engine import RUN, Markers, Own
from toksmith.chat._dialogue import Json

ASSISTANTS = ("assistant", "model")
SYSTEMS = ("system", "developer")
TOOLS = ("tool", "ipython", "observation", "function", "tool_results")
REASONING = ("reasoning_content", "thinking", "reasoning")

# A template may build a marker from these roles. Any other role is text.
OWN_ROLES = {role: Own(role) for role in ("user", *ASSISTANTS, *SYSTEMS, *TOOLS)}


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


def for_template(message: Json, markers: Markers) -> Json:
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
