"""How a shard lies in files: each format's writer and reader, found through `LAYOUTS`."""

from typing import Literal, NamedTuple

from toksmith.corpus._layouts import llmc, megatron, npy, parquet
from toksmith.corpus._layouts.reader import FlatReader, Reader
from toksmith.corpus._layouts.writer import FlatWriter, Writer


class Layout(NamedTuple):
    writer: type[Writer]
    reader: type[Reader]
    dtypes: dict[str, int]
    """The types that it can hold, each with the largest vocabulary for which it is the default."""
    suffixes: tuple[str, ...]
    """What the names of a shard's files end with."""
    separator_side: Literal["before", "after"] = "after"


_UNSIGNED = {"uint16": 2**16, "uint32": 2**32}
_ANY = _UNSIGNED | {"int32": 0}

LAYOUTS = {
    "numpy": Layout(npy.NpyWriter, npy.NpyReader, _ANY, (".npy",)),
    "megatron": Layout(
        megatron.MegatronWriter,
        megatron.MegatronReader,
        {"uint16": 65_499, "int32": 2**31},
        (".bin", ".idx"),
    ),
    "llmc": Layout(llmc.LlmcWriter, FlatReader, _UNSIGNED, (".bin", ".npy"), "before"),
    "nanogpt": Layout(FlatWriter, FlatReader, _UNSIGNED, (".bin", ".npy")),
    "parquet": Layout(parquet.ParquetWriter, parquet.ParquetReader, _ANY, (".parquet",)),
}
