"""The pinned Unicode data, laid out for the kernel."""

from array import array
from functools import cache
from itertools import chain

from toksmith import _kernel
from toksmith._engine import unicode
from toksmith._engine.image import Tables, pack_image, within
from toksmith._kernel import CodeTable as CodeTable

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


@cache
def traits() -> Tables:
    table = CodeTable()
    table.set(unicode.ranges("whitespace"), _WHITESPACE)
    table.add_bit(unicode.ranges("word"), _WORD_CHARACTER)
    return table.tables("traits")


@cache
def normal_form(*, composed: bool, compatible: bool) -> Tables:
    classes, decompositions = unicode.combining_classes(), unicode.decompositions(compatible=False)
    compositions = unicode.compositions() if composed else {}
    never_survive = decompositions.keys() - compositions.values()
    if compatible:
        further = unicode.decompositions(compatible=True)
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
        properties[code] |= _MAY_CHANGE | properties[ord(decompositions[code][0])] & _LEANS_BACK
    rows = sorted((*pair, code) for pair, code in compositions.items())
    return {
        "composed": composed,
        "first_unstable_byte": chr(min(never_survive | can_join | classes.keys())).encode()[0],
        **properties.tables("properties"),
        **within("parts", _kernel.replacements(decompositions)),
        "compositions": array("I", chain.from_iterable(rows)).tobytes(),
    }


@cache
def character_map(*names: str) -> Tables:
    """Combine several maps into one pass. None may change what an earlier one writes."""
    actions = CodeTable()
    replaced: dict[int, str] = {}
    for each in map(unicode.character_map, reversed(names)):
        actions.set(each.dropped, _DROP)
        actions.set(each.spaced, _SPACE)
        for code in each.replaced:
            actions[code] = _REPLACE
        replaced |= each.replaced

    ascii_map = bytearray(range(128))
    for code in range(128):
        if actions[code] == _REPLACE:
            actions[code], ascii_map[code] = _KEEP, ord(replaced[code])
    return {
        "ascii": bytes(ascii_map),
        **actions.tables("actions"),
        **within("replaced", _kernel.replacements(replaced)),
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
