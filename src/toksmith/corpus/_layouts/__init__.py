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
    separator_side: Literal["before", "after"] = "after"


_UNSIGNED = {"uint16": 2**16, "uint32": 2**32}

LAYOUTS = {
    "numpy": Layout(npy.NpyWriter, npy.NpyReader, _UNSIGNED | {"int32": 0}),
    "megatron": Layout(
        megatron.MegatronWriter, megatron.MegatronReader, {"uint16": 65_499, "int32": 2**31}
    ),
    "llmc": Layout(llmc.LlmcWriter, FlatReader, _UNSIGNED, "before"),
    "nanogpt": Layout(FlatWriter, FlatReader, _UNSIGNED),
    "parquet": Layout(parquet.ParquetWriter, parquet.ParquetReader, _UNSIGNED | {"int32": 0}),
}
