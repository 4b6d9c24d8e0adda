"""The result of `diff`, and the records in it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["tokens", "ids", "special", "template", "decoding"]


@dataclass(frozen=True)
class TokenChange:
    """A token with another id in each tokenizer, or with none in one."""

    piece: str
    a: int | None
    b: int | None


@dataclass(frozen=True)
class Change:
    """A part of the Spec, and a short description of it in each tokenizer."""

    part: str
    a: str
    b: str


@dataclass(frozen=True)
class Outcome:
    """The ids, pieces and decoded text that one tokenizer gives for a text."""

    ids: tuple[int, ...]
    pieces: tuple[str, ...]
    decoded: str
    error: str | None = None
    """Why it refuses the text, if it does."""


@dataclass(frozen=True)
class Disagreement:
    """A text that two tokenizers treat differently, with what each makes of it."""

    kind: Kind
    """The first of these that differs:

    - "tokens": the tokens that the text is split into.
    - "ids": their ids.
    - "special": the tokens with `parse_special=True`.
    - "template": the ids with `add_special=True`, which is off for every other kind.
    - "decoding": the text that the ids decode to.
    """
    text: str
    a: Outcome
    b: Outcome


@dataclass(frozen=True)
class Diff:
    """The result of `diff`: whether two tokenizers are interchangeable, and how they differ."""

    interchangeable: bool
    proven: bool
    """False if the verdict rests on no proof, text or id, but only on what has `changed`."""
    changed: tuple[str, ...]
    """The parts, such as "merges", that make them differ whether or not a text shows it."""
    fingerprints: tuple[str, str]
    added: tuple[TokenChange, ...]
    removed: tuple[TokenChange, ...]
    moved: tuple[TokenChange, ...]
    steps: tuple[Change, ...]
    """What is written differently in the two Specs, whether or not it changes an id."""
    settings: tuple[Change, ...]
    """The roles, limits, chat templates and offsets that differ. They don't decide the verdict."""
    disagreements: tuple[Disagreement, ...]
    """By kind, and the shortest first."""
    texts_tried: int
