"""Reading messages and tools as OpenAI's two APIs, Anthropic's and ShareGPT write them."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from toksmith.chat._dialogue import ROLES, Call, Json, Media, Message, Text
from toksmith.chat._messages import REASONING, TOOLS
from toksmith.chat._plain import Copier, as_json, opaque_in, without_blanks
from toksmith.errors import ArgumentError

_ROLES = {
    **{role: role for role in ROLES},
    "human": "user",
    **dict.fromkeys(["gpt", "chatgpt", "model", "ai", "bot", "chatbot"], "assistant"),
    **dict.fromkeys(["function_call", "tool_call"], "assistant"),
    **dict.fromkeys([*TOOLS, "function_response", "tool_response"], "tool"),
}
_SPEAKERS = ("user", "assistant", "system", "developer")
_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_REASONING_PARTS = ("thinking", "reasoning", "reasoning_text", "summary_text")
_REPLY_FIELDS = ("tool_calls", "function_call", *REASONING)
_SAYING_FIELDS = ("content", "value", "output", "arguments", *_REPLY_FIELDS)
_MEDIA_FIELDS = ("audio", "image", "images", "videos")
_MEDIA_PART = re.compile(r"(input_)?(image|audio|video|file|document)(_url)?|search_result")
_WEIGHTS = ("weight", "train", "training", "loss")

# What an API notes about a message, a part or a tool, and never shows to the model.
_BOOKKEEPING = frozenset(
    ["type", "id", "status", "model", "usage", "stop_reason", "stop_sequence", "annotations"]
) | {
    "cache_control",
    "citations",
    "logprobs",
    "parsed",
    "parsed_output",
    "defer_loading",
    *_WEIGHTS,
}

_THOUGHT = re.compile(r"\s*<think>(.*?)</think>", re.DOTALL)


class MessageReader:
    """Reads a conversation's items in order. It takes them apart, so they must be copies."""

    def __init__(self, copier: Copier) -> None:
        self.messages: list[Message] = []
        self._copier = copier
        self._index: int | None = None
        self._awaits_reply = False
        """Whether the last item was reasoning, which belongs to the reply that follows it."""
        self._unanswered: dict[int, Call] = {}
        self._names: dict[str, str] = {}
        """The tool of each call so far, by the call's id."""

    def add(self, item: Json, index: int | None) -> None:
        role, content = item.get("role"), item.get("content")
        if len(item) == 2 and type(content) is str and role in _SPEAKERS and not self._awaits_reply:
            self.messages.append(Message(role, (Text(content),), index))  # the usual message
            return
        self._index, item = index, without_blanks(item)
        kind = item.get("type")
        opaque = self._copier.has_opaque and opaque_in([item.get(key) for key in _SAYING_FIELDS])
        if kind in _CALL_ITEMS:
            self._add_reply(Message("assistant", (), index, calls=(self._call(item),)), joins=True)
        elif kind in _RESULT_ITEMS:
            self._add_result(item.get("output"), item.get("call_id"), None)
        elif kind == "reasoning":
            reasoning = _reasoning_in(item.get("content") or item.get("summary"))
            is_secret = not reasoning and "encrypted_content" in item
            self._add_reply(Message("assistant", (), index, reasoning, is_secret))
        else:
            self._add_message(item)
        self._awaits_reply = kind == "reasoning"
        if opaque:  # its name would pass for text
            last = self.messages[-1]
            self.messages[-1] = replace(last, parts=(*last.parts, Media(opaque.strip("<>"), {})))

    def _add_message(self, item: Json) -> None:
        if "role" not in item:
            item = {str(key).lower(): value for key, value in item.items()}
        given = item.get("role", item.get("from"))
        if not isinstance(given, str):
            if isinstance(kind := item.get("type"), str) and kind != "message":
                raise self._error(f"is an item of the type {kind[:80]!r}, which no template takes")
            keys = ", ".join(map(repr, item)) or "none"
            raise self._error(f'needs a "role", such as "user". Its keys: {keys}')
        lowered = given.strip().lower()
        role = _ROLES.get(lowered, lowered)
        # An API's or a data set's word for a role is never the template's own.
        is_own_word = item.pop("role", None) and lowered not in (role, "function")
        spelling = given if is_own_word or role not in ROLES else None
        item.pop("from", None)
        content = item.pop("content" if "content" in item else "value", None)
        name = _string(item.pop("name", None))
        if role == "tool":
            call_id = item.pop("tool_call_id", None)
            self._add_result(content, call_id, name, spelling=spelling, extra=_extra(item))
            return

        calls, thoughts = list[Call](), list[str]()
        for key in [key for key in _REPLY_FIELDS if key in item]:
            if key in REASONING:
                thoughts.append(_reasoning_in(item.pop(key)))
            else:
                calls += self._calls(item.pop(key))
        if not any(thoughts):  # OpenRouter's field, which otherwise repeats "reasoning"
            thoughts.append(_reasoning_in(item.get("reasoning_details")))
        if is_call := lowered in ("function_call", "tool_call"):
            if isinstance(content, str) and (thought := _THOUGHT.match(content)):
                thoughts.append(thought[1].strip("\n"))
                content = content[thought.end() :]
            calls, content, spelling = calls + self._calls(content or []), None, None

        parts: list[Text | Media] = []
        is_secret, count = False, len(self.messages)
        for block in [*_blocks(content), *_blocks(item.pop("refusal", None))]:
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                calls.append(self._call(block))
            elif kind == "tool_result":
                extra = {"is_error": True} if block.get("is_error") else {}
                self._add_result(block.get("content"), block.get("tool_use_id"), None, extra=extra)
            elif kind in _REASONING_PARTS:
                thoughts.append(_reasoning_in(block))
            elif kind == "redacted_thinking":
                is_secret = True
            else:
                parts.append(_part(block))
        parts += [Media(key, {key: item.pop(key)}) for key in _MEDIA_FIELDS if key in item]
        reasoning = "\n\n".join(filter(None, dict.fromkeys(thoughts)))  # servers send it twice
        weight = self._weight(item) if item else 1
        said = (role, tuple(parts), self._index, reasoning, is_secret, tuple(calls))
        message = Message(*said, name=name, weight=weight, spelling=spelling, extra=_extra(item))
        if role == "assistant":
            self._add_reply(message, joins=is_call)
        elif len(self.messages) == count or message.text or any(type(p) is Media for p in parts):
            self.messages.append(message)

    def _add_reply(self, reply: Message, joins: bool = False) -> None:
        """Some forms give a reply's reasoning, its text and each call as items of their own."""
        last = self.messages[-1] if self.messages else None
        joins = joins or bool(last and last.calls and reply.calls and not reply.text)
        if last and last.role == "assistant" and (joins or self._awaits_reply):
            self.messages[-1] = replace(
                last,
                parts=last.parts + reply.parts,
                reasoning="\n\n".join(filter(None, [last.reasoning, reply.reasoning])),
                has_secret_reasoning=last.has_secret_reasoning or reply.has_secret_reasoning,
                calls=last.calls + reply.calls,
                weight=min(last.weight, reply.weight),
                extra=last.extra | reply.extra,
            )
        else:
            self.messages.append(reply)
        if reply.calls:
            self._unanswered = dict(enumerate(self.messages[-1].calls))
            self._names |= {call.id: call.name for call in reply.calls if call.id}

    def _add_result(self, content: Any, given_id: Any, name: str | None, **fields: Any) -> None:
        """A form may leave out the id or the name of the call, which then supplies them."""
        call_id = _string(given_id)
        if (number := self._call_answered(call_id, name)) is not None:
            call = self._unanswered.pop(number)
            call_id, name = call_id or call.id, name or call.name
        name = name or self._names.get(call_id or "")
        parts, data = _result(content)
        answer: Json = {"call_id": call_id, "call_number": number, "name": name}
        self.messages.append(Message("tool", parts, self._index, **answer, data=data, **fields))

    def _call_answered(self, call_id: str | None, name: str | None) -> int | None:
        """The call with this id, or else the first that a result without one could answer."""
        first = None
        for number, call in self._unanswered.items():
            if call_id and call.id:
                if call_id == call.id:
                    return number
            elif first is None and name in (None, call.name):
                first = number
        return first

    def _calls(self, value: Any) -> list[Call]:
        calls = self._copier.parsed(value)
        return [
            self._call(call) for call in (calls if isinstance(calls, list | tuple) else [calls])
        ]

    def _call(self, given: Any) -> Call:
        if not isinstance(call := self._copier.parsed(given), dict):
            example = '{"name": "tide", "arguments": {"port": "Oban"}}'
            raise self._error(f"has a tool call that is not an object, such as {example}")
        inner = self._copier.parsed(call.get("function") or call.get("custom"))
        function = without_blanks(inner if isinstance(inner, dict) else call)
        keys = [key for key in ("arguments", "input", "parameters", "args") if key in function]
        written = function[keys[0]] if keys else ""
        arguments = self._copier.parsed(self._copier.parsed(written))  # some are encoded twice
        if not isinstance(arguments, dict):
            text = written if isinstance(written, str) else as_json(written)
            arguments = {} if text.strip() in ("", "null") else text
        call_id = _string(call.get("call_id") or call.get("id"))
        return Call(_string(function.get("name")) or "", arguments, call_id)

    def _weight(self, item: Json) -> int:
        weight = item.get("weight", 1)
        if weight not in (0, 1):
            raise self._error(f"has the weight {weight!r}. Give 1 to learn a reply, or else 0")
        return int(weight == 1 and all(item.get(key) != 0 for key in _WEIGHTS))

    def _error(self, problem: str) -> ArgumentError:
        return ArgumentError(f"{Message('', index=self._index).place} {problem}.")


