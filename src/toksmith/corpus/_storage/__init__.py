"""The folder that a build writes to, on a disk or at an fsspec URL.

A file is written whole in a staging folder, and only then gets its name, so whatever has a name
is complete. `toksmith-unfinished/` holds all that only a running or stopped build needs.
"""

import os

from toksmith._documents import is_url
from toksmith.corpus._storage.folder import LOCK, UNFINISHED, Folder
from toksmith.corpus._storage.local import LocalFolder, on_this_disk
from toksmith.corpus._storage.remote import RemoteFolder
from toksmith.errors import ArgumentError, ArgumentTypeError

__all__ = ["LOCK", "UNFINISHED", "Folder", "LocalFolder", "folder_name", "open_folder"]


def folder_name(value: object, argument: str = "output") -> str:
    name = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(name, str):
        raise ArgumentTypeError(f"{argument} must be a str or a Path, not {type(value).__name__}.")
    if name in ("", "-") or "\0" in name:
        raise ArgumentError(f"{name!r} is not a folder. Name one, or a URL such as s3://bucket/a.")
    return name


def open_folder(name: str) -> Folder:
    path = on_this_disk(name)
    return RemoteFolder(path) if is_url(path) else LocalFolder(path)
