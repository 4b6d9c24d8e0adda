"""What a corpus's folder says about itself, in `manifest.json`.

It is a stored format, so names here never change, and a new field needs a default. It holds no
time of day, host or number of workers: the same build gives the same bytes.
"""

import hashlib
import io
from collections.abc import Iterable
from itertools import zip_longest
from typing import Annotated, Any, BinaryIO, Literal, TypeAlias, TypeVar

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from toksmith._documents import as_text
from toksmith.errors import DocumentError, FormatError, UnsupportedError

VERSION = 1
NAME = "manifest.json"

SplitName: TypeAlias = Literal["train", "validation"]
SPLITS: tuple[SplitName, ...] = ("train", "validation")

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**48)]
"""Small enough that sums of them fit in 64 bits."""
DType: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A(uint16|uint32|int32)\Z")]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """A part of a manifest."""


class StoredFile(Record, frozen=True, kw_only=True):
    name: Annotated[str, msgspec.Meta(pattern=r"\A[^/\\:\0]+\Z")]
    """In the corpus's folder, and never a path that leads out of it."""
    size: Count
    checksum: str
    """`xxh128:` and the digits that `xxhsum -H2` prints."""


class Lengths(Record, frozen=True, kw_only=True):
    """The documents' lengths as they are stored, with their separators."""

    shortest: int = 0
    longest: int = 0
    histogram: Annotated[tuple[int, ...], msgspec.Meta(max_length=64)] = ()
    """Entry `n` counts the lengths of `n` bits: 0, then 1, then 2 to 3, then 4 to 7..."""


class Shard(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A shard of a corpus. It holds whole documents, at least one."""

    name: str
    """What its files' names start with."""
    split: SplitName
    documents: Count
    tokens: Count
    lengths: Lengths
    files: tuple[StoredFile, ...]
    parts: tuple[str, ...] = ()
    """The tasks' shards that it was joined from, if it was."""


class TokenizerRecord(Record, frozen=True, kw_only=True):
    name: str | None
    fingerprint: str
    vocab_size: int
    file: StoredFile
    """A copy, which `toksmith.load` reads."""


class Separator(Record, frozen=True, kw_only=True):
    id: int
    token: str
    side: Literal["before", "after"]
    added: bool
    """False if `encode` already puts it there, as T5's does."""


class Options(Record, frozen=True, kw_only=True):
    """All that changes the output, apart from the tokenizer and the inputs."""

    format: str
    dtype: DType
    separator: Separator | None
    add_special: bool
    field: str | None
    encoding: str
    validation: float
    shard_size: int
    skip_bad: bool
    masked: bool = False
    """Whether each id has a loss mask beside it, as a chat's does."""
    template: str | None = None
    """For chats, a checksum of the templates and the tokens that they may name."""
    date: str | None = None
    """The day that the build began, if a template asks for today's."""
    variables: str | None = None
    """The template's variables, as an object in JSON."""
    lossy: bool = False
    split_replies: bool = False
    turn_markers: str | None = None
    """The special tokens that the tokenizer's fingerprint doesn't show, joined by spaces."""


class Input(Record, frozen=True, kw_only=True):
    path: str
    size: int
    identity: str
    """Changes when the file does."""


class Skipped(Record, frozen=True, kw_only=True):
    count: int = 0
    file: StoredFile | None = None
    """Lists each bad record."""


class Manifest(Record, frozen=True, kw_only=True):
    """What a corpus was built from and what its shards hold, as in its `manifest.json`."""

    version: int = VERSION
    tokenizer: TokenizerRecord
    options: Options
    documents: Count
    tokens: Count
    lengths: Lengths
    skipped: Skipped
    rewritten: int = 0
    """How many chats have a reply whose reasoning the template leaves out."""
    inputs: tuple[Input, ...]
    shards: tuple[Shard, ...]
    """Those for training and then those for validation, each in the order of the inputs."""

    def __repr__(self) -> str:
        sizes = f"{self.documents:,} documents, {self.tokens:,} tokens, {len(self.shards):,} shards"
        return f"<Manifest: {self.options.format}, {self.options.dtype}, {sizes}>"


class _Versioned(msgspec.Struct):
    version: int


_Kind = TypeVar("_Kind", bound=Record)


def to_bytes(record: Record) -> bytes:
    return formatted(_sealed(msgspec.json.encode(record).removesuffix(b"}")))


def formatted(data: bytes) -> bytes:
    return msgspec.json.format(data, indent=1) + b"\n"


def _sealed(members: bytes) -> bytes:
    """Close a compact JSON object with a last member that is the checksum of all before it."""
    return b'%s,"checksum":"%s"}' % (members, checksum(members).encode())


def from_bytes(data: bytes, where: str, kind: type[_Kind], newest: int) -> _Kind:
    """Parse a record, and check its version and checksum. `where` names the file in errors."""
    try:
        compact = msgspec.json.format(as_text(where, data).encode(), indent=-1)
        version = msgspec.json.decode(compact, type=_Versioned).version
        if version <= newest:
            record = msgspec.json.decode(compact, type=kind)
            if compact != _sealed(compact.rpartition(b',"checksum":')[0]):
                raise msgspec.DecodeError("its checksum is wrong, so it has been changed")
            return record
    except DocumentError as error:
        raise FormatError(str(error)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise FormatError(
            f"{where}: is damaged, or is not the manifest of a corpus: {error}"
        ) from None
    raise UnsupportedError(
        f"{where}: has version {version} of the format, and this toksmith reads up to {newest}. "
        "Install a newer toksmith from where you got this one."
    )


def checksum(data: bytes | BinaryIO) -> str:
    """Compute the checksum of some bytes, or of the rest of an open file.

    XXH3 finds damage as SHA-256 does, in a tenth of the time.
    """
    stream: Any = io.BytesIO(data) if isinstance(data, bytes) else data
    algorithm: Any = xxhash.xxh3_128
    return f"xxh128:{hashlib.file_digest(stream, algorithm).hexdigest()}"


def measure_lengths(bounds: NDArray[np.int64]) -> Lengths:
    """Summarize the lengths of the documents. There must be at least one."""
    lengths = np.diff(bounds)
    _, bits = np.frexp(lengths)
    return Lengths(
        shortest=int(lengths.min()),
        longest=int(lengths.max()),
        histogram=tuple(np.bincount(bits).tolist()),
    )


def combine_lengths(parts: Iterable[Lengths]) -> Lengths:
    parts = list(parts)
    columns = zip_longest(*(part.histogram for part in parts), fillvalue=0)
    return Lengths(
        shortest=min((part.shortest for part in parts), default=0),
        longest=max((part.longest for part in parts), default=0),
        histogram=tuple(map(sum, columns)),
    )
