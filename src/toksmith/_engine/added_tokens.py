"""The tries in which the kernel looks for added tokens: one before the normalizer, one after."""

from array import array
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from toksmith import _kernel
from toksmith._engine import image
from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import AddedToken

LONGEST_TOKEN = 1024
"""In bytes. It bounds the work at each position of a text, and what a safe cut must look at."""

_MOST_OPENINGS = 8  # past this, a comparison for each byte costs more than it saves
_NO_ID = 0xFFFFFFFF


def tables(tokens: Sequence[AddedToken], nfc_tables: Tables | None) -> Tables:
    nfc = image.pack(nfc_tables) if nfc_tables else None
    raw: dict[bytes, AddedToken] = {}
    normalized: dict[bytes, AddedToken] = {}
    for token in tokens:
        text = _checked_text(token)
        if token.normalized:
            normalized.setdefault(_kernel.normalize(nfc, text) if nfc else text, token)
        else:
            raw.setdefault(text, token)
    return _trie("raw_tokens", raw) | _trie("normalized_tokens", normalized)


def _checked_text(token: AddedToken) -> bytes:
    text = token.text.encode()
    if not text:
        raise FormatError(f"the added token with the id {token.id} is empty; give it a text.")
    if len(text) > LONGEST_TOKEN:
        raise UnsupportedError(
            f"the added token with the id {token.id} has {len(text):,} bytes, "
            f"above the limit of {LONGEST_TOKEN:,}."
        )
    return text


def _trie(name: str, tokens: dict[bytes, AddedToken]) -> Tables:
    """Nodes are numbered breadth first, which puts each node's children side by side."""
    nodes, labels = array("I"), bytearray(1)
    queue = deque([(0, sorted(tokens))])  # a node's depth, and the texts that pass through it
    while queue:
        depth, texts = queue.popleft()
        ends_here = tokens[texts.pop(0)] if texts and len(texts[0]) == depth else None
        first_child = len(labels)
        for label, branch in groupby(texts, key=itemgetter(depth)):
            labels.append(label)
            queue.append((depth + 1, list(branch)))
        nodes.extend([first_child, len(labels) - first_child, *_id_and_flags(ends_here)])

    shortest = min(map(len, tokens), default=0)
    return {
        f"{name}.nodes": nodes.tobytes(),
        f"{name}.labels": bytes(labels),
        f"{name}.first_bytes": _openings(text[0] for text in tokens),
        f"{name}.second_bytes": _openings(text[1] for text in tokens if shortest > 1),
        f"{name}.longest": max(map(len, tokens), default=0),
        f"{name}.all_special": all(token.special for token in tokens.values()),
    }


def _id_and_flags(token: AddedToken | None) -> tuple[int, int]:
    if token is None:
        return _NO_ID, 0
    return token.id, token.special | token.single_word << 1 | token.lstrip << 2 | token.rstrip << 3


def _openings(values: Iterable[int]) -> bytes:
    """The distinct values, or nothing, which stands for any."""
    distinct = bytes(sorted(set(values)))
    return distinct if len(distinct) <= _MOST_OPENINGS else b""
