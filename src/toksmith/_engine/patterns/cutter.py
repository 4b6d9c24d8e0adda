"""A pattern that cuts a text into words, and what its automaton proves about those words."""

from collections import defaultdict
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise, product

from toksmith import spec
from toksmith._engine.patterns import automaton, sets
from toksmith._engine.patterns.alphabet import Alphabet, joint
from toksmith._engine.patterns.automaton import Automaton, Event
from toksmith._engine.patterns.cursor import named
from toksmith._engine.patterns.parser import parse_pattern
from toksmith._engine.patterns.program import Program
from toksmith._engine.patterns.tree import Characters, Node, ways_to_fail
from toksmith._support import (
    MOST_AUTOMATON_STEPS,
    MOST_KINDS,
    MOST_WAYS,
    STEPS_PER_CHARACTER,
    cached_property,
)
from toksmith.errors import UnsupportedError

_SHORT_PROGRAM = STEPS_PER_CHARACTER // 2
"""A search may try each instruction at each character, and must have steps left over."""

_MOST_COMPARED = 500
"""No scanner's pattern has as many rows or states, and comparing takes their product's time."""


class Verdict(IntEnum):  # as in kernel/steps/cutter.h
    """What a cutter says of the place between two characters, whatever surrounds them."""

    UNSAFE = 0
    NEUTRAL = 1
    """The two sides can be cut apart, as whole texts, but one word may span the place."""
    SAFE = 2
    """The same, and none does."""


class Matcher:
    """Finds a pattern's matches: by an automaton if one can hold it, or else by its program."""

    def __init__(self, tree: Node) -> None:
        self.program = Program(tree)
        self.alphabet = Alphabet(list(self.program.sets))
        if len(self.alphabet) > MOST_KINDS:
            raise automaton.TooLargeError(f"more than {MOST_KINDS} kinds of character")
        self.automaton: Automaton | None = None
        self.cost = 0
        """The steps that were spent on building an automaton."""
        if not self.program.is_regular():
            return
        try:
            self.automaton = automaton.build(self.program, self.alphabet)
            self.cost = self.automaton.cost
        except automaton.TooLargeError:
            # Long counted repeats, as in a pattern for URLs, make large tables but short searches.
            if ways_to_fail(tree) > MOST_WAYS or len(self.program.instructions) > _SHORT_PROGRAM:
                raise
            self.cost = MOST_AUTOMATON_STEPS


@lru_cache(maxsize=16)  # checking, recognizing and compiling each ask
def matcher_for(pattern: spec.Pattern) -> Matcher:
    """Compile a pattern.

    Raises FormatError if the source is malformed, and UnsupportedError if it is past a limit or
    uses a construct that might match otherwise in its own library.
    """
    try:
        return Matcher(parse_pattern(pattern))
    except automaton.TooLargeError as excess:
        raise UnsupportedError(
            f"{named(pattern)} has an automaton that needs {excess}, the limit. Simplify the "
            "pattern, or make its counted repeats smaller."
        ) from None


@lru_cache(maxsize=16)
def cutter_for(step: spec.Split | spec.Digits | spec.Punctuation) -> "Cutter":
    if isinstance(step, spec.Split):
        return Cutter(matcher_for(step.pattern), step.behavior, step.invert)
    if isinstance(step, spec.Punctuation):
        return Cutter(Matcher(Characters(sets.pinned("punctuation"))), step.behavior)
    digits = Matcher(Characters(sets.pinned("numeric")))
    return Cutter(digits, "isolated" if step.individual else "contiguous")