def _string(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def _extra(fields: Json) -> Json:
    return fields and {key: value for key, value in fields.items() if key not in _BOOKKEEPING}


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, list | tuple):
        return [block for block in content if block is not None]
    return [] if content is None else [content]


def _result(content: Any) -> tuple[tuple[Text | Media, ...], Any]:
    """A result's parts, and the object or list that it is, if it is the tool's own data."""
    if isinstance(content, str):
        return (Text(content),), None
    blocks = _blocks(content)
    if blocks and not any(map(_is_part, blocks)):
        return (Text(as_json(content)),), content
    return tuple(_part(b) if _is_part(b) else Text(as_json(b)) for b in blocks), None


def _is_part(block: Any) -> bool:
    """Whether something in a tool's result is a part of a message, rather than the tool's data."""
    if not isinstance(block, dict) or not isinstance(kind := block.get("type"), str):
        return False
    if kind in _TEXT_PARTS:
        fields = _extra(without_blanks(block))
        return list(fields) == ["text"] and isinstance(fields["text"], str)
    payloads = {kind, "source", "data", "image_url", "file_id", "file_data", "file_url"}
    return bool(_MEDIA_PART.fullmatch(kind)) and not payloads.isdisjoint(block)


def _part(block: Any) -> Text | Media:
    if not isinstance(block, dict):
        return Text(block if isinstance(block, str) else as_json(block))
    fields = without_blanks(block)
    kinds = [*filter(_MEDIA_PART.fullmatch, map(str, fields)), *fields.keys() & {"text"}, *fields]
    kind = fields.get("type", kinds[0] if kinds else "text")
    key = "refusal" if "refusal" in fields else "text"
    if kind in _TEXT_PARTS and isinstance(fields.get(key), str):
        return Text(fields.pop(key), _extra(fields))
    if kind in _TEXT_PARTS and not _extra(fields):
        return Text("")
    return Media(str(kind), block)


def _reasoning_in(value: Any) -> str:
    return "\n\n".join(filter(None, _texts_in(value)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key in ("text", "content", "summary", *REASONING):
            yield from _texts_in(value.get(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def read_tool(given: Json, copier: Copier) -> Json:
    """A function in the form of Chat Completions. Any other kind of tool stays as it is."""
    tool = without_blanks(given)
    inner = copier.parsed(tool.get("function"))
    fields = without_blanks(inner) if isinstance(inner, dict) else tool
    is_function = tool.get("type", "function") == "function" or "input_schema" in fields
    if not is_function or "name" not in fields:
        return tool
    if (schema := fields.pop("input_schema", fields.get("parameters"))) is not None:
        fields["parameters"] = copier.parsed(schema)
    if not fields.get("strict"):
        fields.pop("strict", None)
    # Templates print these in the order of their keys, which differs from one client to the next.
    first = {key: fields[key] for key in ("name", "description", "parameters") if key in fields}
    rest = {key: value for key, value in fields.items() if key not in _BOOKKEEPING}
    return {"type": "function", "function": first | rest}
