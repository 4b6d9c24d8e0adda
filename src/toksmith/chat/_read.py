"""Reading a conversation: a list of messages, an API's request, or a data set's record."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from toksmith.chat._dialogue import Dialogue, Json
from toksmith.chat._plain import Copier, listed, without_blanks
from toksmith.chat._read_messages import MessageReader, read_tool
from toksmith.errors import ArgumentError

_LISTS = ("messages", "conversations", "conversation")
_SYSTEMS = ("system", "instructions", "system_prompt")
_REPLIES = ("completion", "output", "response")
_MEDIA = ("image", "images", "audio", "audios", "video", "videos")
_NOT_VARIABLES = ("messages", "tools", "documents", "add_generation_prompt")


def read_chat(
    chat: object, tools: Iterable[object] | None = None, documents: Iterable[object] | None = None
) -> Dialogue:
    """Read a list of messages, a request or a record, in any of the forms in the manual.

    `tools` and `documents` are for a chat that doesn't hold its own. Nothing given is changed.
    """
    if isinstance(chat, Dialogue):
        dialogue = chat
    elif type(chat) is not list and isinstance(chat, Mapping):
        if (given := _items(fields := _fields(chat), Copier())) is None:
            raise _not_a_chat(chat)
        dialogue = _with_settings(_read_items(given), fields)
        if media := tuple(key for key in _MEDIA if _is_media(fields.get(key))):
            dialogue = replace(dialogue, media_fields=media)
    else:
        dialogue = _read_items(listed("messages", chat))
    if tools is None and documents is None:
        return dialogue
    return _with_settings(dialogue, {"tools": tools, "documents": documents})


def with_fields(dialogue: Dialogue, fields: Json) -> Dialogue:
    """Add the fields of an API's request that were given beside its messages."""
    copier = Copier()
    reader = MessageReader(copier)
    for key in _SYSTEMS:
        if fields.get(key):
            reader.add(_message("system", copier.value(fields[key])), None)
    messages, size = reader.messages + dialogue.messages, dialogue.size + copier.size
    return _with_settings(replace(dialogue, messages=messages, size=size), fields)


def _read_items(given: list[Any]) -> Dialogue:
    if not given:
        raise ArgumentError("messages is empty; a chat needs at least one.")
    copier = Copier()
    reader = MessageReader(copier)
    for index, item in enumerate(copier.objects("messages", given)):
        reader.add(item, index)
    return Dialogue(reader.messages, given, size=copier.size)


def _with_settings(dialogue: Dialogue, fields: Json) -> Dialogue:
    copier = Copier()
    tools = _objects("tools", fields, dialogue.given_tools, copier)
    if functions := _objects("functions", fields, None, copier):
        tools = (tools or []) + functions
    return replace(
        dialogue,
        tools=[read_tool(tool, copier) for tool in tools] if tools else dialogue.tools,
        given_tools=tools,
        documents=_objects("documents", fields, dialogue.documents, copier) or [],
        variables=_variables(fields, copier) | dialogue.variables,
        size=dialogue.size + copier.size,
    )


def is_chat(value: object) -> bool:
    """Whether a record has the fields of a conversation, in one of the forms that are read."""
    try:
        return isinstance(value, Mapping) and _items(_fields(value), Copier()) is not None
    except ArgumentError:
        return True  # reading it will say what is wrong


def _fields(record: Mapping[Any, Any]) -> Json:
    """A batch wraps each request, as "body" at OpenAI and as "params" at Anthropic."""
    fields = {
        str(key).lower(): value.tolist() if isinstance(value, np.ndarray) else value
        for key, value in record.items()
    }
    for key in ("body", "params"):
        inner = fields.get(key)
        is_request = isinstance(inner, Mapping) and ("messages" in inner or "input" in inner)
        if is_request and not fields.get("messages"):
            return _fields(fields[key])
    return without_blanks(fields)


