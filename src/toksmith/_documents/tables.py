"""The reader of Parquet and Arrow, which store rows by column, in sections that are read apart."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO

from toksmith._documents import blocks
from toksmith._documents.fields import find_column
from toksmith._documents.files import BadFileError, File, missing_extra
from toksmith._documents.rows import rows_of
from toksmith._documents.splits import BadRecord, ReadingOptions, Record, Split, records_before
from toksmith._kernel import Column
from toksmith.errors import ArgumentTypeError, DocumentError, ToksmithError

_MOST_ROWS = 1024
"""The most rows that are decoded at a time, however short the rows before them were."""
_BOUNDS = {"string": "i4", "binary": "i4", "large_string": "i8", "large_binary": "i8"}
"""The types that hold their texts end to end, each with the type of its bounds."""
_LARGEST_INDEXES = 16 << 20
_JOINT = (
    rb"(?s)\0(?<![\0-\x18]\0\0\0)"
    rb"(?:PAR1.{0,16}PAR1\x15[\0-\6][\x15\x19]|ARROW1.{0,16}ARROW1\0\0)"
)
"""One file's end and the next one's start. Some tools put a line end or Ctrl-Z between them.
Before the end comes the footer's size, which is larger than that of a text that spells the rest."""
_JOINED = "it is several files end to end, as `cat` joins them. Give each by itself"


class _Parquet:
    """A Parquet file, whose sections are its row groups."""

    def __init__(self, stored: BinaryIO) -> None:
        from pyarrow.parquet import ParquetFile

        # Without a buffer's size, a row group's column would be read whole.
        self._reader = ParquetFile(
            stored, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        )
        self.schema = self._reader.schema_arrow
        metadata = self._reader.metadata
        self._groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        self.weights = [max(group.total_byte_size, 1) for group in self._groups]
        self._step = 1
        filled = [group for group in self._groups if group.num_rows]  # others have no offsets
        _refuse_if_joined(stored, b"PAR1", max(map(_end_of, filled[-1:]), default=0))

    def rows(self, section: int) -> int:
        return int(self._groups[section].num_rows)

    def read(self, section: int, column: str | None) -> Iterator[Any]:
        """Yield a section in batches. Each sizes the next, as stored sizes hide repeated texts."""
        columns = None if column is None else [column]
        for batch in self._reader.iter_batches(self._step, [section], columns, use_threads=False):
            self._step = min(_rows_in_a_block(batch), 8 * self._step)
            self._reader.reader.set_batch_size(self._step)
            yield batch


