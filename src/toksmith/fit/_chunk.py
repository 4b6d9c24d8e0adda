"""Cutting a text into chunks that each fit a number of tokens."""

from typing import NamedTuple

from toksmith import _engine, _kernel
from toksmith._core import Specials, Tokenizer, inner
from toksmith._support import as_int, check_text
from toksmith.errors import ArgumentError
from toksmith.fit._budget import Budget

_NO_LIMIT = 2**48  # more than any text has, and within the kernel's numbers


class Chunk(NamedTuple):
    """A slice of a text: `text[start:end]`, with the number of its tokens when encoded alone."""

    text: str
    start: int
    end: int
    tokens: int


def chunk(
    tok: Tokenizer,
    text: str,
    max_tokens: int,
    overlap: int = 0,
    *,
    add_special: bool = True,
    parse_special: Specials = False,
) -> list[Chunk]:
    """Cut a text into slices, such that `tok.count` of each is at most `max_tokens`.

    Cuts prefer headings, then paragraphs, lines, sentences, words and graphemes, and a fenced code
    block stays whole if it fits. Each chunk starts with up to `overlap` tokens of the one before.
    `add_special` and `parse_special` are as for `tok.count`, so the limit includes any BOS.

    >>> tok = toksmith.load("gpt2")
    >>> toksmith.chunk(tok, "One two. Three four five.", 5)[0]
    Chunk(text='One two. ', start=0, end=9, tokens=4)
    >>> [chunk.text for chunk in toksmith.chunk(tok, "a b c d e f g h", 6, overlap=3)]
    ['a b c d e f', 'd e f g h']
    """
    budget = Budget(tok, max_tokens, add_special, parse_special)
    check_text("text", text)
    overlap = as_int("overlap", overlap)
    if budget.room == 0:
        raise ArgumentError(f"max_tokens is {max_tokens}, which leaves no room for text; raise it.")
    if not 0 <= overlap < budget.room:
        raise ArgumentError(
            f"overlap must be from 0 to {budget.room - 1}, so that each chunk of {max_tokens} "
            f"tokens has room for new text, not {overlap}."
        )
    limits = min(budget.room, _NO_LIMIT), min(overlap, _NO_LIMIT), budget.wrapping
    engine, allowed = inner(tok).engine, inner(tok).allowed(budget.parse_special)
    chunks = _kernel.chunks(Chunk, _engine.break_tables(), text, engine, allowed, *limits)
    if chunks and (last := chunks[-1]).tokens > budget.max_tokens:
        raise ArgumentError(
            f"the character U+{ord(last.text):04X} at position {last.start} takes {last.tokens} "
            f"tokens by itself, and max_tokens is {max_tokens}; raise it."
        )
    return chunks
