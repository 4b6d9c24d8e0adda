"""A stored file's checksum. XXH3 finds damage as SHA-256 does, in a tenth of the time."""

import hashlib
import io
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from toksmith.corpus._storage.manifest import StoredFile


def checksum(data: bytes | BinaryIO) -> str:
    """Of some bytes, or of the rest of an open file."""
    stream: Any = io.BytesIO(data) if isinstance(data, bytes) else data
    algorithm: Any = xxhash.xxh3_128
    return f"xxh128:{hashlib.file_digest(stream, algorithm).hexdigest()}"


def describe(path: Path) -> StoredFile:
    with path.open("rb") as stream:
        return StoredFile(name=path.name, size=path.stat().st_size, checksum=checksum(stream))
