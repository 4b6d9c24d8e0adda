"""What a folder of packed rows says about itself, in `packed.json`. It is a stored format."""

from typing import Annotated

import msgspec

from toksmith.corpus._pack.plan import Totals
from toksmith.corpus._storage.manifest import (
    Count,
    DType,
    Record,
    SplitName,
    StoredFile,
    TokenizerRecord,
)

VERSION = 1
NAME = "packed.json"


class PackOptions(Record, frozen=True, kw_only=True):
    length: Annotated[int, msgspec.Meta(ge=1, le=2**31)]
    method: str
    too_long: str
    pad_id: int
    dtype: DType
    masked: bool


class PackedShard(Record, frozen=True, kw_only=True):
    """A shard of packed rows. It holds whole rows, at least one."""

    name: str
    split: SplitName
    rows: Count
    tokens: Count
    """Without the padding."""
    split_documents: int
    """How many documents have their second span here."""
    segments: Count
    """How many spans it has."""
    ids: StoredFile
    """A matrix, with the padding."""
    mask: StoredFile | None
    """The documents' own masks, as a matrix of uint8."""
    table: StoredFile
    """The spans, with their places counted from this shard's first id."""
    bounds: StoredFile
    """Row `i` has the spans from `bounds[i]` up to `bounds[i + 1]`."""

    @property
    def files(self) -> tuple[StoredFile, ...]:
        return tuple(filter(None, (self.ids, self.mask, self.table, self.bounds)))


class PackedManifest(Record, frozen=True, kw_only=True):
    """How a corpus was packed and what its shards hold, as in its `packed.json`."""

    version: int = VERSION
    tokenizer: TokenizerRecord
    options: PackOptions
    corpus: str
    """The checksum of the file `manifest.json` of the documents."""
    dropped_tokens: dict[SplitName, int]
    shards: tuple[PackedShard, ...]

    def totals(self, split: str) -> Totals:
        """Add up the counts of one split's shards."""
        shards = [shard for shard in self.shards if split in (shard.split, "all")]
        return Totals(
            sum(shard.rows for shard in shards),
            sum(shard.tokens for shard in shards),
            sum(shard.split_documents for shard in shards),
            sum(count for name, count in self.dropped_tokens.items() if split in (name, "all")),
        )

    def __repr__(self) -> str:
        rows = sum(shard.rows for shard in self.shards)
        return f"<PackedManifest: {rows:,} rows of {self.options.length:,}, {self.options.method}>"
