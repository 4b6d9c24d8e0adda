"""Which pieces no text can reach.

A piece is reachable once a text has yielded it, and unreachable only with a proof. A piece with
neither is left undecided, so both answers are always true.
"""

from typing import NamedTuple

from toksmith._core import Tokenizer
from toksmith.audit._reach import model, steps
from toksmith.audit._reach.search import Search


class Reach(NamedTuple):
    unreachable: dict[int, str]
    """Ids, each with its reason, as a clause about several pieces."""
    undecided: list[int]
    """Only pieces of whole characters, since the search completes no partial ones."""


def reach(tok: Tokenizer) -> Reach:
    """Text is valid Unicode here. Control tokens are not meant for text, and are left out."""
    search = Search(tok)
    missed = search.not_yielded_alone()
    reasons = model.obstacles(tok, missed)
    reasons |= steps.obstacles(tok.spec, [i for i in missed if i not in reasons])
    undecided = search.not_yielded_among_others([i for i in missed if i not in reasons])
    return Reach(dict(sorted(reasons.items())), undecided)
