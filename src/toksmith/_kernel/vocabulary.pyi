from collections.abc import Iterable, Iterator
from typing import TypeAlias

from typing_extensions import Buffer

_Text: TypeAlias = str | bytes

class Pieces:
    """Each id's piece as bytes, or None for a gap. A `str` that is given stands for its UTF-8.

    It never changes. Lists of ids are in order, except that of `repeats`.
    """

    def __init__(self, pieces: Iterable[_Text | None], /) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, token_id: int, /) -> bytes | None: ...
    def __iter__(self) -> Iterator[bytes | None]: ...
    def joined(self) -> bytes: ...
    def sizes(self) -> bytes:
        """Each piece's size, in 32 bits."""

    def ids_of(self, texts: Iterable[_Text], /) -> list[int]:
        """The ids whose piece is one of the texts."""

    def gaps(self) -> list[int]: ...
    def longer_than(self, size: int, /) -> list[int]: ...
    def containing(self, part: _Text, /) -> list[int]: ...
    def repeats(self) -> list[int]:
        """The ids of the pieces that a later id has too."""

    def updated(self, changes: dict[int, bytes] | dict[int, None], /) -> Pieces:
        """With other pieces at these ids, which may lie past the end."""

    def replaced(self, old: _Text, new: _Text, /) -> Pieces:
        """`bytes.replace` for each piece. `old` must not be empty."""

    def without_prefix(self, prefix: _Text, otherwise: _Text | None, /) -> Pieces:
        """A piece that lacks the prefix gets `otherwise` before it, or with None becomes a gap."""

    def characters(self, prefix: _Text, suffix: _Text, /) -> Pieces:
        """The character of each piece that is just one between these affixes, and else a gap."""

    def spelled(self, alphabet: str, /) -> Pieces:
        """Each byte as the character at that place in the alphabet."""

    def unspelled(self, alphabet: str, keeps_others: bool, /) -> Pieces:
        """The places of each piece's characters in the alphabet.

        A piece with any other character is kept as it is, or becomes a gap.
        """

class PieceIndex:
    """Finds a piece's id, as a dict of them would. A repeated piece has its last."""

    def __init__(self, pieces: Pieces, /) -> None: ...
    def get(self, piece: _Text, /) -> int | None: ...

def extremes(doubles: Buffer, /) -> tuple[float, float] | None:
    """The least and the greatest, or None if any is not finite."""

def merge_ids(pieces: Pieces, merges: Iterable[tuple[str, str]], /) -> bytes:
    """The left and the right id of each merge, in 32 bits. A missing piece is a KeyError."""

def check_merges(pieces: Pieces, ids: Buffer, prefix_size: int, /) -> bytes:
    """For each id, whether a merge takes it. A missing piece that one makes is a KeyError."""

def pack_pieces(pieces: Pieces, /) -> bytes:
    """In MessagePack, as the next two are."""

def pack_merges(pieces: Pieces, ids: Buffer, /) -> bytes: ...
def pack_scores(doubles: Buffer, /) -> bytes: ...
def read_ranks(file: Buffer, max_id: int, /) -> Pieces | None:
    """The pieces of a rank file, or None unless it is written just as tiktoken writes them."""

def read_vocabulary(file: Buffer, max_id: int, /) -> tuple[bytes, Pieces, bytes, bytes] | None:
    """Take a tokenizer.json apart, or in any doubt return None.

    The parts are the rest of the JSON, the pieces, the scores as doubles, and the merges' ids.
    """
