"""Where a tokenizer's files are on this disk."""

import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    """A tokenizer's main file on this disk, with what goes with it."""

    path: Path
    name: str
    """A short name to show."""
    encoding: str | None = None
    """Which of OpenAI's encodings was asked for, since two may share a file."""
    sidecars: Mapping[str, Path] | None = None
    """The files that go with it, by their usual names, or None if it stands alone."""


def find_on_disk(path: Path) -> Source | None:
    """Find the file at `path`, or the tokenizer in the folder at `path`."""
    try:
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except (OSError, ValueError):
        return None
    if not is_folder and not path.name.endswith(("vocab.json", "vocab.txt")):
        return Source(path, _display_name(path))

    from toksmith.formats._folders import files_at

    if (files := files_at(path, is_folder=is_folder)) is None:
        return None
    main, sidecars = files
    return Source(main, _display_name(main), sidecars=sidecars)


def _display_name(file: Path) -> str:
    """Name a tokenizer after its file, or after its folder if the file's name says nothing."""
    folder = file.absolute().parent.name
    is_plain = file.stem in ("tokenizer", "vocab", "spiece", "sentencepiece.bpe")
    is_plain |= file.name in ("tokenizer_config.json", "config.json")
    return folder if is_plain and folder not in ("", "..") else file.stem
