"""Ids to text: by the kernel's tables if the decoders fold into them, and otherwise in Python."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from toksmith import _kernel
from toksmith._support import cached_property

if TYPE_CHECKING:
    from toksmith.spec import Spec

Ids: TypeAlias = Iterable[SupportsIndex]
Reader: TypeAlias = Callable[[Ids, bool], str]
"""Takes a text's next ids and whether they are its last, and gives the text that they settle."""
State: TypeAlias = Any
"""What a decoder knows of one text so far. It holds no tables, so it is cheap to copy or pickle."""


def _replace_escaped(text: str) -> str:
    """Give each escaped byte its own U+FFFD. Python gives one for all of a character cut short."""
    return text if text.isascii() else re.sub("[\udc80-\udcff]", "\ufffd", text)


class FoldedDecoder:
    """Decodes in the kernel, by the tables that `folding` made of the Spec's decoders."""

    def __init__(self, tables: _kernel.Decoder, has_byte_pieces: bool) -> None:
        self._tables = tables
        self._has_byte_pieces = has_byte_pieces
        self.decode_bytes = tables.decode_bytes
        self.token_bytes = tables.token_bytes
        self.checked_ids = tables.checked_ids

    def decode(self, ids: Ids, skip_special: bool, errors: str) -> str:
        if errors != "replace" or not self._has_byte_pieces:
            return self._tables.decode(ids, skip_special, errors)
        try:
            return self._tables.decode(ids, skip_special, "strict")
        except UnicodeDecodeError as error:  # it holds the bytes of all the ids
            return _replace_escaped(error.object.decode(errors="surrogateescape"))

    def start(self, errors: str) -> State:
        escapes = errors == "replace" and self._has_byte_pieces
        utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape" if escapes else errors)
        return _kernel.Progress(), utf8, escapes

    def read(self, state: State, skip_special: bool, ids: Ids, final: bool) -> str:
        """Return the text that a text's next ids settle. They are its last if `final`."""
        progress, utf8, escapes = state
        text: str = utf8.decode(self._tables.feed(ids, skip_special, progress, final), final)
        return _replace_escaped(text) if escapes else text


class PlainDecoder:
    """Decodes in Python, with the same methods, where the decoders don't fold into tables."""

    def __init__(self, tables: _kernel.Decoder, spec: Spec) -> None:
        from toksmith._engine.decoding.chain import DecoderChain

        self._chain = DecoderChain(spec)
        self.checked_ids = tables.checked_ids

    def decode(self, ids: Ids, skip_special: bool, errors: str) -> str:
        return self.read(self.start(errors), skip_special, ids, True)

    def decode_bytes(self, ids: Ids, skip_special: bool) -> bytes:
        return self.decode(ids, skip_special, "surrogateescape").encode(errors="surrogateescape")

    def start(self, errors: str) -> State:
        return self._chain.start(errors)

    def read(self, state: State, skip_special: bool, ids: Ids, final: bool) -> str:
        pieces = self._chain.pieces
        text: str = state([pieces[i] for i in self.checked_ids(ids, skip_special)], final)
        return text

    def token_bytes(self) -> list[bytes | None]:
        return list(self._token_bytes)

    @cached_property
    def _token_bytes(self) -> list[bytes | None]:
        tokens: list[bytes | None] = [None] * (max(self._chain.pieces, default=-1) + 1)
        for i, piece in self._chain.pieces.items():
            tokens[i] = self._chain.in_the_middle(piece).encode(errors="surrogateescape")
        return tokens


def start_of_unfinished(wanted: str, text: str) -> int:
    """Find the start of the longest end of `text` that more text could make into `wanted`."""
    at = text.find(wanted[0], max(0, len(text) - len(wanted) + 1))
    while at >= 0 and not wanted.startswith(text[at:]):
        at = text.find(wanted[0], at + 1)
    return len(text) if at < 0 else at
