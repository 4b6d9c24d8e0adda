"""Changes to an input that keep enough of its structure to get past the first parser."""

import copy
import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any

import msgspec

_EDGES = [2**bits + step for bits in (7, 8, 16, 21, 31, 32, 63, 64) for step in (-1, 0)]
NUMBERS = [0, 1, 2, 3, -1, -2, 1000, -(2**31), -(2**63), 10**30, 10**400, *_EDGES]
FLOATS = [0.0, -0.0, 0.5, -1.5, 1e-320, 3.5e38, -1e308, float("inf"), float("-inf"), float("nan")]
TEXTS = [
    "",
    " ",
    "a",
    "ab",
    "\0",
    "\n",
    "é",
    "▁",
    "Ġ",
    "😀",
    "\ud800",
    "<0x41>",
    "-1",
    "²",
    "a" * 300,
]
_VALUES = [None, True, False, [], {}, [[]], [None], {"": None}, *NUMBERS, *FLOATS, *TEXTS]


def of_bytes(data: bytes, rng: Random) -> bytes:
    """Cut off, drop, repeat or overwrite a stretch."""
    start = rng.randint(0, len(data))
    size = rng.choice([1, 1, 2, 4, 8])
    head, old, tail = data[:start], data[start : start + size], data[start + size :]
    number = (rng.choice(NUMBERS) % 256**size).to_bytes(size, "little")
    new = rng.choice([b"", old * 2, old * 300, number, number, rng.randbytes(size), None])
    return head if new is None else head + new + tail


def of_text(data: bytes, rng: Random) -> bytes:
    """Put an odd number, an odd text or another of the input's words in the place of a word."""
    words = re.findall(rb"\w+|\W", data)
    if not words or rng.random() < 0.2:
        return of_bytes(data, rng)
    at = rng.randrange(len(words))
    odd = rng.choice([*NUMBERS, "9" * 5000] if words[at].isdigit() else TEXTS)
    new = [
        str(odd).encode(errors="surrogatepass"),
        rng.choice(words),
        rng.choice(words) + words[at],
    ]
    words[at] = rng.choice(new)
    return b"".join(words)


def of_json(data: bytes, rng: Random) -> bytes:
    """Change one value of a JSON document."""
    try:
        return json.dumps(of_value(json.loads(data), rng)).encode()
    except (ValueError, RecursionError):
        return of_text(data, rng)


def of_json_lines(data: bytes, rng: Random) -> bytes:
    lines = data.split(b"\n")
    at = rng.randrange(len(lines))
    lines[at] = of_json(lines[at], rng)
    return b"\n".join(lines)


def of_msgpack(data: bytes, rng: Random) -> bytes:
    try:
        return msgspec.msgpack.encode(of_value(msgspec.msgpack.decode(data), rng))
    except (msgspec.MsgspecError, ValueError, TypeError, OverflowError, RecursionError):
        return of_bytes(data, rng)


def json_object(data: bytes) -> dict[str, Any]:
    """For a target whose input is several things. It is empty if the input is no object."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def of_value(value: Any, rng: Random) -> Any:
    """Drop, repeat, rename or replace one part of some nested lists and dicts, in place."""
    root = [value]
    places = list(_places(root, rng))
    parent, key = rng.choice(places)
    old = parent[key]
    alike = [box[at] for box, at in places if type(box[at]) is type(old)]
    roll = rng.random()
    if roll < 0.1 and parent is not root:
        del parent[key]
    elif roll < 0.2 and isinstance(parent, list):
        parent.insert(key, copy.deepcopy(old))
    elif roll < 0.2:
        parent[rng.choice(TEXTS)] = parent.pop(key)
    else:
        choices = rng.choice([_VALUES, alike, _like(old, rng), _like(old, rng)])
        parent[key] = copy.deepcopy(rng.choice(choices))
    return root[0]


def _places(parent: Any, rng: Random) -> Iterator[tuple[Any, Any]]:
    """Each container with a key. A vocabulary gets a few, or it would draw every mutation."""
    keys = list(parent) if isinstance(parent, dict) else range(len(parent))
    for key in keys if len(keys) <= 16 else rng.sample(keys, 6):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key], rng)


def _like(old: object, rng: Random) -> list[Any]:
    """Odd values that a check of the type lets through."""
    match old:
        case bool():
            return [not old]
        case int():
            return [*NUMBERS, old - 1, old + 1]
        case float():
            return FLOATS
        case str():
            edited = of_text(old.encode(errors="surrogatepass"), rng).decode(errors="ignore")
            return [rng.choice(TEXTS), edited]
        case bytes():
            return [b"", of_bytes(old, rng)]
        case list():
            return [[], old[:1], old[::-1], old * 2, [old]]
    return _VALUES
