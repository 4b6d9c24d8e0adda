"""The folder where toksmith keeps what it has downloaded or compiled."""

import os
import sys
from pathlib import Path


def cache_folder() -> Path:
    """The cache's place. It may not exist yet, and it may not be writable.

    The default is what platformdirs gives, whose import takes longer than a whole load.
    """
    if chosen := os.environ.get("TOKSMITH_CACHE"):
        return Path(chosen).expanduser()
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local"
        return Path(local, "toksmith", "Cache")
    caches = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not caches.is_absolute():
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
        caches = Path(os.path.expanduser(usual))  # noqa: PTH111 (Path's raises with no home)
    return caches / "toksmith"


def temporary_folder() -> Path:
    """A new folder that lasts until the process exits, for a download that no cache can take."""
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="toksmith-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
