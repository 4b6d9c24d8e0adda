"""A Spec's one form as bytes, and its fingerprint, which is the hash of those.

Users store fingerprints, so this definition, version 1, never changes: MessagePack with its
shortest encodings, each part a map with sorted keys, a step's class name under "type", and every
field that equals its default left out. The fingerprint is that of the Spec without its config.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

import msgspec

from toksmith.errors import FormatError
from toksmith.spec._packed import Packed
from toksmith.spec._spec import Config, Spec
from toksmith.spec._steps import Data, Step


def spec_to_bytes(spec: Spec) -> bytes:
    return b"".join(_parts(_plain(spec)))


def spec_from_bytes(data: bytes | memoryview) -> Spec:
    return msgspec.msgpack.decode(data, type=Spec)


class _OnlyConfig(msgspec.Struct):
    config: Config = Config()


def config_in(data: bytes) -> Config:
    """Decode only the config of a Spec's bytes, without the time that a vocabulary takes."""
    return msgspec.msgpack.decode(data, type=_OnlyConfig).config


def checked_spec(spec: Spec) -> Spec:
    """Return an equal Spec whose fields have their types, which construction doesn't check."""
    try:
        return spec_from_bytes(msgspec.msgpack.encode(spec))
    except (msgspec.MsgspecError, TypeError, OverflowError, UnicodeEncodeError) as error:
        raise FormatError(f"the Spec has a wrong field: {error}") from None


def fingerprint_of(spec: Spec) -> str:
    return bytes_and_fingerprint(spec)[1]


def bytes_and_fingerprint(spec: Spec) -> tuple[list[bytes], str]:
    """Return the parts that join to `spec_to_bytes(spec)`, and the fingerprint."""
    fields = _plain(spec)
    fields["model"] = _Encoded(_parts(fields["model"]))
    digest = hashlib.sha256()
    for part in _parts({name: value for name, value in fields.items() if name != "config"}):
        digest.update(part)
    return list(_parts(fields)), "v1:" + digest.hexdigest()


class _Encoded(list[bytes]):
    """The parts of a value that is encoded already."""


def _parts(value: object) -> Iterator[bytes]:
    """Encode a plain value in parts, so that the large ones are not copied."""
    if isinstance(value, dict):
        yield bytes([0x80 + len(value)])  # a map of under 16 fields
        for name in sorted(value):
            yield from _parts(name)
            yield from _parts(value[name])
    elif isinstance(value, _Encoded):
        yield from value
    elif isinstance(value, Packed):
        yield value.in_message_pack()
    else:
        yield msgspec.msgpack.encode(value, order="sorted")


def _plain(value: Any) -> Any:
    if isinstance(value, tuple) and value and isinstance(value[0], Data):
        return [_plain(item) for item in value]
    if not isinstance(value, Data):
        return value
    fields = {
        name: _plain(getattr(value, name))
        for name, default in _defaults(type(value))
        if getattr(value, name) != default
    }
    return {"type": type(value).__name__, **fields} if isinstance(value, Step) else fields


@cache
def _defaults(kind: type[Data]) -> list[tuple[Any, object]]:
    names, defaults = kind.__struct_fields__, kind.__struct_defaults__
    return list(zip_longest(reversed(names), reversed(defaults), fillvalue=msgspec.NODEFAULT))
