"""The folder where toksmith keeps what it has downloaded or compiled."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from toksmith import _kernel

# A file that changed more recently could change again with no change to its times.
_SETTLED_SECONDS = 2


def cache_folder() -> Path:
    """The cache's place. It may not exist yet, and it may not be writable.

    The default is what platformdirs gives, whose import takes longer than a whole load.
    """
    if chosen := os.environ.get("TOKSMITH_CACHE"):
        return _expanded(chosen)
    if sys.platform == "win32":
        return _expanded(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") / "toksmith" / "Cache"
    caches = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not caches.is_absolute():
        caches = _expanded("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    return caches / "toksmith"


def _expanded(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:  # with no home there is no cache
        return Path(os.devnull)


@cache
def build_id() -> str:
    """Identify the code that compiles tokenizers, so that no other version reads its images.

    The kernel holds a hash of all the sources as they were built. In a checkout the Python sources
    change with no new build, so there their sizes and times count too.
    """
    package = Path(__file__).parents[1]
    if not (package.parents[1] / "CMakeLists.txt").exists():
        return _kernel.BUILD
    facts = sorted(_sources_in(package))
    return f"{_kernel.checksum(ascii((_kernel.BUILD, facts)).encode()):016x}"


def _sources_in(folder: str | Path) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".json")):
            yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources_in(entry.path)


def stamp(paths: Iterable[Path], options: str) -> bytes | None:
    """What identifies the files' present content without reading it, if anything does."""
    facts = []
    for path in paths:
        status = path.stat()
        changed = max(status.st_mtime, status.st_ctime)
        if not stat.S_ISREG(status.st_mode) or abs(time.time() - changed) < _SETTLED_SECONDS:
            return None
        times = (status.st_mtime_ns, status.st_ctime_ns)
        facts.append((str(path.absolute()), status.st_ino, status.st_size, times))
    return ascii((build_id(), facts, options)).encode()


def still_intact(files: Iterable[Path], note: Path, check: Callable[[], bool]) -> bool:
    """What `check` says of downloaded files. A note spares reading them again until they change."""
    try:
        present = stamp(files, "")
        with suppress(OSError):
            if note.read_bytes() == present:
                return True
        is_intact = check()
    except OSError:
        return False
    if is_intact and present:
        from toksmith._support.storing import write_atomically

        with suppress(OSError):
            write_atomically(note, present)
    return is_intact


def temporary_folder() -> Path:
    """A new folder that lasts until the process exits, for a download that no cache can take."""
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="toksmith-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
