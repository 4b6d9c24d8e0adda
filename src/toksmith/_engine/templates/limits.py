"""Limit the time and memory that a template takes, since it may be anyone's code.

Every value that a template makes is weighed, so none is above the limit. An operation that could
go far past it in one step is first judged by a bound on its result, and one that could run long,
which nothing can interrupt, by a bound on its work.
"""

import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from time import monotonic, thread_time
from typing import Any

from jinja2.ext import Extension
from jinja2.lexer import TOKEN_NAME, Token, TokenStream

from toksmith.errors import TemplateError

_CONTAINERS = (list, tuple, set, KeysView, ValuesView, ItemsView)
_ITEM = 16  # the weight of a value, beside its characters
_LARGEST_NUMBER = 1 << 14  # in bits
_MOST_WORK = 1 << 30  # in characters compared or copied
_LONGEST_SOURCE, _MOST_TOKENS, _MOST_NAMES = 1 << 18, 40_000, 1_000
_GRACE = 0.25  # in seconds


class SourceLimits(Extension):
    """Refuses a huge template, since Jinja's time to compile grows with names times blocks."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if len(source) > _LONGEST_SOURCE:
            raise _too_large(f"{_LONGEST_SOURCE:,} characters")
        return source

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        names = set()
        for count, token in enumerate(stream, 1):
            if token.type == TOKEN_NAME:
                names.add(token.value)
            if len(names) > _MOST_NAMES:
                raise _too_large(f"{_MOST_NAMES:,} different names")
            if count > _MOST_TOKENS:
                raise _too_large(f"{_MOST_TOKENS:,} names, values and signs")
            yield token


def _too_large(limit: str) -> TemplateError:
    return TemplateError(
        f"the chat template has over {limit}, which is the limit. "
        "Shorten it, or give another with template= (--template)."
    )


class StoppedError(TemplateError):
    """A template went past its budget."""


class Budget:
    """The time and memory that one rendering may take.

    It grows with the input, and with the square of the messages, as templates look back at them
    all.
    """

    def __init__(self, size: int, messages: int) -> None:
        self.largest = (1 << 22) + 16 * size
        self._left = 16 * self.largest + 4 * size * messages
        self._seconds = 2 + size * 1e-6 + messages**2 * 1e-5
        self._deadline = thread_time() + self._seconds
        self._not_before = monotonic() + self._seconds  # this clock is far cheaper to read
        self._in_grace = False

    def step(self) -> None:
        if monotonic() > self._not_before and thread_time() > self._deadline:
            if self._in_grace:
                raise _stopped(f"was still running after {self._seconds:.0f} seconds")
            # The time may have gone on collecting the whole program's garbage.
            self._deadline, self._in_grace = thread_time() + _GRACE, True

    def allow(self, size: int) -> None:
        if size > self.largest:
            raise _stopped(f"builds a value of more than {self.largest:,} characters")

    def spend(self, size: int) -> None:
        self._left -= size
        if size > self.largest or self._left < 0:
            self.allow(size)
            raise _stopped("builds far more text than the conversation could need")
        self.step()

    def weigh(self, value: object) -> int:
        """Estimate the length of `value` in print. A part that is shared counts each time."""
        size, pending = 0, [value]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, dict):
                size += _ITEM * len(item)
                self.allow(size)
                for key, part in item.items():  # most are strings, which need not wait
                    if type(key) is str and isinstance(part, str):
                        size += len(key) + len(part)
                    else:
                        pending += key, part
            elif isinstance(item, int):
                if item.bit_length() > _LARGEST_NUMBER:
                    raise _stopped("builds a huge number")
                size += item.bit_length() // 3
            elif isinstance(item, range) and max(abs(item.start), abs(item.stop)) >> 48:
                raise _stopped("counts through huge numbers")
            elif isinstance(item, _CONTAINERS):
                size += _ITEM * len(item)
                self.allow(size)
                pending += item
        return size

    def foresee(self, operation: str, subject: Any, arguments: list[Any]) -> None:
        """Judge an operator, a filter or a string's method before it runs."""
        if bound := _BOUNDS.get(operation):
            self.allow(bound(self, subject, arguments))
        if (work := _WORK.get(operation)) and work(self, subject, arguments) > _MOST_WORK:
            raise _stopped(f"would spend too long in {operation!r}")


