"""Checks SentencePiece's table of replacements, and lays it out for the kernel.

A charsmap is the size of a trie, the trie, and the replacements, each ended by a zero byte. The
trie is darts-clone's double array: a node's child for a byte is the unit at `node ^ byte`, if that
unit has the byte as its label.
"""

from array import array
from collections.abc import Iterable
from itertools import pairwise

from toksmith import _kernel
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith._support import LONGEST_INSERTION
from toksmith.errors import FormatError, UnsupportedError

_NO_RULES = b"\4\0\0\0" + bytes(4)


class Charsmap:
    """A checked charsmap: each key that a text can reach is short, and its replacement is UTF-8."""

    def __init__(self, data: bytes) -> None:
        data = data or _NO_RULES
        size = int.from_bytes(data[:4], "little")
        if size == 0 or size % 4 or 4 + size > len(data):
            raise _damaged("its trie's size doesn't fit")
        self._units = array("I", data[4 : 4 + size])
        self._texts = data[4 + size :] + b"\0"
        self._check_texts()
        try:
            survey = _kernel.survey_charsmap(self._units, self._texts)
        except FormatError as cause:
            raise _damaged(str(cause)) from None
        self._pairs, self._telltales, self._spaces = survey

    def blanks(self) -> bytes:
        """Return those of tab and line feed that become a space, and are in no other rule."""
        return bytes(
            byte
            for byte in b"\t\n"
            if byte in self._spaces
            and byte not in self._texts
            and not any(self._pairs[32 * byte : 32 * byte + 32])
            and not any(bits >> byte % 8 & 1 for bits in self._pairs[byte // 8 :: 32])
        )

    def tables(self, other_keys: Iterable[bytes] = (), unflagged: bytes = b"") -> Tables:
        """Build the tables of kernel/normalizers/charsmap.h. Shortcuts heed `other_keys` too."""
        telltales, pairs = CodeTable(int(self._telltales is None)), bytearray(self._pairs)
        for code in array("I", self._telltales or b""):
            telltales[code] = 1
        for code in unflagged:
            telltales[code] = 0
        for key in other_keys:
            telltales[ord(key.decode()[0])] = 1
            for left, right in pairwise(key):
                pairs[32 * left + right // 8] |= 1 << right % 8
        return {
            "units": self._units.tobytes(),
            "texts": self._texts,
            **telltales.tables("telltales"),
            "pairs": bytes(pairs),
        }

    def _check_texts(self) -> None:
        try:
            self._texts.decode()
        except UnicodeDecodeError:
            raise _damaged("its replacements are not UTF-8") from None
        if b"x" * (LONGEST_INSERTION + 1) in self._texts.translate(b"\0" + b"x" * 255):
            longest = max(map(len, self._texts.split(b"\0")))
            raise UnsupportedError(
                f"A normalization rule writes {longest:,} bytes, above the limit of "
                f"{LONGEST_INSERTION:,}."
            )


def _damaged(cause: str) -> FormatError:
    return FormatError(
        f"The normalizer's precompiled_charsmap is damaged: {cause}. Get a fresh copy of the file."
    )
