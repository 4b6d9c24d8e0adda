"""A Spec's one form as bytes, and its fingerprint, which is the hash of those.

Users store fingerprints, so this definition, version 1, never changes: MessagePack with its
shortest encodings, each part a map with sorted keys, a step's class name under "type", and every
field that equals its default left out. The fingerprint is that of the Spec without its config.
"""

import hashlib
from functools import cache

import msgspec

from toksmith.errors import FormatError
from toksmith.spec._spec import Config, Spec
from toksmith.spec._steps import Data, Step


def spec_to_bytes(spec: Spec) -> bytes:
    return msgspec.msgpack.encode(_plain(spec), order="sorted")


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


def fingerprint_of(spec: Spec, canonical: bytes) -> str:
    """Hash a Spec without its config. `canonical` is `spec_to_bytes(spec)`."""
    if spec.config != Config():
        canonical = spec_to_bytes(msgspec.structs.replace(spec, config=Config()))
    return "v1:" + hashlib.sha256(canonical).hexdigest()


def _plain(value: object) -> object:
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
def _defaults(kind: type[Data]) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in msgspec.structs.fields(kind)]
