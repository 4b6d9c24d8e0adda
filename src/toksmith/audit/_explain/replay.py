"""Replay a model's plain rule on one word: BPE's merges, Unigram's lattice, or longest matches."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from toksmith import spec
from toksmith._core import Tokenizer
from toksmith._support import cached_property
from toksmith.audit._explain.result import Edge, Stage


class Vocabulary:
    """A model's pieces, indexed for replaying its rule."""

    def __init__(self, tok: Tokenizer, *, with_special: bool) -> None:
        model = self.model = tok.spec.model
        self.special = set(tok.special_tokens.values()) - {spec.unknown_id(model)}
        hidden: set[int] = set() if with_special else set(self.special)
        if isinstance(model, spec.ScoreBPE | spec.Unigram) and model.kinds is not None:
            hidden |= spec.reserved(model)  # SentencePiece never matches these in a text
        self.ids = {piece: i for i, piece in enumerate(model.pieces) if piece and i not in hidden}
        """The pieces that text can yield."""
        self.user_defined = {
            piece for i in spec.kinds(model).user_defined if (piece := model.pieces[i]) in self.ids
        }
        self.unused = set(spec.kinds(model).unused)

    @cached_property
    def ranks(self) -> dict[tuple[str, str], int]:
        merges = self.model.merges if isinstance(self.model, spec.MergeBPE) else ()
        return {pair: rank for rank, pair in enumerate(merges)}


vocabulary_of = lru_cache(maxsize=16)(Vocabulary)


class _Join(NamedTuple):
    """A merge that could come next. The least goes first."""

    order: tuple[float, ...]
    at: int
    piece: str
    rank: int | None = None
    score: float | None = None


def by_list(model: spec.MergeBPE, vocabulary: Vocabulary, word: str) -> list[Stage]:
    def join(at: int, left: str, right: str) -> _Join | None:
        if (rank := vocabulary.ranks.get((left, right))) is None:
            return None
        piece = left + right.encode()[len(model.continuing_prefix.encode()) :].decode()
        return _Join((rank,), at, piece, rank) if piece in vocabulary.ids else None

    stages = list(_merge(_first_pieces(model, vocabulary, word), join))
    return _taken_whole(stages, vocabulary, word) if model.whole_words else stages


def by_rank(vocabulary: Vocabulary, word: str) -> list[Stage]:
    def join(at: int, left: str, right: str) -> _Join | None:
        rank = vocabulary.ids.get(left + right)
        return None if rank is None else _Join((rank,), at, left + right, rank)

    known = [character for character in word if character in vocabulary.ids]
    return _taken_whole(list(_merge(known, join)), vocabulary, word)


def by_score(model: spec.ScoreBPE, vocabulary: Vocabulary, word: str) -> list[Stage]:
    def join(at: int, left: str, right: str) -> _Join | None:
        made = vocabulary.ids.get(left + right)
        if made is None or not vocabulary.user_defined.isdisjoint((left, right, left + right)):
            return None
        score = model.scores[made]
        return _Join((-score, -math.copysign(1, score)), at, left + right, score=score)

    symbols = []
    while word:
        starts = (word[:end] for end in range(len(word), 1, -1))
        symbols.append(next(filter(vocabulary.user_defined.__contains__, starts), word[0]))
        word = word[len(symbols[-1]) :]
    return list(_merge(symbols, join))


def _merge(pieces: list[str], join: Callable[[int, str, str], _Join | None]) -> Iterator[Stage]:
    yield Stage("start", tuple(pieces))
    while True:
        joins = (join(at, *pair) for at, pair in enumerate(pairwise(pieces)))
        if (best := min(filter(None, joins), default=None)) is None:
            return
        pieces[best.at : best.at + 2] = [best.piece]
        yield Stage("merge", tuple(pieces), best.at, best.rank, best.score)


def _taken_whole(stages: list[Stage], vocabulary: Vocabulary, word: str) -> list[Stage]:
    is_missed = word in vocabulary.ids and stages[-1].pieces != (word,)
    return [*stages, Stage("whole word", (word,))] if is_missed else stages


