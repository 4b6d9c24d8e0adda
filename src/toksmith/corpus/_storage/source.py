"""Reading a finished folder's manifest and files, from any thread or process."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from toksmith._core import Tokenizer, inner, tokenizer_of
from toksmith._loading import load
from toksmith.corpus._storage import (
    UNFINISHED,
    Folder,
    LocalFolder,
    folder_name,
    open_folder,
    packed_manifest,
)
from toksmith.corpus._storage.manifest import (
    NAME,
    SPLITS,
    VERSION,
    Manifest,
    Shard,
    StoredFile,
    TokenizerRecord,
    checksum,
    from_bytes,
)
from toksmith.corpus._storage.packed_manifest import PackedManifest, PackedShard
from toksmith.corpus._storage.remote import RemoteFolder
from toksmith.errors import ArgumentError, FileError, FormatError, NotFoundError, ToksmithError
from toksmith.formats import read
from toksmith.spec import Spec


class Source:
    """Reads a finished folder. It holds nothing but a name, so it survives forking and pickling."""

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
        """Check a file's size and checksum, which reads every byte."""
        with self.opened(file) as stream:
            self._check_sum(file, stream)

    def read(self, file: StoredFile) -> bytes:
        """Read a small file, and check its size and checksum."""
        with self.opened(file) as stream:
            data = stream.read()
        self._check_sum(file, data)
        return data

    def _check_sum(self, file: StoredFile, data: bytes | BinaryIO) -> None:
        if checksum(data) != file.checksum:
            raise self.damaged(file.name, "its checksum is not the one that was recorded")

    @contextmanager
    def opened(self, file: StoredFile) -> Iterator[BinaryIO]:
        with self.errors_named(file.name), self.folder.open(file.name) as stream:
            if (size := stream.seek(0, os.SEEK_END)) != file.size:
                reason = f"it has {size:,} bytes, and should have {file.size:,}"
                raise self.damaged(file.name, reason)
            stream.seek(0)
            yield stream

    def values(
        self, file: StoredFile, dtype: DTypeLike, total: int, first: int, last: int
    ) -> NDArray[Any]:
        """Read `[first:last]` of the `total` values that a file ends with, after any header.

        The result is read-only. It is read, not mapped, since copying over a mapped file kills the
        process.
        """
        width = np.dtype(dtype).itemsize
        start, size = file.size - (total - first) * width, (last - first) * width
        if not (start >= 0 and first <= last <= total):
            raise self.damaged(file.name, "its index points outside it")
        if not size:
            return np.zeros(0, dtype)
        if isinstance(folder := self.folder, RemoteFolder):
            with self.errors_named(file.name):
                data = folder.read_range(file.name, start, start + size)
        else:
            with self.opened(file) as stream:
                stream.seek(start)
                data = stream.read(size)
        if len(data) != size:
            raise self.damaged(file.name, "it is cut off")
        return np.frombuffer(data, dtype)

    def spec(self, record: TokenizerRecord) -> Spec:
        return read(self.read(record.file), name=self.where(record.file.name))

    def tokenizer(self, record: TokenizerRecord) -> Tokenizer:
        """Load the folder's tokenizer.

        A local copy is compiled only once, since loading goes through the cache.
        """
        if self._path is None:
            return Tokenizer(self.spec(record), name=record.name)
        return tokenizer_of(inner(load(self._path / record.file.name)).compiled, record.name)


@lru_cache(maxsize=16)
def _folder(name: str, _process: int) -> Folder:
    """Open a folder once for each process, since a forked child can't share its connections."""
    return open_folder(name)


MANIFESTS: dict[str, tuple[type[Manifest | PackedManifest], int]] = {
    NAME: (Manifest, VERSION),
    packed_manifest.NAME: (PackedManifest, packed_manifest.VERSION),
}

_Shard = TypeVar("_Shard", Shard, PackedShard)


def read_manifest(source: Source) -> Manifest | PackedManifest:
    return parse_manifest(source, *find_manifest(source))


def parse_manifest(source: Source, name: str, data: bytes) -> Manifest | PackedManifest:
    return from_bytes(data, source.where(name), *MANIFESTS[name])


def find_manifest(source: Source) -> tuple[str, bytes]:
    """Give the name and the bytes of a folder's manifest.

    It is written last, so a folder that has one is finished.
    """
    with source.errors_named():
        for name in MANIFESTS:
            if (data := source.folder.read(name)) is not None:
                return name, data
        if source.folder.sizes(UNFINISHED):
            problem = "is unfinished. If nothing is writing to it, run the same command again"
        elif source.folder.sizes():
            problem = f"has no {NAME}. Name a folder that `toksmith corpus build` wrote"
        else:
            problem = "no such folder, or it is empty"
    raise NotFoundError(f"{source.name}: {problem}")


def stored_files(manifest: Manifest | PackedManifest) -> list[StoredFile]:
    files = [manifest.tokenizer.file, *(file for shard in manifest.shards for file in shard.files)]
    if isinstance(manifest, Manifest) and manifest.skipped.file:
        files.append(manifest.skipped.file)
    return files


def shards_of(shards: Sequence[_Shard], split: object) -> list[_Shard]:
    if split not in (*SPLITS, "all"):
        raise ArgumentError(f"split must be one of {', '.join(SPLITS)} or all, not {split!r}.")
    return [shard for shard in shards if split in (shard.split, "all")]
