"""Reads an input as a row of choices, for the targets whose arguments are more than bytes."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Choices(Random):
    """Each draw is the input's next bytes, so a small change to it changes little that is drawn."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data[:8])  # for the draws after the input's end
        self._rest = BytesIO(data[8:])

    def getrandbits(self, k: int) -> int:
        data = self._rest.read((k + 7) // 8)
        return int.from_bytes(data) % 2**k if data else super().getrandbits(k)

    def random(self) -> float:
        return self.getrandbits(8) / 256

    def coin(self, chance: float = 0.5) -> bool:
        return self.random() < chance

    def some(self, items: Sequence[T], most: int) -> tuple[T, ...]:
        return tuple(self.choices(items, k=self.randint(0, most) if items else 0))


def seeds() -> Iterator[bytes]:
    """Short inputs, for which a mutation changes the tokenizer, and long ones."""
    for number, size in enumerate([16, 16, 16, 64, 64, 256, 1024, 4096]):
        yield Random(number).randbytes(size)
