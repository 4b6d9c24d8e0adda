"""Checks of the embedding's size, and of whether a model's config.json suits the tokenizer."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from toksmith._core import Tokenizer, inner
from toksmith._support import as_path, counted
from toksmith.audit._audit.finding import Finding, named, some_tokens
from toksmith.errors import ArgumentTypeError, FileError, FormatError, NotFoundError

ModelConfig: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]

_SECTIONS = ("text_config", "llm_config", "language_config", "decoder")
"""Where a model that also takes images or sound describes its language part."""
_ROWS = ("embedding_size", "padded_vocab_size", "vocab_size", "n_vocab")
_WIDTHS = (
    "embedding_size",
    "word_embed_proj_dim",
    "hidden_size",
    "d_model",
    "n_embd",
    "n_embed",
    "dim",
)
_LARGEST_CONFIG = 16 << 20
_USUAL_WIDTH = 4096


class Shape(NamedTuple):
    origin: str
    rows: int | None
    width: int | None


def read_config(config: ModelConfig) -> Mapping[str, Any]:
    if not isinstance(config, Mapping | str | os.PathLike):
        raise ArgumentTypeError(f"config must be a path or a dict, not {type(config).__name__}.")
    if isinstance(config, Mapping):
        values, name = config, "config"
    else:
        path = as_path("config", config)
        if os.path.isdir(path):  # noqa: PTH112 (Path's can raise)
            path /= "config.json"
        try:
            with path.open("rb") as file:
                values, name = parse_config(file.read(_LARGEST_CONFIG), str(path)), str(path)
        except FileNotFoundError:
            raise NotFoundError(f"There is no file {str(path)!r}. Check the path.") from None
        except OSError as error:
            raise FileError(f"can't read {path}: {error.strerror}.") from None
    if shape_in(values).rows is None:
        raise FormatError(
            f"{name} has no whole number for vocab_size. Give the model's config.json, rather "
            "than tokenizer_config.json."
        )
    return values


def parse_config(data: bytes, name: str) -> Mapping[str, Any]:
    try:
        values = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{name} is not JSON: {error}. Give the model's config.json.") from None
    return values if isinstance(values, dict) else {}


def _language_part(config: Mapping[str, Any]) -> Mapping[str, Any]:
    parts = (part for name in _SECTIONS if isinstance(part := config.get(name), Mapping))
    return {**config, **{k: v for k, v in next(parts, {}).items() if v is not None}}


def shape_in(config: Mapping[str, Any]) -> Shape:
    """Read the embedding's shape. `embedding_size` is the width in ALBERT, but the rows in OLMo."""
    sizes = {k: v for k, v in _language_part(config).items() if type(v) is int and 0 < v < 2**63}
    is_rows = sizes.get("embedding_size", 0) >= sizes.get("vocab_size", 1 << 32)
    rows = next((sizes[key] for key in _ROWS[not is_rows :] if key in sizes), None)
    width = next((sizes[key] for key in _WIDTHS[is_rows:] if key in sizes), None)
    return Shape("config.json", rows, width)


def size(tok: Tokenizer, shapes: list[Shape]) -> Iterator[Finding]:
    """Report the embedding's size. Where the shapes disagree, the last one is trusted."""
    rows = next((shape.rows for shape in reversed(shapes) if shape.rows), tok.vocab_size)
    known = next((shape.width for shape in reversed(shapes) if shape.width), None)
    width = known or _USUAL_WIDTH
    product = f"{rows:,} × {width:,} = {rows * width:,} parameters"
    megabytes = f"{rows * width * 2 / 1e6:,.1f} MB at 16 bits"
    has_config = any(shape.rows for shape in shapes)
    lacking = "weights (--weights)" if has_config else "config.json (--config)"
    yield Finding(
        "info",
        "embedding-size",
        f"The embedding has {product if known else f'{rows:,} × D parameters, for a width D'}.",
        megabytes if known else f"{product}, or {megabytes}",
        "An output layer that is not tied to it takes as much again."
        + (f" For its own width, give the model's {lacking}." if not known else ""),
    )


def enough_rows(tok: Tokenizer, shape: Shape) -> Iterator[Finding]:
    if shape.rows is None or shape.rows == tok.vocab_size:
        return
    sizes = f"{shape.origin} has {shape.rows:,} rows, and the tokenizer {tok.vocab_size:,} ids."
    if shape.rows < tok.vocab_size:
        ids = [i for i in range(shape.rows, tok.vocab_size) if inner(tok).pieces[i] is not None]
        yield Finding(
            "error",
            "too-few-rows",
            sizes,
            f"no row for {some_tokens(tok, ids)}",
            f"The model fails on these ids. Resize its embedding to {tok.vocab_size:,} rows or "
            "more, or check that the tokenizer is its own.",
            tuple(ids),
        )
        return
    spare = shape.rows - tok.vocab_size
    is_padding = spare <= max(1024, tok.vocab_size // 20)
    yield Finding(
        "info" if is_padding else "warning",
        "spare-rows",
        sizes,
        f"no token for the {counted(spare, 'id')} from {tok.vocab_size}",
        "Rounding the rows up is usual. Mask these ids when sampling: they can't be decoded."
        if is_padding
        else "That is more than rounding explains. Check that the tokenizer is this model's.",
    )


def role_ids(tok: Tokenizer, config: Mapping[str, Any]) -> Iterator[Finding]:
    values = _language_part(config)
    for role in ("bos", "eos", "pad"):
        stated = values.get(f"{role}_token_id")
        ids = [i for i in (stated if isinstance(stated, list) else [stated]) if type(i) is int]
        own = getattr(tok.spec.config.roles, role)
        strangers = [i for i in ids if not 0 <= i < tok.vocab_size or inner(tok).pieces[i] is None]
        if strangers:
            example = f"no token has the id {strangers[0]}"
        elif ids and own is not None and own not in ids:
            example = f"the config's is {named(tok, ids[0])}, and the tokenizer's {named(tok, own)}"
        else:
            continue
        yield Finding(
            "warning",
            "config-roles",
            f"config.json's {role}_token_id, {stated}, is not the tokenizer's {role.upper()}.",
            example,
            "Generation goes by the model's config, and data is prepared by the tokenizer's. "
            "Make them agree.",
            tuple(ids),
        )
