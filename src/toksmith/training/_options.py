"""Checks of a training's options, all made before any text is read."""

import re
import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import as_int, at_least, in_order, one_of, optional_count
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import MAX_ID, Spec
from toksmith.training._presets import DEFAULTS, PRESETS
from toksmith.training._recipes import algorithm_of, pipeline_of, recipe_for
from toksmith.training._splitting import with_pattern, with_single_digits

SCORES = ("frequency", "likelihood")


class Plan(NamedTuple):
    """How to learn from the counts."""

    algorithm: str
    recipe: Spec
    min_frequency: int
    max_piece_length: int | None
    character_coverage: float
    by_likelihood: bool


def choose_pipeline(
    preset: str | None,
    like: Loadable | None,
    pattern: str | None,
    split_digits: bool,
    fallback: Spec = DEFAULTS["bpe"],
    stacklevel: int = 2,
) -> Spec:
    """`stacklevel` is what the caller would give a warning of its own."""
    if preset is not None and like is not None:
        raise ArgumentError("preset and like both choose the pipeline. Give only one of them.")
    pipeline = fallback if preset is None else PRESETS[one_of("preset", preset, PRESETS)]
    if like is not None:
        pipeline = pipeline_of(as_tokenizer(like))
    splitters = pipeline.splitters
    if pattern is not None:
        _check_pattern(pattern, stacklevel)
        splitters = with_pattern(splitters, pattern)
    if split_digits:
        splitters = with_single_digits(splitters)
    return replace(pipeline, splitters=splitters)


def _check_pattern(pattern: str, stacklevel: int) -> None:
    if not isinstance(pattern, str):
        raise ArgumentTypeError(f"pattern must be a str, not {type(pattern).__name__}.")
    if not pattern:
        raise ArgumentError("pattern is empty. Leave it out to keep the pipeline's own.")
    if repeat := re.search(r"(?<!\\x)\{\d+(,\d+)?\}\+", pattern):  # as in tiktoken's patterns
        warnings.warn(
            f"pattern is in tokenizer.json's dialect, where {repeat[0]} repeats without limit. "
            "For tiktoken's meaning, leave out the +.",
            stacklevel=stacklevel + 2,
        )


def make_plan(
    pipeline: Spec,
    algorithm: str | None,
    *,
    special_tokens: Iterable[str],
    reserved_tokens: int,
    min_frequency: int,
    max_piece_length: int | None,
    character_coverage: float,
    score: str,
) -> Plan:
    algorithm = one_of("algorithm", algorithm or algorithm_of(pipeline), DEFAULTS)
    by_likelihood = one_of("score", score, SCORES) == "likelihood"
    if by_likelihood and algorithm not in ("bpe", "wordpiece"):
        raise ArgumentError(f"score ranks merges, and the algorithm {algorithm!r} makes none.")
    if not isinstance(character_coverage, int | float) or not 0 < character_coverage <= 1:
        raise ArgumentError(
            f"character_coverage must be above 0 and at most 1, not {character_coverage!r}."
        )
    reserved = range(size("reserved_tokens", reserved_tokens, least=0))
    names = [
        *token_list("special_tokens", special_tokens),
        *(f"<|reserved_{i}|>" for i in reserved),
    ]
    return Plan(
        algorithm,
        recipe_for(algorithm, pipeline, names),
        least_count(min_frequency),
        optional_count("max_piece_length", max_piece_length),
        character_coverage,
        by_likelihood,
    )


def size(name: str, value: object, least: int = 1) -> int:
    number = as_int(name, value)
    if not least <= number <= MAX_ID:
        raise ArgumentError(f"{name} must be from {least} to {MAX_ID:,}, not {number:,}.")
    return number


def least_count(min_frequency: int) -> int:
    return max(at_least(0, "min_frequency", min_frequency), 1)


def token_list(name: str, tokens: Iterable[str] | None) -> list[str]:
    if isinstance(tokens, str | Mapping) or not isinstance(tokens, Iterable | None):
        raise ArgumentTypeError(f"{name} must be a list of str, not {tokens!r}.")
    names = [] if tokens is None else list(in_order(tokens))
    for token in names:
        if not isinstance(token, str) or not token or re.search("[\ud800-\udfff]", token):
            raise ArgumentError(f"each of {name} must be some text, not {token!r}.")
    return list(dict.fromkeys(map(str, names)))  # NumPy has a str of its own
