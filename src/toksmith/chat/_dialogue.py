"""The one typed form of a conversation, into which every client's and data set's form is read."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from toksmith.errors import ArgumentError

Json: TypeAlias = dict[str, Any]

ROLES = ("system", "developer", "user", "assistant", "tool")


class Text(Struct, frozen=True, gc=False):
    """A part of a message that is text."""

    text: str
    extra: Json = {}
    """Fields that only a template can know the meaning of, such as a language."""


class Media(Struct, frozen=True):
    """A part of a message that is not text, so that no tokenizer can count it."""

    kind: str
    """The part's type as it was given, such as "image_url", "input_audio" or "document"."""
    given: Json


class Call(Struct, frozen=True, gc=False):
    """The assistant's call of a tool."""

    name: str
    arguments: Json | str
    """An object, or the text that was given if that is not an object in JSON."""
    id: str | None = None


class Message(Struct, frozen=True, gc=False):
    """What one role says at one time. A tool's result is always a message of its own."""

    role: str
    """One of `ROLES`, or an unknown role, which only a template that knows it accepts."""
    parts: tuple[Text | Media, ...] = ()
    index: int | None = None
    """Its place in `Dialogue.given`. Several messages may come from one place."""
    reasoning: str = ""
    has_secret_reasoning: bool = False
    """Whether the provider gave reasoning only in encrypted form."""
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    """The id of the call that a tool's result answers."""
    call_number: int | None = None
    """That call's place among those of the latest reply that has any."""
    name: str | None = None
    """The speaker's name, or for a result the tool's."""
    data: Any = None
    """A result that was given as an object or a list. `parts` then holds it as JSON."""
    weight: int = 1
    """0 for a reply that is context, and is not to be learned."""
    spelling: str | None = None
    """The role as it was given, if that is another name for it, such as "ipython"."""
    extra: Json = {}
    """The fields that have no meaning here, such as `is_error`. The template sees them."""

    @property
    def text(self) -> str:
        """The text parts as one. A newline keeps two apart, unless they are pieces of a reply."""
        if len(self.parts) == 1 and isinstance(only := self.parts[0], Text):
            return only.text
        texts: list[str] = []
        for part in self.parts:
            if isinstance(part, Text) and part.text:
                touches = texts and not (texts[-1][-1].isspace() or part.text[0].isspace())
                texts += ["\n", part.text] if touches and self.role != "assistant" else [part.text]
        return "".join(texts)

    @property
    def is_learned(self) -> bool:
        return self.role == "assistant" and self.weight == 1

    @property
    def place(self) -> str:
        """What an error calls this message."""
        return "the system prompt" if self.index is None else f"messages[{self.index}]"


class Dialogue(Struct, frozen=True):
    """A conversation, with the tools, documents and template variables that came with it."""

    messages: list[Message]
    given: list[Any]
    """The caller's own messages or items, after one for a record's system prompt if it has one."""
    tools: list[Json] = []
    """A function is always `{"type": "function", "function": {"name": ...}}`."""
    given_tools: list[Json] | None = None
    documents: list[Json] = []
    variables: Json = {}
    """The record's `chat_template_kwargs`."""
    size: int = 0
    """About how many characters all this holds."""
    media_fields: tuple[str, ...] = ()
    """The record's fields that hold images or sounds beside its messages."""

    def media(self) -> Iterator[tuple[Message, Media]]:
        """Each part that is not text, with its message."""
        for message in self.messages:
            yield from ((message, part) for part in message.parts if isinstance(part, Media))

    def check_roles(self) -> None:
        """Refuse an unknown role. This is for a caller that has no template to ask."""
        for message in self.messages:
            if message.role not in ROLES:
                raise unknown_role(message)

    def by_reply(self) -> Iterator["Dialogue"]:
        """For each learned reply, the chat up to it, with the earlier replies as context."""
        context: list[Message] = []
        for message in self.messages:
            if message.is_learned:
                given = self.given[: (message.index or 0) + 1]
                yield replace(self, messages=[*context, message], given=given)
            context.append(replace(message, weight=0))


def unknown_role(message: Message) -> ArgumentError:
    return ArgumentError(
        f"{message.place} has the unknown role {(message.spelling or message.role)[:80]!r}. "
        f"Rename it to one of {', '.join(ROLES)}."
    )
