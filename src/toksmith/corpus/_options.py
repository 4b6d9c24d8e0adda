"""Checks of a build's options, all made before any text is read."""

import warnings
from numbers import Real
from typing import Literal

from toksmith._arguments import as_int, memory_limit, one_of
from toksmith._batches import wrapping
from toksmith._tokenizer import Tokenizer
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._manifest import Separator
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec._canonical import config_in

_LARGEST_ID = {"uint8": 2**8 - 1, "uint16": 2**16 - 1, "int32": 2**31 - 1, "uint32": 2**32 - 1}
_USUAL_EOS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<｜end▁of▁sentence｜>")


def choose_dtype(tok: Tokenizer, format: str, dtype: str | None) -> str:
    held = LAYOUTS[format].dtypes
    fitting = next(name for name, most in held.items() if tok.vocab_size <= most)
    if dtype is None:
        if format in ("llmc", "nanogpt") and fitting != "uint16":
            warnings.warn(
                f"this tokenizer's ids need {fitting}, and the stock loader for {format} takes "
                "only uint16. Make sure that yours reads the wider ids.",
                stacklevel=3,
            )
        return fitting
    if isinstance(dtype, str) and tok.vocab_size - 1 > _LARGEST_ID.get(dtype.lower(), 2**32):
        raise ArgumentError(
            f"the dtype {dtype} is too narrow for this tokenizer, whose ids go up to "
            f"{tok.vocab_size - 1:,}. Leave it out to get {fitting}."
        )
    return one_of(f"the dtype of the {format} format", dtype, held)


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
    if (named := config_in(tok._compiled.image.table("spec")).roles.eos) is not None:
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


def share(validation: object) -> float:
    if not isinstance(validation, Real):
        raise ArgumentTypeError(f"validation must be a number, not {type(validation).__name__}.")
    if not 0 <= float(validation) < 1:
        raise ArgumentError(
            "validation is a share of the documents, at least 0 and below 1, such as 0.001, "
            f"not {validation}."
        )
    return float(validation)


def shard_size(size: float | str | None) -> int | None:
    try:
        number = memory_limit(size)
    except ArgumentError:
        number = 0
    if number is not None and not 1000 <= number < 2**63:
        raise ArgumentError(
            f"shard_size must be 1,000 bytes or more, such as '500MB', not {size!r}."
        )
    return number
