"""Find words with letters that pass for another script's.

NumPy picks out the few words that could be such, and Python judges those.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from toksmith._engine import all_in, ranges
from toksmith.audit import _data
from toksmith.audit._scan.found import Found

_STYLES = {"Mathematical": range(0x1D400, 0x1D6A4), "Fullwidth": range(0xFF21, 0xFF5B)}
"""Latin in other forms, which count as scripts here."""
_ALPHABETS = {"Latin", "Cyrillic", "Greek", "Armenian", "Cherokee", "Coptic", "Lisu", *_STYLES}
"""The scripts that don't put their own prefixes and endings on a foreign word as a rule."""
_SHORTEST_WHOLE = 4
"""Shorter words are all look-alikes by chance too often."""
_WINDOW, _NEAR = 1 << 16, 100
_SMALL, _CAPITAL = "property lowercase", "property uppercase"

# What a character can be. Each but the first is part of a word.
_APART, _MARK, _LATIN, _LIKE_LATIN, _FOREIGN = range(5)


_Run: TypeAlias = tuple[str, str]
"""A script, and a word's next letters, which are all in it."""


class _Tables(NamedTuple):
    names: list[str]
    scripts: NDArray[np.uint8]
    roles: NDArray[np.uint8]
    twins: dict[str, dict[str, str]]
    """For a script, the letter of its own that each foreign letter passes for."""


def find(text: str) -> Iterator[Found]:
    if text.isascii():
        return
    judged = 0
    for core in range(0, len(text), _WINDOW):
        offset = max(0, core - 2 * _NEAR)
        for start, end in _suspects(text[offset : core + _WINDOW + 2 * _NEAR]):
            start, end = max(offset + start, judged), offset + end
            if start < min(end, core + _WINDOW) and end > core:
                judged = end
                if found := _judge(text, start, end):
                    yield found


