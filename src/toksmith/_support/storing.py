"""Writing files: whole or not at all, and never over anything that would be lost.

Every path that a user names for an output follows one rule. What is there is replaced only if it
is the kind of thing being written, unless `force` is given. An input is never replaced. A file
keeps its mode and its owner, and a symbolic link keeps leading to it.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from toksmith.errors import ArgumentError, FileError


class Kind(NamedTuple):
    """A kind of file that toksmith writes."""

    name: str
    """What a message calls one, such as "a lock file"."""
    recognizes: Callable[[Path], bool]
    """Tells whether a file is of this kind, and holds nothing else."""


def start_of(path: Path, size: int) -> bytes:
    """Read a file's first bytes, for a `Kind` to look at. The file may be a huge corpus."""
    with path.open("rb") as file:
        return file.read(size)


def check_output(path: Path, kind: Kind, *, force: bool) -> None:
    """Raise unless `store` may write here. A command calls this before it starts its work."""
    with _explained(path):
        real = _real(path)
        folder = next(parent for parent in real.parents if parent.exists()) if real.name else real
        if not folder.is_dir():
            raise FileError(f"can't write {path}: {folder} is not a folder. Choose another path.")
        if real.exists() and not real.is_file():
            raise FileError(f"can't write {path}: it is not an ordinary file. Choose another path.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise FileError(f"can't write {path}: {folder} is read-only. Choose another path.")
        if force or not real.exists():
            return
        status = real.stat()
        if status.st_size and not kind.recognizes(real):
            raise would_lose(path, f"is not {kind.name}")
        if not status.st_mode & stat.S_IWUSR:
            raise would_lose(path, "is read-only")
        if real.parent.name == "blobs" and real.parent.parent.name.startswith("models--"):
            raise would_lose(path, "is in the hub's cache, which other programs share")


def would_lose(path: object, reason: str) -> FileError:
    """Make the error for an output that only `force` replaces."""
    return FileError(
        f"{path} {reason}, so it is kept. Choose another path, or replace it with --force "
        "(force=True)."
    )


def check_apart(outputs: Iterable[Path], inputs: Iterable[str | Path | int]) -> None:
    """Raise if two outputs are one file, or one is also an input, under whatever names.

    An input is a path or a file descriptor. One that is not on this disk is passed over.
    """
    places: dict[Path, Path] = {}
    for output in outputs:
        with _explained(output):
            if (real := _real(output)) in places:
                raise ArgumentError(f"{output}: is named for two outputs. Give each its own path.")
        places[real] = output
    existing = {identity: path for path in places.values() if (identity := _identity(path))}
    for source in inputs if existing else ():
        if (identity := _identity(source)) in existing:
            raise ArgumentError(
                f"{existing[identity]}: is both input and output. Name another output."
            )


def store(path: Path, data: bytes, kind: Kind, *, force: bool) -> None:
    """Write a file at a path that the user chose."""
    check_output(path, kind, force=force)
    store_together({path: data})


def store_together(files: Mapping[Path, bytes]) -> None:
    """Write files that `check_output` has passed. None changes until all are on the disk."""
    partials: dict[Path, Path] = {}
    new_folders = {folder for path in files for folder in path.parents if not folder.exists()}
    try:
        for path, data in files.items():
            with _explained(path):
                partial = partials[path] = _partial_beside(real := _real(path))
                if real.exists():
                    _create_like(partial, real.stat())
                partial.write_bytes(data)
        for path, partial in partials.items():
            with _explained(path):
                if (real := _real(path)).exists():
                    partial.chmod(stat.S_IMODE(real.stat().st_mode))
                partial.replace(real)
    except BaseException:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise


def write_atomically(path: Path, data: bytes | bytearray | memoryview) -> None:
    """Write a file of a cache, making its folders, so that readers see all of it or none of it.

    Raises OSError if it can't, and then leaves no partial file behind.
    """
    partial = _partial_beside(path)
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _create_like(path: Path, old: os.stat_result) -> None:
    """Create a file that only its owner can read yet, with the owner and group of the old one."""
    path.touch(0o600)
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away, but a member may set its group
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)


def _partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(8).hex()}.partial")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _identity(file: str | Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116, as Path takes no descriptor
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"can't write {path}: {error.strerror}. Choose another path.") from None
