"""The words that a model reads, each with the ids that the engine gave it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from toksmith._core import Tokenizer, inner
from toksmith.spec import BYTE_PIECES, MARKER, MergeBPE, PieceKinds, ScoreBPE, Spec, Unigram


class Word(NamedTuple):
    text: str
    start: int
    end: int
    ids: list[int]
    is_added: bool = False


def words(tok: Tokenizer, text: str, parse_special: bool) -> Iterator[Word]:
    tokens, spelled = (
        each.tokenize(text, add_special=False, parse_special=parse_special)
        for each in (tok, _speller(tok))
    )
    ids_by_word = defaultdict(list)
    for number, token_id in zip(tokens.word_ids, tokens.ids, strict=True):
        ids_by_word[number].append(token_id)

    at, can_cut = 0, _can_cut(tok)
    for number, run in groupby(spelled.word_ids):
        size, ids = len(list(run)), ids_by_word[number]
        if spelled.ids[at] >= len(BYTE_PIECES):
            yield Word(tok.id_to_token(ids[0]), *spelled.offsets[at], ids, is_added=True)
        else:
            data = bytes(spelled.ids[at : at + size])
            cuts = [(0, 0), *(_cuts(tok, data, ids) if can_cut else ()), (size, len(ids))]
            for (start, first), (end, stop) in pairwise(cuts):
                place = spelled.offsets[at + start][0], spelled.offsets[at + end - 1][1]
                yield Word(data[start:end].decode(), *place, ids[first:stop])
        at += size


@lru_cache(maxsize=16)
def _speller(tok: Tokenizer) -> Tokenizer:
    """The same steps before a model with only bytes, so that a word's ids are its spelling."""
    added = enumerate(inner(tok).effective_spec.added_tokens, len(BYTE_PIECES))
    return Tokenizer(
        Spec(
            added_tokens=tuple(replace(token, id=new_id) for new_id, token in added),
            normalizers=tok.spec.normalizers,
            splitters=tok.spec.splitters,
            model=MergeBPE(BYTE_PIECES, byte_fallback=True),
        )
    )


def _can_cut(tok: Tokenizer) -> bool:
    """Whether `_cuts` finds places, and each side of one has the steps that it has in the whole."""
    model, marker = tok.spec.model, tok.token_to_id(MARKER)
    match model:
        case MergeBPE(whole_words=False, continuing_prefix="", end_suffix=""):
            kinds = PieceKinds()
        case ScoreBPE() | Unigram():
            kinds = model.kinds or PieceKinds()
        case _:
            return False
    if marker is None or marker >= len(model.pieces) or MARKER in tok.special_tokens:
        return False
    misleading = [model.pieces[i] or "" for i in (*kinds.unused, model.unknown) if i is not None]
    return marker not in kinds.control and MARKER not in "".join(misleading)


def _cuts(tok: Tokenizer, data: bytes, ids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The byte and the index of each later token that starts with "▁".

    Llama 2's one word is the whole text, which nobody wants to step through. No step crosses the
    start of a token, and the tokens' n-th "▁" is the word's.
    """
    at = -1
    for index, token_id in enumerate(ids):
        piece = tok.spec.model.pieces[token_id] or ""
        for nth in range(piece.count(MARKER)):
            at = data.index(MARKER.encode(), at + 1)
            if index and not nth and piece.startswith(MARKER):
                yield at, index
