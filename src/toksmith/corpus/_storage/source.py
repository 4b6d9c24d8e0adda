"""Reading a finished folder's files, from any thread or process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from toksmith._core import Tokenizer, inner, tokenizer_of
from toksmith._loading import load
from toksmith.corpus._storage import Folder, LocalFolder, folder_name, open_folder
from toksmith.corpus._storage.checksum import checksum
from toksmith.corpus._storage.manifest import StoredFile, TokenizerRecord
from toksmith.errors import FileError, FormatError, NotFoundError, ToksmithError
from toksmith.formats import read
from toksmith.spec import Spec


class Source:
    """Holds nothing but a name, so it survives forking and pickling."""

    def __init__(self, folder: object) -> None:
        self.name = folder_name(folder, "folder")
        opened = open_folder(self.name)
        self._path = opened.path if isinstance(opened, LocalFolder) else None

    @property
    def folder(self) -> Folder:
        return _folder(str(self._path or self.name), os.getpid())

    def where(self, name: str) -> str:
        return f"{self.name.rstrip('/')}/{name}"

    @contextmanager
    def errors_named(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except ToksmithError:
            raise
        except FileNotFoundError:
            raise NotFoundError(f"{self.where(name)}: is missing. Copy or build it again") from None
        except NotADirectoryError:
            raise NotFoundError(f"{self.name}: is a file. Name the corpus's folder") from None
        except self.folder.errors() as error:
            reason = getattr(error, "strerror", None) or error
            raise FileError(f"{self.where(name)}: can't be read: {reason}") from error

    def damaged(self, name: str, reason: str) -> FormatError:
        return FormatError(
            f"{self.where(name)}: is damaged: {reason}. Copy it again, or delete it and build again"
        )

    def check(self, file: StoredFile) -> None:
        """Reads every byte."""
        with self.opened(file) as stream:
            self._check_sum(file, stream)

    def read(self, file: StoredFile) -> bytes:
        """A small file's bytes, checked."""
        with self.opened(file) as stream:
            data = stream.read()
        self._check_sum(file, data)
        return data

    def _check_sum(self, file: StoredFile, data: bytes | BinaryIO) -> None:
        if checksum(data) != file.checksum:
            raise self.damaged(file.name, "its checksum is not the one that was recorded")

    def _check_size(self, file: StoredFile, size: int) -> None:
        if size != file.size:
            raise self.damaged(file.name, f"it has {size:,} bytes, and should have {file.size:,}")

    @contextmanager
    def opened(self, file: StoredFile) -> Iterator[BinaryIO]:
        with self.errors_named(file.name), self.folder.open(file.name) as stream:
            self._check_size(file, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            yield stream

    def values(self, file: StoredFile, dtype: DTypeLike, from_end: int, count: int) -> NDArray[Any]:
        """`count` values, from the one that is `from_end` before the file's end.

        Counting from there passes over any header. The result is read-only. It is read, not mapped,
        since copying over a mapped file kills the process.
        """
        width = np.dtype(dtype).itemsize
        start, size = file.size - from_end * width, count * width
        if not (start >= 0 and 0 <= count <= from_end):
            raise self.damaged(file.name, "its index points outside it")
        if not size:
            return np.zeros(0, dtype)
        with self.errors_named(file.name):
            if self._path is None:
                data = self.folder.read_range(file.name, start, start + size)
            else:
                with (self._path / file.name).open("rb") as stream:
                    self._check_size(file, stream.seek(0, os.SEEK_END))
                    stream.seek(start)
                    data = stream.read(size)
        if len(data) != size:
            raise self.damaged(file.name, "it is cut off")
        return np.frombuffer(data, dtype)

    def spec(self, record: TokenizerRecord) -> Spec:
        return read(self.read(record.file), name=self.where(record.file.name))

    def tokenizer(self, record: TokenizerRecord) -> Tokenizer:
        """A local copy is compiled only once, since loading goes through the cache."""
        if self._path is None:
            return Tokenizer(self.spec(record), name=record.name)
        return tokenizer_of(inner(load(self._path / record.file.name)).compiled, record.name)


@lru_cache(maxsize=16)
def _folder(name: str, _process: int) -> Folder:
    """A store's connections can't be shared with a forked child."""
    return open_folder(name)
