from collections.abc import Iterable

from typing_extensions import Buffer

from toksmith._kernel.vocabulary import Pieces

class Image:
    def __init__(self, data: Buffer, /) -> None:
        """Raises FormatError if the data is damaged."""

    def table(self, name: str, /) -> bytes: ...

class CodeTable:
    """Builds a table of one byte for each code point. Ranges are half-open."""

    def __init__(self, fill: int = 0) -> None: ...
    def __getitem__(self, code: int, /) -> int: ...
    def __setitem__(self, code: int, value: int, /) -> None: ...
    def set(self, ranges: Iterable[tuple[int, int]], value: int, /) -> None: ...
    def add_bit(self, ranges: Iterable[tuple[int, int]], bit: int, /) -> None: ...
    def tables(self, name: str, /) -> dict[str, bytes | int]: ...

def replacements(replaced: dict[int, str], /) -> dict[str, bytes]:
    """The tables of `kernel/normalizers/replacements.h`."""

def blank_memory(size: int, /) -> memoryview:
    """Zeros for an image to be written over. Huge pages make that several times cheaper."""

def checksum(data: Buffer, /) -> int: ...
def piece_table(pieces: Pieces, /) -> dict[str, bytes]: ...
def end_pieces(pieces: Pieces, middle: Pieces, /) -> dict[str, bytes]:
    """The tables of `kernel/decoding/end_pieces.h`. An id past `pieces` has its middle one."""

def trie(keys: Pieces | list[bytes], /) -> bytes:
    """A key's value is its index. Of equal keys the first counts, and empty ones are left out."""

def find_matches(pattern: Image, text: bytes, /) -> list[tuple[int, int]]:
    """Where each match starts and ends."""

def rewrite(stages: Image, texts: list[bytes], /) -> list[bytes]:
    """Each text after the stages, which must all be rewriters."""

def seams(pieces: Pieces, /) -> bytes:
    """The filter of a `Seams`, for a model whose tokens are these."""

def survey_charsmap(units: Buffer, texts: bytes, /) -> tuple[bytes, bytes | None, bytes]:
    """The pairs, the telltales in 32 bits or None for all, and the spaces. Raises FormatError."""
