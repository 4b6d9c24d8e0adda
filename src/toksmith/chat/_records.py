"""A data set's record as a conversation."""

from typing import Any

from msgspec.structs import replace

from toksmith._documents.fields import find_field
from toksmith.chat._dialogue import Call, Dialogue
from toksmith.chat._read import is_chat, read_chat

_LISTS = ("messages", "conversations", "conversation")


def dialogue_in(record: Any, field: str | None, is_row: bool) -> Dialogue:
    """Read a record, or with `is_row` a table's row. `field` names the one with the messages."""
    if not isinstance(record, dict):
        return read_chat(record if isinstance(record, list) else {"messages": record})
    record = {name.strip(): _transposed(value) for name, value in record.items()}
    if not is_row and _has_filled_schema(record.get("tools")):
        record, is_row = _without_nulls(record), True
    dialogue = read_chat(record) if field is None else _in_field(record, field)
    return _with_integers(dialogue) if is_row and dialogue.tools else dialogue


def _transposed(value: Any) -> Any:
    """Before version 4, `datasets` stored a `Sequence` of messages as one list for each key."""
    if not isinstance(value, dict) or not value.keys() & {"role", "from"}:
        return value
    columns = value.values()
    if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
        return value
    return [dict(zip(value, message, strict=True)) for message in zip(*columns, strict=True)]


def _has_filled_schema(tools: Any) -> bool:
    """Tell JSON that was exported from a table by a parameter that is null, as no schema has it.

    The table gave each tool, and each call, the keys of all the others.
    """
    for tool in tools if isinstance(tools, list) else ():
        match tool.get("function") or tool if isinstance(tool, dict) else None:
            case {"parameters": {"properties": dict(known)}} if None in known.values():
                return True
    return False


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _in_field(record: dict[str, Any], field: str) -> Dialogue:
    """A field such as a preference set's "chosen" may hold only the reply to the "prompt"."""
    said = record[find_field(field, record)]
    others = {key.lower(): value for key, value in record.items() if key.lower() not in _LISTS}
    if others.get("prompt") and field.lower() != "prompt" and not _has_a_question(said):
        return read_chat(others | {"completion": said})
    return read_chat(others | {"messages": said})


def _has_a_question(value: Any) -> bool:
    chat = {"messages": value}
    return is_chat(chat) and any(message.role == "user" for message in read_chat(chat).messages)


def _with_integers(dialogue: Dialogue) -> Dialogue:
    """A table makes an argument a float in every row if it is one in any. The tool tells which."""
    functions = [tool["function"] for tool in dialogue.tools if type(tool.get("function")) is dict]
    schemas = {str(function.get("name")): function.get("parameters") for function in functions}

    def restored(call: Call) -> Call:
        return replace(call, arguments=_as_declared(call.arguments, schemas.get(call.name)))

    messages = [replace(m, calls=tuple(map(restored, m.calls))) for m in dialogue.messages]
    return replace(dialogue, messages=messages)


def _as_declared(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if isinstance(value, dict) and isinstance(properties := schema.get("properties"), dict):
        return {key: _as_declared(item, properties.get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_declared(item, schema.get("items")) for item in value]
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and schema.get("type") == "integer" else value
