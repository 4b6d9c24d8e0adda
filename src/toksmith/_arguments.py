"""Checks of the numbers that callers pass."""

import operator
from typing import Any

from toksmith.errors import ArgumentError, ArgumentTypeError


def as_int(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an int, not {type(value).__name__}.") from None


def at_least(least: int, name: str, value: object) -> int:
    """A size or an id, which the kernel holds in 32 bits."""
    number = as_int(name, value)
    if not least <= number < 2**32:
        raise ArgumentError(f"{name} must be from {least} to 2^32 - 1, not {number}.")
    return number
