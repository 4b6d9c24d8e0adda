"""Readers for normalizers, pre-tokenizers and decoders."""

from collections.abc import Iterator

from toksmith.formats._tokenizer_json._node import Node, Readers, damaged
from toksmith.spec import (
    NFC,
    ByteLevel,
    Decoder,
    Digits,
    Normalizer,
    Pattern,
    PrefixSpace,
    Split,
    Splitter,
)

# GPT-2's own pattern, which is built into the ByteLevel pre-tokenizer.
_GPT2 = Pattern(
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+", "oniguruma"
)


def _pattern(node: Node) -> Pattern:
    if node.is_null("String"):
        return Pattern(node.get("Regex", str), "oniguruma")
    return Pattern(node.get("String", str), "literal")


def _split(node: Node) -> Iterator[Splitter]:
    pattern, invert = _pattern(node.child("pattern")), node.get("invert", bool)
    match node.get("behavior", str):
        case "Isolated":
            yield Split(pattern, "isolated", invert)
        case "Removed":
            yield Split(pattern, "removed", invert)
        case "MergedWithPrevious":
            yield Split(pattern, "merged_with_previous", invert)
        case "MergedWithNext":
            yield Split(pattern, "merged_with_next", invert)
        case "Contiguous":
            yield Split(pattern, "contiguous", invert)
        case other:
            raise damaged(f"a Split has the unknown behavior {other!r}")


def _byte_level(node: Node) -> Iterator[Splitter]:
    if node.get("add_prefix_space", bool):
        yield PrefixSpace()
    if node.get("use_regex", bool, True):
        yield Split(_GPT2)
    yield ByteLevel()


NORMALIZERS: Readers[Normalizer] = {
    "NFC": lambda node: [NFC()],
    "Sequence": lambda node: node.steps("normalizers", NORMALIZERS),
}

PRE_TOKENIZERS: Readers[Splitter] = {
    "ByteLevel": _byte_level,
    "Digits": lambda node: [Digits(node.get("individual_digits", bool))],
    "Sequence": lambda node: node.steps("pretokenizers", PRE_TOKENIZERS),
    "Split": _split,
}

DECODERS: Readers[Decoder] = {
    "ByteLevel": lambda node: [ByteLevel()],
    "Sequence": lambda node: node.steps("decoders", DECODERS),
}
