"""The folder where toksmith keeps what it has downloaded or compiled."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """The cache's place. It may not exist yet, and it may not be writable."""
    if chosen := os.environ.get("TOKSMITH_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("toksmith", appauthor=False)


def write_atomically(path: Path, data: bytes | bytearray | memoryview) -> None:
    """Write a file, making its folders, so that readers see all of it or none of it.

    Raises OSError if it can't, and then leaves no partial file behind.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def temporary_folder() -> Path:
    """A new folder that lasts until the process exits, for a download that no cache can take."""
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="toksmith-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
