"""The id between documents: which it is, and where it goes."""

import warnings
from typing import Literal

from toksmith._core import wrapping
from toksmith._core import Tokenizer, inner
from toksmith._support import as_int
from toksmith.corpus._storage.manifest import Options, Separator
from toksmith.errors import ArgumentError
from toksmith.spec import config_in

_USUAL_EOS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<｜end▁of▁sentence｜>")


def around(tok: Tokenizer, options: Options) -> tuple[list[int], list[int]]:
    """The ids that are stored before and after each document."""
    before, after = wrapping(tok, options.add_special)
    if (separator := options.separator) is None or not separator.added:
        return before, after
    if separator.side == "before":
        return [separator.id, *before], after
    return before, [*after, separator.id]


def choose_separator(
    tok: Tokenizer,
    eos: str | int | bool | None,
    side: Literal["before", "after"],
    add_special: bool,
) -> Separator | None:
    if eos is False:
        return None
    token_id = _own_eos(tok) if eos is True or eos is None else _id_of(tok, eos)
    special = {number: text for text, number in tok.special_tokens.items()}
    token = special.get(token_id) or tok.id_to_token(token_id)  # which reads the whole vocabulary
    if token_id not in special:
        warnings.warn(
            f"the separator {token!r} is not a special token, so text can give its id too.",
            stacklevel=3,
        )
    before, after = wrapping(tok, add_special)
    outermost = before[:1] if side == "before" else after[-1:]
    return Separator(id=token_id, token=token, side=side, added=outermost != [token_id])


def _own_eos(tok: Tokenizer) -> int:
    """A rank file or a bare tokenizer.json names no roles. Then only a plain case is taken."""
    if (named := config_in(inner(tok).spec_bytes).roles.eos) is not None:
        return named
    usual = [tok.special_tokens[token] for token in _USUAL_EOS if token in tok.special_tokens]
    if len(usual) == 1:
        return usual[0]
    raise ArgumentError(
        "this tokenizer names no EOS token to put between documents. Name one with --eos TOKEN, "
        f"or go without with --no-eos. {_special_tokens(tok)}"
    )


def _id_of(tok: Tokenizer, eos: str | int) -> int:
    """A number is an id, though most vocabularies also have pieces that are digits."""
    if not isinstance(eos, str):
        return as_int("eos", eos)
    if eos.isascii() and eos.isdecimal() and len(eos) < 20:
        return int(eos)
    for spelling in (eos, eos.encode(errors="replace")):
        if (found := tok.token_to_id(spelling)) is not None:
            return found
    raise ArgumentError(f"--eos {eos!r} is not a token of this tokenizer. {_special_tokens(tok)}")


def _special_tokens(tok: Tokenizer) -> str:
    tokens = list(tok.special_tokens)
    shown = ", ".join(tokens[:8]) + ", ..." * (len(tokens) > 8)
    return f"Its special tokens: {shown or 'none'}"
