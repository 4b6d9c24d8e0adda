"""Checks of the arguments that these calls share."""

from collections.abc import Iterator

from toksmith._tokenizer import Specials, Tokenizer
from toksmith.errors import ArgumentTypeError


def check_tokenizer(tok: object) -> None:
    if not isinstance(tok, Tokenizer):
        raise ArgumentTypeError(
            f"the first argument must be a Tokenizer, not {type(tok).__name__}; "
            "toksmith.load gives one."
        )


def check_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        fix = "; decode it first" if isinstance(text, bytes | bytearray) else ""
        raise ArgumentTypeError(f"{name} must be a str, not {type(text).__name__}{fix}.")


def reusable(parse_special: Specials) -> Specials:
    """An iterator would be used up by the first of many counts."""
    return tuple(parse_special) if isinstance(parse_special, Iterator) else parse_special
