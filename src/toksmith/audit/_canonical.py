"""Tell the ids that `encode` gives from other ways to spell the same text."""

from collections.abc import Iterable
from itertools import pairwise

from toksmith._core import Tokenizer, inner
from toksmith._engine import Ids
from toksmith._loading import check_tokenizer
from toksmith._support import as_int
from toksmith.errors import ArgumentError, ArgumentTypeError


def is_canonical(tok: Tokenizer, ids: Ids) -> bool:
    """Return whether `ids` are what their own text encodes to, and not another way to spell it.

    Special tokens may stand anywhere, and the ones that `add_special` adds may be there or not.

    >>> gpt2 = toksmith.load("gpt2")
    >>> toksmith.audit.is_canonical(gpt2, gpt2.encode("Hello ") + gpt2.encode("world"))
    False
    """
    check_tokenizer(tok)
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise ArgumentTypeError(f"ids must be a list of ints, not {type(ids).__name__}.")
    ids = [as_int("an id", token_id) for token_id in ids]
    tok.decode_bytes(ids)  # names an id that the vocabulary lacks
    before, _ = inner(tok).wrapping
    if _has_canonical_runs(tok, ids):
        return True
    # The text after BOS starts afresh, and gets a prefix that text after a special token may not.
    return (
        bool(before)
        and ids[: len(before)] == before
        and _has_canonical_runs(tok, ids[len(before) :])
    )


def _has_canonical_runs(tok: Tokenizer, ids: list[int]) -> bool:
    """Judge each run of ids between special tokens by itself, since no token crosses one."""
    names = {token_id: text for text, token_id in tok.special_tokens.items()}
    places = [-1, *(i for i, token_id in enumerate(ids) if token_id in names), len(ids)]
    return all(
        _is_run(tok, ids[start + 1 : end], names[ids[start]] if start >= 0 else "")
        for start, end in pairwise(places)
        if start + 1 < end
    )


def _is_run(tok: Tokenizer, run: list[int], special: str) -> bool:
    """Return whether some text encodes to `run` after the token `special`, which may be ""."""
    data, opening = tok.decode_bytes(run), special.encode()
    # A decoder takes a space off the start for the prefix, though the text may have had it.
    texts = [data, b" " + data]
    try:
        if special and any(
            tok.encode(opening + text, add_special=False, parse_special=[special])[1:] == run
            for text in texts
        ):
            return True
        # Above, text that spells the special token would have become that token.
        return opening in data and any(tok.encode(t, add_special=False) == run for t in texts)
    except ArgumentError:  # bytes that are not UTF-8, or text that the model refuses
        return False
