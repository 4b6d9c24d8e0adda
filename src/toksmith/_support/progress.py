"""Progress bars on standard error, one for each stage of a long job."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

StageProgress: TypeAlias = Callable[[str, int, int | None], None]
"""A function that is told a stage's name, how much of it is done, and its total if known."""


def unwatched(stage: str, done: int, total: int | None) -> None:
    """Ignore progress, for a job that shows none."""


@contextmanager
def stage_bars(shown: bool) -> Iterator[StageProgress]:
    """Provide a function that draws a bar for each stage, if `shown`, until the job ends."""
    if not (shown and sys.stderr):
        yield unwatched
        return

    from rich.console import Console
    from rich.progress import Progress, TaskID

    tasks: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def update(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)

        yield update
