"""What a tokenizer's files say about using it.

Only a chat template bears on `encode`: the tokens that mark its turns are special.
Stored tokenizers may hold any number here, so each is checked by the call that uses it.
"""

from typing import Literal

from toksmith.spec._steps import Data


class Roles(Data, frozen=True):
    """The ids of the tokens that have these jobs."""

    bos: int | None = None
    eos: int | None = None
    pad: int | None = None
    unk: int | None = None
    sep: int | None = None
    cls: int | None = None
    mask: int | None = None


class Truncation(Data, frozen=True):
    """The truncation that a `tokenizer.json` was saved with."""

    max_length: int
    strategy: Literal["longest_first", "only_first", "only_second"] = "longest_first"
    stride: int = 0


class Padding(Data, frozen=True):
    """The padding that a `tokenizer.json` was saved with. With no `length`, to the longest."""

    length: int | None = None
    multiple: int | None = None
    type_id: int = 0


class Config(Data, frozen=True):
    """The settings for using a tokenizer: roles, limits, padding and chat templates."""

    roles: Roles = Roles()
    max_length: int | None = None
    """The most ids that the model takes."""
    padding_side: Literal["left", "right"] = "right"
    truncation_side: Literal["left", "right"] = "right"
    truncation: Truncation | None = None
    padding: Padding | None = None
    dropout: float | None = None
    """The BPE dropout that the file was saved with. Only `sample` uses it."""
    chat_templates: tuple[tuple[str, str], ...] = ()
    """Names and Jinja sources. A lone template's name is "default"."""
    named_tokens: tuple[tuple[str, str], ...] = ()
    """A model's own names for tokens beside the roles, such as "image_token", with their texts."""
