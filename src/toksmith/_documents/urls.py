"""Files that fsspec reaches, such as those on S3."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO

from toksmith._documents.files import File, is_hidden, is_pattern, missing_extra, unreadable
from toksmith.errors import MissingExtraError, NotFoundError, ToksmithError

_VERSION_KEYS = ("etag", "blob_id", "mtime", "lastmodified", "last_modified", "updated", "created")
"""What file systems call a version, the most telling first."""

_FETCHED = 16 << 20
"""The bytes asked for at a time. Each reading thread holds as many."""


def find(url: str) -> dict[str, dict[str, File]]:
    """Return the files in each match of a URL, by the rules for local paths."""
    with _reaching(url):
        system, path = _system(url)
        system.invalidate_cache()
        if is_pattern(path) and not system.exists(path):
            named = system.glob(path, detail=True)
            if not named:
                raise NotFoundError(f"{url}: no such file, and none matches it as a pattern")
        elif (details := system.info(path))["type"] == "directory":
            named = {path: details}
        else:
            return {url: {"": _file(url, details)}}
        if "**" in path:  # it matches a folder's files as well as the folder
            named = {name: named[name] for name in named if named[name]["type"] != "directory"}
        matched = {}
        for match in sorted(named, key=_parts):
            is_folder = named[match]["type"] == "directory"
            found = system.find(match, detail=True) if is_folder else {match: named[match]}
            listing = {
                name.removeprefix(match).lstrip("/"): _file(_sibling(url, name), found[name])
                for name in sorted(found, key=_parts)
                if found[name]["type"] != "directory"
                and not name.endswith("/")  # an object that stands for a folder
                and _hidden_parts(name) <= _hidden_parts(path)  # hidden, unless it was asked for
            }
            matched[_sibling(url, match)] = {
                name: file._replace(is_in_folder=is_folder) for name, file in listing.items()
            }
        return matched


def look_again(file: File) -> File:
    """Return a file with its present size and version, past any cache of listings."""
    with _reaching(file.path):
        system, path = _system(file.path)
        system.invalidate_cache(path)
        return _file(file.path, system.info(path))


@contextmanager
def opened(file: File) -> Iterator[BinaryIO]:
    with _reaching(file.path):
        system, path = _system(file.path)
        with system.open(path, "rb", block_size=_FETCHED) as stored:
            # The memory file system gives all readers one object, and so one position.
            yield BytesIO(stored.getvalue()) if isinstance(stored, BytesIO) else stored


def _system(url: str) -> Any:
    """Return the file system that a URL leads to, and the path on it."""
    try:
        from fsspec import url_to_fs
    except ImportError:
        raise missing_extra(url, "fsspec") from None
    return url_to_fs(url)


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except ToksmithError:
        raise
    except ImportError as error:  # fsspec names the package
        raise MissingExtraError(f"{url}: {error}") from error
    except Exception as error:  # each file system's client has errors of its own
        raise unreadable(url, error) from error


def _file(url: str, details: dict[str, Any]) -> File:
    known = {key.lower(): value for key, value in details.items() if value is not None}
    if "size" not in known:
        return File(url)
    version = next((known[key] for key in _VERSION_KEYS if key in known), "")
    if hasattr(version, "timestamp"):  # one system may give a time in both forms
        version = version.timestamp()
    return File(url, known["size"], str(version).strip('"'))


def _parts(path: str) -> list[str]:
    return path.split("/")


def _hidden_parts(path: str) -> int:
    return sum(map(is_hidden, _parts(path)))


def _sibling(url: str, name: str) -> str:
    """Return the URL of `name` on the file system that `url` leads to, perhaps through a chain."""
    links = url.split("::")
    at = next(i for i, link in enumerate(links) if "://" in link)
    links[at] = name if "://" in name else f"{links[at].partition('://')[0]}://{name}"
    return "::".join(links)
