"""The one reader of users' documents: paths become files, and files become texts.

A file passes through three stages, each in flat memory: its bytes, decompressed; its text,
decoded; and its documents, which are the whole text or the records in it.
"""

import codecs
import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from typing import AnyStr, BinaryIO, NamedTuple, TypeAlias

from toksmith import _kernel
from toksmith.errors import ArgumentError, DocumentError, FileError, NotFoundError

STDIN = "-"
BLOCK_SIZE = 2 << 20
"""The bytes read at a time: enough to share among threads."""

_COMPRESSED = (".gz", ".xz")
_JSON_LINES = (".jsonl", ".ndjson")

Document: TypeAlias = str | Iterator[str]
"""A text, or the blocks of one that may not fit in memory."""

Utf8Document: TypeAlias = bytes | Iterator[bytes]

Progress: TypeAlias = Callable[[int], None]
"""Is told how many more of a file's stored bytes have been read."""


class File(NamedTuple):
    path: str
    """As the user spelled it, or `STDIN`."""
    size: int | None = None
    """The stored size in bytes; None for a pipe."""

    @property
    def name(self) -> str:
        """What a message calls the file."""
        return "standard input" if self.path == STDIN else self.path

    @property
    def compression(self) -> str | None:
        return next((suffix for suffix in _COMPRESSED if self.path.lower().endswith(suffix)), None)

    @property
    def is_json_lines(self) -> bool:
        return self.path.lower().removesuffix(self.compression or "").endswith(_JSON_LINES)


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[File]:
    """The files that `paths` name, all found before any is read, so that a typo fails at once.

    A folder gives every file below it that isn't hidden, ordered by name, code point by code point.
    """
    files = []
    for path in [os.fspath(path) for path in paths]:
        try:
            found = [File(STDIN)] if path == STDIN else list(_walk(path))
        except OSError as error:
            raise _unreadable(error.filename, error) from error
        if not found:
            raise NotFoundError(f"{path}: this folder has no files, or only hidden ones")
        files += found
    return files


def read_documents(
    file: File,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Document]:
    """The documents of a file: one for a text file, and one a record for JSON Lines.

    A file is JSON Lines if its name says so or a `field` is given. The default field is "text".
    """
    blocks = read_text(file, encoding=encoding, progress=progress)
    if field is not None or file.is_json_lines:
        yield from _json_lines(file, blocks, "text" if field is None else field)
    else:
        yield _whole_if_small(blocks, "")


def read_text(
    file: File, *, encoding: str = "utf-8", progress: Progress | None = None
) -> Iterator[str]:
    """The text of a file in blocks, none empty, less a leading BOM. Line ends stay as they are."""
    decoder = _decoder(encoding)
    end, line, at_start = 0, 1, True
    for data in chain(_read_bytes(file, progress), [b""]):
        end += len(data)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise _undecodable(file, encoding, error, end, line) from error
        if text and at_start:
            text, at_start = text.removeprefix("\ufeff"), False
        if text:
            line += text.count("\n")
            yield text


def read_for_encoding(
    file: File,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Document | Utf8Document]:
    """As `read_documents`, but a UTF-8 text stays bytes, which is what the kernel encodes."""
    _decoder(encoding)
    if field is not None or file.is_json_lines or codecs.lookup(encoding).name != "utf-8":
        yield from read_documents(file, field=field, encoding=encoding, progress=progress)
    else:
        yield _whole_if_small(_read_utf8(file, encoding, progress), b"")


def with_line_feeds(blocks: Iterable[str]) -> Iterator[str]:
    """Turn CRLF and CR into LF, for formats in which line ends only separate records."""
    decoder = IncrementalNewlineDecoder(None, translate=True)
    yield from map(decoder.decode, blocks)
    yield decoder.decode("", final=True)


# Paths to files


def _walk(path: str, ancestors: tuple[os.stat_result, ...] = ()) -> Iterator[File]:
    status = os.stat(path)  # noqa: PTH116 - Path would take "" for the current folder
    if stat.S_ISREG(status.st_mode):
        yield File(path, status.st_size)
    elif not stat.S_ISDIR(status.st_mode):
        if not ancestors:  # a pipe that nobody named may have no writer, and would block for ever
            yield File(path)
    elif not any(os.path.samestat(status, ancestor) for ancestor in ancestors):  # a link can loop
        with os.scandir(path) as entries:
            children = sorted(entry.path for entry in entries if not entry.name.startswith("."))
        for child in children:
            yield from _walk(child, (*ancestors, status))


def _unreadable(name: str, error: OSError) -> FileError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"{name}: no such file or folder")
    return FileError(f"{name}: can't be read: {error.strerror or error}")


# Files to bytes


def _read_bytes(file: File, progress: Progress | None) -> Iterator[bytes]:
    try:
        with _open(file) as stored:
            blocks = _decompress(file, stored) if file.compression else _blocks(stored)
            done = 0
            for data in blocks:
                step = stored.tell() - done if file.compression and file.size else len(data)
                done += step
                if progress:
                    progress(step)
                yield data
            if progress and file.compression and file.size and done < file.size:
                progress(file.size - done)  # an archive's index and checks come after its text
    except OSError as error:
        raise _unreadable(file.name, error) from error


