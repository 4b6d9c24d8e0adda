"""A text seen from its start or its end, and the search for how much of that side fits.

A count need not grow with the text: "wonderf" can cost more than "wonderful". So the search starts
at a token's edge, and ends at a size that was counted and fits, beside one that was and doesn't.
"""

from collections.abc import Callable

from toksmith import _kernel
from toksmith.fit._budget import Budget
from toksmith.fit._unicode import tables

# The characters and tokens that are read around the limit, so that the tokens at it are the text's.
_CONTEXT = 128
_SPARE = 8


class Head:
    """A text seen from its start. A size is the number of characters kept."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._graphemes = _kernel.Graphemes(tables(), text)

    def part(self, near: int, far: int) -> str:
        return self._text[near:far]

    def floor(self, size: int) -> int:
        """The largest size of whole graphemes, up to this one."""
        return self._graphemes.last(0, size)

    def next(self, size: int) -> int:
        """The size with one more grapheme."""
        return self._graphemes.end(size)

    def _token_edges(self, offsets: list[tuple[int, int]], size: int) -> list[int]:
        """The size that each token of a part brings it to, in the order in which they are kept."""
        return [end for _, end in offsets]

    def guess(self, budget: Budget, tokens: int) -> int:
        """The size of the first `tokens` tokens. It is the text's length only if all of it fits."""
        size = len(self._text)
        far, used = 0, 0
        while used <= tokens and far < size:
            growth = min(1.1 * tokens / used, 4) if used else 4
            far = min(max(int(growth * far), 2 * tokens) + _CONTEXT, size)
            used = budget.count(self.part(0, far))
            if used > tokens and far < size:  # that may be only for ending inside a word
                far = min(far + _CONTEXT, size)
                used = budget.count(self.part(0, far))
        if used <= tokens:
            return size
        # Only the tokens from the limit on need their places.
        excess = used - tokens
        near = far
        while near > 0:
            near = max(0, near - (far - near) - excess * far // used - _CONTEXT)
            edges = self._token_edges(budget.offsets(self.part(near, far)), far - near)
            if len(edges) > excess + (_SPARE if near else 0):
                return min(near + edges[-excess - 1], size - 1)
        return 0

    def longest(self, fits: Callable[[int], bool], guess: int) -> int:
        """A size near `guess` that fits, while one more grapheme doesn't. The size 0 must fit."""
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


class Tail(Head):
    """A text seen from its end."""

    def part(self, near: int, far: int) -> str:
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
