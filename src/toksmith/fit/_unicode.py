"""The tables by which the kernel finds graphemes and breaks, from the pinned Unicode data."""

from functools import cache

from toksmith import _kernel

_SPACE, _ENDS_SENTENCE, _CLOSES, _ENDS_WORD, _PUNCTUATION = 1, 2, 4, 8, 16  # fit/characters.h


@cache
def tables() -> _kernel.Image:
    from toksmith._engine import CodeTable, grapheme_tables, pack_image, ranges

    def each(characters: str) -> list[tuple[int, int]]:
        return [(code, code + 1) for code in map(ord, characters)]

    roles = CodeTable()
    roles.set([*ranges("property terminalpunctuation"), *each("་፡・")], _ENDS_WORD)
    roles.set([(0, 0x80)], 0)
    roles.add_bit([*ranges("P"), *each("<=>|")], _PUNCTUATION)
    roles.add_bit([*ranges("property sentenceterminal"), *each("།")], _ENDS_SENTENCE)
    roles.add_bit([*ranges("Pe"), *ranges("Pf"), *each("\"'")], _CLOSES)
    roles.set([*ranges("whitespace"), *each("\u200b\ufeff")], _SPACE)
    roles.set(each("\xa0\u2007\u202f"), 0)  # the spaces that forbid a break
    return _kernel.Image(pack_image(grapheme_tables() | roles.tables("roles")))
