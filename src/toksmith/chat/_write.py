"""Writing a conversation out as the data that a template reads, with every text traced."""

from collections.abc import Callable
from typing import Any

from toksmith._engine.templates.template import Template
from toksmith._engine.templates.tracing import Source, traced
from toksmith.chat import _reasoning
from toksmith.chat._dialogue import Call, Json, Message, Text
from toksmith.chat._form import AS_PART, INLINE, Form
from toksmith.chat._messages import OWN_ROLES, REASONING, Result
from toksmith.chat._plain import as_json
from toksmith.errors import ArgumentError, TemplateError

_NO_PARAMETERS = {"type": "object", "properties": {}}
_SCHEMAS = {"parameters", "items", "anyOf", "oneOf", "allOf", "prefixItems", "additionalProperties"}
_DEFINITIONS = {"$defs", "definitions"}


class Writer:
    """Writes one rendering's inputs, and lists the texts in them that have to come out."""

    def __init__(self, form: Form, template: Template, knows_role: Callable[[str], bool]) -> None:
        self.sources: list[Source] = []
        self.thoughts: list[Source] = []
        """The reasoning, which a template may leave out of some replies."""
        self._form, self._knows_role = form, knows_role
        self._markers, self._words = template.markers, template.words

    def messages(self, messages: list[Message], tools: list[Json]) -> list[Json]:
        written = list(map(self._message, messages))
        if tools and self._form.tools == "in the system message":
            written[0]["tools"] = self._tools_as_json(tools)
        return written

    def _message(self, message: Message) -> Json:
        role = message.role
        if message.reasoning and self._form.place_of_reasoning(message) == INLINE:
            message = self._form.with_inline_reasoning(message)
        if message.spelling or role not in ("user", "assistant"):
            role = self._role(message)
        written: Json = {"role": OWN_ROLES.get(role, role), "content": self._content(message)}
        if message.name:
            written["name"] = message.name
        if message.call_id:
            written["tool_call_id"] = message.call_id
        if message.calls:
            written["tool_calls"] = [self._call(call, message) for call in message.calls]
            written["content"] = written["content"] or self._form.silence
        if message.reasoning:
            self._add_reasoning(message, written)
        elif self._form.needs_reasoning and message.role == "assistant":
            written["reasoning_content"] = ""
        if message.extra:
            # With nothing else in a message, what it says must be in a field of another name.
            is_empty = not (message.parts or message.calls or message.reasoning)
            for key, value in message.extra.items():
                is_said = key == "tool_responses" or (is_empty and key != "is_error")
                what = f"the field {key!r} of"
                written[key] = self._values(value, message, what) if is_said else value
        is_result = message.role == "tool" or "tool_responses" in written
        return Result(written) if is_result else written

    def _role(self, message: Message) -> str:
        role = message.role
        if message.spelling and self._knows_role(message.spelling):
            return message.spelling
        if role == "system" or (role == "developer" and not self._knows_role(role)):
            return self._form.system_role
        return self._form.result_role if role == "tool" else role

    def _content(self, message: Message) -> Any:
        form, parts = self._form, message.parts
        if message.data is not None and form.takes_data:
            return self._values(message.data, message, "the result in", with_keys=True)
        if (
            len(parts) == 1
            and type(only := parts[0]) is Text
            and not (only.extra or form.only_parts)
        ):
            return self._text(only.text, message)
        texts = [part for part in parts if isinstance(part, Text) and part.text]
        if form.only_parts and not (texts or message.calls or message.reasoning):
            return [self._part("", message)]  # such templates often look at the first part
        if (
            form.only_parts
            or (len(texts) > 1 and message.role in form.takes_parts)
            or any(not self._words.isdisjoint(part.extra) for part in texts)
        ):
            return [self._part(part.text, message) | part.extra for part in texts]
        return self._text(message.text, message)

    def _part(self, text: str, message: Message) -> Json:
        return {"type": "text", "text": self._text(text, message)}

    def _text(self, text: str, message: Message) -> str:
        if message.role != "assistant":
            return self._traced(text, message, "the result in" if message.role == "tool" else "")
        sealed = self._markers.seal_reply(text)
        if not _reasoning.has_reasoning(text):
            return self._traced(sealed, message, "the text of")
        trail = []
        for stretch, is_thought in _reasoning.stretches(text):
            if said := sealed[stretch].strip():
                what = "the reasoning of" if is_thought else "the text of"
                trail.append(Source(said, message, what))
                (self.thoughts if is_thought else self.sources).append(trail[-1])
        return traced(sealed, tuple(trail))

    def _add_reasoning(self, message: Message, written: Json) -> None:
        is_reply, reasoning = message.role == "assistant", message.reasoning
        reasoning = self._markers.seal_reply(reasoning) if is_reply else reasoning
        if said := reasoning.strip():
            source = Source(said, message, "the reasoning of")
            (self.thoughts if is_reply else self.sources).append(source)
            reasoning = traced(reasoning, source)
        if (place := self._form.place_of_reasoning(message)) == AS_PART:
            content = written["content"] or []
            parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
            written["content"] = [{"type": "thinking", "thinking": reasoning}, *parts]
        else:
            written |= dict.fromkeys(place or REASONING, reasoning)

    def _call(self, call: Call, message: Message) -> Json:
        if not call.name:
            raise ArgumentError(f'{message.place} has a tool call with no "name".')
        name, call_id, what = call.name, call.id, f"the call of {call.name!r} in"
        if call_id and self._form.ids == "with the name":
            call_id = self._traced(call_id, message, what)
        else:
            name = self._traced(name, message, what)
        given, what = call.arguments, f"an argument of {call.name!r} in"
        if isinstance(given, str):
            if not self._form.takes_any_arguments:
                raise TemplateError(
                    f"the arguments of {call.name!r} in {message.place} are not an object in JSON, "
                    f"and this chat template can hold no others. Mend them: {given[:80]!r}"
                )
            arguments = self._traced(given, message, what)
        elif self._form.arguments == "string":
            arguments = self._traced(as_json(given), message, what) if given else "{}"
        else:
            arguments = self._values(given, message, what, with_keys=True)
        written = {"type": "function", "function": {"name": name, "arguments": arguments}}
        return {"id": call_id, **written} if call_id else written

    def variables(self, tools: list[Json], documents: list[Json]) -> Json:
        """`tools` and `documents`, or whatever else the template calls them."""
        form = self._form
        variables: Json = {"tools": None if form.no_tools is None else [], "documents": None}
        if documents:
            variables["documents"] = [self._document(*pair) for pair in enumerate(documents)]
        if tools and form.tools in ("wrapped", "flat"):
            variables["tools"] = [self._tool(*pair) for pair in enumerate(tools)]
        elif tools and form.tools == "as functions":
            variables["functions"] = self._tools_as_json(tools)
        return variables

    def _tools_as_json(self, tools: list[Json]) -> str:
        return self._traced(as_json([tool.get("function", tool) for tool in tools]), None, "tools")

    def _tool(self, index: int, tool: Json) -> Json:
        function = tool.get("function")
        if not isinstance(function, dict) or "name" not in function:
            key = "name" if "name" in tool else "type" if "type" in tool else None
            said = {k: tool[k] for k in (key, "description") if k in tool} if key else tool
            return {**tool, **self._values(said, None, f"tools[{index}]")}
        name = f"the tool {function['name']!r}"
        function = function | {"name": self._values(function["name"], None, name)}
        if self._form.whole_tools:
            function = {"name": "", "description": "", "parameters": _NO_PARAMETERS} | function
        function = self._schema(function, name)
        return function if self._form.tools == "flat" else tool | {"function": function}

    def _schema(self, schema: Any, tool: str, outer: object = None) -> Any:
        """Names, descriptions and choices have to come out. Templates spell types their own way.

        A description needn't if it repeats the `outer` one, as those from pydantic's models do.
        """
        if type(schema) is not dict:
            return [self._schema(item, tool) for item in schema] if type(schema) is list else schema
        written = schema.copy()
        for key, value in schema.items():
            if key == "type":  # the commonest
                continue
            if key == "description" and type(value) is str and value != outer:
                written[key] = self._traced(value, None, f"a description in {tool}")
            elif key == "enum":
                written[key] = self._values(value, None, f"a parameter's choices in {tool}")
            elif key == "properties" and isinstance(value, dict):
                what, fields = f"a parameter of {tool}", {}
                for name, field in value.items():
                    traced_name = self._traced(str(name), None, what)
                    fields[traced_name] = self._schema(field, tool)
                written[key] = fields
            elif key in _DEFINITIONS and isinstance(value, dict):
                written[key] = {name: self._schema(field, tool) for name, field in value.items()}
            elif key in _SCHEMAS:
                written[key] = self._schema(value, tool, schema.get("description"))
        return written

    def _document(self, index: int, document: Json) -> Json:
        """Its text has to come out. Templates choose among the fields that describe it."""
        texts = [key for key, value in document.items() if isinstance(value, str)]
        key = "text" if "text" in texts else max(texts, key=lambda k: len(document[k]), default="")
        said = {key: document[key]} if texts else document
        return {**document, **self._values(said, None, f"documents[{index}]")}

    def _values(self, value: Any, owner: Message | None, what: str, with_keys: bool = False) -> Any:
        """A copy with its strings and numbers traced. True, false and null go with their keys."""
        kind = type(value)
        if kind is str:
            return self._traced(value, owner, what)
        if kind is dict:
            return {
                self._values(key, owner, what) if with_keys else key: (
                    self._values(item, owner, what, with_keys)
                )
                for key, item in value.items()
            }
        if kind is list or kind is tuple:
            return [self._values(item, owner, what, with_keys) for item in value]
        if kind is int or kind is float:
            self.sources.append(Source(str(value), owner, what))
            return traced(value, self.sources[-1])
        return value

    def _traced(self, text: str, owner: Message | None, what: str) -> str:
        if not (said := text.strip()):
            return text
        self.sources.append(source := Source(said, owner, what))
        return traced(text, source)
