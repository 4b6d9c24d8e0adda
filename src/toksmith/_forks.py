"""Lets a process fork while other threads are inside toksmith.

The child has none of those threads, so whatever they had locked or paused would stay so for ever.
"""

import functools
import gc
import os
import sys
import time
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType
from typing import TYPE_CHECKING

_LONGEST_WAIT = 10  # in seconds; the import may itself be waiting for the thread that forks

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        """Without Python 3.11's lock. Threads that race each work the value out."""

        def __init__(self, func: Callable[..., object]) -> None:
            super().__init__(func)
            self.lock = nullcontext()


_pauses: set[object] = set()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making very many objects with no cycle, which it would search repeatedly."""
    if not gc.isenabled():  # another thread may have paused it, and be about to resume it
        yield
        return
    _pauses.add(pause := object())
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
        _pauses.discard(pause)


def _resume_collector() -> None:
    if _pauses:
        gc.enable()
        _pauses.clear()


def _wait_for_imports() -> None:
    """Calls import what they need, and a module is locked while it is imported."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline and any(
        thread != get_ident() and _imports_for_us(frame)
        for thread, frame in sys._current_frames().items()
    ):
        time.sleep(0.001)


def _imports_for_us(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    while frame and not str(frame.f_globals.get("__name__")).startswith("toksmith."):
        frame = frame.f_back
    return frame is not None


if sys.platform != "win32":
    os.register_at_fork(before=_wait_for_imports, after_in_child=_resume_collector)
