"""Reading a file's bytes a block at a time, from a disk, a URL or standard input."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias

from toksmith._documents.files import STDIN, File, unreadable
from toksmith.errors import ToksmithError

BLOCK_SIZE = 2 << 20
"""The bytes read at a time: enough to share among threads."""

HEAD = 1 << 16
"""How much of a file's start is looked at to tell its format."""

_STEP = 1 << 16
"""The bytes read at a time while looking for the end of a line."""

Progress: TypeAlias = Callable[[int], None]
"""A function that is told how many more of a file's stored bytes have been read."""


@contextmanager
def opened(file: File) -> Iterator[BinaryIO]:
    """Open a file's stored bytes. An OSError, then or later, becomes one that names the file."""
    try:
        with _open(file) as stored:
            yield stored
    except ToksmithError:
        raise
    except OSError as error:
        raise unreadable(file.name, error) from error


def read_bytes(file: File, progress: Progress | None) -> Iterator[bytes]:
    """Yield the whole file in blocks, decompressed."""
    for data, step in file.preview.read() if file.preview else blocks_with_steps(file):
        if progress:
            progress(step)
        if data:
            yield data


def blocks_with_steps(file: File) -> Iterator[tuple[bytes, int]]:
    """Yield each block with the number of stored bytes that it took."""
    with opened(file) as stored:
        done = 0
        for data in _blocks(file, stored):
            step = stored.tell() - done if file.compression and file.size else len(data)
            done += step
            yield data, step
        if file.compression and file.size and done < file.size:
            yield b"", file.size - done  # an archive's index and checks come after its text


def read_lines_between(
    file: File, start: int, stop: int, progress: Progress | None
) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that start in a range of a plain file, in blocks, each with its offset.

    A line starts at 0 and after each LF, so ranges that tile a file give each line once.
    """
    with opened(file) as stored:
        at, has_begun, data = max(start - 1, 0), start == 0, b""
        stored.seek(at)
        while at < stop and (data := stored.read(min(BLOCK_SIZE, stop - at))):
            if progress:
                progress(at + len(data) - max(at, start))
            first = 0 if has_begun else data.find(b"\n") + 1
            if has_begun := has_begun or first > 0:
                yield at + first, data[first:]
            at += len(data)
        while has_begun and not data.endswith(b"\n") and (data := stored.read(_STEP)):
            data = data[: data.find(b"\n") + 1 or None]
            yield at, data
            at += len(data)


def _open(file: File) -> AbstractContextManager[BinaryIO]:
    if file.is_url:
        from toksmith._documents import urls

        return urls.opened(file)
    if file.path != STDIN:
        return Path(file.path).open("rb")
    if sys.stdin is None:
        raise OSError("it is closed")
    return nullcontext(sys.stdin.buffer)


def _blocks(file: File, stored: BinaryIO) -> Iterator[bytes]:
    if file.compression:
        from toksmith._documents.archives import decompress

        yield from decompress(file, stored, BLOCK_SIZE)
        return
    while data := stored.read(BLOCK_SIZE):
        yield data
        if len(data) < BLOCK_SIZE and stored.isatty():  # another read would need another Ctrl-D
            return
