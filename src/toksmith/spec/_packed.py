"""Stand-ins for a model's tuples of pieces, merges and scores, whose items stay in the kernel.

Making a Python object for each item, only to turn it back into bytes, would take most of a first
load. So a reader may put these in a model, and the compiler takes their contents as they are. They
read and compare as the tuples do. No user sees one: `unpacked` gives the real tuples.
"""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from toksmith import _kernel
from toksmith._support import cached_property
from toksmith.spec._spec import Spec

_Item = TypeVar("_Item")


class Packed(Sequence[_Item]):
    """A sequence that makes an item when it is asked for, and all of them for any loop."""

    _size: int

    def _item(self, index: int) -> _Item:
        raise NotImplementedError

    def in_message_pack(self) -> bytes:
        raise NotImplementedError

    @cached_property
    def items(self) -> tuple[_Item, ...]:
        return msgspec.msgpack.decode(self.in_message_pack(), type=tuple)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(map(self._item, range(self._size)[index]))
        return self._item(index if 0 <= index < self._size else range(self._size)[index])

    def __iter__(self) -> Iterator[_Item]:
        return iter(self.items)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | Packed):
            return NotImplemented
        return len(self) == len(other) and self.items == tuple(other)

    def __hash__(self) -> int:
        return hash(self.items)


class PackedPieces(Packed[str | None]):
    def __init__(self, pieces: _kernel.Pieces) -> None:
        self.pieces, self._size = pieces, len(pieces)

    def _item(self, index: int) -> str | None:
        piece = self.pieces[index]
        return None if piece is None else piece.decode()

    def in_message_pack(self) -> bytes:
        return _kernel.pack_pieces(self.pieces)

    def count(self, piece: str | None) -> int:
        return len(self.pieces.gaps() if piece is None else self.pieces.ids_of([piece]))

    def __contains__(self, piece: object) -> bool:
        return isinstance(piece, str | None) and self.count(piece) > 0


class PackedMerges(Packed[tuple[str, str]]):
    def __init__(self, pieces: PackedPieces, ids: bytes) -> None:
        """Take the left and the right id of each merge, in 32 bits."""
        self.pieces, self.ids, self._size = pieces, ids, len(ids) // 8
        self._ids = memoryview(ids).cast("I")

    def _item(self, index: int) -> tuple[str, str]:
        return self.pieces[self._ids[2 * index]], self.pieces[self._ids[2 * index + 1]]

    @cached_property
    def items(self) -> tuple[tuple[str, str], ...]:
        in_turn: Iterator[Any] = map(self.pieces.items.__getitem__, self._ids)
        return tuple(zip(in_turn, in_turn, strict=True))

    def in_message_pack(self) -> bytes:
        return _kernel.pack_merges(self.pieces.pieces, self.ids)


class PackedScores(Packed[float]):
    def __init__(self, doubles: bytes) -> None:
        self.doubles, self._size = doubles, len(doubles) // 8
        self._scores = memoryview(doubles).cast("d")

    def _item(self, index: int) -> float:
        return self._scores[index]

    def in_message_pack(self) -> bytes:
        return _kernel.pack_scores(self.doubles)


def in_kernel(pieces: Sequence[str | None]) -> _kernel.Pieces:
    return pieces.pieces if isinstance(pieces, PackedPieces) else _kernel.Pieces(pieces)


def as_doubles(scores: Sequence[float]) -> "array[float]":
    return array("d", scores.doubles if isinstance(scores, PackedScores) else scores)


def unpacked(spec: Spec) -> Spec:
    fields = asdict(spec.model).items()
    tuples = {name: value.items for name, value in fields if isinstance(value, Packed)}
    return replace(spec, model=replace(spec.model, **tuples)) if tuples else spec
