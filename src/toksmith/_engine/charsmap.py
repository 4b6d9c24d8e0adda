"""Checks SentencePiece's table of replacements, and lays it out for the kernel.

A charsmap is the size of a trie, the trie, and the replacements, each ended by a zero byte. The
trie is darts-clone's double array: a node's child for a byte is the unit at `node ^ byte`, if that
unit has the byte as its label.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError

LONGEST_KEY = 256
LONGEST_REPLACEMENT = 1024

_LABEL, _ENDS_KEY, _VALUE = 0x800000FF, 0x100, 0x7FFFFFFF  # the fields of a unit
_ASCII = (1 << 128) - 1
_NO_RULES = b"\4\0\0\0" + bytes(4)


class Charsmap:
    """Every key that a text can reach is short, and its replacement is valid UTF-8."""

    def __init__(self, data: bytes) -> None:
        data = data or _NO_RULES
        size = int.from_bytes(data[:4], "little")
        if size == 0 or size % 4 or 4 + size > len(data):
            raise _damaged("its trie's size doesn't fit")
        self._units = array("I", data[4 : 4 + size])
        self._texts = data[4 + size :] + b"\0"
        self._check_texts()

        self._labels: dict[int, list[int]] = defaultdict(list)  # of each node's children
        for index, unit in enumerate(self._units):
            if 0 < (label := unit & _LABEL) < 256:
                self._labels[index ^ label].append(label)
        self._visited: dict[int, tuple[int, int]] = {}
        self._followers = [0] * 256  # for each byte, a bit for each that follows it in some key
        self._visit(self._node(0), 0)

    def tables(self, other_keys: Iterable[bytes] = ()) -> Tables:
        """The tables of kernel/normalizers/charsmap.h. Its shortcuts heed `other_keys` as well."""
        plain = bytearray(byte < 128 for byte in range(256))
        root = self._node(0)
        for label in self._labels[root]:
            _, next_labels = self._visited[self._node(root ^ label)]
            if self._units[root ^ label] & _ENDS_KEY or next_labels & _ASCII:
                plain[label] = False
        followers = self._followers.copy()
        for key in other_keys:
            plain[key[0]] = False
            for left, right in pairwise(key):
                followers[left] |= 1 << right
        return {
            "units": self._units.tobytes(),
            "texts": self._texts,
            "plain": bytes(plain),
            "pairs": b"".join(bits.to_bytes(32, "little") for bits in followers),
        }

    def _node(self, index: int) -> int:
        unit = self._units[index]
        return index ^ (unit >> 10 << (8 if unit & 0x200 else 0))

    def _visit(self, node: int, depth: int) -> tuple[int, int]:
        """The length of the longest path from a node, and a bit for each of its children's labels.

        Keys share their endings, so there can be far more of them than nodes.
        """
        height, labels = self._visited.get(node, (0, 0))
        if depth + height > LONGEST_KEY:
            raise _damaged(f"it loops, or a rule matches over {LONGEST_KEY} bytes")
        if node not in self._visited:
            for label in self._labels[node]:
                child = self._node(node ^ label)
                if self._units[node ^ label] & _ENDS_KEY:
                    self._check_value(child)
                below, next_labels = self._visit(child, depth + 1)
                self._followers[label] |= next_labels
                height = max(height, below + 1)
                labels |= 1 << label
            self._visited[node] = height, labels
        return height, labels

    def _check_texts(self) -> None:
        try:
            self._texts.decode()
        except UnicodeDecodeError:
            raise _damaged("its replacements are not UTF-8") from None
        if (longest := max(map(len, self._texts.split(b"\0")))) > LONGEST_REPLACEMENT:
            raise UnsupportedError(
                f"A normalization rule writes {longest:,} bytes, above the limit of "
                f"{LONGEST_REPLACEMENT:,}."
            )

    def _check_value(self, index: int) -> None:
        if index >= len(self._units) or (start := self._units[index] & _VALUE) >= len(self._texts):
            raise _damaged("a rule points outside it")
        if self._texts[start] & 0xC0 == 0x80:
            raise _damaged("a replacement starts inside a character")


def _damaged(cause: str) -> FormatError:
    return FormatError(
        f"The normalizer's precompiled_charsmap is damaged: {cause}. Get a fresh copy of the file."
    )
