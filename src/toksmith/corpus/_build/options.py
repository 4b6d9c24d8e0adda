"""Checks of a build's options, all made before any text is read."""

from numbers import Real

from toksmith._core import Tokenizer
from toksmith._support import bytes_in, one_of
from toksmith.corpus._layouts import LAYOUTS
from toksmith.errors import ArgumentError, ArgumentTypeError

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
    if size is None:
        return None
    if not 1000 <= (number := bytes_in(size)) < 2**63:
        raise ArgumentError(
            f"shard_size must be 1,000 bytes or more, such as '500MB', not {size!r}."
        )
    return number
