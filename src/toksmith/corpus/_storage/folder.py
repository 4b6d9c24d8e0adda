"""What a build needs of a folder, wherever it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from toksmith.corpus._storage.manifest import StoredFile, checksum
from toksmith.errors import FileError, ToksmithError

UNFINISHED = "toksmith-unfinished"
LOCK = f"{UNFINISHED}/lock"


class Folder(ABC):
    """A folder that a run writes to. Names are relative to it, with `/` between their parts."""

    def __init__(self, name: str) -> None:
        self.name = name

    def where(self, name: str) -> str:
        """Give the path or the URL of a name in it. In a chain of URLs, the first has the path."""
        scheme, mark, rest = self.name.partition("://")
        path, link, others = rest.partition("::")
        if not mark:
            return f"{self.name.rstrip('/')}/{name}"
        return f"{scheme}://{path.rstrip('/')}/{name}{link}{others}"

    @abstractmethod
    def name_of(self, path: str) -> str | None:
        """Give the name that a path or a URL has in it, if it is inside."""

    @abstractmethod
    def sizes(self, part: str = "") -> dict[str, int]:
        """Give the size of each file directly in it, or in its folder `part`, if that exists."""

    @abstractmethod
    def open(self, name: str) -> BinaryIO: ...

    @abstractmethod
    def remove(self, name: str) -> None:
        """Remove a file or a folder, if it exists."""

    @abstractmethod
    def set_aside(self, name: str) -> None:
        """Take a file out of the way of a run that will replace it."""

    @abstractmethod
    def put_back(self) -> None:
        """Return what was set aside, where that is possible, after a run that came to nothing."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out. This makes the folder and `toksmith-unfinished/`."""

    @abstractmethod
    def staging(self) -> AbstractContextManager[str]:
        """Make a local folder of the caller's own, which is removed afterwards."""

    @abstractmethod
    def _move_in(self, path: Path, name: str) -> None: ...

    def publish(self, path: Path, part: str = "") -> StoredFile:
        """Move a staged file in. Once this returns, it survives a loss of power."""
        with path.open("rb") as file:
            stored = StoredFile(name=path.name, size=path.stat().st_size, checksum=checksum(file))
        self._move_in(path, f"{part}/{path.name}" if part else path.name)
        return stored

    def read(self, name: str) -> bytes | None:
        try:
            with self.open(name) as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> StoredFile:
        part, _, last = name.rpartition("/")
        with self.staging() as staging:
            Path(staging, last).write_bytes(data)
            return self.publish(Path(staging, last), part)

    @contextmanager
    def errors_named(self) -> Iterator[None]:
        try:
            yield
        except ToksmithError:
            raise
        except NotADirectoryError:
            raise FileError(f"{self.name}: is a file, or lies in one. Name a folder.") from None
        except self.errors() as error:
            raise FileError(
                f"can't write to {self.name}: {getattr(error, 'strerror', None) or error}. "
                "Finished shards are kept: once that is mended, the same command resumes."
            ) from error

    def errors(self) -> tuple[type[Exception], ...]:
        """Give the errors that a read or a write raises when it fails."""
        return (OSError,)

    def _busy(self, fix: str) -> FileError:
        return FileError(f"another run is writing to {self.name}. {fix}, or choose another folder.")
