"""How the pinned tables are written, and checked."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "toksmith"


def as_gaps(characters: Iterable[str]) -> list[int]:
    """The distances between the places where membership changes, counted from U+0000."""
    members = set(map(ord, characters))
    edges = sorted(members ^ {member + 1 for member in members})
    return [after - before for before, after in pairwise([0, *edges])]


def as_json(table: dict) -> str:
    """One entry a line, so that a diff shows which ones changed."""
    entries = (json.dumps({key: table[key]}, separators=(",", ":"))[1:-1] for key in sorted(table))
    return "{\n" + ",\n".join(entries) + "\n}\n"


def write_or_check(description: str, folder: Path, files: Mapping[str, Callable[[], dict]]) -> int:
    """A tool's command line. `files` has the function that makes each file's table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    parser.add_argument("--only", choices=files, help="one file, since all may take minutes")
    arguments = parser.parse_args()
    status = 0
    for name in [arguments.only] if arguments.only else files:
        path, content = folder / f"{name}.json", as_json(files[name]()).encode()
        if not arguments.check:
            path.write_bytes(content)
        elif not path.exists() or path.read_bytes() != content:
            print(f"{path} differs from what its source gives", file=sys.stderr)
            status = 1
    return status
