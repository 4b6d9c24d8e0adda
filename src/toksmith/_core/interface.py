"""The inner interface: all that the other packages may know of a tokenizer's insides."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, AnyStr, TypeAlias

from toksmith._kernel import Part
from toksmith._support import cached_property
from toksmith.errors import ArgumentError, ArgumentTypeError

if TYPE_CHECKING:
    from pathlib import Path

    from toksmith._engine import Compiled, Reader
    from toksmith.formats import Source
    from toksmith.spec import Spec

Specials: TypeAlias = bool | Iterable[str]


class Inner:
    """What toksmith's own jobs need of a tokenizer. Get it with `inner(tok)`."""

    def __init__(self, compiled: Compiled, source: Source | None) -> None:
        self.compiled = compiled
        self.engine = compiled.engine
        self.source = source
        """Where the tokenizer was loaded from, if it was."""

    @property
    def files(self) -> list[Path]:
        """The files that the tokenizer was loaded from."""
        return [self.source.path, *(self.source.sidecars or {}).values()] if self.source else []

    @property
    def spec_bytes(self) -> bytes:
        """The Spec's canonical bytes, which are quicker to get than the Spec."""
        return self.compiled.image.table("spec")

    @property
    def effective_spec(self) -> Spec:
        """The Spec with every special token flagged, the markers of turns too."""
        return self.compiled.effective_spec

    @property
    def turn_markers(self) -> dict[str, int]:
        """The special tokens that the Spec doesn't flag."""
        return self.compiled.turn_markers

    def allowed(self, parse_special: Specials) -> bool | bytes:
        """Check a caller's `parse_special`, and give it in the form that the engine takes."""
        if parse_special is False or parse_special is True:
            return parse_special
        if isinstance(parse_special, str | bytes) or not isinstance(parse_special, Iterable):
            raise ArgumentTypeError(
                "parse_special must be True, False or a set of special tokens, "
                f"not {parse_special!r}."
            )
        ids = sorted(map(self._special_id, parse_special))
        return struct.pack(f"{len(ids)}I", *ids)

    def _special_id(self, token: object) -> int:
        if not isinstance(token, str) or token not in self.compiled.special_tokens:
            raise ArgumentError(
                f"parse_special names {token!r}, which is not a special token of this tokenizer; "
                "its special_tokens lists them."
            )
        return self.compiled.special_tokens[token]

    def parts(self, blocks: Iterable[AnyStr], most_uncut: int | None = None) -> Iterator[Part]:
        """Cut a stream of text anew at safe cuts, so that the parts' ids join to the whole's.

        They must be encoded in order. After `most_uncut` blocks in a row with no safe cut, a new
        text starts, and ids may differ.
        """
        pending: list[AnyStr] = []
        last, uncut = None, 0
        for block in blocks:
            cut = self.engine.next_cut(block, 0)
            if cut < len(block):
                pending.append(block[:cut])
                yield (last := Part(block[:0].join(pending), last))
                pending, block, uncut = [], block[cut:], 0
            elif uncut == most_uncut:
                yield Part(block[:0].join(pending), last)
                pending, last, uncut = [], None, 1
            else:
                uncut += 1
            pending.append(block)
        if pending:
            yield Part(pending[0][:0].join(pending), last)

    def count_part(
        self, text: str, *, follows: float | None, parse_special: Specials
    ) -> tuple[int, float]:
        """Count the ids of a part between safe cuts, and give what the next part `follows`."""
        part = Part(text, follows)
        return self.engine.count(part, False, self.allowed(parse_special), None), part.sum

    @property
    def wrapping(self) -> tuple[list[int], list[int]]:
        """The ids that `add_special` puts before and after a text."""
        return self.compiled.numbers("template.before"), self.compiled.numbers("template.after")

    @property
    def scanner(self) -> str:
        """What cuts a text into words: "vector", "kernel" or "regex"."""
        return self.compiled.text("scanner")

    def reader(self, skip_special: bool, errors: str) -> Reader:
        """Make a function that decodes one text's ids as they arrive."""
        decoder = self.compiled.decoder
        return partial(decoder.read, decoder.start(errors), skip_special)

    @cached_property
    def pieces(self) -> list[str | None]:
        """Each id's spelling, added tokens included, with None for a gap."""
        pieces = list(self.compiled.spec.model.pieces)
        pieces += [None] * (self.compiled.numbers("vocabulary_size")[0] - len(pieces))
        for token in reversed(self.compiled.spec.added_tokens):
            pieces[token.id] = token.text
        return pieces

    @cached_property
    def added_ids(self) -> dict[bytes, int]:
        """The id of each added token, by its text in UTF-8."""
        return {
            token.text.encode(): token.id for token in reversed(self.compiled.spec.added_tokens)
        }
