from collections.abc import Iterable

from typing_extensions import Buffer

class Image:
    def __init__(self, data: Buffer, /) -> None:
        """Raises FormatError if the data is damaged."""

    def table(self, name: str, /) -> bytes: ...

def checksum(data: Buffer, /) -> int: ...
def piece_table(pieces: list[bytes | None], /) -> dict[str, bytes]: ...
def trie(keys: list[bytes | None] | list[bytes], /) -> bytes:
    """A key's value is its index. Of equal keys the first counts, and empty ones are left out."""

def unspell(pieces: Iterable[str | None], alphabet: str, /) -> list[bytes | None]:
    """The places of each piece's characters in the alphabet, or None if one is not in it."""

def merge_ids(
    pieces: list[bytes | None], merges: Iterable[tuple[str, str]], prefix_size: int, /
) -> bytes:
    """The left and the right id of each merge, in 32 bits.

    Raises KeyError with the bytes of a piece that a merge takes or makes, if there is none such.
    """

def find_matches(pattern: Image, text: bytes, /) -> list[tuple[int, int]]:
    """Where each match starts and ends."""

def rewrite(stages: Image, texts: list[bytes], /) -> list[bytes]:
    """Each text after the stages, which must all be rewriters."""

def seams(pieces: list[bytes], /) -> bytes:
    """The filter of a `Seams`, for a model whose tokens are these."""

def survey_charsmap(units: Buffer, texts: bytes, /) -> tuple[bytes, bytes | None, bytes]:
    """The pairs, the telltales in 32 bits or None for all, and the spaces. Raises FormatError."""
