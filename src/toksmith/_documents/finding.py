"""Finding the files that paths, folders, patterns and URLs name."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator

from toksmith._documents.files import (
    FORMATS,
    STDIN,
    File,
    is_hidden,
    is_pattern,
    is_url,
    unreadable,
)
from toksmith.errors import DocumentError, NotFoundError


def find_files(
    paths: Iterable[str | os.PathLike[str]], leave_out: Callable[[str], bool] | None = None
) -> list[File]:
    """Find all the files that `paths` name before any is read, so that a typo fails at once.

    A folder gives the files below it that hold its documents, ordered by name, code point by code
    point. A path that names nothing may be a pattern, or start with a format, as "text:a.csv" does.
    A file whose path `leave_out` accepts is treated as if it weren't there.
    """
    files = []
    for path in [os.fspath(path) for path in paths]:
        format, _, rest = path.partition(":")
        if format in FORMATS and rest and not is_url(path) and not os.path.lexists(path):
            files += [file._replace(stated_format=format) for file in _find(rest, leave_out)]
        else:
            files += _find(path, leave_out)
    return files


def refuse_if_changed(file: File) -> None:
    """Raise unless the file is still as `find_files` found it."""
    if file.version is None:
        return
    if file.is_url:
        from toksmith._documents.urls import look_again

        now = look_again(file)
    else:
        now = _find(file.path, None)[0]
    if (now.size, now.version) != (file.size, file.version):
        raise DocumentError(
            f"{file.name}: has changed since the run began. Put it back as it was, or start anew"
        )


def _find(path: str, leave_out: Callable[[str], bool] | None) -> list[File]:
    if path == STDIN:
        return [File(STDIN)]
    if is_url(path):
        from toksmith._documents.urls import find

        matched = find(path)
    else:
        matched = _find_local(path)
    if not any(matched.values()):
        raise NotFoundError(f"{path}: this folder has no files, or only hidden ones")
    if list(matched) == [path] and (named := matched[path].get("")):
        return [] if leave_out and leave_out(path) else [named]
    from toksmith._documents.folders import documents_in, is_project

    files: list[File] = []
    for match, listing in matched.items():
        kept = {name: f for name, f in listing.items() if not (leave_out and leave_out(f.path))}
        files += documents_in(match, kept) if kept and "" not in kept else kept.values()
    if len(files) > 1 and not all(file.is_in_folder for file in files):  # a pattern's matches
        listing = {file.path.replace(os.sep, "/"): file for file in files}
        if is_project(listing, [name for name in listing if listing[name].format() != "text"]):
            return [file._replace(is_in_project=True) for file in files]
    return files


def _find_local(path: str) -> dict[str, dict[str, File]]:
    """Return the files in each match of a path. A match that is a file lists itself as ""."""
    matches = _matches(path)
    try:
        return {
            match: {
                file.path[len(match) :].replace(os.sep, "/").lstrip("/"): file
                for file in _walk(match)
            }
            for match in matches
        }
    except OSError as error:
        raise unreadable(error.filename, error) from error


def _matches(path: str) -> list[str]:
    if os.path.lexists(path) or not is_pattern(path):
        return [path]
    from glob import glob

    found = glob(path, recursive=True)  # noqa: PTH207 - Path.glob takes hidden files
    if not found:
        raise NotFoundError(f"{path}: no such file or folder, and none matches it as a pattern")
    if "**" in path:  # it matches a folder's files as well as the folder
        found = list(filter(os.path.isfile, found))
    return sorted(set(found), key=lambda match: match.split(os.sep))  # noqa: PTH206


def _walk(path: str, ancestors: tuple[os.stat_result, ...] = ()) -> Iterator[File]:
    status = os.stat(path)  # noqa: PTH116 - Path would take "" for the current folder
    if stat.S_ISREG(status.st_mode):
        yield File(path, status.st_size, str(status.st_mtime_ns), is_in_folder=bool(ancestors))
    elif not stat.S_ISDIR(status.st_mode):
        if not ancestors:  # a pipe that nobody named may have no writer, and would block for ever
            yield File(path)
    elif not any(os.path.samestat(status, ancestor) for ancestor in ancestors):  # a link can loop
        with os.scandir(path) as entries:
            children = sorted(entry.path for entry in entries if not is_hidden(entry.name))
        for child in children:
            yield from _walk(child, (*ancestors, status))
