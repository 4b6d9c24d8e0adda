"""The keys and values at the start of a GGUF file. The tensors after them are never read."""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from toksmith._support import (
    DEEPEST_GGUF_ARRAYS,
    LARGEST_GGUF_METADATA,
    MOST_GGUF_KEYS,
    MOST_GGUF_VALUES,
)
from toksmith.errors import FormatError, UnsupportedError
from toksmith.formats._wrong_files import naming

T = TypeVar("T")

_STRING, _ARRAY = 8, 9
_NUMBERS = {
    0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d",
}  # fmt: skip


def read_metadata(path: Path) -> bytes:
    """Read the leading bytes of a GGUF file, which are all that `formats.read` needs."""
    with path.open("rb") as file, naming(str(path)):
        _Parser(file).entries()
        size = file.tell()
        file.seek(0)
        return file.read(size)


class Metadata:
    """A file's values by key, with their types checked. Its strings are bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self.values: Mapping[str, Any] = _Parser(file).entries()

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise damaged(f"{key!r} has the wrong type")
        return value

    def text(self, key: str) -> str:
        """Return the key's string, or an empty one."""
        return (self.get(key, bytes) or b"").decode(errors="replace")

    def flag(self, key: str, default: bool) -> bool:
        return default if (value := self.get(key, bool)) is None else value

    def array(self, key: str, *kinds: type) -> tuple[Any, ...]:
        """Return the key's array, or an empty one."""
        items = self.get(key, tuple) or ()
        if items and type(items[0]) not in kinds:
            raise damaged(f"the items of {key!r} have the wrong type")
        return items


class _Parser:
    """A parser that checks each count and size against the limits before it uses them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._bytes_left = LARGEST_GGUF_METADATA
        self._values_left = MOST_GGUF_VALUES
        self._order = "<"

    def entries(self) -> dict[str, Any]:
        version = self._take(8)[4:]
        if version.startswith(b"\0\0"):
            self._order = ">"
        [number] = struct.unpack(self._order + "I", version)
        if number not in (2, 3):
            raise UnsupportedError(
                f"version {number} of GGUF is not supported, only 2 and 3. Convert the model again."
            )
        _tensors, count = self._numbers("QQ")
        if count > MOST_GGUF_KEYS:
            raise _too_large(f"{MOST_GGUF_KEYS:,} keys")
        entries = {}
        for _ in range(count):
            key = self._strings(1)[0].decode(errors="replace")
            if key in entries:
                raise damaged(f"it has the key {key[:60]!r} twice")
            [kind] = self._numbers("I")
            [entries[key]] = self._values(kind, 1, depth=0)
        return entries

    def _values(self, kind: int, count: int, depth: int) -> tuple[Any, ...]:
        self._values_left -= count
        if self._values_left < 0:
            raise _too_large(f"{MOST_GGUF_VALUES:,} values")
        if kind in _NUMBERS:
            return self._numbers(f"{count}{_NUMBERS[kind]}")
        if kind == _STRING:
            return self._strings(count)
        if kind != _ARRAY:
            raise damaged(f"a value has the unknown type {kind}")
        if depth == DEEPEST_GGUF_ARRAYS:
            raise _too_large(f"{DEEPEST_GGUF_ARRAYS} levels of arrays")
        headers = (self._numbers("IQ") for _ in range(count))
        return tuple(self._values(inner, length, depth + 1) for inner, length in headers)

    def _strings(self, count: int) -> tuple[bytes, ...]:
        take, length = self._take, struct.Struct(self._order + "Q").unpack
        return tuple([take(length(take(8))[0]) for _ in range(count)])

    def _numbers(self, layout: str) -> tuple[Any, ...]:
        layout = self._order + layout
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, size: int) -> bytes:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise _too_large(f"{LARGEST_GGUF_METADATA >> 20} MB")
        data = self._file.read(size)
        if len(data) < size:
            raise damaged("it is cut off inside its metadata")
        return data


def damaged(reason: str) -> FormatError:
    return FormatError(f"this GGUF file is damaged: {reason}. Get a new copy.")


def unsupported(feature: str) -> UnsupportedError:
    return UnsupportedError(
        f"{feature} is not supported, so toksmith can't give this GGUF file's exact ids. "
        "Load the tokenizer of the model that it was converted from."
    )


def _too_large(limit: str) -> UnsupportedError:
    return UnsupportedError(
        f"its metadata has more than {limit}, the limit for a GGUF file. "
        "It is most likely damaged: get a new copy."
    )