class Cutter:
    """A text is a sequence of matches, and of gaps between them. The behavior makes those words."""

    def __init__(self, matcher: Matcher, behavior: spec.Behavior, invert: bool = False) -> None:
        self.matcher = matcher
        self._behavior, self._invert = behavior, invert
        self._holds: dict[tuple[int, ...], bool] = {}

    def drops(self, event: Event) -> bool:
        """Whether a character is left out of every word."""
        return self._behavior == "removed" and event.is_matched != self._invert

    def cuts(self, before: Event, event: Event) -> bool:
        """Whether two neighbouring characters are kept out of one word."""
        if event == Event.EMPTY or self.drops(before) or self.drops(event):
            return True
        if event == Event.INSIDE or not (before.is_matched or event.is_matched):
            return False
        left, right = before.is_matched != self._invert, event.is_matched != self._invert
        joins = {
            "merged_with_previous": right and not left,
            "merged_with_next": left and not right,
            "contiguous": left == right,
        }
        return not joins.get(self._behavior)

    def starts(self, text: str) -> list[int] | None:
        """List where a text's later words start, or return None if there is no automaton."""
        if not (tables := self.matcher.automaton):
            return None
        rows, states = [0], [0]
        for symbol in reversed(self.matcher.alphabet.spell(text)):
            rows.append(tables.backward[rows[-1]][symbol])
        for row in reversed(rows[1:]):
            states.append(tables.forward[row][states[-1]])
        pairs = pairwise(tables.events[state] for state in states[1:])
        return [at for at, pair in enumerate(pairs, 1) if self.cuts(*pair)]

    def may_hold(self, text: str) -> bool:
        """Whether any word of any text could have `text` in it. Without an automaton, any could."""
        if not (tables := self.matcher.automaton) or self.matcher.alphabet.has_echo or not text:
            return True
        symbols = self.matcher.alphabet.spell(text)
        if symbols not in self._holds:
            self._holds[symbols] = self._may_hold(tables, symbols)
        return self._holds[symbols]

    def _may_hold(self, tables: Automaton, symbols: tuple[int, ...]) -> bool:
        """Run both passes over the symbols from every start, and see if any run makes no cut."""
        rows = [set(range(len(tables.backward)))]  # those that each character can have, backwards
        for symbol in reversed(symbols):
            rows.append({tables.backward[right][symbol] for right in rows[-1]})
        ways = {  # each is a row and a state that the latest character can have
            (row, state)
            for row in rows.pop()
            for state in tables.forward[row].values()
            if not self.drops(tables.events[state])
        }
        for symbol, rights in zip(symbols, reversed(rows[1:]), strict=False):
            ways = {
                (right, after)
                for (row, state), right in product(ways, rights)
                if tables.backward[right][symbol] == row
                for after in [tables.forward[right][state]]
                if not self.cuts(tables.events[state], tables.events[after])
            }
        return bool(ways)

    @cached_property
    def verdicts(self) -> list[list[Verdict]]:
        """Judge the place between each two kinds of character.

        The left side can be cut alone if its last character gets the row that it would at a text's
        end. The right side can if its first gets the state that it would at a text's start.
        """
        kinds = self.matcher.alphabet.kind_count
        if not (tables := self.matcher.automaton):
            return [[Verdict.UNSAFE] * kinds] * kinds
        backward, forward, events = tables.backward, tables.forward, tables.events
        cutting = {pair for pair in product(Event, Event) if self.cuts(*pair)}

        @cache
        def judge(left: int, right: int) -> Verdict:
            """Judge the place between two rows, whatever state the left one has."""
            verdict, first = Verdict.SAFE, forward[right][0]
            for state in forward[left].values():
                if forward[right][state] != first or events[forward[0][state]] == Event.EMPTY:
                    return Verdict.UNSAFE
                if (events[state], events[first]) not in cutting:
                    verdict = Verdict.NEUTRAL
            return verdict

        def between(symbol: int, rights: set[int]) -> Verdict:
            """Judge the place between a symbol and a character that has any of these rows."""
            last = backward[0][symbol]
            if any(backward[right][symbol] != last for right in rights):
                return Verdict.UNSAFE
            return min(judge(last, right) for right in rights)

        rows_of = [{row[kind] for row in backward} for kind in range(kinds)]
        symbols = range(len(self.matcher.alphabet))
        return [
            [
                Verdict.UNSAFE  # the two could be the same character
                if left == right and self.matcher.alphabet.has_echo
                else min(between(symbol, rows_of[right]) for symbol in symbols[left::kinds])
                for right in range(kinds)
            ]
            for left in range(kinds)
        ]

    def is_same_as(self, other: "Cutter") -> bool:
        """Whether it is certain that the two make the same words of every text."""
        ours, theirs = self.matcher.automaton, other.matcher.automaton
        if not ours or not theirs or max(len(ours.backward), len(ours.events)) > _MOST_COMPARED:
            return False
        alphabets = self.matcher.alphabet, other.matcher.alphabet
        both = joint(alphabets)
        symbols = set(zip(*(each.symbols_of(both) for each in alphabets), strict=True))

        # Find the pairs of rows that one character can have, and the pairs that can follow each.
        followers: dict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
        pairs = [(0, 0)]
        for right in pairs:
            for a, b in symbols:
                left = ours.backward[right[0]][a], theirs.backward[right[1]][b]
                if left not in followers:
                    pairs.append(left)
                followers[left].add(right)

        # Run both forward passes side by side over all texts, and compare what they drop and cut.
        ways = [(rows, ours.forward[rows[0]][0], theirs.forward[rows[1]][0]) for rows in followers]
        seen = set(ways)
        for rows, a, b in ways:
            if self.drops(ours.events[a]) != other.drops(theirs.events[b]):
                return False
            for right in followers[rows] & followers.keys():
                way = right, ours.forward[right[0]][a], theirs.forward[right[1]][b]
                our_cut = self.cuts(ours.events[a], ours.events[way[1]])
                if our_cut != other.cuts(theirs.events[b], theirs.events[way[2]]):
                    return False
                if way not in seen:
                    seen.add(way)
                    ways.append(way)
        return True
