"""The list of the bad records that were skipped, as JSON Lines."""

import json
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from toksmith._documents import KEPT, BadRecord, ReadingOptions
from toksmith.corpus._build.plan import CountOptions, Done, Task, Worker
from toksmith.corpus._storage import UNFINISHED, Folder
from toksmith.corpus._storage.manifest import Options, Skipped, StoredFile

SKIPPED_RECORDS = "skipped.jsonl"


class Listing:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.count = 0
        self.files: list[StoredFile] = []

    def reading(self, options: Options | CountOptions, worker: Worker) -> ReadingOptions:
        """Say how to read the task's inputs, so that with `skip_bad` a bad record comes here."""
        on_bad = self._add if options.skip_bad else None
        return ReadingOptions(options.field, options.encoding, worker.progress, on_bad)

    def _add(self, record: BadRecord) -> None:
        entry = {"path": record.name, record.unit: record.number, "problem": record.problem}
        self._file.write(json.dumps(entry) + "\n")
        self.count += 1


@contextmanager
def listing(folder: Folder, task: Task) -> Iterator[Listing]:
    """Open a task's list of bad records. It goes to a file, since every record may be bad."""
    with folder.staging() as staging:
        path = Path(staging, _name(task.number))
        with path.open("w", newline="") as file:
            yield (skipped := Listing(file))
        if skipped.count:
            skipped.files.append(folder.publish(path, UNFINISHED))


def gather_skipped(folder: Folder, results: Sequence[Done], name: str = SKIPPED_RECORDS) -> Skipped:
    """Join the tasks' lists of bad records into one file."""
    if not (count := sum(done.skipped for done in results)):
        return Skipped()
    with folder.staging() as staging:
        with Path(staging, name).open("wb") as whole:
            for done in results:
                if done.skipped:
                    with folder.open(f"{UNFINISHED}/{_name(done.task)}") as part:
                        shutil.copyfileobj(part, whole)
        _warn_of_files(Path(staging, name))
        return Skipped(count=count, file=folder.publish(Path(staging, name)))


def _warn_of_files(path: Path) -> None:
    """Warn of files that were skipped.

    Each counts as one bad record, which understates the loss.
    """
    with path.open("rb") as lines:
        key = f'", "{KEPT}": '.encode()  # inside a string, its quotes would be escaped
        files = list(dict.fromkeys(json.loads(line)["path"] for line in lines if key in line))
    if files:
        others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        warnings.warn(
            f"some or all of {files[0]}{others} could not be read, and is left out. "
            f"{path.name} says why, and how many records were kept.",
            stacklevel=4,
        )


def _name(task: int) -> str:
    return f"skipped-{task:05}.jsonl"
