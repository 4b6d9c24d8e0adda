"""Checks the arguments for a text's other segmentations: one drawn at random, or the best few."""

import os
from numbers import Real

from toksmith import _kernel
from toksmith._engine import Compiled
from toksmith._support import as_int
from toksmith.errors import ArgumentError, ArgumentTypeError

LARGEST_ALPHA = 1_000_000
LARGEST_NBEST = 10_000_000
"""The limit on `n` times the text's length, to which the time and the memory are proportional."""


def nbest(
    compiled: Compiled, text: str | bytes, add_special: bool, allowed: bool | bytes, n: int
) -> list[tuple[list[int], float]]:
    if (model := _model(compiled)) != "Unigram":
        advice = " Use sample with dropout instead." if model == "BPE" else ""
        raise ArgumentError(
            f"nbest needs a Unigram model, which scores each segmentation, and this is {model}."
            + advice
        )
    n = as_int("n", n)
    if n < 1:
        raise ArgumentError(f"n must be at least 1, not {n}.")
    length = len(text) if isinstance(text, str | bytes) else 0  # the kernel refuses other types
    if n * max(length, 1) > LARGEST_NBEST:
        raise ArgumentError(
            f"n times the text's length, {length:,}, is above the limit of {LARGEST_NBEST:,}. "
            "Ask for fewer, or give the text a sentence at a time."
        )
    return _kernel.nbest(compiled.engine, text, add_special, allowed, n)


def _model(compiled: Compiled) -> str:
    name = compiled.text("model_name")
    return "BPE" if name.endswith("BPE") else name.removeprefix("byte-level ")


def strength(compiled: Compiled, dropout: float | None, alpha: float | None) -> float:
    """Return whichever of `dropout` and `alpha` the model takes, and refuse the other."""
    model = _model(compiled)
    if model == "BPE":
        if alpha is not None:
            raise ArgumentError("alpha is for Unigram models; give this BPE model dropout alone.")
        if dropout is None and (dropout := compiled.spec.config.dropout) is None:
            raise ArgumentError("sample needs a dropout for this BPE model, such as dropout=0.1.")
        return _number("dropout", dropout, largest=1)
    if model == "Unigram":
        if dropout is not None:
            raise ArgumentError("dropout is for BPE models; give this Unigram model alpha alone.")
        if alpha is None:
            raise ArgumentError("sample needs an alpha for this Unigram model, such as alpha=0.1.")
        return _number("alpha", alpha, largest=LARGEST_ALPHA)
    raise ArgumentError(
        f"sample needs a BPE or Unigram model, and this is {model}, which has one segmentation "
        "for each text. Use encode."
    )


def checked_seed(seed: int | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8))
    seed = as_int("seed", seed)
    if not 0 <= seed < 2**64:
        raise ArgumentError("seed must be from 0 to 2**64 - 1.")
    return seed


def _number(name: str, value: object, *, largest: int) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ArgumentTypeError(f"{name} must be a number, not {type(value).__name__}.")
    if value < 0 or not value <= largest:  # NaN fails the second test
        raise ArgumentError(f"{name} must be from 0 to {largest:,}, not {value}.")
    return float(value)
