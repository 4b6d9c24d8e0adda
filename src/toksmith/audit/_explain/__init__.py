"""Explain how a text's words became their tokens.

The engine takes shortcuts and keeps no record of them. So it gives the words and their ids, and the
way between them is replayed by the plain rule of each model.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, assert_never

import msgspec

from toksmith import spec
from toksmith._core import Tokenizer, inner
from toksmith._loading import check_tokenizer
from toksmith._support import as_int, check_text
from toksmith.audit._explain import replay
from toksmith.audit._explain.replay import Vocabulary, vocabulary_of
from toksmith.audit._explain.result import LONGEST_WORD, Explanation, Stage
from toksmith.errors import ArgumentError, ArgumentTypeError


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    ids: list[int]
    is_added: bool = False


def explain(
    tok: Tokenizer, text: str, *, token: int | None = None, parse_special: bool = False
) -> list[Explanation]:
    """Show how each word of a text was cut: its merges, Unigram lattice or WordPiece matches.

    The words' ids join to `tok.encode(text, add_special=False)`. With `token`, an index in those
    ids, only that token's word is explained. `parse_special` is as for `encode`.

    >>> [word] = toksmith.audit.explain(toksmith.load("gpt2"), " the")
    >>> [stage.pieces for stage in word.stages]
    [('Ġ', 't', 'h', 'e'), ('Ġt', 'h', 'e'), ('Ġt', 'he'), ('Ġthe',)]
    >>> [word] = toksmith.audit.explain(toksmith.load("google-t5/t5-small"), "unglamorous")
    >>> [word.word[edge.start : edge.end] for edge in word.edges if edge.chosen]
    ['▁un', 'gla', 'mor', 'ous']
    """
    check_tokenizer(tok)
    check_text("text", text)
    if not isinstance(parse_special, bool):
        raise ArgumentTypeError(f"parse_special must be True or False, not {parse_special!r}.")
    if token is None:
        return [_explain(tok, word, parse_special) for word in _words(tok, text, parse_special)]
    word = _word_of(tok, text, as_int("token", token), parse_special)
    return [_explain(tok, word, parse_special)]


def _word_of(tok: Tokenizer, text: str, token: int, parse_special: bool) -> _Word:
    offsets = tok.tokenize(text, add_special=False, parse_special=parse_special).offsets
    if not 0 <= token < len(offsets):
        raise ArgumentError(f"there is no token {token} in a text of {len(offsets):,}.")
    # No word that can be explained reaches this far, so the rest of a long text is left unread.
    far_enough = min(offsets[token][1] + 4 * LONGEST_WORD, len(text))
    needed = text[: inner(tok).engine.next_cut(text, far_enough)]
    found = list(_words(tok, needed, parse_special))
    return found[bisect_right(list(accumulate(len(word.ids) for word in found)), token)]


def _explain(tok: Tokenizer, word: _Word, parse_special: bool) -> Explanation:
    pieces = tuple(word.text if word.is_added else tok.spec.model.pieces[i] or "" for i in word.ids)
    plain = Explanation(word.text, word.start, word.end, tuple(word.ids), pieces, "lookup")
    if word.is_added:
        return replace(plain, rule="added")
    if len(word.text) > LONGEST_WORD:
        return replace(plain, rule="too long")
    model = tok.spec.model
    known = vocabulary_of(tok, with_special=parse_special or not isinstance(model, spec.Unigram))
    match model:
        case spec.MergeBPE():
            return _merged(plain, known, replay.by_list(model, known, word.text))
        case spec.RankBPE():
            return _merged(plain, known, replay.by_rank(known, word.text))
        case spec.ScoreBPE():
            return _merged(plain, known, replay.by_score(model, known, word.text))
        case spec.Unigram():
            edges = replay.lattice(model, known, word.text, word.ids)
            return replace(plain, rule="lattice", edges=tuple(edges))
        case spec.WordPiece() | spec.LongestMatch():
            edges = replay.matches(model, known, word.text)
            # The engine goes without the special pieces only in a word that would get one.
            if not parse_special and any(e.chosen and e.id in known.special for e in edges):
                edges = replay.matches(model, vocabulary_of(tok, with_special=False), word.text)
            return replace(plain, rule="matches", edges=tuple(edges))
        case spec.WholeWords() | spec.Characters() | spec.Relabeled():
            return plain
        case _:
            assert_never(model)


def _merged(word: Explanation, known: Vocabulary, stages: list[Stage]) -> Explanation:
    """Attach the merges, and a last stage if they make something special, unused or no piece."""
    ids = {known.ids.get(piece) for stage in stages for piece in stage.pieces}
    if stages[-1].pieces != word.pieces and (
        None in ids or ids & known.unused or ids & known.special
    ):
        stages.append(Stage("fallback", word.pieces))
    return replace(word, rule="merges", stages=tuple(stages))


def _words(tok: Tokenizer, text: str, parse_special: bool) -> Iterator[_Word]:
    """Yield the words that the model reads, each with the ids that the engine gave it."""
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
        if spelled.ids[at] >= len(spec.BYTE_PIECES):
            yield _Word(tok.id_to_token(ids[0]), *spelled.offsets[at], ids, is_added=True)
        else:
            data = bytes(spelled.ids[at : at + size])
            cuts = [(0, 0), *(_cuts(tok, data, ids) if can_cut else ()), (size, len(ids))]
            for (start, first), (end, stop) in pairwise(cuts):
                place = spelled.offsets[at + start][0], spelled.offsets[at + end - 1][1]
                yield _Word(data[start:end].decode(), *place, ids[first:stop])
        at += size


@lru_cache(maxsize=16)
def _speller(tok: Tokenizer) -> Tokenizer:
    """Put the same steps before a model of bytes alone, so that a word's ids are its spelling."""
    added = enumerate(inner(tok).effective_spec.added_tokens, len(spec.BYTE_PIECES))
    spelling = spec.Spec(
        added_tokens=tuple(msgspec.structs.replace(token, id=new_id) for new_id, token in added),
        normalizers=tok.spec.normalizers,
        splitters=tok.spec.splitters,
        model=spec.MergeBPE(spec.BYTE_PIECES, byte_fallback=True),
    )
    return Tokenizer(spelling)


