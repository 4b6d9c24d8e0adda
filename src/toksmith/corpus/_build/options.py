"""Checking a build's options and choosing its defaults, before any text is read."""

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Literal

from toksmith._core import Tokenizer, inner, wrapping
from toksmith._documents import File
from toksmith._support import as_int, bytes_in, one_of
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._storage.manifest import Options, Separator
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import config_in

_LARGEST_ID = {"uint8": 2**8 - 1, "uint16": 2**16 - 1, "int32": 2**31 - 1, "uint32": 2**32 - 1}


def choose_dtype(tok: Tokenizer, format: str, dtype: str | None) -> str:
    held = LAYOUTS[format].dtypes
    fitting = next(name for name, most in held.items() if tok.vocab_size <= most)
    if dtype is None:
        if format == "nanogpt" and fitting != "uint16":
            raise ArgumentError(
                f"this tokenizer's ids need {fitting}, but nanoGPT's train.py would read them as "
                f"uint16, with no error. Change that in its get_batch, and add --dtype {fitting} "
                f"(dtype='{fitting}')."
            )
        return fitting
    if isinstance(dtype, str) and tok.vocab_size - 1 > _LARGEST_ID.get(dtype.lower(), 2**32):
        raise ArgumentError(
            f"the dtype {dtype} is too narrow for this tokenizer, whose ids go up to "
            f"{tok.vocab_size - 1:,}. Leave it out to get {fitting}."
        )
    return one_of(f"the dtype of the {format} format", dtype, held)


def held_out_share(validation: object) -> float:
    if not isinstance(validation, Real):
        raise ArgumentTypeError(f"validation must be a number, not {type(validation).__name__}.")
    if not 0 <= float(validation) < 1:
        raise ArgumentError(
            "validation is a share of the documents, at least 0 and below 1, such as 0.001, "
            f"not {validation}."
        )
    return float(validation)


def choose_shard_size(size: float | str | None, files: Iterable[File]) -> int:
    """Check `shard_size`, or choose one that gives tasks to share out but not too many shards."""
    if size is None:
        return min(max(sum(file.size or 0 for file in files) // 256, 64_000_000), 1_000_000_000)
    if not 1000 <= (number := bytes_in(size)) < 2**63:
        raise ArgumentError(
            f"shard_size must be 1,000 bytes or more, such as '500MB', not {size!r}."
        )
    return number


_USUAL_EOS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<｜end▁of▁sentence｜>")


def around(tok: Tokenizer, options: Options) -> tuple[list[int], list[int]]:
    """Give the ids that are stored before and after each document."""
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
    """Find the tokenizer's EOS.

    If it names none, as a rank file doesn't, take its only special token with a usual spelling.
    """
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
    """Find the id that `eos` names.

    A number is an id, though most vocabularies also have pieces that are digits.
    """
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
    shown = ", ".join(tokens[:8]) + (", ..." if len(tokens) > 8 else "")
    return f"Its special tokens: {shown or 'none'}"
