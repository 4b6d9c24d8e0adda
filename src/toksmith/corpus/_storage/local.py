"""A folder on a disk, which may be shared."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from toksmith.corpus._storage.folder import LOCK, UNFINISHED, Folder

_ASIDE = f"{UNFINISHED}/replaced"


def on_this_disk(name: str) -> str:
    """Turn a URL of the local file system into its path. Any other name stays."""
    return name.removeprefix("file://").removeprefix("local://")


class LocalFolder(Folder):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.path = Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111 (Path's raises)

    def name_of(self, path: str) -> str | None:
        real = Path(os.path.realpath(on_this_disk(path)))
        return real.relative_to(self.path).as_posix() if real.is_relative_to(self.path) else None

    def sizes(self, part: str = "") -> dict[str, int]:
        with suppress(FileNotFoundError), os.scandir(self.path / part) as entries:
            return {entry.name: entry.stat().st_size for entry in entries if entry.is_file()}
        return {}

    def open(self, name: str) -> BinaryIO:
        return (self.path / name).open("rb")

    def remove(self, name: str) -> None:
        if (self.path / name).is_dir():
            shutil.rmtree(self.path / name, ignore_errors=True)
        else:
            (self.path / name).unlink(missing_ok=True)

    def set_aside(self, name: str) -> None:
        (self.path / _ASIDE).mkdir(exist_ok=True)
        if os.path.lexists(kept := self.path / _ASIDE / name):  # by a run that never ended
            self.remove(name)
        else:
            (self.path / name).rename(kept)

    def put_back(self) -> None:
        for kept in sorted((self.path / _ASIDE).glob("*"), reverse=True):  # the manifest last
            kept.replace(self.path / kept.name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out with a lock, which the system lets go however its process ends."""
        import filelock

        (self.path / UNFINISHED).mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise self._busy("Wait for it to end") from None
        with held:
            for abandoned in (self.path / UNFINISHED).glob("staging-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            yield
        if os.name == "nt":  # where the open lock keeps its folder from being removed
            with suppress(OSError):
                (self.path / UNFINISHED).rmdir()

    def staging(self) -> AbstractContextManager[str]:
        parent = self.path / UNFINISHED
        return tempfile.TemporaryDirectory("", "staging-", parent, ignore_cleanup_errors=True)

    def _move_in(self, path: Path, name: str) -> None:
        """Give a staged file its name.

        A file that it replaces passes on its mode, and a symbolic link leads to the new one.
        """
        if (old := self.path / _ASIDE / name).is_symlink():
            old.replace(self.path / name)
        target = Path(os.path.realpath(self.path / name))
        if target.parent != (self.path / name).parent:  # which may be on another disk
            path = Path(shutil.move(path, target.with_name(f".{os.urandom(8).hex()}.partial")))
        _sync(path, os.O_RDWR)
        for replaced in old, target:
            with suppress(FileNotFoundError):
                shutil.copymode(replaced, path)
        path.replace(target)
        if os.name == "posix":
            _sync(target.parent, os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
