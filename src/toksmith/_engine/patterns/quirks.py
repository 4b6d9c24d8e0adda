"""Shapes of pattern for which a reference departs from plain backtracking.

Each function names the construct to refuse, or returns None.
"""

from functools import cache
from math import inf

from toksmith._engine import unicode
from toksmith._engine.patterns.sets import Ranges, intersection
from toksmith._engine.patterns.tree import Chain, Characters, Node, Repeat, options_of


def in_repeat(repeat: Repeat) -> str | None:
    body = repeat.body
    # Every engine has its own rule for leaving a loop whose round matched nothing.
    if body.longest == 0 or (body.shortest == 0 and repeat.most != 1):
        return "a repeat of something that can match nothing"
    # Both references fuse nested repeats, which can change what a lazy one prefers.
    if isinstance(body, Repeat) and (body.lazy or repeat.lazy):
        return "a repeat of a repeat, one of them lazy"
    return None


def in_look_behind(body: Node) -> str | None:
    if any(option.shortest != option.longest for option in options_of(body)):
        return "a look-behind of variable length"
    return None


def in_tiktoken_choice(node: Node) -> str | None:
    """Rust's engine may turn `a+a|a+b` into `a+(?:a|b)`, which prefers another match in "aab".

    That is harmless if the shared start can match in only one way.
    """
    options = options_of(node)
    chains = [option.items for option in options if isinstance(option, Chain)]
    if len(chains) < max(2, len(options)):
        return None
    for index, (item, *others) in enumerate(zip(*chains, strict=False)):
        if any(other != item for other in others):
            break
        if item.shortest != item.longest and not all(
            _stops(item, items[index + 1 :]) for items in chains
        ):
            return "alternatives that all start with the same ambiguous repeat or choice"
    return None


def _stops(run: Node, rest: tuple[Node, ...]) -> bool:
    """Whether `run` repeats a class that `rest` plainly can't start with."""
    if not isinstance(run, Repeat) or not rest:
        return False
    start = rest[0].body if isinstance(rest[0], Repeat) and rest[0].least else rest[0]
    return (
        isinstance(run.body, Characters)
        and isinstance(start, Characters)
        and not intersection([run.body.members, start.members])
    )


def in_tiktoken_chain(node: Node) -> str | None:
    """fancy-regex turns `a+b?a+` into `a+(?:ba+)?`, which also matches a lone "a".

    That is harmless if the last repeat is a class's `*`, and the middle one isn't lazy.
    """
    items = node.items if isinstance(node, Chain) else ()
    for left, middle, right in zip(items, items[1:], items[2:], strict=False):
        if isinstance(middle, Repeat) and middle.least == 0 and _run_alike(left, right):
            repeated = _repeated(right)
            if (
                middle.lazy
                or not isinstance(repeated, Characters)
                or right != Repeat(repeated, 0, None)
            ):
                return "the same repeat on both sides of something optional"
    return None


def in_tiktoken_repeat(repeat: Repeat) -> str | None:
    """fancy-regex turns `(?:a+(?:ba+)?)+` into `a+(?:ba+)*`, which also matches "ababa"."""
    body = _repeated(repeat)
    if repeat.most is not None or not isinstance(body, Chain):
        return None
    first, last = body.items[0], body.items[-1]
    end = _repeated(last)
    if _run_alike(first, last) or (isinstance(end, Chain) and _run_alike(first, end.items[-1])):
        return "a repeated group that starts and ends with the same repeat"
    return None


def _run_alike(*nodes: Node) -> bool:
    """Whether all are unbounded repeats of one thing."""
    unbounded = all(isinstance(node, Repeat) and node.longest == inf for node in nodes)
    return unbounded and len(set(map(_repeated, nodes))) == 1


def _repeated(node: Node) -> Node:
    return _repeated(node.body) if isinstance(node, Repeat) else node


def in_oniguruma_negation(members: Ranges, source: str, *, outermost: bool) -> str | None:
    """Oniguruma keeps ASCII apart from the rest, and nested negations can get the rest wrong.

    `members` and `source` are what follows a "[^".
    """
    if not outermost and members and members[0][0] == 0 and members[0][1] > 0x80:
        return "a nested negated class that leaves out all of ASCII and more"
    if "[^" in source and all(end <= 0x80 for _, end in members):
        return "a doubly negated class that leaves out only ASCII"
    return None


def in_oniguruma_letters(letters: str) -> str | None:
    """Ignoring case, Oniguruma equates "ß" with "ss", but only in some contexts.

    `letters` are the latest case-insensitive characters; only their end is new.
    """
    for ending in (letters[-1:], letters[-2:], letters[-3:]):
        if _without_case(ending) in _expanding():
            return f"a case-insensitive {ending!r}, which equals a string of another length"
    return None


def _without_case(letters: str) -> tuple[int, ...]:
    variants = unicode.cases().variants
    return tuple(variants.get(code_point, [code_point])[0] for code_point in map(ord, letters))


@cache
def _expanding() -> set[tuple[int, ...]]:
    return {
        _without_case("".join(map(chr, side)))
        for whole, parts in unicode.cases().expansions.items()
        for side in ([whole], parts)
    }
