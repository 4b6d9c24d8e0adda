"""The reader of JSON Lines, which has a record on each line. LF, CRLF and CR all end one."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any

from toksmith._documents.blocks import read_lines_between
from toksmith._documents.fields import text_of
from toksmith._documents.files import File
from toksmith._documents.splits import BadRecord, ReadingOptions, Record, Split, records_before
from toksmith._documents.text import NAME_THE_ENCODING, is_utf8, read_text, text_bytes
from toksmith._kernel import Column, json_field
from toksmith.errors import DocumentError

_LONGEST_LINE = 1 << 30
"""The most bytes in a line. It is held whole, and a small archive can hold one of any length."""
_OR_AS_TEXT = " (it is read as jsonl:, and text: before its path would make it one plain text)"


def splits(file: File, size: int, options: ReadingOptions) -> list[Split]:
    """Cut a file into equal ranges of bytes, if it is large, uncompressed and in UTF-8."""
    if file.compression or not file.size or file.size <= size or not is_utf8(options.encoding):
        return [Split.whole(file)]
    next(text_bytes(file, options.encoding, None), None)  # no split but the first sees its start
    count = -(-file.size // size)
    edges = [file.size * i // count for i in range(count + 1)]
    return [Split(file, stop - start, start, stop) for start, stop in pairwise(edges)]


def texts(split: Split, options: ReadingOptions) -> Iterator[Column | str]:
    """Yield the texts. The kernel reads most lines, without the GIL, and Python those in doubt."""
    name = options.wanted.encode(errors="surrogatepass")
    lines_before = 0
    for offset, block in _blocks(split, options):
        column, doubted, count = json_field(block, name)
        if doubted:
            why = "" if split.file._replace(found_format=None).is_json_lines else _OR_AS_TEXT
            sure, done = map(bytes.decode, column), 0
            for texts_before, index, start, end in doubted:
                yield from islice(sure, texts_before - done)
                done = texts_before
                try:
                    values = _values_in(block[start:end], offset + start, options.encoding)
                    yield from [text_of(value, options.wanted) for value in values]
                except DocumentError as error:
                    options.refuse(_bad(split, lines_before + index + 1, f"{error}{why}"))
            yield from sure
        elif column:
            yield column
        lines_before += count


def records(split: Split, options: ReadingOptions) -> Iterator[Record]:
    number = 0
    for offset, block in _blocks(split, options):
        for line in block.splitlines(keepends=True):
            number += 1
            bad = partial(_bad, split, number)
            try:
                for value in _values_in(line.rstrip(b"\r\n"), offset, options.encoding):
                    yield Record(value, bad)
            except DocumentError as error:
                options.refuse(bad(str(error)))
            offset += len(line)


# Files to lines


def _blocks(split: Split, options: ReadingOptions) -> Iterator[tuple[int, bytes]]:
    """Yield a split in blocks of whole lines, in UTF-8, each with its offset."""
    file, progress = split.file, options.progress
    if split.stop is not None:
        return _whole_lines(file, read_lines_between(file, split.start, split.stop, progress))
    if is_utf8(options.encoding):
        blocks = text_bytes(file, options.encoding, progress)
    else:
        text = read_text(file, encoding=options.encoding, progress=progress)
        blocks = (block.encode(errors="surrogatepass") for block in text)
    return _whole_lines(file, _with_offsets(blocks))


def _with_offsets(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    offset = 0
    for block in blocks:
        yield offset, block
        offset += len(block)


def _whole_lines(file: File, blocks: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    unfinished: list[bytes | memoryview] = []
    start = 0
    for offset, block in blocks:
        start = start if unfinished else offset
        if offset - start > _LONGEST_LINE:
            raise DocumentError(
                f"{file.name}: the line at offset {start} is over {_LONGEST_LINE:,} bytes long. "
                "Put each record on a line of its own, and a text so large in a text file"
            )
        # A CR at the very end may be half of a CRLF.
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            unfinished.append(block if end == len(block) else memoryview(block)[:end])
            yield start, _drained(unfinished)
            start = offset + end
        if end < len(block):
            unfinished.append(block[end:])
    if unfinished:
        yield start, _drained(unfinished)


def _drained(blocks: list[bytes | memoryview]) -> bytes:
    """Join blocks and empty their list, so that a long line isn't held twice while it is read."""
    joined = b"".join(blocks)
    blocks.clear()
    return joined


# Lines to values


def _values_in(data: bytes, offset: int, encoding: str) -> list[Any]:
    """Return a list of a line's one JSON value, or an empty list if the line is blank."""
    try:
        line = data.decode(errors="strict" if is_utf8(encoding) else "surrogatepass")
    except UnicodeDecodeError as error:
        raise DocumentError(
            f"byte 0x{data[error.start]:02x} at offset {offset + error.start} "
            f"is not valid {encoding}. {NAME_THE_ENCODING}"
        ) from None
    line = line.removeprefix("\ufeff")  # files that were joined with `cat` keep a BOM each
    try:
        return [json.loads(line)] if line.strip() else []
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    except (ValueError, RecursionError):
        problem = "a number is too long, or the nesting too deep, to read"
    raise DocumentError(
        f"{problem}. Each line must be one JSON object; this one starts {line[:40]!r}"
    )


# Where a line is


def _bad(split: Split, number: int, problem: str) -> BadRecord:
    """Place a problem in its file. `number` counts lines from the start of the split."""
    before = records_before(split, _lines_between)
    return BadRecord(split.file.name, "line", before + number, problem)


def _lines_between(file: File, start: int, stop: int) -> int:
    blocks = _whole_lines(file, read_lines_between(file, start, stop, None))
    return sum(len(block.splitlines()) for _, block in blocks)
