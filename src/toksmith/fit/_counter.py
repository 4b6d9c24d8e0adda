"""The count of a text that grows."""

from copy import deepcopy

from toksmith._core import Specials, Tokenizer, inner
from toksmith._loading import check_tokenizer
from toksmith._support import check_text
from toksmith.fit._budget import reusable

_SHORT = 1024
"""How many characters at the end stay unsettled. A safe cut needs some hundred on each side."""


class Counter:
    """The exact count of a growing text: `count` is always `tok.count` of all that was added.

    Adding up separate counts would be wrong, since a token can span two additions. The text before
    the last safe cut is counted once and forgotten, and only the rest is counted again.
    `add_special` and `parse_special` are as for `tok.count`.

    >>> counter = toksmith.Counter(toksmith.load("gpt2"), "It is wonderf")
    >>> counter.count
    4
    >>> counter.add("ul")
    >>> counter.count, counter.count_with(" today")
    (3, 4)
    """

    def __init__(
        self,
        tok: Tokenizer,
        text: str = "",
        *,
        add_special: bool = True,
        parse_special: Specials = False,
    ) -> None:
        check_tokenizer(tok)
        self._tok = tok
        self._parse_special = reusable(parse_special)
        self._settled = tok.count("", add_special=add_special, parse_special=self._parse_special)
        self._follows: float | None = None
        self._rest: list[str] = []
        self.add(text)

    def add(self, text: str) -> None:
        """Append text. Nothing is encoded until a count is asked for."""
        check_text("text", text)
        self._rest.append(text)

    @property
    def count(self) -> int:
        """The count of all that was added so far."""
        return self.count_with("")

    def count_with(self, text: str) -> int:
        """Return what `count` would be after `add(text)`, without adding it."""
        check_text("text", text)
        rest = "".join(self._rest)
        while len(rest) > _SHORT:
            cut = inner(self._tok).engine.next_cut(rest, len(rest) // 2)
            if cut == len(rest):
                break
            count, follows = self._count_part(rest[:cut])
            rest = rest[cut:]
            # In one step, even if Ctrl-C comes next.
            self._settled, self._follows, self._rest = self._settled + count, follows, [rest]
        self._rest = [rest]
        return self._settled + self._count_part(rest + text)[0]

    def _count_part(self, text: str) -> tuple[int, float]:
        return inner(self._tok).count_part(
            text, follows=self._follows, parse_special=self._parse_special
        )

    def __copy__(self) -> "Counter":
        """Copy deeply, so that even a shallow copy goes on by itself."""
        return deepcopy(self)

    def __repr__(self) -> str:
        return f"<Counter: {self.count:,} tokens>"
