"""Find invisible, tag and direction characters, except where they are part of the spelling."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from toksmith._engine import ranges
from toksmith.audit._data import in_brackets, property_ranges
from toksmith.audit._scan.found import Found

_CONTROLS = r"\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufff9-\ufffb"
"""The control characters, less the tab and the breaks of lines and pages."""
_MARKS_AND_EMBEDDINGS = "\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
_KINDS = {
    "tag": re.compile("[\U000e0000-\U000e007f]"),
    "direction": re.compile(f"[{_MARKS_AND_EMBEDDINGS}\u202d\u202e]"),
    "invisible": re.compile(".", re.DOTALL),
}
_JOINING = """
    arabic syriac nko mandaic thaana adlam mongolian devanagari bengali gurmukhi gujarati oriya
    tamil telugu kannada malayalam sinhala tibetan myanmar khmer hebrew
"""
_LONGEST_ORDINARY = 4
"""Careless typing doubles a joiner, and embeddings nest. A longer run can hold a message."""
_NEAR = 100
_MOST_NAMED = 3


class _Rules(NamedTuple):
    run: re.Pattern[str]
    spelling: re.Pattern[str]
    """Matches a whole run that its two neighbours account for."""
    inside_word: re.Pattern[str]
    """Matches a run between two letters of an alphabet that has no use for one."""
    users: dict[str, re.Pattern[str]]
    """For a character, the letters of the scripts that need it."""


def find(text: str) -> Iterator[Found]:
    rules = _rules()
    for run in rules.run.finditer(text):
        if not _is_ordinary(rules, text, *run.span()):
            kind = next(kind for kind, pattern in _KINDS.items() if pattern.search(run[0]))
            yield Found(*run.span(), kind, _message(kind, run[0]))


def removed(text: str) -> str:
    """Return `text` without the characters that `find` finds in it."""
    rules = _rules()
    return rules.run.sub(lambda run: run[0] if _is_ordinary(rules, text, *run.span()) else "", text)


def _is_ordinary(rules: _Rules, text: str, start: int, end: int) -> bool:
    if (spelled := rules.spelling.match(text, start)) and spelled.end() > start:
        start = spelled.end()
    if end - start > _LONGEST_ORDINARY or (start < end and rules.inside_word.match(text, start)):
        return False
    return all(
        (users := rules.users.get(character))
        and (
            users.search(text, end, end + _NEAR) or users.search(text, max(0, start - _NEAR), start)
        )
        for character in text[start:end]
    )


def _message(kind: str, run: str) -> str:
    if kind == "tag":
        spelled = "".join(chr(ord(c) - 0xE0000) for c in run if "\U000e0020" <= c <= "\U000e007e")
        return f"tag characters spell {spelled!r}"
    distinct = list(dict.fromkeys(run))
    names = [f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in distinct[:_MOST_NAMED]]
    listed = ", ".join(names) + (", ..." if len(distinct) > _MOST_NAMED else "")
    return listed if len(run) == 1 else f"{len(run):,} characters: {listed}"


@cache
def _rules() -> _Rules:
    def having(names: str) -> str:
        """Write the characters with any of these properties, for a pattern's brackets."""
        return in_brackets(span for name in names.split() for span in ranges(f"property {name}"))

    hidden = f"[{in_brackets(property_ranges('ignorable'))}{_CONTROLS}]"
    pictograph = f"[{having('extendedpictographic emojimodifier')}]"
    spellings = [
        r"\A\ufeff",
        rf"(?<={pictograph})[\ufe0e\ufe0f]{{0,2}}(?:\u200d(?={pictograph}))?",
        r"(?<=[0-9#*])[\ufe0e\ufe0f]",  # keycaps
        rf"(?<=[{having('s p')}])(?<![!-~])[\ufe00-\ufe0f]",
        rf"(?<=[{having('han')}])[\ufe00-\ufe02\U000e0100-\U000e011f]",  # a name's own glyph
        r"(?<=[\u1000-\u109f\uaa60-\uaa7f])\ufe00",  # Myanmar's dotted forms
    ]
    flags = "|".join(map(_as_tags, ["gbeng", "gbsct", "gbwls", "ustx"]))
    spellings.insert(0, rf"(?<=\U0001f3f4)(?:{flags})\U000e007f")
    alphabet = f"[{having('latin cyrillic greek')}]"
    users = {
        "\u200c\u200d\u034f": having(_JOINING),
        "\u200b\u2060": having("thai lao khmer myanmar tibetan javanese"),
        "\u180b\u180c\u180d\u180e\u180f": having("mongolian"),
        _MARKS_AND_EMBEDDINGS: in_brackets(property_ranges("right to left")),
    }
    return _Rules(
        re.compile(f"{hidden}{hidden}*"),  # only this spelling gets the module's quick search
        re.compile("|".join(spellings)),
        re.compile(f"(?<={alphabet}){hidden}+{alphabet}"),
        {c: re.compile(f"[{letters}]") for some, letters in users.items() for c in some},
    )


def _as_tags(text: str) -> str:
    return "".join(chr(0xE0000 + ord(character)) for character in text)
