"""Tell the markers that a template wrote from the same spellings in anyone else's text.

A marker in the template's own strings is *sealed*: a lone surrogate stands in for its first
character. The seal keeps the string's length, and goes wherever the template takes the string.
Inputs are cleared of lone surrogates, so no message can hold a seal, however it is cut or joined.
So a sealed marker in the output is the template's own, whatever the template does.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import NamedTuple, SupportsIndex

from toksmith._engine.templates.limits import Budget
from toksmith._engine.unicode import all_in
from toksmith.errors import UnsupportedError

_SURROGATES = range(0xD800, 0xE000)
SEAL = re.compile("[\ud800-\udfff]")
_AROUND_SEALS = re.compile(f"({SEAL.pattern})")
_SHORT_TEXT = 256

# What a model writes in the middle of its reply: the brackets of its reasoning and of its calls.
_IN_REPLY = re.compile(
    r"</?(\w+:)?(think(ing)?|tool_calls?|arg_key|arg_value)>|\[/?THINK\]|◁/?think▷"
    r"|<\|channel>|<channel\|>|<｜tool▁(sep|calls?▁\w+)｜>"
)


class Own(str):
    """A string made of the template's text alone, so that any marker it completes is genuine."""

    __slots__ = ()

    def __str__(self) -> str:
        return self  # Jinja calls `str` on all that it writes

    def __getitem__(self, key: SupportsIndex | slice, /) -> "Own":
        return Own(super().__getitem__(key))


class Unsealed(NamedTuple):
    text: str
    markers: dict[int, str]
    """The genuine markers, by where they start."""


class Markers:
    """The spellings of the tokens that only a template may yield."""

    def __init__(self, spellings: Collection[str]) -> None:
        shapes = {(spelling[0], len(spelling)) for spelling in spellings}
        if len(shapes) > len(_SURROGATES):
            raise UnsupportedError(f"{len(spellings):,} control tokens are too many for a chat.")
        self._shapes = dict(zip(map(chr, _SURROGATES), sorted(shapes), strict=False))
        seals = {shape: seal for seal, shape in self._shapes.items()}
        self._sealed = {text: seals[text[0], len(text)] + text[1:] for text in spellings}
        self._any = _one_of(spellings)
        self._seal_short = lru_cache(1024)(self._seal)
        self._opening = _one_of({first for first, _ in shapes})
        self._in_reply = _one_of(filter(_IN_REPLY.fullmatch, spellings))

    def seal(self, text: str) -> Own:
        """Seal every marker in a text. Short texts are cached, since they recur at every turn."""
        return self._seal_short(text) if len(text) <= _SHORT_TEXT else self._seal(text)

    def _seal(self, text: str) -> Own:
        return Own(self._replace(self._seal_match, text))

    def seal_reply(self, text: str) -> str:
        """Seal those markers in an assistant's text that a model may write in a reply."""
        return self._in_reply.sub(self._seal_match, text)

    def seal_like(self, text: str, outline: str) -> str:
        """Seal the markers that `outline` has too, in the same places."""

        def seal(match: re.Match[str]) -> str:
            return (
                self._sealed[match[0]] if outline.startswith(match[0], match.start()) else match[0]
            )

        return self._replace(seal, text) if len(text) == len(outline) else text

    def _replace(self, change: Callable[[re.Match[str]], str], text: str) -> str:
        """Do as `self._any.sub` does, but under a budget, since that call can't be stopped."""
        if len(text) <= _SHORT_TEXT:
            return self._any.sub(change, text)
        budget, end = Budget(len(text), 0), 0
        parts: list[str] = []
        for start in map(re.Match.start, self._opening.finditer(text)):
            budget.step()
            if start >= end and (match := self._any.match(text, start)):
                parts += text[end:start], change(match)
                end = match.end()
        return "".join([*parts, text[end:]])

    def _seal_match(self, match: re.Match[str]) -> str:
        return self._sealed[match[0]]

    def join(self, parts: Iterable[str]) -> str:
        """Join strings, and seal what own ones make together, as in '<|' + role + '|>'."""
        runs: list[str] = []
        own = ""
        for part in parts:
            if type(part) is Own:
                own += part
                continue
            if own:
                runs.append(self.seal(own))
                own = ""
            runs.append(part)
        if not runs:
            return self.seal(own)
        return "".join([*runs, self.seal(own)] if own else runs)

    def unseal_tags(self, sealed: str) -> str:
        """Unseal each "<" in a string that is about to be escaped as HTML."""
        tags = {ord(seal): first for seal, (first, _) in self._shapes.items() if first == "<"}
        return sealed.translate(tags)

    def unseal(self, sealed: str) -> Unsealed:
        parts = _AROUND_SEALS.split(sealed)
        sizes, start = {}, len(parts[0])
        for i in range(1, len(parts), 2):
            parts[i], sizes[start] = self._shapes.get(parts[i], ("\ufffd", 0))
            start += 1 + len(parts[i + 1])
        text = str.__str__("".join(parts))
        markers, end = {}, 0
        for start, size in sizes.items():
            if start >= end and (marker := text[start : start + size]) in self._sealed:
                markers[start], end = marker, start + size
        return Unsealed(text, markers)


def without_seals(text: str) -> str:
    """Copy a text as a plain `str`, with U+FFFD for each lone surrogate, as `encode` reads it."""
    if text.isascii() or not SEAL.search(text):
        return str.__str__(text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def looks_like_marker(token: str) -> bool:
    """Whether an added token could be a marker, and is not a word or a run of spaces or signs."""
    word = token.replace("▁", " ").strip()
    is_plain = all_in(re.sub(r"[\s_]", "", word), "L", "N")
    return not is_plain and (word[0] == "<" or any(all_in(c, "L") for c in word))


def _one_of(spellings: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(spellings, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or r"\A(?!)")
