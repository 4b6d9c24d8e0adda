"""tiktoken's rank files, which hold a vocabulary and nothing else.

The split pattern and the special tokens come from the caller, or from knowing the file or the class
that its sidecars name.
"""

from binascii import a2b_base64
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from toksmith import _kernel
from toksmith._support import check_id
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.formats._byte_level import ranked_spec
from toksmith.formats._rank_file.known import Encoding, check_whole, identify, of_class
from toksmith.formats._wrong_files import check_text, damaged_file
from toksmith.spec import (
    ALPHABET,
    MAX_ID,
    Config,
    PackedPieces,
    RankBPE,
    Roles,
    Slot,
    Spec,
    Template,
    spell,
    wrapping,
)

if TYPE_CHECKING:
    from toksmith.formats._transformers import Settings

_damaged = partial(damaged_file, "rank file")


def read(
    data: bytes,
    file_name: str,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
    encoding: str | None,
    settings: "Settings | None",
) -> Spec:
    pieces = _plain_pieces(data)
    known = identify([data] if pieces else data.splitlines(), file_name, encoding)
    pieces = pieces or _read_pieces(data.splitlines())
    if pattern is not None:
        check_text(pattern, "pattern= (--pattern)")
        known = None if known and known.yields_to_pattern else known
    else:
        known = known or _by_class(data.splitlines(), pieces, settings)
        pattern = known.pattern
    if special_tokens is not None:
        _check_special_tokens(special_tokens, pieces)
    else:
        special_tokens = _special_tokens(known, len(pieces), settings) if known else {}

    spec = ranked_spec(pieces, pattern, sorted(special_tokens.items(), key=lambda t: t[1]), None)
    if not known:
        return spec
    start = [special_tokens[text] for text in known.start if text in special_tokens]
    if len(start) > 1:
        single = (*map(Slot, start), Slot("A"))
        spec = replace(spec, template=Template(single, (*single, Slot("B"))))
    elif start:
        spec = replace(spec, template=wrapping(start[0], None))
    roles = Roles(**{role: special_tokens.get(text) for role, text in known.roles.items()})
    return replace(spec, normalizers=known.normalizers, config=Config(roles))


def _by_class(
    lines: Sequence[bytes], pieces: tuple[str | None, ...], settings: "Settings | None"
) -> Encoding:
    """Find the rules for a file that is not known by its content."""
    check_whole(lines)
    if settings and (known := of_class(settings.own_class() or settings.class_name())):
        from toksmith.formats._transformers import check_size

        check_size(Spec(model=RankBPE(pieces)), settings, free_ids=1024)
        return known
    raise ArgumentError(
        f"a rank file holds no split pattern, and this one, of {len(pieces):,} ranks, is not "
        "OpenAI's, Llama's, Qwen's, GLM-4's or Kimi's. Pass its makers' pattern= (--pattern) "
        "and special_tokens= (--special-token). If it should be one of those, it is cut off "
        "or changed: get a new copy."
    )


def _special_tokens(known: Encoding, size: int, settings: "Settings | None") -> dict[str, int]:
    """List the special tokens of `known`, or those that its class makes of the sidecars' list."""
    usual = known.special_tokens()
    if not (known.classes and settings):
        return usual
    names = {i: text for i, (text, _) in enumerate(sorted(usual.items(), key=lambda t: t[1]), size)}
    if known.spare is not None and (listed := settings.numbered_tokens()):
        spare = {i: known.spare.format(i) for i in names if known.spare}
        names = spare | {i: t.content for i, t in listed.items() if i >= size and t.content}
    return {text: i for i, text in names.items()}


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


def _plain_pieces(data: bytes) -> tuple[str | None, ...]:
    """Let the kernel read a sound file that is just as tiktoken writes it. Any other gives ()."""
    found = _kernel.read_ranks(data, MAX_ID)
    pieces = found and found.spelled(ALPHABET)
    if not pieces or pieces.repeats() or len(pieces.ids_of(ALPHABET)) < len(ALPHABET):
        return ()
    return cast("tuple[str | None, ...]", PackedPieces(pieces))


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
