"""The parts of a pattern that match one character: literals, escapes and brackets."""

import re

from toksmith._engine import unicode
from toksmith._engine.patterns import quirks, sets
from toksmith._engine.patterns.cursor import Cursor
from toksmith._engine.patterns.sets import Ranges

_CONTROLS = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}
_SHORTHANDS = {"d": "digit", "s": "whitespace", "h": "tiktoken [:xdigit:]"}
_POSIX_PROPERTIES = ("alnum", "blank", "graph", "print", "xdigit")
_HEX = "[0-9A-Fa-f]"


def read_character(cursor: Cursor) -> int:
    """Read a character that stands for itself, or an escape for one."""
    code_point = _read_escape(cursor) if cursor.take(r"\\") else ord(cursor.expect(".", "no end"))
    if code_point >= sets.END or 0xD800 <= code_point < 0xE000:
        raise cursor.malformed(f"U+{code_point:X}, which is not a character")
    return code_point


def _read_escape(cursor: Cursor) -> int:
    if cursor.oniguruma:
        if found := cursor.take(rf"x[89A-Fa-f]{_HEX}"):
            raise cursor.unsupported(rf"the raw byte \{found[0]}")
        if found := cursor.take("0[0-7]{0,2}"):
            return int(found[0], 8)
        number = rf"x{_HEX}{{1,2}}|u{_HEX}{{4}}|x\{{{_HEX}{{1,8}}\}}"
    else:
        number = rf"x{_HEX}{{2}}|u{_HEX}{{4}}|U{_HEX}{{8}}|[xuU]\{{{_HEX}{{1,8}}\}}"
    if found := cursor.take(number):
        return int(found[0].strip("xuU{}"), 16)
    letter = cursor.expect(".", "a backslash at its end")
    if letter in _CONTROLS:
        return _CONTROLS[letter]
    if letter in "xu" and not cursor.oniguruma:
        raise cursor.malformed(rf"\{letter} without its hexadecimal digits")
    if letter.isascii() and letter.isalnum():
        kind = "back-reference or octal escape" if letter.isdigit() else "escape"
        raise cursor.unsupported(rf"the {kind} \{letter}")
    return ord(letter)


def word_characters(cursor: Cursor, *, in_brackets: bool) -> Ranges:
    if not cursor.oniguruma:
        return sets.pinned("word")
    return sets.pinned("oniguruma [:word:]" if in_brackets else "oniguruma word")


def read_named_class(cursor: Cursor, any_case: bool, *, in_brackets: bool) -> Ranges | None:
    r"""Read `\d`, `\p{L}`, `[:alpha:]` or the like, or return None if none comes next."""
    if found := cursor.take(r"\\([dhswDHSW])"):
        letter, negated = found[1].lower(), found[1].isupper()
        if letter == "w":
            members = word_characters(cursor, in_brackets=in_brackets)
        else:
            members = sets.pinned(_SHORTHANDS[letter])
    elif found := cursor.take(r"\\([pP])\{(\^?)([^}]*)\}"):
        negated = (found[1] == "P") != bool(found[2])
        name = _loosely(found[3], cursor)
        if cursor.oniguruma and name == "word":
            members = word_characters(cursor, in_brackets=in_brackets)
        elif cursor.oniguruma and name in _POSIX_PROPERTIES:
            members = sets.pinned(f"oniguruma [:{name}:]")
        else:
            members = _look_up(cursor, f"property {name}", found[0])
    elif cursor.sees(r"\\[pP]\{"):
        raise cursor.malformed("a property name with no closing brace")
    elif not cursor.oniguruma and (found := cursor.take(r"\\([pP])([A-Za-z])")):
        negated = found[1] == "P"
        members = _look_up(cursor, f"property {found[2].lower()}", found[0])
    elif in_brackets and (found := cursor.take(r"\[:(\^?)([^\]]*):\]")):
        negated = bool(found[1])
        members = _look_up(cursor, f"{cursor.dialect} [:{found[2]}:]", found[0])
    else:
        return None
    cursor.spend(len(members))
    members = _fold_part(cursor, members, any_case)
    return sets.complement(members) if negated else members


