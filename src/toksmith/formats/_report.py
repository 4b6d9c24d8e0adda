"""What the writers share: the report on an export, and stand-ins for what a format can't hold.

A writer always makes the nearest file that its format allows, and reports each way in which that
is not exact. Its caller decides whether to store it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from toksmith.errors import UnsupportedError
from toksmith.spec import Spec

_MOST_EXAMPLES = 3


@dataclass
class Report:
    """What a writer has to say about the file that it made."""

    losses: list[str] = field(default_factory=list)
    """Each way in which the format's own library could give another result."""
    notes: list[str] = field(default_factory=list)
    """How to call that library, where the file can't tell it."""
    arguments: dict[str, object] = field(default_factory=dict)
    """What the library must be given beside the file."""


def examples(texts: Sequence[object]) -> str:
    """Show the first few texts, and count the rest."""
    shown = ", ".join(f"{text!r:.60}" for text in texts[:_MOST_EXAMPLES])
    rest = len(texts) - _MOST_EXAMPLES
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def impossible(reason: str) -> UnsupportedError:
    """Make the error for a tokenizer that the format has nothing like."""
    return UnsupportedError(
        f"{reason}, so not even lossy=True can write it. "
        "Save it as a tokenizer.json or a .toksmith file."
    )


def placeholder(token_id: int) -> str:
    """Make up a piece for an id that has none, in a format that allows no gaps."""
    return f"<toksmith:gap:{token_id}>"


def describe_wrapping(spec: Spec) -> list[str]:
    """Note the ids that `add_special` puts around a text, for a library that adds none."""
    contents = [slot.content for slot in spec.template.single]
    if contents == ["A"]:
        return []
    wrapped = ", ".join("*ids" if content == "A" else str(content) for content in contents)
    return [f"The file can't add the ids that go around a text. The model expects [{wrapped}]."]
