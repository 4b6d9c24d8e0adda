"""Exact, fast tokenizers for language models.

>>> import toksmith
>>> toksmith.load("gpt2").encode("The capital is")
[464, 3139, 318]
"""

from typing import TYPE_CHECKING

from toksmith import _kernel
from toksmith._core.model_inputs import ModelInputs
from toksmith._core.patches import Patches, patch
from toksmith._core.results import Batch, Tokens
from toksmith._core.stream import Stream
from toksmith._core.tokenizer import Tokenizer
from toksmith._engine import backend
from toksmith._loading.loader import load
from toksmith._support.lazy import lazily
from toksmith.errors import (
    ArgumentError,
    ArgumentTypeError,
    DecodeError,
    DocumentError,
    FileError,
    FingerprintError,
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
    "Chunk",
    "Counter",
    "DecodeError",
    "DocumentError",
    "Extension",
    "FileError",
    "FingerprintError",
    "FormatError",
    "Healed",
    "LossyError",
    "MissingExtraError",
    "ModelInputs",
    "NotFoundError",
    "Packed",
    "Patches",
    "RowError",
    "Shrunk",
    "Spec",
    "Stream",
    "TemplateError",
    "Tokenizer",
    "Tokens",
    "ToksmithError",
    "UnknownIdError",
    "UnsupportedError",
    "WordCounts",
    "audit",
    "backend",
    "chat",
    "chunk",
    "corpus",
    "cost",
    "count_words",
    "extend",
    "heal",
    "load",
    "pack",
    "patch",
    "shrink",
    "spec",
    "train",
    "truncate",
]

# These need msgspec or more, which a cached load doesn't wait for.
if TYPE_CHECKING:
    from toksmith import audit, chat, corpus, cost, spec
    from toksmith.corpus._pack.in_memory import pack
    from toksmith.corpus._pack.rows import Packed
    from toksmith.fit import Chunk, Counter, Healed, chunk, heal, truncate
    from toksmith.spec import Spec
    from toksmith.training._counting.word_counts import WordCounts
    from toksmith.training._extend import extend
    from toksmith.training._extend.extension import Extension
    from toksmith.training._shrink import Shrunk, shrink
    from toksmith.training._train import count_words, train
else:
    _LAZY = {
        "_packing.in_memory": ["pack"],
        "_packing.rows": ["Packed"],
        "fit": ["Chunk", "Counter", "Healed", "chunk", "heal", "truncate"],
        "spec": ["Spec"],
        "training._extend": ["extend"],
        "training._extension": ["Extension"],
        "training._shrink": ["Shrunk", "shrink"],
        "training._train": ["count_words", "train"],
        "training._word_counts": ["WordCounts"],
    }
    __getattr__, __dir__ = lazily(globals(), _LAZY)
