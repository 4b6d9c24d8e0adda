"""Read a tokenizer's files as bytes. What can't be one is refused before it is read."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from toksmith._support import LARGEST_FILE, LARGEST_SIDECARS
from toksmith.errors import FileError, FormatError, ToksmithError, UnsupportedError
from toksmith.formats._table import format_of

if TYPE_CHECKING:
    from toksmith.spec import Spec

_SMALL_FILE = 40 << 20  # quicker to read whole than to import the readers for
_SECONDS_FOR_A_WRITER = 2


def read_main_file(path: Path) -> bytes:
    status = path.stat()
    if stat.S_ISFIFO(status.st_mode) and os.name == "posix":
        return _read_pipe(path)
    if not stat.S_ISREG(status.st_mode):
        raise FileError(f"{path} is not an ordinary file. Give the path of a tokenizer's file.")
    if status.st_size > _SMALL_FILE:
        start = _read_start(path, 8192)
        format = format_of(start)
        if format and format.name == "gguf":
            from toksmith.formats._gguf import read_metadata

            return read_metadata(path)
        _check_size(path, status.st_size)
        if format is None and b"\0" in start[:64]:  # a vocab.txt fits no row, but is text
            from toksmith.formats._wrong_files import explain_file

            raise FormatError(f"{path}: {explain_file(start)}")
    return _read_start(path, status.st_size)


def read_sidecars(paths: Mapping[str, Path]) -> dict[str, bytes]:
    sizes = {path: path.stat().st_size for path in paths.values()}
    if sum(sizes.values()) > LARGEST_SIDECARS:
        raise UnsupportedError(
            f"{max(sizes, key=sizes.__getitem__)} and the other sidecars come to more than "
            f"{LARGEST_SIDECARS >> 20} MB, which is the limit. Load the tokenizer's file by itself."
        )
    return {name: _read_start(path, sizes[path]) for name, path in paths.items()}


def read_files(
    path: Path, sidecars: Mapping[str, Path] | None, corrections: list[str] | None = None
) -> "Spec":
    """Read a main file and its sidecars into a Spec, with no cache and no compiling."""
    from toksmith.formats._read import read_with_sidecars

    beside = None if sidecars is None else read_sidecars(sidecars)
    return read_with_sidecars(read_main_file(path), beside, name=str(path), corrections=corrections)


def why_ids_changed(path: Path, sidecars: Mapping[str, Path] | None) -> str:
    """Explain why a pin from the first release fails for these files, or return "" if it holds."""
    reasons: list[str] = []
    if path.is_file():  # a pipe can't be read again
        with suppress(OSError, ToksmithError):
            read_files(path, sidecars, reasons)
    if not reasons:
        return ""
    return (
        "toksmith's first release read these files wrongly, and gave other ids for ordinary text. "
        f"That is put right: {'; '.join(reasons)}. If the pin is from that release, this is why "
        "it fails. Pin the tokenizer again, and encode again what you stored."
    )


def _read_start(path: Path, size: int) -> bytes:
    """Read at most `size` bytes, since a link may lead to a system file that never ends."""
    with path.open("rb") as file:
        return file.read(size)


def _read_pipe(path: Path) -> bytes:
    """Read a pipe, such as a shell's `<(...)`. A plain `open` would wait for ever for a writer."""
    import select

    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:  # noqa: PTH123
        select.select([pipe], [], [], _SECONDS_FOR_A_WRITER)
        os.set_blocking(pipe.fileno(), True)
        data = pipe.read(LARGEST_FILE + 1)
    if not data:
        raise FileError(f"{path} is a pipe that nothing writes to. Give a tokenizer's file.")
    _check_size(path, len(data))
    return data


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise UnsupportedError(
            f"{path} is larger than {LARGEST_FILE >> 20} MB, the limit for a tokenizer's file. "
            "If it holds a model's weights, load the tokenizer.json that goes with them."
        )