def _loosely(name: str, cursor: Cursor) -> str:
    name = re.sub("[ _-]", "", name).lower() if name.isascii() else name
    return name if cursor.oniguruma else re.sub("^(gc|generalcategory|sc|script)[=:]", "", name)


def _look_up(cursor: Cursor, name: str, spelling: str) -> Ranges:
    try:
        return sets.pinned(name)
    except KeyError:
        raise cursor.unsupported(f"the class {spelling!r}") from None


def _fold(cursor: Cursor, members: Ranges) -> Ranges:
    cursor.spend(len(sets.among(members, list(unicode.cases().variants))))
    return sets.in_any_case(members)


def _fold_part(cursor: Cursor, members: Ranges, any_case: bool) -> Ranges:
    """Add the other cases to a part of a class, as tiktoken does. Oniguruma waits for the whole."""
    return _fold(cursor, members) if any_case and not cursor.oniguruma else members


def read_bracket(cursor: Cursor, any_case: bool, *, outermost: bool = True) -> Ranges:
    """Read the class whose "[" was just read."""
    negated = cursor.take(r"\^")
    with cursor.nested():
        operands = [_read_operand(cursor, any_case, first=True)]
        while cursor.take("&&"):
            operands.append(_read_operand(cursor, any_case, first=False))
    cursor.expect(r"\]", "a [ that is never closed")
    members = sets.intersection(operands)
    if negated and cursor.oniguruma:
        source = cursor.source[negated.end() : cursor.position]
        cursor.refuse(quirks.in_oniguruma_negation(members, source, outermost=outermost))
    if any_case and cursor.oniguruma and outermost:
        members = _fold(cursor, members)
        if not negated and (longer := sets.among(members, list(unicode.cases().expansions))):
            raise cursor.unsupported(
                f"a case-insensitive class with {chr(longer[0])!r}, which equals several letters"
            )
    return sets.complement(members) if negated else members


def _read_operand(cursor: Cursor, any_case: bool, *, first: bool) -> Ranges:
    """Read up to the next "&&" or "]". At the start of a class, "]" is a member."""
    parts: list[Ranges] = []
    while not cursor.sees(r"&&|\Z" if first and not parts else r"&&|\Z|\]"):
        parts.append(_read_part(cursor, any_case))
    if not parts and cursor.sees("."):
        raise cursor.unsupported("&& with nothing on one side")
    return sets.union(parts)


def _read_part(cursor: Cursor, any_case: bool) -> Ranges:
    if not cursor.oniguruma and (found := cursor.sees(r"~~|\\?.?--")):
        raise cursor.unsupported(f"the class operator {found[0][-2:]}")
    dash = r"-(?!\]|\Z)"
    members = read_named_class(cursor, any_case, in_brackets=True)
    if members is None and cursor.take(r"\["):
        members = read_bracket(cursor, any_case, outermost=False)
        cursor.spend(len(members))  # each bracket around them goes through them again
    if members is not None:
        if cursor.sees(dash):
            raise cursor.unsupported("a - straight after a class")
        return members
    opens_with_bracket = cursor.sees(r"\]")
    low = high = read_character(cursor)
    if cursor.take(dash):
        if opens_with_bracket or cursor.sees(r"[-\[]|&&"):
            raise cursor.unsupported("a range with an unescaped bracket, - or && as an end")
        if cursor.sees(r"\\[dhpswDHPSW]"):
            raise cursor.malformed("a range that ends in a class")
        high = read_character(cursor)
    if high < low:
        raise cursor.malformed("a range that runs backwards")
    return _fold_part(cursor, ((low, high + 1),), any_case)
