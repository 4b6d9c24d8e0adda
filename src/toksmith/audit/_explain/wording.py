"""The labels and captions of an explanation, which the terminal and the playground share."""

from toksmith._core import Tokenizer, inner
from toksmith._support import token_label
from toksmith.audit._explain.result import LONGEST_WORD, Edge, Explanation, Rule, Stage
from toksmith.spec import is_byte_level, unspell

RULE_NAMES: dict[Rule, str] = {
    "merges": "the best pair is merged, again and again",
    "lattice": "the path with the highest sum of scores is taken",
    "matches": "the longest piece is taken, again and again",
    "lookup": "looked up in the vocabulary",
    "added": "an added token, found before the model sees the text",
    "too long": f"the steps are left out for a word of over {LONGEST_WORD} characters or bytes",
}


def piece_label(tok: Tokenizer, piece: str) -> str:
    """A piece as visible text, and not in the alphabet that byte-level vocabularies have."""
    is_spelled = is_byte_level(tok.spec)
    data = (
        unspell(piece) if is_spelled and inner(tok).added_ids.get(piece.encode()) is None else None
    )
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
