"""Printing results."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NoReturn

import click

from toksmith._display import visible
from toksmith._documents import STDIN, File
from toksmith.errors import ArgumentError


def encodable(text: str) -> str:
    """`text`, with an escape for each character that the output's encoding lacks."""
    encoding = sys.stdout.encoding
    return text.encode(encoding, "backslashreplace").decode(encoding)


def print_line(line: str) -> None:
    print(encodable(line))


def print_json(result: object) -> None:
    """Print one line of JSON. It is all printable ASCII, and so safe on any terminal."""
    print(json.dumps(result))


def exit_as_failed() -> NoReturn:
    """Flushes first, so that a result which can't be written is not taken for a failed check."""
    sys.stdout.flush()
    sys.exit(1)


def dollars(amount: float | None) -> str:
    """One request can cost a small part of a cent."""
    if amount is None:
        return "no price"
    return f"${amount:,.{2 if amount >= 1 or not amount else 4 if amount >= 0.01 else 6}f}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Names to the left in the first column, and figures to the right in the others."""
    rows = [list(map(visible, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        print_line("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))


def refuse_output_among(files: Iterable[File]) -> None:
    """A command that streams would read its own output back until the disk is full."""
    output = os.fstat(sys.stdout.fileno())
    for file in files:
        is_stored_here = file.size is not None and not file.is_url
        if is_stored_here and os.path.samestat(Path(file.path).stat(), output):
            raise ArgumentError(f"{file.name}: is both input and output. Send the output elsewhere")


def refuse_overwriting(files: Sequence[File], outputs: Sequence[str | None]) -> None:
    inputs = {os.path.realpath(file.path) for file in files if file.path != STDIN}
    for output in filter(None, outputs):
        if os.path.realpath(output) in inputs:
            raise ArgumentError(f"{output}: is both input and output. Name another output.")


@cache
def warn(message: str) -> None:
    """Each message is shown once."""
    click.echo(f"Warning: {visible(message)}", err=True)


def note(message: str) -> None:
    click.echo(f"Note: {visible(message)}", err=True)


def is_watched() -> bool:
    """Whether a person sees standard error."""
    return bool(sys.stderr and sys.stderr.isatty())
