"""Cutting a text down to a number of tokens.

A count need not grow with the text: "wonderf" can cost more than "wonderful". So the search starts
at a token's edge, and ends at a size that was counted and fits, beside one that was and doesn't.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from toksmith import _engine, _kernel
from toksmith._core import Specials, Tokenizer
from toksmith._support import check_text
from toksmith.errors import ArgumentError
from toksmith.fit._budget import Budget

# The characters and tokens that are read around the limit, so that the tokens at it are the text's.
_CONTEXT = 128
_SPARE = 8


def truncate(
    tok: Tokenizer,
    text: str,
    max_tokens: int,
    keep: Literal["start", "end", "ends"] = "start",
    *,
    marker: str = "",
    add_special: bool = True,
    parse_special: Specials = False,
) -> str:
    """Cut a text down, such that `tok.count` of the result is at most `max_tokens`.

    Cuts lie between graphemes, and one more wouldn't fit. A text that fits is returned as it is.

    - `keep`: the text's "start", its "end", or both "ends", with about half of the tokens each.
    - `marker`: stands where text was dropped, and counts against the limit.
    - `add_special`, `parse_special`: as for `tok.count`, so the limit includes any BOS.

    >>> tok, text = toksmith.load("gpt2"), "one two three four five six"
    >>> toksmith.truncate(tok, text, 3)
    'one two three'
    >>> toksmith.truncate(tok, text, 3, keep="ends", marker=" ...")
    'one ... six'
    """
    budget = Budget(tok, max_tokens, add_special, parse_special)
    check_text("text", text)
    check_text("marker", marker)
    if keep not in ("start", "end", "ends"):
        raise ArgumentError(f'keep must be "start", "end" or "ends", not {keep!r}.')

    start, end = _Start(text), _End(text)
    side = end if keep == "end" else start
    guess = side.guess(budget, budget.room)
    if guess == len(text):
        return text
    if (room := budget.room - budget.count(marker)) < 0:
        raise ArgumentError(f"the marker alone is over {max_tokens} tokens; shorten it.")

    def joined(first: int, last: int) -> str:
        return start.slice(0, first) + marker + end.slice(0, last)

    def fits(first: int, last: int) -> bool:
        return first + last < len(text) and budget.count(joined(first, last)) <= budget.room

    if marker:
        guess = side.guess(budget, room)
    if keep == "start":
        return joined(start.longest(partial(fits, last=0), guess), 0)
    if keep == "end":
        return joined(0, end.longest(partial(fits, 0), guess))

    share = room // 2  # of the end
    first = start.longest(
        lambda size: budget.count(joined(size, 0)) <= budget.room - share,
        start.guess(budget, room - share),
    )
    last = end.longest(partial(fits, first), end.guess(budget, share))
    while fits(start.next(first), last):  # a change at one side of the gap can make room at both
        first = start.longest(partial(fits, last=last), start.next(first))
        last = end.longest(partial(fits, first), last)
    return joined(first, last)


class _Start:
    """A text seen from its start. A size is the number of characters kept."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._graphemes = _kernel.Graphemes(_engine.break_tables(), text)

    def slice(self, near: int, far: int) -> str:
        return self._text[near:far]

    def floor(self, size: int) -> int:
        """Round a size down to whole graphemes."""
        return self._graphemes.last(0, size)

    def next(self, size: int) -> int:
        """Return the size with one more grapheme."""
        return self._graphemes.end(size)

    def _token_edges(self, offsets: list[tuple[int, int]], size: int) -> list[int]:
        """List the size that each token of a slice brings it to, in the order of keeping them."""
        return [end for _, end in offsets]

    def guess(self, budget: Budget, tokens: int) -> int:
        """Estimate the size of the first `tokens` tokens. It is the whole only if all fits."""
        size = len(self._text)
        far, used = 0, 0
        while used <= tokens and far < size:
            growth = min(1.1 * tokens / used, 4) if used else 4
            far = min(max(int(growth * far), 2 * tokens) + _CONTEXT, size)
            used = budget.count(self.slice(0, far))
            if used > tokens and far < size:  # that may be only for ending inside a word
                far = min(far + _CONTEXT, size)
                used = budget.count(self.slice(0, far))
        if used <= tokens:
            return size
        # Only the tokens from the limit on need their places.
        excess = used - tokens
        near = far
        while near > 0:
            near = max(0, near - (far - near) - excess * far // used - _CONTEXT)
            edges = self._token_edges(budget.offsets(self.slice(near, far)), far - near)
            if len(edges) > excess + (_SPARE if near else 0):
                return min(near + edges[-excess - 1], size - 1)
        return 0

    def longest(self, fits: Callable[[int], bool], guess: int) -> int:
        """Find a size near `guess` that fits, while one more grapheme doesn't. 0 must fit."""
        low = high = self.floor(guess)
        step = 1
        while low > 0 and not fits(low):
            low, high, step = self.floor(max(0, low - step)), low, 2 * step
        while low == high < len(self._text):
            high = max(self.next(low), self.floor(min(low + step, len(self._text))))
            if fits(high):
                low, step = high, 2 * step
        while (after := self.next(low)) < high:
            middle = max(after, self.floor((low + high) // 2))
            low, high = (middle, high) if fits(middle) else (low, middle)
        return low


class _End(_Start):
    """A text seen from its end."""

    def slice(self, near: int, far: int) -> str:
        size = len(self._text)
        return self._text[size - far : size - near]

    def floor(self, size: int) -> int:
        at = len(self._text) - size
        start = self._graphemes.last(0, at)
        return size if start == at else len(self._text) - self._graphemes.end(start)

    def next(self, size: int) -> int:
        return len(self._text) - self._graphemes.last(0, max(0, len(self._text) - size - 1))

    def _token_edges(self, offsets: list[tuple[int, int]], size: int) -> list[int]:
        return [size - start for start, _ in reversed(offsets)]
