"""The JSON of each step that tokenizers has."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Raw

from toksmith import spec as steps
from toksmith.formats._byte_level import GPT2_SPLIT
from toksmith.formats._tokenizer_json.scores import spell_score
from toksmith.spec import ByteLevel, Pattern, PrefixSpace, Splitter

Json: TypeAlias = dict[str, Any]
_Writers: TypeAlias = Mapping[type, Callable[[Any], Json]]


def normalizer(normalizers: Sequence[steps.Normalizer]) -> Json | None:
    return sequence("normalizers", [_step(step, _NORMALIZERS) for step in normalizers])


def pre_tokenizer(splitters: Sequence[Splitter]) -> Json | None:
    """A ByteLevel takes in the steps before it that it can do itself."""
    parts, rest = [], list(splitters)
    while rest:
        if (step := rest.pop()) != ByteLevel():
            parts.append(_step(step, _PRE_TOKENIZERS))
            continue
        use_regex = _take_last(rest, GPT2_SPLIT)
        parts.append(byte_level(_take_last(rest, PrefixSpace()), False, use_regex))
    return sequence("pretokenizers", parts[::-1])


def decoder(decoders: Sequence[steps.Decoder]) -> Json | None:
    return sequence("decoders", [_step(step, _DECODERS) for step in decoders])


def model(spec: steps.Spec) -> Json:
    fields = _step(spec.model, _MODELS)
    return {**fields, "dropout": spec.config.dropout} if "dropout" in fields else fields


def sequence(key: str, parts: list[Json]) -> Json | None:
    if len(parts) > 1:
        return {"type": "Sequence", key: parts}
    return parts[0] if parts else None


def byte_level(add_prefix_space: bool, trim_offsets: bool, use_regex: bool = True) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": trim_offsets,
        "use_regex": use_regex,
    }


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def _step(step: object, writers: _Writers) -> Json:
    """A step has its class's name unless its writer gives another, and no fields without one."""
    fields = writers[type(step)](step) if type(step) in writers else {}
    return {"type": type(step).__name__, **fields}


def _take_last(splitters: list[Splitter], step: Splitter) -> bool:
    if found := splitters[-1:] == [step]:
        splitters.pop()
    return found


def _pattern(pattern: Pattern) -> Json:
    return {"String" if pattern.dialect == "literal" else "Regex": pattern.source}


def _replace(step: steps.Replace) -> Json:
    return {"pattern": _pattern(step.pattern), "content": step.content}


def _metaspace(step: steps.Metaspace) -> Json:
    return {"replacement": step.marker, "prepend_scheme": step.prepend, "split": step.split}


def _vocab(pieces: Sequence[str | None]) -> Json:
    return {piece: i for i, piece in enumerate(pieces) if piece is not None}


def _score(score: float) -> Raw | float:
    number = spell_score(score)
    return score if number is None else Raw(number)


def _bpe(model: steps.MergeBPE) -> Json:
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": None if model.unknown is None else model.pieces[model.unknown],
        "continuing_subword_prefix": model.continuing_prefix or None,
        "end_of_word_suffix": model.end_suffix or None,
        "fuse_unk": model.fuse_unknown,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.whole_words,
        "vocab": _vocab(model.pieces),
        "merges": model.merges,
    }


_NORMALIZERS: _Writers = {
    steps.BertNormalizer: lambda step: {
        "clean_text": step.clean,
        "handle_chinese_chars": step.space_chinese,
        "strip_accents": step.strip_accents,
        "lowercase": step.lowercase,
    },
    steps.Precompiled: lambda step: {"precompiled_charsmap": b64encode(step.charsmap).decode()},
    steps.Prepend: lambda step: {"prepend": step.text},
    steps.Replace: _replace,
    steps.Strip: lambda step: {"strip_left": step.left, "strip_right": step.right},
}

_PRE_TOKENIZERS: _Writers = {
    steps.BertSplit: lambda step: {"type": "BertPreTokenizer"},
    steps.Digits: lambda step: {"individual_digits": step.individual},
    steps.FixedLength: lambda step: {"length": step.length},
    steps.Metaspace: _metaspace,
    steps.PrefixSpace: lambda step: {
        "type": "Metaspace",
        **_metaspace(steps.Metaspace(" ", "always", split=False)),
    },
    steps.Punctuation: lambda step: {"behavior": camel_case(step.behavior)},
    steps.Split: lambda step: {
        "pattern": _pattern(step.pattern),
        "behavior": camel_case(step.behavior),
        "invert": step.invert,
    },
}

_DECODERS: _Writers = {
    steps.ByteLevel: lambda step: byte_level(True, True),
    steps.CTC: lambda step: {
        "pad_token": step.pad,
        "word_delimiter_token": step.delimiter,
        "cleanup": step.cleanup,
    },
    steps.Metaspace: _metaspace,
    steps.Replace: _replace,
    steps.StripPieces: lambda step: {
        "type": "Strip",
        "content": step.character,
        "start": step.start,
        "stop": step.stop,
    },
    steps.SuffixDecoder: lambda step: {"type": "BPEDecoder", "suffix": step.suffix},
    steps.WordPieceDecoder: lambda step: {
        "type": "WordPiece",
        "prefix": step.prefix,
        "cleanup": step.cleanup,
    },
}


def _unknown(model: steps.WholeWords | steps.WordPiece) -> str | None:
    """The field is required. A name that is no piece makes an unknown word an error."""
    if model.unknown is None:
        return max(filter(None, model.pieces), key=len, default="") + "[UNK]"
    return model.pieces[model.unknown]


_MODELS: _Writers = {
    steps.MergeBPE: _bpe,
    steps.Unigram: lambda model: {
        "unk_id": model.unknown,
        "vocab": list(zip(model.pieces, map(_score, model.scores), strict=True)),
        "byte_fallback": model.byte_fallback,
    },
    steps.WholeWords: lambda model: {
        "type": "WordLevel",
        "vocab": _vocab(model.pieces),
        "unk_token": _unknown(model),
    },
    steps.WordPiece: lambda model: {
        "unk_token": _unknown(model),
        "continuing_subword_prefix": model.continuing_prefix,
        "max_input_chars_per_word": model.max_characters,
        "vocab": _vocab(model.pieces),
    },
}
