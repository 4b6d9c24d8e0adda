"""BPE one merge at a time, by each of its three rules."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from toksmith.audit._explain.result import Stage
from toksmith.audit._explain.vocabulary import Vocabulary
from toksmith.spec import BYTE_PIECES, MergeBPE, RankBPE, ScoreBPE


class _Join(NamedTuple):
    """The least goes first."""

    order: tuple[float, ...]
    at: int
    piece: str
    rank: int | None = None
    score: float | None = None


def by_list(model: MergeBPE, vocabulary: Vocabulary, word: str) -> list[Stage]:
    def join(at: int, left: str, right: str) -> _Join | None:
        if (rank := vocabulary.ranks.get((left, right))) is None:
            return None
        piece = left + right.encode()[len(model.continuing_prefix.encode()) :].decode()
        return _Join((rank,), at, piece, rank) if piece in vocabulary.ids else None

    stages = list(_merge(_first_pieces(model, vocabulary, word), join))
    return _taken_whole(stages, vocabulary, word) if model.whole_words else stages


def by_rank(_model: RankBPE, vocabulary: Vocabulary, word: str) -> list[Stage]:
    def join(at: int, left: str, right: str) -> _Join | None:
        rank = vocabulary.ids.get(left + right)
        return None if rank is None else _Join((rank,), at, left + right, rank)

    known = [character for character in word if character in vocabulary.ids]
    return _taken_whole(list(_merge(known, join)), vocabulary, word)


def by_score(model: ScoreBPE, vocabulary: Vocabulary, word: str) -> list[Stage]:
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


def _merge(parts: list[str], join: Callable[[int, str, str], _Join | None]) -> Iterator[Stage]:
    yield Stage("start", tuple(parts))
    while True:
        joins = (join(at, *pair) for at, pair in enumerate(pairwise(parts)))
        if (best := min(filter(None, joins), default=None)) is None:
            return
        parts[best.at : best.at + 2] = [best.piece]
        yield Stage("merge", tuple(parts), best.at, best.rank, best.score)


def _taken_whole(stages: list[Stage], vocabulary: Vocabulary, word: str) -> list[Stage]:
    is_missed = word in vocabulary.ids and stages[-1].pieces != (word,)
    return stages + [Stage("whole word", (word,))] * is_missed


def _first_pieces(model: MergeBPE, vocabulary: Vocabulary, word: str) -> list[str]:
    """An unknown waits for the next piece, so bytes overtake it, as they do in tokenizers."""
    pieces: list[str] = []
    waiting: list[str] = []
    for at, character in enumerate(word):
        piece = model.continuing_prefix * (at > 0) + character
        piece += model.end_suffix * (at == len(word) - 1)
        spelled = [BYTE_PIECES[byte] for byte in piece.encode()]
        if piece in vocabulary.ids:
            pieces += [*waiting, piece]
            waiting = []
        elif model.byte_fallback and all(byte in vocabulary.ids for byte in spelled):
            pieces += spelled
        elif model.unknown is not None:
            pieces += [] if model.fuse_unknown else waiting
            waiting = [model.pieces[model.unknown] or ""]
    return pieces + waiting
