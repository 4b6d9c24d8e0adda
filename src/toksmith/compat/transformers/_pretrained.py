"""Finds a tokenizer as `from_pretrained` does, and the settings that transformers would give it."""

import inspect
import os
from pathlib import Path
from typing import Any

from msgspec.structs import asdict
from transformers import PreTrainedTokenizerBase
from transformers.models.auto import tokenization_auto

from toksmith._core import Tokenizer, inner, uses_type_ids
from toksmith._loading import HubAccess, load, load_found, resolve
from toksmith.errors import UnsupportedError
from toksmith.formats import Settings
from toksmith.spec import Config, Roles

_HUB_OPTIONS = {
    **{key: key for key in ("cache_dir", "force_download", "local_files_only", "token")},
    "download_dir": "cache_dir",  # vLLM's name
    "use_auth_token": "token",
}
_WITHOUT_EFFECT = """
    code_revision config mistral_format name_or_path proxies resume_download tokenizer_type
    trust_remote_code use_fast _commit_hash _from_auto _from_pipeline
"""
FOR_LOADING = {*_HUB_OPTIONS, *_WITHOUT_EFFECT.split()}
"""Arguments that are not the tokenizer's, which would save them, passwords and all."""

_KEPT = {
    "chat_control_tokens": list[str],
    "clean_up_tokenization_spaces": bool,
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output": bool,
    "model_input_names": list[str],
    "padding_side": str,
    "processor_class": str,
    "response_template": Any,
    "sanitize_control_tokens": bool,
    "split_special_tokens": bool,
}
"""The keys of tokenizer_config.json that only transformers' base class uses, with their types."""

_REBUILDING = """
    do_lower_case extra_ids fix_mistral_regex keep_accents language legacy src_lang strip_accents
    task tgt_lang tokenize_chinese_chars trim_offsets
"""
"""Arguments with which a model's class builds other steps than its file has."""


def find(
    name: str | os.PathLike[str], revision: str | None, inside: str, given: dict[str, Any]
) -> Tokenizer:
    """The tokenizer in a folder or a repository, or in the subfolder or GGUF file `inside` it."""
    if Path(name).exists():
        return load(Path(name, inside))
    hub = {
        _HUB_OPTIONS[key]: value for key, value in given.items() if key in _HUB_OPTIONS and value
    }
    if given.get("token") is False:  # unlike None, it keeps a stored token from being sent
        hub["token"] = False
    if not hub:
        return load(name, revision=revision, subfolder=inside)
    refresh = bool(hub.pop("force_download", False))
    found = resolve(
        name, revision=revision, subfolder=inside, refresh=refresh, access=HubAccess(**hub)
    )
    return load_found(found)


def settings_for(tok: Tokenizer, given: dict[str, Any]) -> dict[str, Any]:
    """The base class's arguments: the Spec's, the model class's, the sidecars', then the given."""
    sidecars = (found.sidecars if (found := inner(tok).source) else None) or {}
    saved = Settings({name: path.read_bytes() for name, path in sidecars.items()}, "")
    model_class = _class_named(saved.class_name())
    _refuse_other_steps(given, saved, model_class)
    kept = {key: saved.get(key, kind, None) for key, kind in _KEPT.items()}
    named = tok.spec.config.named_tokens
    extra = [
        t.content for t in saved.other_special_tokens() if t.content not in dict(named).values()
    ]
    if "additional_special_tokens" in given:
        given["extra_special_tokens"] = given.pop("additional_special_tokens")
    return {
        **_of_spec(tok),
        **_of_class(model_class, tok),
        "extra_special_tokens": extra,
        **{key: value for key, value in kept.items() if value is not None},
        **given,
    }


def _of_spec(tok: Tokenizer) -> dict[str, Any]:
    config = tok.spec.config
    roles = {role: i for role, i in asdict(config.roles).items() if i is not None}
    templates = dict(config.chat_templates)
    type_ids = ["token_type_ids"] * uses_type_ids(tok.spec.template)
    return {
        **{f"{role}_token": tok.id_to_token(i) for role, i in roles.items()},
        **{name: text for name, text in config.named_tokens if name.endswith("_token")},
        "chat_template": templates if set(templates) - {"default"} else templates.get("default"),
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *type_ids, "attention_mask"],
        "model_max_length": config.max_length,
        "name_or_path": tok.name or "",
        "padding_side": config.padding_side,
        "split_special_tokens": False,
        "truncation_side": config.truncation_side,
    }


def config_of(tok: PreTrainedTokenizerBase) -> Config:
    """The roles, the limit and the templates that a transformers tokenizer now has."""
    templates = tok.chat_template or {}
    return Config(
        roles=Roles(**{role: getattr(tok, f"{role}_token_id") for role in Roles.__struct_fields__}),
        chat_templates=tuple(
            templates.items() if isinstance(templates, dict) else [("default", templates)]
        ),
        named_tokens=tuple(tok.special_tokens_map.items()),
        max_length=tok.model_max_length,
        padding_side=tok.padding_side,
        truncation_side=tok.truncation_side,
    )


def _class_named(name: str) -> type | None:
    """transformers' tokenizer class, by its name or its model's type."""
    name = tokenization_auto.TOKENIZER_MAPPING_NAMES.get(name) or name
    found = tokenization_auto.tokenizer_class_from_name(name) if "Tokenizer" in name else None
    return found if isinstance(found, type) and "model_input_names" in dir(found) else None


def _of_class(model_class: type | None, tok: Tokenizer) -> dict[str, Any]:
    """What a model's class holds in its code, such as that Llama pads on the left."""
    keys = ["model_input_names", *(["padding_side"] if tok.spec.config.padding is None else [])]
    return {key: getattr(model_class, key) for key in keys} if model_class else {}


def _refuse_other_steps(given: dict[str, Any], saved: Settings, model_class: type | None) -> None:
    """Refuse an argument with which the model's class would build other steps than the file's."""
    defaults: dict[str, Any] = {"fix_mistral_regex": False}
    for base in reversed(model_class.__mro__ if model_class else ()):
        parameters = inspect.signature(vars(base).get("__init__", object.__init__)).parameters
        defaults |= {key: parameter.default for key, parameter in parameters.items()}
    for key in _REBUILDING.split():
        is_taken = key in defaults or model_class is None
        if is_taken and given.get(key) not in (None, saved.get(key, Any, defaults.get(key))):
            raise UnsupportedError(
                f"{key}={given[key]!r} asks for other steps than the tokenizer's file has. Leave "
                "it out, or load the tokenizer so in transformers, save it, and use that folder."
            )
