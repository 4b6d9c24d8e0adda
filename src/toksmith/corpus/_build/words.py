"""`toksmith.corpus.count_words`: the trainer's counting, run as a build is."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from toksmith._core import inner
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import Paths, as_paths, memory_limit
from toksmith.corpus._build.options import choose_shard_size
from toksmith.corpus._build.plan import Done, Plan, Task, Worker, is_same_run, make_plan, make_tasks
from toksmith.corpus._build.run import Execution, claimed, find_inputs, run_tasks
from toksmith.corpus._build.skipped import SKIPPED_RECORDS, gather_skipped, listing
from toksmith.corpus._build.task import read_task
from toksmith.corpus._storage import Folder, folder_name, open_folder
from toksmith.corpus._storage.manifest import Record, to_bytes
from toksmith.corpus._storage.output import WORDS, Output, read_result
from toksmith.spec import Spec, fingerprint_of, spec_to_bytes

SKIPPED_IN_COUNTS = f".{SKIPPED_RECORDS}"


class Counted(NamedTuple):
    """What `count_words` wrote, and how many bad records it skipped."""

    files: list[str]
    """The paths of the counts, which `toksmith.train` takes as `counts`."""
    skipped: int


class _Options(Record, frozen=True, kw_only=True):
    field: str | None
    encoding: str
    shard_size: int
    skip_bad: bool
    max_memory: int | None


class _Finished(Record, frozen=True, kw_only=True):
    version: int = 1
    plan: Plan
    results: tuple[Done, ...]


def count_words(
    files: Paths,
    output: str | os.PathLike[str],
    *,
    preset: str | None = None,
    like: Loadable | None = None,
    split_digits: bool = False,
    pattern: str | None = None,
    max_memory: float | str | None = None,
    shard_size: float | str | None = None,
    skip_bad: bool = False,
    field: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    ray: str | None = None,
    force: bool = False,
    progress: bool = False,
) -> Counted:
    """Write a file of word counts for each task. They add up to `toksmith.count_words(files=)`.

    The first five options are that function's, with `max_memory` for each task, and the others
    are those of `build`.
    """
    # The trainer loads on demand, since `build` shares this package and has no use for it.
    from toksmith.training import choose_pipeline

    like = None if like is None else as_tokenizer(like)
    pipeline = choose_pipeline(preset, like, pattern, split_digits)
    folder = open_folder(folder_name(output))
    files = as_paths("files", files)
    inputs = find_inputs(files, folder)
    execution = Execution(threads, ray, progress).checked(inputs)
    options = _Options(
        field=field,
        encoding=encoding,
        shard_size=choose_shard_size(shard_size, inputs),
        skip_bad=bool(skip_bad),
        max_memory=memory_limit(max_memory),
    )
    tasks = make_tasks(inputs, options.shard_size, field, encoding, options.skip_bad)
    fingerprint = fingerprint_of(pipeline, spec_to_bytes(pipeline))
    plan = make_plan(fingerprint, options, inputs, tasks)
    sources: list[str | Path] = [*files, *(file.path for file in inputs)]
    sources += [] if like is None else inner(like).files
    target = Output(folder, (".counts",), sources, bool(force))
    with folder.errors_named():
        finished = read_result(folder, WORDS, _Finished)
        if finished and not is_same_run(target, finished.plan, plan):
            finished = None
        with claimed(target, plan, finished is not None):
            work = partial(_count, pipeline, options, folder)
            results = run_tasks(
                folder, work, tasks, execution, finished.results if finished else ()
            )
            skipped = gather_skipped(folder, results, SKIPPED_IN_COUNTS)
            if (record := _Finished(plan=plan, results=tuple(results))) != finished:
                folder.write(WORDS, to_bytes(record))
    paths = [folder.where(_name(task)) for task in tasks]
    return Counted(paths, skipped.count)


def _count(pipeline: Spec, options: _Options, folder: Folder, task: Task, worker: Worker) -> Done:
    from toksmith.training import WordCounts, count_documents

    with folder.staging() as staging:
        with listing(folder, Path(staging), task) as skipped:
            on_bad = skipped.add if options.skip_bad else None
            documents = read_task(task, options.field, options.encoding, worker, on_bad)
            words, pruned = count_documents(
                pipeline, documents, worker.threads(), options.max_memory
            )
        stored = folder.write(_name(task), WordCounts(words, pipeline, pruned)._to_bytes())
    return Done(task=task.number, other_files=(stored, *skipped.files), skipped=skipped.count)


def _name(task: Task) -> str:
    return f"words-{task.number:05}.counts"
