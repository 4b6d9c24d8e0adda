"""Make the texts on which two Specs are likeliest to disagree, given what differs between them."""

import codecs
import unicodedata
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, islice, product, zip_longest
from random import Random

import msgspec

from toksmith._engine import (
    Alphabet,
    Capture,
    Chain,
    Characters,
    Choice,
    Group,
    Node,
    Reference,
    Repeat,
    classes_of,
    nfc,
    options_of,
    parse_pattern,
    ranges,
)
from toksmith.audit._diff.changes import flags
from toksmith.audit._diff.verdict import merges_in_use
from toksmith.spec import (
    MARKER,
    Model,
    Pair,
    Pattern,
    ScoreBPE,
    Spec,
    Unigram,
    WordPiece,
    affixes,
    is_byte_level,
    kinds,
    unspell,
)

_MOST = 300_000
"""The most texts that one source yields."""
_MIXTURES = 40_000
_LONGEST_FRAGMENT = 64

_COMMON = (*"aA1 \n\t\r.'é中😀\u0301\xa0\0", "  ", "'s", "123")
_SURROUNDINGS = (("", ""), (" ", " "), ("a", "a"), ("a ", " a"), ("\n", "\n"), ("", "\u0301"))

_MOST_FRAGMENTS = 300
_LONGEST_RUN = 10_000

_MOST_SUSPECTS = 200
_LONGEST_OVERLAP = 32

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_STARTS = "éßñЖяαبאकก한中語あ…€─😀🚀𝐀"
"""Their first bytes stand in for those that a piece lacks, if it starts inside a character."""


def derived(a: Spec, b: Spec, same_steps: bool) -> Iterator[Iterable[str]]:
    """Yield each source of texts to try, the small ones first."""
    rng = Random(0)
    steps_differ = not same_steps or flags(a.model) != flags(b.model)
    noticed = _fragments(a, b, rng)
    fragments = [text for text in noticed if len(text) <= _LONGEST_FRAGMENT]
    yield _short(_COMMON)
    if steps_differ:
        yield islice(_short([*fragments, " ", "a"]), _MIXTURES)
        yield chain(noticed, _runs(a, b), _marked_letters())
    yield islice(_around_changes(a, b, rng), _MOST)
    vocabulary = _piece_texts(a, b)
    yield (form for text in vocabulary for form in dict.fromkeys([text, text.strip(), f"a{text}"]))
    if steps_differ:
        yield _joined(_characters())
        yield _joined(islice(_charsmap_keys(a, b), _MOST))
    yield _mixtures([text for text in vocabulary if len(text) <= _LONGEST_FRAGMENT], fragments, rng)


def around_added_tokens(a: Spec, b: Spec) -> Iterator[str]:
    """Yield each added token in several forms and surroundings, those that differ first."""
    shared = set(a.added_tokens).intersection(b.added_tokens)
    tokens = sorted((*a.added_tokens, *b.added_tokens), key=shared.__contains__)
    texts = list(dict.fromkeys(token.text for token in tokens))
    for text in texts[: _MOST // 30]:
        wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)
        forms = dict.fromkeys([text, text.swapcase(), wide, text * 2])
        yield from (left + form + right for form in forms for left, right in _SURROUNDINGS)
    for first, second in product(texts[:30], repeat=2):  # where two overlap, one wins
        yield from (first + second[i:] for i in range(len(second)) if first.endswith(second[:i]))


def _short(fragments: Sequence[str]) -> Iterator[str]:
    return ("".join(some) for size in range(4) for some in product(fragments, repeat=size))


def _marked_letters() -> Iterator[str]:
    """Yield each letter that Unicode composes, with its marks in both orders and half composed."""
    tables = nfc()
    for letter, *marks in tables.decompositions.values():
        for order in (marks, marks[::-1]) if marks else ():
            yield "".join(map(chr, [letter, *order]))
            if composed := tables.compositions.get((letter, order[0])):
                yield "".join(map(chr, [composed, *order[1:]]))
    yield from ("\u1100\u1161", "\u1100\u1161\u11a8", "\uac00\u11a8")  # Hangul


