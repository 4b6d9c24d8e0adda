"""Which of a folder's files hold its documents: all of a source tree's, and a data set's data.

The layouts are those that the Hugging Face hub, `datasets`, Spark, Hive and Delta Lake write.
"""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from posixpath import basename, dirname, join, normpath
from typing import Any, TypeAlias
from urllib.parse import unquote

from toksmith._documents.data_splits import Splits, matches, refuse_several, splits_by_name
from toksmith._documents.files import File
from toksmith._documents.identifying import identified
from toksmith._documents.text import read_text
from toksmith.errors import DocumentError, NotFoundError, ToksmithError

Listing: TypeAlias = dict[str, File]
"""A folder's files, by their paths below it, which have "/" between names on every system."""

_MARKER_FILE = re.compile(
    r"(^|/)(_SUCCESS|_DONE|_metadata|_common_metadata|_committed_\w+|_started_\w+|[^/]*_\$folder\$"
    r"|dataset_(infos?|dict)\.json|(_temporary|_delta_log|_spark_metadata|_change_data)/.*"
    r"|_logs/history/.*)$"
)
"""What a data set's writer leaves beside the data."""
_LEFTOVER = re.compile(r"(^|/)([^/]*\.incomplete(/.*)?|[^/]*\.(crc|lock)|cache-\w+\.arrow)$")
_CARD = re.compile(
    r"(?i)((readme|licen[cs]e)([-_][\w-]{1,12})?|copying|notice|citation|changelog|data_?sheet"
    r"|data(set)?_?card|contributing|code_of_conduct|terms_of_(use|service)|acknowledge?ments"
    r"|(?-i:AUTHORS|ATTRIBUTION|CREDITS|TERMS|USAGE))(\.[a-z]{2})?(\.(md|txt|rst|cff|bib|pdf|html))?"
    r"|(config|state|metadata|manifest|croissant|datapackage|dataset-metadata|stats|schema)\.json"
    r"|info\.json|requirements\.txt|(md5|sha\d*|check)sums?(\.txt)?|.*\.(md5|sha\d+|ya?ml|png|jpe?g|gif|svg)"
)
"""What describes a data set, and so is a document only in a folder that holds none."""
_INDEX = re.compile(r"(?i)(sources|licen[cs]es|manifest|metadata|index|files|stats)\.[ct]sv")
"""A table about the data, if it has no texts and there are other records."""
_CODE = re.compile(
    r".*\.(pyi?|ipynb|[cm]?[jt]sx?|[ch](pp)?|cc|cs|go|rs|java|kt|scala|swift|rb|php|lua|sh|R|vue)"
)
_PROJECT_FILES = {
    *("package.json", "tsconfig.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod"),
    *("pom.xml", "build.gradle", "CMakeLists.txt", "Gemfile", "composer.json", "Project.toml"),
    "mkdocs.yml",
}
_MOST_SCRIPTS = 10
_CARD_KEYS = "configs|dataset_info|task_categories|size_categories|pretty_name|license|language"


def documents_in(folder: str, listing: Listing) -> list[File]:
    """Return the files to read, in the listing's order. Several splits are refused."""
    everything = list(listing)
    listing = _one_snapshot(folder, listing)
    listing = {name: file for name, file in listing.items() if "__pycache__/" not in name}
    is_marked = any(map(_MARKER_FILE.search, listing))
    saved = _saved_splits(listing)
    listing = _without_stale(listing)
    records = _record_files(listing)
    card = _card(listing)
    is_mostly_records = 2 * _size(listing, records) > _size(listing, listing)
    is_described = is_marked or bool(card)
    if not (card and is_mostly_records) and is_project(listing, records, is_described=is_described):
        if is_mostly_records:  # scripts beside a data set. A test/ folder alone is no split
            in_folders = "train" in splits_by_name(records)
            refuse_several(folder, splits_by_name(records, in_folders=in_folders), everything)
        return [file._replace(is_in_project=True) for file in listing.values()]
    names = [name for name in listing if not _LEFTOVER.search(name)]
    data = [name for name in names if name in records or not _describes(name, bool(records))]
    rest = [name for name in data if name not in records]
    outweighs = len(records) >= len(rest) or _size(listing, records) > _size(listing, rest)
    if is_described or (records and outweighs):
        if records:  # then JSON without records is metadata, and so are a described set's pages
            notes = (".json", ".md", ".pdf") if is_described else (".json",)
            data = [name for name in data if name in records or not name.endswith(notes)]
        if is_marked:
            data = [name for name in data if not _is_an_empty_part(listing[name])]
        if configured := _configured_splits(card, data):
            data = [name for name in data if any(name in split for split in configured.values())]
            saved = splits_by_name(data) if "" in configured else configured
        splits = saved or splits_by_name(name for name in data if name in records or not records)
        refuse_several(folder, splits, everything)
        if not data:
            raise NotFoundError(f"{folder}: has a data set's card or markers, but no data files")
        return [listing[name] for name in data]
    # Texts are split too, as WikiText is, but a manual's training.md and testing.md are no splits.
    splits = splits_by_name(name for name in data if not name.endswith((".md", ".rst", ".html")))
    if "train" in splits and 2 * sum(len(splits[split]) for split in splits if split) > len(data):
        refuse_several(folder, splits, everything)
    return list(listing.values())


