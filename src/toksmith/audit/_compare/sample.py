"""What is true of a text for any tokenizer: its characters, its words and its Unicode forms."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from toksmith._engine import ranges
from toksmith.audit import _data

_Form: TypeAlias = Literal["NFC", "NFD"]
FORMS: tuple[_Form, ...] = ("NFC", "NFD")
_SLICE = 1 << 18


class Sample:
    """A batch of one group's documents."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.forms = {
            form: [text if text.isascii() else "".join(in_form(form, [text])) for text in texts]
            for form in FORMS
        }
        self.joined = "".join(texts)
        self.characters = plain_characters("".join(map(str.strip, texts)))
        self.counts = Counter(
            documents=len(texts),
            bytes=_size(self.joined),
            words=_words(" " + " ".join(texts)),
            **_kinds(self.characters),
        )


class LongSample:
    """One document, which is counted as its blocks pass."""

    def __init__(self) -> None:
        self.characters: Counter[str] = Counter()
        self.counts = Counter(documents=1)

    def passing(self, blocks: Iterable[str]) -> Iterator[str]:
        last, spaces = " ", 0  # these count only once more text has followed them
        for block in blocks:
            self.counts.update(bytes=_size(block), words=_words(last + block))
            last = block[-1]
            text = block if self.characters else block.lstrip()
            if body := text.rstrip():
                self.characters += plain_characters(body) + Counter({" ": spaces})
                spaces = 0
            spaces += len(text) - len(body)
            yield block
        self.counts.update(_kinds(self.characters))


def in_form(form: _Form, blocks: Iterable[str]) -> Iterator[str]:
    """A stretch at a time, since Python sorts a run of combining marks in quadratic time."""
    unfinished = ""
    for block in blocks:
        *stretches, unfinished = _stretch().findall(unfinished + block)
        yield "".join([unicodedata.normalize(form, stretch) for stretch in stretches])
    yield unicodedata.normalize(form, unfinished)


@cache
def _stretch() -> re.Pattern[str]:
    """It ends before a character that combines with nothing earlier, if one comes soon enough."""
    hangul_vowels_and_tails = (0x1160, 0x1200)
    combining = _data.in_brackets([*ranges("M"), hangul_vowels_and_tails])
    return re.compile(f".{{1,200}}(?![{combining}])|.{{1,200}}", re.DOTALL)


def plain_characters(text: str) -> Counter[str]:
    """How often each character occurs, whatever its case, its Unicode form or its kind of space."""
    found: Counter[str] = Counter()
    for start in range(0, len(text), _SLICE):
        times = np.bincount(_data.code_points(text[start : start + _SLICE]))
        codes = np.flatnonzero(times)
        for code, count in zip(codes.tolist(), times[codes].tolist(), strict=True):
            for character in _plain(code):
                found[character] += count
    return found


@lru_cache(1 << 16)
def _plain(code: int) -> str:
    return " " if _spaces()[code] else unicodedata.normalize("NFKD", chr(code)).casefold()


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _words(text: str) -> int:
    """Those that start after its first character."""
    is_space = _spaces()[_data.code_points(text)]
    return int(np.count_nonzero(is_space[:-1] & ~is_space[1:]))


def _kinds(characters: Counter[str]) -> dict[str, int]:
    names, numbers = _data.scripts()
    unspaced = (n for c, n in characters.items() if names[numbers[ord(c)]] in _data.UNSPACED)
    return {"characters": characters.total(), "unspaced": sum(unspaced)}


@cache
def _spaces() -> NDArray[np.bool_]:
    spaces = np.zeros(_data.CODE_POINTS, bool)
    for start, end in ranges("whitespace"):
        spaces[start:end] = True
    return spaces
