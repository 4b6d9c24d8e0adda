"""A data set's splits, such as train and test: telling them apart, and refusing to mix them.

These have nothing to do with the `Split` of splits.py, which is a worker's share of a file.
"""

import glob
import re
import shlex
from collections.abc import Callable, Collection, Iterable
from posixpath import commonpath, dirname
from typing import TypeAlias

from toksmith._documents.fields import listed
from toksmith._support import common_start
from toksmith.errors import DocumentError

Splits: TypeAlias = dict[str, dict[str, None]]
"""Each split's files, as an ordered set. Those that name no split are under ""."""

_Way: TypeAlias = Callable[[str], str]
"""Gives the split that a path names, or ""."""

_SPLIT_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "heldout", "holdout"), "test"),
}
"""The words by which `datasets` knows a split, and two that it doesn't."""
_SEPARATORS = r"(?:sets?|data)?(?:[-._ 0-9=/]+|$)"
"""Those of `datasets`, so that "latest" names no split; but "testset" and "TestData" do."""
_STATED = re.compile(r"(?i)(?:^|/)split=([^/]+)/|^data/([\w.]+)-\d{5}-of-\d{5}[^/]*$")
"""Hive's partitions, and the shards of `push_to_hub`, whose splits may have any name."""
_MOST_SHOWN = 6


def splits_by_name(names: Iterable[str], *, in_folders: bool = True) -> Splits:
    """Group files by the split in their folders' names or else their own, if any has one."""
    names = list(names)
    ways: list[_Way] = [_stated, _in_folder_name, _in_file_name] if in_folders else [_in_file_name]

    def any_way(name: str) -> str:
        return next(filter(None, (way(name) for way in ways)), "")

    if not any(map(any_way, names)):
        return {}
    has_train_shards = "train" in map(_of_shard, names)  # then other shards name splits too
    for split_of in [*ways, *([_of_shard] if has_train_shards else []), any_way]:
        splits: Splits = {}
        for name in names:
            splits.setdefault(split_of(name), {})[name] = None
        if len(splits.keys() - {""}) > 1:
            return splits
    held_out = (name for split in splits.keys() - {"", "train"} for name in splits[split])
    if "" in splits and any(map(_is_only_a_split, held_out)):  # as test.csv is, beside data.csv
        return {split or "the rest": splits[split] for split in splits}
    return {split: splits[split] for split in splits if split}


def _stated(name: str) -> str:
    return found[1] or found[2] if (found := _STATED.search(name)) else ""


def _of_shard(name: str) -> str:
    return found[1] if (found := re.search(r"(?:^|/)(\w+)-\d{5}-of-\d{5}[^/]*$", name)) else ""


def _in_folder_name(name: str) -> str:
    return _last_word(dirname(name))


def _in_file_name(name: str) -> str:
    return _last_word(name.rpartition("/")[2])


def _last_word(name: str) -> str:
    words = re.split(_SEPARATORS, name.lower())
    return next((_SPLIT_OF[word] for word in reversed(words) if word in _SPLIT_OF), "")


def _is_only_a_split(name: str) -> bool:
    return any(re.split(r"\.|-\d", part)[0] in _SPLIT_OF for part in name.lower().split("/"))


def refuse_several(folder: str, splits: Splits, everything: Collection[str]) -> None:
    """Raise if there are several splits, with the paths that give each among `everything`."""
    named = sorted(splits.keys() - {""}, key=lambda split: ("train" not in split, split))
    if len(named) < 2:
        return
    ways = [
        f"for {split}, {_shown(folder, _paths_of(splits[split], everything))}"
        for split in named[:_MOST_SHOWN]
    ]
    raise DocumentError(
        f"{folder}: holds the splits {listed(named)}, which would be read as one. Give the ones "
        f"that you mean in place of the folder: {'; '.join(ways)}"
    )


def _paths_of(names: Collection[str], everything: Collection[str]) -> list[str]:
    """Find few paths and patterns that give exactly these files."""
    folder = commonpath([dirname(name) for name in names])
    below = [
        name.removeprefix(f"{folder}/") for name in everything if name.startswith(f"{folder}/")
    ]
    is_exact = len(below) == len(names) and len(splits_by_name(below)) < 2
    if folder and (is_exact or "state.json" in below):
        return [folder]
    if len({name.count("/") for name in names}) == 1:
        levels = zip(*(name.split("/") for name in names), strict=True)
        pattern = "/".join(map(_pattern_of, levels))
        if set(matches(pattern, everything)) == set(names):
            return [pattern]
    by_parent: dict[str, dict[str, None]] = {}
    for name in names:
        by_parent.setdefault(dirname(name), {})[name] = None
    if len(by_parent) == 1:
        return list(map(glob.escape, names))
    shown = list(by_parent.values())[: _MOST_SHOWN + 1]
    return [path for group in shown for path in _paths_of(group, everything)]


def _pattern_of(names: Collection[str]) -> str:
    start = common_start(names)
    if len(set(names)) == 1:
        return glob.escape(start)
    end = common_start([name[len(start) :][::-1] for name in names])[::-1]
    return f"{glob.escape(start.rstrip('0123456789'))}*{glob.escape(end)}"


def _shown(folder: str, paths: list[str]) -> str:
    """Spell paths below a folder for a shell. The folder may be in a chain of URLs."""
    links = folder.split("::")
    at = next((i for i, link in enumerate(links) if "://" in link), 0)
    spelled = []
    for path in paths[:_MOST_SHOWN]:
        parent = glob.escape(links[at]) if glob.escape(path) != path else links[at]
        whole = f"{parent.removesuffix('/')}/{path}"
        spelled.append(shlex.quote("::".join([*links[:at], whole, *links[at + 1 :]])))
    return " ".join(spelled) + (" and so on" if len(paths) > _MOST_SHOWN else "")


def matches(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that a pattern matches, as `glob` would if they were files."""
    signs = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"(?s)\*\*/?|\[!?\w(?:-?\w)*\]|\[[*?\[]\]|.", pattern)
    translated = "".join(signs.get(part) or _literal_or_class(part) for part in parts)
    return list(filter(re.compile(translated).fullmatch, names))


def _literal_or_class(part: str) -> str:
    if len(part) == 1 or part[1] in "*?[":
        return re.escape(part[len(part) // 2])
    return part.replace("[!", "[^")
