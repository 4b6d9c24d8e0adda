"""CSV and TSV: a header, and then a record a row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from toksmith._documents.fields import find_field, matching
from toksmith._documents.files import File
from toksmith._documents.splits import BadRecord, ReadingOptions, Record, Split
from toksmith._documents.text import read_text
from toksmith.errors import DocumentError

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|", "tabs": "\t"}
_NO_SEPARATOR = "\uffff"
"""For a single column, in which a comma or a semicolon may well be left unquoted."""
_HEAD_LINES, _HEAD_SIZE = 30, 1 << 20
"""Where the header is looked for."""
_LONGEST_CELL = 1 << 27
"""In characters, and for a line too. Else one stray quote would draw a whole file into memory."""
_DOUBLED = re.compile(r'[\t\n]"[^"]*(?:""[^"]*){2,99}"[\t\r\n]')
_QUOTING = (
    'A cell with a separator, a line end or a quote goes in quotes, with each " in it doubled. '
    "Put tabs: before the path of a TSV file whose quotes are part of the text, "
    "or text: to read any file as plain text"
)


class _Header(NamedTuple):
    names: list[str]
    separator: str
    lines: int
    """How many lines it takes, with those above it."""
    is_padded: bool = False
    """Whether a space follows each separator, as in "id, text", and so is no part of a cell."""
    doubles_quotes: bool = False
    """Whether a cell near the start has doubled quotes, which only a writer that quotes leaves."""


def splits(file: File, size: int, options: ReadingOptions) -> list[Split]:
    """A row can't be found from the middle of a file, since a quoted cell may hold line ends."""
    return [Split.whole(file)]


def texts(split: Split, options: ReadingOptions) -> Iterator[str]:
    header, lines = _open(split, options)
    if header.names or any(map(str.strip, lines)):  # an empty file has no records
        try:
            column = header.names.index(find_field(options.wanted, header.names, "column"))
        except DocumentError as error:
            raise DocumentError(f"{split.file.name}: {error}") from None
        for _, row in _rows(split, header, lines, options):
            yield row[column]


def records(split: Split, options: ReadingOptions) -> Iterator[Record]:
    header, lines = _open(split, options)
    for number, row in _rows(split, header, lines, options):
        yield Record(dict(zip(header.names, row, strict=False)), partial(_bad, split, number))


