"""The stage that looks for added tokens."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from toksmith import _kernel
from toksmith._engine import character_tables
from toksmith._engine.image import Tables
from toksmith._support import LONGEST_TOKEN, MOST_ADDED_BY_NORMALIZING, check_limit
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import MARKER, AddedToken

_MOST_OPENINGS = 8  # past this, a comparison for each byte costs more than it saves


def stages(
    tokens: Sequence[AddedToken], normalize: Callable[[list[bytes]], Iterable[bytes]]
) -> list[Tables]:
    """One stage, or none. `normalize` does to the tokens' texts what is done to the text before."""
    if not tokens:
        return []
    tokens = sorted(tokens, key=lambda token: not token.special)  # which wins among equal texts
    written = [_checked(token, token.text.encode()) for token in tokens]
    texts, added = [], 0
    for token, before, after in zip(tokens, written, normalize(written), strict=True):
        texts.append(_checked(token, after))
        added += len(after) - len(before)
        check_limit(
            added, MOST_ADDED_BY_NORMALIZING, "bytes that normalizing adds to the added tokens"
        )
    # A marker that a normalizer has put first is all over the text, but what follows it is rare.
    is_marked = all(text.startswith(MARKER.encode()) for text in texts)
    distance = min(3 if is_marked else 1, min(map(len, texts)) - 1)
    return [
        {
            "kind": b"added_tokens",
            "trie": _kernel.trie(texts),
            "tokens": array("I", chain.from_iterable(map(_id_and_flags, tokens))).tobytes(),
            "first_bytes": _openings(text[0] for text in texts),
            "later_bytes": _openings(text[distance] for text in texts),
            "distance": distance,
            "longest": max(map(len, texts)),
            "all_special": all(token.special for token in tokens),
            **character_tables.traits(),
        }
    ]


def _checked(token: AddedToken, text: bytes) -> bytes:
    if not token.text:
        raise FormatError(f"the added token with the id {token.id} is empty; give it a text.")
    if not text:
        raise UnsupportedError(f"the normalizer leaves nothing of the added token {token.text!r}.")
    check_limit(len(text), LONGEST_TOKEN, f"bytes in the added token with the id {token.id}")
    return text


def _id_and_flags(token: AddedToken) -> tuple[int, int]:
    return token.id, token.special | token.single_word << 1 | token.lstrip << 2 | token.rstrip << 3


def _openings(values: Iterable[int]) -> bytes:
    """The distinct values, or nothing, which stands for any."""
    distinct = bytes(sorted(set(values)))
    return distinct if len(distinct) <= _MOST_OPENINGS else b""
