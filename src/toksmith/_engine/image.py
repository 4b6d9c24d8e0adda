"""The compiled form of a tokenizer: named tables in one block of bytes, fit to be mapped.

A checksum of all that follows, the number of tables, a directory entry for each, and the tables,
each aligned to a cache line. `kernel/base/image.h` reads the same.
"""

import struct
from collections.abc import Mapping
from typing import TypeAlias

from toksmith import _kernel
from toksmith.errors import FormatError

Tables: TypeAlias = dict[str, bytes | int]
"""Tables by name. An int is a setting, which is stored as a table of one 32-bit number."""

_HEADER = struct.Struct("<QQ")
_ENTRY = struct.Struct("<32sQQ")


def pack(tables: Mapping[str, bytes | int]) -> bytearray:
    image = bytearray(_HEADER.size + _ENTRY.size * len(tables))
    for i, (name, table) in enumerate(tables.items()):
        data = struct.pack("<I", table) if isinstance(table, int) else table
        image += bytes(-len(image) % 64)
        _ENTRY.pack_into(
            image, _HEADER.size + i * _ENTRY.size, name.encode(), len(image), len(data)
        )
        image += data
    _HEADER.pack_into(image, 0, 0, len(tables))
    _HEADER.pack_into(image, 0, _kernel.checksum(memoryview(image)[8:]), len(tables))
    return image


def unpack(image: memoryview) -> dict[str, memoryview]:
    """Views of the tables. Only the kernel tests the checksum."""
    try:
        _, count = _HEADER.unpack_from(image)
        entries = _ENTRY.iter_unpack(image[_HEADER.size :][: count * _ENTRY.size])
        return {name.rstrip(b"\0").decode(): image[at : at + size] for name, at, size in entries}
    except (struct.error, UnicodeDecodeError):
        raise FormatError("the compiled tokenizer is damaged") from None
