"""Where a tokenizer is saved, and in which format."""

import os
from collections.abc import Mapping
from pathlib import Path

from toksmith._arguments import as_path
from toksmith._storing import store, store_folder
from toksmith.errors import ArgumentError, FileError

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
    target, name = as_path("the path", path), os.fspath(path)
    if not name:
        raise ArgumentError(f"{name!r} is not a path; name a file or a folder.")
    if format is not None and format not in FORMATS:
        raise ArgumentError(f"the format {format!r} is not one of {', '.join(FORMATS)}.")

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


def put(target: Path, content: bytes | Mapping[str, bytes]) -> None:
    """Write a tokenizer's file, or its files in a folder."""
    if isinstance(content, bytes):
        store(target, content)
        return
    for name in _OVERRIDES:
        if os.path.exists(target / name):  # noqa: PTH110, as Path's can raise
            raise FileError(
                f"{target / name} would take the place of this tokenizer's chat templates. "
                "Remove it, or choose another folder."
            )
    store_folder(target, content)
