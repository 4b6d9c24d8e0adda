"""A bound on how many times as long a sequence of steps can make a text.

Length is counted in fully decomposed characters, so the normal forms and lower case change none,
and the text's end counts as one. From the last step to the first, each character gets a weight: the
most that it can end as. Two replacements thus multiply only if one can match what the other put in.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar, assert_never

from toksmith import spec
from toksmith._engine import patterns
from toksmith._engine.patterns.sets import union
from toksmith._support import LONGEST_INSERTION

_Step = TypeVar("_Step")
_Ranges: TypeAlias = Sequence[tuple[int, int]]
_NeverLengthens: TypeAlias = (
    spec.NFC | spec.NFD | spec.NFKC | spec.NFKD | spec.Lowercase | spec.StripAccents | spec.Strip
    | spec.Nmt | spec.Split | spec.Digits | spec.Punctuation | spec.Whitespace | spec.BertSplit
    | spec.WhitespaceSplit | spec.UnicodeScripts | spec.FixedLength
)  # fmt: skip


def in_encoding(steps: Sequence[spec.Normalizer | spec.Splitter], enough: int = 0) -> float:
    """Bound the growth. A looser bound, which is quicker to find, will do if it is `enough`."""
    loose = _growth(steps, _loose_factor) if enough else math.inf
    return loose if loose <= enough else _growth(steps, _encoding_factor)


def in_decoding(steps: Sequence[spec.Decoder]) -> float:
    return _growth(steps, _decoding_factor)


def _growth(steps: Sequence[_Step], factor: Callable[[_Step], int]) -> float:
    """Bound the growth. `factor` is the most that any step but Replace makes of a character."""
    usual = heaviest = 1.0
    matched: list[tuple[_Ranges, float]] = []  # the characters that may weigh more than usual

    def weight(character: str) -> float:
        own = [weight for ranges, weight in matched if _holds(ranges, ord(character))]
        return max([usual * _length(character), *own])

    for step in reversed(steps):
        if isinstance(step, spec.Replace):
            content = sum(weight(c) * count for c, count in Counter(step.content).items())
            ranges, shortest = _reach(step.pattern)
            if shortest:
                matched.append((ranges, content / shortest))
                heaviest = max(heaviest, content / shortest)
                continue
            heaviest += content  # it can go before any character, and at the end
        else:
            heaviest *= factor(step)
        usual, matched = heaviest, []
    return heaviest


def _reach(pattern: spec.Pattern) -> tuple[_Ranges, int]:
    """Return the characters that a match can hold, and the length of the shortest match."""
    if pattern.dialect == "literal":
        return sorted({(ord(c), ord(c) + 1) for c in pattern.source}), len(pattern.source)
    tree = patterns.parse_pattern(pattern)
    return union(patterns.classes_of(tree)), tree.shortest


def _holds(ranges: _Ranges, code: int) -> bool:
    after = bisect_left(ranges, (code + 1,))
    return after > 0 and code < ranges[after - 1][1]


def _loose_factor(step: spec.Normalizer | spec.Splitter) -> int:
    """Go by a charsmap's bytes. None decomposes into more than six characters, as U+FDFA's do."""
    if not isinstance(step, spec.Precompiled | spec.SentencePieceNormalizer):
        return _encoding_factor(step)
    is_short = b"x" * 64 not in _replacements(step.charsmap).translate(b"\0" + b"x" * 255)
    return 6 * 64 if is_short else _encoding_factor(step)


def _encoding_factor(step: spec.Normalizer | spec.Splitter) -> int:
    match step:
        case spec.ByteLevel():
            return 4
        case spec.BertNormalizer():
            return 3
        case spec.PrefixSpace():
            return 2
        case spec.Metaspace():
            return 2 * max(1, _length(step.marker))
        case spec.Prepend():
            return 1 + _length(step.text)
        case spec.Precompiled():
            return _longest_replacement(step.charsmap)
        case spec.SentencePieceNormalizer():
            return _longest_replacement(step.charsmap) + step.add_dummy_prefix
        case _ if isinstance(step, spec.Replace | _NeverLengthens):
            return 1
        case _:
            assert_never(step)


def _decoding_factor(step: spec.Decoder) -> int:
    match step:
        case spec.SuffixDecoder(suffix=text) | spec.CTC(delimiter=text):
            return 1 if text else 2
        case spec.SentencePieceDecoder():
            return _encoding_factor(step.denormalizer) if step.denormalizer else 1
        case spec.ByteLevel() | spec.ByteFallback() | spec.Fuse() | spec.StripPieces():
            return 1
        case spec.Replace() | spec.Metaspace() | spec.WordPieceDecoder():
            return 1
        case _:
            assert_never(step)


def _replacements(charsmap: bytes) -> bytes:
    return charsmap[4 + int.from_bytes(charsmap[:4], "little") :]


def _longest_replacement(charsmap: bytes) -> int:
    """Measure a charsmap's longest replacement. `Charsmap` checks the data later."""
    texts = _replacements(charsmap).decode(errors="ignore")
    return max(1, *map(_length, texts.split("\0")))


def _length(text: str) -> int:
    """Measure a text when decomposed, up to a limit: a longer one is slow, and refused anyway."""
    import unicodedata

    return len(unicodedata.normalize("NFKD", text[:LONGEST_INSERTION]))