def _items(fields: Json, copier: Copier) -> list[Any] | None:
    """A record's messages with its system prompt first, or None if it has no known form."""
    reply = next((fields[key] for key in _REPLIES if key in fields), None)
    lists = (copier.parsed(fields[key]) for key in _LISTS if key in fields)
    found = next((value for value in lists if isinstance(value, list | tuple) and value), None)
    is_prompt_alone = _is_messages(fields.get("prompt")) and "chosen" not in fields
    if found is not None:
        items = list(found)
        if reply and _role(items[-1]) in ("user", "human", "tool"):
            items += _said("assistant", reply)
    elif "instruction" in fields and reply is not None:  # Alpaca
        asked = [fields.get(key) for key in ("instruction", "input", "context")]
        question = "\n".join(str(text) for text in asked if text not in (None, ""))
        items = [*_history(fields, copier), _message("user", question)]
        items += _said("assistant", reply)
    elif "prompt" in fields and (reply is not None or is_prompt_alone):
        prompt, more = fields["prompt"], fields.get("input")
        if isinstance(prompt, str) and isinstance(more, str) and more not in prompt:
            prompt += "\n" + more
        items = _history(fields, copier) + _said("user", prompt)
        if reply is not None:  # only the completion is to be learned
            items = [_as_context(item, copier) for item in items]
            items += _said("assistant", reply)
    elif _is_messages(fields.get("input")) or (
        isinstance(fields.get("input"), str) and fields.keys() & {"model", "instructions", "output"}
    ):
        items = _said("user", fields["input"])
        items += [] if reply is None else _said("assistant", reply)
    else:
        return None
    systems = [_message("system", fields[key]) for key in _SYSTEMS if fields.get(key)]
    return [system for system in systems if not _repeats(system, items[0])] + items


def _is_media(value: object) -> bool:
    """A request's "audio" only names the voice of the reply."""
    if isinstance(value, Mapping):
        return "voice" not in value and any(item is not None for item in value.values())
    return value is not None and not isinstance(value, int | float) and value not in ("", [])


def _message(role: str, content: object) -> Json:
    return {"role": role, "content": content}


def _role(item: object) -> str:
    return str(item.get("role") or item.get("from")).lower() if isinstance(item, Mapping) else ""


def _repeats(system: Json, first: Any) -> bool:
    """Some data sets have the system prompt both in a column and as the first message."""
    return _role(first) == "system" and system["content"] in map(first.get, ["content", "value"])


def _is_messages(value: object) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    if isinstance(first := value[0], Mapping):
        return any(key in first for key in ("role", "from", "call_id", "summary"))
    return hasattr(first, "model_dump") or hasattr(first, "role")


def _said(role: str, value: Any) -> list[Any]:
    """A field that holds either messages, or the content of one."""
    if _is_messages(value):
        return list(value)
    return [value] if _is_messages([value]) else [_message(role, value)]


def _as_context(item: Any, copier: Copier) -> Any:
    plain = copier.value(item)
    is_reply = isinstance(plain, dict) and _role(plain) not in ("system", "user")
    return plain | {"weight": 0} if is_reply and plain.get("weight") is None else item


def _history(fields: Json, copier: Copier) -> list[Any]:
    history = copier.value(copier.parsed(fields.get("history") or []))
    if _is_messages(history):
        return list(history)
    if not isinstance(history, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in history
    ):
        raise ArgumentError('"history" must be a list of pairs, each a question and its answer.')
    return [m for pair in history for m in map(_message, ["user", "assistant"], pair)]


def _objects(
    name: str, fields: Json, known: list[Json] | None, copier: Copier
) -> list[Json] | None:
    """A field's list, or else the one already known. A table keeps a list as a string of JSON."""
    value = fields.get(name)
    if (value := copier.parsed(value or None) if isinstance(value, str) else value) is None:
        return known
    found = copier.objects(name, map(copier.parsed, listed(name, value)))
    if found and known and found != known:
        raise ArgumentError(f"the chat has {name} of its own, so don't give others beside it.")
    return known or found


def _variables(fields: Json, copier: Copier) -> Json:
    if not (given := fields.get("chat_template_kwargs")):
        return {}
    variables = copier.value(copier.parsed(given) or {})
    if not isinstance(variables, dict):
        raise ArgumentError('"chat_template_kwargs" must be an object of names and values.')
    variables = {str(name): value for name, value in variables.items() if value is not None}
    for name in variables:
        if name in _NOT_VARIABLES or name.endswith("_token"):
            raise ArgumentError(f'"chat_template_kwargs" may not set {name!r}. Take it out.')
    return variables


def _not_a_chat(record: Mapping[Any, Any]) -> ArgumentError:
    keys = ", ".join(repr(key) for key in list(record)[:12]) or "none"
    return ArgumentError(
        'this is not a chat, such as [{"role": "user", "content": "Hi"}], or an object with '
        '"messages", "conversations", "instruction" and "output", or "prompt" and "completion". '
        f"Its keys: {keys}."
    )
