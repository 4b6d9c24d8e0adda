"""Exact, fast tokenizers for language models.

>>> import toksmith
>>> toksmith.load("gpt2").encode("The capital is")
[464, 3139, 318]
"""

from typing import TYPE_CHECKING

from toksmith import _kernel
from toksmith._engine import backend
from toksmith._inputs import ModelInputs
from toksmith._load import load
from toksmith._patches import Patches, patch
from toksmith._results import Batch, Tokens
from toksmith._stream import Stream
from toksmith._tokenizer import Tokenizer
from toksmith.errors import (
    ArgumentError,
    ArgumentTypeError,
    DecodeError,
    DocumentError,
    FileError,
    FormatError,
    LossyError,
    MissingExtraError,
    NotFoundError,
    RowError,
    TemplateError,
    ToksmithError,
    UnknownIdError,
    UnsupportedError,
)

__version__ = _kernel.VERSION

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Batch",
    "DecodeError",
    "DocumentError",
    "FileError",
    "FormatError",
    "LossyError",
    "MissingExtraError",
    "ModelInputs",
    "NotFoundError",
    "Patches",
    "RowError",
    "Spec",
    "Stream",
    "TemplateError",
    "Tokenizer",
    "Tokens",
    "ToksmithError",
    "UnknownIdError",
    "UnsupportedError",
    "backend",
    "load",
    "patch",
    "spec",
]

if TYPE_CHECKING:
    from toksmith import spec
    from toksmith.spec import Spec
else:

    def __getattr__(name: str) -> object:
        """The Spec's classes need msgspec, which a cached load doesn't wait for."""
        if name not in ("spec", "Spec"):
            raise AttributeError(f"module 'toksmith' has no attribute {name!r}")
        import toksmith.spec

        return toksmith.spec if name == "spec" else toksmith.spec.Spec
