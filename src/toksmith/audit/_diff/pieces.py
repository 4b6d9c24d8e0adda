"""Make texts in which the pieces that two models treat differently meet their rivals.

A piece's rank or score decides something only where another piece wants some of its characters. So
each such piece is tried alone, and overlapping every other, on either side.
"""

import codecs
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, zip_longest
from random import Random

from toksmith.audit._diff.verdict import merges_in_use
from toksmith.spec import (
    MARKER,
    Model,
    Pair,
    ScoreBPE,
    Spec,
    Unigram,
    affixes,
    is_byte_level,
    kinds,
    unspell,
)

_MOST_SUSPECTS = 200
_LONGEST_OVERLAP = 32

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_STARTS = "éßñЖяαبאकก한中語あ…€─😀🚀𝐀"
"""Their first bytes stand in for those that a piece lacks, if it starts inside a character."""


def texts(a: Spec, b: Spec) -> list[str]:
    """Return the text of each piece of either model, without any partial characters."""
    decoded = (data.decode(errors="ignore") for data in _vocabulary(a, b))
    return list(dict.fromkeys(filter(None, decoded)))


def around_changes(a: Spec, b: Spec, most: int, rng: Random) -> Iterator[str]:
    suspects = sorted(dict.fromkeys([*_suspects(a, b), *_suspects(b, a)]), key=len)
    vocabulary = _vocabulary(a, b) if suspects else []
    forward, backward = sorted(vocabulary), sorted(data[::-1] for data in vocabulary)
    chosen = suspects[:_MOST_SUSPECTS]
    rivalries = []
    for data in chosen:
        before = (joined[::-1] for joined in _overlaps(data[::-1], backward))
        rivalries.append(nsmallest(most // len(chosen), [*_overlaps(data, forward), *before], len))
    in_turns = filter(None, chain.from_iterable(zip_longest(*rivalries)))
    for data in chain(suspects, in_turns):
        for text in _completed(data, rng):
            yield from (text, text[1:]) if text.startswith(" ") else (text, f"q{text}")


def _vocabulary(a: Spec, b: Spec) -> list[bytes]:
    return list(dict.fromkeys(chain(_as_text(a, a.model.pieces), _as_text(b, b.model.pieces))))


def _as_text(spec: Spec, pieces: Iterable[str | None]) -> Iterator[bytes]:
    """Yield the bytes that each piece stands for."""
    prefix, suffix = affixes(spec.model)
    spells = is_byte_level(spec)
    for piece in filter(None, pieces):
        bare = piece.removeprefix(prefix).removesuffix(suffix) or piece
        yield (spells and unspell(bare)) or bare.replace(MARKER, " ").encode()


def _suspects(spec: Spec, other: Spec) -> Iterator[bytes]:
    """Find the pieces of `spec` that `other` lacks, values otherwise, or makes at another time."""
    ours, theirs = _traits(spec.model), _traits(other.model)
    changed = [piece for piece, traits in ours.items() if theirs.get(piece) != traits]
    if len(changed) == len(ours):  # as when only one of the models has scores
        changed = [piece for piece in changed if piece not in theirs]
    order, other_order = _timeline(spec.model), _timeline(other.model)
    places = {pair: place for place, pair in enumerate(other_order.values())}
    changed += [piece for piece, pair in order.items() if pair not in places]
    changed += _out_of_order({p: places[pair] for p, pair in order.items() if pair in places})
    return _as_text(spec, changed)


def _traits(model: Model) -> dict[str | None, object]:
    scores = model.scores if isinstance(model, ScoreBPE | Unigram) else ()
    listed = kinds(model)
    kind_of = {i: kind for kind in listed.__struct_fields__ for i in getattr(listed, kind)}
    return {
        piece: (score, kind_of.get(i))
        for i, (piece, score) in enumerate(zip_longest(model.pieces, scores))
    }


def _timeline(model: Model) -> dict[str, Pair]:
    """Map each piece to the pair that makes it, in order of time: a merge waits for its halves."""
    cut = len(affixes(model)[0])
    used = merges_in_use(model)
    pairs = {left + right[cut:]: (left, right) for left, right in used}
    ranks = {pair: rank for rank, pair in enumerate(used)}
    times: dict[str, tuple[int, ...]] = {}
    for piece in sorted(pairs, key=len):
        ready, rank = max(times.get(part, ()) for part in pairs[piece]), ranks[pairs[piece]]
        times[piece] = (*(earlier for earlier in ready if earlier > rank), rank)
    return {piece: pairs[piece] for piece in sorted(times, key=times.__getitem__)}


def _out_of_order(places: Mapping[str, int]) -> list[str]:
    """Find the fewest pieces to leave out so that the places of the others increase."""
    ends: list[int] = []  # the lowest place that ends an increasing sequence of each length
    lengths = []
    for place in places.values():
        lengths.append(length := bisect_left(ends, place))
        ends[length : length + 1] = [place]
    wanted, strays = len(ends) - 1, []
    for piece, length in zip(reversed(list(places)), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            strays.append(piece)
    return strays[::-1]


def _overlaps(data: bytes, ordered: Sequence[bytes]) -> Iterator[bytes]:
    """Yield `data` continued by each piece that starts inside it."""
    for start in range(max(0, len(data) - _LONGEST_OVERLAP), len(data)):
        head, rest = data[:start], data[start:]
        rivals = ordered[bisect_left(ordered, rest) : bisect_left(ordered, rest + b"\xff")]
        yield from map(head.__add__, rivals)


def _completed(data: bytes, rng: Random) -> Iterable[str]:
    """Make texts that hold these bytes, which may start or end inside a character."""
    try:
        return [data.decode()]
    except UnicodeDecodeError:
        strays = len(data) - len(data.lstrip(_CONTINUATIONS))
    heads = [start.encode()[:-strays] for start in _STARTS] if strays else [b""] * 12
    found = []
    for head in heads:
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            text = decoder.decode(head + data)
            while decoder.getstate()[0]:
                text += decoder.decode(bytes([rng.choice(_CONTINUATIONS)]))
        except UnicodeDecodeError:
            continue
        found.append(text)
    return dict.fromkeys(found)
