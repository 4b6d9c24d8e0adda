"""Running tasks on this machine's threads."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import NamedTuple, TypeAlias

from toksmith._documents import Progress
from toksmith.corpus._build.plan import Done, Task


class Worker(NamedTuple):
    """What a task may ask of whatever runs it."""

    threads: Callable[[], int]
    """How many the next batch may use."""
    progress: Progress | None


Work: TypeAlias = Callable[[Task, Worker], Done]
"""Does one task. It can be pickled, and doing a task twice gives the same files twice."""


def on_threads(
    work: Work, tasks: Sequence[Task], threads: int | None, progress: Progress
) -> Generator[Done, None, None]:
    """A task to a thread, until too few are left: then those share the idle threads."""
    most = threads or _processors()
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


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
