"""Pinned Unicode tables, so that ids depend on no installed Unicode version.

`tools/make_unicode_tables.py` writes the files beside this one by running every code point through
tokenizers and tiktoken. The facts in them are the Unicode Character Database's, © Unicode, Inc.,
under the Unicode License v3 (https://www.unicode.org/license.txt).
"""

import json
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple


class NfcData(NamedTuple):
    """Unicode 9's canonical equivalence, less the Hangul syllables, which are arithmetic."""

    combining_classes: dict[int, int]
    """The order of the combining marks that don't decompose: ranks from 1, not Unicode's values."""
    decompositions: dict[int, tuple[int, ...]]
    """Full decompositions: no part decomposes further."""
    compositions: dict[tuple[int, int], int]


def ranges(name: str) -> list[tuple[int, int]]:
    """The code points of a class, as sorted half-open ranges. No class holds a surrogate.

    - "Lu", "Nd", ... and "L", "N", ...: the general categories, by Unicode 16.
    - "whitespace": what `\\s` matches, and what an added token's `lstrip` and `rstrip` swallow.
    - "numeric": what the `Digits` step takes for a digit.
    - "word": what an added token's `single_word` takes for a word character.
    """
    edges = list(accumulate(_load("classes")[name]))
    return list(zip(edges[::2], edges[1::2], strict=True))


@cache
def nfc() -> NfcData:
    tables = _load("nfc")
    return NfcData(
        {mark: rank for rank, marks in enumerate(tables["marks"], 1) for mark in marks},
        {whole: tuple(parts) for whole, *parts in tables["decompositions"]},
        {(first, second): whole for whole, first, second in tables["compositions"]},
    )


@cache
def _load(name: str) -> Any:
    return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
