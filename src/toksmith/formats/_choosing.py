"""Telling a file's name from a folder's, and choosing among a GGUF model's quantizations."""

import re
from collections.abc import Callable, Collection

from toksmith.errors import ArgumentError
from toksmith.formats import _folders

_FILE_SUFFIXES = (".json", ".model", ".tiktoken", ".txt", ".gguf", ".toksmith")
_QUANTIZATION = (
    r"(?i)(?<![a-z0-9])(?:UD[-_.]|i1[-_.])?"
    r"(?:[IT]?Q\d(?:_(?:K|\d|[A-Z]{1,3}))*|B?FP?(?:16|32)|[MN][XV]FP4(?:_MOE)?)(?![a-z0-9])"
)


def is_file_name(name: str) -> bool:
    return name.endswith(_FILE_SUFFIXES) or bool(re.search(r"\.model\.v\d\w*$", name))


def stands_alone(name: str) -> bool:
    """Whether a path in a repository names a file that is loaded without sidecars."""
    return is_file_name(name) and not name.endswith(("vocab.json", "vocab.txt"))


def main_file(entries: Callable[[str], Collection[str]], place: str) -> str | None:
    """The path of the main file in a folder, which `place` describes for errors.

    `entries("")` lists that folder, and `entries("a/")` one inside it. Folders' names end in a
    slash. A large GGUF model has a folder for each quantization, and any of them will do.
    """
    names = sorted(entries(""))
    quantizations = [name for name in names if re.fullmatch(f"{_QUANTIZATION}/", name)]
    for folder in ["", *quantizations[:1]]:
        models = _one_for_each_model(sorted(entries(folder)) if folder else names)
        try:
            if main := _folders.main_file(models, place):
                return folder + main
        except ArgumentError as error:
            raise ArgumentError(f"{error} Or name it as subfolder= (--subfolder).") from None
    return None


def _one_for_each_model(names: Collection[str]) -> list[str]:
    """The names, less the GGUF files that differ from an earlier one only in quantization."""
    first: dict[object, str] = {}
    for name in names:
        if not name.endswith(".gguf"):
            first[name] = name
        elif not re.search(r"^\.|imatrix(_\w+)?\.gguf$", name):  # statistics, with no vocabulary
            model = re.sub(r"-00001-of-\d{5}(?=\.gguf$)", "", re.sub(_QUANTIZATION, "", name))
            first.setdefault(tuple(re.findall(r"[^-_.]+", model.lower())), name)
    return list(first.values())
