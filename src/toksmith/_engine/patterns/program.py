"""A pattern as a list of instructions, each of which names the next.

Its meaning is that of a backtracking search: `kernel/patterns/backtracker.cpp` runs it just so.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple, assert_never

from toksmith import spec
from toksmith._engine.patterns.parser import parse_pattern
from toksmith._engine.patterns.sets import ECHO, END, Ranges
from toksmith._engine.patterns.tree import (
    Anchor,
    Capture,
    Chain,
    Characters,
    Choice,
    Group,
    Node,
    Reference,
    Repeat,
    options_of,
)

_ANY = Characters(((0, END),))


class Op(IntEnum):  # as in kernel/patterns/backtracker.h
    DONE = 0
    """Succeed. It ends the pattern and each look-around."""
    RUN = 1
    """Take a character of each of `sets` in turn, and `least` or more. If `loops`, the last set
    repeats."""
    LAZY_RUN = 2
    """The same, taking as few as it can."""
    FORK = 3
    """Try `next`, and then `other`."""
    IF = 4
    """Go on only if `other` matches here."""
    UNLESS = 5
    ATOMIC = 6
    """Match `other` in its first way alone, which ends at a COMMIT."""
    COMMIT = 7
    BACK = 8
    """Move back by `other` characters."""
    RESUME = 9
    """Go on only where the search began."""
    SAVE = 10
    """Note this place in the slot `other`."""
    RECALL = 11
    """Take the text between the places in slot `other` and the one after it."""


class Instruction(NamedTuple):
    op: Op
    next: int = 0
    other: int = 0
    sets: tuple[int, ...] = ()
    least: int = 0
    loops: bool = False


class Program:
    """The instructions of a pattern. The first is its end, and `start` is where it begins."""

    def __init__(self, tree: Node) -> None:
        self.instructions = [Instruction(Op.DONE)]
        self.sets: dict[Ranges, int] = {}
        self.depth = 0
        """How deep its atomic groups are nested."""
        self.start = self._node(tree, 0, 0)

    def uses(self, op: Op) -> bool:
        return any(instruction.op == op for instruction in self.instructions)

    def looked_back_at(self, back: Instruction) -> tuple[int, ...]:
        """Return the sets that follow a BACK if they are all of its look-behind, or else none."""
        run = self.instructions[back.next]
        is_plain = run.next == 0 and len(run.sets) == run.least == back.other
        return run.sets if is_plain else ()

    def is_regular(self) -> bool:
        """Whether an automaton can hold the pattern."""
        backs = [each for each in self.instructions if each.op == Op.BACK]
        return not self.uses(Op.RECALL) and all(map(self.looked_back_at, backs))

    def _add(self, instruction: Instruction) -> int:
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def _node(self, node: Node, then: int, depth: int) -> int:
        """Add the instructions that match `node` and go on at `then`, and return their first."""
        match node:
            case Characters():
                return self._run([node], then)
            case Chain():
                for is_fixed, items in groupby(reversed([*_echoed(node.items)]), _is_fixed):
                    if is_fixed:
                        then = self._run([*items][::-1], then)
                    else:
                        for item in items:
                            then = self._node(item, then, depth)
                return then
            case Choice():
                return self._first_of([self._node(each, then, depth) for each in node.options])
            case Repeat():
                return self._repeat(node, then, depth)
            case Group():
                return self._group(node, then, depth)
            case Anchor(r"\G"):
                return self._add(Instruction(Op.RESUME, then))
            case Anchor(r"\A" | r"\z" as edge):
                return self._group(Group("<!" if edge == r"\A" else "!", _ANY), then, depth)
            case Anchor():
                return self._node(parse_pattern(spec.Pattern(node.source, "tiktoken")), then, depth)
            case Capture():
                end = self._add(Instruction(Op.SAVE, then, 2 * node.number + 1))
                body = self._node(node.body, end, depth)
                return self._add(Instruction(Op.SAVE, body, 2 * node.number))
            case Reference():
                return self._add(Instruction(Op.RECALL, then, 2 * node.group.number))
            case _:
                assert_never(node)

    def _set(self, node: Node) -> int:
        assert isinstance(node, Characters)
        return self.sets.setdefault(node.members, len(self.sets))

    def _run(self, items: Sequence[Node], then: int) -> int:
        sets: list[int] = []
        for item in items:
            sets += [self._set(item.body if isinstance(item, Repeat) else item)] * item.shortest
        return self._add(Instruction(Op.RUN, then, sets=tuple(sets), least=len(sets)))

    def _first_of(self, starts: list[int]) -> int:
        rest = starts.pop()
        for start in reversed(starts):
            rest = self._add(Instruction(Op.FORK, start, rest))
        return rest

    def _repeat(self, node: Repeat, then: int, depth: int) -> int:
        loops = node.most is None
        if isinstance(node.body, Characters):
            sets = (self._set(node.body),) * (node.least + 1 if node.most is None else node.most)
            op = Op.LAZY_RUN if node.lazy else Op.RUN
            return self._add(Instruction(op, then, 0, sets, node.least, loops))

        start = then
        for _ in range(1 if node.most is None else node.most - node.least):
            fork = self._add(Instruction(Op.FORK))
            again = self._node(node.body, fork if loops else start, depth)
            first, second = (then, again) if node.lazy else (again, then)
            self.instructions[start := fork] = Instruction(Op.FORK, first, second)
        for _ in range(node.least):
            start = self._node(node.body, start, depth)
        return start

    def _group(self, node: Group, then: int, depth: int) -> int:
        if node.kind == ">":
            self.depth = max(self.depth, depth + 1)
            body = self._node(node.body, self._add(Instruction(Op.COMMIT, then)), depth + 1)
            return self._add(Instruction(Op.ATOMIC, then, body))
        starts = []
        for option in options_of(node.body):
            start = self._node(option, 0, depth)
            if node.kind.startswith("<") and option.shortest:
                start = self._add(Instruction(Op.BACK, start, option.shortest))
            starts.append(start)
        op = Op.IF if node.kind.endswith("=") else Op.UNLESS
        return self._add(Instruction(op, then, self._first_of(starts)))


def _is_fixed(node: Node) -> bool:
    """Whether `node` is a fixed number of characters from one set."""
    single = node.body if isinstance(node, Repeat) and node.least == node.most else node
    return isinstance(single, Characters)


def _echoed(items: Sequence[Node]) -> Iterator[Node]:
    r"""Turn each reference to the character just before it, as in `(.)\1{7}`, into ECHO."""
    last: Reference | None = None
    for item in items:
        if item == last:
            yield Characters(ECHO)
        elif isinstance(item, Repeat) and item.body == last:
            yield Repeat(Characters(ECHO), item.least, item.most, item.lazy)
        else:
            yield item
            is_single = isinstance(item, Capture) and isinstance(item.body, Characters)
            last = Reference(item) if isinstance(item, Capture) and is_single else None
