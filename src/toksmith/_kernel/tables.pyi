from typing_extensions import Buffer

class Image:
    def __init__(self, data: Buffer, /) -> None:
        """Raises FormatError if the data is damaged."""

    def table(self, name: str, /) -> bytes: ...

def checksum(data: Buffer, /) -> int: ...
def piece_table(pieces: list[bytes | None], /) -> dict[str, bytes]: ...
def trie(keys: list[bytes | None] | list[bytes], /) -> bytes:
    """A key's value is its index. Of equal keys the first counts, and empty ones are left out."""

def rewrite(stages: Image, texts: list[bytes], /) -> list[bytes]:
    """Each text after the stages, which must all be rewriters."""
