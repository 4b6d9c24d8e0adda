"""A pattern's structure: alternatives, groups, flags, repeats and anchors."""

import re
from functools import lru_cache
from typing import Any

from toksmith import spec
from toksmith._engine.patterns import classes, quirks, sets
from toksmith._engine.patterns.cursor import Cursor
from toksmith._engine.patterns.tree import (
    Anchor,
    Capture,
    Characters,
    Group,
    Node,
    Reference,
    Repeat,
    chain,
    choice,
)
from toksmith._support import LONGEST_PATTERN, MOST_REPEATS

_FLAGS = {
    "oniguruma": {"i": "any case", "m": "dot takes all", "x": "spaced"},
    "tiktoken": {"i": "any case", "s": "dot takes all", "x": "spaced", "m": "lines", "u": "utf8"},
}
_COMMENT = r"\(\?#(?:[^\\)]|\\.)*\)"
_SPACING = {"oniguruma": r"[ \t\n\r\f]|#[^\n]*", "tiktoken": r"[ \t\n\r]|#[^\n]*"}
_LINE_BREAK = r"(?>\r\n|[\n-\r\u0085\u2028\u2029])"
_ANCHORS = {
    "oniguruma": {"^": r"(?:\A|(?<=\n)(?!\z))", "$": r"(?=\n|\z)", r"\Z": r"(?=\n?\z)"},
    "tiktoken": {"^": r"\A", "$": r"\z", r"\Z": r"(?=\n*+\z)"},
}
_LINE_ANCHORS = {"^": r"(?:\A|(?<=\n))", "$": r"(?=\n|\z)"}
_REFERENCE = r"\\([1-9])(?![0-9])|\\k<(\w+)>"
_SYMBOLS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


@lru_cache(maxsize=16)  # checking, compiling and saving each ask
def parse_pattern(pattern: spec.Pattern) -> Node:
    cursor = Cursor(pattern)
    if pattern.dialect == "literal":
        return chain(*(Characters(sets.single(ord(character))) for character in pattern.source))
    parser = _Parser(cursor)
    tree = parser.alternatives()
    if cursor.sees(r"\)"):
        raise cursor.malformed("a ) that closes nothing")
    if tree.size > LONGEST_PATTERN:
        raise cursor.too_large(f"repeats that come to over {LONGEST_PATTERN:,} characters")
    if parser.resumes and tree.shortest == 0:  # the libraries differ on where a search resumes
        raise cursor.unsupported(r"\G and a match that can be empty")
    return tree


