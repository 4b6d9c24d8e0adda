"""Running tasks on Ray Core."""

import inspect
import logging
import os
import pickle
import re
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from toksmith._documents import Progress
from toksmith.corpus._build.plan import Done, Task, Work, Worker
from toksmith.errors import (
    ArgumentError,
    FileError,
    MissingExtraError,
    ToksmithError,
    UnsupportedError,
)

LOCAL = "local"

_RETRIES = 5
_QUEUED_PER_CPU = 2
"""Enough that no CPU waits for the driver, and that an autoscaler sees more demand."""
_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""The second keeps Ray on 127.0.0.1 on any system, if it is set before Ray is imported."""


def on_ray(
    work: Work, tasks: Sequence[Task], address: str, cpus: int | None, progress: Progress
) -> Generator[Done, None, None]:
    """Run tasks on Ray, and yield each result.

    A task is tried again if its process or node dies, or if it can't read or write a file.
    """
    waiting, running = list(reversed(tasks)), dict[Any, Task]()
    with _connected(address, cpus, running) as ray:
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES, retry_exceptions=[FileError])(_run)
        shared = ray.put(pickle.dumps(work))
        try:
            while waiting or running:
                room = _QUEUED_PER_CPU * max(1, ray.cluster_resources().get("CPU", 0))
                while waiting and len(running) < room:
                    task = waiting.pop()
                    running[remote.remote(shared, task, str(Path.cwd()))] = task
                for ready in ray.wait(list(running), timeout=5)[0]:
                    yield ray.get(ready)
                    progress(running.pop(ready).size)
        except ray.exceptions.RayError as error:
            raise _cause(error) from error


def _run(work: bytes, task: Task, folder: str) -> Done:
    with suppress(OSError):  # only relative paths need the driver's folder
        os.chdir(folder)
    return _unpickled(work)(task, Worker(lambda: 1, None))


@lru_cache(maxsize=1)
def _unpickled(work: bytes) -> Work:
    """Unpickle the work only once, so that a worker keeps its tokenizer and its word cache."""
    loaded: Work = pickle.loads(work)
    return loaded


def _cause(error: Exception) -> ToksmithError:
    cause = getattr(error, "cause", error)
    if isinstance(cause, ToksmithError):
        return cause
    return FileError(
        f"Ray could not finish a task: {type(cause).__name__}: {cause}. Each worker needs this "
        "toksmith, the inputs and the output. Finished shards are kept: the same command resumes."
    )


@contextmanager
def _connected(address: str, cpus: int | None, running: Collection[Any]) -> Iterator[Any]:
    """Connect to Ray, so that no task outlives the context, and with it the folder's lock.

    Closing a connection ends its tasks. One that the program already has is left open, so its
    `running` tasks are waited for: `ray.cancel` can abort the process if a task is just ending.
    """
    with _environment(_PRIVATE if address == LOCAL else {}):
        try:
            import ray
        except ImportError:
            raise MissingExtraError("--ray needs Ray: pip install 'toksmith[ray]'") from None
        if ray.is_initialized():
            try:
                yield ray
            finally:
                if running:
                    ray.wait(list(running), num_returns=len(running))
            return
        try:
            _start(ray, address, cpus)
            yield ray
        finally:
            ray.shutdown()


def _start(ray: Any, address: str, cpus: int | None) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == LOCAL:
        with _without_api_server():
            ray.init(LOCAL, num_cpus=cpus, include_dashboard=False, **quiet)
        return
    try:
        ray.init(address, **quiet)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise ArgumentError(
            f"can't join a Ray cluster at {address!r}: {str(error).rstrip('.')}. Give the address "
            "that `ray start --head` prints, or auto, or local."
        ) from None


@contextmanager
def _without_api_server() -> Iterator[None]:
    """Keep Ray from starting its API server, which tasks don't need and no option leaves out.

    Even with the dashboard and the statistics off, it calls the clouds' metadata addresses. The
    method that starts it is private, so a Ray whose source doesn't call it as expected is refused
    before it starts. One that turns out not to have called it is refused before any task runs.
    """
    refusal = UnsupportedError(
        "--ray local can't keep this version of Ray from starting its API server, which calls "
        "the clouds' metadata addresses. Leave out --ray to use this machine's threads."
    )
    try:
        node = import_module("ray._private.node").Node
        start, source = node.start_api_server, inspect.getsource(node.start_head_processes)
    except (ImportError, AttributeError, OSError, TypeError) as error:
        raise refusal from error
    if set(re.findall(r"[\w.]*start_api_server(?=\()", source)) != {"self.start_api_server"}:
        raise refusal
    calls: list[None] = []
    node.start_api_server = lambda *_, **__: calls.append(None)
    try:
        yield
    finally:
        node.start_api_server = start
    if not calls:
        raise refusal


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a while. Those that Ray sets meanwhile are undone too."""
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
