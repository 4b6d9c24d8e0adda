"""Writing to this disk so that a reader, or a failure, finds all of it or none of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from toksmith.errors import FileError


def write_atomically(path: Path, data: bytes | bytearray | memoryview) -> None:
    """Write a file, making its folders, so that readers see all of it or none of it.

    Raises OSError if it can't, and then leaves no partial file behind.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_in(path.parent)
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def store(path: Path, data: bytes) -> None:
    """Write a file at a path that the user chose."""
    with _explained(path):
        if path.exists() and not path.is_file():
            raise FileError(f"can't write {path}: it is not an ordinary file. Choose another path.")
        write_atomically(path, data)


def store_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Until all the files are on the disk, nothing in the folder changes."""
    import shutil

    with _explained(folder):
        exists = folder.is_dir()
        partial = _partial_in(folder if exists else folder.parent)
        try:
            partial.mkdir(parents=True)
            for name, data in files.items():
                (partial / name).write_bytes(data)
            if exists:
                for name in files:
                    (partial / name).replace(folder / name)
            else:
                partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _partial_in(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.partial"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"can't write {path}: {error.strerror}. Choose another path.") from None
