"""Recognizes the split patterns that the kernel's scanner can run, and gives their parameters.

A pattern is known by what it means, not by its model or its spelling. `kernel/steps/scan_rule.h`
says what each parameter does.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple

from toksmith._engine import patterns, unicode
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith._engine.patterns import sets
from toksmith.spec import BertSplit, Digits, Pattern, Split, Splitter, Whitespace, WhitespaceSplit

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


class Class:
    """The bits of a character's class."""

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
    isolated: sets.Ranges = ()


_LONGEST_GROUP = 9
_CONTRACTIONS = {
    Contractions.NONE: "",
    Contractions.LOWER_CASE: "'s|'t|'re|'ve|'m|'ll|'d",
    Contractions.ANY_CASE: "(?i:'s|'t|'re|'ve|'m|'ll|'d)",
}
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_STRICT = ScanRule(Family.STRICT, marks_are_letters=True)


def source_of(rule: ScanRule) -> str:
    """Write the pattern that a rule equals, as models usually spell it, in either dialect."""
    contractions = _CONTRACTIONS[rule.contractions]
    digits = r"\p{N}" + {0: "+", 1: ""}.get(rule.digit_group, f"{{1,{rule.digit_group}}}")
    marks = r"\p{M}" if rule.marks_are_letters else ""
    symbols = rf" ?[^\s\p{{L}}{marks}\p{{N}}]+"
    tail = r"[\r\n/]*" if rule.tail_has_slash else r"[\r\n]*"
    lines = [r"\s++\z" if rule.keeps_last_whitespace else "", r"\s*[\r\n]+"]
    match rule.family:
        case Family.SPACED:
            options = [contractions, r" ?\p{L}+", f" ?{digits}", symbols]
        case Family.PREFIXED:
            letters = r"[\p{L}\p{M}]+" if marks else r"\p{L}+"
            options = [contractions, _PREFIX + letters, digits, symbols + tail, *lines]
        case Family.CASED:
            suffix = contractions and f"{contractions}?"
            words = [f"{_PREFIX}{_UPPER}{a}{_LOWER}{b}{suffix}" for a, b in ("*+", "+*")]
            options = [*words, digits, symbols + tail, *lines]
        case _:
            ascii_word = r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
            word = r"[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
            options = [ascii_word, word, r" ?[\p{P}\p{S}]+" + tail, *lines]
    return "|".join([*filter(None, options), r"\s+(?!\S)", r"\s+"])


def recognize(steps: Sequence[Splitter]) -> ScanRule | None:
    """Find the rule that cuts every text as the steps do, or None if the scanner has none."""
    *earlier, last = steps
    digits = _isolated_digits(earlier[0]) if earlier else None
    if not isinstance(last, Split) or last.pattern.dialect == "literal" or (earlier and not digits):
        return None
    rule = _usual_rules().get(last.pattern.source.replace("\r\n", r"\r\n"))
    if not rule or last.behavior != "isolated":
        rule = _by_meaning(patterns.cutter_for(last), after_digits=bool(earlier))
    if not rule or not digits:
        return None if rule == _STRICT else rule
    rule = rule._replace(isolates_digits=True, digits=digits[0], digit_group=digits[1])
    match rule.family, earlier:
        case Family.SPACED | Family.STRICT, [_]:
            return rule
        case Family.STRICT, [_, script] if isolated := _isolated_ranges(script):
            return rule._replace(isolated=isolated)
    return None


@cache
def _usual_rules() -> dict[str, ScanRule]:
    """List the commonest rules by their sources, which spares most loads a proof."""
    rules = [ScanRule(Family.SPACED, Contractions.LOWER_CASE), _STRICT]
    for group, flag in product((1, 3), (False, True)):
        contractions = Contractions.ANY_CASE if flag else Contractions.NONE
        rules += [
            ScanRule(Family.PREFIXED, Contractions.ANY_CASE, group, marks_are_letters=flag),
            ScanRule(Family.CASED, contractions, group, tail_has_slash=True),
        ]
    return {source_of(rule): rule for rule in rules}


def _by_meaning(cutter: "patterns.Cutter", *, after_digits: bool) -> ScanRule | None:
    """Guess a rule from the words of a few texts, and then prove that it agrees on all."""

    def is_word(text: str) -> bool:
        return cutter.starts(text) == []

    def contractions(text: str, starts: list[int]) -> Contractions:
        has_lower, has_upper = (cutter.starts(each) == starts for each in (text, text.upper()))
        return Contractions(has_lower + (has_lower and has_upper))

    group = (cutter.starts("1" * (_LONGEST_GROUP + 1)) or [0])[0]
    slash, last = is_word("!\n/"), is_word("\n ")
    if is_word(" 1"):
        rule = ScanRule(Family.SPACED, contractions("'sa", [2]))
    elif after_digits:
        rule = _STRICT
    elif is_word("aB"):
        rule = ScanRule(Family.PREFIXED, contractions("'sa", [2]), group, False, slash, last)
        rule = rule._replace(marks_are_letters=is_word("a\u0301"))
    else:
        suffix = Contractions.ANY_CASE if is_word("a's") else Contractions.NONE
        rule = ScanRule(Family.CASED, suffix, group, tail_has_slash=slash)
    usual = patterns.cutter_for(Split(Pattern(source_of(rule), "tiktoken")))
    return rule if cutter.is_same_as(usual) else None


def _isolated_run(step: Splitter) -> tuple[sets.Ranges, int] | None:
    """If a step isolates runs of one class, return that and their greatest length, or 0."""
    if not isinstance(step, Split) or step.behavior != "isolated":
        return None
    tree = patterns.parse_pattern(step.pattern)
    match tree.body if isinstance(tree, patterns.Group) and tree.kind == ">" else tree:
        case patterns.Characters(members):
            return members, 1
        case patterns.Repeat(patterns.Characters(members), 1, most, False):
            return members, most or 0
    return None


def _isolated_digits(step: Splitter) -> tuple[str, int] | None:
    """If a step isolates digits, return the name of their class and the size of their groups."""
    if isinstance(step, Digits):
        # Its digits are not quite the pattern's, which would cut a run of them again.
        return ("numeric", 1) if step.individual else None
    run = _isolated_run(step)
    return (
        ("N", run[1]) if run and run[0] == sets.pinned("N") and run[1] <= _LONGEST_GROUP else None
    )


def _isolated_ranges(step: Splitter) -> sets.Ranges:
    """Return the class whose whole runs a step isolates, as DeepSeek's for Han and kana.

    It may have no ASCII, digit or whitespace in it.
    """
    members, most = _isolated_run(step) or ((), 0)
    special = sets.union([((0, 0x80),), sets.pinned("N"), sets.pinned("whitespace")])
    return () if most or sets.intersection([members, special]) else members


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
