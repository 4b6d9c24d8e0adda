"""`toksmith.corpus.count_words`: the trainer's counting, run as a build is."""

import os
from functools import partial
from typing import NamedTuple

from toksmith._core import inner
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import Paths, as_paths, memory_limit
from toksmith.corpus._build.options import choose_shard_size
from toksmith.corpus._build.plan import (
    CountOptions,
    Done,
    Plan,
    Task,
    Worker,
    is_same_run,
    make_plan,
)
from toksmith.corpus._build.run import Runner, claimed
from toksmith.corpus._build.skipped import SKIPPED_RECORDS, gather_skipped, listing
from toksmith.corpus._build.task import read_task
from toksmith.corpus._storage import Folder, folder_name, open_folder
from toksmith.corpus._storage.manifest import Record, to_bytes
from toksmith.corpus._storage.output import WORDS, Output, read_result
from toksmith.spec import Spec, fingerprint_of

SKIPPED_IN_COUNTS = f".{SKIPPED_RECORDS}"


class Counted(NamedTuple):
    """What `count_words` wrote, and how many bad records it skipped."""

    files: list[str]
    """The paths of the counts, which `toksmith.train` takes as `counts`."""
    skipped: int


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
    """Count the words in `files`, and write a file of counts for each task to the folder `output`.

    The counts add up to those of `toksmith.count_words(files=)`. The first five options are that
    function's, with `max_memory` for each task, and the others are those of `build`.
    """
    # The trainer loads on demand, since `build` shares this package and has no use for it.
    from toksmith.training import choose_pipeline

    like = None if like is None else as_tokenizer(like)
    pipeline = choose_pipeline(preset, like, pattern, split_digits)
    folder = open_folder(folder_name(output))
    runner = Runner(as_paths("files", files), folder, threads, ray, progress)
    options = CountOptions(
        field=field,
        encoding=encoding,
        shard_size=choose_shard_size(shard_size, runner.inputs),
        skip_bad=bool(skip_bad),
        max_memory=memory_limit(max_memory),
    )
    fingerprint = fingerprint_of(pipeline)
    plan, tasks = make_plan(fingerprint, options, runner.inputs)
    sources = [*runner.sources, *(() if like is None else inner(like).files)]
    target = Output(folder, (".counts",), sources, bool(force))
    with folder.errors_named():
        finished = read_result(folder, WORDS, _Finished)
        if finished and not is_same_run(target, finished.plan, plan):
            finished = None
        with claimed(target, plan, finished is not None):
            work = partial(_count, pipeline, options, folder)
            results = runner.run(work, tasks, finished.results if finished else ())
            skipped = gather_skipped(folder, results, SKIPPED_IN_COUNTS)
            if (record := _Finished(plan=plan, results=tuple(results))) != finished:
                folder.write(WORDS, to_bytes(record))
    return Counted([folder.where(_name(task)) for task in tasks], skipped.count)


def _count(steps: Spec, options: CountOptions, folder: Folder, task: Task, worker: Worker) -> Done:
    from toksmith.training import count_to_bytes

    with listing(folder, task) as skipped:
        documents = read_task(task, skipped.reading(options, worker))
        counts = count_to_bytes(steps, documents, worker.threads(), options.max_memory)
    stored = folder.write(_name(task), counts)
    return Done(task=task.number, other_files=(stored, *skipped.files), skipped=skipped.count)


def _name(task: Task) -> str:
    return f"words-{task.number:05}.counts"
