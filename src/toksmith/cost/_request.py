"""What a request's fields, other than its conversation, do to its bill."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from toksmith._arguments import at_least
from toksmith.chat import Dialogue
from toksmith.cost._records import price_terms

# A field that is in none of these makes the bill an estimate, since APIs keep gaining fields.
_READ_AS_THE_CHAT = """
    messages input system system_prompt instructions tools functions documents chat_template_kwargs
    completion output response image images audios video videos"""
_PRICED = "n service_tier speed inference_geo"
_FREE = """
    model temperature top_p top_k min_p seed stop stop_sequences frequency_penalty presence_penalty
    repetition_penalty logit_bias logprobs top_logprobs max_tokens max_completion_tokens
    max_output_tokens stream stream_options store background include metadata user
    safety_identifier prompt_cache_key anthropic_version timeout
    id prompt_id custom_id source category"""
_KNOWN = frozenset(f"{_READ_AS_THE_CHAT} {_PRICED} {_FREE}".split())
_DEFAULTS: dict[str, list[object]] = {
    "response_format": [{"type": "text"}],
    "text": [{"format": {"type": "text"}}],
    "tool_choice": ["auto", {"type": "auto"}],
    "function_call": ["auto"],
    "parallel_tool_calls": [True],
    "modalities": [["text"]],
    "truncation": ["disabled"],
    "thinking": [{"type": "disabled"}],
}
_HOLD_SCHEMAS = ("response_format", "text", "output_config", "output_format")


class StoredRequest(NamedTuple):
    """A file's record, with the chat that has been read from it."""

    chat: Dialogue
    record: object


class Settings(NamedTuple):
    """What a request asks for, other than its conversation."""

    replies: int
    terms: dict[str, str]
    """What decides the rates, as genai-prices' `price_context`."""
    schemas: list[str]
    """The forms that the reply must have, as JSON. A hosted model finds them in its prompt."""
    uncounted: list[str]
    """The fields whose effect on the bill is unknown."""


def settings_of(request: object) -> Settings:
    """A list of messages has no settings, nor has a record in a form that no API takes."""
    if not isinstance(request, Mapping):
        return Settings(1, {}, [], [])
    bodies = (request.get(key) for key in ("body", "params"))  # of a batch's request
    body = next((b for b in bodies if isinstance(b, Mapping) and _is_request(b)), request)
    fields = {str(key).lower(): value for key, value in body.items() if not _is_blank(value)}
    if not _is_request(fields):
        return Settings(1, {}, [], [])
    uncounted = [
        key
        for key, value in fields.items()
        if key not in _KNOWN and value not in _DEFAULTS.get(key, [])
    ]
    schemas = [
        json.dumps(fields[key], ensure_ascii=False, default=str)
        for key in uncounted
        if key in _HOLD_SCHEMAS and isinstance(fields[key], Mapping)
    ]
    terms = price_terms(fields, is_batched=body is not request and "custom_id" in request)
    n = fields.get("n", 1)
    n = int(n) if isinstance(n, float) and n.is_integer() else n  # as pandas saves a sparse column
    return Settings(at_least(1, "n", n), terms, schemas, uncounted)


def _is_request(fields: Mapping[str, Any]) -> bool:
    return "messages" in fields or ("input" in fields and "instruction" not in fields)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | list | Mapping) and not value)
