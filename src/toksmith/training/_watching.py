"""How a person watches a training: bars by stage, and each merge as it is made."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Is told a stage's name, how much of it is done, and how much there is, if that is known."""
Trace: TypeAlias = Callable[[str, str, int], None]
"""Is told each merge: its two pieces and its count."""


class Watcher(NamedTuple):
    progress: Progress = lambda stage, done, total: None
    trace: Trace | None = None


@contextmanager
def watching(progress: bool, trace: Trace | None = None) -> Iterator[Watcher]:
    """The bars go to standard error, and are erased at the end."""
    if not (progress and sys.stderr):
        yield Watcher(trace=trace)
        return

    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    tasks: dict[str, TaskID] = {}
    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def update(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)

        yield Watcher(update, trace)
