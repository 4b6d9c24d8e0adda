"""What a target is, and when it fails."""

import pkgutil
import random
import resource
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from fuzz import mutations, targets
from toksmith.errors import ToksmithError

CPU_SECONDS = 10
MEGABYTES = 512

Run = Callable[[bytes], object]
Seeds = Callable[[], Iterable[bytes]]
Mutate = Callable[[bytes, random.Random], bytes]


class OutOfProportion(BaseException):
    """An input took too much time or memory. No `except Exception` can swallow this."""


@dataclass(frozen=True)
class Target:
    run: Run
    seeds: Seeds
    mutate: Mutate

    def check(self, data: bytes) -> None:
        """Raise unless the input is taken or refused, within the time and the memory."""
        before = _peak_megabytes()
        handler = signal.signal(signal.SIGPROF, _out_of_time)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            with suppress(ToksmithError):
                self.run(data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, handler)
        if (grown := _peak_megabytes() - before) > MEGABYTES:
            raise OutOfProportion(f"{len(data):,} bytes took {grown:,} MB")

    def inputs(self, rng: random.Random) -> Iterator[bytes]:
        """Seeds with a few mutations each, without end and with no guidance."""
        seeds = list(self.seeds())
        while True:
            data = rng.choice(seeds)
            for _ in range(rng.choice([1, 1, 2, 3])):
                data = self.mutate(data, rng)
            yield data


_TARGETS: dict[str, Target] = {}


def target(seeds: Seeds, mutate: Mutate = mutations.of_bytes) -> Callable[[Run], Run]:
    """Make a function of bytes a target. `seeds` gives inputs that it takes without an error."""

    def register(run: Run) -> Run:
        _TARGETS[run.__name__] = Target(run, seeds, mutate)
        return run

    return register


def all_targets() -> dict[str, Target]:
    for module in pkgutil.iter_modules(targets.__path__):
        import_module(f"{targets.__name__}.{module.name}")
    return dict(sorted(_TARGETS.items()))


def _out_of_time(*_: object) -> None:
    raise OutOfProportion(f"no end after {CPU_SECONDS} seconds")


def _peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)
