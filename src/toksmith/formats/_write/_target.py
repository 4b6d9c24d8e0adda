"""Where a tokenizer is saved, and in which format."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from toksmith._sources import write_atomically
from toksmith.errors import ArgumentError, ArgumentTypeError, FileError

FOLDER = "transformers"
FILE_NAMES = {
    "tokenizer.json": "tokenizer.json",
    "sentencepiece": "tokenizer.model",
    "tiktoken": "tokenizer.tiktoken",
    "toksmith": "tokenizer.toksmith",
}
"""Each format that is one file, and its name in a folder. The suffix stands for the format."""
FORMATS = (*FILE_NAMES, FOLDER)

_BY_SUFFIX = {Path(name).suffix: format for format, name in FILE_NAMES.items()}
_ONLY_READ = (".gguf", "vocab.txt", "vocab.json", "merges.txt", "tekken.json")
# transformers prefers these to the templates in tokenizer_config.json.
_OVERRIDES = ("chat_template.jinja", "additional_chat_templates")


def choose(path: str | os.PathLike[str], format: str | None) -> tuple[Path, str]:
    """The file or the folder to write, and its format."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str):
        raise ArgumentTypeError(f"the path must be a str or a Path, not {type(path).__name__}.")
    if not name or "\0" in name:
        raise ArgumentError(f"{name!r} is not a path; name a file or a folder.")
    if format is not None and format not in FORMATS:
        raise ArgumentError(f"the format {format!r} is not one of {', '.join(FORMATS)}.")

    target = Path(os.path.expanduser(name))  # noqa: PTH111, as Path's raises for an unknown user
    if name.endswith(("/", os.sep)) or os.path.isdir(target):  # noqa: PTH112, as Path's can raise
        if format in (None, "tokenizer.json", FOLDER):
            return target, FOLDER
        return target / FILE_NAMES[format], format
    return target, format or _format_of(target)


def _format_of(path: Path) -> str:
    if path.name.lower().endswith(_ONLY_READ):
        raise ArgumentError(
            f"{path.name} is the name of a format that toksmith reads but doesn't write. "
            f"Name a folder, or a file that ends in one of {', '.join(_BY_SUFFIX)}."
        )
    has_extension = path.suffix[1:].isalpha()  # "Qwen2.5-7B" has none
    return _BY_SUFFIX.get(path.suffix.lower(), "tokenizer.json" if has_extension else FOLDER)


def store(path: Path, content: bytes | Mapping[str, bytes]) -> None:
    """Write a file, or files in a folder. Until all is on the disk, nothing there changes."""
    try:
        if not isinstance(content, bytes):
            _store_folder(path, content)
        elif path.exists() and not path.is_file():
            raise FileError(f"can't write {path}: it is not an ordinary file. Choose another path.")
        else:
            write_atomically(path, content)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"can't write {path}: {error.strerror}. Choose another path.") from None


def _store_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    for name in _OVERRIDES:
        if (folder / name).exists():
            raise FileError(
                f"{folder / name} would take the place of this tokenizer's chat templates. "
                "Remove it, or choose another folder."
            )
    exists = folder.is_dir()
    partial = (folder if exists else folder.parent) / f".{os.urandom(8).hex()}.partial"
    try:
        partial.mkdir(parents=True)
        for name, data in files.items():
            (partial / name).write_bytes(data)
        if exists:
            for name in files:
                (partial / name).replace(folder / name)
        else:
            partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
