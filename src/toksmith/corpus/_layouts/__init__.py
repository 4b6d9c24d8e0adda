"""How a shard lies in files: each format's writer and reader, found through `LAYOUTS`."""

from typing import Literal, NamedTuple

from toksmith.corpus._layouts import flat, parquet
from toksmith.corpus._layouts.base import Reader, Writer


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
    "numpy": Layout(flat.NpyWriter, flat.NpyReader, _ANY, (".npy",)),
    "megatron": Layout(
        flat.MegatronWriter,
        flat.MegatronReader,
        {"uint16": 65_499, "int32": 2**31},
        (".bin", ".idx"),
    ),
    "llmc": Layout(flat.LlmcWriter, flat.FlatReader, _UNSIGNED, (".bin", ".npy"), "before"),
    "nanogpt": Layout(flat.FlatWriter, flat.FlatReader, _UNSIGNED, (".bin", ".npy")),
    "parquet": Layout(parquet.ParquetWriter, parquet.ParquetReader, _ANY, (".parquet",)),
}
