"""Tokenizers' files."""

from collections.abc import Iterator

from fuzz import mutations
from fuzz.target import target
from toksmith import Tokenizer, formats


def _rwkv_files() -> Iterator[bytes]:
    pieces = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc"]
    yield "".join(f"{n} {piece!r} {len(piece)}\n" for n, piece in enumerate(pieces, 1)).encode()


@target(_rwkv_files, mutations.of_text)
def rwkv(data: bytes) -> None:
    tok = Tokenizer(formats.read(data, name="fuzzed"))
    tok.decode(tok.encode("abc ab"))
