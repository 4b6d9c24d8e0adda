"""The lines of a rank file: a token's bytes in base64, a space, and its rank."""

from binascii import a2b_base64
from collections.abc import Iterable

from toksmith._support import MAX_ID, check_id
from toksmith.errors import FormatError
from toksmith.spec import ALPHABET, spell


def read_pieces(lines: Iterable[bytes]) -> tuple[str | None, ...]:
    """The pieces by rank, with None where the file skips a rank."""
    by_rank: dict[int, str] = {}
    seen: set[str] = set()
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            continue
        try:
            token, digits = fields
            # Whisper's file has an empty token, spelled as padding alone.
            piece = "" if token == b"=" else spell(a2b_base64(token, strict_mode=True))
            rank = int(digits)
        except ValueError:
            raise _damaged(f"line {number}, {line[:60]!r}, is not base64 and a rank") from None
        if not 0 <= rank <= MAX_ID:
            check_id(rank)
            raise _damaged(f"line {number} has the negative rank {rank}")
        if rank in by_rank:
            raise _damaged(f"line {number} repeats the rank {rank}")
        if piece in seen:
            raise _damaged(f"line {number} repeats the token {token[:60].decode()}")
        by_rank[rank] = piece
        seen.add(piece)

    for byte, piece in enumerate(ALPHABET):
        if piece not in seen:
            raise _damaged(f"no line has the single byte 0x{byte:02X}, so some texts have no ids")
    return tuple(map(by_rank.get, range(max(by_rank) + 1)))


def _damaged(reason: str) -> FormatError:
    return FormatError(f"this rank file is damaged or cut off: {reason}. Get a new copy.")
