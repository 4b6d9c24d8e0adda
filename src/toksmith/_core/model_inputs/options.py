"""Checks the arguments for truncating and padding, and fills in the tokenizer's defaults."""

from typing import NamedTuple

from toksmith._support import LONGEST_PADDING, at_least
from toksmith.errors import ArgumentError, UnsupportedError
from toksmith.spec import Config, Spec

_STRATEGIES = ("longest_first", "only_first", "only_second")
_USUAL_PAD_TOKENS = ("[PAD]", "<pad>", "<|pad|>")


class Truncating(NamedTuple):
    max_length: int
    strategy: str
    left: bool
    overflow: bool
    stride: int


class Padding(NamedTuple):
    enabled: bool
    length: int | None
    """With none, that of the longest row."""
    multiple: int
    left: bool
    token_id: int | None
    type_id: int


def truncating(
    config: Config,
    choice: bool | str | None,
    max_length: int | None,
    side: str | None,
    overflow: bool,
    stride: int | None,
) -> Truncating | None:
    _one_of("truncation", choice, (None, False, True, "do_not_truncate", "saved", *_STRATEGIES))
    left = _is_left("truncation_side", side or config.truncation_side)
    if choice in (False, "do_not_truncate") or (choice is None and max_length is None):
        if overflow:
            raise ArgumentError("overflow windows need truncation; pass max_length.")
        return None
    if choice == "saved":
        if config.truncation is None:
            raise ArgumentError(
                "this tokenizer's file was saved with no truncation; pass max_length."
            )
        choice = config.truncation.strategy
        max_length = config.truncation.max_length if max_length is None else max_length
        stride = config.truncation.stride if stride is None else stride
    strategy = choice if isinstance(choice, str) else "longest_first"
    return Truncating(
        _limit(config, max_length), strategy, left, overflow, at_least(0, "stride", stride or 0)
    )


def padding(
    spec: Spec,
    choice: bool | str,
    max_length: int | None,
    multiple: int | None,
    side: str | None,
    token_id: int | None,
) -> Padding:
    config = spec.config
    _one_of("padding", choice, (False, True, "do_not_pad", "longest", "max_length", "saved"))
    length = None
    if choice == "max_length":
        length = _limit(config, max_length)
        _check_saved(length if max_length is None else None)
    if choice == "saved":
        if config.padding is None:
            raise ArgumentError('this tokenizer\'s file was saved with no padding; use "longest".')
        _check_saved(config.padding.length, config.padding.multiple)
        length, multiple = config.padding.length, multiple or config.padding.multiple
    return Padding(
        choice not in (False, "do_not_pad"),
        length,
        1 if multiple is None else at_least(1, "pad_to_multiple_of", multiple),
        _is_left("padding_side", side or config.padding_side),
        _pad_id(spec) if token_id is None else at_least(0, "pad_id", token_id),
        config.padding.type_id if config.padding else 0,
    )


def _check_saved(*lengths: int | None) -> None:
    """Refuse a huge padded length that a file asks for. The caller's own have no limit."""
    if (length := max(length or 0 for length in lengths)) > LONGEST_PADDING:
        raise UnsupportedError(
            f"this tokenizer's files ask for rows of {length:,} ids, above the limit of "
            f'{LONGEST_PADDING:,}. Pass padding="longest", or "max_length" with max_length.'
        )


def _limit(config: Config, max_length: int | None) -> int:
    saved = config.truncation.max_length if config.truncation else None
    for limit in (max_length, config.max_length, saved):
        if limit is not None:
            return at_least(1, "max_length", limit)
    raise ArgumentError("this tokenizer's files give no length limit; pass max_length.")


def _pad_id(spec: Spec) -> int | None:
    """Find the padding token by its role, or else by name, since a lone tokenizer.json has none."""
    if spec.config.roles.pad is not None:
        return spec.config.roles.pad
    usual = (t.id for t in spec.added_tokens if t.special and t.text in _USUAL_PAD_TOKENS)
    return next(usual, None)


def _is_left(name: str, side: str) -> bool:
    _one_of(name, side, ("left", "right"))
    return side == "left"


def _one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if not isinstance(value, str | bool | None) or value not in choices:
        raise ArgumentError(
            f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}."
        )
