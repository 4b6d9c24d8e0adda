"""Find the pieces that no text can reach.

A piece is reachable once a text has yielded it, and unreachable only with a proof. A piece with
neither is left undecided, so both answers are always true.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from toksmith._core import Tokenizer, inner, try_encode
from toksmith.audit._reach import model, steps
from toksmith.errors import ArgumentError
from toksmith.spec import BYTE_PIECES, affixes, control_ids

_NEIGHBOURS = ("", "a", " ", "\n", "0", ".", "'", "zq", "中", "ж", "🜚", "\u0e3f")
_MOST_TEXTS = 300_000


class Reach(NamedTuple):
    unreachable: dict[int, str]
    """Ids, each with its reason, as a clause about several pieces."""
    undecided: list[int]
    """Only pieces of whole characters, since the search completes no partial ones."""


def reach(tok: Tokenizer) -> Reach:
    """Find the pieces that no valid Unicode text yields. Control tokens are left out."""
    search = _Search(tok)
    missed = search.not_yielded_alone()
    reasons = model.obstacles(tok, missed)
    reasons |= steps.obstacles(tok.spec, [i for i in missed if i not in reasons])
    undecided = search.not_yielded_among_others([i for i in missed if i not in reasons])
    return Reach(dict(sorted(reasons.items())), undecided)


class _Search:
    """Looks for a text that yields each piece."""

    def __init__(self, tok: Tokenizer) -> None:
        self._tok = tok
        self._texts = [(data or b"").decode(errors="replace") for data in tok.token_bytes()]
        if affixes(tok.spec.model)[1]:  # it decodes as a space
            self._texts = [text.removesuffix(" ") for text in self._texts]
        self._is_yielded = np.zeros(tok.vocab_size, bool)

    def not_yielded_alone(self) -> list[int]:
        """List the ids that their own text doesn't give, as a word or as either end of one."""
        spec = self._tok.spec
        others = control_ids(spec).union(token.id for token in spec.added_tokens)
        others.update(*inner(self._tok).wrapping)
        ids = [i for i, p in enumerate(spec.model.pieces) if p is not None and i not in others]
        ids = self._left(ids, [self._texts[i] for i in ids])
        # A decoder gives a word's first piece a space, which some normalizers add again.
        ids = self._left(ids, [self._texts[i].removeprefix(" ") for i in ids])
        ids = self._left(ids, ["zq" + self._texts[i] for i in ids])
        return self._left(ids, [self._texts[i] + "qz" for i in ids])

    def not_yielded_among_others(self, ids: list[int]) -> list[int]:
        pieces, fallbacks = self._tok.spec.model.pieces, set(BYTE_PIECES)
        ids = [i for i in ids if "\ufffd" not in self._texts[i] and pieces[i] not in fallbacks]
        budget = _MOST_TEXTS
        for before, after in product(_NEIGHBOURS, repeat=2):
            if (budget := budget - len(ids)) < 0:
                break
            ids = self._left(ids, [before + self._texts[i] + after for i in ids])
        return ids

    def _left(self, ids: list[int], texts: list[str]) -> list[int]:
        try:
            self._is_yielded[self._tok.encode_batch(texts, add_special=False).ids] = True
        except ArgumentError:
            for text in texts:
                self._is_yielded[try_encode(self._tok, text) or []] = True
        is_yielded = self._is_yielded.tolist()
        return [i for i in ids if not is_yielded[i]]
