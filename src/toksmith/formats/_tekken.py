"""Mistral's tekken.json, read as mistral-common 1.13 reads it.

It is tiktoken's BPE with the special tokens first, so a piece's id is its rank plus their number.
"""

from functools import partial
from typing import Annotated, cast

import msgspec

from toksmith._kernel import Pieces
from toksmith._support import MOST_UNLISTED_TOKENS, check_id, check_limit
from toksmith.formats._byte_level import ranked_spec
from toksmith.formats._wrong_files import damaged_file
from toksmith.spec import ALPHABET, Config, PackedPieces, Roles, Spec

_EARLY_VERSIONS = {f"v{number}" for number in range(1, 8)}
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)
"""What a file of an early version has if it lists none."""

_damaged = partial(damaged_file, "tekken.json")


class _Settings(msgspec.Struct):
    pattern: str
    default_vocab_size: Annotated[int, msgspec.Meta(ge=0)]
    default_num_special_tokens: Annotated[int, msgspec.Meta(ge=0)]
    version: str = "v3"


class _Piece(msgspec.Struct, gc=False):
    rank: int
    token_bytes: bytes


class _SpecialToken(msgspec.Struct):
    rank: int
    token_str: Annotated[str, msgspec.Meta(min_length=1)]


class _File(msgspec.Struct):
    config: _Settings
    vocab: list[_Piece]
    special_tokens: list[_SpecialToken] | None = None


def read(data: bytes) -> Spec:
    try:
        file = msgspec.json.decode(data, type=_File)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(str(error)) from None
    size, shift = file.config.default_vocab_size, file.config.default_num_special_tokens
    check_id(max(size, shift) - 1)
    pieces = _pieces(file.vocab, size - shift, shift)
    ids = _special_tokens(file)
    roles = Roles(ids.get("<s>"), ids.get("</s>"), ids.get("<pad>"), ids.get("<unk>"))
    spec = ranked_spec(pieces, file.config.pattern, ids.items(), roles.bos)
    return msgspec.structs.replace(spec, config=Config(roles))


def _pieces(vocab: list[_Piece], count: int, shift: int) -> tuple[str | None, ...]:
    """Return the first `count` pieces, after `shift` gaps. A file lists more than models use."""
    if not 256 <= count <= len(vocab):
        raise _damaged(f"its config asks for {count:,} pieces, and it lists {len(vocab):,}")
    for rank, piece in enumerate(vocab[:count]):
        if piece.rank != rank:
            raise _damaged(f"the piece in place {rank} has the rank {piece.rank}")
    tokens = [piece.token_bytes for piece in vocab[:count]]
    if tokens[:256] != [bytes([byte]) for byte in range(256)]:
        raise _damaged("its first 256 pieces are not the bytes")
    pieces = Pieces([None] * shift + tokens)
    if pieces.repeats():
        raise _damaged("it lists a piece twice")
    return cast("tuple[str | None, ...]", PackedPieces(pieces.spelled(ALPHABET)))


def _special_tokens(file: _File) -> dict[str, int]:
    if file.special_tokens is not None:
        listed = [(token.token_str, token.rank) for token in file.special_tokens]
    elif file.config.version in _EARLY_VERSIONS:
        listed = [(text, rank) for rank, text in enumerate(_EARLY_SPECIAL_TOKENS)]
    else:
        raise _damaged(f"version {file.config.version[:20]!r} must list its special_tokens")
    count = file.config.default_num_special_tokens
    check_limit(count - len(listed), MOST_UNLISTED_TOKENS, "unnamed special tokens")
    ids = dict(listed + [(f"<SPECIAL_{rank}>", rank) for rank in range(len(listed), count)])
    if sorted(ids.values()) != list(range(count)):
        raise _damaged(f"its special tokens don't have the first {count:,} ids, one each")
    return ids
