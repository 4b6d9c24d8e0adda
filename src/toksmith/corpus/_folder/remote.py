"""A build's folder in an object store, or at any other fsspec URL."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from toksmith._documents.files import is_url
from toksmith.corpus._folder.base import LOCK, Folder
from toksmith.errors import ArgumentError, MissingExtraError

_RENEWAL = 10
_LEASE = 60
"""Seconds. A store has no lock that ends with its process, so a run keeps renewing one."""


class RemoteFolder(Folder):
    """An upload is atomic in an object store, so files go straight to their names."""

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

    def _url(self, name: str) -> str:
        return f"{self._root}/{name}".rstrip("/")

    def name_of(self, path: str) -> str | None:
        start, inner = f"{self._root}/", self._files._strip_protocol(path)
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

    def staging(self) -> AbstractContextManager[str]:
        return tempfile.TemporaryDirectory(prefix="toksmith-")

    def _move_in(self, path: Path, name: str) -> None:
        self._files.put_file(str(path), self._url(name))
        path.unlink()

    def errors(self) -> tuple[type[Exception], ...]:
        return (Exception,)  # each store's client has errors of its own

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._take_lease()
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(_RENEWAL):
                with suppress(Exception):  # the next renewal is still in time
                    self._write_lease("overwrite")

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
        try:
            self._write_lease("create")
        except FileExistsError:
            raise self._held() from None

    def _write_lease(self, mode: str) -> None:
        self._files.pipe_file(self._url(LOCK), b"%d %d\n" % (time.time(), os.getpid()), mode=mode)

    def _held(self) -> Exception:
        return self._busy(f"Wait for it to end, or for {_LEASE} seconds if it was killed")
