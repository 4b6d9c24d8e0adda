"""Our own copies of tokenizers from the Hugging Face hub.

Finding a copy needs no huggingface_hub, whose import takes longer than a whole load, and it
outlives a clean-up of the hub's cache. A revision's folder holds a folder for each commit, and a
file that names the current one, so that an update never changes the files under a reader.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toksmith import _support
from toksmith._support import LARGEST_FILE, cache_folder, still_intact

_COMMIT = "commit"
_INDEX = "index"
"""Lists a copy's files. It is written last, so a copy that has it is whole."""
_CHECKSUM, _CHECKED = "checksum", "checked"


class HubAccess(NamedTuple):
    """How to reach the hub and its cache, where the environment is not to decide."""

    cache_dir: str | os.PathLike[str] | None = None
    token: str | bool | None = None
    local_files_only: bool = False


def fetch(
    repository: str, revision: str, inside: str, access: HubAccess, *, refresh: bool
) -> dict[str, Path]:
    """Get the main file and then the sidecars of a folder or a file `inside` a repository.

    All are from one commit. Only `refresh` asks the hub about a tokenizer that is cached.
    """
    place = f"{revision}:{inside}" if inside else revision
    escaped = place.replace("%", "%25").replace("/", "%2F").replace(":", "%3A")
    folder = cache_folder() / "hub" / f"{repository}@{escaped}"
    is_kept = access.cache_dir is None  # a cache that the caller chose is the only one
    if is_kept and not refresh:
        with suppress(OSError, ValueError):
            if ours := _find_copy(folder / (folder / _COMMIT).read_text("ascii")):
                return ours

    from toksmith._loading.hub.commit import find

    # A cache that was copied to a machine with no network may have files that name no commit.
    undated = _find_copy(folder) if is_kept else {}
    theirs, commit = find(repository, revision, inside, access, refresh=refresh, undated=undated)
    with suppress(OSError):
        size = sum(path.stat().st_size for path in theirs.values())
        if is_kept and commit and size <= LARGEST_FILE:
            ours = _copy(theirs, folder / commit)
            (folder / _INDEX).unlink(missing_ok=True)
            _support.write_atomically(folder / _COMMIT, commit.encode())
            return ours
    return theirs


def cached_repositories() -> list[str]:
    """List the hub ids of which the cache has a copy."""
    with suppress(OSError):
        files = (cache_folder() / "hub").glob("*/*@*/*")
        copies = [file.parent for file in files if file.name in (_COMMIT, _INDEX)]
        return sorted({f"{copy.parent.name}/{copy.name.partition('@')[0]}" for copy in copies})
    return []


def _find_copy(folder: Path) -> dict[str, Path]:
    with suppress(OSError, ValueError):
        files = {name: folder / name for name in (folder / _INDEX).read_text("utf-8").splitlines()}
        checksum = (folder / _CHECKSUM).read_bytes()
        if still_intact(files.values(), folder / _CHECKED, lambda: checksum == _checksum(files)):
            return files
    return {}


def _checksum(files: dict[str, Path]) -> bytes:
    import zlib

    return ascii([(name, zlib.crc32(path.read_bytes())) for name, path in files.items()]).encode()


def _copy(files: dict[str, Path], folder: Path) -> dict[str, Path]:
    for name, path in files.items():
        _support.write_atomically(folder / name, path.read_bytes())
    _support.write_atomically(folder / _CHECKSUM, _checksum(files))
    _support.write_atomically(folder / _INDEX, "\n".join(files).encode())
    return {name: folder / name for name in files}
