"""The pinned Unicode data, laid out for the kernel."""

from array import array
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate, chain

from toksmith import _kernel
from toksmith._engine import unicode
from toksmith._engine.image import Tables, pack_image, within

_BLOCK = 64
_STRETCH = 32 * _BLOCK
_WHITESPACE, _WORD_CHARACTER = 1, 2  # as in kernel/text/traits.h
_LEANS_BACK, _MAY_CHANGE = 0x40, 0x80  # as in kernel/normalizers/normal_form.h
_KEEP, _DROP, _SPACE, _REPLACE = range(4)  # as in kernel/normalizers/character_map.h
_BLANK, _ENDS_SENTENCE, _CLOSES, _ENDS_WORD, _PUNCTUATION = 1, 2, 4, 8, 16  # fit/characters.h
_GRAPHEME_KINDS = (  # as in kernel/normalizers/graphemes.cpp
    *("cr", "lf", "control", "prepend", "consonant", "pictograph", "l", "v", "t", "lv", "lvt"),
    *("spacing mark", "zwj", "extend", "conjunct extend", "linker"),
)
_HANGUL_SYLLABLES = (0xAC00, 0xD7A4)
_HANGUL_VOWELS_AND_TRAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]


class CodeTable:
    """One byte for each code point, stored as an index into the distinct blocks of 64."""

    def __init__(self, fill: int = 0) -> None:
        self._values = bytearray(bytes([fill]) * 0x110000)

    def __getitem__(self, code: int) -> int:
        return self._values[code]

    def __setitem__(self, code: int, value: int) -> None:
        self._values[code] = value

    def set(self, ranges: Iterable[tuple[int, int]], value: int) -> None:
        for start, end in ranges:
            self._values[start:end] = bytes([value]) * (end - start)

    def add_bit(self, ranges: Iterable[tuple[int, int]], bit: int) -> None:
        with_bit = bytes(value | bit for value in range(256))
        for start, end in ranges:
            self._values[start:end] = self._values[start:end].translate(with_bit)

    def tables(self, name: str) -> Tables:
        values = memoryview(self._values)
        ascii_size = 2 * _BLOCK  # its two blocks come first, even if they are alike
        blocks: dict[bytes, int] = {}
        index = array("H", [0, 1])
        stretch, found = b"", array("H")
        for at in range(ascii_size, len(values), _STRETCH):
            if not (stretch and self._values.startswith(stretch, at)):  # most are like the last
                stretch = bytes(values[at : at + _STRETCH])
                cut = (stretch[i : i + _BLOCK] for i in range(0, len(stretch), _BLOCK))
                found = array("H", [blocks.setdefault(block, 2 + len(blocks)) for block in cut])
            index += found
        return {
            f"{name}.index": index.tobytes(),
            f"{name}.blocks": b"".join([values[:ascii_size], *blocks]),
        }


@cache
def traits() -> Tables:
    table = CodeTable()
    table.set(unicode.ranges("whitespace"), _WHITESPACE)
    table.add_bit(unicode.ranges("word"), _WORD_CHARACTER)
    return table.tables("traits")


@cache
def normal_form(*, composed: bool, compatible: bool) -> Tables:
    classes, decompositions, compositions = unicode.nfc()
    if not composed:
        compositions = {}
    never_survive = decompositions.keys() - compositions.values()
    if compatible:
        further = unicode.compatibility_decompositions()
        decompositions = decompositions | further
        never_survive |= further.keys()
    can_join = {second for _, second in compositions}

    properties = CodeTable()
    if composed:
        can_join.update(_HANGUL_VOWELS_AND_TRAILS)
    else:
        properties.set([_HANGUL_SYLLABLES], _MAY_CHANGE)
    for code, combining_class in classes.items():
        properties[code] = combining_class | _LEANS_BACK
    for code in can_join:
        properties[code] |= _MAY_CHANGE | _LEANS_BACK
    for code in never_survive:
        properties[code] |= _MAY_CHANGE | properties[decompositions[code][0]] & _LEANS_BACK
    rows = sorted((*pair, code) for pair, code in compositions.items())
    return {
        "composed": composed,
        "first_unstable_byte": chr(min(never_survive | can_join | classes.keys())).encode()[0],
        **properties.tables("properties"),
        **within("parts", _replacements(decompositions)),
        "compositions": array("I", chain.from_iterable(rows)).tobytes(),
    }


@cache
def character_map(*names: str) -> Tables:
    """Combine several maps into one pass. None may change what an earlier one writes."""
    actions = CodeTable()
    replaced: dict[int, tuple[int, ...]] = {}
    for each in map(unicode.character_map, reversed(names)):
        actions.set(each.dropped, _DROP)
        actions.set(each.spaced, _SPACE)
        for code in each.replaced:
            actions[code] = _REPLACE
        replaced |= each.replaced

    ascii_map = bytearray(range(128))
    for code in range(128):
        if actions[code] == _REPLACE:
            actions[code], (ascii_map[code],) = _KEEP, replaced[code]
    return {
        "ascii": bytes(ascii_map),
        **actions.tables("actions"),
        **within("replaced", _replacements(replaced)),
    }


@cache
def grapheme_tables() -> Tables:
    kinds = CodeTable()
    for name, members in unicode.grapheme_kinds().items():
        kinds.set(members, 1 + _GRAPHEME_KINDS.index(name))
    return kinds.tables("graphemes")


@cache
def break_tables() -> _kernel.Image:
    """Make the image by which the kernel finds graphemes and the breaks in a text."""

    def each(characters: str) -> list[tuple[int, int]]:
        return [(code, code + 1) for code in map(ord, characters)]

    roles, ranges = CodeTable(), unicode.ranges
    roles.set([*ranges("property terminalpunctuation"), *each("་፡・")], _ENDS_WORD)
    roles.set([(0, 0x80)], 0)
    roles.add_bit([*ranges("P"), *each("<=>|")], _PUNCTUATION)
    roles.add_bit([*ranges("property sentenceterminal"), *each("།")], _ENDS_SENTENCE)
    roles.add_bit([*ranges("Pe"), *ranges("Pf"), *each("\"'")], _CLOSES)
    roles.set([*ranges("whitespace"), *each("\u200b\ufeff")], _BLANK)
    roles.set(each("\xa0\u2007\u202f"), 0)  # the spaces that forbid a break
    return _kernel.Image(pack_image(grapheme_tables() | roles.tables("roles")))


def _replacements(replaced: Mapping[int, tuple[int, ...]]) -> Tables:
    """Build the tables of kernel/normalizers/replacements.h."""
    codes = sorted(replaced)
    places = CodeTable()
    counts = [0] * (codes[-1] // _BLOCK + 1 if codes else 0)
    for code in codes:
        counts[code // _BLOCK] += 1
        places[code] = counts[code // _BLOCK]
    texts = ["".join(map(chr, replaced[code])).encode() for code in codes]
    return {
        **places.tables("places"),
        "earlier": array("H", accumulate(counts, initial=0)).tobytes(),
        "bounds": array("I", accumulate(map(len, texts), initial=0)).tobytes(),
        "texts": b"".join(texts),
    }
