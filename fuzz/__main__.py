"""Fuzz toksmith. For example: python -m fuzz --seconds 60 gguf tekken"""

import argparse
import io
import multiprocessing
import os
import re
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import atheris


def main() -> int:
    with redirect_stderr(io.StringIO()):  # atheris names each module that it instruments
        from fuzz.target import all_targets

        targets = all_targets()
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"all, or some of: {', '.join(targets)}")
    parser.add_argument("--seconds", type=int, default=10, help="for each target")
    parser.add_argument("--out", type=Path, default=Path("fuzz/out"), help="for what is kept")
    parser.add_argument("--replay", type=Path, help="run this one input, with a traceback")
    options = parser.parse_args()
    if unknown := set(options.names) - set(targets):
        parser.error(f"no target is named {min(unknown)}")
    if options.replay and len(options.names) != 1:
        parser.error("--replay needs one target's name")

    if options.replay:
        targets[options.names[0]].check(options.replay.read_bytes())
        return 0
    passed = [_fuzz(name, options.out / name, options.seconds) for name in options.names or targets]
    return 0 if all(passed) else 1


def _fuzz(name: str, folder: Path, seconds: int) -> bool:
    for part in ("corpus", "finds"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    child = multiprocessing.get_context("fork").Process(target=_child, args=(name, folder, seconds))
    child.start()
    child.join()

    runs = re.search(rb"Done (\d+) runs", (folder / "log").read_bytes())
    finds = sorted((folder / "finds").iterdir())
    outcome = f"{int(runs[1]):,} inputs" if runs else f"stopped; see {folder / 'log'}"
    print(f"{name}: {outcome}", *finds, sep="\n  ", flush=True)
    return child.exitcode == 0 and not finds


def _child(name: str, folder: Path, seconds: int) -> None:
    from fuzz import guided
    from fuzz.target import all_targets

    with (folder / "log").open("wb") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    guided.run(all_targets()[name], folder, seconds)


if __name__ == "__main__":
    # toksmith imports its parts when they are first needed, so the hook stays to the end.
    with tempfile.TemporaryDirectory() as scratch, atheris.instrument_imports(include=["toksmith"]):
        tempfile.tempdir = os.environ["TOKSMITH_CACHE"] = scratch
        sys.exit(main())