def is_project(listing: Listing, records: Collection[str], *, is_described: bool = False) -> bool:
    """Tell whether files are a source tree.

    A data set may have a few scripts too, and more if a card or marker files describe it.
    """
    code = list(filter(_CODE.fullmatch, listing))
    if not _PROJECT_FILES.isdisjoint(map(basename, listing)):
        return bool(code) or not is_described
    if is_described:
        return len(code) > _MOST_SCRIPTS
    # A program's own tables and fixtures are small, and are not named for splits.
    has_data = (
        _size(listing, records) > _size(listing, code)
        and not all(listing[name].is_named(".csv", ".tsv", ".json") for name in records)
    ) or any(
        listing[name].format() in ("parquet", "arrow") or splits_by_name([name], in_folders=False)
        for name in records
    )
    return len(code) > (min(len(records), _MOST_SCRIPTS) if has_data else 0)


def _describes(name: str, has_records: bool) -> bool:
    """Tell whether a file is a data set's script, card or index, rather than its data."""
    is_script = _CODE.fullmatch(name) and (has_records or "/" not in name)
    return bool(is_script or _CARD.fullmatch(basename(name)) or _INDEX.fullmatch(basename(name)))


def _is_an_empty_part(file: File) -> bool:
    """Tell whether a file is what Spark writes for a partition with no rows: not a document."""
    return file.size == 0 and file.format() == "text" and not file.compression


def _size(listing: Listing, names: Iterable[str]) -> int:
    return sum(listing[name].size or 0 for name in names)


def _record_files(listing: Listing) -> dict[str, None]:
    """Find the files of records, by name, or else by the largest file of each series."""
    series: dict[tuple[str, str], list[str]] = {}
    found = set()
    for name, file in listing.items():
        if _LEFTOVER.search(name):
            continue
        if file.format() != "text":
            found.add(name)
        elif not _describes(name, has_records=True) and basename(name) not in _PROJECT_FILES:
            # A .json may be data or metadata, so only those that are numbered alike go together.
            stem = (
                re.sub(r"[\da-f-]*\d[\da-f-]*", "", basename(name))
                if file.suffix == ".json"
                else ""
            )
            series.setdefault((file.suffix, stem), []).append(name)
    for (suffix, _), names in series.items():
        if suffix in ("", ".json", ".jl", ".txt", ".log", ".pq", ".parq"):
            largest = max(map(listing.__getitem__, names), key=lambda file: file.size or 0)
            if _may_hold_records(largest):
                found.update(names)
    indexes = {name for name in found if _INDEX.fullmatch(basename(name))}
    if found > indexes:
        found -= {name for name in indexes if identified(listing[name]).doubt}
    return dict.fromkeys(name for name in listing if name in found)


def _may_hold_records(file: File) -> bool:
    """Tell whether a file holds records. A damaged .json counts, so that its reader reports it."""
    try:
        file = identified(file)
        if file.format() == "text" and file.is_named(".json"):
            next(read_text(file), None)
    except ToksmithError:
        return file.is_named(".json")
    return file.format() != "text"


# What the writers themselves say


def _one_snapshot(folder: str, listing: Listing) -> Listing:
    """Leave out the blobs/ of the hub's cache, which its snapshot links to. Two are refused."""
    pattern = re.compile(r"(.*/|)snapshots/[0-9a-f]{40}/")
    snapshots = {found[0]: found[1] for found in map(pattern.match, listing) if found}
    if len(set(snapshots.values())) < len(snapshots):
        paths = ", ".join(join(folder, snapshot) for snapshot in snapshots)
        raise DocumentError(f"{folder}: holds several versions of a data set. Give one: {paths}")
    copies = tuple(f"{root}{name}/" for root in snapshots.values() for name in ("blobs", "refs"))
    return {name: file for name, file in listing.items() if not name.startswith(copies)}


def _without_stale(listing: Listing) -> Listing:
    """Leave out marker files, and the files that a writer's own records don't count as data."""
    stale = set(filter(_MARKER_FILE.search, listing))
    below: dict[str, list[str]] = {}
    for name in listing:
        below.setdefault(dirname(name), []).append(name)
    for parent, names in below.items():
        if (state := _state(listing, parent)) is not None:
            stale |= set(names) - state
        elif _is_builder_cache(listing, parent, names):
            stale |= {name for name in names if not name.endswith(".arrow")}
            stale |= {name for name in listing if name.startswith("downloads/")}
        elif basename(parent) == "_delta_log":
            table = dirname(parent)
            live = {join(table, name) for name in _delta_files(listing, parent, names)}
            stale |= {name for name in listing if name.startswith(join(table, ""))} - live
        else:
            stale |= _uncommitted(listing, parent, names)
    return {name: file for name, file in listing.items() if name not in stale}


