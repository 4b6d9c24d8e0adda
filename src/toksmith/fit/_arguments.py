"""Checks of the arguments that these calls share."""

from collections.abc import Iterator

from toksmith._tokenizer import Specials


def reusable(parse_special: Specials) -> Specials:
    """An iterator would be used up by the first of many counts."""
    return tuple(parse_special) if isinstance(parse_special, Iterator) else parse_special
