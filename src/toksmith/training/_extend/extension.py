"""What `toksmith.extend` gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toksmith._core import Tokenizer
from toksmith.errors import ArgumentError, ArgumentTypeError


class Comparison(NamedTuple):
    """The tokens of some text, by the old tokenizer and by the new."""

    before: int
    after: int
    unknown_before: int
    """One unknown token may stand for a whole sentence, so mending them can cost tokens."""
    unknown_after: int


@dataclass(frozen=True)
class Extension:
    """A tokenizer with more ids, and how those relate to the old ones."""

    tokenizer: Tokenizer
    parents: dict[int, list[int]] = field(repr=False)
    """For each new id, the old ids that it replaces. There are none for text that was dropped."""
    held_out: Comparison | None
    """On text that it didn't learn from, if there was any."""

    @property
    def saving(self) -> float | None:
        """The share of the held-out text's tokens that it saves."""
        return None if self.held_out is None else 1 - self.held_out.after / self.held_out.before

    def embeddings(self, old: Any) -> Any:
        """A copy of an embedding matrix, in which each new id's row is the mean of its parents'.

        `old` is a NumPy array or a PyTorch tensor of floats, with a row for each old id. Rows past
        those, which only pad it, are used first. An id with no parent gets the mean of all rows.
        """
        if not getattr(old, "shape", None) or "float" not in str(old.dtype):
            raise ArgumentTypeError(
                "embeddings takes an array or a tensor of floats, with a row for each id, "
                f"not {type(old).__name__}{f' of {old.dtype}' if hasattr(old, 'dtype') else ''}."
            )
        size = self.tokenizer.vocab_size
        old_size = size - len(self.parents)
        if len(old) < old_size:
            raise ArgumentError(
                f"the matrix has {len(old):,} rows, and the old tokenizer has {old_size:,} ids. "
                "Give that model's own matrix, with a row for each id."
            )
        new = old[[*range(len(old)), *[0] * (size - len(old))]]
        for new_id, parents in self.parents.items():
            new[new_id] = old[parents or slice(old_size)].mean(0)
        return new
