"""The stages of the normalizers that need Unicode's tables or SentencePiece's."""

from toksmith import _kernel, spec
from toksmith._engine import character_tables
from toksmith._engine.charsmap import Charsmap
from toksmith._engine.image import Tables
from toksmith.errors import UnsupportedError
from toksmith.spec import MARKER


def stages(step: spec.Normalizer) -> list[Tables]:
    match step:
        case spec.NFC() | spec.NFD() | spec.NFKC() | spec.NFKD():
            composed = isinstance(step, spec.NFC | spec.NFKC)
            compatible = isinstance(step, spec.NFKC | spec.NFKD)
            tables = character_tables.normal_form(composed=composed, compatible=compatible)
            return [{"kind": b"normal_form", **tables}]
        case spec.Lowercase():
            return _mapping(["lowercase"])
        case spec.StripAccents():
            return _mapping(["strip accents"])
        case spec.Nmt():
            return _mapping(["nmt"])
        case spec.BertNormalizer():
            return _bert(step)
        case spec.Precompiled():
            return [_precompiled(step)]
        case spec.SentencePieceNormalizer():
            return [_sentencepiece(step)]
    raise UnsupportedError(f"{type(step).__name__} is not supported.")


def _mapping(names: list[str]) -> list[Tables]:
    return [{"kind": b"character_map", **character_tables.character_map(*names)}] if names else []


def _bert(step: spec.BertNormalizer) -> list[Tables]:
    first = ["bert clean"] * step.clean + ["bert chinese"] * step.space_chinese
    last = ["lowercase"] * step.lowercase
    if not step.strip_accents:
        return _mapping(first + last)
    return [*_mapping(first), *stages(spec.NFD()), *_mapping(["bert accents", *last])]


def _precompiled(step: spec.Precompiled) -> Tables:
    charsmap = Charsmap(step.charsmap)
    blanks = charsmap.blanks()
    return {
        "kind": b"precompiled",
        **charsmap.tables(unflagged=blanks),
        **character_tables.grapheme_tables(),
        "blanks": bytes.maketrans(blanks, b" " * len(blanks))[:0x80],
    }


def _sentencepiece(step: spec.SentencePieceNormalizer) -> Tables:
    kept = [piece.encode() for piece in step.kept if piece]
    return {
        "kind": b"sentencepiece",
        **Charsmap(step.charsmap).tables(other_keys=["\ufffd".encode(), *kept]),
        "kept": _kernel.trie(kept),
        "marker": MARKER.encode() * step.escape_whitespaces,
        "adds_prefix": step.add_dummy_prefix and not step.whitespace_as_suffix,
        "adds_suffix": step.add_dummy_prefix and step.whitespace_as_suffix,
        "trims": step.remove_extra_whitespaces,
    }
