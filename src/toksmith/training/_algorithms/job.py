"""What an algorithm is given. Each is a function from a `Job` to a `Model`."""

from collections.abc import Mapping
from typing import NamedTuple

from toksmith import _kernel
from toksmith.errors import ArgumentError
from toksmith.spec import Spec, is_byte_level
from toksmith.training._watching import Watcher


class Job(NamedTuple):
    words: _kernel.WordCounts
    """Never empty."""
    recipe: Spec
    """The tokenizer to be, whose model has only the pieces that it must start with.

    Those are the added tokens and the bytes to fall back on. The model is of the algorithm's own
    class and has its other fields set, so the algorithm only replaces what it learns.
    """
    characters: Mapping[tuple[int, int], int]
    """`words.characters()`, or nothing if the alphabet is all the bytes."""
    alphabet: list[str]
    """The characters to have pieces, in order. Any other is unknown, and is in no piece."""
    vocab_size: int
    """With the pieces that the model starts with. The corpus may fill less."""
    min_frequency: int
    max_piece_length: int | None
    """In characters. With None, the algorithm decides."""
    by_likelihood: bool
    threads: int | None
    watcher: Watcher

    def check_room_for(self, symbols: int) -> None:
        """Raises unless the vocabulary can hold an alphabet of this size."""
        check_room(self.recipe, self.vocab_size, symbols)


def check_room(recipe: Spec, vocab_size: int, symbols: int) -> None:
    fixed = len(recipe.model.pieces)
    if vocab_size < fixed + symbols:
        raise ArgumentError(
            f"vocab_size is {vocab_size:,}, but the alphabet alone takes {symbols:,} pieces"
            + (f", and special or fallback tokens take {fixed:,}" if fixed else "")
            + f". Ask for at least {fixed + symbols:,}"
            + ("." if is_byte_level(recipe) else ", or lower character_coverage.")
        )