class _ArrowFile:
    """An Arrow file, whose sections are its record batches. Its index has no sizes for them."""

    def __init__(self, stored: BinaryIO) -> None:
        from pyarrow import ipc

        self._reader = ipc.open_file(stored, options=ipc.IpcReadOptions(use_threads=False))
        self._stored = stored
        self.schema = self._reader.schema
        count = self._reader.num_record_batches
        self.weights = [max(stored.seek(0, 2) // max(count, 1), 1)] * count
        if not count:
            _refuse_if_joined(stored, b"ARROW1", 0)

    def rows(self, section: int) -> int:
        return len(self._reader.get_batch(section))

    def read(self, section: int, column: str | None) -> Iterator[Any]:
        batch = self._reader.get_batch(section)
        if section == len(self.weights) - 1:  # only reading it shows where it ends
            _refuse_if_joined(self._stored, b"ARROW1", self._stored.tell())
        yield batch


class _ArrowStream:
    """An Arrow stream, which has no index and so is one section."""

    def __init__(self, stored: BinaryIO) -> None:
        from pyarrow import ipc

        self._reader = ipc.open_stream(stored, options=ipc.IpcReadOptions(use_threads=False))
        self._stored = stored
        self.schema = self._reader.schema
        self.weights = [1]

    def rows(self, section: int) -> int:
        return sum(map(len, self._reader))

    def read(self, section: int, column: str | None) -> Iterator[Any]:
        yield from self._reader
        if self._stored.read(1):  # pyarrow would drop it in silence
            raise OSError(f"more follows the stream's end, so perhaps {_JOINED}")


_Table = _Parquet | _ArrowFile | _ArrowStream


def _end_of(group: Any) -> int:
    columns = map(group.column, range(group.num_columns))
    starts_and_sizes = (
        (column.dictionary_page_offset or column.data_page_offset, column.total_compressed_size)
        for column in columns
    )
    return max(map(sum, starts_and_sizes), default=0)


def _refuse_if_joined(stored: BinaryIO, magic: bytes, rows_end: int) -> None:
    """Raise if several files were joined, since pyarrow would seek the last's rows in the first.

    A file starts with `magic`, and ends with its footer, the footer's size and `magic` again. Only
    indexes lie between its rows and its footer. Whatever is joined before the file widens that gap
    by its own size, so the joint is at most the indexes' size before the offset `gap`.
    """
    size_at = stored.seek(-4 - len(magic), os.SEEK_END)
    gap = size_at - int.from_bytes(stored.read(4), "little") - rows_end
    if gap <= 2 * len(magic):
        return
    start = stored.seek(max(gap - _LARGEST_INDEXES, 0))
    if re.search(_JOINT, stored.read(gap - start + 2 * len(magic))):
        raise OSError(_JOINED)


def splits(file: File, size: int, options: ReadingOptions) -> list[Split]:
    """Group consecutive sections into splits, closing each as soon as it weighs `size`."""
    with _opened(file) as table:
        weights = table.weights
    edges, total = [(0, 0)], 0
    for count, weight in enumerate(weights, 1):
        total += weight
        if total - edges[-1][1] >= size or count == len(weights):
            edges.append((count, total))
    if len(edges) <= 2:
        return [Split.whole(file)]
    shares = [(section, (file.size or 0) * weight // total) for section, weight in edges]
    return [Split(file, end - at, start, stop) for (start, at), (stop, end) in pairwise(shares)]


def texts(split: Split, options: ReadingOptions) -> Iterator[Column | str]:
    with _opened(split.file) as table:
        name = _text_column(split.file, table.schema, options.wanted)
        for done, batch in _batches(split, table, name, options):
            array = _end_to_end(batch.column(0))
            if not array.null_count and _is_utf8(array):
                yield as_column(array)
                continue
            array = array.view(str(array.type).replace("string", "binary"))
            array.validate(full=True)
            for row, data in enumerate(array.to_pylist(), done + 1):
                try:
                    text = _decoded(data, name)
                except DocumentError as error:
                    options.refuse(_bad(split, row, str(error)))
                else:
                    yield text


def records(split: Split, options: ReadingOptions) -> Iterator[Record]:
    with _opened(split.file) as table:
        for done, batch in _batches(split, table, None, options):
            for row, value in enumerate(rows_of(batch), done + 1):
                yield Record(value, partial(_bad, split, row))


@contextmanager
def _opened(file: File) -> Iterator[_Table]:
    try:
        import pyarrow
    except ImportError:
        raise missing_extra(file.name, "pyarrow") from None
    format = file.format().title()
    fix = ". If it is an archive, decompress it first" if file.compression else ""
    with blocks.opened(file) as stored:
        try:
            yield _reader_for(file, stored)(stored)
        except ToksmithError:
            raise
        except (pyarrow.ArrowException, OSError, UnicodeError, MemoryError) as error:
            if getattr(error, "errno", None) or isinstance(error, ConnectionError | TimeoutError):
                raise  # the system's; pyarrow's own have no number
            reason = str(error).strip() or "a part of it is too large for memory"
            raise (DocumentError if isinstance(error, MemoryError) else BadFileError)(
                f"{file.name}: is damaged or cut off, or is not {format}: {reason}{fix}"
            ) from error


def _reader_for(file: File, stored: BinaryIO) -> type[_Table]:
    if file.format() == "parquet":
        if not stored.seekable():
            raise DocumentError(f"{file.name}: Parquet can't be read from a pipe. Save it first")
        return _Parquet
    if not stored.seekable():
        return _ArrowStream
    magic = stored.read(6)
    stored.seek(0)
    return _ArrowFile if magic == b"ARROW1" else _ArrowStream


def _text_column(file: File, schema: Any, wanted: str) -> str:
    name = find_column(file.name, wanted, schema.names)
    kind = schema.field(name).type
    if not _holds_texts(kind):
        raise DocumentError(
            f"{file.name}: column {name!r} holds {kind}, not strings. Name another with --field"
        )
    return name


def _batches(
    split: Split, table: _Table, column: str | None, options: ReadingOptions
) -> Iterator[tuple[int, Any]]:
    """Yield record batches of about a block, each with the number of the split's rows before it."""
    weights = table.weights[split.start : split.stop]
    total, weighed, reported, done = sum(weights), 0, 0, 0
    for section, weight in enumerate(weights, split.start):
        for stored in table.read(section, column):
            batch = stored if column is None else stored.select([column])
            # pyarrow trusts a file's offsets. Those of plain strings are checked as they are read.
            batch.validate(full=column is None or str(batch.column(0).type) not in _BOUNDS)
            rows = _rows_in_a_block(batch)
            for start in range(0, len(batch), rows):
                yield done + start, batch.slice(start, rows)
            done += len(batch)
        weighed += weight
        if options.progress:
            options.progress(split.size * weighed // total - reported)
            reported = split.size * weighed // total


def _rows_in_a_block(batch: Any) -> int:
    size: int = max(batch.get_total_buffer_size(), 1)
    return min(blocks.BLOCK_SIZE * len(batch) // size + 1, _MOST_ROWS)


def _bad(split: Split, row: int, problem: str) -> BadRecord:
    return BadRecord(split.file.name, "row", records_before(split, _rows_between) + row, problem)


def _rows_between(file: File, start: int, stop: int) -> int:
    with _opened(file) as table:
        return sum(map(table.rows, range(start, stop)))


def _is_utf8(array: Any) -> bool:
    """Tell whether an array holds valid UTF-8, which neither format's reader checks."""
    try:
        array.view(str(array.type).replace("binary", "string")).validate(full=True)
    except ValueError:
        return False
    return True


def _decoded(data: bytes | None, column: str) -> str:
    if data is None:
        raise DocumentError(f"column {column!r} is null, not a string. Mend or drop the row")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise DocumentError(
            f"byte 0x{data[error.start]:02x} at offset {error.start} of column {column!r} "
            "is not valid utf-8. Mend or drop the row"
        ) from None


# Arrow's strings, which the kernel reads where they lie


def _holds_texts(kind: Any) -> bool:
    from pyarrow import types

    name = str(kind.value_type if types.is_dictionary(kind) else kind)
    return name in _BOUNDS or name in ("string_view", "binary_view", "null")


def _end_to_end(array: Any) -> Any:
    """Cast an array, if need be, to a type that holds its texts end to end."""
    return array if str(array.type) in _BOUNDS else array.cast("large_binary")


def as_column(array: Any) -> Column:
    """Wrap the texts of a pyarrow Array or ChunkedArray for the kernel. Nulls are refused."""
    import numpy as np

    kind = getattr(array, "type", None)
    if kind is None or not hasattr(array, "null_count") or not _holds_texts(kind):
        what = type(array).__name__ + ("" if kind is None else f" of {kind}")
        raise ArgumentTypeError(
            f"texts must be one column of strings, such as table['text'], not {what}."
        )
    column = Column()
    for chunk in map(_end_to_end, filter(len, getattr(array, "chunks", [array]))):
        if chunk.null_count:
            row = len(column) + chunk.is_null().index(True).as_py()
            raise ArgumentTypeError(f'texts[{row}] is null; use drop_null() or fill_null("").')
        _, bounds, data = chunk.buffers()
        kind = np.dtype(_BOUNDS[str(chunk.type)])
        ends = np.frombuffer(bounds, kind, len(chunk) + 1, chunk.offset * kind.itemsize)
        column.add(data or b"", ends.astype(np.int64))
    return column