def _characters() -> Iterator[str]:
    """Yield every assigned character, and the ends of each range of unassigned ones."""
    assigned = [span for name in (*"LMNPSZ", "Cc", "Cf") for span in ranges(name)]
    codes = {code for start, end in assigned for code in range(max(start - 1, 0), end + 1)}
    return map(chr, sorted(codes.difference(range(0xD800, 0xE000)) | {0xE000, 0x10FFFF}))


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Join texts that are too many to try one by one. Letters around each show where words end."""
    rest = iter(texts)
    while some := list(islice(rest, 256)):
        yield "".join(some)
        yield " ".join(f"in{text}s" for text in some)


def _mixtures(vocabulary: Sequence[str], fragments: Sequence[str], rng: Random) -> Iterator[str]:
    """Yield random mixtures of pieces, since a word's end shows only where a piece would cross it.

    Each shape of piece is drawn equally often, however few have it.
    """
    shapes: defaultdict[object, list[str]] = defaultdict(list)
    for text in vocabulary:
        ends = (c if c.isspace() else unicodedata.category(c) for c in (text[0], text[-1]))
        shapes[text.isascii(), min(len(text), 3), *ends].append(text)
    groups = list(shapes.values()) or [list(_COMMON)]
    for _ in range(min(_MIXTURES // 8, 20 * (len(vocabulary) + len(fragments)))):
        few = [rng.choice(group) for group in rng.choices(groups, k=2)]
        few += [rng.choice(_COMMON), *rng.choices(fragments or vocabulary or _COMMON, k=2)]
        yield from ("".join(rng.choices(few, k=size)) for size in (2, 2, 3, 3, 4, 5, 8, 20))
    yield "".join(rng.choice(group) for group in rng.choices(groups, k=5_000))  # sums can round


def _fragments(a: Spec, b: Spec, rng: Random) -> list[str]:
    """Collect the changed steps' strings and matches, and a character of each of their classes."""
    values = list(_values(_changed(a, b)))
    trees = [parse_pattern(value) for value in values if isinstance(value, Pattern)]
    options = [option for tree in trees for option in options_of(tree)]
    options.sort(key=Counter(options).__getitem__)  # those that only one side has come first
    found = [
        *(value for value in values if isinstance(value, str)),
        *(_match(option, rng) for option in options[:_MOST_FRAGMENTS] for _ in range(8)),
    ]
    classes = dict.fromkeys(members for tree in trees for members in classes_of(tree))
    examples = map(_character, Alphabet(list(classes)).examples if classes else ())
    return list(dict.fromkeys(filter(None, [*examples, *found])))[:_MOST_FRAGMENTS]


def _runs(a: Spec, b: Spec) -> Iterator[str]:
    """Yield words that are about as long as each limit in the two Specs."""
    limits = [model.max_characters for model in (a.model, b.model) if isinstance(model, WordPiece)]
    limits += [value for value in _values(_changed(a, b)) if isinstance(value, int)]
    sizes = {limit + more for limit in limits for more in range(3) if limit < _LONGEST_RUN}
    for size in sorted(sizes.union(range(40))):
        yield from ((unit * size)[:size] for unit in ("a", "in", "0", "12", " ", "\n", "-", "中"))


def _charsmap_keys(a: Spec, b: Spec) -> Iterator[str]:
    """Yield the texts that SentencePiece's changed charsmaps replace, the shortest first."""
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
    """Return each sequence of steps that differs, whole, since steps may only have moved."""
    pairs = (a.normalizers, b.normalizers), (a.splitters, b.splitters)
    return tuple(pair for pair in pairs if pair[0] != pair[1])


def _values(part: object) -> Iterator[object]:
    if isinstance(part, msgspec.Struct) and not isinstance(part, Pattern):
        fields = msgspec.structs.asdict(part)
        part = tuple(value for name, value in fields.items() if name not in ("behavior", "prepend"))
    if isinstance(part, tuple):
        for item in part:
            yield from _values(item)
    else:
        yield part


def _match(node: Node, rng: Random) -> str:
    """Make a text that the pattern matches, or would but for a look-around or an extra round."""
    match node:
        case Characters(members=members) if members:
            start, end = rng.choice(members[:4] if rng.random() < 0.8 else members)
            return _character(rng.randrange(start, min(end, start + 128)))
        case Group(body=body) | Capture(body=body) | Reference(group=body):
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


def _piece_texts(a: Spec, b: Spec) -> list[str]:
    """Return the text of each piece of either model, without any partial characters."""
    decoded = (data.decode(errors="ignore") for data in _vocabulary(a, b))
    return list(dict.fromkeys(filter(None, decoded)))


def _around_changes(a: Spec, b: Spec, rng: Random) -> Iterator[str]:
    """Yield each piece that the models treat differently, alone and overlapping every other.

    A piece's rank or score decides something only where another wants some of its characters.
    """
    suspects = sorted(dict.fromkeys([*_suspects(a, b), *_suspects(b, a)]), key=len)
    vocabulary = _vocabulary(a, b) if suspects else []
    forward, backward = sorted(vocabulary), sorted(data[::-1] for data in vocabulary)
    chosen = suspects[:_MOST_SUSPECTS]
    rivalries = []
    for data in chosen:
        before = (joined[::-1] for joined in _overlaps(data[::-1], backward))
        rivalries.append(nsmallest(_MOST // len(chosen), [*_overlaps(data, forward), *before], len))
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
