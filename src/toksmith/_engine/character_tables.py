"""The pinned Unicode data, laid out for the kernel."""

from array import array
from collections.abc import Iterable
from functools import cache
from itertools import chain

from toksmith._engine import unicode
from toksmith._engine.image import Tables

_BLOCK = 64
_WHITESPACE, _WORD_CHARACTER = 1, 2  # as in kernel/text/traits.h
_MAY_CHANGE = 0x80  # as in kernel/normalizers/nfc.h
_HANGUL_VOWELS_AND_TRAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]


class CodeTable:
    """One byte for each code point, stored as an index into the distinct blocks of 64."""

    def __init__(self, fill: int = 0) -> None:
        self._values = bytearray([fill]) * 0x110000

    def set(self, ranges: Iterable[tuple[int, int]], value: int) -> None:
        for start, end in ranges:
            self._values[start:end] = bytes([value]) * (end - start)

    def add_bit(self, ranges: Iterable[tuple[int, int]], bit: int) -> None:
        with_bit = bytes(value | bit for value in range(256))
        for start, end in ranges:
            self._values[start:end] = self._values[start:end].translate(with_bit)

    def tables(self, name: str) -> Tables:
        values = bytes(self._values)
        blocks: dict[bytes, int] = {}
        starts = range(0, len(values), _BLOCK)
        index = array(
            "H", [blocks.setdefault(values[at : at + _BLOCK], len(blocks)) for at in starts]
        )
        return {f"{name}.index": index.tobytes(), f"{name}.blocks": b"".join(blocks)}


@cache
def traits() -> Tables:
    table = CodeTable()
    table.set(unicode.ranges("whitespace"), _WHITESPACE)
    table.add_bit(unicode.ranges("word"), _WORD_CHARACTER)
    return table.tables("traits")


@cache
def nfc() -> Tables:
    classes, decompositions, compositions = unicode.nfc()
    never_survive = decompositions.keys() - compositions.values()
    can_join = [second for _, second in compositions] + _HANGUL_VOWELS_AND_TRAILS

    properties = CodeTable()
    for code, combining_class in classes.items():
        properties.set([(code, code + 1)], combining_class)
    properties.add_bit(((code, code + 1) for code in chain(never_survive, can_join)), _MAY_CHANGE)
    padded = [(code, *parts, 0, 0, 0)[:5] for code, parts in decompositions.items()]
    return {
        **properties.tables("properties"),
        "decompositions": _sorted_rows(padded),
        "compositions": _sorted_rows((*pair, code) for pair, code in compositions.items()),
    }


def _sorted_rows(rows: Iterable[tuple[int, ...]]) -> bytes:
    return array("I", chain.from_iterable(sorted(rows))).tobytes()
