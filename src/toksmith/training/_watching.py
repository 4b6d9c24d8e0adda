"""How a person watches a training: bars by stage, and each merge as it is made."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from toksmith._support import StageProgress, stage_bars, unwatched
from toksmith.errors import ArgumentTypeError

Trace: TypeAlias = Callable[[str, str, int], None]
"""Is told each merge: its two pieces and its count."""


class Watcher(NamedTuple):
    progress: StageProgress = unwatched
    trace: Trace | None = None


@contextmanager
def watching(progress: bool, trace: Trace | None = None) -> Iterator[Watcher]:
    if trace and not callable(trace):
        raise ArgumentTypeError(f"trace must be a function, such as print, not {trace!r}.")
    with stage_bars(progress) as bars:
        yield Watcher(bars, trace)
