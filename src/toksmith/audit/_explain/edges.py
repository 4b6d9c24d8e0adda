"""The pieces that match in a word: all of them for Unigram, those on the way for WordPiece."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from toksmith.audit._explain.result import Edge
from toksmith.audit._explain.vocabulary import Vocabulary
from toksmith.spec import BYTE_PIECES, LongestMatch, Unigram, WordPiece, affixes


def lattice(model: Unigram, vocabulary: Vocabulary, word: str, ids: Sequence[int]) -> list[Edge]:
    """The chosen path is the engine's, whose rounding can depend on the text before the word."""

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


def matches(model: WordPiece | LongestMatch, vocabulary: Vocabulary, word: str) -> list[Edge]:
    is_word_piece = isinstance(model, WordPiece)
    if isinstance(model, WordPiece) and len(word) > model.max_characters:
        return [Edge(0, len(word), None, None, True)]
    edges: list[Edge] = []
    start = 0
    while start < len(word):
        prefix = affixes(model)[0] if start else ""
        found: list[tuple[int, int | None]] = list(_starting(vocabulary, word, start, prefix))
        if is_word_piece and not found:  # a dead end, which makes the whole word unknown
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
    """The end and the id of each piece that matches at `start`, the shortest first."""
    for end in range(start + 1, len(word) + 1):
        if (piece_id := vocabulary.ids.get(prefix + word[start:end])) is not None:
            yield end, piece_id


def _path(
    model: Unigram, vocabulary: Vocabulary, word: str, ids: Sequence[int]
) -> Iterator[tuple[int, int, int | None]]:
    """Where the ids lie. Bytes and unknowns cover whatever is between the other pieces."""
    strangers = "".join(character for character in word if character not in vocabulary.ids)
    fallbacks = {BYTE_PIECES[byte] for byte in strangers.encode() if model.byte_fallback}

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
