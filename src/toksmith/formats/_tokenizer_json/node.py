"""Typed access to the objects of a JSON file, with errors that say where a bad value is."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

from toksmith._support import DEEPEST_STEPS, MOST_SLOTS, MOST_STEPS, check_limit
from toksmith.errors import FormatError, UnsupportedError

T = TypeVar("T")

ANY_LENGTH = 2**31 - 1
"""Stands for no limit, in a field that holds a count."""

Id: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
TypeId: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**32 - 1)]
Probability: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Readers: TypeAlias = Mapping[str, Callable[["Node"], Iterable[T]]]
"""For each "type" of step, the function that gives the Spec's steps for it."""

Character: TypeAlias = Annotated[str, msgspec.Meta(min_length=1, max_length=1)]

# A step in a file too old to state its type is known by a field. The first that it has counts.
_TYPE_BY_FIELD = {
    "clean_text": "BertNormalizer",
    "strip_left": "Strip",
    "normalizers": "Sequence",
    "precompiled_charsmap": "Precompiled",
    "prepend": "Prepend",
    "cls": "BertProcessing",
    "single": "TemplateProcessing",
    "suffix": "BPEDecoder",
    "prefix": "WordPiece",
    "word_delimiter_token": "CTC",
    "start": "Strip",
    "content": "Replace",
}


class Node:
    """A JSON object whose values stay unparsed until a reader asks for one, with its type.

    A vocabulary is thus parsed once, straight into its final form.
    """

    def __init__(self, json: bytes | msgspec.Raw, path: tuple[str, ...] = ()) -> None:
        self._path = path
        if len(path) > DEEPEST_STEPS:
            raise damaged(f"{path[0]} is nested too deeply, past the limit of {DEEPEST_STEPS}")
        self._values = _parse(json, dict[str, msgspec.Raw], path)

    def keys(self) -> Set[str]:
        return self._values.keys()

    def holds(self, key: str, start: bytes) -> bool:
        """Tell whether the key's JSON text begins with `start`: b"{" asks if it is an object."""
        return key in self._values and memoryview(self._values[key])[: len(start)] == start

    def is_null(self, key: str) -> bool:
        return key not in self._values or self.holds(key, b"null")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """Parse the key's value. Without a `default`, it may be neither missing nor null."""
        if not self.is_null(key):
            return _parse(self._values[key], kind, (*self._path, key))
        if default is None:
            raise damaged(f"{'.'.join((*self._path, key))} is missing")
        return default

    def choice(self, key: str, meanings: Mapping[str, T], default: str | None = None) -> T:
        """Look up the key's value, which must be one of the names in `meanings`."""
        name = self.get(key, str, default)
        if name not in meanings:
            raise damaged(f"{'.'.join(self._path)} has the unknown {key} {name!r}")
        return meanings[name]

    def child(self, key: str) -> "Node":
        return Node(self.get(key, msgspec.Raw), (*self._path, key))

    def children(self, key: str) -> list["Node"]:
        items = self.get(key, list[msgspec.Raw])
        check_limit(len(items), MOST_SLOTS, f"items in {key}")
        return [Node(item, (*self._path, f"{key}[{i}]")) for i, item in enumerate(items)]

    def steps(self, key: str, readers: Readers[T]) -> tuple[T, ...]:
        """Read the key's value, which is null, one step or a list of steps, as a Spec's steps."""
        if self.is_null(key):
            return ()
        nodes = self.children(key) if self.holds(key, b"[") else [self.child(key)]
        steps: list[T] = []
        for node in nodes:
            steps += node._read(readers)
            check_limit(len(steps), MOST_STEPS, f"steps in {key}")
        return tuple(steps)

    def _read(self, readers: Readers[T]) -> Iterable[T]:
        by_field = (kind for field, kind in _TYPE_BY_FIELD.items() if field in self._values)
        kind = self.get("type", str, next(by_field, None))
        if kind not in readers:
            raise unsupported(f"the {self._path[0]} {kind!r}")
        return readers[kind](self)


def damaged(reason: str) -> FormatError:
    return FormatError(
        f"the file is damaged: {reason}. Download or save it again; "
        "for a hub id, `toksmith pull` does that."
    )


def unsupported(feature: str) -> UnsupportedError:
    return UnsupportedError(
        f"{feature} is not supported, so toksmith can't give this tokenizer's exact ids. "
        "Load it with Hugging Face's tokenizers instead."
    )


def _parse(json: Any, kind: type[T], path: tuple[str, ...]) -> T:
    try:
        return msgspec.json.decode(json, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if "truncated" in str(error):
            raise damaged(f"it is cut off after {len(json):,} bytes") from None
        raise damaged(f"in {'.'.join(path)}, {error}" if path else str(error)) from None
