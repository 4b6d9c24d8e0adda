"""A pattern's structure: alternatives, groups, flags, repeats and anchors."""

from functools import lru_cache

from toksmith import spec
from toksmith._engine.patterns import classes, quirks, sets
from toksmith._engine.patterns.cursor import Cursor
from toksmith._engine.patterns.tree import Anchor, Characters, Group, Node, Repeat, chain, choice
from toksmith._support import MOST_RANGES, MOST_REPEATS

_FLAGS = {
    "oniguruma": {"i": "any case", "m": "dot takes newline"},
    "tiktoken": {"i": "any case", "s": "dot takes newline", "m": "lines", "u": "unicode"},
}
_ANCHORS = {
    "oniguruma": {
        "^": r"(?:\A|(?<=\n)(?!\Z))",
        "$": r"(?=\n|\Z)",
        r"\A": r"\A",
        r"\Z": r"(?=\n?\Z)",
        r"\z": r"\Z",
    },
    "tiktoken": {"^": r"\A", "$": r"\Z", r"\A": r"\A", r"\Z": r"(?=\n*+\Z)", r"\z": r"\Z"},
}
_LINE_ANCHORS = {"^": r"(?:\A|(?<=\n))", "$": r"(?=\n|\Z)"}
_SYMBOLS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


@lru_cache(maxsize=16)  # checking, compiling and saving each ask
def parse_pattern(pattern: spec.Pattern) -> Node:
    cursor = Cursor(pattern)
    if pattern.dialect == "literal":
        return chain(*(Characters(sets.single(ord(character))) for character in pattern.source))
    tree = _Parser(cursor).alternatives()
    if cursor.sees(r"\)"):
        raise cursor.malformed("a ) that closes nothing")
    if tree.size > MOST_RANGES:
        cursor.spend(tree.size)
    return tree


class _Parser:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.flags: frozenset[str] = frozenset()
        self.letters = ""  # the latest case-insensitive literals of this alternative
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
        while not cursor.sees(r"[|)]|\Z"):
            if found := cursor.take(r"\(\?([A-Za-z-]+)\)"):
                self._set_flags(found[1])
                if cursor.oniguruma:  # it reads `a(?i)b|c` as `a(?i:b|c)`
                    with cursor.nested():
                        items.append(self.alternatives())
            else:
                items.append(self._item())
        node = chain(*items)
        if not cursor.oniguruma:
            cursor.refuse(quirks.in_tiktoken_chain(node))
        return node

    def _item(self) -> Node:
        node = self._quantified(self._atom())
        if self.cursor.oniguruma:  # only Oniguruma stacks quantifiers
            node = self._quantified(node)
            if self.cursor.sees(self.quantifier):
                raise self.cursor.unsupported("three quantifiers in a row")
        return node

    def _quantified(self, node: Node) -> Node:
        """Put `node` under the quantifier that follows it, if one does."""
        cursor = self.cursor
        if not (found := cursor.take(self.quantifier)):
            return node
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
        if cursor.take(r"\("):
            return self._group()
        if found := cursor.take(r"[$^]|\\[AZz]"):
            if "lines" in self.flags and found[0] in _LINE_ANCHORS:
                return Anchor(_LINE_ANCHORS[found[0]])
            return Anchor(_ANCHORS[cursor.dialect][found[0]])
        if not cursor.oniguruma and (found := cursor.take(r"\\[<>]|\\[bB]\{")):
            raise cursor.unsupported(f"the word boundary {found[0]}")
        if found := cursor.take(r"\\[bB]"):
            return self._word_boundary(negated=found[0] == r"\B")
        return Characters(self._characters())

    def _characters(self) -> sets.Ranges:
        cursor, any_case = self.cursor, "any case" in self.flags
        if cursor.take(r"\."):
            return sets.complement(() if "dot takes newline" in self.flags else sets.single(10))
        if cursor.take(r"\["):
            return classes.read_bracket(cursor, any_case)
        if (members := classes.read_named_class(cursor, any_case, in_brackets=False)) is not None:
            return members
        code_point = classes.read_character(cursor)
        if any_case and cursor.oniguruma:
            self.letters = self.letters[-2:] + chr(code_point)
            cursor.refuse(quirks.in_oniguruma_letters(self.letters))
        return sets.in_any_case(sets.single(code_point)) if any_case else sets.single(code_point)

    def _word_boundary(self, *, negated: bool) -> Node:
        word = Characters(classes.word_characters(self.cursor, in_brackets=False))
        after_word, after_other = ("=", "!") if negated else ("!", "=")
        return choice(
            chain(Group("<=", word), Group(after_word, word)),
            chain(Group("<!", word), Group(after_other, word)),
        )

    def _group(self) -> Node:
        """Read the group whose "(" was just read. Captures are never used, so they only group."""
        cursor, outer_flags = self.cursor, self.flags
        kind = cursor.take(r"\?(<?[=!]|>)")
        scope = None if kind else cursor.take(r"\?([A-Za-z-]*):")
        if scope:
            self._set_flags(scope[1])
        elif not kind and not cursor.take(r"\?P?<[A-Za-z_]\w*>") and cursor.sees(r"[?*]"):
            opening = cursor.expect("..", "a ( that is never closed")
            raise cursor.unsupported(f"a group that opens with ({opening}")
        with cursor.nested():
            body = self.alternatives()
        cursor.expect(r"\)", "a ( that is never closed")
        if scope or cursor.oniguruma:  # in tiktoken, `(?i)` outlives every other kind of group
            self.flags = outer_flags
        if kind and kind[1].startswith("<"):
            cursor.refuse(quirks.in_look_behind(body))
        return Group(kind[1], body) if kind else body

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