def _stopped(reason: str) -> StoppedError:
    return StoppedError(
        f"the chat template {reason}, so it was stopped. "
        "Mend it, or give another with template= (--template)."
    )


def _widest(budget: Budget, arguments: list[Any]) -> int:
    """Return the largest width among the arguments. Each is a number, or a text to fill with."""
    return max((abs(a) if isinstance(a, int) else budget.weigh(a) for a in arguments), default=0)


def _repeated(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    times, item = (subject, arguments[0]) if isinstance(subject, int) else (arguments[0], subject)
    is_sequence = isinstance(item, str | list | tuple)
    return times * budget.weigh(item) if is_sequence and isinstance(times, int) else 0


def _raised(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    if isinstance(subject, int) and isinstance(arguments[0], int):
        return 64 * (abs(subject) >> 1).bit_length() * arguments[0]
    return 0


def _padded(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    return _widest(budget, arguments)


def _filled(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    return _widest(budget, arguments[:1]) * (4 * _ITEM + budget.weigh(arguments))


def _indented(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    text = str(subject)
    return _widest(budget, arguments) * (1 + len(text.splitlines()) + text.count("\t"))


def _crossed(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    """Bound an operation that pairs each character of the subject with each of the arguments'."""
    return budget.weigh(subject) * sum(len(a) for a in arguments if isinstance(a, str))


def _replaced(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    text, (old, new) = str(subject), map(str, [*arguments, "", ""][:2])
    return max(text.count(old) * len(new), text.count(new) * len(old) * bool(new))  # in any order


def _joined(budget: Budget, separator: Any, arguments: list[Any]) -> int:
    return (_ITEM + len(str(separator))) * len(arguments[0])


def _listed(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    """Bound an operation that may make a value of each character of a string."""
    return 4 * len(subject) if isinstance(subject, str) else 0


def _formatted(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    if not isinstance(subject, str):
        return 0
    budget.allow(_ITEM * (subject.count("%") + subject.count("{")))
    fields = re.findall(r"%(?:\([^%]*?\))?[^a-zA-Z%]*|\{[^{}]*\{?", subject)
    widths = [int(digits[:18]) for field in fields for digits in re.findall(r"\d+", field)]
    if any("*" in field or field[1:].endswith("{") for field in fields):  # given as arguments
        widths += [int(digits[:18]) for digits in re.findall(r"\d+", str(arguments))]
    unweighed = len(re.findall(r"\{\w*[.[]", subject)) << 18  # what a namespace holds, say
    return len(fields) * (max(widths, default=0) + budget.weigh(arguments) // 4) + unweighed


def _summed(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    """Bound the work of summing lists, which copies all that came before at each step."""
    return len(subject) * budget.weigh(subject) // _ITEM


def _squared(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    """Bound an operation that may copy all the rest of the text at each step."""
    return budget.weigh(subject) ** 2 // 64


_Bound = Callable[[Budget, Any, list[Any]], int]
_BOUNDS: dict[str, _Bound] = {
    "*": _repeated,
    "**": _raised,
    "round": lambda budget, _, arguments: 256 * _widest(budget, arguments[:1]),
    **dict.fromkeys(["center", "ljust", "rjust", "zfill"], _padded),
    **dict.fromkeys(["batch", "slice"], _filled),
    **dict.fromkeys(["indent", "expandtabs"], _indented),
    **dict.fromkeys(["wordwrap", "urlize"], _crossed),
    **dict.fromkeys(["%", "format", "format_map"], _formatted),
    **dict.fromkeys(["list", "sort", "groupby", "split", "rsplit", "splitlines", "title"], _listed),
    "replace": _replaced,
    "join": _joined,
}
_WORK: dict[str, _Bound] = {
    **dict.fromkeys(["trim", "strip", "lstrip", "rstrip"], _crossed),
    **dict.fromkeys(["rfind", "rindex", "rsplit", "rpartition"], _crossed),
    **dict.fromkeys(["wordwrap", "striptags", "pprint"], _squared),
    "sum": _summed,
    "urlize": lambda budget, subject, _: 16 * budget.weigh(subject) ** 2,
}
