"""An image, with the kernel's engine that runs it."""

from __future__ import annotations

import os
from functools import cache, cached_property
from typing import TYPE_CHECKING

from toksmith import _kernel
from toksmith._engine.image import unpack
from toksmith.errors import ArgumentError

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from toksmith.spec import Spec


class Compiled:
    def __init__(self, image: memoryview) -> None:
        """Raises FormatError if the image is damaged."""
        _apply_backend_choice()
        self.image = image
        self._tables = unpack(image)
        self.has_general_splitter = "general_splitters" in self._tables
        splitter = _LazySplitter(self._tables) if self.has_general_splitter else None
        self.engine = _kernel.Engine(image, splitter)

    @classmethod
    def from_spec(cls, spec: Spec, cache_key: str = "") -> Compiled:
        from toksmith._engine.compiler import compile_spec

        return cls(memoryview(compile_spec(spec, cache_key)))

    @property
    def cache_key(self) -> str:
        return str(self._tables["cache_key"], "ascii")

    @property
    def fingerprint(self) -> str:
        return str(self._tables["fingerprint"], "ascii")

    @property
    def spec_bytes(self) -> memoryview:
        return self._tables["spec"]

    @cached_property
    def spec(self) -> Spec:
        from toksmith.spec._canonical import from_bytes

        return from_bytes(self.spec_bytes)

    @cached_property
    def special_tokens(self) -> dict[str, int]:
        import json

        return dict(json.loads(bytes(self._tables["special_tokens"])))

    def numbers(self, table: str) -> list[int]:
        return self._tables[table].cast("I").tolist()


class _LazySplitter:
    """Reads its steps at its first call, by when the kernel has found the image whole."""

    def __init__(self, tables: dict[str, memoryview]) -> None:
        self._steps = tables["general_splitters"]

    def __call__(self, text: bytes) -> array[int]:
        return self._split(text)

    @cached_property
    def _split(self) -> Callable[[bytes], array[int]]:
        import msgspec

        from toksmith._engine.general_split import splitter
        from toksmith.spec import Digits, Split

        return splitter(msgspec.msgpack.decode(self._steps, type=tuple[Split | Digits, ...]))


def backend() -> str:
    """The instruction set that the kernel uses: "avx512", "avx2", "neon" or "portable".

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