def _can_cut(tok: Tokenizer) -> bool:
    """Return whether a word can be cut before "▁", with the same steps on each side as before."""
    model, sign = tok.spec.model, tok.token_to_id(spec.MARKER)
    match model:
        case spec.MergeBPE(whole_words=False, continuing_prefix="", end_suffix=""):
            kinds = spec.PieceKinds()
        case spec.ScoreBPE() | spec.Unigram():
            kinds = model.kinds or spec.PieceKinds()
        case (
            spec.MergeBPE()
            | spec.RankBPE()
            | spec.WordPiece()
            | spec.LongestMatch()
            | spec.WholeWords()
            | spec.Characters()
            | spec.Relabeled()
        ):
            return False
        case _:
            assert_never(model)
    if sign is None or sign >= len(model.pieces) or spec.MARKER in tok.special_tokens:
        return False
    misleading = [model.pieces[i] or "" for i in (*kinds.unused, model.unknown) if i is not None]
    return sign not in kinds.control and spec.MARKER not in "".join(misleading)


def _cuts(tok: Tokenizer, data: bytes, ids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the byte offset and the index of each token but the first that starts with "▁".

    Llama 2's one word is the whole text, which nobody wants to step through. No step crosses the
    start of a token, and the tokens' n-th "▁" is the word's.
    """
    at = -1
    for index, token_id in enumerate(ids):
        piece = tok.spec.model.pieces[token_id] or ""
        for nth in range(piece.count(spec.MARKER)):
            at = data.index(spec.MARKER.encode(), at + 1)
            if index and not nth and piece.startswith(spec.MARKER):
                yield at, index
