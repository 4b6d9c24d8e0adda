"""What one rendering may take. A template comes with a model, so it is anyone's code.

Every value that a template makes is weighed, so none is above the limit. An operation that could
go far past it in one step is first judged by a bound on its result.
"""

import re
from collections.abc import Callable, ItemsView, Iterable, KeysView, ValuesView
from time import thread_time
from typing import Any

from toksmith.errors import TemplateError

_CONTAINERS = (list, tuple, dict, set, KeysView, ValuesView, ItemsView)
_ITEM = 16  # the weight of a value, beside its characters
_LARGEST_NUMBER = 1 << 14  # in bits


class StoppedError(TemplateError):
    """A template went past its budget."""


class Budget:
    """It grows with the input, and with the square of the messages: templates look back at all."""

    def __init__(self, size: int, messages: int) -> None:
        self._largest = (1 << 22) + 16 * size
        self._left = 16 * self._largest + 4 * size * messages
        self._seconds = 2 + size * 1e-6 + messages**2 * 1e-5
        self._deadline = thread_time() + self._seconds
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps % 16 == 0 and thread_time() > self._deadline:
            raise _stopped(f"was still running after {self._seconds:.0f} seconds")

    def allow(self, size: int) -> None:
        if size > self._largest:
            raise _stopped(f"builds a value of more than {self._largest:,} characters")

    def spend(self, size: int) -> None:
        self.allow(size)
        self._left -= size
        if self._left < 0:
            raise _stopped("builds far more text than the conversation could need")
        self.step()

    def weigh(self, value: object) -> int:
        """About the length of `value` in print, where a part that is shared counts each time."""
        size, pending = 0, [value]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, int):
                if item.bit_length() > _LARGEST_NUMBER:
                    raise _stopped("builds a huge number")
                size += item.bit_length() // 3
            elif isinstance(item, _CONTAINERS):
                size += _ITEM * len(item)
                self.allow(size)
                pending += [*item, *item.values()] if isinstance(item, dict) else item
        return size

    def foresee(self, operation: str, subject: Any, arguments: Iterable[Any]) -> None:
        """Judge an operator, a filter or a string's method before it runs."""
        if bound := _BOUNDS.get(operation):
            self.allow(bound(self, subject, list(arguments)))


def _stopped(reason: str) -> StoppedError:
    return StoppedError(
        f"the chat template {reason}, so it was stopped. "
        "Mend it, or give another with template= (--template)."
    )


def _widest(budget: Budget, arguments: list[Any]) -> int:
    """A width can be a number, or the text to fill it with."""
    return max((abs(a) if isinstance(a, int) else budget.weigh(a) for a in arguments), default=0)


def _repeated(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    times, item = (subject, arguments[0]) if isinstance(subject, int) else (arguments[0], subject)
    is_sequence = isinstance(item, str | list | tuple)
    return times * budget.weigh(item) if is_sequence and isinstance(times, int) else 0


def _raised(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    if isinstance(subject, int) and isinstance(arguments[0], int):
        return 64 * subject.bit_length() * arguments[0]
    return 0


def _padded(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    return _widest(budget, arguments)


def _filled(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    return _widest(budget, arguments[:1]) * (4 * _ITEM + budget.weigh(arguments))


def _indented(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    text = str(subject)
    return _widest(budget, arguments) * (1 + len(text.splitlines()) + text.count("\t"))


def _wrapped(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    return budget.weigh(subject) * sum(len(a) for a in arguments if isinstance(a, str))


def _replaced(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    text, (old, new) = str(subject), map(str, [*arguments, "", ""][:2])
    return max(text.count(old) * len(new), text.count(new) * len(old) * bool(new))  # in any order


def _joined(budget: Budget, separator: Any, arguments: list[Any]) -> int:
    return len(str(separator)) * len(arguments[0]) + budget.weigh(arguments[0])


def _summed(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    """Lists are summed by copying all that came before."""
    return len(subject) * budget.weigh(subject) // 1000


def _formatted(budget: Budget, subject: Any, arguments: list[Any]) -> int:
    if not isinstance(subject, str):
        return 0
    fields = re.findall(r"%(?:\([^%]*?\))?[^a-zA-Z%]*|\{[^{}]*\{?", subject)
    widths = [int(digits[:18]) for field in fields for digits in re.findall(r"\d+", field)]
    if any("*" in field or field[1:].endswith("{") for field in fields):  # given as arguments
        widths += [int(digits[:18]) for digits in re.findall(r"\d+", str(arguments))]
    return len(fields) * max(widths, default=0) + len(fields) * budget.weigh(arguments) // 4


_BOUNDS: dict[str, Callable[[Budget, Any, list[Any]], int]] = {
    "*": _repeated,
    "**": _raised,
    "round": lambda budget, _, arguments: 256 * _widest(budget, arguments[:1]),
    **dict.fromkeys(["center", "ljust", "rjust", "zfill"], _padded),
    **dict.fromkeys(["batch", "slice"], _filled),
    **dict.fromkeys(["indent", "expandtabs"], _indented),
    **dict.fromkeys(["wordwrap", "urlize"], _wrapped),
    **dict.fromkeys(["%", "format", "format_map"], _formatted),
    "replace": _replaced,
    "join": _joined,
    "sum": _summed,
}
