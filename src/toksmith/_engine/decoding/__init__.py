"""Ids to text: by the kernel's tables if the decoders fold into them, and otherwise in Python."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias, cast

from toksmith import _kernel
from toksmith._forks import cached_property

if TYPE_CHECKING:
    from toksmith.spec import Spec

Ids: TypeAlias = Iterable[SupportsIndex]
Reader: TypeAlias = Callable[[Ids, bool], str]
"""Takes a text's next ids and whether they are its last, and gives the text that they settle."""

_REPLACE_EACH_BYTE = "toksmith.replace_each_byte"


def _replace_each_byte(error: UnicodeError) -> tuple[str, int]:
    """Byte pieces get a U+FFFD each, where Python gives one for all of a character cut short."""
    bad = cast(UnicodeDecodeError, error)
    return "\ufffd" * (bad.end - bad.start), bad.end


codecs.register_error(_REPLACE_EACH_BYTE, _replace_each_byte)


class FoldedDecoder:
    def __init__(self, tables: _kernel.Decoder, has_byte_pieces: bool) -> None:
        self._tables = tables
        self._handlers = {"replace": _REPLACE_EACH_BYTE} if has_byte_pieces else {}
        self.decode_bytes = tables.decode_bytes
        self.token_bytes = tables.token_bytes
        self.checked_ids = tables.checked_ids

    def decode(self, ids: Ids, skip_special: bool, errors: str) -> str:
        return self._tables.decode(ids, skip_special, self._handlers.get(errors, errors))

    def reader(self, skip_special: bool, errors: str) -> Reader:
        tables, progress = self._tables, _kernel.Progress()
        utf8 = codecs.getincrementaldecoder("utf-8")(self._handlers.get(errors, errors))
        return lambda ids, last: utf8.decode(tables.feed(ids, skip_special, progress, last), last)


class PlainDecoder:
    def __init__(self, tables: _kernel.Decoder, spec: Spec) -> None:
        from toksmith._engine.decoding.chain import Chain

        self._chain = Chain(spec)
        self.checked_ids = tables.checked_ids

    def decode(self, ids: Ids, skip_special: bool, errors: str) -> str:
        return self.reader(skip_special, errors)(ids, True)

    def decode_bytes(self, ids: Ids, skip_special: bool) -> bytes:
        return self.decode(ids, skip_special, "surrogateescape").encode(errors="surrogateescape")

    def reader(self, skip_special: bool, errors: str) -> Reader:
        pieces, read = self._chain.pieces, self._chain.start(errors)
        return lambda ids, final: read(
            [pieces[i] for i in self.checked_ids(ids, skip_special)], final
        )

    def token_bytes(self) -> list[bytes | None]:
        return list(self._token_bytes)

    @cached_property
    def _token_bytes(self) -> list[bytes | None]:
        tokens: list[bytes | None] = [None] * (max(self._chain.pieces, default=-1) + 1)
        for i, piece in self._chain.pieces.items():
            tokens[i] = self._chain.in_the_middle(piece).encode(errors="surrogateescape")
        return tokens
