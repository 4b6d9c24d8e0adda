"""The C++ kernel, whose sources are in `kernel/`."""

from array import array
from collections.abc import Callable, Iterable
from typing import SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer

_Text: TypeAlias = str | bytes
_Allowed: TypeAlias = bool | bytes  # every special token, none, or these sorted 32-bit ids

VERSION: str
BUILD: str
"""A hash of the sources that this build was made from."""

class Engine:
    def __init__(self, image: Buffer, splitter: Callable[[bytes], array[int]] | None, /) -> None:
        """Run the tables in `image`, or raise FormatError if it is damaged.

        `splitter` gives the start and end of each word, for a pattern that the scanner lacks.
        """

    def encode(
        self, text: _Text, add_special: bool, allowed: _Allowed, threads: int | None, /
    ) -> list[int]: ...
    def encode_array(
        self, text: _Text, add_special: bool, allowed: _Allowed, threads: int | None, /
    ) -> NDArray[np.uint32]: ...
    def encode_batch(
        self, texts: Iterable[_Text], add_special: bool, allowed: _Allowed, threads: int | None, /
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]: ...
    def count(
        self, text: _Text, add_special: bool, allowed: _Allowed, threads: int | None, /
    ) -> int: ...
    def count_batch(
        self, texts: Iterable[_Text], add_special: bool, allowed: _Allowed, threads: int | None, /
    ) -> list[int]: ...
    def trace(self, text: _Text, add_special: bool, allowed: _Allowed, /) -> bytes:
        """Six 64-bit numbers a token: id, word or -1, range in bytes and range in characters."""

    def next_cut(self, text: _Text, start: int, /) -> int:
        """A safe cut soon after `start`, or else the text's length."""

    def decode(self, ids: Iterable[SupportsIndex], skip_special: bool, errors: str, /) -> str: ...
    def decode_bytes(self, ids: Iterable[SupportsIndex], skip_special: bool, /) -> bytes: ...
    def token_bytes(self) -> list[bytes | None]: ...

def bpe_tables(
    pieces: list[bytes | None], merges: array[int] | None, whole_words: bool, /
) -> dict[str, bytes]:
    """`merges` holds two ids a merge. Without it, a pair ranks as the id of what it makes."""

def vocabulary_tables(tokens: list[bytes | None], /) -> dict[str, bytes]: ...
def normalize(image: Buffer, text: bytes, /) -> bytes:
    """NFC, by the tables in `image`."""

def to_lists(ids: NDArray[np.uint32], bounds: NDArray[np.int64], /) -> list[list[int]]: ...
def checksum(data: Buffer, /) -> int: ...
def backends() -> list[str]:
    """The instruction sets that this processor can run, the fastest first."""

def backend() -> str: ...
def use_backend(name: str, /) -> None: ...
