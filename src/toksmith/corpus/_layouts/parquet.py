"""Parquet: a row for each document, with its ids as a list in the column `input_ids`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksmith.corpus._layouts.base import Block, Reader, Writer, joined, overlaps
from toksmith.corpus._storage.manifest import StoredFile
from toksmith.corpus._storage.source import Source
from toksmith.errors import MissingExtraError

SUFFIX = ".parquet"
IDS_COLUMN = "input_ids"
MASK_COLUMN = "loss_mask"

_ROW_GROUP = 1 << 20
"""The ids in a row group. A reader decodes a whole group to get one document."""


def arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise MissingExtraError(
            "the parquet format needs pyarrow: pip install 'toksmith[corpus]'"
        ) from None
    return pyarrow


class ParquetWriter(Writer):
    def __init__(self, stem: Path, dtype: str, masked: bool) -> None:
        super().__init__(stem, dtype, masked)
        pa = arrow()
        types = {IDS_COLUMN: dtype} | ({MASK_COLUMN: "uint8"} if masked else {})
        lists = {name: pa.large_list(pa.type_for_alias(kind)) for name, kind in types.items()}
        self._schema = pa.schema(lists)
        self._file = self._open_files.enter_context(
            pa.parquet.ParquetWriter(self._create(SUFFIX), self._schema, compression="zstd")
        )
        self._held: list[list[NDArray[Any]]] = [[] for _ in types]
        self._bounds = [np.zeros(1, np.int64)]
        self._size = 0

    def write(self, block: Block) -> None:
        for held, values in zip(self._held, (block.ids, block.mask), strict=False):
            if values is not None:
                held.append(values)
        self._bounds.append(block.ends + self._size)
        self._size += len(block.ids)
        if self._size >= _ROW_GROUP and len(block.ends):
            self._write_rows()

    def finish(self, bounds: NDArray[np.int64]) -> None:
        self._write_rows()

    def _write_rows(self) -> None:
        """Write the documents that have ended as a row group, and keep the start of the next."""
        pa = arrow()
        bounds = np.concatenate(self._bounds)
        if len(bounds) == 1:
            return
        columns = list(map(np.concatenate, self._held))
        lists = [pa.LargeListArray.from_arrays(bounds, values) for values in columns]
        self._file.write_table(pa.Table.from_arrays(lists, schema=self._schema))
        self._held = [[values[bounds[-1] :]] for values in columns]
        self._bounds, self._size = [bounds[:1]], self._size - int(bounds[-1])


class _Group(NamedTuple):
    values: NDArray[Any]
    bounds: NDArray[np.int64]


class ParquetReader(Reader):
    def _bounds(self, start: int, stop: int) -> NDArray[np.int64]:
        rows, tokens = self._group_edges()
        parts = [
            self._checked(group, IDS_COLUMN).bounds[first : last + 1] + tokens[group]
            for group, first, last in overlaps(rows, start, stop)
        ]
        return np.concatenate([parts[0][:1], *(part[1:] for part in parts)])

    def ids(self, start: int, stop: int) -> NDArray[Any]:
        return self._values(IDS_COLUMN, start, stop)

    def mask(self, start: int, stop: int) -> NDArray[np.uint8]:
        return self._values(MASK_COLUMN, start, stop)

    def _values(self, column: str, start: int, stop: int) -> NDArray[Any]:
        _, tokens = self._group_edges()
        return joined(
            self._checked(group, column).values[first:last]
            for group, first, last in overlaps(tokens, start, stop)
        )

    def _group_edges(self) -> tuple[list[int], list[int]]:
        return _edges(self._source, self._file(SUFFIX), self._shard.documents, self._shard.tokens)

    def _checked(self, number: int, column: str) -> _Group:
        """Read a row group, and check its size.

        A damaged group can decode, with no error, to fewer rows than the file's index says.
        """
        file = self._file(SUFFIX)
        group = _group(self._source, file, number, column)
        sizes = [edges[number + 1] - edges[number] for edges in self._group_edges()]
        if sizes != [len(group.bounds) - 1, len(group.values)]:
            raise self._source.damaged(file.name, "its rows are not those that its index counts")
        return group


@lru_cache(maxsize=8)
def _group(source: Source, file: StoredFile, number: int, column: str) -> _Group:
    with _opened(source, file) as stored:
        table = stored.read_row_group(number, [column], use_threads=False)
        lists = table[column].combine_chunks()
        return _Group(lists.values.to_numpy(), lists.offsets.to_numpy().astype(np.int64))


@lru_cache(maxsize=1 << 14)
def _edges(
    source: Source, file: StoredFile, documents: int, tokens: int
) -> tuple[list[int], list[int]]:
    """Find where the row groups start and end, in documents and in ids."""
    with _opened(source, file) as stored:
        groups = list(map(stored.metadata.row_group, range(stored.num_row_groups)))
        rows = [group.num_rows for group in groups]
        sizes = [group.column(0).num_values for group in groups]
    if sum(sizes) != tokens:  # Parquet counts an empty list as a value
        sizes = [len(_group(source, file, i, IDS_COLUMN).values) for i in range(len(groups))]
    if (sum(rows), sum(sizes)) != (documents, tokens):
        raise source.damaged(file.name, "its counts are not the manifest's")
    return np.cumsum([0, *rows]).tolist(), np.cumsum([0, *sizes]).tolist()


@contextmanager
def _opened(source: Source, file: StoredFile) -> Iterator[Any]:
    pa = arrow()
    with source.opened(file) as stream:
        try:
            yield pa.parquet.ParquetFile(stream, pre_buffer=False)
        except (pa.ArrowException, KeyError, UnicodeError) as error:
            raise source.damaged(file.name, str(error)) from None