def _open(file: File) -> AbstractContextManager[BinaryIO]:
    if file.path != STDIN:
        return Path(file.path).open("rb")
    if sys.stdin is None:
        raise OSError("it is closed")
    return nullcontext(sys.stdin.buffer)


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    while data := stream.read(BLOCK_SIZE):
        yield data
        if len(data) < BLOCK_SIZE and stream.isatty():  # another read would need another Ctrl-D
            return


def _decompress(file: File, stored: BinaryIO) -> Iterator[bytes]:
    from toksmith import _archives

    cut_off = f"{file.name}: the archive is cut off; copy or download it again"
    if file.size == 0:  # gzip would read it as an empty text
        raise DocumentError(cut_off)
    try:
        blocks = _archives.gzip_blocks if file.compression == ".gz" else _archives.xz_blocks
        yield from blocks(stored, BLOCK_SIZE)
    except EOFError as error:
        raise DocumentError(cut_off) from error
    except _archives.DAMAGED as error:
        raise DocumentError(
            f"{file.name}: is damaged, or is not the {file.compression} archive "
            f"that its name says: {error}"
        ) from error


# Bytes to text


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses the codecs that aren't for text, such as "hex"
    except (LookupError, ValueError):
        raise ArgumentError(
            f"unknown encoding {encoding!r}; --encoding takes names such as utf-16 and cp1252"
        ) from None
    return codecs.getincrementaldecoder(encoding)()


def _read_utf8(file: File, encoding: str, progress: Progress | None) -> Iterator[bytes]:
    """The blocks of `read_text` as bytes. Python decodes only what the kernel leaves in doubt."""
    end, line, at_start, unfinished = 0, 1, True, b""
    for data in chain(_read_bytes(file, progress), [b""]):
        end += len(data)
        block = unfinished + data
        sound, line_feeds = _kernel.skim_utf8(block)
        try:
            last, size = codecs.utf_8_decode(block[sound:], "strict", not data)
        except UnicodeError as error:
            raise _undecodable(file, encoding, error, end, line + line_feeds) from error
        line += line_feeds + last.count("\n")
        block, unfinished = block[: sound + size], block[sound + size :]
        if block and at_start:
            block, at_start = block.removeprefix(codecs.BOM_UTF8), False
        if block:
            yield block


def _undecodable(
    file: File, encoding: str, error: UnicodeError, end: int, line: int
) -> DocumentError:
    """The error for a block that starts on `line` and ends `end` bytes into the file."""
    fix = "If the file is text, name its encoding with --encoding, such as cp1252 or utf-16"
    if not isinstance(error, UnicodeDecodeError):
        return DocumentError(f"{file.name}: is not valid {encoding}: {error}. {fix}")
    before, rest = error.object[: error.start], error.object[error.start :]
    line += before.decode(error.encoding, "replace").count("\n")
    return DocumentError(
        f"{file.name}, line {line}: byte 0x{rest[0]:02x} at offset {end - len(rest)} "
        f"is not valid {encoding}. {fix}"
    )


# Text to records


def _whole_if_small(blocks: Iterator[AnyStr], empty: AnyStr) -> AnyStr | Iterator[AnyStr]:
    first, second = next(blocks, empty), next(blocks, None)
    return first if second is None else chain([first, second], blocks)


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    """Not `splitlines`: JSON's strings may hold Unicode's other line breaks."""
    unfinished: list[str] = []
    for block in with_line_feeds(blocks):
        *lines, rest = block.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from lines
        unfinished.append(rest)
    yield "".join(unfinished)


def _json_lines(file: File, blocks: Iterable[str], field: str) -> Iterator[str]:
    for number, line in enumerate(_lines(blocks), 1):
        if not line or line.isspace():
            continue
        try:
            text = _text_of(_record(line), field)
        except DocumentError as error:
            why = "" if file.is_json_lines else " (--field reads every file as JSON Lines)"
            raise DocumentError(f"{file.name}, line {number}: {error}{why}") from None
        yield text


def _record(line: str) -> dict[str, object]:
    try:
        # Files that were joined with `cat` keep a BOM each.
        record = json.loads(line.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    except (ValueError, RecursionError):
        problem = "a number is too long, or the nesting too deep, to read"
    else:
        if isinstance(record, dict):
            return record
        problem = f"found {_kind(record)}"
    if line.lstrip().startswith("["):
        fix = "`jq -c '.[]'` makes such lines from an array of them"
    else:
        fix = f"this one starts {line[:40]!r}"
    raise DocumentError(f"{problem}. Each line must be one JSON object; {fix}")


def _text_of(record: dict[str, object], field: str) -> str:
    if field not in record:
        present = ", ".join(map(repr, record)) or "none"
        raise DocumentError(f"no field {field!r}. Fields present: {present}. Name one with --field")
    text = record[field]
    if not isinstance(text, str):
        raise DocumentError(
            f"field {field!r} is {_kind(text)}, not a string. "
            "Mend the record, or name another field with --field"
        )
    return text


def _kind(value: object) -> str:
    """What a message calls a JSON value."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    kinds: dict[type, str] = {str: "a string", list: "an array", dict: "an object"}
    return kinds.get(type(value), "a number")
