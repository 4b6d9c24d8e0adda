"""Decoding a file's bytes as text, and saying what a file is when it can't be decoded.

Nothing here picks an encoding. Some wrong files would decode, to nonsense, so they are refused by
how they start rather than by a failure.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from typing import AnyStr, TypeAlias

from toksmith import _kernel
from toksmith._documents.blocks import Progress, read_bytes
from toksmith._documents.files import BadFileError, File, Format
from toksmith.errors import ArgumentError

Document: TypeAlias = str | Iterator[str]
"""A text, or the blocks of one that may not fit in memory."""

Utf8Document: TypeAlias = bytes | Iterator[bytes]

Batchable: TypeAlias = Document | Utf8Document | _kernel.Column
"""A document, or a column of many, in whichever form is the quickest to encode."""

NAME_THE_ENCODING = (
    "If the file is text, name its encoding with --encoding, such as cp1252 or utf-16"
)

_EXPORT = "Save it as CSV UTF-8, or as plain text"
_RENAME = "Unpack it, or give it a name that ends in"

_TABLES: dict[Format, bytes] = {
    "parquet": rb"PAR1\x15",
    "arrow": rb"(?s)ARROW1\0\0|\xff{4}...\0.\0\0\0",
}

# The first pattern that matches the file's start wins.
_NOT_TEXT = [
    (rb"(?s)PK\x03\x04.*(?:\[Content_Types]|opendocument)", f"an Office document. {_EXPORT}"),
    (rb"\xd0\xcf\x11\xe0", f"an Office document. {_EXPORT}"),
    (rb"PK\x03\x04", "a zip archive. Unpack it, and give its folder"),
    (rb"(?s).{257}ustar[\0 ][0 ][0\0]", "a tar archive. Unpack it, and give its folder"),
    (rb"7z\xbc\xaf|Rar!\x1a\x07|BZh[1-9]1AY&SY", "an archive. Unpack it first"),
    (rb"\x1f\x8b\x08", f"compressed with gzip. {_RENAME} .gz"),
    (rb"\xfd7zXZ\0", f"compressed with xz. {_RENAME} .xz"),
    (rb"\x28\xb5\x2f\xfd", f"compressed with zstd. {_RENAME} .zst"),
    (_TABLES["parquet"], "Parquet. Save it, uncompressed, under a name that ends in .parquet"),
    (_TABLES["arrow"], "Arrow. Save it, uncompressed, under a name that ends in .arrow"),
    (rb"Obj\x01.{1,3}avro\.|ORC[\0-\x1f].{0,99}\0", "Avro or ORC. Export it as Parquet"),
    (rb"SQLite format 3\0", "a database. Export its texts as CSV or JSON Lines"),
    (
        rb"version https://git-lfs\.github\.com/spec/v1\r?\noid ",
        "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    ),
    (rb"%PDF-\d\.\d\s+%[\x80-\xff]", "a PDF. Extract its text first, as with pdftotext"),
    (rb"\0\x05\x16\x07", "macOS's notes on another file. Give that one, without ._ in its name"),
]

# The start, the encoding that it is a sign of, and what a message calls that.
_ENCODINGS = [
    (rb"\xef\xbb\xbf", "utf-8", "UTF-8"),
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "utf-32", "UTF-32"),
    (
        rb"\xff\xfe|\xfe\xff",
        "utf-16",
        "UTF-16, which PowerShell's > and Excel's Unicode Text write",
    ),
    (rb"(?:[\t\n\r -~]\0){12}", "utf-16-le", "UTF-16"),
    (rb"(?:\0[\t\n\r -~]){12}", "utf-16-be", "UTF-16"),
]

_START = 4096


def text_bytes(file: File, encoding: str | None, progress: Progress | None) -> Iterator[bytes]:
    """Yield the blocks of a file that is to be decoded, unless its start shows that it can't be."""
    for number, data in enumerate(read_bytes(file, progress)):
        if number == 0:
            refuse_wrong_file(file, data, encoding)
        yield data


def read_text(
    file: File, *, encoding: str | None = None, progress: Progress | None = None
) -> Iterator[str]:
    """Yield a file's text in blocks, none empty, less a leading BOM. Line ends stay as they are.

    With no `encoding` it is UTF-8, and no error suggests an option that the user doesn't have.
    """
    decoder = decoder_for("utf-8" if encoding is None else encoding)
    end, line, at_start = 0, 1, True
    for data in chain(text_bytes(file, encoding, progress), [b""]):
        end += len(data)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise _undecodable(file, encoding, error, end, line) from error
        if text and at_start:
            text, at_start = text.removeprefix("\ufeff"), False
        if text:
            line += text.count("\n")
            yield text


