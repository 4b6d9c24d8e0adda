"""toksmith's own file: a header, and then a Spec's canonical bytes.

The header's numbers are little-endian, and spec/_canonical.py defines the body.

Users keep these files, so every version that was ever written is read for ever. A new step or a
new field with a default needs no new version: only a file that uses it is closed to older releases.
"""

import hashlib
import struct

import msgspec

from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import Spec, spec_from_bytes, spec_to_bytes

VERSION = 1

_MAGIC = b"\x89toksmith\r\n\0"
"""No text starts so, and a transfer that takes the file for text changes it."""
_HEADER = struct.Struct(f"<{len(_MAGIC)}sIQ32s")
"""The magic and the version, which every version keeps; the body's length and its SHA-256."""


def is_tokenizer(data: bytes) -> bool:
    return data.startswith(_MAGIC[:9])


def write(spec: Spec, report: object = None) -> bytes:
    """Make the file. It holds any Spec exactly, so there is never anything to report."""
    return with_header(spec_to_bytes(spec))


def with_header(body: bytes) -> bytes:
    return _HEADER.pack(_MAGIC, VERSION, len(body), hashlib.sha256(body).digest()) + body


def read(data: bytes) -> Spec:
    if len(data) < _HEADER.size:
        raise _damaged(f"it is cut off after {len(data)} bytes")
    magic, version, length, digest = _HEADER.unpack_from(data)
    if magic != _MAGIC or version == 0:
        raise _damaged("its header is changed, as happens when a file is copied as text")
    if version > VERSION:
        raise _newer(f"it has version {version} of the format, and this one reads up to {VERSION}")

    body = memoryview(data)[_HEADER.size :]
    if len(body) != length:
        raise _damaged(f"it has {len(data):,} bytes and should have {_HEADER.size + length:,}")
    if hashlib.sha256(body).digest() != digest:
        raise _damaged("its checksum is wrong")
    try:
        return spec_from_bytes(body)
    except msgspec.ValidationError as error:  # the bytes are as they were written
        raise _newer(f"it holds something that this one doesn't know ({error})") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(str(error)) from None


def _damaged(reason: str) -> FormatError:
    return FormatError(f"this toksmith file is damaged: {reason}. Copy or save it again.")


def _newer(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"a newer toksmith wrote this file: {reason}. Install that from where you got this one."
    )
