"""tiktoken's rules for the spellings of special tokens in a text."""

import re
from array import array
from collections.abc import Collection, Mapping, Set
from functools import lru_cache, partial
from itertools import groupby
from typing import Literal, TypeAlias

from toksmith._support import cached_property, common_start
from toksmith.errors import ArgumentError, ArgumentTypeError

Allowed: TypeAlias = Literal["all"] | Set[str]
Disallowed: TypeAlias = Literal["all"] | Collection[str]
_Frozen: TypeAlias = Literal["all"] | frozenset[str]


class SpecialTokens:
    def __init__(self, ids: Mapping[str, int]) -> None:
        self.mark = _mark(ids)
        self._choice = lru_cache(64)(partial(Choice, dict(ids)))

    def choose(self, allowed: Allowed, disallowed: Disallowed) -> "Choice":
        if not isinstance(allowed, (set, frozenset)) and allowed != "all":
            raise ArgumentTypeError(
                f'allowed_special must be "all" or a set, not {type(allowed).__name__}.'
            )
        return self._choice(
            "all" if allowed == "all" else frozenset(allowed),
            "all" if disallowed == "all" else frozenset(disallowed or ()),
        )


class Choice:
    """The special tokens that a call allows, and the strings that it refuses."""

    def __init__(self, ids: Mapping[str, int], allowed: _Frozen, disallowed: _Frozen) -> None:
        self._allowed = ids.keys() if allowed == "all" else ids.keys() & allowed
        others = ids.keys() - self._allowed
        self._refused = others if disallowed == "all" else disallowed
        self._mark = _mark(self._refused)

        # The kernel allows a token by its id, and tries only the longest spelling at each place.
        numbers = {ids[text] for text in self._allowed}
        starts = tuple(self._allowed)
        is_same = not any(ids[text] in numbers or text.startswith(starts) for text in others)
        self.for_kernel = array("I", sorted(numbers)).tobytes() if is_same else None
        """The allowed ids, if the kernel finds with them what `split` does."""

    def check(self, text: str) -> None:
        check_text(text)
        if self._mark in text and (found := self._refused_pattern.search(text)):
            raise refusal(f"{found[0]!r}, at character {found.start():,}")

    def split(self, text: str) -> list[str]:
        """Cut a text into ordinary parts, with an allowed special token between each two."""
        return self._allowed_pattern.split(text)

    @cached_property
    def _allowed_pattern(self) -> re.Pattern[str]:
        return _any_of(self._allowed)

    @cached_property
    def _refused_pattern(self) -> re.Pattern[str]:
        return _any_of(self._refused)


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"a text must be a str, not {type(text).__name__}.")


def refusal(token: str) -> ArgumentError:
    """Make the error for a disallowed token. Callers recognize it by its first words."""
    return ArgumentError(
        f"Encountered text corresponding to disallowed special token {token}. For its id, name it "
        "in allowed_special; to encode it as ordinary text, pass disallowed_special=() or call "
        "encode_ordinary."
    )


def _mark(spellings: Collection[str]) -> str:
    """Choose a rare character that every spelling has, so that one `memchr` rules them all out."""
    shared = set.intersection(*map(set, spellings)) if spellings else {"\0"}
    return max(shared, key=lambda mark: (not mark.isalnum(), mark), default="")


def _any_of(spellings: Collection[str]) -> re.Pattern[str]:
    """Make a pattern that matches the longest of the spellings that fits."""
    return re.compile(f"({_as_tree(sorted(spellings, reverse=True))})" if spellings else r"\A(?!)")


def _as_tree(texts: list[str], depth: int = 8) -> str:
    """Write a pattern that groups texts by their starts, since `re` tries choices in turn.

    The texts are in descending order, which puts each before those that it starts with.
    """
    start = common_start(texts)
    rests = [text.removeprefix(start) for text in texts]
    if depth and len(rests) > 1:
        groups = groupby(rests, key=lambda rest: rest[:1])
        choices = [_as_tree(list(group), depth - 1) for _, group in groups]
    else:
        choices = list(map(re.escape, rests))
    return f"{re.escape(start)}(?:{'|'.join(choices)})"
