"""Bits of text that the steps in which two Specs differ take notice of."""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from random import Random

import msgspec

from toksmith._engine import (
    Chain,
    Characters,
    Choice,
    Group,
    Node,
    Repeat,
    options_of,
    parse_pattern,
)
from toksmith.spec import Pattern, Spec

_MOST_FRAGMENTS = 300
_LONGEST_RUN = 10_000


def fragments(a: Spec, b: Spec, rng: Random) -> list[str]:
    """The steps' own strings, a character of each kind that a pattern knows, and its matches."""
    values = list(_values(_changed(a, b)))
    trees = [parse_pattern(value) for value in values if isinstance(value, Pattern)]
    options = [option for tree in trees for option in options_of(tree)]
    options.sort(key=Counter(options).__getitem__)  # those that only one side has come first
    found = [
        *(value for value in values if isinstance(value, str)),
        *(_match(option, rng) for option in options[:_MOST_FRAGMENTS] for _ in range(8)),
    ]
    classes = dict.fromkeys(node for tree in trees for node in _classes(tree))
    return list(dict.fromkeys(filter(None, [*_representatives(classes), *found])))[:_MOST_FRAGMENTS]


def runs(a: Spec, b: Spec) -> Iterator[str]:
    """Words about as long as each limit."""
    limits = [getattr(spec.model, "max_characters", 0) for spec in (a, b)]
    limits += [value for value in _values(_changed(a, b)) if isinstance(value, int)]
    sizes = {limit + more for limit in limits for more in range(3) if limit < _LONGEST_RUN}
    for size in sorted(sizes.union(range(40))):
        yield from ((unit * size)[:size] for unit in ("a", "in", "0", "12", " ", "\n", "-", "中"))


def charsmap_keys(a: Spec, b: Spec) -> Iterator[str]:
    """What SentencePiece's tables replace, shortest first. `_engine.charsmap` has the layout."""
    old, new = (
        {value for value in _values(spec.normalizers) if isinstance(value, bytes)}
        for spec in (a, b)
    )
    for charsmap in sorted(filter(None, old ^ new)):
        units = array("I", charsmap[4 : 4 + int.from_bytes(charsmap[:4], "little")])
        children = defaultdict(list)
        for place, unit in enumerate(units):
            if unit < 1 << 31 and unit & 0xFF:
                children[place ^ unit & 0xFF].append(place)
        queue = deque([(b"", 0)])
        while queue and len(queue) < 1_000_000:
            key, place = queue.popleft()
            unit = units[place]
            if key and unit & 0x100:
                yield key.decode(errors="replace")
            node = place ^ (unit >> 10) << ((unit & 0x200) >> 6)
            queue += ((key + bytes([units[i] & 0xFF]), i) for i in children[node])


def _changed(a: Spec, b: Spec) -> tuple[object, ...]:
    """All of a row of steps if it differs at all, since they may only have changed places."""
    rows = (a.normalizers, b.normalizers), (a.splitters, b.splitters)
    return tuple(row for row in rows if row[0] != row[1])


def _values(part: object) -> Iterator[object]:
    if isinstance(part, msgspec.Struct) and not isinstance(part, Pattern):
        fields = msgspec.structs.asdict(part)
        part = tuple(value for name, value in fields.items() if name not in ("behavior", "prepend"))
    if isinstance(part, tuple):
        for item in part:
            yield from _values(item)
    else:
        yield part


def _classes(node: Node) -> Iterator[Characters]:
    match node:
        case Characters():
            yield node
        case Group(body=body) | Repeat(body=body):
            yield from _classes(body)
        case Chain(items=nodes) | Choice(options=nodes):
            for item in nodes:
                yield from _classes(item)


def _representatives(classes: Iterable[Characters]) -> list[str]:
    """The first character of each set that no class parts."""
    flips: defaultdict[int, int] = defaultdict(int)
    for number, node in enumerate(classes):
        for edge in (edge for span in node.members for edge in span):
            flips[edge] ^= 1 << number
    first: dict[int, int] = {}
    inside = 0
    for edge in sorted(flips):
        inside ^= flips[edge]
        first.setdefault(inside, edge)
    return [_character(code) for code in first.values()]


def _match(node: Node, rng: Random) -> str:
    """A text that the pattern matches, or would but for a look-around or one round too many."""
    match node:
        case Characters(members=members) if members:
            start, end = rng.choice(members[:4] if rng.random() < 0.8 else members)
            return _character(rng.randrange(start, min(end, start + 128)))
        case Group(body=body):
            return _match(body, rng)
        case Repeat(body=body, least=least, most=most):
            rounds = rng.choice([least, least + 1, most or 3, (most or 1) + 1])
            text = ""
            for _ in range(min(rounds, _LONGEST_RUN)):
                text += (more := _match(body, rng))
                if len(text) > _LONGEST_RUN or (not more and rounds > 4):
                    break
            return text
        case Chain(items=items):
            return "".join(_match(item, rng) for item in items)
        case Choice(options=options):
            return _match(rng.choice(options), rng)
    return ""


def _character(code: int) -> str:
    return "" if 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)
