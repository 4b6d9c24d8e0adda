from collections.abc import Iterable
from typing import SupportsIndex

from toksmith._kernel.tables import Image

class Progress:
    """All that the ids fed so far mean for those to come. It can be copied and pickled."""

class Decoder:
    def __init__(self, image: Image, /) -> None: ...
    def decode(self, ids: Iterable[SupportsIndex], skip_special: bool, errors: str, /) -> str: ...
    def decode_bytes(self, ids: Iterable[SupportsIndex], skip_special: bool, /) -> bytes: ...
    def feed(
        self, ids: Iterable[SupportsIndex], skip_special: bool, progress: Progress, final: bool, /
    ) -> bytes:
        """The bytes that these ids settle. An error leaves `progress` as it was."""

    def checked_ids(self, ids: Iterable[SupportsIndex], skip_special: bool, /) -> list[int]:
        """The ids that `decode` would read, or its error."""

    def token_bytes(self) -> list[bytes | None]: ...

def skim_utf8(data: bytes, /) -> tuple[int, int]:
    """The size of a start of `data` that is UTF-8, and the number of line feeds in it.

    That is all but the last character, or nothing if there is an error before it.
    """