def _state(listing: Listing, parent: str) -> set[str] | None:
    """Return the files of a folder from `save_to_disk`, or None for any other folder."""
    if (file := listing.get(join(parent, "state.json"))) is None:
        return None
    try:
        named = {
            join(parent, entry["filename"]) for entry in json.loads(_text(file))["_data_files"]
        }
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if missing := named - listing.keys():
        raise NotFoundError(f"{file.name}: lists {basename(min(missing))}, which is not there")
    return named


def _is_builder_cache(listing: Listing, parent: str, names: Iterable[str]) -> bool:
    """Tell whether `load_dataset` keeps its NAME-SPLIT.arrow files here."""
    has_info = join(parent, "dataset_info.json") in listing
    return has_info and any(name.endswith(".arrow") for name in names)


def _saved_splits(listing: Listing) -> Splits:
    """Return the splits of a saved DatasetDict and of `datasets`' cache, whatever their names."""
    splits: Splits = {}
    for name in listing:
        parent = dirname(name)
        if not name.endswith(".arrow") or _LEFTOVER.search(name):
            continue
        if parent and join(dirname(parent), "dataset_dict.json") in listing:
            splits.setdefault(basename(parent), {})[name] = None
        elif _is_builder_cache(listing, parent, [name]) and (
            found := re.search(r"-([^\W\d][\w.]*)(-\d{5}-of-\d{5})?\.arrow$", basename(name))
        ):
            splits.setdefault(found[1], {})[name] = None
    return splits


def _delta_files(listing: Listing, log: str, names: list[str]) -> set[str]:
    """Replay a Delta table's log. The files of its earlier versions stay in the folder."""
    commits = [name for name in names if re.fullmatch(r"\d{20}\.json", basename(name))]
    live: dict[str, Any] = {}
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        for commit in commits:
            actions = [json.loads(line) for line in _text(listing[commit]).split("\n") if line]
            for gone in (action["remove"] for action in actions if "remove" in action):
                live.pop(unquote(gone["path"]), None)
            added = (action["add"] for action in actions if "add" in action)
            live |= {unquote(entry["path"]): entry.get("deletionVector") for entry in added}
        is_whole = [int(basename(name)[:20]) for name in commits] == list(range(len(commits)))
        is_here = all(join(dirname(log), name) in listing for name in live)
        if commits and is_whole and is_here and not any(live.values()):
            table = (name.removeprefix(join(dirname(log), "")) for name in listing)
            return set(live or table)  # a log that adds nothing says nothing
    raise DocumentError(
        f"{dirname(listing[names[0]].path)}: this Delta table's JSON log doesn't tell which rows "
        "are current. Export the table as Parquet, and give that"
    )


def _uncommitted(listing: Listing, parent: str, names: list[str]) -> set[str]:
    """Return the files that Databricks has replaced, or has begun and never committed."""
    stale = set()
    for name in names:
        kind, _, job = basename(name).rpartition("_")
        if kind == "_committed":
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                stale |= {join(parent, old) for old in json.loads(_text(listing[name]))["removed"]}
        elif kind == "_started" and join(parent, f"_committed_{job}") not in listing:
            stale |= {other for other in names if f"-tid-{job}-" in other}
    return stale


def _card(listing: Listing) -> str:
    """Return the YAML at the top of README.md, if that is a data set's card."""
    with suppress(KeyError, ToksmithError):
        text = next(read_text(listing["README.md"]), "").replace("\r\n", "\n").lstrip()
        found = re.match(r"(?s)---\n.*?(?=\n---(\n|\Z))", text)
        if found and re.search(rf"(?m)^({_CARD_KEYS}):", found[0]):
            return found[0]
    return ""


def _configured_splits(card: str, names: list[str]) -> Splits:
    """Return the files that a card's `configs` name. Those with no stated split are under ""."""
    if not re.search(r"(?m)^configs:", card):
        return {}
    import yaml  # type: ignore[import-untyped, unused-ignore]

    splits: Splits = {}
    with suppress(yaml.YAMLError, re.error, ValueError, LookupError, TypeError, AttributeError):
        for config in yaml.safe_load(card)["configs"]:
            for entry in _as_list(config.get("data_files", "**")):
                stated = {"split": "", "path": entry} if isinstance(entry, str) else entry
                for path in _as_list(stated["path"]):
                    pattern = normpath(join(config.get("data_dir", ""), path))
                    for name in matches(pattern, names):
                        splits.setdefault(str(stated["split"]), {})[name] = None
        return splits
    return {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(file: File) -> str:
    return "".join(read_text(file))
