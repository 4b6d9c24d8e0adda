"""The Finding that a check reports, and the wording of its examples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from toksmith._core import Tokenizer
from toksmith._support import token_label, visible
from toksmith.spec import is_byte_level

Severity: TypeAlias = Literal["error", "warning", "info"]

_MOST_SHOWN = 5
_LONGEST_SHOWN = 40


@dataclass(frozen=True)
class Finding:
    """One thing that an audit found, with an example and advice."""

    severity: Severity
    """An "error" breaks a model, a "warning" can cost text or quality, and "info" is a fact."""
    check: str
    """A name that programs can rely on, such as "round-trip". docs/auditing.md lists them."""
    message: str
    example: str
    advice: str
    ids: tuple[int, ...] = field(default=(), repr=False)
    """Every id that it concerns."""


def quoted(text: str) -> str:
    return f'"{visible(text)}"'


def named(tok: Tokenizer, token_id: int) -> str:
    return f"{quoted(tok.id_to_token(token_id))} ({token_id})"


def some(items: Sequence[str], total: int | None = None) -> str:
    more = (total or len(items)) - min(len(items), _MOST_SHOWN)
    return ", ".join(items[:_MOST_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def some_tokens(tok: Tokenizer, ids: Sequence[int]) -> str:
    """List the first few tokens: as text if they are byte-level, and otherwise as pieces."""
    shown = ids[:_MOST_SHOWN]
    if not is_byte_level(tok.spec):
        return some([named(tok, i) for i in shown], len(ids))
    data = tok.token_bytes()
    labels = [token_label(data[i] or b"")[:_LONGEST_SHOWN] for i in shown]
    return some([f'"{label}" ({i})' for label, i in zip(labels, shown, strict=True)], len(ids))
