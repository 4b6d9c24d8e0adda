"""A file to read, and what its name says about it."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from toksmith.errors import DocumentError, FileError, MissingExtraError, NotFoundError

STDIN = "-"

Format: TypeAlias = Literal["text", "jsonl", "json", "csv", "tsv", "tabs", "parquet", "arrow"]

FORMATS: dict[Format, tuple[str, ...]] = {
    "text": (),
    "jsonl": (".jsonl", ".ndjson", ".jsonlines"),
    "json": (),
    "csv": (".csv",),
    "tsv": (".tsv",),
    "tabs": (),
    "parquet": (".parquet",),
    "arrow": (".arrow", ".arrows", ".feather"),
}
"""Each format's name, and the endings that imply it."""

_FORMAT_OF = {ending: format for format, endings in FORMATS.items() for ending in endings}
_COMPRESSED = (".gz", ".xz", ".zst", ".zstd")


class BadFileError(DocumentError):
    """A file is damaged, or is not what it was taken for, so that no more of it can be read."""


class Preview:
    """A file whose start can be looked at before it is read, even if it is a pipe."""

    def __init__(self, blocks: Iterator[tuple[bytes, int]]) -> None:
        self._rest = blocks
        self._seen: deque[tuple[bytes, int]] = deque()
        self.fault: BadFileError | None = None

    def first(self, size: int) -> bytes:
        return b"".join(data[:size] for data in self.blocks(size))[:size]

    def blocks(self, size: int) -> Iterator[bytes]:
        """Yield the blocks of the first `size` bytes. A fault ends them, and `read` raises it."""
        number = 0
        while size > 0 and (number < len(self._seen) or self._see_more()):
            yield (data := self._seen[number][0])
            number, size = number + 1, size - len(data)

    def _see_more(self) -> bool:
        try:
            self._seen.append(next(self._rest))
        except StopIteration:
            return False
        except BadFileError as error:
            self.fault = error
            return False
        return True

    def read(self) -> Iterator[tuple[bytes, int]]:
        """Yield every block from the start, with the stored bytes that it took. This works once."""
        while self._seen:
            yield self._seen.popleft()
        if self.fault:
            raise self.fault
        yield from self._rest


class File(NamedTuple):
    """A file that has been found, and what is known of it so far."""

    path: str
    """A path or a URL as the user spelled it, or `STDIN`."""
    size: int | None = None
    """The stored size in bytes; None for a pipe."""
    version: str | None = None
    """Its ETag or the time of its last change. With the size, it tells whether it has changed."""
    stated_format: Format | None = None
    """What a prefix such as "text:" said, which overrules the name."""
    is_in_folder: bool = False
    """Whether the user named only a folder above it."""
    is_in_project: bool = False
    """Whether it is part of a source tree, where a file that can be read in two ways is a text."""
    found_format: Format | None = None
    """The format that `identified` found. That also sets the fields below."""
    doubt: str | None = None
    """Why it may be meant either as records or as one text."""
    wrapper: str | None = None
    """The key that holds its records, if it is one JSON object."""
    preview: Preview | None = None
    """Its bytes, if reading has begun."""

    @property
    def name(self) -> str:
        """What a message calls the file."""
        return "standard input" if self.path == STDIN else self.path

    @property
    def is_url(self) -> bool:
        return is_url(self.path)

    @property
    def compression(self) -> str | None:
        return suffix if (suffix := _suffix(self._ending)) in _COMPRESSED else None

    @property
    def is_json_lines(self) -> bool:
        return self.format() == "jsonl"

    def format(self, field: str | None = None) -> Format:
        """Return the file's format. If nothing tells it, asking for a `field` means JSON Lines."""
        known = self.found_format or self.stated_format or _FORMAT_OF.get(self.suffix)
        return known or ("text" if field is None else "jsonl")

    @property
    def suffix(self) -> str:
        """The ending of its name, such as ".csv", before that of any compression."""
        return _suffix(self._ending.removesuffix(self.compression or ""))

    def is_named(self, *endings: str) -> bool:
        return self.suffix in endings

    @property
    def _ending(self) -> str:
        """The path in lower case, less a web address's query and the archive that holds it."""
        path = self.path.lower()
        if self.is_url:
            path = next(link for link in path.split("::") if "://" in link)
        return path.partition("?")[0] if path.startswith(("http://", "https://")) else path


def _suffix(path: str) -> str:
    _, dot, ending = path.rpartition(".")
    return "" if not dot or "/" in ending or os.sep in ending else dot + ending


def is_url(path: str) -> bool:
    return "://" in path and re.match(r"(\w+::)*[a-zA-Z][\w+.-]+://", path) is not None


def is_pattern(path: str) -> bool:
    return any(sign in path for sign in "*?[")


def is_hidden(name: str) -> bool:
    """Tell whether a name is a dotfile's, or one that Windows, Office or macOS leaves and hides."""
    return name.startswith((".", "~$")) or name.lower() in ("desktop.ini", "thumbs.db", "icon\r")


def unreadable(name: str, error: Exception) -> FileError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"{name}: no such file or folder")
    return FileError(f"{name}: can't be read: {getattr(error, 'strerror', None) or error}")


def missing_extra(name: str, package: str) -> MissingExtraError:
    return MissingExtraError(f"{name}: reading it needs {package}: pip install 'toksmith[corpus]'")
