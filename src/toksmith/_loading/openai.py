"""OpenAI's rank files: from our cache, from tiktoken's, or from their published address."""

import os
from pathlib import Path

from toksmith._support import cache_folder, still_intact, temporary_folder, write_atomically
from toksmith.errors import FileError
from toksmith.formats import OPENAI_FILES, OPENAI_URL, PublishedFile

_TIMEOUT_SECONDS = 30.0


def fetch_openai(encoding: str, *, refresh: bool) -> Path:
    """Get the path of an encoding's rank file. `refresh` verifies a cached copy in full."""
    file = OPENAI_FILES[encoding]
    ours = cache_folder() / "openai" / file.name

    def check() -> bool:
        return _read_intact(ours, file) is not None

    if check() if refresh else still_intact([ours], ours.with_suffix(".checked"), check):
        return ours

    theirs = in_tiktoken_cache(file.url)
    found = _read_intact(theirs, file) if theirs else None
    data = found or _download(file, ours)
    try:
        write_atomically(ours, data)
    except OSError:
        return theirs if theirs and found else _keep_until_exit(file, data)
    return ours


def _is_intact(data: bytes, file: PublishedFile) -> bool:
    import hashlib

    return hashlib.sha256(data).hexdigest() == file.sha256


def _read_intact(path: Path, file: PublishedFile) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data if _is_intact(data, file) else None


def chosen_tiktoken_cache() -> str | None:
    """Return the folder that the user has given tiktoken, where "" turns its cache off."""
    return os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))


def in_tiktoken_cache(url: str) -> Path | None:
    """Return where tiktoken would keep a download, or None if its cache is turned off."""
    import hashlib
    import tempfile

    folder = chosen_tiktoken_cache()
    if folder == "":
        return None
    key = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    if folder:
        return Path(folder, key)
    try:
        return Path(tempfile.gettempdir(), "data-gym-cache", key)
    except OSError:  # a system with nothing writable has no temporary folder
        return None


def _download(file: PublishedFile, destination: Path) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    base = os.environ.get("TOKSMITH_OPENAI_URL") or OPENAI_URL
    url = f"{base.rstrip('/')}/{file.name}"
    advice = (
        f"Try again, or get the file another way and save it as {destination}, "
        "or set TOKSMITH_OPENAI_URL to a mirror or TIKTOKEN_CACHE_DIR to a cache that has it."
    )
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            data: bytes = response.read(file.size + 1)
    except (OSError, HTTPException, ValueError) as error:
        raise FileError(f"Can't download {url}: {error}. {advice}") from error
    if not _is_intact(data, file):
        raise FileError(
            f"{url} gave a cut-off or different file: its SHA-256 is not {file.sha256}. {advice}"
        )
    return data


def _keep_until_exit(file: PublishedFile, data: bytes) -> Path:
    try:
        path = temporary_folder() / file.name
        path.write_bytes(data)
    except OSError as error:
        raise FileError(
            f"There is nowhere to save {file.name}: {error}. "
            "Set TOKSMITH_CACHE to a writable folder with free space."
        ) from error
    return path
