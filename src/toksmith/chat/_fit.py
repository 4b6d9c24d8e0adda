"""Making a conversation fit a context window."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from toksmith._arguments import at_least
from toksmith._tokenizer import Tokenizer
from toksmith.chat._encode import Chat
from toksmith.chat._messages import SYSTEMS, TOOLS, Message
from toksmith.chat._request import Request
from toksmith.errors import ArgumentError

M = TypeVar("M")


@dataclass(frozen=True)
class Fitted(Generic[M]):
    """What `fit` kept and dropped. The messages are the caller's own objects, in their order."""

    messages: list[M]
    dropped: list[M]
    dropped_indexes: list[int]
    chat: Chat
    """The kept messages, encoded."""

    @property
    def ids(self) -> list[int]:
        """Those of `chat`."""
        return self.chat.ids


def fit(
    tok: Tokenizer,
    messages: Sequence[M],
    max_tokens: int,
    reserve: int = 0,
    *,
    template: str | os.PathLike[str] | None = None,
    tools: Iterable[object] | None = None,
    documents: Iterable[object] | None = None,
    add_generation_prompt: bool | None = None,
    continue_final_message: bool | str = False,
    markers: Iterable[str] | None = None,
    **variables: object,
) -> Fitted[M]:
    """Drop the oldest turns until the chat leaves `reserve` of `max_tokens` for the reply.

    A turn is a user's message with all that answers it. System messages and the last turn always
    stay; if they alone don't fit, that is an error. The other arguments are those of `encode`, but
    the generation prompt is counted by default, since the reply needs it.
    """
    room = at_least(1, "max_tokens", max_tokens) - at_least(0, "reserve", reserve)
    if room <= 0:
        raise ArgumentError(f"reserve is {reserve:,}, which leaves nothing of {max_tokens:,}.")
    if add_generation_prompt is None:
        add_generation_prompt = not continue_final_message
    if not isinstance(messages, Sequence | dict) and isinstance(messages, Iterable):
        messages = list(messages)
    request = Request(
        tok,
        messages,
        template,
        tools,
        documents,
        add_generation_prompt,
        continue_final_message,
        markers,
        variables,
    )
    starts = _turn_starts(request.messages)[::-1]

    def is_kept(index: int, older: int) -> bool:
        return index >= starts[older] or request.messages[index]["role"] in SYSTEMS

    @cache
    def chat_with(older: int) -> Chat:
        """The chat of the last turn and so many before it."""
        return Chat(request, [m for i, m in enumerate(request.messages) if is_kept(i, older)])

    if (least := len(chat_with(0))) > room:
        raise ArgumentError(
            f"the system message, the tools and the last turn take {least:,} tokens, and there is "
            f"room for {room:,}. Shorten them, as with toksmith.truncate, or reserve less."
        )
    # Doubling first keeps the time in proportion to what is kept, however long the history is.
    bound = 1
    while bound < len(starts) and len(chat_with(bound)) <= room:
        bound *= 2
    counts = range(min(bound, len(starts)))
    older = bisect_left(counts, True, bound // 2 + 1, key=lambda n: len(chat_with(n)) > room) - 1

    dropped = [i for i in range(len(messages)) if not is_kept(i, older)]
    kept = [message for i, message in enumerate(messages) if is_kept(i, older)]
    return Fitted(kept, [messages[i] for i in dropped], dropped, chat_with(older))


def _turn_starts(messages: list[Message]) -> list[int]:
    """Where the chat may begin: as it is, or at a user's message with no call waiting across it."""
    starts = [0]
    calls: dict[str | None, int] = {}  # the index of the message that made each, and the latest
    for i, message in enumerate(messages):
        results = [part.get("tool_use_id") for part in _parts(message, "tool_result")]
        results += [message.get("tool_call_id")] * (message["role"] in TOOLS)
        for call_id in results:
            while starts[-1] > calls.get(str(call_id), calls.get(None, i)):
                starts.pop()
        if message["role"] == "user" and i > 0 and not results:
            starts.append(i)
        made = _dicts(message.get("tool_calls")) + _parts(message, "tool_use")
        calls |= {str(call["id"]): i for call in made if "id" in call}
        if made or message.get("function_call"):
            calls[None] = i
    return starts


def _parts(message: Message, kind: str) -> list[Message]:
    """Anthropic's messages hold calls and results as parts of their content."""
    return [part for part in _dicts(message.get("content")) if part.get("type") == kind]


def _dicts(items: object) -> list[Message]:
    return [i for i in items if isinstance(i, dict)] if isinstance(items, list | tuple) else []