def header_of(opening: str, format: str, wanted: str) -> _Header:
    """Find the header in the start of a table."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    head = list(islice(io.StringIO(opening[:_HEAD_SIZE], newline=""), _HEAD_LINES))
    return _header(head, _SEPARATORS[format], wanted)


def _open(split: Split, options: ReadingOptions) -> tuple[_Header, Iterator[str]]:
    """The header, and the lines after it."""
    blocks = read_text(split.file, encoding=options.encoding, progress=options.progress)
    opening = ""
    while len(opening) < _HEAD_SIZE and (block := next(blocks, "")):
        opening += block
    header = header_of(opening, split.file.format(), options.wanted)
    header = header._replace(doubles_quotes=bool(_DOUBLED.search(opening, 0, _HEAD_SIZE)))
    return header, islice(_lines(split.file, chain([opening], blocks)), header.lines, None)


def _lines(file: File, blocks: Iterable[str]) -> Iterator[str]:
    """With their ends as they are, since those inside a cell are part of its text."""
    unfinished: list[str] = []
    for block in blocks:
        if sum(map(len, unfinished)) > _LONGEST_CELL:
            raise DocumentError(
                f"{file.name}: a line is over {_LONGEST_CELL:,} characters long. "
                "Put a text so large in a text file"
            )
        if end := block.rfind("\n") + 1 or block.rfind("\r", 0, -1) + 1:
            yield from io.StringIO("".join([*unfinished, block[:end]]), newline="")
            unfinished.clear()
        unfinished.append(block[end:])
    yield from io.StringIO("".join(unfinished), newline="")


def _header(head: list[str], separators: str, wanted: str) -> _Header:
    """The first row, unless that is a title and the first row of several cells has `wanted`.

    Rows below those are never taken, since a text may look like a header, as Markdown's do.
    """
    if stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', head[0] if head else ""):  # Excel's hint
        separators, head = stated[1], ["", *head[1:]]
    rows = [row for separator in separators for row in _filled_rows(head, separator)]
    wide = [row for row in rows if sum(bool(name.strip()) for name in row.names) > 1]
    header = max(
        [*_topmost(rows), *_topmost(wide)],
        key=lambda row: (bool(matching(wanted, row.names)), -row.lines, len(row.names)),
        default=_Header([], _NO_SEPARATOR, 0),
    )
    names = header.names
    if len(names) <= 1:
        return header._replace(separator=_NO_SEPARATOR)
    while not names[-1].strip():  # else a text's stray separator would drop its end there
        names = names[:-1]
    if names[1:] and all(name.startswith(" ") for name in names[1:]):
        return header._replace(names=[name.strip(' "') for name in names], is_padded=True)
    return header._replace(names=names)


def _filled_rows(head: list[str], separator: str) -> Iterator[_Header]:
    rows = csv.reader(head, delimiter=separator)
    for row in rows:
        if re.search(r"[^\s,;|]", "".join(row)):
            yield _Header(row, separator, rows.line_num)


def _topmost(rows: list[_Header]) -> list[_Header]:
    top = min((row.lines for row in rows), default=0)
    return [row for row in rows if row.lines == top]


def _rows(
    split: Split, header: _Header, lines: Iterator[str], options: ReadingOptions
) -> Iterator[tuple[int, list[str]]]:
    """Each sound row, with the line that it starts on."""
    format = split.file.format()
    rows = csv.reader(
        lines,
        delimiter=header.separator,
        skipinitialspace=header.is_padded,
        quoting=csv.QUOTE_NONE if format == "tabs" else csv.QUOTE_MINIMAL,
        strict=True,
    )
    may_be_unquoted = format == "tsv" or (header.separator == "\t" and not split.file.stated_format)
    width = len(header.names)
    while True:
        number = header.lines + rows.line_num + 1
        try:
            row = next(rows, None)
        except csv.Error as error:
            last = header.lines + rows.line_num
            bad = _bad(split, number, _misquoted(error, number, last))
            if last > number:  # it may have swallowed sound rows, so it can't be skipped
                raise DocumentError(str(bad)) from None
            options.refuse(bad)
            continue
        if row is None:
            return
        last = header.lines + rows.line_num
        if may_be_unquoted and not header.doubles_quotes and last > number and _joins_rows(row):
            problem = (
                f'a quote (") opens a cell that runs to line {last}, but these lines are also rows '
                "by themselves. Put tabs: before the path if quotes are part of the text, "
                "or csv: if they enclose cells"
            )
            raise DocumentError(str(_bad(split, number, problem)))
        is_blank = not row or (header.separator != _NO_SEPARATOR and not any(map(str.strip, row)))
        if is_blank or _is_header_again(row, header.names):
            continue
        if options.wanted in row and sorted(row) == sorted(header.names) != [options.wanted]:
            problem = "a second header has the columns in another order. Give each table by itself"
            raise DocumentError(str(_bad(split, number, problem)))
        if len(row) < width or any(row[width:]):
            problem = (
                f"the header has {width} cells, and this row {len(row)}; "
                f"it starts {row[0][:20]!r}. {_QUOTING}"
            )
            options.refuse(_bad(split, number, problem))
        else:
            yield number, row


def _joins_rows(row: list[str]) -> bool:
    """Whether a cell of several lines starts and ends on lines that have all of a row's tabs.

    Many programs write TSV with no quoting, so two stray quotes can enclose whole rows.
    """
    for column, cell in enumerate(row):
        first, *others = re.split("[\r\n]", cell)
        if others and not others[-1].startswith("\t"):  # as indented code does
            tabs = first.count("\t"), others[-1].count("\t")
            if tabs == (len(row) - 1 - column, column):
                return True
    return False


def _is_header_again(row: list[str], names: list[str]) -> bool:
    """Files that were joined with `cat` keep a header each, and may keep a BOM before it."""
    if row[0].startswith("\ufeff"):
        return [row[0][1:].strip('"'), *row[1 : len(names)]] == names
    return len(row) > 1 and row[: len(names)] == names  # a lone cell may be a text


def _misquoted(error: csv.Error, first: int, last: int) -> str:
    if "field limit" in str(error):
        problem = f"a quote is not closed, or a cell is over {_LONGEST_CELL:,} characters long"
    elif "end of data" in str(error):
        problem = "a quote is never closed"
    else:
        problem = "a cell goes on after its closing quote"
    return problem + f", in a row that runs to line {last}" * (last > first) + f". {_QUOTING}"


def _bad(split: Split, number: int, problem: str) -> BadRecord:
    return BadRecord(split.file.name, "line", number, problem)