def _suspects(text: str) -> list[tuple[int, int]]:
    """Find the words that mix scripts, or are all look-alikes with no other foreign word near."""
    if text.isascii():
        return []
    tables, codes = _tables(), _data.code_points(text)
    roles = tables.roles.take(codes)
    if roles.max() <= _LATIN:
        return []
    edges = np.flatnonzero(np.diff(roles != _APART, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    scripts = np.where(roles >= _LATIN, tables.scripts.take(codes), 0)
    mixed = np.maximum.reduceat(scripts, starts) > np.minimum.reduceat(scripts - 1, starts) + 1

    unlike = np.flatnonzero(roles == _FOREIGN)
    lonely = np.searchsorted(unlike, starts - _NEAR) == np.searchsorted(unlike, ends + _NEAR)
    styled = scripts[starts] == tables.names.index("Mathematical")
    whole = (roles[starts] == _LIKE_LATIN) & (ends - starts >= _SHORTEST_WHOLE) & (lonely | styled)
    chosen = mixed | whole
    return list(zip(starts[chosen].tolist(), ends[chosen].tolist(), strict=True))


def _judge(text: str, start: int, end: int) -> Found | None:
    is_escape = text[start - 1 : start] in ("\\", "%") and text[start].isascii()  # "\n", "%s"
    start += is_escape
    word = text[start:end]
    runs = [(script, "".join(run)) for script, run in groupby(filter(_script, word), _script)]
    around = Counter(map(_script, text[max(0, start - _NEAR) : start] + text[end : end + _NEAR]))
    if len(runs) > 1:
        host = _host(runs, around)
    else:
        host = "Latin" if runs and not is_escape and _stands_out(*runs[0], around) else None
    twins = _tables().twins.get(host or "", {})
    fakes = [letter for letter in dict.fromkeys(word) if letter in twins]
    if not fakes:
        return None
    listed = [f"{_script(c)} {c} (U+{ord(c):04X}) for {twins[c]}" for c in fakes[:3]]
    message = ", ".join(listed) + (", ..." if len(fakes) > 3 else "")
    return Found(start, end, "lookalike", message, "".join(twins.get(c, c) for c in word))


def _host(runs: list[_Run], around: Counter[str]) -> str | None:
    """Name the one script that a word in several scripts passes for, if any."""
    present = dict.fromkeys(script for script, _ in runs)
    hosts = sorted(present, key=lambda script: (-around[script], script != "Latin"))
    if _is_notation(runs):
        return None
    if _ALPHABETS.issuperset(present):
        for host in hosts:
            if all(script == host or _passes(host, letters) for script, letters in runs):
                return host
    for (host, _), (_, letters), (after, _) in zip(runs, runs[1:], runs[2:], strict=False):
        if host == after and _passes(host, letters):
            return host
    return None


def _passes(host: str, letters: str) -> bool:
    return all(map(_tables().twins.get(host, {}).__contains__, letters))


def _is_notation(runs: list[_Run]) -> bool:
    """Recognize scientific notation, such as "TNFα", "Σi" and "𝑑x". It never has an omicron."""
    (first, name), (_, last) = runs[0], runs[-1]
    is_name = first == "Greek" and len(name) > 1 and all_in(name[1:], _SMALL)
    if len(runs) == 2 and is_name and all_in(last, _CAPITAL):
        return True
    others = "".join(letters for script, letters in runs if script != "Latin")
    small = sum(all_in(c, _SMALL) for script, run in runs if script == "Latin" for c in run)
    return small < _SHORTEST_WHOLE and len(others) <= 2 and all(map(_is_symbol, others))


def _is_symbol(letter: str) -> bool:
    in_use = letter != "ο" if all_in(letter, _SMALL) else not _passes("Latin", letter)
    return in_use and _script(letter) in ("Greek", "Mathematical")


def _stands_out(script: str, letters: str, around: Counter[str]) -> bool:
    """Return whether a word in one script is all look-alikes, and out of place where it stands."""
    if not _passes("Latin", letters):
        return False
    if script == "Mathematical":
        return True
    at_home = any(around[name] for name in (*_data.UNSPACED, "Hangul"))
    return not at_home and (script == "Fullwidth" or (script in _ALPHABETS and around["Latin"] > 0))


@lru_cache(1 << 12)
def _script(character: str) -> str:
    tables = _tables()
    return tables.names[int(tables.scripts[ord(character)])]


@cache
def _tables() -> _Tables:
    names, scripts = list(_data.scripts().names), _data.scripts().numbers.copy()
    twins: dict[str, dict[str, str]] = defaultdict(dict)
    for name, block in _STYLES.items():
        for letter in filter(str.isalpha, map(chr, block)):
            scripts[ord(letter)] = len(names)
            twins["Latin"][letter] = unicodedata.normalize("NFKC", letter)
        names.append(name)
    for common, rare in _data.confusables():
        for letter in common + rare:
            own = names[scripts[ord(letter)]]
            is_capital = all_in(letter, _CAPITAL)
            same_case = {twin: all_in(twin, _CAPITAL) == is_capital for twin in common}
            for twin in sorted(common, key=same_case.__getitem__, reverse=True):
                host = names[scripts[ord(twin)]]
                if host == "Latin":
                    convincing = unicodedata.normalize("NFD", twin)[0].isascii()
                else:
                    convincing = same_case[twin]
                if own and host not in ("", own) and convincing:
                    twins[host].setdefault(letter, twin)

    roles = np.zeros(_data.CODE_POINTS, np.uint8)
    for start, end in [*ranges("M"), *_data.property_ranges("ignorable")]:
        roles[start:end] = _MARK
    roles[scripts > 0] = _FOREIGN
    roles[list(map(ord, twins["Latin"]))] = _LIKE_LATIN
    roles[scripts == names.index("Latin")] = _LATIN
    roles[np.isin(scripts, [names.index(name) for name in (*_data.UNSPACED, "Hangul")])] = _APART
    return _Tables(names, scripts, roles, twins)
