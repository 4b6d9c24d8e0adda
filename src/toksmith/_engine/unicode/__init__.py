"""Pinned Unicode tables, so that ids depend on no installed Unicode version.

`tools/make_unicode_tables.py` writes the files beside this one by running every code point through
tokenizers and tiktoken. The facts in them are the Unicode Character Database's, © Unicode, Inc.,
under the Unicode License v3 (https://www.unicode.org/license.txt).
"""

from bisect import bisect
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec


class NfcData(msgspec.Struct, frozen=True):
    """Unicode 9's canonical equivalence, less the Hangul syllables, which are arithmetic."""

    combining_classes: dict[int, int]
    """The order of the combining marks that don't decompose: ranks from 1, not Unicode's values."""
    decompositions: dict[int, tuple[int, ...]]
    """Full decompositions: no part decomposes further."""
    compositions: dict[tuple[int, int], int]


class CaseData(msgspec.Struct, frozen=True):
    """What case-insensitive patterns take to be the same."""

    variants: dict[int, tuple[int, ...]]
    """All the cases of each character that has several, in order. The keys are in order too."""
    expansions: dict[int, tuple[int, ...]]
    """The characters that Oniguruma also equates with a longer string, as "ß" with "ss"."""


class CharacterMap(msgspec.Struct, frozen=True):
    """What a normalizer does to each character, whatever its neighbours."""

    dropped: list[tuple[int, int]]
    spaced: list[tuple[int, int]]
    """The ranges of the characters that get a space on each side."""
    replaced: dict[int, str]


def ranges(name: str) -> list[tuple[int, int]]:
    r"""Return a class's code points, as sorted half-open ranges. No class holds a surrogate.

    - "Lu", "Nd", ... and "L", "N", ...: the general categories, by Unicode 16.
    - "whitespace": what `\s` matches, and what an added token's `lstrip` and `rstrip` swallow.
    - "numeric": what the `Digits` step takes for a digit.
    - "punctuation": what the `Punctuation` and `BertSplit` steps cut out, by Unicode 8.
    - "word": what an added token's `single_word` takes for a word character, and
      tiktoken's `\w`.
    - "digit", "oniguruma word": `\d`, and Oniguruma's `\w` outside brackets.
    - "oniguruma [:alpha:]", "tiktoken [:alpha:]", ...: the POSIX brackets.
    - "property han", ...: `\p{Han}`, by its name in lower case with letters only.

    Any other name is a KeyError.
    """
    gaps = _table("splitting" if name == "punctuation" else "classes", name)
    return ranges(gaps) if isinstance(gaps, str) else from_gaps(gaps)  # a str is its other name


def all_in(text: str, *names: str) -> bool:
    """Whether each character is in one of these classes.

    `str.isalpha` and its like go by the interpreter's Unicode, which differs between Pythons.
    """
    return all(any(bisect(_edges(name), ord(c)) % 2 for name in names) for c in text)


def script_groups() -> list[list[tuple[int, int]]]:
    """List the ranges of each script that the `UnicodeScripts` step tells apart, by Unicode 9.

    The space and the unassigned characters go with any script, and are in no group.
    """
    return [from_gaps(gaps) for gaps in _table("splitting", "scripts")]


@cache
def nfc() -> NfcData:
    parts = decompositions(compatible=False)
    in_codes = {whole: tuple(map(ord, text)) for whole, text in parts.items()}
    return NfcData(combining_classes(), in_codes, compositions())


def combining_classes() -> dict[int, int]:
    return {mark: rank for rank, marks in enumerate(_table("nfc", "marks"), 1) for mark in marks}


def decompositions(*, compatible: bool) -> dict[int, str]:
    """Return Unicode 9's full canonical decompositions, or else those that NFKD has otherwise."""
    file = "nfkc" if compatible else "nfc"
    found: dict[int, str] = _table(file, "decompositions", dict[int, str])
    return found


def compositions() -> dict[tuple[int, int], int]:
    return {(first, second): whole for whole, first, second in _table("nfc", "compositions")}


def character_map(name: str) -> CharacterMap:
    """Return one of these maps, each by the Unicode version that tokenizers has for it:

    - "lowercase" (17), "strip accents" (9), "nmt".
    - "bert clean" (8), "bert chinese", and "bert accents" (8), which is for decomposed text.
    """
    tables = _table("maps", name)
    return CharacterMap(
        from_gaps(tables["dropped"]),
        from_gaps(tables["spaced"]),
        msgspec.convert(tables["replaced"], dict[int, str], str_keys=True),
    )


def grapheme_kinds() -> dict[str, list[tuple[int, int]]]:
    """Return the ranges of each kind of character in Unicode 17's rules for grapheme clusters.

    Regional indicators are left out: they are one fixed range, which the kernel knows.
    """
    return {name: from_gaps(gaps) for name, gaps in _load("graphemes").items()}


@cache
def cases() -> CaseData:
    tables = _load("cases")
    groups = [tuple(map(ord, group)) for group in tables["groups"]]
    return CaseData(
        dict(sorted((member, group) for group in groups for member in group)),
        {ord(whole): tuple(map(ord, parts)) for whole, *parts in tables["expansions"]},
    )


def from_gaps(gaps: list[int]) -> list[tuple[int, int]]:
    edges = list(accumulate(gaps))
    return list(zip(edges[::2], edges[1::2], strict=True))


@cache
def _edges(name: str) -> list[int]:
    return [edge for span in ranges(name) for edge in span]


def _load(file: str) -> dict[str, Any]:
    return {name: _table(file, name) for name in _unparsed(file)}


def _table(file: str, name: str, kind: Any = Any) -> Any:
    return msgspec.json.decode(_unparsed(file)[name], type=kind)


@cache
def _unparsed(file: str) -> dict[str, msgspec.Raw]:
    json = Path(__file__).with_name(f"{file}.json").read_bytes()
    return msgspec.json.decode(json, type=dict[str, msgspec.Raw])
