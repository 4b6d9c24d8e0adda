"""The reader of CSV and TSV, which have a header and then a record in each row."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from toksmith._documents.fields import find_column, matching
from toksmith._documents.files import File
from toksmith._documents.splits import BadRecord, ReadingOptions, Record, Split
from toksmith._documents.text import read_text
from toksmith.errors import DocumentError, UnsupportedError

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|", "tabs": "\t"}
_NO_SEPARATOR = "\uffff"
"""The separator of a single column, in which a comma or a semicolon may well be left unquoted."""
_HEAD_LINES, _HEAD_SIZE = 30, 1 << 20
"""Where the header is looked for."""
_LONGEST_CELL = 1 << 27
"""The most characters in a cell or a line. Else a stray quote would draw a file into memory."""
_DOUBLED = re.compile(r'[\t\n]"[^"]*(?:""[^"]*){2,99}"[\t\r\n]')
_QUOTING = (
    'A cell with a separator, a line end or a quote goes in quotes, with each " in it doubled. '
    "Put tabs: before the path of a TSV file whose quotes are part of the text, "
    "or text: to read any file as plain text"
)


def _own_csv() -> ModuleType:
    """Load a second instance of the module behind `csv.reader`, and let it read long cells.

    `csv.field_size_limit` is shared by the whole process, so even setting it for a moment would
    show in other threads. But the limit is part of the module's state, and each instance of an
    isolated extension module (PEP 489) has its own. This one never enters `sys.modules`.
    """
    from csv import field_size_limit

    if (spec := find_spec(field_size_limit.__module__)) and spec.loader:
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        if module.field_size_limit is not field_size_limit:
            module.field_size_limit(_LONGEST_CELL)
            return module
    raise UnsupportedError("this Python's csv module can't be loaded twice. Use CPython.")


if TYPE_CHECKING:
    import csv as csv
else:
    csv = _own_csv()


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
    """Return the file as one split. Quoted line ends hide where a row starts in its middle."""
    return [Split.whole(file)]


def texts(split: Split, options: ReadingOptions) -> Iterator[str]:
    header, lines = _open(split, options)
    if header.names or any(map(str.strip, lines)):  # an empty file has no records
        column = header.names.index(find_column(split.file.name, options.wanted, header.names))
        for _, row in _rows(split, header, lines, options):
            yield row[column]


def records(split: Split, options: ReadingOptions) -> Iterator[Record]:
    header, lines = _open(split, options)
    for number, row in _rows(split, header, lines, options):
        yield Record(dict(zip(header.names, row, strict=False)), partial(_bad, split, number))


def _open(split: Split, options: ReadingOptions) -> tuple[_Header, Iterator[str]]:
    """Return a table's header, and the lines after it."""
    blocks = read_text(split.file, encoding=options.encoding, progress=options.progress)
    opening = ""
    while len(opening) < _HEAD_SIZE and (block := next(blocks, "")):
        opening += block
    header = header_of(opening, split.file.format(), options.wanted)
    header = header._replace(doubles_quotes=bool(_DOUBLED.search(opening, 0, _HEAD_SIZE)))
    return header, islice(_lines(split.file, chain([opening], blocks)), header.lines, None)


def _lines(file: File, blocks: Iterable[str]) -> Iterator[str]:
    """Yield lines with their ends as they are, since those inside a cell are part of its text."""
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


def header_of(opening: str, format: str, wanted: str) -> _Header:
    """Choose the header and the separator from the start of a table.

    The header is the first row, unless that is a title and the first row of several cells has
    `wanted`. Rows below those are never taken, since a text may look like a header, as Markdown's
    do.
    """
    head = list(islice(io.StringIO(opening[:_HEAD_SIZE], newline=""), _HEAD_LINES))
    separators = _SEPARATORS[format]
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
    """Yield each sound row, with the number of the line that it starts on."""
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
    """Tell whether a cell of several lines starts and ends on lines that have all of a row's tabs.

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
    """Tell whether a row repeats the header, perhaps after a BOM, as in files joined by `cat`."""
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
    extent = f", in a row that runs to line {last}" if last > first else ""
    return f"{problem}{extent}. {_QUOTING}"


def _bad(split: Split, number: int, problem: str) -> BadRecord:
    return BadRecord(split.file.name, "line", number, problem)
