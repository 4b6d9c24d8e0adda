"""The one writer of CSV, in which no cell can become a spreadsheet's formula."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from itertools import chain

from toksmith._support import visible

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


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
    """An apostrophe goes before what could start a formula, at the start or after a semicolon."""
    if value is None or isinstance(value, int | float):
        return value
    parts = visible(str(value)).split(";")
    return ";".join("'" * p.lstrip(' "').startswith(_FORMULA_STARTS) + p for p in parts)
