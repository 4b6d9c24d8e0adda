"""The lock file: JSON, with a line for each token and probe, so that a review shows what changed.

Users keep these files, so every version that was ever written is read for ever.
"""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from toksmith._support import Kind, start_of, store
from toksmith.errors import FileError, FormatError, NotFoundError, UnsupportedError

VERSION = 1
DEFAULT_PATH = "toksmith.lock"

_VERSION_KEY = "toksmith_lock"
_LARGEST = 64 << 20
_AGAIN = "Restore it, or write it again with `toksmith lock`."


class _Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Source(_Part, frozen=True):
    """The arguments of `load`. A relative path starts from the lock file's folder."""

    name: str | None = None
    path: str | None = None
    revision: str | None = None
    pattern: str | None = None
    special_tokens: dict[str, int] | None = None
    subfolder: str | None = None


class Probe(_Part, frozen=True):
    """A text, and the ids that `encode` gives for it by default, or None if it is refused."""

    text: str
    ids: tuple[int, ...] | None


class Lock(_Part, frozen=True):
    """The contents of a lock file: all that is pinned of a tokenizer."""

    source: Source | None
    fingerprint: str
    vocab_size: int
    special_tokens: dict[str, int]
    roles: dict[str, int]
    settings: dict[str, Any]
    """The rest of the Spec's config, less what is at its default."""
    chat_templates: dict[str, str]
    probes: tuple[Probe, ...]


def _is_lock(path: Path) -> bool:
    """Recognize a lock file, even one that a merge has damaged, so that it can be written again."""
    text = start_of(path, _LARGEST).replace(b"\0", b"")  # UTF-16 has the zeros
    is_object = re.match(rb"[\x80-\xff]{0,3}\s*\{", text)
    return bool(is_object and re.search(rb'[\n{,]\s*"%b"\s*:' % _VERSION_KEY.encode(), text))


LOCK = Kind("a lock file", _is_lock)


def write(lock: Lock, path: Path, *, force: bool) -> None:
    fields = {_VERSION_KEY: VERSION, **msgspec.to_builtins(lock)}
    lines = [f"  {json.dumps(name)}: {_spread(value)}" for name, value in fields.items()]
    store(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode(), LOCK, force=force)


def read(path: Path) -> Lock:
    content = _content(path)
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not a lock file's JSON: {error}. {_AGAIN}") from None
    version = fields.pop(_VERSION_KEY, None) if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise FormatError(
            f'{path} is not a lock file: it has no version as "{_VERSION_KEY}". Give the file '
            "that `toksmith lock` wrote, and any tokenizer with tokenizer= (-t)."
        )
    if version > VERSION:
        raise UnsupportedError(
            f"{path} has version {version} of the lock format, and this toksmith reads up to "
            f"{VERSION}. Install a newer toksmith from where you got this one."
        )
    try:
        return msgspec.convert(fields, Lock)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise FormatError(f"the lock file {path} is damaged: {error}. {_AGAIN}") from None


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except FileNotFoundError:
        raise NotFoundError(f"{path} doesn't exist. `toksmith lock` writes a lock file.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"can't read the lock file: {error}.") from None
    if len(content) > _LARGEST:
        raise FileError(f"{path} is larger than {_LARGEST >> 20} MB, the limit for a lock file.")
    return content


def _spread(value: object) -> str:
    """Write JSON with a line for each item, all in ASCII so that no editor normalizes a probe."""
    if isinstance(value, dict) and value:
        items, ends = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in value.items()], "{}"
    elif isinstance(value, tuple | list) and value:
        items, ends = list(map(json.dumps, value)), "[]"
    else:
        return json.dumps(value)
    return ends[0] + ",".join(f"\n    {item}" for item in items) + "\n  " + ends[1]
