"""The compiled form of a tokenizer: named tables in one block of bytes.

A checksum of all that follows, the number of tables, a directory entry for each, and the tables,
each aligned to a cache line. `kernel/base/image.h` reads it.
"""

import struct
from collections.abc import Collection, Mapping
from typing import TypeAlias

from toksmith import _kernel

Tables: TypeAlias = dict[str, bytes | int]
"""Tables by name. An int is a setting, which is stored as a table of one 32-bit number."""

NO_ID = 0xFFFF_FFFF

_HEADER = struct.Struct("<QQ")
_ENTRY = struct.Struct("<48sQQ")
_WORTH_SHARING = 1024


def within(prefix: str, tables: Mapping[str, bytes | int]) -> Tables:
    """Rename tables so that the kernel's `Image::within` finds them under `prefix`."""
    return {f"{prefix}.{name}": table for name, table in tables.items()}


def id_set(ids: Collection[int]) -> bytes:
    """Build the table of the kernel's `IdSet`, which has a bit for each id."""
    bits = bytearray(max(ids, default=-1) // 8 + 1)
    for member in ids:
        bits[member // 8] |= 1 << member % 8
    return bytes(bits)


def pack_image(tables: Mapping[str, bytes | int | list[bytes]]) -> memoryview:
    """Lay the tables out. A list holds the parts of one."""
    parts = {name: _parts(table) for name, table in tables.items()}
    sizes = {name: sum(map(len, parts[name])) for name in tables}
    end = _HEADER.size + _ENTRY.size * len(tables)
    head = [_HEADER.pack(0, len(tables))]
    stored = [(head, 0)]
    large: list[tuple[bytes, int]] = []
    for name in sorted(tables, key=sizes.__getitem__, reverse=True):
        # A table that starts a longer one shares its bytes, as the model's pieces and the
        # decoder's often can.
        own, size = parts[name], sizes[name]
        may_share = size >= _WORTH_SHARING and len(own) == 1
        place = next((at for data, at in large if may_share and data.startswith(own[0])), None)
        if place is None:
            place = end + -end % 64
            end = place + size
            stored.append((own, place))
            large += [(own[0], place)] if may_share else []
        head.append(_ENTRY.pack(name.encode(), place, size))

    image = _kernel.blank_memory(end)
    for own, place in stored:
        at = place
        for part in own:
            image[at : at + len(part)] = part
            at += len(part)
    _HEADER.pack_into(image, 0, _kernel.checksum(image[8:]), len(tables))
    return image


def _parts(table: bytes | int | list[bytes]) -> list[bytes]:
    if isinstance(table, list):
        return table
    return [struct.pack("<I", table) if isinstance(table, int) else table]
