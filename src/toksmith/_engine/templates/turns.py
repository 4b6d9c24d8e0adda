"""Finds the tokens that open and close turns, by watching a chat template write small chats.

The tokens around the texts of the system's, the user's and the assistant's messages mark turns,
except for the brackets that a model writes inside its reply, around reasoning and calls. Those
around a tool's result do so if it stands in no other turn. Tokens that the template only talks
about, in instructions of its own, are told by the prose between them and any message.
"""

import re
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import takewhile
from typing import Any

from toksmith._engine.templates.limits import StoppedError
from toksmith._engine.templates.markers import Markers, looks_like_marker
from toksmith._engine.templates.template import Template
from toksmith._support import common_start
from toksmith.errors import TemplateError

_Message = dict[str, Any]

# The messages' texts and the chat's two ends. They are digits, which no filter alters.
_TEXTS = [f"90817263{i}" for i in range(8)]
_START, _SYSTEM, _QUESTION, _THOUGHT, _ANSWER, _RESULT, _NEXT, _END = _TEXTS
_PROSE = re.compile(r"\w+\s+\w+\s+\w+")
_NOW = datetime(2025, 1, 1)

_ASKING = {"role": "user", "content": _QUESTION}
_ANSWERING = {"role": "assistant", "content": _ANSWER}
_ASKING_AGAIN = {"role": "user", "content": _NEXT}
_CALL_ID = "call12345"  # Mistral's templates demand nine characters


def markers(
    source: str, variables: Mapping[str, str], tokens: Collection[str], special: Collection[str]
) -> set[str]:
    """Return those of `tokens` that open or close a turn. A template that can't run has none."""
    try:
        watcher = _Watcher(Template(source, Markers([]), variables), tokens)
        return _watch(watcher, special)
    except TemplateError:
        return set()


class _Watcher:
    def __init__(self, template: Template, tokens: Collection[str]) -> None:
        self._template = template
        self.tokens = tokens

    def written(self, *chat: _Message) -> list[str]:
        """List the tokens and the messages' texts in a chat, in order, with "" for any prose."""
        text = _START + self._render(list(chat)) + _END
        present = [token for token in self.tokens if token in text and looks_like_marker(token)]
        longest_first = sorted([*present, *_TEXTS], key=len, reverse=True)
        parts = re.split(f"({'|'.join(map(re.escape, longest_first))})", text)
        return [p if i % 2 else "" for i, p in enumerate(parts) if i % 2 or _PROSE.search(p)]

    def _render(self, chat: list[_Message]) -> str:
        """Render a chat in the first form that the template takes, or return "" if none."""
        in_parts = [
            message | {"content": [{"type": "text", "text": message["content"]}]}
            for message in chat
        ]
        for messages, tools in ((chat, None), (chat, ()), (in_parts, None)):
            variables = {"add_generation_prompt": False, "tools": tools}
            try:
                text = self._template.render(messages, variables, 0, _NOW)[0]
            except StoppedError:
                raise
            except TemplateError:
                continue
            if _QUESTION in text:
                return text
        return ""


def _watch(watcher: _Watcher, special: Collection[str]) -> set[str]:
    plain = watcher.written(_ASKING, _ANSWERING, _ASKING_AGAIN)
    answered = watcher.written(_ASKING, _ANSWERING)
    before_reply = _between(plain, _QUESTION, _ANSWER)
    before_last = _between(answered, _QUESTION, _ANSWER)
    after_reply = _between(plain, _ANSWER, _NEXT)
    calls = _calls(watcher)
    in_reply = _reasoning_brackets(watcher, before_reply + before_last, after_reply)
    for _, written in calls:
        in_reply |= set(_between(written, _QUESTION, _END)).difference(before_reply)

    found = {*_before(plain, _QUESTION), *before_reply, *_after(answered, _ANSWER)}
    for role in ("system", "developer"):
        written = watcher.written({"role": role, "content": _SYSTEM}, _ASKING)
        found |= {*_after(written, _START), *_before(written, _SYSTEM), *_after(written, _SYSTEM)}
    found = (found - in_reply).union(after_reply)
    for reply, written in calls:  # calls may close their turn with a token of their own
        # DeepSeek's template leaves the turn open after a single call.
        twice = watcher.written(_ASKING, reply | {"tool_calls": reply["tool_calls"] * 2})
        usual, own = _after(answered, _ANSWER), _between(twice or written, _ANSWER, _END)
        if usual and usual[-1] not in own:
            found.update(own[-1:])

    known = found.union(special)
    for reply, alone in [(_ANSWERING, answered), *calls]:
        for role in ("tool", "ipython", "observation"):
            result = {"role": role, "content": _RESULT, "name": "f", "tool_call_id": _CALL_ID}
            written = watcher.written(_ASKING, reply, result, _ANSWERING | {"content": _NEXT})
            between = _between(written, _ANSWER, _RESULT)
            closing = common_start([between, _between(alone, _ANSWER, _END)])
            opening = between[len(closing) :]
            if opening and opening[0] not in known:
                found |= {*opening, *_after(written, _RESULT)} - in_reply
    return found


def _calls(watcher: _Watcher) -> list[tuple[_Message, list[str]]]:
    """Pair a reply that calls a tool with what the template writes for it, if it takes one."""
    for content, arguments in (("", {"x": _ANSWER}), (None, f'{{"x": "{_ANSWER}"}}')):
        function = {"name": "f", "arguments": arguments}
        call = {"id": _CALL_ID, "type": "function", "function": function}
        reply = {"role": "assistant", "content": content, "tool_calls": [call]}
        if _ANSWER in (written := watcher.written(_ASKING, reply)):
            return [(reply, written)]
    return []


def _reasoning_brackets(
    watcher: _Watcher, before_reply: list[str], after_reply: list[str]
) -> set[str]:
    """Find the tokens next to a reply's reasoning, and pairs of tags that only precede answers."""
    thinking = _ANSWERING | dict.fromkeys(["reasoning_content", "thinking", "reasoning"], _THOUGHT)
    written = watcher.written(_ASKING, thinking)
    brackets = {*_before(written, _THOUGHT)[:1], *_after(written, _THOUGHT)[:1]}
    brackets.difference_update(before_reply[:1])  # reasoning may follow the turn's own opening
    for closing in watcher.tokens:
        pair = {closing, closing.replace("/", "", 1)}
        is_pair = len(pair) == 2 and all(token in watcher.tokens for token in pair)
        if is_pair and not pair.isdisjoint(before_reply) and pair.isdisjoint(after_reply):
            brackets |= pair
    return brackets


def _after(written: list[str], text: str) -> list[str]:
    """List the tokens that follow a message's text, up to prose or the next message's text."""
    rest = written[written.index(text) + 1 :] if text in written else []
    return list(takewhile(lambda part: part and part not in _TEXTS, rest))


def _before(written: list[str], text: str) -> list[str]:
    """List the tokens that come before a message's text, the nearest first."""
    return _after(written[::-1], text)


def _between(written: list[str], first: str, last: str) -> list[str]:
    """List all the tokens from one text to another."""
    if first not in written or last not in written:
        return []
    parts = written[written.index(first) : written.index(last)]
    return [part for part in parts if part and part not in _TEXTS]
