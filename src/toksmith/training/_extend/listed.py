"""Adding the tokens that a user lists.

A listed token becomes an added token, unless that would change the text around it. Where a
pipeline marks the start or the end of each stretch between added tokens, decoding would gain or
lose spaces, so there the token becomes a piece of the model.
"""

import re
import warnings
from array import array
from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from toksmith import _kernel, spec
from toksmith._core import Tokenizer, model_alone, words_after
from toksmith._engine import all_in
from toksmith.errors import ArgumentError
from toksmith.spec import AddedToken, Spec, affixes, kinds, spell, unknown_id
from toksmith.training._dropping import has_kinds
from toksmith.training._extend.continuing import Wish, learn_more
from toksmith.training._extend.growing import NewPiece, grown, size_of, texts_in_use, with_added
from toksmith.training._splitting import space_sign

_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\U0003ffff]")
"""Thai, Lao, Tibetan, Burmese, Khmer and East Asia's scripts, where words run into each other."""


def with_tokens(tok: Tokenizer, tokens: Sequence[str]) -> tuple[Spec, list[list[int]]]:
    """Add the tokens that `tok` lacks. Return the Spec, and the parents of each new id."""
    if isinstance(tok.spec.model, spec.Characters) and not _is_model_file(tok.spec):
        # In tokenizer.json this is BPE with no merges, and only that can take longer pieces.
        old = tok.spec.model
        model = spec.MergeBPE(
            old.pieces, (), False, old.unknown, old.fuse_unknown, old.byte_fallback
        )
        tok = Tokenizer(replace(tok.spec, model=model)) if tokens else tok
    source = tok.spec
    words: dict[str, None] = {}
    added: dict[object, AddedToken] = {}  # normalizing can make two the same
    for token in tokens:
        if _has(tok, token):
            continue
        cut = _words_of(token, source)
        if not (cut and _needs_piece(tok, token)):
            new = _added(token, source) if cut else AddedToken(token, 0)
            added.setdefault(cut if new.normalized else token, new)
            continue
        words |= dict.fromkeys(cut)
        if len(cut) > 1:
            warnings.warn(
                f"this tokenizer cuts {token!r} into {len(cut)} words, so each of those is a "
                "token, and not the whole.",
                stacklevel=3,
            )

    result, pieces = _with_words(source, list(words))
    parents = _old_ids(tok, [token.text for token in added.values()])
    return with_added(result, added.values()), [piece.parents for piece in pieces] + parents


def with_special_tokens(
    tok: Tokenizer, source: Spec, tokens: Sequence[str]
) -> tuple[Spec, list[list[int]]]:
    """Do the same for special tokens. `source` is `tok`'s Spec, with whatever it has gained."""
    tokens = [token for token in tokens if token not in tok.special_tokens]
    in_use = texts_in_use(source)
    if taken := [token for token in tokens if token in in_use]:
        raise ArgumentError(
            f"{taken[0]!r} is an ordinary token, and can't be special too. Spell it another way."
        )
    more = (AddedToken(text, 0, special=True) for text in tokens)
    return with_added(source, more), _old_ids(tok, tokens)


def _old_ids(tok: Tokenizer, tokens: Sequence[str]) -> list[list[int]]:
    return tok.encode_batch(tokens, add_special=False).tolist()


def _has(tok: Tokenizer, token: str) -> bool:
    """Whether a token is one id already, or spells one, as "Ġthe" does.

    GPT-2's piece "é" doesn't count, since it is only a byte.
    """
    ids = tok.encode(token, add_special=False, parse_special=True)
    if len(ids) == 1 and ids[0] != unknown_id(tok.spec.model):
        return True
    spelled = tok.token_to_id(token)
    if spelled is None or "\ufffd" in tok.decode([spelled]):
        return False
    marks_words = space_sign(tok.spec) or affixes(tok.spec.model)[1]
    return not (marks_words and _is_word(token))  # "ing" is not the word "▁ing"


def _added(token: str, source: Spec) -> AddedToken:
    if _is_prefixed(source):  # normalizing gives the token the prefix too, so it starts a word
        return AddedToken(token, 0, normalized=True)
    return AddedToken(token, 0, normalized=_is_word(token), single_word=_is_word(token))


def _is_word(token: str) -> bool:
    """Whether a token should match only as a whole word."""
    ends = token[0] + token[-1]
    return not _UNSPACED.search(ends) and all_in(ends, "L", "M", "N")


def _needs_piece(tok: Tokenizer, token: str) -> bool:
    source, model = tok.spec, tok.spec.model
    if (
        tok.token_to_id(token) is not None  # tokenizers would give an added token that piece's id
        or _is_continuation(token, source)
        or has_kinds(model)  # a .model file has no added tokens
        or isinstance(model, spec.Relabeled)
        or affixes(model)[1]
    ):
        return True
    if _is_prefixed(source):
        starts_words = not _UNSPACED.match(token) and token[0] not in (" ", space_sign(source))
        return not (starts_words and isinstance(model, spec.MergeBPE))
    return any(
        isinstance(step, spec.PrefixSpace)
        or (isinstance(step, spec.Metaspace) and step.prepend == "always")
        for step in source.splitters
    )


def _is_model_file(source: Spec) -> bool:
    return any(isinstance(step, spec.SentencePieceNormalizer) for step in source.normalizers)


def _is_prefixed(source: Spec) -> bool:
    return any(isinstance(step, spec.Prepend) for step in source.normalizers)


def _is_continuation(token: str, source: Spec) -> bool:
    prefix = source.model.continuing_prefix if isinstance(source.model, spec.WordPiece) else ""
    rest = token.removeprefix(prefix)
    return rest not in ("", token) and all_in(rest, "L", "N")


def _words_of(token: str, source: Spec) -> tuple[str, ...]:
    """Cut a token into words. Only a word, or what starts with a space, keeps a space sign."""
    if _is_continuation(token, source):
        return (token,)
    sign = space_sign(source) or (spell(b" ") if spec.PrefixSpace() in source.splitters else "")
    text = token.replace(sign or " ", " ")
    words = words_after(text, source.normalizers, source.splitters)
    spaces = len(text) - len(text.lstrip(" "))
    if words and sign and (spaces or not _is_word(text)):
        words[0] = sign * spaces + words[0].lstrip(sign)
    return tuple(filter(None, words))


def _with_words(source: Spec, words: list[str]) -> tuple[Spec, list[NewPiece]]:
    """Add pieces until each word is one piece. Return the Spec and the new pieces."""
    if not words:
        return source, []
    if isinstance(source.model, spec.MergeBPE | spec.RankBPE):
        data = [word.encode() for word in words]
        ends, counts = array("Q", accumulate(map(len, data))), array("Q", [1] * len(data))
        corpus = _kernel.WordCounts.from_buffers(b"".join(data), ends, counts)
        pieces = learn_more(source, corpus, Wish(size=2 * ends[-1], keeps_bytes=False))
        return grown(source, pieces), pieces

    in_use = texts_in_use(source)
    words = [word for word in words if word not in in_use]
    pieces = list(map(NewPiece, words, _old_ids(model_alone(source), words)))
    result = grown(source, pieces)
    if has_kinds(result.model):
        old = kinds(result.model)
        kept = (*old.user_defined, *range(size_of(source), size_of(result)))
        model = replace(result.model, kinds=replace(old, user_defined=kept))
        result = replace(result, model=model)
    return result, pieces
