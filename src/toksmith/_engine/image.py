"""The compiled form of a tokenizer: named tables in one block of bytes.

A checksum of all that follows, the number of tables, a directory entry for each, and the tables,
each aligned to a cache line. `kernel/base/image.h` reads it.
"""

import struct
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from toksmith import _kernel

Tables: TypeAlias = dict[str, bytes | int]
"""Tables by name. An int is a setting, which is stored as a table of one 32-bit number."""

Pieces: TypeAlias = list[bytes | None]
"""In UTF-8 and by id, as the kernel takes them."""

NO_ID = 0xFFFF_FFFF

_HEADER = struct.Struct("<QQ")
_ENTRY = struct.Struct("<48sQQ")


def within(prefix: str, tables: Mapping[str, bytes | int]) -> Tables:
    """Rename tables so that the kernel's `Image::within` finds them under `prefix`."""
    return {f"{prefix}.{name}": table for name, table in tables.items()}


def encoded(pieces: Iterable[str | None]) -> Pieces:
    return [None if piece is None else piece.encode() for piece in pieces]


def id_set(ids: Collection[int]) -> bytes:
    """Build the table of the kernel's `IdSet`, which has a bit for each id."""
    bits = bytearray(max(ids, default=-1) // 8 + 1)
    for member in ids:
        bits[member // 8] |= 1 << member % 8
    return bytes(bits)


def pack_image(tables: Mapping[str, bytes | int]) -> bytearray:
    image = bytearray(_HEADER.size + _ENTRY.size * len(tables))
    places: dict[bytes, int] = {}  # equal tables are stored once
    for i, (name, table) in enumerate(tables.items()):
        data = struct.pack("<I", table) if isinstance(table, int) else table
        if data not in places:
            image += bytes(-len(image) % 64)
            places[data] = len(image)
            image += data
        _ENTRY.pack_into(
            image, _HEADER.size + i * _ENTRY.size, name.encode(), places[data], len(data)
        )
    _HEADER.pack_into(image, 0, 0, len(tables))
    _HEADER.pack_into(image, 0, _kernel.checksum(memoryview(image)[8:]), len(tables))
    return image
