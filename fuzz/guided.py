"""One target under atheris, which keeps the inputs that reach new code."""

import hashlib
import random
import traceback
from pathlib import Path

import atheris

from fuzz.target import CPU_SECONDS, MEGABYTES, OutOfProportion, Target


def run(target: Target, folder: Path, seconds: int) -> None:
    """Fill `folder` with `corpus/` and `finds/`. libFuzzer then ends the process."""
    corpus, finds = folder / "corpus", folder / "finds"
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
        target.run(seed)  # what it imports is instrumented now, outside an input's time

    def check(data: bytes) -> None:
        try:
            target.check(data)
        except (Exception, OutOfProportion) as error:
            _keep(data, error, finds)

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        rng = random.Random(seed)
        return atheris.Mutate(data, size) if rng.random() < 0.2 else target.mutate(data, rng)[:size]

    flags = {
        "max_total_time": seconds,
        "max_len": 1 << 17,
        "len_control": 0,
        "mutate_depth": 3,
        # These two stop what never returns to Python.
        "timeout": 6 * CPU_SECONDS,
        "rss_limit_mb": 6 * MEGABYTES,
        "artifact_prefix": f"{finds}/",
    }
    arguments = ["fuzz", str(corpus), *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(arguments, check, custom_mutator=mutate)
    atheris.Fuzz()


def _keep(data: bytes, error: BaseException, finds: Path) -> None:
    """Keep the shortest input for each line that fails, and carry on."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    place = hashlib.sha256(repr(lines[-2:]).encode()).hexdigest()[:8]
    path = finds / f"{type(error).__name__}-{place}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
