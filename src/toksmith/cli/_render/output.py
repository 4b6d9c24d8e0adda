"""Printing results as lines, tables, JSON and CSV, and remarks on standard error."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NoReturn

import click

from toksmith._support import visible

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def encodable(text: str) -> str:
    """Escape each character that the encoding of standard output lacks."""
    encoding = sys.stdout.encoding
    return text.encode(encoding, "backslashreplace").decode(encoding)


def with_spaces_shown(text: str) -> str:
    return text.replace(" ", "␣" if encodable("␣") == "␣" else "_")


def print_line(line: str) -> None:
    print(encodable(line))


def print_json(result: object) -> None:
    """Print one line of JSON. It is all printable ASCII, and so safe on any terminal."""
    print(json.dumps(result))


def print_result(result: object, lines: Iterable[str], *, as_json: bool) -> None:
    """Print a command's result as JSON, or else the lines that describe it, each escaped."""
    if as_json:
        print_json(result)
    else:
        for line in lines:
            print_line(visible(line))


def exit_as_failed() -> NoReturn:
    """Exit with 1, for a failed check. Flushing first lets a failed write exit with 2 instead."""
    sys.stdout.flush()
    sys.exit(1)


def dollars(amount: float | None) -> str:
    """Format a price, with more decimals for a small one: a request can cost part of a cent."""
    if amount is None:
        return "no price"
    return f"${amount:,.{2 if amount >= 1 or not amount else 4 if amount >= 0.01 else 6}f}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns: names to the left in the first, figures to the right in the others."""
    rows = [list(map(visible, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        print_line("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))


def print_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print UTF-8 CSV, a record a line. Numbers stay numbers, and None is an empty cell.

    All text is quoted, so that it stays one cell where the separator is taken to be a semicolon.
    """
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        sys.stdout.buffer.write(line.getvalue().encode())
        line.seek(line.truncate(0))


def _cell(value: object) -> object:
    """Make a value safe for a spreadsheet, by an apostrophe before what could start a formula."""
    if value is None or isinstance(value, int | float):
        return value
    parts = visible(str(value)).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(_FORMULA_STARTS) else p for p in parts)


@cache
def warn(message: str) -> None:
    """Print a warning on standard error, unless the same one has been printed already."""
    click.echo(f"Warning: {visible(message)}", err=True)


def note(message: str) -> None:
    click.echo(f"Note: {visible(message)}", err=True)


def is_watched() -> bool:
    """Tell whether standard error is a terminal, and so is seen by a person."""
    return bool(sys.stderr and sys.stderr.isatty())