def read_utf8(file: File, encoding: str, progress: Progress | None) -> Iterator[bytes]:
    """Yield the blocks of `read_text` as bytes. Python checks only what the kernel is unsure of."""
    end, line, at_start, unfinished = 0, 1, True, b""
    for data in chain(text_bytes(file, encoding, progress), [b""]):
        end += len(data)
        block = unfinished + data
        sound, line_feeds = _kernel.skim_utf8(block)
        try:
            last, size = codecs.utf_8_decode(block[sound:], "strict", not data)
        except UnicodeError as error:
            raise _undecodable(file, encoding, error, end, line + line_feeds) from error
        line += line_feeds + last.count("\n")
        block, unfinished = block[: sound + size], block[sound + size :]
        if block and at_start:
            block, at_start = block.removeprefix(codecs.BOM_UTF8), False
        if block:
            yield block


def as_text(name: str, data: bytes) -> str:
    """Decode a small file that has been read already, as `read_text` does with no encoding."""
    refuse_wrong_file(File(name), data, None)
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeError as error:
        raise _undecodable(File(name), None, error, len(data), 1) from error


def is_utf8(encoding: str) -> bool:
    decoder_for(encoding)
    return codecs.lookup(encoding).name == "utf-8"


def whole_if_small(blocks: Iterator[AnyStr], empty: AnyStr) -> AnyStr | Iterator[AnyStr]:
    """Return a document's only block, or else an iterator of all its blocks."""
    first, second = next(blocks, empty), next(blocks, None)
    return first if second is None else chain([first, second], blocks)


def with_line_feeds(blocks: Iterable[str]) -> Iterator[str]:
    """Turn CRLF and CR into LF, for formats in which line ends only separate records."""
    decoder = IncrementalNewlineDecoder(None, translate=True)
    yield from map(decoder.decode, blocks)
    yield decoder.decode("", final=True)


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yield lines, ended only by LF, CRLF or CR: JSON's strings may hold Unicode's other breaks."""
    unfinished: list[str] = []
    for block in with_line_feeds(blocks):
        *ended, rest = block.split("\n")
        if ended:
            ended[0] = "".join([*unfinished, ended[0]])
            unfinished.clear()
            yield from ended
        unfinished.append(rest)
    yield "".join(unfinished)


def decoder_for(encoding: str, errors: str = "strict") -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses the codecs that aren't for text, such as "hex"
    except (LookupError, ValueError):
        raise ArgumentError(
            f"unknown encoding {encoding!r}; --encoding takes names such as utf-16 and cp1252"
        ) from None
    return codecs.getincrementaldecoder(encoding)(errors)


def _undecodable(
    file: File, encoding: str | None, error: UnicodeError, end: int, line: int
) -> BadFileError:
    """Make the error for a block that starts on `line` and ends `end` bytes into the file."""
    fix = NAME_THE_ENCODING if encoding else "If the file is text, save it as UTF-8"
    if file.is_in_folder:
        fix += ". If not, give a pattern such as 'FOLDER/**/*.txt' in place of its folder"
    if not isinstance(error, UnicodeDecodeError):
        return BadFileError(f"{file.name}: is not valid {encoding}: {error}. {fix}")
    before, rest = error.object[: error.start], error.object[error.start :]
    line += before.decode(error.encoding, "replace").count("\n")
    return BadFileError(
        f"{file.name}, line {line}: byte 0x{rest[0]:02x} at offset {end - len(rest)} "
        f"is not valid {encoding or 'utf-8'}. {fix}"
    )


def table_format(file: File, start: bytes) -> Format | None:
    """Return "parquet" or "arrow" if the file is one that can be opened again and read as such."""
    if file.size is None or file.compression:
        return None
    return next((format for format, magic in _TABLES.items() if re.match(magic, start)), None)


def refuse_wrong_file(file: File, start: bytes, encoding: str | None) -> None:
    """Raise if a file's first bytes show that it is not text, or is in another encoding.

    `encoding` is None where the user has no option to name one.
    """
    start = start[:_START]
    if file.stated_format == "text":
        return
    for pattern, what in _NOT_TEXT:
        if re.match(pattern, start):
            raise BadFileError(f"{file.name}: is not text, but {what}")
    for pattern, found, what in _ENCODINGS:
        if re.match(pattern, start):
            if _family(found) == _family(encoding or "utf-8"):
                return
            fix = "Save it as UTF-8" if encoding is None else f"Give --encoding {found}"
            raise BadFileError(
                f"{file.name}, line 1: byte 0x{start[0]:02x} at offset 0 starts a text in {what}. "
                f"{fix}"
            )


def _family(encoding: str) -> list[str]:
    return codecs.lookup(encoding).name.split("-")[:2]
