"""Turns a program into two tables, which find all its matches in two passes over a text.

A backtracking search is slow because at each choice it doesn't know which way will succeed. That
depends only on the text that lies ahead. So a first automaton reads the text backwards, and its
state at each character says which instructions could take that character and go on to a match. A
second one then reads those states forwards, and follows the one way that the search would have
ended up with. Each takes one look-up for each character, however far a pattern looks ahead. Such a
pair is Schützenberger's bimachine.

The first automaton's states are called rows here, since the tables have a row for each.

Take `a+b|a`. In "aab", the backward pass notes at each "a" that `a+` can take it and succeed, so
the forward pass stays in one match. In "aac" it notes that only the lone `a` can, so each "a"
starts a match. Neither pass ever tries a way that fails.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from enum import IntEnum
from graphlib import TopologicalSorter
from typing import Generic, NamedTuple, TypeAlias, TypeVar, assert_never

from toksmith._engine.patterns.alphabet import Alphabet
from toksmith._engine.patterns.program import Instruction, Op, Program
from toksmith._support import MOST_AUTOMATON_STEPS, MOST_STATES, cached_property

_Key = TypeVar("_Key", bound=Hashable)

_Place: TypeAlias = tuple[int, int]
"""An instruction, and how many characters it has taken."""

_RESUMING = 1
"""A context is what lies behind a place. This bit of it says that the search began there. Each of
the others says that the text so far ends as a look-behind begins, up to one of its characters."""


class Event(IntEnum):  # as in kernel/patterns/characters.h
    """What a pattern makes of a character."""

    GAP = 0
    EMPTY = 1
    """It is in no match, and an empty one comes before it."""
    INSIDE = 2
    START = 3

    @property
    def is_matched(self) -> bool:
        return self >= Event.INSIDE


class Automaton(NamedTuple):
    """A text's end is row 0, and its start is state 0."""

    backward: list[list[int]]
    """By the next character's row and this one's symbol: this one's row."""
    forward: list[dict[int, int]]
    """By this character's row and the last one's state: this one's state. It has only those
    entries that some text can reach."""
    events: list[Event]
    """By state."""
    cost: int
    """The steps that it took to build."""


class TooLargeError(Exception):
    """The automaton would pass the limit that the message names."""


def build(program: Program, alphabet: Alphabet) -> Automaton:
    return _Builder(program, alphabet).build()


class _Numbers(Generic[_Key]):
    """Numbers things in the order in which they are met."""

    def __init__(self, first: _Key) -> None:
        self.keys = [first]
        self._numbers = {first: 0}

    def number(self, key: _Key) -> int:
        """Return a key's number. A new key joins `keys`, so a loop over those reaches it too."""
        number = self._numbers.setdefault(key, len(self.keys))
        if number == len(self.keys):
            if number == MOST_STATES:
                raise TooLargeError(f"more than {MOST_STATES:,} states")
            self.keys.append(key)
        return number


class _Outlook(NamedTuple):
    """What the text from a character on holds for a program, in one context.

    An outcome is 0 for failure, and 1 for success. Inside atomic groups it is a row of ones: the
    first says that the innermost group's end is reached, and each further one that the way so
    chosen also reaches the end of the next group out.
    """

    taking: int
    """The outcome of taking the character, in a field for each place in each run."""
    outcomes: list[int]
    """The outcome of starting each instruction here."""


class _Masks(NamedTuple):
    """The bits whose sets of characters hold one symbol."""

    behind: int
    """Those of a context."""
    moving: int
    """The fields of the places from which a run takes the symbol and moves on."""
    staying: int
    """The fields of the places at which a run takes it and loops."""


