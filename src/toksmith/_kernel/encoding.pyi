from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from toksmith._kernel.tables import Image

class Part:
    """A part of a text between safe cuts. Each but the first gets no prefix of its own.

    It `follows` the part before, or that one's `sum`. The parts must be encoded in order.
    """

    def __init__(self, text: str | bytes, follows: Part | float | None, /) -> None: ...
    def __len__(self) -> int: ...
    @property
    def sum(self) -> float:
        """What it hands to the next part, once it has been encoded."""

_Text: TypeAlias = str | bytes | Part
_Allowed: TypeAlias = bool | bytes  # every special token, none, or these sorted 32-bit ids

class Engine:
    def __init__(self, image: Image, /) -> None: ...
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
        """Six 64-bit numbers a token: id, word or -1, range in bytes and range in characters.

        It takes no sum from the part before.
        """

    def next_cut(self, text: _Text, start: int, /) -> int:
        """A safe cut soon after `start`, or else the text's length."""

    @property
    def carries(self) -> bool:
        """Whether a part's ids can depend on the sum that the part before hands it."""

def traced_ids(rows: bytes, /) -> list[int]: ...
def traced_offsets(rows: bytes, in_bytes: bool, /) -> list[tuple[int, int]]: ...
def to_lists(ids: NDArray[np.uint32], bounds: NDArray[np.int64], /) -> list[list[int]]: ...
