"""Images kept on the disk, so that a second load only reads one file.

An image is named by a hash of the build, the content of the source's files and the options they
were read with. A small pointer file leads to it from the files' paths, sizes and times, which
spares hashing them. Whatever is missing, damaged or can't be written only makes a load slower.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from toksmith import _kernel, _support
from toksmith._engine.compiled import Compiled
from toksmith._support import build_id, cache_folder
from toksmith.errors import FormatError

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from pathlib import Path

_MOST_BYTES = 2 << 30


def image_key(contents: Sequence[bytes], options: str) -> str:
    import hashlib

    digest = hashlib.sha256(ascii((build_id(), options, list(map(len, contents)))).encode())
    for content in contents:
        digest.update(content)
    return digest.hexdigest()


def find_by_stamp(source_stamp: bytes) -> Compiled | None:
    with suppress(OSError):
        key, _, stored_stamp = _pointer(source_stamp).read_bytes().partition(b" ")
        if stored_stamp == source_stamp and key.isalnum():
            return find_image(key.decode())
    return None


def find_image(key: str) -> Compiled | None:
    try:
        compiled = Compiled(_read(_image(key)))
    except (OSError, FormatError):
        return None
    return compiled if compiled.cache_key == key else None


def _read(path: Path) -> memoryview:
    """Copy the file into this process's own memory.

    A map of the file would follow whatever is later copied over it, and kill the process while the
    file is short.
    """
    with path.open("rb") as file:
        memory = _kernel.blank_memory(os.fstat(file.fileno()).st_size)
        return memory[: file.readinto(memory)]


def find_or_compile(key: str, make: Callable[[], Compiled]) -> Compiled:
    """Find the image of this key, or else call `make`, which must compile one, and keep that."""
    if (compiled := find_image(key)) is None:
        compiled = make()
        with suppress(OSError):
            _support.write_atomically(_image(key), compiled.data)
            _drop_oldest()
    return compiled


def keep_stamp(source_stamp: bytes, key: str) -> None:
    with suppress(OSError):
        _support.write_atomically(_pointer(source_stamp), key.encode() + b" " + source_stamp)


def _folder() -> Path:
    return cache_folder() / "compiled"


def _image(key: str) -> Path:
    return _folder() / f"{build_id()[:8]}-{key}.image"


def _pointer(source_stamp: bytes) -> Path:
    return _folder() / f"{_kernel.checksum(source_stamp):016x}.source"


def _drop_oldest() -> None:
    files = [(path.stat(), path) for path in _folder().iterdir()]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink()
