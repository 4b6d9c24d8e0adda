"""Writes charsmaps, as `_engine/charsmap.py` describes them, with rules that no trainer makes."""

import struct
from collections.abc import Mapping, Sequence

from fuzz.choices import Choices


def odd(rng: Choices, fragments: Sequence[str]) -> bytes:
    """A key can start or end inside a character."""
    rules = {}
    for first in rng.some(fragments, 8):
        key = (first + "".join(rng.some(fragments, 1))).encode().replace(b"\0", b"")
        key = rng.choice([key, key, key, key, key, key, key[1:], key[:-1]])
        rules[key] = "".join(rng.some([*fragments, " "], 3)).encode()
    return written({key: content for key, content in rules.items() if key})


def written(rules: Mapping[bytes, bytes]) -> bytes:
    """Each node of the trie gets 256 units to itself."""
    starts = sorted({b"", *(key[: end + 1] for key in rules for end in range(len(key)))})
    nodes = {start: 256 * number for number, start in enumerate(starts, 1)}
    units, texts = [0] * (256 * len(nodes) + 256), b""
    units[0] = nodes[b""] << 10
    for start in starts[1:]:
        unit = nodes[start[:-1]] ^ start[-1]
        units[unit] = (unit ^ nodes[start]) << 10 | (start in rules) << 8 | start[-1]
    for key, content in rules.items():
        units[nodes[key]] = 1 << 31 | len(texts)
        texts += content + b"\0"
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + texts
