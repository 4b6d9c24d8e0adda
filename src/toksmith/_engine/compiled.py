"""An image, with the kernel's engine that runs it."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

from toksmith import _kernel
from toksmith._support import cached_property
from toksmith.errors import ArgumentError

if TYPE_CHECKING:
    from toksmith._engine.decoding import FoldedDecoder, PlainDecoder
    from toksmith.spec import Spec


class Compiled:
    def __init__(self, data: memoryview) -> None:
        """Start an engine on an image's bytes, or raise FormatError if they are damaged."""
        _apply_backend_choice()
        self.data = data
        self.image = _kernel.Image(data)
        self.engine = _kernel.Engine(self.image)
        self.decoding_tables = _kernel.Decoder(self.image)
        self.is_folded = bool(self.numbers("decoder.is_folded")[0])
        """Whether those tables do all of the decoding."""

    @classmethod
    def from_spec(cls, spec: Spec, cache_key: str = "") -> Compiled:
        from toksmith._engine.compiler import compile_spec

        return cls(compile_spec(spec, cache_key))

    def text(self, table: str) -> str:
        return self.image.table(table).decode()

    def numbers(self, table: str) -> list[int]:
        return memoryview(self.image.table(table)).cast("I").tolist()

    @property
    def cache_key(self) -> str:
        return self.text("cache_key")

    @cached_property
    def spec(self) -> Spec:
        from toksmith.spec import spec_from_bytes

        return spec_from_bytes(self.image.table("spec"))

    @cached_property
    def effective_spec(self) -> Spec:
        """The Spec with every special token flagged, the markers of turns too."""
        from toksmith._engine.special import flagging

        return flagging(self.spec, self.turn_markers)

    @cached_property
    def turn_markers(self) -> dict[str, int]:
        """The special tokens that the Spec doesn't flag."""
        flagged = {token.text for token in self.spec.added_tokens if token.special}
        return {text: i for text, i in self.special_tokens.items() if text not in flagged}

    @cached_property
    def decoder(self) -> FoldedDecoder | PlainDecoder:
        from toksmith._engine.decoding import FoldedDecoder, PlainDecoder

        tables = self.decoding_tables
        if self.is_folded:
            return FoldedDecoder(tables, bool(self.numbers("decoder.has_byte_pieces")[0]))
        return PlainDecoder(tables, self.effective_spec)

    @cached_property
    def special_tokens(self) -> dict[str, int]:
        import json

        return dict(json.loads(self.text("special_tokens")))


def backend() -> str:
    """Name the instruction set that the kernel uses: "avx512", "avx2", "neon" or "portable".

    It is the fastest that the processor has, unless TOKSMITH_BACKEND names another.
    """
    _apply_backend_choice()
    return _kernel.backend()


@cache
def _apply_backend_choice() -> None:
    if name := os.environ.get("TOKSMITH_BACKEND"):
        if name.lower() not in _kernel.backends():
            raise ArgumentError(
                f"TOKSMITH_BACKEND is {name!r}, which this processor can't run. "
                f"Unset it, or choose from {', '.join(_kernel.backends())}."
            )
        _kernel.use_backend(name.lower())
