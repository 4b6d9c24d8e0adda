"""Reading a file's documents or records, through the reader of its format."""

from collections.abc import Iterator
from typing import Protocol, TypeVar, assert_never

from toksmith._documents.blocks import BLOCK_SIZE, Progress
from toksmith._documents.files import BadFileError, File
from toksmith._documents.finding import refuse_if_changed
from toksmith._documents.identifying import identified
from toksmith._documents.splits import KEPT, BadRecord, OnBad, ReadingOptions, Record, Split
from toksmith._documents.text import (
    Batchable,
    Document,
    Utf8Document,
    is_utf8,
    read_text,
    read_utf8,
    whole_if_small,
)
from toksmith._kernel import Column
from toksmith.errors import ArgumentTypeError, DocumentError

_Other = TypeVar("_Other")


class _Reader(Protocol):
    """What a module provides to read a format of records: its splits, texts and whole records."""

    def splits(self, file: File, size: int, options: ReadingOptions) -> list[Split]: ...
    def texts(self, split: Split, options: ReadingOptions) -> Iterator[Column | str]: ...
    def records(self, split: Split, options: ReadingOptions) -> Iterator[Record]: ...


def read_documents(
    file: File,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Document]:
    """Yield a file's documents: its whole text, or each record's `field`, by default "text"."""
    options = _options(field, encoding, progress)
    file = _beyond_doubt(file, options)
    if file.format(field) == "text":
        yield whole_if_small(read_text(file, encoding=encoding, progress=progress), "")
    else:
        yield from _unpacked(_reader(file).texts(Split.whole(file), options))


def read_for_encoding(
    file: File,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Document | Utf8Document]:
    """Yield what `read_documents` does, but leave a UTF-8 text as bytes, for the kernel."""
    return _unpacked(read_for_batches(file, field=field, encoding=encoding, progress=progress))


def read_for_batches(
    file: File,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Batchable]:
    """Yield what `read_for_encoding` does, but records may come many at a time, in columns."""
    options = _options(field, encoding, progress)
    file = _beyond_doubt(file, options)
    if file.format(field) == "text":
        yield _one_text(file, options)
    else:
        yield from _reader(file).texts(Split.whole(file), options)


def split_file(
    file: File,
    size: int,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    as_records: bool = False,
) -> list[Split]:
    """Cut a file into one or more splits of about `size` bytes, for workers to read.

    The splits depend only on the file and the arguments. A text, an archive, a JSON array, CSV and
    an Arrow stream can be read only from the start, so each is one. With `skip_bad` so is a bad
    file, whose fault is then found again when it is read. `as_records` says that they are for
    `read_records`.
    """
    options = _options(field, encoding)
    if file.size is None:  # a pipe may have no writer until those before it have been read
        return [Split.whole(file)]
    if file.is_json_lines and (file.compression or file.size <= size):
        return [Split.whole(file)]  # its worker looks at it, which saves fetching it twice
    try:
        if not as_records or file.format(field) != "text":
            file = _beyond_doubt(file, options, as_records)._replace(preview=None)
        if file.format(field) != "text":
            return _reader(file).splits(file, size, options)
    except BadFileError:
        if not skip_bad:
            raise
    return [Split.whole(file)]


def read_split(
    split: Split,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
    on_bad: OnBad | None = None,
) -> Iterator[Batchable]:
    """Yield a split's documents, as `read_for_batches` does. A file that has changed is refused.

    A bad record or a bad file raises DocumentError, unless there is an `on_bad`. A missing column
    always does, since the mistake is more likely in `field`.
    """
    options = _options(field, encoding, progress, on_bad)
    refuse_if_changed(split.file)
    split = split._replace(file=_beyond_doubt(split.file, options))
    if split.file.format(field) == "text":
        yield from _whole_or_not_at_all(split.file, options)
    else:
        yield from _until_a_fault(_reader(split.file).texts(split, options), split.file, on_bad)
    refuse_if_changed(split.file)


