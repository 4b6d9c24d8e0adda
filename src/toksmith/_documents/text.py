"""Bytes to text."""

import codecs
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from typing import AnyStr, TypeAlias

from toksmith import _kernel
from toksmith._documents.blocks import Progress, read_bytes
from toksmith._documents.files import BadFileError, File
from toksmith._documents.wrong_files import refuse_wrong_file
from toksmith.errors import ArgumentError

Document: TypeAlias = str | Iterator[str]
"""A text, or the blocks of one that may not fit in memory."""

Utf8Document: TypeAlias = bytes | Iterator[bytes]

Batchable: TypeAlias = Document | Utf8Document | _kernel.Column
"""A document, or a column of many, in whichever form is the quickest to encode."""

NAME_THE_ENCODING = (
    "If the file is text, name its encoding with --encoding, such as cp1252 or utf-16"
)


def text_bytes(file: File, encoding: str | None, progress: Progress | None) -> Iterator[bytes]:
    """The blocks of a file that is to be decoded, unless its start shows that it can't be."""
    for number, data in enumerate(read_bytes(file, progress)):
        if number == 0:
            refuse_wrong_file(file, data, encoding)
        yield data


def read_text(
    file: File, *, encoding: str | None = None, progress: Progress | None = None
) -> Iterator[str]:
    """The text of a file in blocks, none empty, less a leading BOM. Line ends stay as they are.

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
    """The blocks of `read_text` as bytes. Python decodes only what the kernel leaves in doubt."""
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
    """What `read_text` gives with no encoding, for a small file that has been read already."""
    refuse_wrong_file(File(name), data, None)
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeError as error:
        raise _undecodable(File(name), None, error, len(data), 1) from error


def is_utf8(encoding: str) -> bool:
    decoder_for(encoding)
    return codecs.lookup(encoding).name == "utf-8"


def whole_if_small(blocks: Iterator[AnyStr], empty: AnyStr) -> AnyStr | Iterator[AnyStr]:
    first, second = next(blocks, empty), next(blocks, None)
    return first if second is None else chain([first, second], blocks)


def with_line_feeds(blocks: Iterable[str]) -> Iterator[str]:
    """Turn CRLF and CR into LF, for formats in which line ends only separate records."""
    decoder = IncrementalNewlineDecoder(None, translate=True)
    yield from map(decoder.decode, blocks)
    yield decoder.decode("", final=True)


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Not `splitlines`: JSON's strings may hold Unicode's other line breaks."""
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
    """The error for a block that starts on `line` and ends `end` bytes into the file."""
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
