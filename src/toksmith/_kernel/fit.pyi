from toksmith._kernel.encoding import Engine
from toksmith._kernel.tables import Image

class Graphemes:
    """The graphemes of a text. Each `start` must lie between two."""

    def __init__(self, tables: Image, text: str, /) -> None: ...
    def end(self, start: int, /) -> int:
        """The end of the grapheme that starts there."""

    def last(self, start: int, end: int, /) -> int:
        """The last boundary from `start` to `end`, both included."""

class Chunker:
    """Finds where chunks end, as in kernel/fit/chunker.h. Its counts leave out the template."""

    def __init__(
        self,
        tables: Image,
        text: str,
        engine: Engine,
        allowed: bool | bytes,
        room: int,
        overlap: int,
        /,
    ) -> None: ...
    def next(self, start: int, done: int, /) -> tuple[int, int] | None:
        """The end and the count of the chunk that repeats the text from `start` to `done`."""

    def next_word(self, start: int, end: int, /) -> tuple[int, int]:
        """The first gap between words in the range, or an empty one at its end."""