def read_records(
    split: Split,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
    on_bad: OnBad | None = None,
) -> Iterator[Record]:
    """Yield a split's whole records, with the checks of `read_split`.

    No file is taken for a plain text. `field` only helps to find the header of a table, or the
    records in a JSON object.
    """
    refuse_if_changed(split.file)
    options = _options(field, encoding, progress, on_bad)
    split = split._replace(file=_beyond_doubt(split.file, options, as_records=True))
    records = _reader(split.file).records(split, options)
    yield from _until_a_fault(records, split.file, on_bad)
    refuse_if_changed(split.file)


def _beyond_doubt(file: File, options: ReadingOptions, as_records: bool = False) -> File:
    """Identify a file, and refuse it if it may be meant either as records or as one text."""
    file = identified(file, options.field, options.encoding, as_records=as_records)
    if file.doubt and not as_records:
        prefix = "jsonl" if file.format() == "json" else file.format()
        folder = ". Either may go before its folder instead" if file.is_in_folder else ""
        raise DocumentError(
            f"{file.name}: may be records or one plain text, since {file.doubt}. For the records, "
            f"write {prefix}:{file.path}, with --field NAME if their texts are not in 'text'. "
            f"For one text, write text:{file.path}{folder}"
        )
    return file


def _options(
    field: str | None, encoding: str, progress: Progress | None = None, on_bad: OnBad | None = None
) -> ReadingOptions:
    if not isinstance(field, str | None):
        raise ArgumentTypeError(f"field must be a name, such as 'text', not {field!r}.")
    if not isinstance(encoding, str):
        raise ArgumentTypeError(f"encoding must be a name, such as 'utf-8', not {encoding!r}.")
    return ReadingOptions(field, encoding, progress, on_bad)


def _reader(file: File) -> _Reader:
    """Import the reader of a file's records. Where a text must be records, it is JSON Lines."""
    match format := file.format():
        case "jsonl" | "text":
            from toksmith._documents import json_lines

            return json_lines
        case "json":
            from toksmith._documents import json_stream

            return json_stream
        case "csv" | "tsv" | "tabs":
            from toksmith._documents import delimited

            return delimited
        case "parquet" | "arrow":
            from toksmith._documents import tables

            return tables
        case _:
            assert_never(format)


def _one_text(file: File, options: ReadingOptions) -> Document | Utf8Document:
    encoding, progress = options.encoding, options.progress
    if is_utf8(encoding):
        return whole_if_small(read_utf8(file, encoding, progress), b"")
    return whole_if_small(read_text(file, encoding=encoding, progress=progress), "")


def _whole_or_not_at_all(file: File, options: ReadingOptions) -> Iterator[Document | Utf8Document]:
    """Yield a text file's one document, or nothing if the file is bad and may be skipped.

    Half a document can't be taken back, so a long one that may be skipped is read twice, first only
    for faults. A pipe can't be, and a fault after its first two blocks is always raised.
    """
    may_be_long = file.size is not None and (file.compression or file.size > BLOCK_SIZE)
    try:
        if options.on_bad and may_be_long:
            for _ in read_text(file._replace(preview=None), encoding=options.encoding):
                if options.progress:
                    options.progress(0)  # lets a stopped run end
        document = _one_text(file, options)
    except BadFileError as error:
        _skip(file, error, 0, options.on_bad)
    else:
        yield document


def _until_a_fault(found: Iterator[_Other], file: File, on_bad: OnBad | None) -> Iterator[_Other]:
    """Yield what is found. If the file turns out to be damaged, tell `on_bad` how much was read."""
    kept = 0
    try:
        for item in found:
            kept += len(item) if isinstance(item, Column) else 1
            yield item
    except BadFileError as error:
        _skip(file, error, kept, on_bad)


def _skip(file: File, error: BadFileError, kept: int, on_bad: OnBad | None) -> None:
    if on_bad is None:
        raise error
    on_bad(BadRecord(file.name, KEPT, kept, str(error).removeprefix(file.name).lstrip(":, ")))


def _unpacked(texts: Iterator[Column | _Other]) -> Iterator[str | _Other]:
    for found in texts:
        yield from map(bytes.decode, found) if isinstance(found, Column) else [found]
