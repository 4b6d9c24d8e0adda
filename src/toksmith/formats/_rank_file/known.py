"""The rank files that toksmith knows by their content, and what their makers' code adds to them.

The facts are those of tiktoken 0.14, llama-models 0.3 and dashscope 2.0. Each pattern is spelled
exactly as its makers spell it.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from toksmith.errors import ArgumentError, FormatError
from toksmith.formats._patterns import LLAMA3, O200K, QWEN2
from toksmith.formats._published import OPENAI_FILES
from toksmith.formats._rank_file import special_tokens as specials
from toksmith.spec import NFC, Normalizer

_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


class Encoding(NamedTuple):
    sha256: str
    file_name: str | None
    """The name that the file is published under, if no other tokenizer's file has that name."""
    pattern: str
    special_tokens: Callable[[], dict[str, int]]
    normalizers: tuple[Normalizer, ...] = ()
    bos: str | None = None
    """The special token that the model expects before every text."""


def _openai(name: str, pattern: str, special_tokens: Callable[[], dict[str, int]]) -> Encoding:
    file = OPENAI_FILES[name]
    return Encoding(file.sha256, file.name, pattern, special_tokens)


# Of the encodings that share a file, the first is the one that the file alone stands for.
ENCODINGS = {
    "r50k_base": _openai("r50k_base", _R50K, specials.r50k),
    "p50k_base": _openai("p50k_base", _R50K, specials.r50k),
    "p50k_edit": _openai("p50k_edit", _R50K, specials.p50k_edit),
    "cl100k_base": _openai("cl100k_base", _CL100K, specials.cl100k),
    "o200k_base": _openai("o200k_base", O200K, specials.o200k),
    "o200k_harmony": _openai("o200k_harmony", O200K, specials.o200k_harmony),
    "llama3": Encoding(
        sha256="82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        file_name=None,
        pattern=LLAMA3,
        special_tokens=specials.llama3,
        bos="<|begin_of_text|>",
    ),
    "llama4": Encoding(
        sha256="d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed",
        file_name=None,
        pattern=O200K,
        special_tokens=specials.llama4,
        bos="<|begin_of_text|>",
    ),
    "qwen": Encoding(
        sha256="b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186",
        file_name="qwen.tiktoken",
        pattern=QWEN2,
        special_tokens=specials.qwen,
        normalizers=(NFC(),),
    ),
}


def identify(lines: Iterable[bytes], file_name: str, expected: str | None) -> Encoding | None:
    """The known encoding that has these lines, whatever their line ends, or None.

    A file cut at a line end is still a valid rank file, with other ids. Only its name, or the
    encoding that the caller expects, can give that away.
    """
    if expected is not None and expected not in ENCODINGS:
        raise ArgumentError(f"the encoding {expected!r} is not one of {', '.join(ENCODINGS)}.")
    as_published = b"\n".join(filter(None, map(bytes.strip, lines))) + b"\n"
    sha256 = hashlib.sha256(as_published).hexdigest()

    for name, encoding in ENCODINGS.items():
        if encoding.sha256 != sha256 and (name == expected or file_name == encoding.file_name):
            raise FormatError(
                f"this is not the rank file of {name}: it is cut off or changed, and would give "
                "other ids. Delete it and get a new copy. If the change is your own, rename the "
                "file and pass pattern= (--pattern) and special_tokens= (--special-token)."
            )
    if expected is not None:
        return ENCODINGS[expected]
    return next((encoding for encoding in ENCODINGS.values() if encoding.sha256 == sha256), None)


_FULL_SIZES = {
    (2000, "89f00954256df8a6"): 50_256,  # r50k_base, with which p50k_base starts
    (2000, "4c7d5b703e2e1fde"): 100_256,  # cl100k_base, with which Llama 3's starts
    (100_256, "e89868ab84253d76"): 128_000,  # Llama 3's
    (2000, "cade22c8077856ca"): 199_998,  # o200k_base
    (2000, "a7316bfabe57471e"): 200_000,  # Llama 4's
    (2000, "65ffc4262b1360be"): 151_329,  # GLM-4's, which starts as Qwen's does
    (100_256, "6f8636ea85fc9d20"): 151_643,  # Qwen's
}
"""The number of ranks in each published file, by the hash of its 100 lines from a given one on."""


def check_whole(lines: Sequence[bytes]) -> None:
    """Refuse the start of a published file, for which a split pattern would be the wrong fix."""
    lines = list(filter(None, map(bytes.strip, lines)))
    for (start, digest), full in _FULL_SIZES.items():
        sample = hashlib.sha256(b"".join(lines[start : start + 100])).hexdigest()
        if len(lines) < full and sample.startswith(digest):
            raise FormatError(
                f"this rank file is cut off: it has {len(lines):,} ranks, but the published file "
                f"that starts so has at least {full:,}. Get a new copy. If it is meant to be so "
                "short, pass pattern= (--pattern) and special_tokens= (--special-token)."
            )
