"""Decompresses a stream in blocks. Damage anywhere is an error, and so is a cut-off end."""

import gzip
import lzma
import sys
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from typing import BinaryIO

from toksmith._documents.files import BadFileError, File, missing_extra


def decompress(file: File, stored: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield the content of a compressed file, in blocks of at most `size` bytes."""
    cut_off = f"{file.name}: the archive is cut off; copy or download it again"
    if file.size == 0:  # gzip would read it as an empty text
        raise BadFileError(cut_off)
    try:
        yield from _READERS[file.compression or ""](file, stored, size)
    except EOFError as error:
        raise BadFileError(cut_off) from error
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise _damaged(file, error) from error


def _damaged(file: File, error: Exception) -> BadFileError:
    return BadFileError(
        f"{file.name}: is damaged, or is not the {file.compression} archive "
        f"that its name says: {error}"
    )


def _gzip(file: File, stored: BinaryIO, size: int) -> Iterator[bytes]:
    with gzip.open(stored) as stream:
        yield from _blocks(stream, size)


def _xz(file: File, stored: BinaryIO, size: int) -> Iterator[bytes]:
    """Decompress xz. `lzma.open` would stop silently at padding or at a damaged later stream."""
    data = b""
    while data or (data := stored.read(size)):
        if not (data := data.lstrip(b"\0")):
            continue
        stream = lzma.LZMADecompressor(lzma.FORMAT_XZ)
        while not stream.eof:
            if stream.needs_input and not (data := data or stored.read(size)):
                raise EOFError
            if block := stream.decompress(data, size):
                yield block
            data = stream.unused_data


def _zstd(file: File, stored: BinaryIO, size: int) -> Iterator[bytes]:
    try:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
    except ImportError:
        raise missing_extra(file.name, "backports.zstd") from None
    window = zstd.DecompressionParameter.window_log_max  # corpora are often packed with --long=31
    try:
        with zstd.ZstdFile(stored, options={window: window.bounds()[1]}) as stream:
            yield from _blocks(stream, size)
    except zstd.ZstdError as error:
        raise _damaged(file, error) from error


def _blocks(stream: BufferedIOBase, size: int) -> Iterator[bytes]:
    """Yield full blocks. Unlike `read(size)`, this keeps what came just before a cut-off end."""
    parts: list[bytes] = []
    room = size
    try:
        while part := stream.read1(room):
            parts.append(part)
            if not (room := room - len(part)):
                yield b"".join(parts)
                parts, room = [], size
    except EOFError:
        yield from filter(None, [b"".join(parts)])
        raise
    yield from filter(None, [b"".join(parts)])


_READERS = {".gz": _gzip, ".xz": _xz, ".zst": _zstd, ".zstd": _zstd}
