"""Making a conversation fit a context window."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from toksmith._arguments import at_least
from toksmith._tokenizer import Tokenizer
from toksmith.chat._dialogue import Dialogue, Message
from toksmith.chat._encode import Chat
from toksmith.chat._messages import SYSTEMS
from toksmith.chat._request import Ending, Request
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
    messages: Iterable[M] | Dialogue,
    max_tokens: int,
    reserve: int = 0,
    *,
    template: str | os.PathLike[str] | None = None,
    tools: Iterable[object] | None = None,
    documents: Iterable[object] | None = None,
    add_generation_prompt: bool | None = None,
    continue_final_message: bool | str = False,
    markers: Iterable[str] | None = None,
    lossy: bool = False,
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
    ending = Ending(add_generation_prompt, continue_final_message)
    request = Request(tok, messages, variables, template, tools, documents, ending, markers, lossy)
    read, given = request.dialogue.messages, request.dialogue.given
    starts = _turn_starts(read)[::-1]
    systems = {message.index for message in read if message.role in SYSTEMS}

    def is_kept(index: int | None, older: int) -> bool:
        return index is None or index >= starts[older] or index in systems

    @cache
    def chat_with(older: int) -> Chat:
        """The chat of the last turn and so many before it."""
        indexes = [i for i in range(len(given)) if is_kept(i, older)]
        return Chat(request, [m for m in read if is_kept(m.index, older)], indexes)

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

    dropped = [i for i in range(len(given)) if not is_kept(i, older)]
    kept = [message for i, message in enumerate(given) if is_kept(i, older)]
    return Fitted(kept, [given[i] for i in dropped], dropped, chat_with(older))


def _turn_starts(messages: list[Message]) -> list[int]:
    """Where the chat may begin: as it is, or at a user's message with no call waiting across it."""
    starts, last_result = [0], None
    calls: dict[str | None, int] = {}  # the index of the message that made each, and the latest
    for message in messages:
        i = message.index or 0
        if message.role == "tool":
            last_result = i
            while starts[-1] > calls.get(message.call_id, calls.get(None, i)):
                starts.pop()
        if message.role == "user" and i not in (0, last_result):
            starts.append(i)
        if message.calls:
            calls |= dict.fromkeys([None, *(call.id for call in message.calls)], i)
    return starts
