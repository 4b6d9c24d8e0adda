"""A limit on the tokens of a text."""

from collections.abc import Iterator

from toksmith._core import Specials, Tokenizer
from toksmith._loading import check_tokenizer
from toksmith._support import as_int
from toksmith.errors import ArgumentError


def reusable(parse_special: Specials) -> Specials:
    """Turn an iterator into a tuple, since the first of many counts would use it up."""
    return tuple(parse_special) if isinstance(parse_special, Iterator) else parse_special


class Budget:
    """A checked limit on a text's tokens. `room` and the counts leave out the wrapping."""

    def __init__(
        self, tok: Tokenizer, max_tokens: int, add_special: bool, parse_special: Specials
    ) -> None:
        check_tokenizer(tok)
        self.tok = tok
        self.parse_special = reusable(parse_special)
        self.wrapping = tok.count("", add_special=add_special, parse_special=self.parse_special)
        self.max_tokens = as_int("max_tokens", max_tokens)
        self.room = self.max_tokens - self.wrapping
        if self.max_tokens < 0:
            raise ArgumentError(f"max_tokens must not be negative, and is {self.max_tokens}.")
        if self.room < 0:
            raise ArgumentError(
                f"max_tokens is {self.max_tokens}, but this tokenizer puts {self.wrapping} around "
                "any text; raise it, or pass add_special=False."
            )

    def count(self, text: str) -> int:
        return self.tok.count(text, add_special=False, parse_special=self.parse_special)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return self.tok.tokenize(text, add_special=False, parse_special=self.parse_special).offsets
