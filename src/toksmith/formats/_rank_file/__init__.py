"""tiktoken's rank files, which hold a vocabulary and nothing else.

The split pattern and the special tokens come from the caller, or from knowing the file.
"""

from binascii import a2b_base64
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from toksmith._support import check_id
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.formats._byte_level import ranked_spec
from toksmith.formats._rank_file.known import check_whole, identify
from toksmith.formats._wrong_files import check_text, damaged_file
from toksmith.spec import ALPHABET, MAX_ID, Spec, spell

_damaged = partial(damaged_file, "rank file")


def read(
    data: bytes,
    file_name: str,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
    encoding: str | None,
) -> Spec:
    lines = data.splitlines()
    known = identify(lines, file_name, encoding)
    pieces = _read_pieces(lines)
    if pattern is not None:
        check_text(pattern, "pattern= (--pattern)")
    elif known:
        pattern = known.pattern
    else:
        check_whole(lines)
        raise ArgumentError(
            f"a rank file holds no split pattern, and this one, of {len(pieces):,} ranks, is not "
            "OpenAI's, Llama 3's, Llama 4's or Qwen's. Pass its makers' pattern= (--pattern) "
            "and special_tokens= (--special-token). If it should be one of those, it is cut off "
            "or changed: get a new copy."
        )
    if special_tokens is not None:
        _check_special_tokens(special_tokens, pieces)
    else:
        special_tokens = known.special_tokens() if known else {}

    by_id = sorted(special_tokens.items(), key=lambda item: item[1])
    bos = special_tokens.get(known.bos) if known and known.bos else None
    spec = ranked_spec(pieces, pattern, by_id, bos)
    return replace(spec, normalizers=known.normalizers) if known else spec


def _check_special_tokens(special_tokens: object, pieces: Sequence[str | None]) -> None:
    if not isinstance(special_tokens, Mapping):
        raise ArgumentTypeError(
            "special_tokens= takes a mapping from text to id, such as {'<|end|>': 50256}, "
            f"not {type(special_tokens).__name__}."
        )
    for text, token_id in special_tokens.items():
        check_text(text, "a key of special_tokens=")
        what = f"the id of the special token {text!r}"
        if type(token_id) is not int:
            raise ArgumentTypeError(f"{what} must be an int, not {type(token_id).__name__}.")
        if not 0 <= token_id <= MAX_ID:
            raise ArgumentError(f"{what} must be from 0 to {MAX_ID:,}, not {token_id:,}.")
        if token_id < len(pieces) and pieces[token_id] is not None:
            raise ArgumentError(
                f"{what}, {token_id}, is a rank in the file. Choose one from {len(pieces)} on."
            )


def _read_pieces(lines: Iterable[bytes]) -> tuple[str | None, ...]:
    """Parse the lines, each a piece in base64 and its rank. A skipped rank's piece is None."""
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