def _first_pieces(model: spec.MergeBPE, vocabulary: Vocabulary, word: str) -> list[str]:
    """List the pieces that merging starts from. As in tokenizers, bytes overtake an unknown."""
    pieces: list[str] = []
    waiting: list[str] = []
    for at, character in enumerate(word):
        piece = model.continuing_prefix + character if at else character
        piece += model.end_suffix if at == len(word) - 1 else ""
        spelled = [spec.BYTE_PIECES[byte] for byte in piece.encode()]
        if piece in vocabulary.ids:
            pieces += [*waiting, piece]
            waiting = []
        elif model.byte_fallback and all(byte in vocabulary.ids for byte in spelled):
            pieces += spelled
        elif model.unknown is not None:
            pieces += [] if model.fuse_unknown else waiting
            waiting = [model.pieces[model.unknown] or ""]
    return pieces + waiting


def lattice(
    model: spec.Unigram, vocabulary: Vocabulary, word: str, ids: Sequence[int]
) -> list[Edge]:
    """List every piece that matches in the word, and mark those on the path of `ids`.

    That path comes from the engine, whose rounding can depend on the text before the word.
    """

    def score(piece_id: int) -> float:
        piece = model.pieces[piece_id] or ""
        is_users = piece in vocabulary.user_defined  # these have a bonus in place of a score
        return 0.1 * (len(piece.encode()) - 1) if is_users else model.scores[piece_id]

    path = set(_path(model, vocabulary, word, ids))
    edges = [Edge(start, end, None, None, True) for start, end, id in path if id is None]
    for start in range(len(word)):
        for end, id in _starting(vocabulary, word, start):
            if id not in vocabulary.unused:
                edges.append(Edge(start, end, id, score(id), (start, end, id) in path))
    return sorted(edges, key=lambda edge: edge[:2])


def matches(
    model: spec.WordPiece | spec.LongestMatch, vocabulary: Vocabulary, word: str
) -> list[Edge]:
    if isinstance(model, spec.WordPiece) and len(word) > model.max_characters:
        return [Edge(0, len(word), None, None, True)]
    edges: list[Edge] = []
    start = 0
    while start < len(word):
        prefix = spec.affixes(model)[0] if start else ""
        found: list[tuple[int, int | None]] = list(_starting(vocabulary, word, start, prefix))
        if (
            isinstance(model, spec.WordPiece) and not found
        ):  # a dead end makes the whole word unknown
            given_up = [edge._replace(chosen=False) for edge in edges]
            return [Edge(0, len(word), None, None, True), *given_up]
        found = found or [(start + 1, None)]
        longest = found[-1][0]
        edges += [Edge(start, end, id, None, end == longest) for end, id in found]
        start = longest
    return edges


def _starting(
    vocabulary: Vocabulary, word: str, start: int, prefix: str = ""
) -> Iterator[tuple[int, int]]:
    """Yield the end and the id of each piece that matches at `start`, the shortest first."""
    for end in range(start + 1, len(word) + 1):
        if (piece_id := vocabulary.ids.get(prefix + word[start:end])) is not None:
            yield end, piece_id


def _path(
    model: spec.Unigram, vocabulary: Vocabulary, word: str, ids: Sequence[int]
) -> Iterator[tuple[int, int, int | None]]:
    """Place the ids in the word. Bytes and unknowns cover whatever is between the other pieces."""
    strangers = "".join(character for character in word if character not in vocabulary.ids)
    fallbacks = {spec.BYTE_PIECES[byte] for byte in strangers.encode() if model.byte_fallback}

    def is_matched(token_id: int) -> bool:
        piece = model.pieces[token_id] or ""
        return token_id != model.unknown and piece in vocabulary.ids and piece not in fallbacks

    runs = [(matched, list(run)) for matched, run in groupby(ids, is_matched)]
    at = 0
    for number, (matched, run) in enumerate(runs):
        if not matched:
            continue
        pieces = [model.pieces[token_id] or "" for token_id in run]
        if number:
            joined, is_last = "".join(pieces), number == len(runs) - 1
            start = len(word) - len(joined) if is_last else word.index(joined, at + 1)
            yield at, start, None
            at = start
        for token_id, piece in zip(run, pieces, strict=True):
            yield at, at + len(piece), token_id
            at += len(piece)
    if at < len(word):
        yield at, len(word), None
