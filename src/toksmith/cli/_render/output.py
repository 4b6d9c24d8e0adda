"""Printing results."""

import json
import sys
from collections.abc import Sequence
from functools import cache
from typing import NoReturn

import click

from toksmith._support import visible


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


@cache
def warn(message: str) -> None:
    """Each message is shown once."""
    click.echo(f"Warning: {visible(message)}", err=True)


def note(message: str) -> None:
    click.echo(f"Note: {visible(message)}", err=True)


def is_watched() -> bool:
    """Whether a person sees standard error."""
    return bool(sys.stderr and sys.stderr.isatty())
