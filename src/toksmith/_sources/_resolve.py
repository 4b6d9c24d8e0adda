"""Decide whether a source is a path, a known name or a hub id."""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from toksmith._sources import _hub, _openai
from toksmith._sources._names import HUB_REPOSITORIES, nearest_names, openai_encoding
from toksmith.errors import ArgumentError, ArgumentTypeError, FileError, NotFoundError

_FILE_SUFFIXES = (".json", ".model", ".tiktoken", ".txt", ".gguf")


class Source(NamedTuple):
    path: Path
    name: str
    """A short name to show."""
    encoding: str | None = None
    """Which of OpenAI's encodings was asked for, since two may share a file."""


def resolve(
    source: str | os.PathLike[str], *, revision: str | None = None, refresh: bool = False
) -> Source:
    """Find a tokenizer's file, and download it if no cache has it or `refresh` is set.

    A file, or a folder that holds a tokenizer, comes before a name that is spelled the same,
    unless `revision` asks for the hub. A path object is never taken for a name.
    """
    text = _as_text(source)
    may_be_name = isinstance(source, str) and not text.endswith(_FILE_SUFFIXES)
    repository = _repository(text) if may_be_name else None
    if revision is not None:
        _check_revision(revision)
        if repository is None:
            raise ArgumentError(
                f"revision= is for hub repositories, and {text!r} is not one. Leave it out."
            )
        return Source(_hub.fetch(repository, revision, refresh=refresh), f"{text}@{revision}")

    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on an unknown user)
    if file := _find_file(path):
        return Source(file, _display_name(file))
    if repository:
        return Source(_hub.fetch(repository, "main", refresh=refresh), text)
    if may_be_name and "/" not in text and (encoding := openai_encoding(text)):
        return Source(_openai.fetch(encoding, refresh=refresh), encoding, encoding)
    raise _not_found(text, path, may_be_name)


def _as_text(source: object) -> str:
    text = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(text, str):
        raise ArgumentTypeError(
            f"A tokenizer's source is a name or a path, not {type(text).__name__}. "
            "Pass a str such as 'gpt2', or a pathlib.Path."
        )
    if not text:
        raise ArgumentError("The tokenizer's name is empty. Give a name such as 'gpt2', or a path.")
    return text


def _check_revision(revision: object) -> None:
    if not isinstance(revision, str):
        raise ArgumentTypeError(
            f"revision= takes a branch, tag or commit as a str, not {type(revision).__name__}."
        )
    # Git allows none of these in a name, and caches make file names out of revisions.
    if not revision.isprintable() or re.search(r"^$|^/|\.\.|[ :\\]", revision):
        raise ArgumentError(f"revision={revision!r} is not the name of a branch, tag or commit.")


def _repository(name: str) -> str | None:
    """The hub id that `name` is, or is short for."""
    if "/" not in name:
        return HUB_REPOSITORIES.get(name)
    return name if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) else None


def _find_file(path: Path) -> Path | None:
    """The file at `path`, or the tokenizer's file in the folder at `path`."""
    try:
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except (OSError, ValueError):
        return None
    if not is_folder:
        return path
    try:
        entries = sorted(entry.name for entry in path.iterdir())
    except OSError as error:
        raise FileError(f"Can't list the folder {path}: {error.strerror}.") from error
    for name in ("tokenizer.json", "tokenizer.model"):
        if name in entries:
            return path / name
    rank_files = [name for name in entries if name.endswith(".tiktoken")]
    if len(rank_files) > 1:
        raise ArgumentError(
            f"The folder {path} holds several tokenizers: {', '.join(rank_files)}. "
            "Pass the path of one."
        )
    return path / rank_files[0] if rank_files else None


def _display_name(file: Path) -> str:
    """The file's name, or its folder's where the file's says nothing."""
    folder = file.absolute().parent.name
    return folder if file.stem == "tokenizer" and folder not in ("", "..") else file.stem


def _not_found(text: str, path: Path, may_be_name: bool) -> FileError:
    if "://" in text:
        return NotFoundError(
            f"{text!r} is an address. Give a hub id such as 'org/name', "
            "or download the file and pass its path."
        )
    try:
        path.stat()
    except PermissionError as error:
        return FileError(f"Can't open {path}: {error.strerror}. Check its folders' permissions.")
    except (OSError, ValueError):
        pass
    else:
        return NotFoundError(
            f"The folder {path} holds no tokenizer.json, tokenizer.model or *.tiktoken file. "
            "Pass the path of the tokenizer's file."
        )
    if not may_be_name or path.name != text:
        return NotFoundError(f"There is no file or folder {text!r}. Check the path.")
    nearest = nearest_names(text)
    guess = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return NotFoundError(
        f"There is no tokenizer, file or folder named {text!r}.{guess} Give a path, a hub id "
        "such as 'org/name', or a name such as 'gpt2', 'o200k_base' or 'gpt-4o'."
    )
