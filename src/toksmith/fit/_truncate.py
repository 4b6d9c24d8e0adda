"""Cutting a text down to a number of tokens."""

from functools import partial
from typing import Literal

from toksmith._core import Specials, Tokenizer
from toksmith._support import check_text
from toksmith.errors import ArgumentError
from toksmith.fit._budget import Budget
from toksmith.fit._sides import Head, Tail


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
    """The text's start, its end or both, such that `tok.count` of it is at most `max_tokens`.

    Cuts lie between graphemes, and one more grapheme wouldn't fit. A text that fits is returned as
    it is. Otherwise `marker` stands for what was dropped, and counts against the limit.
    """
    budget = Budget(tok, max_tokens, add_special, parse_special)
    check_text("text", text)
    check_text("marker", marker)
    if keep not in ("start", "end", "ends"):
        raise ArgumentError(f'keep must be "start", "end" or "ends", not {keep!r}.')

    head, tail = Head(text), Tail(text)
    side = tail if keep == "end" else head
    guess = side.guess(budget, budget.room)
    if guess == len(text):
        return text
    if (room := budget.room - budget.count(marker)) < 0:
        raise ArgumentError(f"the marker alone is over {max_tokens} tokens; shorten it.")

    def joined(first: int, last: int) -> str:
        return head.part(0, first) + marker + tail.part(0, last)

    def fits(first: int, last: int) -> bool:
        return first + last < len(text) and budget.count(joined(first, last)) <= budget.room

    if marker:
        guess = side.guess(budget, room)
    if keep == "start":
        return joined(head.longest(partial(fits, last=0), guess), 0)
    if keep == "end":
        return joined(0, tail.longest(partial(fits, 0), guess))

    share = room // 2  # of the end
    first = head.longest(
        lambda size: budget.count(joined(size, 0)) <= budget.room - share,
        head.guess(budget, room - share),
    )
    last = tail.longest(partial(fits, first), tail.guess(budget, share))
    while fits(head.next(first), last):  # a change at one side of the seam can make room at both
        first = head.longest(partial(fits, last=last), head.next(first))
        last = tail.longest(partial(fits, first), last)
    return joined(first, last)
