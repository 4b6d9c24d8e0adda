"""Stands in for `tiktoken.model`. Callers may add to its two tables."""

from toksmith._loading import OPENAI_MODELS, tuned_from
from toksmith.compat.tiktoken.core import Encoding, UnknownKeyError
from toksmith.compat.tiktoken.registry import get_encoding

MODEL_TO_ENCODING = {
    **{model: encoding for model, encoding in OPENAI_MODELS.items() if not model.endswith("*")},
    "gpt2": "gpt2",
    "gpt-2": "gpt2",
}
MODEL_PREFIX_TO_ENCODING = {
    model[:-1]: encoding for model, encoding in OPENAI_MODELS.items() if model.endswith("*")
}


def encoding_name_for_model(model_name: str) -> str:
    """Return the name of an OpenAI model's encoding. An unknown model is a KeyError."""
    if model_name in MODEL_TO_ENCODING:
        return MODEL_TO_ENCODING[model_name]
    # The base model comes first, since the prefix "ft:gpt-4" also matches "ft:gpt-4.1".
    for name in filter(None, [tuned_from(model_name), model_name]):
        families = (e for prefix, e in MODEL_PREFIX_TO_ENCODING.items() if name.startswith(prefix))
        if encoding := MODEL_TO_ENCODING.get(name) or next(families, None):
            return encoding
    # Callers recognize this error by its first words.
    raise UnknownKeyError(
        f"Could not automatically map {model_name} to an encoding. "
        'Name one yourself, as in get_encoding("o200k_base").'
    )


def encoding_for_model(model_name: str) -> Encoding:
    """Return an OpenAI model's encoding. An unknown model is a KeyError."""
    return get_encoding(encoding_name_for_model(model_name))
