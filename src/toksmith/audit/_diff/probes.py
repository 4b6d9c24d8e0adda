"""The texts on which two Specs are likeliest to disagree, given what differs between them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product
from random import Random

from toksmith._engine import nfc, ranges
from toksmith.audit._diff import pieces, steps
from toksmith.audit._diff.changes import flags
from toksmith.spec import Spec

_MOST = 300_000
"""Texts from one source."""
_MIXTURES = 40_000
_LONGEST_PART = 64

_COMMON = (*"aA1 \n\t\r.'é中😀\u0301\xa0\0", "  ", "'s", "123")
_SURROUNDINGS = (("", ""), (" ", " "), ("a", "a"), ("a ", " a"), ("\n", "\n"), ("", "\u0301"))


def derived(a: Spec, b: Spec, same_steps: bool) -> Iterator[Iterable[str]]:
    """Each source of texts, the small ones first."""
    rng = Random(0)
    steps_differ = not same_steps or flags(a.model) != flags(b.model)
    noticed = steps.fragments(a, b, rng)
    fragments = [text for text in noticed if len(text) <= _LONGEST_PART]
    yield _short(_COMMON)
    if steps_differ:
        yield islice(_short([*fragments, " ", "a"]), _MIXTURES)
        yield chain(noticed, steps.runs(a, b), _marked_letters())
    yield islice(pieces.around_changes(a, b, _MOST, rng), _MOST)
    vocabulary = pieces.texts(a, b)
    yield (form for text in vocabulary for form in dict.fromkeys([text, text.strip(), f"a{text}"]))
    if steps_differ:
        yield _joined(_characters())
        yield _joined(islice(steps.charsmap_keys(a, b), _MOST))
    yield _mixtures([text for text in vocabulary if len(text) <= _LONGEST_PART], fragments, rng)


def around_added_tokens(a: Spec, b: Spec) -> Iterator[str]:
    """Those that differ come first. Any other can still be matched differently."""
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
    return ("".join(row) for size in range(4) for row in product(fragments, repeat=size))


def _marked_letters() -> Iterator[str]:
    """What Unicode composes, with its marks in both orders, and with the first one composed."""
    tables = nfc()
    for letter, *marks in tables.decompositions.values():
        for order in (marks, marks[::-1]) if marks else ():
            yield "".join(map(chr, [letter, *order]))
            if composed := tables.compositions.get((letter, order[0])):
                yield "".join(map(chr, [composed, *order[1:]]))
    yield from ("\u1100\u1161", "\u1100\u1161\u11a8", "\uac00\u11a8")  # Hangul


def _characters() -> Iterator[str]:
    """Every one that Unicode has assigned, and the ends of each range of the others."""
    assigned = [span for name in (*"LMNPSZ", "Cc", "Cf") for span in ranges(name)]
    codes = {code for start, end in assigned for code in range(max(start - 1, 0), end + 1)}
    return map(chr, sorted(codes.difference(range(0xD800, 0xE000)) | {0xE000, 0x10FFFF}))


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Too many to try one by one. A letter between them shows where a word ends."""
    rest = iter(texts)
    while some := list(islice(rest, 256)):
        yield "".join(some)
        yield " ".join(f"in{text}s" for text in some)


def _mixtures(vocabulary: Sequence[str], fragments: Sequence[str], rng: Random) -> Iterator[str]:
    """A word's end shows only where a piece would cross it, so most of these are made of pieces.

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
