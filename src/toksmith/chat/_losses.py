"""Which of a conversation's texts a template left out."""

import re
from collections import Counter
from itertools import cycle
from typing import Any

from msgspec.structs import replace

from toksmith._engine.templates.limits import StoppedError
from toksmith._engine.templates.tracing import TRACED, Source, sources_in, trail_of
from toksmith.chat._messages import Result
from toksmith.chat._rendering import Rendering
from toksmith.errors import TemplateError

_FIRST_SIGN, _FIRST_NUMBER = 0x20000, 7_391_000_000
_MOST_SEARCHED = 1 << 27  # in characters
_CODE = re.compile(r"[\U00020000-\U0010ffff]|7391\d{6}")
_SWITCH = re.compile(r"[^\w\s]\S{0,30}[^\W\d_]\S{0,30}")
_MARKER = r"[\ud800-\udfff][^\s>\]]{0,40}"


def lost(rendering: Rendering, sources: list[Source]) -> list[Source]:
    """Those of the sources that are not in the text.

    Tracing nearly always shows that all are there. A trail ends if the template takes a text apart,
    though, so the rest are rendered again, spelled with characters of their own.
    """
    written = sources_in(rendering.run.trails)
    if written.issuperset(sources):
        return []
    doubtful = [source for source in sources if source not in written]
    cipher, renderer = _Cipher(doubtful, rendering), rendering.renderer
    again = replace(renderer, variables=cipher.apply(renderer.variables))
    try:
        text = again.render(cipher.apply(rendering.messages), rendering.prompts).sealed
    except StoppedError:
        raise
    except TemplateError:
        return doubtful
    found = Counter(_CODE.findall(text)) - Counter(_CODE.findall(rendering.sealed))
    return [source for source in doubtful if not cipher.is_among(source, found)]


def left_out(rendering: Rendering, thoughts: list[Source]) -> list[Source]:
    """`lost` for reasoning, which templates drop so often that a search is tried first."""
    written = sources_in(rendering.run.trails)
    doubtful = [thought for thought in thoughts if thought not in written]
    is_quick = len(doubtful) * len(rendering.sealed) < _MOST_SEARCHED
    if is_quick and not any(thought.text in rendering.sealed for thought in doubtful):
        return doubtful
    return lost(rendering, doubtful)


class _Cipher:
    """Respells texts. Their spaces and signs stay, so the template cuts them in the same places.

    So do the words that the template looks for, such as "/no_think", which it may act on and drop.
    """

    def __init__(self, sources: list[Source], rendering: Rendering) -> None:
        self._numbers = dict(zip(sources, range(10**6), strict=False))
        self._codes: dict[Source, list[str]] = {}
        self._counts = Counter[str]()
        self._spellings: dict[Source, str] = {}
        self._signs = map(chr, cycle(range(_FIRST_SIGN, 0x110000)))
        strings = map(str.strip, rendering.renderer.template.strings)
        switches = sorted(filter(_SWITCH.fullmatch, strings), key=len, reverse=True)
        self._kept = re.compile(f"({'|'.join([_MARKER, *map(re.escape, switches)])})")

    def is_among(self, source: Source, found: Counter[str]) -> bool:
        codes = self._codes.get(source)
        return codes is not None and all(found[code] >= self._counts[code] for code in codes)

    def apply(self, value: Any) -> Any:
        if type(value) in TRACED:
            return self._respelled(value)
        if isinstance(value, dict):
            kind = Result if isinstance(value, Result) else dict
            return kind({self.apply(key): self.apply(item) for key, item in value.items()})
        return list(map(self.apply, value)) if isinstance(value, list) else value

    def _respelled(self, value: Any) -> Any:
        trail: Any = trail_of(value)
        if not isinstance(value, str):
            if trail not in self._numbers:
                return value
            code = str(number := _FIRST_NUMBER + self._numbers[trail])
            self._codes[trail], self._counts[code] = [code], 1
            return number
        text, start, parts = str.__str__(value), 0, []
        for source in [trail] if isinstance(trail, Source) else trail:
            at = text.index(source.text, start)
            parts += [text[start:at], self._text(source)]
            start = at + len(source.text)
        return "".join([*parts, text[start:]])

    def _text(self, source: Source) -> str:
        if source not in self._numbers:
            return source.text
        if source in self._spellings:
            return self._spellings[source]
        codes, parts = self._codes.setdefault(source, []), self._kept.split(source.text)

        def respell(letters: re.Match[str]) -> str:
            """Each run has its own sign, so one that is written twice can't stand for another."""
            codes.append(sign := next(self._signs))
            self._counts[sign] += len(letters[0])
            return sign * len(letters[0])

        letter = r"[^\W_]" if any(re.search(r"[^\W_]", part) for part in parts[::2]) else r"\S"
        parts[::2] = [re.sub(letter + "{1,16}", respell, part) for part in parts[::2]]
        return self._spellings.setdefault(source, "".join(parts))


def refusal(source: Source, why: str = "") -> TemplateError:
    """The error for a text that a template can't hold."""
    name = " ".join(filter(None, [source.what, source.owner and source.owner.place]))
    if source.owner and not source.what:
        name += f", which has the role {source.owner.role!r}"
    return TemplateError(
        f"the chat template leaves out {name}{why}. Take that out of the chat, or use another "
        "template. With --lossy (lossy=True) you get what this one writes."
    )
