"""The rule for outputs, for a folder of shards: a run writes there only if nothing is lost.

With `force`, what is in the way is set aside, and goes when the run ends. An input never is.
"""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from toksmith._support import check_apart, would_lose
from toksmith.corpus._storage import LOCK, UNFINISHED, Folder
from toksmith.corpus._storage.manifest import VERSION, Record, from_bytes
from toksmith.corpus._storage.source import MANIFESTS, stored_files
from toksmith.errors import ArgumentError, FileError, FormatError, UnsupportedError

PLAN = f"{UNFINISHED}/plan.json"
WORDS = ".words.json"
"""Training takes every file in a folder for counts, unless it is hidden."""

OF_A_TASK = re.compile(
    r"(train|validation)-\d{5,}(_\d+)?\.(bin|idx|parquet|(ids|bounds|mask|rows|segments)\.npy)|"
    r"words-\d+\.counts"
)
RESERVED = re.compile(
    rf"{OF_A_TASK.pattern}|(train|val)\.(bin|(bounds|mask)\.npy)|"
    r"(manifest|packed|\.words)\.json|tokenizer\.toksmith|\.?skipped\.jsonl"
)
"""The names that a run may write."""
_NUMBERED = re.compile(r"(train|val|validation|words)[-_]\d")
"""How other programs' shards start, which a pattern such as train* can't tell from ours."""

_Record = TypeVar("_Record", bound=Record)


class Output(NamedTuple):
    folder: Folder
    suffixes: tuple[str, ...]
    """What its shards' names end with. Trainers find them by a pattern such as *.bin."""
    sources: Sequence[str | Path]
    """Every file that the run reads."""
    force: bool

    def check(self, own: Collection[str] = ()) -> list[str]:
        """List the files that a new run has to replace, or raise if it may not.

        Those in `own` are left from a run that was killed, and are of no use.
        """
        names = sorted(self.folder.sizes())
        alike = [name for name in names if name.endswith(self.suffixes) and name[0] != "."]
        replaced = [*filter(RESERVED.fullmatch, names)]
        replaced += [name for name in alike if _NUMBERED.match(name) and name not in replaced]
        self._refuse_inputs(replaced)
        if self.force:
            return replaced
        if lost := [name for name in replaced if name not in own]:
            others = f", like {len(lost) - 1:,} more there" if len(lost) > 1 else ""
            raise would_lose(self.folder.where(lost[0]), f"is not from this run{others}")
        if strays := [name for name in alike if name not in replaced]:
            raise FileError(
                f"{self.folder.where(strays[0])} could be taken for a shard by what reads the "
                "folder. Move it, choose another path, or write beside it with --force "
                "(force=True)."
            )
        return replaced

    def make_room(self, own: Collection[str] = ()) -> None:
        """Clear the way for a new run. The folder must be locked."""
        replaced = self.check(own)
        for name in self.folder.sizes(UNFINISHED):
            if (record := f"{UNFINISHED}/{name}") not in (LOCK, PLAN):
                self.folder.remove(record)
        for name in replaced:  # a manifest sorts before its shards, so it never outlasts one
            (self.folder.remove if name in own else self.folder.set_aside)(name)

    def _refuse_inputs(self, names: list[str]) -> None:
        paths = {os.path.realpath(path): Path(path) for path in map(self.folder.where, names)}
        check_apart(paths.values(), self.sources)
        urls = [source for source in map(str, self.sources) if "://" in source] if names else []
        if shared := set(names).intersection(map(self.folder.name_of, urls)):
            raise ArgumentError(
                f"{self.folder.where(min(shared))}: is both input and output. Name another output."
            )


def written_before(folder: Folder) -> set[str]:
    """Name the files that toksmith wrote in the folder, by the records that are there."""
    names = set(folder.sizes())
    if folder.read(PLAN) is not None:
        return set(filter(RESERVED.fullmatch, names))
    own = {name for name in names if WORDS in names and re.fullmatch(r"words-\d+\.counts", name)}
    for name, (kind, _) in MANIFESTS.items():
        if manifest := read_result(folder, name, kind):
            own |= {name, *(file.name for file in stored_files(manifest))}
    return own


def read_record(folder: Folder, name: str, kind: type[_Record]) -> _Record | None:
    if (data := folder.read(name)) is None:
        return None
    return from_bytes(data, folder.where(name), kind, VERSION)


def read_result(folder: Folder, name: str, kind: type[_Record]) -> _Record | None:
    """Read the record of a finished run. Another program's file of that name counts as none."""
    try:
        return read_record(folder, name, kind)
    except (FormatError, UnsupportedError):
        return None
