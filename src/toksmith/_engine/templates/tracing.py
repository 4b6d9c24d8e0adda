"""Follow the caller's texts through a template, to learn which of them it writes.

A search of the output can't tell that, since "ok" may be there for another reason. So each text
carries its `Source`, and the sandbox passes that on to every string that still holds the text
whole. A source that reaches the output has certainly been written.
"""

import json
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias, TypeVar

from markupsafe import Markup
from msgspec import Struct

_Value = TypeVar("_Value")
_MOST_SEARCHED = 1 << 25  # in characters, for one operation


class Source(Struct, eq=False, gc=False):
    """A text that is being followed, without the spaces around it."""

    text: str
    owner: Any
    what: str


Trail: TypeAlias = "Source | tuple[Trail, ...]"
"""The sources that a value holds. They nest, so that joining two strings doesn't copy them."""


class Traced(str):
    """A string that holds some sources. A template can't read a name with an underscore."""

    __slots__ = ("_trail",)
    _trail: Trail

    def __str__(self) -> str:
        return self  # Jinja calls `str` on all that it writes

    def __getitem__(self, key: SupportsIndex | slice, /) -> str:
        part: str = found_in(super().__getitem__(key), [self])
        return part


class _TracedMarkup(Markup):
    _trail: Trail = ()


class _TracedInt(int):
    _trail: Trail = ()


class _TracedFloat(float):
    _trail: Trail = ()


_TRACED_KINDS: dict[type, type] = {
    Markup: _TracedMarkup,
    _TracedMarkup: _TracedMarkup,
    int: _TracedInt,
    float: _TracedFloat,
}
TRACED = frozenset([Traced, *_TRACED_KINDS.values()])


def traced(value: _Value, trail: Trail) -> _Value:
    """Copy a string or a number, so that the copy holds these sources."""
    copy: Any = _TRACED_KINDS.get(type(value), Traced)(value)
    copy._trail = trail
    return copy  # type: ignore[no-any-return]


def trail_of(value: Any) -> Trail:
    return value._trail if type(value) in TRACED else ()


def traced_in(values: Iterable[Any]) -> list[Any]:
    """List the traced values among these, and among all that they contain."""
    found, pending = [], list(values)
    for value in pending:
        if (kind := type(value)) is str:
            continue
        if kind in TRACED:
            found.append(value)
        elif kind is list or kind is tuple:
            pending += value
        elif issubclass(kind, dict):
            pending += value
            pending += value.values()
    return found


def trails_in(values: Iterable[Any]) -> list[Trail]:
    return [value._trail for value in traced_in(values)]


def sources_in(trails: Iterable[Trail]) -> set[Source]:
    sources, seen, pending = set(), set(), list(trails)
    for trail in pending:
        if type(trail) is Source:
            sources.add(trail)
        elif id(trail) not in seen:
            seen.add(id(trail))
            pending += trail  # type: ignore[arg-type]
    return sources


def holding(text: str, trails: list[Trail]) -> str:
    """Trace the result of an operation that keeps all of its operands, such as `+` or `tojson`."""
    return traced(text, trails[0] if len(trails) == 1 else tuple(trails)) if trails else text


def found_in(result: Any, operands: list[Any]) -> Any:
    """Trace the result of an operation that may lose text, by searching it for each source.

    The result is a string, or a list such as `split` gives. A search that would take long is not
    made. The trail then ends, which is always safe.
    """
    texts = result if type(result) is list else [result]
    sources = sources_in(map(trail_of, operands))
    before = str(operands[0]) if len(operands) == 1 else "\0".join(map(str, operands))
    size = sum(64 + len(before) + len(text) for text in texts if isinstance(text, str))
    if not sources or size * len(sources) > _MOST_SEARCHED:
        return result
    texts = [
        holding(text, [source for source in sources if _survives(source.text, before, text)])
        if type(text) in (str, Markup, _TracedMarkup)
        else text
        for text in texts
    ]
    return texts if type(result) is list else texts[0]


def _survives(part: str, before: str, after: str) -> bool:
    """Whether every occurrence is still there, since any one of them may be the source."""
    if len(part) > len(after):
        return False
    if part not in before:
        part = json.dumps(part, ensure_ascii=False)[1:-1]
    return after.count(part) >= max(1, before.count(part))
