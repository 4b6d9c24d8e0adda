"""tokenizer_config.json, which tells transformers what tokenizer.json can't."""

from msgspec.structs import asdict

from toksmith.formats._write._report import Report
from toksmith.formats._write._tokenizer_json._file import added_token
from toksmith.formats._write._tokenizer_json._json import Json
from toksmith.spec import Spec
from toksmith.spec._facts import names


def document(spec: Spec, report: Report) -> Json:
    config = spec.config
    fields: Json = {
        # A model's own class would build its own pipeline, and ignore the file's.
        "tokenizer_class": "PreTrainedTokenizerFast",
        **_roles(spec, report),
        "padding_side": config.padding_side,
        "truncation_side": config.truncation_side,
        "model_input_names": _input_names(spec),
        "clean_up_tokenization_spaces": False,
        # With this key, transformers ignores the older files that a folder may still hold.
        "added_tokens_decoder": {str(token.id): added_token(token) for token in spec.added_tokens},
    }
    if config.max_length is not None:
        fields["model_max_length"] = config.max_length
    added = {token.text for token in spec.added_tokens}  # transformers would add any other
    if named_tokens := {name: text for name, text in config.named_tokens if text in added}:
        fields["extra_special_tokens"] = named_tokens
    match config.chat_templates:
        case [("default", source)]:
            fields["chat_template"] = source
        case [_, *_] as named:
            fields["chat_template"] = [{"name": name, "template": text} for name, text in named]
    return fields


def _roles(spec: Spec, report: Report) -> dict[str, str]:
    """transformers makes a special token of each piece that has a role."""
    spellings = names(spec)
    added = {token.id for token in spec.added_tokens}
    roles = {}
    for role, i in asdict(spec.config.roles).items():
        if i is None:
            continue
        if i in added:
            roles[f"{role}_token"] = spellings[i]
            continue
        reason = f"since transformers would cut {spellings.get(i, i)!r} out of every text"
        if role == "unk" and i == getattr(spec.model, "unknown", None):
            report.notes.append(f"Only the model names its unknown piece, {reason}.")
        else:
            report.losses.append(f"the role {role} is left out, {reason}")
    return roles


def _input_names(spec: Spec) -> list[str]:
    """Models like BERT take type ids. Others, whose templates may have them too, refuse them."""
    template, roles = spec.template, spec.config.roles
    separated = any(slot.content == roles.sep for slot in template.pair)
    typed = separated and any(slot.type_id for slot in template.pair)
    return ["input_ids", *["token_type_ids"] * typed, "attention_mask"]
