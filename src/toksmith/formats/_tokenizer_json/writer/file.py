"""The JSON of a tokenizer.json, for a Spec whose steps are all tokenizers'."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, assert_never

from msgspec import Raw

from toksmith import spec as steps
from toksmith.formats._byte_level import GPT2_SPLIT
from toksmith.formats._tokenizer_json.scores import spell_score
from toksmith.spec import ByteLevel, Config, PrefixSpace, Spec, Splitter, names, piece_ids

Json: TypeAlias = dict[str, Any]

_NOT_REWRITTEN = "tokenizers lacks this, so in_tokenizers_steps must replace it"


def document(spec: Spec) -> Json:
    spellings = names(spec)
    return {
        "version": "1.0",
        "truncation": _truncation(spec.config),
        "padding": _padding(spec.config, spellings),
        "added_tokens": [{"id": token.id, **added_token(token)} for token in spec.added_tokens],
        "normalizer": _sequence("normalizers", [*map(_normalizer, spec.normalizers)]),
        "pre_tokenizer": _pre_tokenizer(spec.splitters),
        "post_processor": _post_processor(spec, spellings),
        "decoder": _sequence("decoders", [*map(_decoder, spec.decoders)]),
        "model": _model(spec.model, spec.config.dropout),
    }


def added_token(token: steps.AddedToken) -> Json:
    flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"content": token.text, **{flag: getattr(token, flag) for flag in flags}}


def _truncation(config: Config) -> Json | None:
    if config.truncation is None:
        return None
    return {
        "direction": config.truncation_side.title(),
        "max_length": config.truncation.max_length,
        "strategy": _camel_case(config.truncation.strategy),
        "stride": config.truncation.stride,
    }


def _padding(config: Config, spellings: Mapping[int, str]) -> Json | None:
    if config.padding is None:
        return None
    length, pad = config.padding.length, config.roles.pad or 0
    return {
        "strategy": "BatchLongest" if length is None else {"Fixed": length},
        "direction": config.padding_side.title(),
        "pad_to_multiple_of": config.padding.multiple,
        "pad_id": pad,
        "pad_type_id": config.padding.type_id,
        "pad_token": spellings.get(pad, "[PAD]"),
    }


def _post_processor(spec: Spec, spellings: Mapping[int, str]) -> Json | None:
    parts = []
    if spec.trim_offsets is not None:
        parts.append(_byte_level(spec.trim_offsets.keep_prefix_space, trim_offsets=True))
    if spec.template != steps.Template():
        parts.append(_template(spec.template, spellings))
    return _sequence("processors", parts)


def _template(template: steps.Template, spellings: Mapping[int, str]) -> Json:
    contents = (slot.content for slot in (*template.single, *template.pair))
    labels: dict[int, str] = {}
    for i in sorted({content for content in contents if isinstance(content, int)}):
        is_distinct = i in spellings and spellings[i] not in labels.values()
        labels[i] = spellings[i] if is_distinct else f"<id {i}>"

    def items(slots: Sequence[steps.Slot]) -> list[Json]:
        return [
            {"Sequence": {"id": slot.content, "type_id": slot.type_id}}
            if isinstance(slot.content, str)
            else {"SpecialToken": {"id": labels[slot.content], "type_id": slot.type_id}}
            for slot in slots
        ]

    return {
        "type": "TemplateProcessing",
        "single": items(template.single),
        "pair": items(template.pair),
        "special_tokens": {
            label: {"id": label, "ids": [i], "tokens": [label]} for i, label in labels.items()
        },
    }


def _normalizer(step: steps.Normalizer) -> Json:
    match step:
        case steps.NFC() | steps.NFD() | steps.NFKC() | steps.NFKD() | steps.Nmt():
            return _named(step)
        case steps.Lowercase() | steps.StripAccents() | ByteLevel():
            return _named(step)
        case steps.BertNormalizer():
            return _named(
                step,
                clean_text=step.clean,
                handle_chinese_chars=step.space_chinese,
                strip_accents=step.strip_accents,
                lowercase=step.lowercase,
            )
        case steps.Precompiled():
            return _named(step, precompiled_charsmap=step.charsmap)  # msgspec writes base64
        case steps.Prepend():
            return _named(step, prepend=step.text)
        case steps.Replace():
            return _replace(step)
        case steps.Strip():
            return _named(step, strip_left=step.left, strip_right=step.right)
        case steps.SentencePieceNormalizer():
            raise AssertionError(_NOT_REWRITTEN)
    assert_never(step)


def _pre_tokenizer(splitters: Sequence[Splitter]) -> Json | None:
    parts, rest = [], list(splitters)
    while rest:
        parts.append(_splitter(rest.pop(), rest))
    return _sequence("pretokenizers", parts[::-1])


def _splitter(step: Splitter, before: list[Splitter]) -> Json:
    """Describe a splitter. A ByteLevel takes the steps that it can do itself out of `before`."""
    match step:
        case ByteLevel():
            use_regex = _take_last(before, GPT2_SPLIT)
            return _byte_level(_take_last(before, PrefixSpace()), False, use_regex)
        case steps.Whitespace() | steps.WhitespaceSplit() | steps.UnicodeScripts():
            return _named(step)
        case steps.BertSplit():
            return {"type": "BertPreTokenizer"}
        case steps.Digits():
            return _named(step, individual_digits=step.individual)
        case steps.FixedLength():
            return _named(step, length=step.length)
        case steps.Metaspace():
            return _metaspace(step)
        case PrefixSpace():
            return _metaspace(steps.Metaspace(" ", "always", split=False))
        case steps.Punctuation():
            return _named(step, behavior=_camel_case(step.behavior))
        case steps.Split():
            behavior = _camel_case(step.behavior)
            return _named(
                step, pattern=_pattern(step.pattern), behavior=behavior, invert=step.invert
            )
    assert_never(step)


def _decoder(step: steps.Decoder) -> Json:
    match step:
        case steps.ByteFallback() | steps.Fuse():
            return _named(step)
        case ByteLevel():
            return _byte_level(True, True)
        case steps.CTC():
            return _named(
                step, pad_token=step.pad, word_delimiter_token=step.delimiter, cleanup=step.cleanup
            )
        case steps.Metaspace():
            return _metaspace(step)
        case steps.Replace():
            return _replace(step)
        case steps.StripPieces(character, start, stop):
            return {"type": "Strip", "content": character, "start": start, "stop": stop}
        case steps.SuffixDecoder():
            return {"type": "BPEDecoder", "suffix": step.suffix}
        case steps.WordPieceDecoder():
            return {"type": "WordPiece", "prefix": step.prefix, "cleanup": step.cleanup}
        case steps.SentencePieceDecoder():
            raise AssertionError(_NOT_REWRITTEN)
    assert_never(step)


def _model(model: steps.Model, dropout: float | None) -> Json:
    match model:
        case steps.MergeBPE():
            return _bpe(model, dropout)
        case steps.Unigram():
            vocab = list(zip(model.pieces, map(_score, model.scores), strict=True))
            return _named(
                model, unk_id=model.unknown, vocab=vocab, byte_fallback=model.byte_fallback
            )
        case steps.WholeWords():
            return {"type": "WordLevel", "vocab": piece_ids(model), "unk_token": _unknown(model)}
        case steps.WordPiece():
            return _named(
                model,
                unk_token=_unknown(model),
                continuing_subword_prefix=model.continuing_prefix,
                max_input_chars_per_word=model.max_characters,
                vocab=piece_ids(model),
            )
        case (
            steps.RankBPE()
            | steps.ScoreBPE()
            | steps.LongestMatch()
            | steps.Characters()
            | steps.Relabeled()
        ):
            raise AssertionError(_NOT_REWRITTEN)
    assert_never(model)


def _sequence(key: str, parts: list[Json]) -> Json | None:
    if len(parts) > 1:
        return {"type": "Sequence", key: parts}
    return parts[0] if parts else None


def _byte_level(add_prefix_space: bool, trim_offsets: bool, use_regex: bool = True) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": trim_offsets,
        "use_regex": use_regex,
    }


def _camel_case(name: str) -> str:
    return name.title().replace("_", "")


def _named(step: object, **fields: object) -> Json:
    """Describe a step or a model whose class has the name that tokenizers gives it."""
    return {"type": type(step).__name__, **fields}


def _take_last(splitters: list[Splitter], step: Splitter) -> bool:
    if found := splitters[-1:] == [step]:
        splitters.pop()
    return found


def _pattern(pattern: steps.Pattern) -> Json:
    return {"String" if pattern.dialect == "literal" else "Regex": pattern.source}


def _replace(step: steps.Replace) -> Json:
    return _named(step, pattern=_pattern(step.pattern), content=step.content)


def _metaspace(step: steps.Metaspace) -> Json:
    return _named(step, replacement=step.marker, prepend_scheme=step.prepend, split=step.split)


def _score(score: float) -> Raw | float:
    number = spell_score(score)
    return score if number is None else Raw(number)


def _bpe(model: steps.MergeBPE, dropout: float | None) -> Json:
    return {
        "type": "BPE",
        "dropout": dropout,
        "unk_token": None if model.unknown is None else model.pieces[model.unknown],
        "continuing_subword_prefix": model.continuing_prefix or None,
        "end_of_word_suffix": model.end_suffix or None,
        "fuse_unk": model.fuse_unknown,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.whole_words,
        "vocab": piece_ids(model),
        "merges": model.merges,
    }


def _unknown(model: steps.WholeWords | steps.WordPiece) -> str | None:
    """Name the unknown piece, as the file must. A name that is no piece makes such a word fail."""
    if model.unknown is None:
        return max(filter(None, model.pieces), key=len, default="") + "[UNK]"
    return model.pieces[model.unknown]
