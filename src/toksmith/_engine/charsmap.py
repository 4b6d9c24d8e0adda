"""Checks SentencePiece's table of replacements, and lays it out for the kernel.

A charsmap is the size of a trie, the trie, and the replacements, each ended by a zero byte. The
trie is darts-clone's double array: a node's child for a byte is the unit at `node ^ byte`, if that
unit has the byte as its label.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError

LONGEST_KEY = 256
LONGEST_REPLACEMENT = 1024

_LABEL, _ENDS_KEY, _VALUE = 0x800000FF, 0x100, 0x7FFFFFFF  # the fields of a unit
_MOST_TELLTALES = 100_000  # past this, every character is looked at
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
        telltales = self._telltales()
        followers = self._followers.copy()
        for key in other_keys:
            telltales[ord(key.decode()[0])] = 1
            for left, right in pairwise(key):
                followers[left] |= 1 << right
        return {
            "units": self._units.tobytes(),
            "texts": self._texts,
            **telltales.tables("telltales"),
            "pairs": b"".join(bits.to_bytes(32, "little") for bits in followers),
        }

    def _telltales(self) -> CodeTable:
        """Flags the characters that are a key, or the second of one. Most text has few of them."""
        telltales = CodeTable()
        firsts = list(islice(self._characters(self._node(0)), _MOST_TELLTALES))
        after = {node for _, node in firsts if node is not None}
        seconds = list(islice(chain.from_iterable(map(self._characters, after)), _MOST_TELLTALES))
        flagged = {data for data, node in firsts if node is None} | {data for data, _ in seconds}
        if _MOST_TELLTALES in (len(firsts), len(seconds)) or b"" in flagged:
            return CodeTable(1)
        for character in b"".join(flagged).decode(errors="ignore"):
            telltales[ord(character)] = 1
        return telltales

    def _characters(self, node: int, start: bytes = b"") -> Iterator[tuple[bytes, int | None]]:
        """Each character that leads on from a node, with the node after it, or None at a key's end.

        A key that ends inside a character gives no bytes.
        """
        for label in self._labels[node]:
            if bool(start) != (0x80 <= label < 0xC0):
                continue  # no text goes on like that
            data, child = start + bytes([label]), self._node(node ^ label)
            is_whole = len(data) == 1 + (data[0] >= 0xC0) + (data[0] >= 0xE0) + (data[0] >= 0xF0)
            if self._units[node ^ label] & _ENDS_KEY:
                yield data * is_whole, None
            elif is_whole:
                yield data, child
            else:
                yield from self._characters(child, data)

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
