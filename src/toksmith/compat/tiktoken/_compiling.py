"""From tiktoken's description of a vocabulary to the kernel's tables, through the disk's cache."""

from array import array
from collections.abc import Iterable, Mapping

from toksmith._engine import Compiled, find_or_compile, image_key
from toksmith.errors import ArgumentError, ArgumentTypeError, ToksmithError, UnsupportedError
from toksmith.spec import MAX_ID, AddedToken, ByteLevel, Pattern, RankBPE, Spec, Split, spell


class IdOverflowError(ToksmithError, OverflowError):
    """An id is negative, or needs more than 32 bits."""


def compile_ranks(
    ranks: Mapping[bytes, int], pattern: str | None, special_tokens: Mapping[str, int]
) -> Compiled:
    """Compile a vocabulary, or find it in the cache.

    With no `pattern`, a text is one word. A special token with a rank's id is left out.
    """
    try:
        contents = [b"".join(ranks), _packed(map(len, ranks)), _packed(ranks.values())]
        contents += [_packed(special_tokens.values()), "".join(special_tokens).encode()]
    except TypeError as error:
        raise ArgumentTypeError(
            f"mergeable_ranks must map bytes to int, and special_tokens str to int: {error}."
        ) from None
    key = image_key(contents, repr(("tiktoken", pattern, list(special_tokens))))
    return find_or_compile(key, lambda: _compile(ranks, pattern, special_tokens, key))


def ranks_in(compiled: Compiled) -> dict[bytes, int]:
    special = set(compiled.special_tokens.values())
    tokens = enumerate(compiled.decoder.token_bytes())
    return {token: i for i, token in tokens if token is not None and i not in special}


def _packed(numbers: Iterable[int]) -> bytes:
    try:
        return array("I", numbers).tobytes()
    except OverflowError:
        raise IdOverflowError("a token's id must be from 0 to 2^32 - 1.") from None


def _compile(
    ranks: Mapping[bytes, int], pattern: str | None, special_tokens: Mapping[str, int], key: str
) -> Compiled:
    if (largest := max([*ranks.values(), *special_tokens.values()])) > MAX_ID:
        raise UnsupportedError(f"a token has the id {largest:,}, above the limit of {MAX_ID:,}.")
    by_rank = {rank: spell(token) for token, rank in ranks.items()}
    if len(by_rank) < len(ranks):
        shared = next(rank for token, rank in ranks.items() if by_rank[rank] != spell(token))
        raise ArgumentError(f"two tokens have the rank {shared}. Give each its own.")

    added = (AddedToken(text, int(i), special=True) for text, i in special_tokens.items())
    split = [] if pattern is None else [Split(Pattern(pattern, "tiktoken"), "removed", invert=True)]
    spec = Spec(
        added_tokens=tuple(token for token in added if token.id not in by_rank),
        splitters=(*split, ByteLevel()),
        model=RankBPE(tuple(map(by_rank.get, range(max(by_rank) + 1)))),
        decoders=(ByteLevel(),),
    )
    return Compiled.from_spec(spec, key)
