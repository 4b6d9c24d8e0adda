"""The file as a whole, for a Spec whose steps are all tokenizers'."""

from collections.abc import Mapping, Sequence

from toksmith.formats._tokenizer_json.writer import json
from toksmith.formats._tokenizer_json.writer.json import Json
from toksmith.spec import AddedToken, Config, Slot, Spec, Template, names


def document(spec: Spec) -> Json:
    spellings = names(spec)
    return {
        "version": "1.0",
        "truncation": _truncation(spec.config),
        "padding": _padding(spec.config, spellings),
        "added_tokens": [{"id": token.id, **added_token(token)} for token in spec.added_tokens],
        "normalizer": json.normalizer(spec.normalizers),
        "pre_tokenizer": json.pre_tokenizer(spec.splitters),
        "post_processor": _post_processor(spec, spellings),
        "decoder": json.decoder(spec.decoders),
        "model": json.model(spec),
    }


def added_token(token: AddedToken) -> Json:
    flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"content": token.text, **{flag: getattr(token, flag) for flag in flags}}


def _truncation(config: Config) -> Json | None:
    if config.truncation is None:
        return None
    return {
        "direction": config.truncation_side.title(),
        "max_length": config.truncation.max_length,
        "strategy": json.camel_case(config.truncation.strategy),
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
        parts.append(json.byte_level(spec.trim_offsets.keep_prefix_space, trim_offsets=True))
    if spec.template != Template():
        parts.append(_template(spec.template, spellings))
    return json.sequence("processors", parts)


def _template(template: Template, spellings: Mapping[int, str]) -> Json:
    contents = (slot.content for slot in (*template.single, *template.pair))
    labels: dict[int, str] = {}
    for i in sorted({content for content in contents if isinstance(content, int)}):
        is_distinct = i in spellings and spellings[i] not in labels.values()
        labels[i] = spellings[i] if is_distinct else f"<id {i}>"

    def items(slots: Sequence[Slot]) -> list[Json]:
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
