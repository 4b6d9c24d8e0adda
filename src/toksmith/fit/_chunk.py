"""Cutting a text into chunks that each fit a number of tokens."""

from collections.abc import Iterator
from typing import NamedTuple

from toksmith import _kernel
from toksmith._arguments import as_int
from toksmith._tokenizer import Specials, Tokenizer
from toksmith.errors import ArgumentError
from toksmith.fit._arguments import check_text
from toksmith.fit._budget import Budget
from toksmith.fit._sides import Tail
from toksmith.fit._unicode import tables

_NO_LIMIT = 2**48  # more than any text has, and within the kernel's numbers
_new = tuple.__new__  # quicker than a NamedTuple's own constructor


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
    """The text in slices, such that `tok.count` of each is at most `max_tokens`.

    Cuts prefer headings, then paragraphs, lines, sentences, words and graphemes, and a fenced code
    block stays whole if it fits. Each chunk starts with up to `overlap` tokens of the one before.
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
    return list(_chunks(budget, text, overlap))


def _chunks(budget: Budget, text: str, overlap: int) -> Iterator[Chunk]:
    engine, allowed = budget.tok._engine, budget.tok._allowed(budget.parse_special)
    limits = min(budget.room, _NO_LIMIT), min(overlap, _NO_LIMIT)
    chunker = _kernel.Chunker(tables(), text, engine, allowed, *limits)
    start = done = 0  # the next chunk repeats the text between these
    while done < len(text):
        if found := chunker.next(start, done):
            done, tokens = found
            yield _new(Chunk, (text[start:done], start, done, tokens + budget.wrapping))
            start = _overlap_start(budget, chunker, text, start, done, overlap) if overlap else done
        elif start < done:
            start = done  # the overlap gives way to a code block or a grapheme
        else:
            done = _kernel.Graphemes(tables(), text).end(start)
            yield from _split_grapheme(budget, text, start, done)
            start = done


def _overlap_start(
    budget: Budget, chunker: _kernel.Chunker, text: str, start: int, end: int, overlap: int
) -> int:
    """Where a chunk's last `overlap` tokens start: after its own start, and at a word if near."""
    tail = Tail(text[start:end])

    def fits(size: int) -> bool:
        return size < end - start and budget.count(tail.part(0, size)) <= overlap

    longest = tail.longest(fits, tail.guess(budget, overlap))
    gap_start, gap_end = chunker.next_word(end - longest, end)
    sizes = (tail.floor(end - gap_end), tail.floor(end - gap_start))
    return end - next((size for size in sizes if 2 * size >= longest and fits(size)), longest)


def _split_grapheme(budget: Budget, text: str, start: int, end: int) -> Iterator[Chunk]:
    while start < end:
        size, step, tokens = 0, 1, 0
        while step:  # the steps grow while they fit, and then shrink
            more = budget.count(text[start : min(start + size + step, end)])
            if start + size + step <= end and more <= budget.room:
                size, step, tokens = size + step, 2 * step, more
            else:
                step //= 2
        if size == 0:
            raise ArgumentError(
                f"the character U+{ord(text[start]):04X} at position {start} takes "
                f"{more + budget.wrapping} tokens by itself, and max_tokens is "
                f"{budget.max_tokens}; raise it."
            )
        yield Chunk(text[start : start + size], start, start + size, tokens + budget.wrapping)
        start += size