class _Builder:
    """Builds the backward table, then the forward one, and then merges the rows that are alike.

    The outcomes at all places in all runs are packed into one integer, in a field of `width` bits
    for each. A shift then moves every run past a character at once.
    """

    def __init__(self, program: Program, alphabet: Alphabet) -> None:
        self.program = program
        self.instructions = program.instructions
        self.alphabet = alphabet
        self.cost = 0
        self.width = program.depth + 1
        self.full_field = (1 << self.width) - 1
        self.resuming = _RESUMING if program.uses(Op.RESUME) else 0

        # Give each look-behind its bits of a context, and each other run its fields.
        self.bits: dict[int, int] = {}  # the first of them, by the index of its run
        bit = 1
        for each in self.instructions:
            if each.op == Op.BACK:
                self.bits[each.next] = bit
                bit += each.other
        self.fields: dict[int, int] = {}  # the offset of the first, by the index of the run
        self.stops: dict[int, int] = {}  # a 1 in each field at which the run may stop
        offset = 0
        for index, each in enumerate(self.instructions):
            if each.op in (Op.RUN, Op.LAZY_RUN) and index not in self.bits:
                counts = range(each.least, len(each.sets) + (not each.loops))
                self.fields[index] = offset
                self.stops[index] = sum(1 << count * self.width for count in counts) << offset
                offset += counts.stop * self.width
        self.cost_of_outlook = len(self.instructions) * (1 + offset // 10_000)

    def build(self) -> Automaton:
        backward, outlooks, behinds = self._backward()
        forward, events = self._forward(backward, outlooks, behinds)
        backward, forward = self._merged(backward, forward)
        return Automaton(backward, forward, events, self.cost)

    def _spend(self, steps: int) -> None:
        self.cost += steps
        if self.cost > MOST_AUTOMATON_STEPS:
            raise TooLargeError(f"more than {MOST_AUTOMATON_STEPS:,} steps to build")

    # Contexts

    @cached_property
    def _first_bits(self) -> int:
        return sum(1 << bit for bit in self.bits.values())

    def _context_after(self, context: int, behind: int) -> int:
        """Move a context past a character. `behind` has the bits whose sets hold that."""
        return (context << 1 | self._first_bits) & behind

    def _contexts(self, behinds: set[int]) -> list[int]:
        """List every context that some text can lead to."""
        contexts = _Numbers(self.resuming)
        for context in contexts.keys:
            self._spend(len(behinds))
            for behind in behinds:
                after = self._context_after(context, behind)
                contexts.number(after)
                contexts.number(after | self.resuming)
        return contexts.keys

    # Backwards

    def _masks(self) -> Iterator[_Masks]:
        """Yield each symbol's masks."""
        behind, moving, staying = ([0] * len(self.program.sets) for _ in range(3))
        for index, first in self.bits.items():
            for bit, members in enumerate(self.instructions[index].sets, first):
                behind[members] |= 1 << bit
        for index, offset in self.fields.items():
            run = self.instructions[index]
            for count, members in enumerate(run.sets):
                masks = staying if run.loops and count == run.least else moving
                masks[members] |= self.full_field << (offset + count * self.width)
        for held in self.alphabet.sets_by_symbol:
            yield _Masks(*(sum(masks[i] for i in held) for masks in (behind, moving, staying)))

    def _backward(self) -> tuple[list[list[int]], list[dict[int, _Outlook]], list[int]]:
        """Find every row, starting from a text's end. Return the table, and for each row its
        outlook in each context and the bits of a context that its character keeps.

        A row is known by those bits, and by the outcomes of taking its character in each context.
        """
        masks = list(self._masks())
        contexts = self._contexts({behind for behind, _, _ in masks})
        afters = {
            behind: [self._context_after(context, behind) for context in contexts]
            for behind, _, _ in masks
        }
        rows = _Numbers((0, (0,) * len(contexts)))
        table: list[list[int]] = []
        outlooks = []
        for _, takings in rows.keys:
            self._spend(len(contexts) * (self.cost_of_outlook + len(masks)))
            here = {c: self._outlook(t, c) for c, t in zip(contexts, takings, strict=True)}
            live = {context: self._live(outlook) for context, outlook in here.items()}
            outlooks.append(here)
            table.append([])
            for behind, moving, staying in masks:
                takings = tuple(
                    ((live[after] >> self.width) & moving) | (live[after] & staying)
                    for after in afters[behind]
                )
                table[-1].append(rows.number((behind, takings)))
        return table, outlooks, [behind for behind, _ in rows.keys]

    @cached_property
    def _order(self) -> list[tuple[int, Instruction]]:
        """List the instructions, each after those that it can reach without taking a character."""
        needs: dict[int, list[int]] = {}
        for index, each in enumerate(self.instructions):
            stays = each.op not in (Op.DONE, Op.ATOMIC, Op.BACK) and each.least == 0
            needs[index] = [each.next] if stays else []
            if each.op in (Op.FORK, Op.IF, Op.UNLESS, Op.ATOMIC):
                needs[index].append(each.other)
        order = TopologicalSorter(needs).static_order()
        return [(index, self.instructions[index]) for index in order if index not in self.bits]

    def _outlook(self, taking: int, context: int) -> _Outlook:
        """Work out the outcome of starting each instruction, from those of taking the character."""
        outcomes, field = [0] * len(self.instructions), self.full_field
        for index, (op, then, other, _, least, _) in self._order:
            rest = outcomes[then]
            match op:
                case Op.RUN:
                    outcome = ((taking >> self.fields[index]) & field) or (0 if least else rest)
                case Op.FORK:
                    outcome = rest or outcomes[other]
                case Op.LAZY_RUN:
                    outcome = (0 if least else rest) or ((taking >> self.fields[index]) & field)
                case Op.DONE:
                    outcome = 1
                case Op.IF | Op.UNLESS:
                    outcome = rest if bool(outcomes[other]) == (op == Op.IF) else 0
                case Op.ATOMIC:
                    outcome = outcomes[other] >> 1
                case Op.COMMIT:
                    outcome = rest << 1 | 1
                case Op.BACK:
                    outcome = (context >> (self.bits[then] + other - 1)) & 1
                case Op.RESUME:
                    outcome = rest if context & _RESUMING else 0
                case Op.SAVE | Op.RECALL:  # a regular program recalls nothing
                    outcome = rest
                case _:
                    assert_never(op)
            outcomes[index] = outcome
        return _Outlook(taking, outcomes)

    def _live(self, outlook: _Outlook) -> int:
        """Return the outcome at each place in each run, which may take the character or stop."""
        live = outlook.taking
        for index, stops in self.stops.items():
            run = self.instructions[index]
            if rest := outlook.outcomes[run.next]:
                if run.op == Op.LAZY_RUN:
                    live &= ~(stops * self.full_field)
                live |= (stops & ~live) * rest
        return live

    # Forwards

    def _forward(
        self, backward: list[list[int]], outlooks: list[dict[int, _Outlook]], behinds: list[int]
    ) -> tuple[list[dict[int, int]], list[Event]]:
        """Find every state, starting from a text's start. Return the table, and each state's event.

        A state is tried only with the rows that can follow one that leads to it.
        """
        followers = [0] * len(backward)  # sets of rows are masks
        for row, lefts in enumerate(backward):
            for left in lefts:
                followers[left] |= 1 << row
        states = _Numbers[tuple[int, _Place | None, Event]]((self.resuming, None, Event.GAP))
        table: list[dict[int, int]] = [{} for _ in backward]
        reached = defaultdict(int, {0: (1 << len(backward)) - 1})
        pending = reached.copy()
        while pending:
            state = next(iter(pending))
            rows = pending.pop(state)
            context, place, _ = states.keys[state]
            self._spend(rows.bit_count())
            nexts: dict[int, int] = defaultdict(int)
            for row in _members(rows):
                after = self._context_after(context, behinds[row])
                step = self._step(outlooks[row], context, place)
                table[row][state] = new = states.number((after, *step))
                nexts[new] |= followers[row]
            for new, rows in nexts.items():
                if rows := rows & ~reached[new]:
                    reached[new] |= rows
                    pending[new] |= rows
        self._spend(len(table) * len(states.keys) // 4)
        return table, [event for _, _, event in states.keys]

    def _step(
        self, outlooks: dict[int, _Outlook], context: int, place: _Place | None
    ) -> tuple[_Place | None, Event]:
        """Take one character, from `place` in a match or from None outside any."""
        if place:
            if after := self._follow(outlooks[context], *place):
                return after, Event.INSIDE
            context |= self.resuming
        if not outlooks[context].outcomes[self.program.start]:
            return None, Event.GAP
        if after := self._follow(outlooks[context], self.program.start, 0):
            return after, Event.START
        return None, Event.GAP if place else Event.EMPTY  # none may be empty where another ends

    def _follow(self, outlook: _Outlook, index: int, count: int) -> _Place | None:
        """Go the way that succeeds until it takes the character. Return None if it ends first."""
        while index:
            op, then, other, sets, least, loops = self.instructions[index]
            can_take = sets and (outlook.taking >> (self.fields[index] + count * self.width)) & 1
            if can_take and (op == Op.RUN or count < least or not outlook.outcomes[then]):
                if count + 1 < len(sets):
                    return index, count + 1
                return (index, count) if loops else (then, 0)
            turns = op == Op.ATOMIC or (op == Op.FORK and not outlook.outcomes[then])
            index, count = other if turns else then, 0
            self.cost += 1
        return None

    def _merged(
        self, backward: list[list[int]], forward: list[dict[int, int]]
    ) -> tuple[list[list[int]], list[dict[int, int]]]:
        """Merge the rows that no text before them can tell apart, by Moore's method."""

        def numbered(keys: list[Hashable]) -> list[int]:
            numbers = _Numbers(keys[0])
            return [numbers.number(key) for key in keys]

        groups, coarser = numbered([frozenset(row.items()) for row in forward]), None
        while groups != coarser:
            self._spend(len(backward) * (1 + len(backward[0]) // 8))
            coarser = groups
            lefts = (map(groups.__getitem__, row) for row in backward)
            groups = numbered([(group, *each) for group, each in zip(groups, lefts, strict=True)])
        kept = {group: row for row, group in enumerate(groups)}.values()
        merged = [[groups[left] for left in backward[row]] for row in kept]
        return merged, [forward[row] for row in kept]


def _members(mask: int) -> Iterator[int]:
    return (index for index, digit in enumerate(reversed(bin(mask))) if digit == "1")
