"""A build's folder in an object store, or at any other fsspec URL."""

import inspect
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from toksmith._documents import is_url
from toksmith.corpus._storage.folder import LOCK, UNFINISHED, Folder
from toksmith.errors import ArgumentError, MissingExtraError, UnsupportedError

_RENEWAL = 10
_LEASE = 60
"""The seconds that a lease lasts.

A store has no lock that ends with its process, so a run keeps renewing one.
"""


class RemoteFolder(Folder):
    """A folder at an fsspec URL. An object store has no folders, and an upload to it is atomic.

    Elsewhere, as over SFTP, folders have to be made, and a file is renamed once it is whole.
    """

    def __init__(self, url: str) -> None:
        import fsspec

        super().__init__(url)
        try:
            self._files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except ImportError as error:
            raise MissingExtraError(f"{url}: {error}") from None
        except ValueError as error:
            raise ArgumentError(f"{url}: {error}. Name a folder, or a URL such as s3://") from None
        self._root = root.rstrip("/")
        # It splits off the bucket. Asking such a store for a folder would create a mistyped bucket.
        self._is_store = hasattr(self._files, "split_path")

    def _url(self, name: str) -> str:
        return f"{self._root}/{name}".rstrip("/")

    def name_of(self, path: str) -> str | None:
        # fsspec's public functions would either connect, or take gs://a/b for s3://a/b.
        if (strip := getattr(self._files, "_strip_protocol", None)) is None:
            raise UnsupportedError(
                f"{self.name}: with this version of fsspec, toksmith can't tell the inputs from "
                "the output. Write to a folder on a disk, and copy that."
            )
        start, inner = f"{self._root}/", strip(path)
        return inner.removeprefix(start) if is_url(path) and inner.startswith(start) else None

    def sizes(self, part: str = "") -> dict[str, int]:
        with suppress(FileNotFoundError):
            entries: list[dict[str, Any]] = self._files.ls(self._url(part), detail=True)
            return {e["name"].rpartition("/")[2]: e["size"] for e in entries if e["type"] == "file"}
        return {}

    def open(self, name: str) -> BinaryIO:
        file: BinaryIO = self._files.open(self._url(name), "rb")
        return file

    def read_range(self, name: str, start: int, stop: int) -> bytes:
        data: bytes = self._files.cat_file(self._url(name), start=start, end=stop)
        return data

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(self._url(name), recursive=True)

    def set_aside(self, name: str) -> None:
        self.remove(name)  # a store could only copy it

    def put_back(self) -> None:
        pass

    def staging(self) -> AbstractContextManager[str]:
        return tempfile.TemporaryDirectory(prefix="toksmith-")

    def _move_in(self, path: Path, name: str) -> None:
        if self._is_store:
            self._files.put_file(str(path), self._url(name))
        else:
            partial = self._url(f"{UNFINISHED}/{os.urandom(8).hex()}.partial")
            self._files.put_file(str(path), partial)
            self._files.mv(partial, self._url(name))
        path.unlink()

    def errors(self) -> tuple[type[Exception], ...]:
        return (Exception,)  # each store's client has errors of its own

    @contextmanager
    def locked(self) -> Iterator[None]:
        if not self._is_store:
            self._files.makedirs(self._url(UNFINISHED), exist_ok=True)
        self._take_lease()
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(_RENEWAL):
                with suppress(Exception):  # the next renewal is still in time
                    self._write_lease()

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            ended.set()
            renewer.join()
            self.remove(LOCK)

    def _take_lease(self) -> None:
        if (held := self.read(LOCK)) is not None:
            renewed = int(held.split()[0]) if held[:1].isdigit() else 0
            if time.time() < renewed + _LEASE:
                raise self._held()
            self.remove(LOCK)
        # Only since fsspec 2024.12 can a write fail because another run has just made the file.
        is_exclusive = "mode" in inspect.signature(self._files.pipe_file).parameters
        try:
            self._write_lease(**{"mode": "create"} if is_exclusive else {})
        except FileExistsError:
            raise self._held() from None

    def _write_lease(self, **options: str) -> None:
        self._files.pipe_file(self._url(LOCK), b"%d %d\n" % (time.time(), os.getpid()), **options)

    def _held(self) -> Exception:
        return self._busy(f"Wait for it to end, or for {_LEASE} seconds if it was killed")
