"""The result of `explain`, and the captions that the terminal and the playground give it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from toksmith._core import Tokenizer, inner
from toksmith._support import token_label
from toksmith.spec import is_byte_level, unspell

Rule: TypeAlias = Literal["merges", "lattice", "matches", "lookup", "added", "too long"]

LONGEST_WORD = 256
"""The most characters in a word that is explained, as the model reads them.

A word's stages take room with the square of this.
"""

RULE_NAMES: dict[Rule, str] = {
    "merges": "the best pair is merged, again and again",
    "lattice": "the path with the highest sum of scores is taken",
    "matches": "the longest piece is taken, again and again",
    "lookup": "looked up in the vocabulary",
    "added": "an added token, found before the model sees the text",
    "too long": f"the steps are left out for a word of over {LONGEST_WORD} characters or bytes",
}


class Stage(NamedTuple):
    """A word's pieces after one step of BPE."""

    kind: Literal["start", "merge", "whole word", "fallback"]
    """After the merges, a word that is a piece may be taken whole, and a part that is no token
    falls back on smaller pieces, bytes or the unknown."""
    pieces: tuple[str, ...]
    at: int | None = None
    """The index of the piece that a merge made."""
    rank: int | None = None
    """The merge's place in the list, or in a rank file the piece's id. The lowest goes first."""
    score: float | None = None
    """SentencePiece's score for the piece. The highest goes first."""


class Edge(NamedTuple):
    """A piece that matches `word[start:end]`, or with None for its id, a stretch that has none."""

    start: int
    end: int
    id: int | None
    score: float | None
    chosen: bool


@dataclass(frozen=True)
class Explanation:
    """An account of how one word became its tokens."""

    word: str
    """As the model reads it: normalized, and spelled as in the vocabulary."""
    start: int
    end: int
    """Its place in the text, in characters."""
    ids: tuple[int, ...]
    pieces: tuple[str, ...]
    rule: Rule
    stages: tuple[Stage, ...] = ()
    """For "merges". The last has the word's pieces."""
    edges: tuple[Edge, ...] = ()
    """For "lattice" and "matches", in the order of their starts."""


def piece_label(tok: Tokenizer, piece: str) -> str:
    """Show a piece as visible text, and not in the alphabet of byte-level vocabularies."""
    is_spelled = is_byte_level(tok.spec) and piece.encode() not in inner(tok).added_ids
    data = unspell(piece) if is_spelled else None
    return token_label(data or piece.encode())


def edge_label(tok: Tokenizer, explanation: Explanation, edge: Edge) -> str:
    piece = None if edge.id is None else tok.spec.model.pieces[edge.id]
    return piece_label(tok, piece or explanation.word[edge.start : edge.end])


def edge_caption(edge: Edge) -> str:
    if edge.id is None:
        return "no piece"
    return "" if edge.score is None else f"{edge.score:.2f}"


def stage_caption(stage: Stage) -> str:
    if stage.rank is not None:
        return f"rank {stage.rank:,}"
    return stage.kind if stage.score is None else f"score {stage.score:g}"
