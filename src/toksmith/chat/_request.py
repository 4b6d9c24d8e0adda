"""A template with all that it is to see but the messages, so that it can render several chats."""

import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from toksmith._engine.templates.markers import Unsealed
from toksmith._engine.templates.sandbox import Run
from toksmith._load import check_tokenizer
from toksmith._tokenizer import Tokenizer
from toksmith.chat._messages import REASONING, Message, Reader, for_template
from toksmith.chat._template import find_source, prepare
from toksmith.errors import ArgumentError, ArgumentTypeError, TemplateError

_GOES_ON = "CONTINUE_FINAL_MESSAGE_TAG "
"""Shows where a continued message ends. Some templates know transformers' spelling of it."""


class Rendering(NamedTuple):
    messages: list[Message]
    sealed: str
    run: Run


class Request:
    def __init__(
        self,
        tok: Tokenizer,
        messages: Iterable[object],
        template: str | os.PathLike[str] | None,
        tools: Iterable[object] | None,
        documents: Iterable[object] | None,
        add_generation_prompt: bool,
        continue_final_message: bool | str,
        markers: Iterable[str] | None,
        variables: Mapping[str, object],
        now: datetime | None = None,
    ) -> None:
        check_tokenizer(tok)
        if add_generation_prompt and continue_final_message:
            raise ArgumentError(
                "add_generation_prompt starts a new message, and continue_final_message goes on "
                "with the last one. Ask for one of them."
            )
        source = find_source(tok, template, tools is not None)
        self.template, self.encoder = prepare(tok, tok.spec.config, source, _set_of(markers))
        self.prompts = bool(add_generation_prompt)
        self._continued = "content" if continue_final_message is True else continue_final_message
        self._now = now or datetime.now()

        reader, seals = Reader(), self.template.markers
        self.messages = [for_template(message, seals) for message in reader.messages(messages)]
        self._variables = {
            name: seals.seal(value) if name.endswith("_token") and type(value) is str else value
            for name, value in reader.value(variables).items()
        }
        for name, values in ("tools", tools), ("documents", documents):
            self._variables[name] = None if values is None else reader.objects(name, values)
        self._size = reader.size

    def render(self, messages: list[Message], prompts: bool = False) -> Rendering:
        variables = self._variables | {"add_generation_prompt": prompts}
        return Rendering(
            messages, *self.template.render(messages, variables, self._size, self._now)
        )

    def finish(self, messages: list[Message]) -> tuple[Rendering, Unsealed]:
        """Render as the caller asked. The text of a continued chat ends before its rendering."""
        if not self._continued:
            rendering = self.render(messages, self.prompts)
            return rendering, self.template.markers.unseal(rendering.sealed)

        rendering = self.render([*messages[:-1], _tagged(messages[-1], self._continued)])
        before, tag, after = rendering.sealed.rpartition(_GOES_ON.strip())
        if not tag:
            raise TemplateError(
                f"the chat template leaves out the last message's {self._continued!r}, "
                "so it can't be continued."
            )
        is_trimmed = not after.startswith(" ")
        return rendering, self.template.markers.unseal(before.rstrip() if is_trimmed else before)


def _set_of(markers: Any) -> frozenset[str] | None:
    if markers is None:
        return None
    if isinstance(markers, Iterable) and not isinstance(markers, str):
        texts = list(markers)
        if all(isinstance(text, str) for text in texts):
            return frozenset(texts)
    raise ArgumentTypeError(f"markers must be a list of added tokens, not {markers!r}.")


def _tagged(message: Message, field: str) -> Message:
    value = message.get(field)
    if isinstance(value, str):
        names = REASONING if field in REASONING else [field]
        return message | {name: value + _GOES_ON for name in names if message.get(name) == value}
    parts = list(value) if isinstance(value, list | tuple) else []
    for i, part in reversed(list(enumerate(parts))):
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            parts[i] = part | {"text": part["text"] + _GOES_ON}
            return message | {field: parts}
    raise ArgumentError(f"the last message has no text in {field!r} to continue.")
