"""What a pattern means, in no dialect."""

from math import inf, prod
from typing import TYPE_CHECKING, Literal, TypeAlias, assert_never

from msgspec import Struct

from toksmith._engine.patterns.sets import Ranges, union


class _Measured(Struct, frozen=True, dict=True, cache_hash=True):
    if TYPE_CHECKING:

        @property
        def shortest(self) -> int:
            """The length of the shortest match."""

        @property
        def longest(self) -> float:
            """The length of the longest match."""

        @property
        def size(self) -> int:
            """The number of characters and tests, with every repeat written out."""

    def _measure(self, shortest: int, longest: float, size: int) -> None:
        vars(self).update(shortest=shortest, longest=longest, size=size)


class Characters(_Measured, frozen=True):
    """Any one of the members."""

    members: Ranges

    def __post_init__(self) -> None:
        self._measure(1, 1, 1)


class Anchor(_Measured, frozen=True):
    """A test of the position, in the syntax that the dialects share."""

    source: str

    def __post_init__(self) -> None:
        self._measure(0, 0, 1)


class Group(_Measured, frozen=True):
    """A look-around or an atomic group. `kind` is what follows its "(?"."""

    kind: Literal["=", "!", "<=", "<!", ">"]
    body: "Node"

    def __post_init__(self) -> None:
        if self.kind == ">":
            self._measure(self.body.shortest, self.body.longest, self.body.size)
        else:
            self._measure(0, 0, self.body.size)


class Capture(_Measured, frozen=True):
    """A numbered group. Only a pattern that has a back-reference keeps them."""

    number: int
    body: "Node"

    def __post_init__(self) -> None:
        self._measure(self.body.shortest, self.body.longest, self.body.size)


class Reference(_Measured, frozen=True):
    """The text that a group matched last."""

    group: Capture

    def __post_init__(self) -> None:
        self._measure(self.group.shortest, self.group.longest, 1)


class Repeat(_Measured, frozen=True):
    body: "Node"
    least: int
    most: int | None
    lazy: bool = False

    def __post_init__(self) -> None:
        body = self.body
        longest = inf if self.most is None else self.most and self.most * body.longest
        rounds = self.most or self.least + 1
        self._measure(self.least * body.shortest, longest, rounds * body.size)


class Chain(_Measured, frozen=True):
    """The items, one after another."""

    items: tuple["Node", ...]

    def __post_init__(self) -> None:
        self._measure(
            sum(item.shortest for item in self.items),
            sum(item.longest for item in self.items),
            sum(item.size for item in self.items) or 1,
        )


class Choice(_Measured, frozen=True):
    """The first option that lets the whole pattern match."""

    options: tuple["Node", ...]

    def __post_init__(self) -> None:
        self._measure(
            min(option.shortest for option in self.options),
            max(option.longest for option in self.options),
            sum(option.size for option in self.options),
        )


Node: TypeAlias = Characters | Anchor | Group | Capture | Reference | Repeat | Chain | Choice


def chain(*nodes: Node) -> Node:
    """Make a Chain in its simplest form, so that equal meanings compare equal."""
    items = [item for node in nodes for item in (node.items if isinstance(node, Chain) else [node])]
    return items[0] if len(items) == 1 else Chain(tuple(items))


def choice(*nodes: Node) -> Node:
    """Make a Choice in its simplest form."""
    options = [option for node in nodes for option in options_of(node)]
    if len(options) == 1:
        return options[0]
    sets = [option.members for option in options if isinstance(option, Characters)]
    return Characters(union(sets)) if len(sets) == len(options) else Choice(tuple(options))


def options_of(node: Node) -> tuple[Node, ...]:
    return node.options if isinstance(node, Choice) else (node,)


def ways_to_fail(node: Node) -> float:
    """Bound the ways in which a search can try a pattern at one place before it gives up."""
    if isinstance(node, Choice):
        return sum(map(ways_to_fail, node.options))
    items = list(node.items if isinstance(node, Chain) else [node])
    while items and isinstance(last := items[-1], Repeat) and isinstance(last.body, Characters):
        items.pop()  # whatever it takes is kept, since nothing after it can fail
        if last.least:
            break
    return prod(map(_ways, items))


def _ways(node: Node) -> float:
    """Bound the ways in which a part of a pattern can match at one place."""
    match node:
        case Characters() | Anchor() | Reference():
            return 1.0
        case Group() | Capture():
            return _ways(node.body)
        case Chain():
            return prod(map(_ways, node.items))
        case Choice():
            return sum(map(_ways, node.options))
        case Repeat(body, least, most):
            return (
                inf if most is None else (most - least + 1) * prod([_ways(body)] * most, start=1.0)
            )
        case _:
            assert_never(node)


def classes_of(node: Node) -> list[Ranges]:
    """List the sets of characters that a pattern names, even in a look-around."""
    match node:
        case Characters():
            return [node.members]
        case Group() | Capture() | Repeat():
            return classes_of(node.body)
        case Chain(items=parts) | Choice(options=parts):
            return [members for part in parts for members in classes_of(part)]
        case Anchor() | Reference():
            return []
        case _:
            assert_never(node)
