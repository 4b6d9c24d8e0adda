"""How a text's words became their tokens.

The engine takes shortcuts and keeps no steps. So it gives the words and their ids, and the steps
between them are taken again here, by the plain rule of each model.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from toksmith._core import Tokenizer, inner
from toksmith._loading import check_tokenizer
from toksmith._support import as_int, check_text
from toksmith.audit._explain import edges, merges
from toksmith.audit._explain.result import LONGEST_WORD, Edge, Explanation, Stage
from toksmith.audit._explain.vocabulary import Vocabulary, vocabulary
from toksmith.audit._explain.words import Word, words
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import LongestMatch, MergeBPE, RankBPE, ScoreBPE, Unigram, WordPiece

__all__ = ["Edge", "Explanation", "Stage", "explain"]

_MERGERS: Mapping[type, Callable[[Any, Vocabulary, str], list[Stage]]] = {
    MergeBPE: merges.by_list,
    RankBPE: merges.by_rank,
    ScoreBPE: merges.by_score,
}


def explain(
    tok: Tokenizer, text: str, *, token: int | None = None, parse_special: bool = False
) -> list[Explanation]:
    """Each word's merges, Unigram lattice or WordPiece matches.

    The words' ids join to `tok.encode(text, add_special=False)`. With `token`, an index in those
    ids, only that token's word is explained.
    """
    check_tokenizer(tok)
    check_text("text", text)
    if not isinstance(parse_special, bool):
        raise ArgumentTypeError(f"parse_special must be True or False, not {parse_special!r}.")
    if token is None:
        return [_explain(tok, word, parse_special) for word in words(tok, text, parse_special)]
    word = _word_of(tok, text, as_int("token", token), parse_special)
    return [_explain(tok, word, parse_special)]


def _word_of(tok: Tokenizer, text: str, token: int, parse_special: bool) -> Word:
    offsets = tok.tokenize(text, add_special=False, parse_special=parse_special).offsets
    if not 0 <= token < len(offsets):
        raise ArgumentError(f"there is no token {token} in a text of {len(offsets):,}.")
    # No word that can be explained reaches this far, so the rest of a long text is left unread.
    far_enough = min(offsets[token][1] + 4 * LONGEST_WORD, len(text))
    needed = text[: inner(tok).engine.next_cut(text, far_enough)]
    found = list(words(tok, needed, parse_special))
    return found[bisect_right(list(accumulate(len(word.ids) for word in found)), token)]


def _explain(tok: Tokenizer, word: Word, parse_special: bool) -> Explanation:
    pieces = tuple(word.text if word.is_added else tok.spec.model.pieces[i] or "" for i in word.ids)
    plain = Explanation(word.text, word.start, word.end, tuple(word.ids), pieces, "lookup")
    if word.is_added:
        return replace(plain, rule="added")
    if len(word.text) > LONGEST_WORD:
        return replace(plain, rule="too long")
    if isinstance(model := tok.spec.model, Unigram):
        known = vocabulary(tok, with_special=parse_special)
        lattice = edges.lattice(model, known, word.text, word.ids)
        return replace(plain, rule="lattice", edges=tuple(lattice))
    if isinstance(model, WordPiece | LongestMatch):
        return replace(plain, rule="matches", edges=_matches(tok, model, word, parse_special))
    if type(model) in _MERGERS:
        return replace(plain, rule="merges", stages=_stages(tok, plain))
    return plain


def _matches(
    tok: Tokenizer, model: WordPiece | LongestMatch, word: Word, parse_special: bool
) -> tuple[Edge, ...]:
    """The engine goes without the special pieces only in a word that would get one."""
    known = vocabulary(tok, with_special=True)
    found = edges.matches(model, known, word.text)
    if not parse_special and any(edge.chosen and edge.id in known.special for edge in found):
        found = edges.matches(model, vocabulary(tok, with_special=False), word.text)
    return tuple(found)


def _stages(tok: Tokenizer, word: Explanation) -> tuple[Stage, ...]:
    """Merges can make a part that the engine doesn't give: special, unused, or not a piece."""
    known = vocabulary(tok, with_special=True)
    stages = _MERGERS[type(known.model)](known.model, known, word.word)
    ids = {known.ids.get(part) for stage in stages for part in stage.pieces}
    if stages[-1].pieces != word.pieces and (
        None in ids or ids & known.unused or ids & known.special
    ):
        stages.append(Stage("fallback", word.pieces))
    return tuple(stages)
