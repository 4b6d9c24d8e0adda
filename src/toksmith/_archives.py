"""Decompresses a stream in blocks. Damage anywhere is an error, and a cut-off end an EOFError."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from typing import BinaryIO

DAMAGED = (gzip.BadGzipFile, zlib.error, lzma.LZMAError)


def gzip_blocks(stored: BinaryIO, size: int) -> Iterator[bytes]:
    with gzip.open(stored) as stream:
        while data := stream.read(size):
            yield data


def xz_blocks(stored: BinaryIO, size: int) -> Iterator[bytes]:
    """Not `lzma.open`, which stops in silence at padding between streams or at a damaged one."""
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
