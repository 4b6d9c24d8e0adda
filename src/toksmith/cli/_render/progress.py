"""A progress bar on standard error, for a person who is kept waiting."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from toksmith._documents import File, Progress
from toksmith.cli._render.output import is_watched

if TYPE_CHECKING:
    import rich.progress

_PATIENCE = 0.5
"""The seconds before a bar appears. A shorter job never pays for importing rich."""


@contextmanager
def progress_bar(files: Sequence[File], *, wanted: bool = True) -> Iterator[Progress | None]:
    """Provide the `progress` argument for reading `files`. Its bar is erased at the end."""
    if not (wanted and is_watched()):
        yield None
        return

    sizes = [file.size for file in files if file.size is not None]
    total = sum(sizes) if len(sizes) == len(files) else None
    due = time.monotonic() + _PATIENCE
    bar: rich.progress.Progress | None = None
    done = 0

    def advance(size: int) -> None:
        nonlocal bar, done
        done += size
        if bar:
            bar.update(bar.task_ids[0], completed=done)
        elif time.monotonic() >= due:
            bar = _new_bar(done, total)
            bar.start()

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def _new_bar(done: int, total: int | None) -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", completed=done, total=total)
    return bar
