"""Counting how often a corpus yields each token."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Tokenizer, count_ids, inner
from toksmith._documents import Batchable
from toksmith._support import at_least
from toksmith.spec import control_ids


class RareToken(NamedTuple):
    """A token that a corpus yields seldom or never."""

    id: int
    piece: str
    """As the vocabulary spells it."""
    text: str
    """What it adds to a text, with U+FFFD for a part of a character."""
    occurrences: int


@dataclass(frozen=True, eq=False)
class TokenUsage:
    """How often a corpus yields each token. The lists leave out special tokens."""

    tokens: int
    """How many the corpus has."""
    never: list[RareToken] = field(repr=False)
    """In order of id."""
    rare: list[RareToken] = field(repr=False)
    """Those that occur, but at most `rare_limit` times; the rarest first."""
    rare_limit: int
    counts: NDArray[np.int64] = field(repr=False)
    """By id."""


def count(
    tok: Tokenizer, documents: Iterable[Batchable], rare: int, threads: int | None
) -> TokenUsage:
    rare = at_least(0, "rare", rare)
    counts = count_ids(tok, documents, threads)
    data, controls = tok.token_bytes(), control_ids(tok.spec)
    few = np.flatnonzero(counts <= rare)
    few = few[np.argsort(counts[few], kind="stable")]
    tokens = [
        RareToken(i, piece, (data[i] or b"").decode(errors="replace"), occurrences)
        for i, occurrences in zip(few.tolist(), counts[few].tolist(), strict=True)
        if i not in controls and (piece := inner(tok).pieces[i]) is not None
    ]
    never = [token for token in tokens if not token.occurrences]
    return TokenUsage(int(counts.sum()), never, tokens[len(never) :], rare, counts)