class _Parser:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.flags: frozenset[str] = frozenset()
        self.letters = ""  # the latest case-insensitive literals of this alternative
        self.resumes = False
        self.keeps_groups = bool(re.search(_REFERENCE, cursor.source))
        self.group_count = 0
        self.groups: dict[str, Capture | None] = {}  # those closed so far, by number and by name
        # To Oniguruma, "{,}" is three literals.
        counts = r"[0-9]+,?[0-9]*|,[0-9]" + ("+" if cursor.oniguruma else "*")
        self.quantifier = rf"[?*+]|\{{(?:{counts})\}}"

    def alternatives(self) -> Node:
        cursor = self.cursor
        options = [self._sequence()]
        while cursor.take(r"\|"):
            self.letters = ""
            options.append(self._sequence())
        node = choice(*options)
        if not cursor.oniguruma:
            cursor.refuse(quirks.in_tiktoken_choice(node))
        return node

    def _sequence(self) -> Node:
        cursor = self.cursor
        items = []
        self._skip_comments()
        while not cursor.sees(r"[|)]|\Z"):
            if found := cursor.take(r"\(\?([A-Za-z-]+)\)"):
                self._set_flags(found[1])
                if cursor.oniguruma:  # it reads `a(?i)b|c` as `a(?i:b|c)`
                    with cursor.nested():
                        items.append(self.alternatives())
            else:
                items.append(self._item())
            self._skip_comments()
        node = chain(*items)
        if not cursor.oniguruma:
            cursor.refuse(quirks.in_tiktoken_chain(node))
        return node

    def _skip_comments(self) -> None:
        """Move past any `(?#...)`, and under `(?x)` past whitespace and `#...` too."""
        spacing = f"|{_SPACING[self.cursor.dialect]}" if "spaced" in self.flags else ""
        self.cursor.take(f"(?:{_COMMENT}{spacing})*")

    def _item(self) -> Node:
        node = self._quantified(self._atom())
        if self.cursor.oniguruma:  # only Oniguruma stacks quantifiers
            node = self._quantified(node)
            self._skip_comments()
            if self.cursor.sees(self.quantifier):
                raise self.cursor.unsupported("three quantifiers in a row")
        return node

    def _quantified(self, node: Node) -> Node:
        """Put `node` under the quantifier that follows it, if one does."""
        cursor = self.cursor
        self._skip_comments()
        if not (found := cursor.take(self.quantifier)):
            spacing = r"|[\s#]" if "spaced" in self.flags else ""
            if not cursor.oniguruma and cursor.sees(rf"\{{[0-9,]*(?:\(\?#{spacing})"):
                raise cursor.unsupported("a space or a comment inside a repeat's braces")
            return node
        if not cursor.oniguruma:  # it lets a lazy repeat's "?" stand apart
            self._skip_comments()
        least, most = _SYMBOLS.get(found[0]) or self._counts(found[0])
        # For Oniguruma, the last character of `{2}?` and of `{1,3}+` is another quantifier.
        counted = cursor.oniguruma and found[0] not in _SYMBOLS
        lazy = not (counted and "," not in found[0]) and bool(cursor.take(r"\?"))
        possessive = not (counted or (lazy and cursor.oniguruma)) and cursor.take(r"\+")
        if (least, most) != (1, 1):
            node = Repeat(node, least, most, lazy)
            cursor.refuse(quirks.in_repeat(node))
            if not cursor.oniguruma:
                cursor.refuse(quirks.in_tiktoken_repeat(node))
        return Group(">", node) if possessive else node

    def _counts(self, braces: str) -> tuple[int, int | None]:
        low, comma, high = braces.strip("{}").partition(",")
        if any(len(count) > 9 or int(count or 0) > MOST_REPEATS for count in (low, high)):
            raise self.cursor.too_large(f"a repeat count above {MOST_REPEATS:,}")
        least = int(low or 0)
        most = least if not comma else int(high) if high else None
        if most is not None and most < least:
            raise self.cursor.unsupported(f"the backwards repeat {braces}")
        return least, most

    def _atom(self) -> Node:
        cursor = self.cursor
        if cursor.sees(self.quantifier if cursor.oniguruma else "[?*+]"):
            raise cursor.malformed("a quantifier with nothing to repeat")
        if found := cursor.take(_REFERENCE):
            return self._reference(found[1] or found[2])
        if cursor.take(r"\("):
            return self._group()
        if found := cursor.take(r"[$^]|\\[AGZz]"):
            self.resumes |= found[0] == r"\G"
            if "lines" in self.flags and found[0] in _LINE_ANCHORS:
                return Anchor(_LINE_ANCHORS[found[0]])
            return Anchor(_ANCHORS[cursor.dialect].get(found[0], found[0]))
        if not cursor.oniguruma and (found := cursor.take(r"\\[<>]|\\[bB]\{")):
            raise cursor.unsupported(f"the word boundary {found[0]}")
        if found := cursor.take(r"\\[bB]"):
            return self._word_boundary(negated=found[0] == r"\B")
        if cursor.take(r"\\R"):
            return parse_pattern(spec.Pattern(_LINE_BREAK, "oniguruma"))
        return Characters(self._characters())

    def _characters(self) -> sets.Ranges:
        cursor, any_case = self.cursor, "any case" in self.flags
        if found := cursor.take(r"\.|\\N"):
            takes_all = found[0] == "." and "dot takes all" in self.flags
            return sets.complement(() if takes_all else sets.single(ord("\n")))
        if cursor.take(r"\["):
            return classes.read_bracket(cursor, any_case)
        if (members := classes.read_named_class(cursor, any_case, in_brackets=False)) is not None:
            return members
        code_point = classes.read_character(cursor)
        if any_case and cursor.oniguruma:
            self.letters = self.letters[-2:] + chr(code_point)
            cursor.refuse(quirks.in_oniguruma_letters(self.letters))
        return sets.in_any_case(sets.single(code_point)) if any_case else sets.single(code_point)

    def _reference(self, name: str) -> Node:
        if not (group := self.groups.get(name)):
            raise self.cursor.unsupported(f"a back-reference to {name}, not one group before it")
        if "any case" in self.flags:
            raise self.cursor.unsupported("a case-insensitive back-reference")
        if self.cursor.oniguruma and name.isdigit() and re.search(r"\(\?<\w", self.cursor.source):
            raise self.cursor.malformed("a numbered back-reference beside a named group")
        return Reference(group)

    def _word_boundary(self, *, negated: bool) -> Node:
        word = Characters(classes.word_characters(self.cursor, in_brackets=False))
        before_word, before_other = Group("=", word), Group("!", word)
        return choice(
            chain(Group("<=", word), before_word if negated else before_other),
            chain(Group("<!", word), before_other if negated else before_word),
        )

    def _group(self) -> Node:
        """Read the group whose "(" was just read."""
        cursor, outer_flags = self.cursor, self.flags
        kind: Any = (found := cursor.take(r"\?(<?[=!]|>)")) and found[1]
        scope = None if kind else cursor.take(r"\?([A-Za-z-]*):")
        name = None if kind or scope else cursor.take(r"\?P?<([A-Za-z_]\w*)>")
        if scope:
            self._set_flags(scope[1])
        elif not kind and not name and cursor.sees(r"[?*]"):
            opening = cursor.expect("..", "a ( that is never closed")
            raise cursor.unsupported(f"a group that opens with ({opening}")
        captures = self.keeps_groups and not kind and not scope
        number = self.group_count = self.group_count + captures
        with cursor.nested():
            body = self.alternatives()
        cursor.expect(r"\)", "a ( that is never closed")
        if scope or cursor.oniguruma:  # in tiktoken, `(?i)` outlives every other kind of group
            self.flags = outer_flags
        if kind in ("<=", "<!"):
            cursor.refuse(quirks.in_look_behind(body))
        if not captures:
            return Group(kind, body) if kind else body
        group = self.groups[str(number)] = Capture(number, body)
        if name:
            self.groups[name[1]] = None if name[1] in self.groups else group
        return group

    def _set_flags(self, letters: str) -> None:
        on, _, off = letters.partition("-")
        meanings = _FLAGS[self.cursor.dialect]
        for letter in on + off:
            if letter not in meanings:
                raise self.cursor.unsupported(f"the flag (?{letter})")
        if "u" in off:
            raise self.cursor.unsupported("the flag (?-u)")
        self.flags |= {meanings[letter] for letter in on}
        self.flags -= {meanings[letter] for letter in off}
