"""Readers for normalizers, pre-tokenizers and decoders."""

from collections.abc import Iterator, Mapping
from typing import Literal

from toksmith import spec
from toksmith.formats._byte_level import GPT2_SPLIT
from toksmith.formats._tokenizer_json.node import Character, Count, Node, Readers, damaged
from toksmith.spec import Behavior, Decoder, Normalizer, Pattern, Splitter

_BEHAVIORS: Mapping[str, Behavior] = {
    "Isolated": "isolated",
    "Removed": "removed",
    "MergedWithPrevious": "merged_with_previous",
    "MergedWithNext": "merged_with_next",
    "Contiguous": "contiguous",
}
PREPEND_SCHEMES: Mapping[str, Literal["always", "first", "never"]] = {
    "always": "always",
    "first": "first",
    "never": "never",
}
_DIALECTS: Mapping[str, Literal["oniguruma", "tiktoken"]] = {
    "oniguruma": "oniguruma",
    "fancy_regex": "tiktoken",
}


def _pattern(step: Node) -> Pattern:
    node = step.child("pattern")
    if node.holds("Regex", b"{"):  # since version 2.0
        regex = node.child("Regex")
        return Pattern(regex.get("pattern", str), regex.choice("syntax", _DIALECTS))
    if node.is_null("String"):
        return Pattern(node.get("Regex", str), "oniguruma")
    return Pattern(node.get("String", str), "literal")


def _replace(node: Node) -> Iterator[spec.Replace]:
    yield spec.Replace(_pattern(node), node.get("content", str))


def _metaspace(node: Node) -> Iterator[spec.Metaspace]:
    adds_prefix = node.get("add_prefix_space", bool, True)  # older files have only this
    prepend = node.choice("prepend_scheme", PREPEND_SCHEMES, "always" if adds_prefix else "never")
    if not adds_prefix and prepend != "never":
        raise damaged(f"a Metaspace has add_prefix_space false, but prepend_scheme {prepend!r}")
    yield spec.Metaspace(node.get("replacement", Character), prepend, node.get("split", bool, True))


def _bert_normalizer(node: Node) -> Iterator[Normalizer]:
    lowercase = node.get("lowercase", bool)
    yield spec.BertNormalizer(
        clean=node.get("clean_text", bool),
        space_chinese=node.get("handle_chinese_chars", bool),
        strip_accents=node.get("strip_accents", bool, lowercase),
        lowercase=lowercase,
    )


NORMALIZERS: Readers[Normalizer] = {
    "Bert": _bert_normalizer,
    "BertNormalizer": _bert_normalizer,
    "ByteLevel": lambda node: [spec.ByteLevel()],
    "Lowercase": lambda node: [spec.Lowercase()],
    "NFC": lambda node: [spec.NFC()],
    "NFD": lambda node: [spec.NFD()],
    "NFKC": lambda node: [spec.NFKC()],
    "NFKD": lambda node: [spec.NFKD()],
    "Nmt": lambda node: [spec.Nmt()],
    "Precompiled": lambda node: [spec.Precompiled(node.get("precompiled_charsmap", bytes))],
    "Prepend": lambda node: [spec.Prepend(node.get("prepend", str))],
    "Replace": _replace,
    "Sequence": lambda node: node.steps("normalizers", NORMALIZERS),
    "Strip": lambda node: [spec.Strip(node.get("strip_left", bool), node.get("strip_right", bool))],
    "StripAccents": lambda node: [spec.StripAccents()],
}


def _split(node: Node) -> Iterator[Splitter]:
    behavior = node.choice("behavior", _BEHAVIORS, "Isolated")
    yield spec.Split(_pattern(node), behavior, node.get("invert", bool, False))


def _delimiter(node: Node) -> Iterator[Splitter]:
    yield spec.Split(Pattern(node.get("delimiter", Character), "literal"), "removed")


def _byte_level(node: Node) -> Iterator[Splitter]:
    if node.get("add_prefix_space", bool):
        yield spec.PrefixSpace()
    if node.get("use_regex", bool, True):
        yield GPT2_SPLIT
    yield spec.ByteLevel()


def _fixed_length(node: Node) -> Iterator[Splitter]:
    if (length := node.get("length", Count, 5)) == 0:
        raise damaged("a FixedLength has the length 0")
    yield spec.FixedLength(length)


PRE_TOKENIZERS: Readers[Splitter] = {
    "BertPreTokenizer": lambda node: [spec.BertSplit()],
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": _delimiter,
    "Digits": lambda node: [spec.Digits(node.get("individual_digits", bool))],
    "FixedLength": _fixed_length,
    "Metaspace": _metaspace,
    "Punctuation": lambda node: [spec.Punctuation(node.choice("behavior", _BEHAVIORS, "Isolated"))],
    "Sequence": lambda node: node.steps("pretokenizers", PRE_TOKENIZERS),
    "Split": _split,
    "UnicodeScripts": lambda node: [spec.UnicodeScripts()],
    "Whitespace": lambda node: [spec.Whitespace()],
    "WhitespaceSplit": lambda node: [spec.WhitespaceSplit()],
}


def _ctc(node: Node) -> Iterator[Decoder]:
    yield spec.CTC(
        node.get("pad_token", str), node.get("word_delimiter_token", str), node.get("cleanup", bool)
    )


def _strip_pieces(node: Node) -> Iterator[Decoder]:
    yield spec.StripPieces(
        node.get("content", Character), node.get("start", Count), node.get("stop", Count)
    )


def _word_piece(node: Node) -> Iterator[Decoder]:
    yield spec.WordPieceDecoder(node.get("prefix", str), node.get("cleanup", bool))


_DECODERS: Readers[Decoder] = {
    "BPEDecoder": lambda node: [spec.SuffixDecoder(node.get("suffix", str))],
    "ByteFallback": lambda node: [spec.ByteFallback()],
    "ByteLevel": lambda node: [spec.ByteLevel()],
    "CTC": _ctc,
    "Fuse": lambda node: [spec.Fuse()],
    "Metaspace": _metaspace,
    "Replace": _replace,
    "Sequence": lambda node: node.steps("decoders", _DECODERS),
    "Strip": _strip_pieces,
    "WordPiece": _word_piece,
}


def read_decoders(file: Node) -> tuple[Decoder, ...]:
    """Read the decoders. With none, pieces are joined by spaces; with an empty list, by nothing."""
    return () if file.is_null("decoder") else file.steps("decoder", _DECODERS) or (spec.Fuse(),)
