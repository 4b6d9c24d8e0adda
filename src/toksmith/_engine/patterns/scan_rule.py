"""Recognizes the split patterns that the kernel's scanner can run, and gives their parameters.

A pattern is known by its form, not by its model: each family below is a grammar of alternatives,
in the spellings that mean the same. `kernel/steps/scan_rule.h` says what each parameter does.
"""

import re
from collections.abc import Sequence
from enum import IntEnum, IntFlag
from functools import cache
from typing import NamedTuple

from toksmith._engine import unicode
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith.spec import BertSplit, Digits, Split, Splitter, Whitespace, WhitespaceSplit

MOST_STEPS = 3
"""The longest sequence of steps that one rule stands for."""


class Family(IntEnum):
    SPACED = 0
    PREFIXED = 1
    CASED = 2
    STRICT = 3
    RUNS = 4


class Contractions(IntEnum):
    NONE = 0
    LOWER_CASE = 1
    ANY_CASE = 2


class Class(IntFlag):
    LETTER = 1
    DIGIT = 2
    BLANK = 4
    NEWLINE = 8
    PUNCTUATION = 16
    UPPER = 32
    LOWER = 64
    ISOLATED = 128
    OPENS = UPPER
    CLOSES = LOWER


class ScanRule(NamedTuple):
    family: Family
    contractions: Contractions = Contractions.NONE
    digit_group: int = 0
    isolates_digits: bool = False
    tail_has_slash: bool = False
    keeps_last_whitespace: bool = False
    # These shape the table of classes.
    digits: str = "N"
    marks_are_letters: bool = False
    isolated: tuple[tuple[int, int], ...] = ()


def _either(*spellings: str) -> str:
    return "(?:" + "|".join(map(re.escape, spellings)) + ")"


def _run(*spellings: str) -> str:
    """Spell one or more, greedy or possessive: nothing follows that could make a run give back."""
    return _either(*spellings) + r"\+\+?"


_OR = r"\|"
_LOWER_CASE = _either("'s|'t|'re|'ve|'m|'ll|'d", "'(?:[sdmt]|ll|ve|re)")
_ANY_CASE = _either("(?i:'s|'t|'re|'ve|'m|'ll|'d)", "'(?i:[sdmt]|ll|ve|re)")
_CONTRACTIONS = f"(?:(?:(?P<lower_case>{_LOWER_CASE})|(?P<any_case>{_ANY_CASE})){_OR})?"
_SUFFIX = _either("(?i:'s|'t|'re|'ve|'m|'ll|'d)?")
_LETTERS = _run(r"\p{L}", r"[\p{L}]")
_PREFIX = _either(r"[^\r\n\p{L}\p{N}]?")
_UPPER = _either(r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]")
_LOWER = _either(r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]")
_DIGIT = _either(r"\p{N}", r"[\p{N}]")
_DIGITS = rf"{_DIGIT}(?:\{{1,(?P<group>[1-9])\}}(?P<plus>\+)?|(?P<any_number>\+\+?))?"
_PUNCTUATION = _run(r" ?[^\s\p{L}\p{N}]")
_ENDING = _either(r"[\r\n") + r"(?P<slash>/)?\]\*\+?"
_TO_THE_END = "(?:(?P<to_the_end>" + _either(r"\s++") + rf"(?:(?P<dollar>\$)|\\z)){_OR})?"
_NEWLINES = _either(r"\s*[\r\n]+", r"\s*[\r\n]")
_BLANKS = _either(r"\s+(?!\S)|\s+", r"\s+(?!\S)|\s")
_WITH_MARKS = _run(r"[\p{L}\p{M}]")
_WITHOUT_MARKS = _run(r" ?[^\s\p{L}\p{M}\p{N}]")
_STRICT_WORDS = _either(
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    r"|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*"
)

_GRAMMARS = {
    Family.SPACED: [
        rf"{_CONTRACTIONS} \?{_LETTERS}",
        rf" \?{_DIGIT}(?P<any_number>\+\+?)",
        _PUNCTUATION,
        _TO_THE_END + _BLANKS,
    ],
    Family.PREFIXED: [
        rf"{_CONTRACTIONS}{_PREFIX}(?:\+?{_LETTERS}|(?P<marks>{_WITH_MARKS}))",
        _DIGITS,
        f"(?(marks){_WITHOUT_MARKS}|{_PUNCTUATION}){_ENDING}",
        _TO_THE_END + _NEWLINES,
        _BLANKS,
    ],
    Family.CASED: [
        rf"{_PREFIX}{_UPPER}\*{_LOWER}\+(?P<any_case>{_SUFFIX})?",
        rf"{_PREFIX}{_UPPER}\+{_LOWER}\*(?(any_case){_SUFFIX})",
        _DIGITS,
        _PUNCTUATION + _ENDING,
        _NEWLINES,
        _BLANKS,
    ],
    Family.STRICT: [_STRICT_WORDS, _NEWLINES, _BLANKS],
}

# A class of ranges with no ASCII in it, such as DeepSeek's for Han and kana.
_RANGES = r"\[(?:[^\x00-\x7f]-[^\x00-\x7f])+\]\+"


