"""The layouts that hold a shard's ids end to end: NumPy, nanoGPT, llm.c and Megatron-LM."""

import io
import os
import struct
import sys
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._layouts.base import Block, Reader, Writer
from toksmith.errors import DocumentError

_BOUNDS = ".bounds.npy"
"""Document `i` has the ids from `bounds[i]` up to `bounds[i + 1]`."""
_MASK = ".mask.npy"
"""A uint8 for each id: 1 where it counts towards the loss."""


class FlatWriter(Writer):
    """Writes a file that holds the ids end to end, after a header of a fixed size."""

    suffix: ClassVar[str] = ".bin"

    def __init__(self, stem: Path, dtype: str, masked: bool) -> None:
        super().__init__(stem, dtype, masked)
        self._ids = self._create(self.suffix)
        self._ids.write(self._header(0))
        if masked:
            self._mask = self._create(_MASK)
            self._mask.write(_npy_header(np.dtype("u1"), 0))

    def write(self, block: Block) -> None:
        start = self._ids.tell()
        self._ids.write(block.ids.data)
        if sys.platform == "linux":  # starts the disk writing now, so the sync has little to do
            os.posix_fadvise(self._ids.fileno(), start, 0, os.POSIX_FADV_DONTNEED)
        if block.mask is not None:
            self._mask.write(block.mask.data)

    def finish(self, bounds: NDArray[np.int64]) -> None:
        tokens = int(bounds[-1])
        self._ids.seek(0)
        self._ids.write(self._header(tokens))
        if self._masked:
            self._mask.seek(0)
            self._mask.write(_npy_header(np.dtype("u1"), tokens))
        self._write_index(bounds)

    def _header(self, tokens: int) -> bytes:
        return b""

    def _write_index(self, bounds: NDArray[np.int64]) -> None:
        self._create(_BOUNDS).writelines([_npy_header(bounds.dtype, len(bounds)), bounds.data])


def _npy_header(dtype: np.dtype[Any], length: int) -> bytes:
    """Make the header of a `.npy` file.

    It always has 128 bytes, since NumPy leaves room for the length to grow.
    """
    header = io.BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


class FlatReader(Reader):
    suffix = FlatWriter.suffix

    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        total = self._shard.documents + 1
        return self._source.values(self._file(_BOUNDS), "<i8", total, start, stop + 1)

    def ids(self, start: int, stop: int) -> NDArray[Any]:
        file = self._file(self.suffix)
        return self._source.values(file, self._dtype, self._shard.tokens, start, stop)

    def mask(self, start: int, stop: int) -> NDArray[np.uint8]:
        return self._source.values(self._file(_MASK), "u1", self._shard.tokens, start, stop)


class NpyWriter(FlatWriter):
    """Writes the ids as one NumPy array."""

    suffix = ".ids.npy"

    def _header(self, tokens: int) -> bytes:
        return _npy_header(self._dtype, tokens)


class NpyReader(FlatReader):
    suffix = NpyWriter.suffix


_LLMC_HEADER = struct.Struct("<3i1012x")
"""The magic, the version and the number of ids."""
_LLMC_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}


class LlmcWriter(FlatWriter):
    """Writes for llm.c: a header of 256 int32 and then the ids, with `.bounds.npy` beside it."""

    def _header(self, tokens: int) -> bytes:
        if tokens >= 2**31:
            raise DocumentError(
                "a document is too long for llm.c, whose files hold under 2^31 tokens. "
                "Cut it into several, or choose the numpy format."
            )
        return _LLMC_HEADER.pack(*_LLMC_MAGIC_AND_VERSION[self._dtype.name], tokens)


_MEGATRON_INDEX = ".idx"
_MEGATRON_MAGIC = b"MMIDIDX\0\0"
_MEGATRON_HEADER = struct.Struct("<9sQBQQ")
"""The magic, the version, the dtype's code, the sequences, and the documents plus one.

Three arrays follow: each sequence's length, its first byte, and each document's first sequence.
"""
_MEGATRON_DTYPES = {"int32": 4, "uint16": 8}


class MegatronWriter(FlatWriter):
    """Writes for Megatron-LM: bare ids and an index, in which each document is one sequence."""

    def _write_index(self, bounds: NDArray[np.int64]) -> None:
        lengths = np.diff(bounds)
        if lengths.max() >= 2**31:
            raise DocumentError(
                "a document is too long for Megatron, whose sequences hold under 2^31 tokens. "
                "Cut it into several, or choose the numpy format."
            )
        index = self._create(_MEGATRON_INDEX)
        code = _MEGATRON_DTYPES[self._dtype.name]
        index.write(_MEGATRON_HEADER.pack(_MEGATRON_MAGIC, 1, code, len(lengths), len(bounds)))
        index.write(lengths.astype("<i4").data)
        index.write((bounds[:-1] * self._dtype.itemsize).data)
        index.write(np.arange(len(bounds), dtype="<i8").data)


class MegatronReader(FlatReader):
    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        index, documents = self._file(_MEGATRON_INDEX), self._shard.documents
        last = min(stop + 1, documents)
        first_bytes = self._source.values(index, "<i8", 2 * documents + 1, start, last)
        starts = first_bytes // self._dtype.itemsize
        return np.append(starts, self._shard.tokens) if stop == documents else starts
