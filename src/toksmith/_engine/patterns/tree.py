"""What a pattern means, in no dialect."""

from dataclasses import dataclass, field
from math import inf

from toksmith._engine.patterns.sets import Ranges, union


@dataclass(frozen=True)
class Node:
    shortest: int = field(init=False, compare=False)
    longest: float = field(init=False, compare=False)
    """Bounds on the length of a match."""
    size: int = field(init=False, compare=False)
    """The number of ranges that `regex` stores, which unrolls a repeat's required rounds."""

    def _measure(self, shortest: int, longest: float, size: int) -> None:
        vars(self).update(shortest=shortest, longest=longest, size=size)


@dataclass(frozen=True)
class Characters(Node):
    """Any one of the members."""

    members: Ranges

    def __post_init__(self) -> None:
        self._measure(1, 1, len(self.members) or 1)


@dataclass(frozen=True)
class Anchor(Node):
    """A test of the position, in `regex`'s syntax."""

    source: str

    def __post_init__(self) -> None:
        self._measure(0, 0, 1)


@dataclass(frozen=True)
class Group(Node):
    """A look-around or an atomic group; `kind` is what follows its "(?"."""

    kind: str
    body: Node

    def __post_init__(self) -> None:
        if self.kind == ">":
            self._measure(self.body.shortest, self.body.longest, self.body.size)
        else:
            self._measure(0, 0, self.body.size)


@dataclass(frozen=True)
class Repeat(Node):
    body: Node
    least: int
    most: int | None
    lazy: bool = False

    def __post_init__(self) -> None:
        body = self.body
        longest = inf if self.most is None else self.most and self.most * body.longest
        self._measure(self.least * body.shortest, longest, (self.least + 1) * body.size)


@dataclass(frozen=True)
class Chain(Node):
    """The items, one after another."""

    items: tuple[Node, ...]

    def __post_init__(self) -> None:
        self._measure(
            sum(item.shortest for item in self.items),
            sum(item.longest for item in self.items),
            sum(item.size for item in self.items) or 1,
        )


@dataclass(frozen=True)
class Choice(Node):
    """The first option that lets the whole pattern match."""

    options: tuple[Node, ...]

    def __post_init__(self) -> None:
        self._measure(
            min(option.shortest for option in self.options),
            max(option.longest for option in self.options),
            sum(option.size for option in self.options),
        )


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


def characters_of(node: Node) -> Ranges:
    """Collect every character that a pattern names, even in a look-around."""
    match node:
        case Characters(members=members):
            return members
        case Group(body=body) | Repeat(body=body):
            return characters_of(body)
        case Chain(items=parts) | Choice(options=parts):
            return union(map(characters_of, parts))
    return ()