def recognize(steps: Sequence[Splitter]) -> ScanRule | None:
    """Find the rule that cuts every text as the steps do, or None if the scanner has none."""
    *earlier, last = steps
    rule = _main_rule(last) if isinstance(last, Split) else None
    if rule is None:
        return None
    match rule.family, earlier:
        case Family.SPACED | Family.PREFIXED | Family.CASED, []:
            return rule
        case Family.SPACED, [Split() | Digits() as digits]:
            return _with_isolated_digits(rule, digits)
        case Family.STRICT, [Split() as digits]:
            return _with_isolated_digits(rule, digits)
        case Family.STRICT, [Split() as digits, Split() as script]:
            if isolated := _isolated_ranges(script):
                return _with_isolated_digits(rule._replace(isolated=isolated), digits)
    return None


def _main_rule(step: Split) -> ScanRule | None:
    for family, grammar in _GRAMMARS.items():
        found = _parse(step, _OR.join(grammar), matches_all=family != Family.STRICT)
        if found is None:
            continue
        contractions = (
            Contractions.ANY_CASE if "any_case" in found
            else Contractions.LOWER_CASE if "lower_case" in found
            else Contractions.NONE
        )  # fmt: skip
        return ScanRule(
            family,
            contractions,
            _digit_group(found),
            tail_has_slash="slash" in found,
            keeps_last_whitespace="to_the_end" in found and family != Family.SPACED,
            marks_are_letters="marks" in found or family == Family.STRICT,
        )
    return None


def _with_isolated_digits(rule: ScanRule, step: Split | Digits) -> ScanRule | None:
    if isinstance(step, Digits):
        # Its digits are not quite the pattern's, which would cut a run of them again.
        single = rule._replace(isolates_digits=True, digit_group=1, digits="numeric")
        return single if step.individual else None
    if (found := _parse(step, _DIGITS)) is None:
        return None
    return rule._replace(isolates_digits=True, digit_group=_digit_group(found))


def _isolated_ranges(step: Split) -> tuple[tuple[int, int], ...]:
    """Return the ranges of a plain class with no digit or whitespace in it, or else nothing."""
    if _parse(step, _RANGES) is None:
        return ()
    ranges = tuple((ord(a), ord(b) + 1) for a, b in re.findall("(?s)(.)-(.)", step.pattern.source))
    special = unicode.ranges("N") + unicode.ranges("whitespace")
    plain = all(a < b and (b <= start or end <= a) for a, b in ranges for start, end in special)
    return ranges if plain else ()


def _parse(step: Split, grammar: str, *, matches_all: bool = False) -> dict[str, str] | None:
    """Return the grammar's named parts that the pattern has, if each match becomes a word.

    Where a pattern matches all of any text, keeping only its matches comes to the same.
    """
    keeps_matches = step.behavior == "removed" and step.invert
    if step.pattern.dialect == "literal" or not (
        step.behavior == "isolated" or (keeps_matches and matches_all)
    ):
        return None
    found = re.fullmatch(grammar, step.pattern.source.replace("\r\n", r"\r\n"))
    if found is None:
        return None
    parts = {name: part for name, part in found.groupdict().items() if part}
    # To Oniguruma, `{1,3}+` repeats the group and `$` ends any line.
    means_other = step.pattern.dialect == "oniguruma" and parts.keys() & {"plus", "dollar"}
    return None if means_other else parts


def _digit_group(parts: dict[str, str]) -> int:
    return 0 if "any_number" in parts else int(parts.get("group", 1))


def of_runs(step: BertSplit | Whitespace | WhitespaceSplit) -> Tables:
    """Build the scanner's tables for a splitter that goes only by each character's class."""
    classes = CodeTable()
    if isinstance(step, BertSplit):
        classes.set(unicode.ranges("punctuation"), Class.OPENS | Class.CLOSES)
    if isinstance(step, Whitespace):
        classes.set(unicode.ranges("word"), Class.LETTER)
    classes.set(unicode.ranges("whitespace"), Class.BLANK)
    return _tables(ScanRule(Family.RUNS), classes)


def before_each(character: str) -> Tables:
    """Build the scanner's tables for starting a word at each `character`."""
    classes = CodeTable()
    classes[ord(character)] = Class.OPENS
    return _tables(ScanRule(Family.RUNS), classes)


@cache
def tables(rule: ScanRule) -> Tables:
    return _tables(rule, _classes(rule))


def _tables(rule: ScanRule, classes: CodeTable) -> Tables:
    return {
        "kind": b"scan",
        "family": rule.family,
        "contractions": rule.contractions,
        "digit_group": rule.digit_group,
        "isolates_digits": rule.isolates_digits,
        "tail_has_slash": rule.tail_has_slash,
        "keeps_last_whitespace": rule.keeps_last_whitespace,
        **classes.tables("classes"),
    }


def _classes(rule: ScanRule) -> CodeTable:
    classes = CodeTable(0 if rule.family == Family.STRICT else Class.PUNCTUATION)
    classes.set(unicode.ranges("P") + unicode.ranges("S"), Class.PUNCTUATION)
    classes.set(unicode.ranges("L"), Class.LETTER)
    if rule.marks_are_letters:
        classes.set(unicode.ranges("M"), Class.LETTER)
    if rule.family == Family.CASED:
        classes.set(unicode.ranges("M"), Class.LETTER | Class.PUNCTUATION)
        classes.add_bit(unicode.ranges("Lu") + unicode.ranges("Lt"), Class.UPPER)
        classes.add_bit(unicode.ranges("Ll"), Class.LOWER)
    classes.set(unicode.ranges(rule.digits), Class.DIGIT)
    classes.set(unicode.ranges("whitespace"), Class.BLANK)
    classes.set([(0x0A, 0x0B), (0x0D, 0x0E)], Class.NEWLINE)
    classes.add_bit(rule.isolated, Class.ISOLATED)
    return classes
