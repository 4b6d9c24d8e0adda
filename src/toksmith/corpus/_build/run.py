"""Running a plan's tasks in a folder, so that a run that stops anywhere can be resumed."""

import os
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from functools import partial

import msgspec

from toksmith._documents import File, Progress, find_files, refuse_if_changed
from toksmith._support import optional_count, stage_bars
from toksmith.corpus._build.plan import Done, Plan, Task, Work, Worker, is_same_run
from toksmith.corpus._storage import UNFINISHED, Folder
from toksmith.corpus._storage.manifest import to_bytes
from toksmith.corpus._storage.output import OF_A_TASK, PLAN, Output, read_record, written_before
from toksmith.errors import ArgumentError, ArgumentTypeError


class Runner:
    """Finds the inputs of a run, and runs its tasks. How it runs them changes no output."""

    def __init__(
        self, paths: list[str], folder: Folder, threads: int | None, ray: str | None, progress: bool
    ) -> None:
        self.inputs = _find_inputs(paths, folder)
        self.sources = [*paths, *(file.path for file in self.inputs)]
        """The inputs as they were given and as they were found. No output may replace one."""
        if not isinstance(ray, str | None):
            raise ArgumentTypeError(f"ray must be an address or 'local', not {ray!r}.")
        if ray is not None and (pipes := [file for file in self.inputs if file.size is None]):
            raise ArgumentError(f"{pipes[0].name}: Ray's workers can't read a pipe. Name files.")
        self._threads = optional_count("threads", threads)
        self._folder, self._ray, self._shows_progress = folder, ray, progress

    def run(self, work: Work, tasks: Sequence[Task], known: Iterable[Done] = ()) -> list[Done]:
        """Give every task's result, in order. Only those whose files aren't there yet are run."""
        folder = self._folder
        unfinished = folder.sizes(UNFINISHED)
        sizes = folder.sizes() | unfinished
        records = (name for name in unfinished if name.startswith("done-"))
        recorded = filter(None, (read_record(folder, f"{UNFINISHED}/{n}", Done) for n in records))
        results = {
            done.task: done
            for done in [*known, *recorded]
            if all(sizes.get(file.name) == file.size for file in done.files)
        }
        left = [task for task in tasks if task.number not in results]
        work = partial(_do_and_record, work, folder)
        with _progress(tasks, left, self._shows_progress) as progress:
            if self._ray is None or not left:
                running = _on_threads(work, left, self._threads, progress)
            else:
                from toksmith.corpus._build.ray import on_ray

                running = on_ray(work, left, self._ray, self._threads, progress)
            with closing(running):
                results |= {done.task: done for done in running}
        for file in dict.fromkeys(split.file for task in tasks for split in task.splits):
            refuse_if_changed(file)
        return [results[task.number] for task in tasks]


def _find_inputs(paths: Sequence[str], folder: Folder) -> list[File]:
    """List the input files, without the output's own, since an input folder may hold the output."""
    with folder.errors_named():
        own = written_before(folder)

    def is_output(path: str) -> bool:
        name = folder.name_of(path)
        return name is not None and (name in own or name.startswith(f"{UNFINISHED}/"))

    files = find_files(paths, is_output)
    if not files:
        raise ArgumentError("there is nothing to read. Give files other than the output's own.")
    _warn_of_repeats(files)
    return files


def _warn_of_repeats(files: Iterable[File]) -> None:
    """Warn of a file that is given twice.

    It may be meant, to weight a source, but overlapping patterns and links do it too.
    """
    seen: dict[str, str] = {}
    for file in files:
        if (real := file.path if file.is_url else os.path.realpath(file.path)) in seen:
            alias = f", first as {seen[real]}" if seen[real] != file.path else ""
            warnings.warn(f"{file.name} is given twice{alias}, so it is read twice.", stacklevel=5)
            return
        seen[real] = file.path


@contextmanager
def claimed(output: Output, plan: Plan, is_ours: bool) -> Iterator[None]:
    """Lock the folder, and bind it to this plan. The body writes the result's last file.

    `is_ours` says that a finished run of the same plan wrote what is there.
    """
    folder = output.folder

    def is_new() -> bool:
        if before := read_record(folder, PLAN, Plan):
            return not is_same_run(output, _allowing_skips(before, plan), plan) and not is_ours
        return not is_ours

    if is_new():
        output.check()  # before the lock, so that a refusal leaves no trace
    with folder.locked():
        if is_new():
            output.make_room()
        try:
            folder.write(PLAN, to_bytes(plan))
            yield
        except BaseException:
            with suppress(Exception):
                _forget_if_barren(folder, is_ours)
            raise
        folder.remove(UNFINISHED)


def _allowing_skips(before: Plan, now: Plan) -> Plan:
    """Let a run that stopped at a bad record go on with `skip_bad`: its finished tasks had none."""
    if not now.options["skip_bad"]:
        return before
    return msgspec.structs.replace(before, options=before.options | {"skip_bad": True})


def _forget_if_barren(folder: Folder, is_ours: bool) -> None:
    """Undo a run that finished no task.

    After a wrong --field, say, there is nothing to resume, and the right one must be accepted.
    """
    if not any(name.startswith("done-") for name in folder.sizes(UNFINISHED)):
        for name in [] if is_ours else filter(OF_A_TASK.fullmatch, folder.sizes()):
            folder.remove(name)
        folder.put_back()
        folder.remove(UNFINISHED)


def _do_and_record(work: Work, folder: Folder, task: Task, worker: Worker) -> Done:
    with folder.errors_named():
        done = work(task, worker)
        folder.write(f"{UNFINISHED}/done-{done.task:05}.json", to_bytes(done))
    return done


@contextmanager
def _progress(tasks: Sequence[Task], left: Sequence[Task], shown: bool) -> Iterator[Progress]:
    total = sum(task.size for task in tasks)
    done, lock = total - sum(task.size for task in left), threading.Lock()

    def advance(size: int) -> None:
        nonlocal done
        with lock:
            done += size
            show("Reading", done, total or None)

    with stage_bars(shown) as show:
        yield advance


def _on_threads(
    work: Work, tasks: Sequence[Task], threads: int | None, progress: Progress
) -> Generator[Done, None, None]:
    """Run each task on a thread. When few tasks are left, they share the idle threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    most = threads or cores or 1
    left, stopped = len(tasks), False

    def advance(size: int) -> None:
        if stopped:
            raise CancelledError
        progress(size)

    worker = Worker(lambda: max(1, most // left), advance)
    pool = ThreadPoolExecutor(most)
    try:
        for future in as_completed([pool.submit(work, task, worker) for task in tasks]):
            yield future.result()
            left -= 1
    finally:
        stopped = True
        pool.shutdown(cancel_futures=True)
