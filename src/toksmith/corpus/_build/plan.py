"""A build's tasks, fixed before any is run, and what each leaves behind."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import msgspec
import xxhash

from toksmith._documents import File, Progress, Split, split_file
from toksmith.corpus._storage.manifest import VERSION, Input, Options, Record, Shard, StoredFile
from toksmith.corpus._storage.output import Output
from toksmith.errors import ArgumentError

_PIPE = "pipe"
_AS_RECORDS = " as records"
_OPTION_NAMES = {
    "separator": "--eos",
    "masked": "--chat",
    "date": "the template's date",
    "variables": "--set",
    "turn_markers": "the tokenizer's list of markers of turns",
}


class CountOptions(Record, frozen=True, kw_only=True):
    """All that changes the output of `count_words`, apart from the pipeline and the inputs."""

    field: str | None
    encoding: str
    shard_size: int
    skip_bad: bool
    max_memory: int | None


class Task(NamedTuple):
    number: int
    splits: tuple[Split, ...]

    @property
    def size(self) -> int:
        return sum(split.size for split in self.splits)


class Done(Record, frozen=True, kw_only=True):
    """The record of a finished task.

    It is written after the task's files, and a task that has one is not run again.
    """

    version: int = VERSION
    task: int
    shards: tuple[Shard, ...] = ()
    other_files: tuple[StoredFile, ...] = ()
    skipped: int = 0
    rewritten: int = 0

    @property
    def files(self) -> list[StoredFile]:
        return [*(file for shard in self.shards for file in shard.files), *self.other_files]


class Worker(NamedTuple):
    """What a task may ask of whatever runs it."""

    threads: Callable[[], int]
    """Gives the number of threads that the next batch may use."""
    progress: Progress | None


Work: TypeAlias = Callable[[Task, Worker], Done]
"""Does one task. It can be pickled, and doing a task twice gives the same files twice."""


class Plan(Record, frozen=True, kw_only=True):
    """What a second run must agree with, to take over the first one's tasks."""

    version: int = VERSION
    fingerprint: str
    options: dict[str, Any]
    inputs: tuple[Input, ...]
    tasks: str
    """A hash of where they start and stop."""


def make_plan(
    fingerprint: str, options: Options | CountOptions, files: Sequence[File]
) -> tuple[Plan, list[Task]]:
    """Divide the files into tasks, and give them with the plan that a second run must match."""
    is_chat = isinstance(options, Options) and options.masked
    tasks = _tasks(files, options, is_chat)
    edges = [[(split.start, split.stop) for split in task.splits] for task in tasks]
    found = {split.file.path: split.file.format() for task in tasks for split in task.splits}
    if options.field is not None or is_chat:
        found = {}
    plan = Plan(
        fingerprint=fingerprint,
        options=msgspec.to_builtins(options),
        inputs=tuple(_input(file, found.get(file.path, "text")) for file in files),
        tasks=xxhash.xxh3_64_hexdigest(msgspec.json.encode(edges)),
    )
    return plan, tasks


def _tasks(files: Iterable[File], options: Options | CountOptions, as_records: bool) -> list[Task]:
    """Cut large files, and gather small ones, into tasks of about `shard_size` stored bytes."""
    size, field, encoding = options.shard_size, options.field, options.encoding
    cut = partial(split_file, field=field, encoding=encoding, skip_bad=options.skip_bad)
    groups: list[list[Split]] = []
    room = 0
    for file in files:
        for split in cut(file, size, as_records=as_records):
            if split.size > room or not groups:
                groups.append([])
                room = size
            groups[-1].append(split)
            room -= split.size
    return [Task(number, tuple(group)) for number, group in enumerate(groups)]


def _input(file: File, found_format: str) -> Input:
    """Describe an input file for the plan.

    Records that only a file's content shows are noted, since a stored build may have read it as
    one text. Every build has read JSON Lines that is named .json as records.
    """
    path = f"{file.stated_format}:{file.path}" if file.stated_format else file.path
    identity = _PIPE if file.size is None else file.version or ""
    is_plain = found_format == "text" or (found_format == "jsonl" and file.is_named(".json"))
    if file.format() == "text" and not is_plain:
        identity += _AS_RECORDS
    return Input(path=printable(path), size=file.size or 0, identity=identity)


def printable(name: str) -> str:
    """Escape what is not UTF-8 in a file's name, so that JSON can hold it."""
    return name.encode(errors="backslashreplace").decode()


def is_same_run(output: Output, before: Plan, now: Plan) -> bool:
    """Tell whether the folder's run is this one. Another is refused, unless it may be replaced."""
    changes = [*_changed_options(before.options, now.options), *_changed_inputs(before, now)]
    if before.fingerprint != now.fingerprint:
        changes.insert(0, f"the tokenizer was {before.fingerprint} and is now {now.fingerprint}")
    if not changes and (before.version, before.tasks) != (now.version, now.tasks):
        changes = ["another version of toksmith planned its tasks"]
    if changes and not output.force:
        more = f"; and {len(changes) - 5:,} more" if len(changes) > 5 else ""
        raise ArgumentError(
            f"{output.folder.name} holds another build: {'; '.join(changes[:5])}{more}. "
            "To resume it, run it as it was. To start anew, choose another folder, or replace "
            "that build with --force (force=True)."
        )
    return not changes


def _changed_options(before: dict[str, Any], now: dict[str, Any]) -> Iterable[str]:
    if ("format" in before) != ("format" in now):
        yield "one of the two is with --count-words"
        return
    # Such a version encoded chats, and text that spells a marker, by other rules.
    if before.keys() != now.keys() and (now.get("masked") or now.get("turn_markers")):
        yield "another version of toksmith began it"
    for name, value in now.items():
        if (old := before.get(name, value)) != value:
            option = _OPTION_NAMES.get(name, f"--{name.replace('_', '-')}")
            yield f"{option} was {_shown(old)} and is now {_shown(value)}"


def _shown(value: object) -> str:
    return "unset" if value is None else repr(value["token"] if isinstance(value, dict) else value)


def _changed_inputs(before: Plan, now: Plan) -> Iterable[str]:
    old, new = ({file.path: file for file in plan.inputs} for plan in (before, now))
    for path, file in new.items():
        if path not in old:
            yield f"the input {path} is new"
        elif file.identity == _PIPE:
            yield f"the input {path} is a pipe, which can't be read again"
        elif file.identity == old[path].identity + _AS_RECORDS:
            yield f"the input {path} holds records, which that build read as one text"
        elif file != old[path]:
            yield f"the input {path} has changed"
    yield from (f"the input {path} is no longer given" for path in old if path not in new)
    if old == new and before.inputs != now.inputs:
        yield "the inputs are in another order, or one is repeated"
