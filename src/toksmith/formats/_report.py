"""What a writer has to say about its export."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from toksmith.errors import UnsupportedError

_MOST_EXAMPLES = 3


@dataclass
class Report:
    losses: list[str] = field(default_factory=list)
    """Each way in which the format's own library could give another result."""
    notes: list[str] = field(default_factory=list)
    """How to call that library, where the file can't tell it."""
    arguments: dict[str, object] = field(default_factory=dict)
    """What the library must be given beside the file."""


def examples(texts: Sequence[object]) -> str:
    """The first few, and a count of the rest."""
    shown = ", ".join(f"{text!r:.60}" for text in texts[:_MOST_EXAMPLES])
    rest = len(texts) - _MOST_EXAMPLES
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def impossible(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"{reason}, so not even lossy=True can write it. "
        "Save it as a tokenizer.json or a .toksmith file."
    )
