"""Reading the usage in a response of OpenAI's or Anthropic's API."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from toksmith.errors import ArgumentError

# The fields that each count is the sum of. Anthropic's three kinds of input are disjoint, and
# OpenAI's details are parts of its totals.
_FIELDS = {
    "input_tokens": """
        prompt_tokens input_tokens cache_read_input_tokens cache_creation_input_tokens""",
    "cache_read_tokens": """
        prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens
        input_token_details.cached_tokens cache_read_input_tokens""",
    "cache_write_tokens": """
        prompt_tokens_details.cache_write_tokens input_tokens_details.cache_write_tokens
        cache_creation_input_tokens""",
    "cache_write_1h_tokens": "cache_creation.ephemeral_1h_input_tokens",
    "input_audio_tokens": "prompt_tokens_details.audio_tokens input_token_details.audio_tokens",
    "cache_audio_read_tokens": "input_token_details.cached_tokens_details.audio_tokens",
    "output_tokens": "completion_tokens output_tokens",
    "output_audio_tokens": """
        completion_tokens_details.audio_tokens output_token_details.audio_tokens""",
    "output_reasoning_tokens": """
        completion_tokens_details.reasoning_tokens output_tokens_details.reasoning_tokens
        output_tokens_details.thinking_tokens""",
    "web_searches": "server_tool_use.web_search_requests",
}
_WRAPPERS = ("response", "body", "result", "message")  # of batches' results, events and logs
_TIMES = ("created", "created_at", "timestamp", "time", "date")


class Record(NamedTuple):
    model: str | None
    when: datetime | None
    usage: dict[str, int]
    """By the keys of genai-prices."""
    terms: dict[str, str]
    """What else decides the price."""
    event: object = None
    """Its type, if it is part of a stream."""


def read_record(response: Any, last: Record | None) -> Record | None:
    """None if the response has no usage, as for an error. `last` is the latest that had one."""
    if callable(getattr(response, "model_dump", None)):
        response = response.model_dump()
    if not isinstance(response, Mapping):
        raise ArgumentError(f"a record must be an object, not {type(response).__name__}")
    if response.get("type") == "message_delta" and isinstance(response.get("usage"), Mapping):
        return _updated(last, response["usage"])
    layers = list(_layers(response, depth=3))
    inputs = ("prompt_tokens", "input_tokens")
    reported = next((x for x in layers for key in inputs if x.get(key) is not None), None)

    def first(*keys: str) -> Any:
        return next((x[key] for key in keys for x in layers if x.get(key) is not None), None)

    if reported is None:
        if first("completion_tokens", "output_tokens"):
            raise ArgumentError("it counts the output, but has no prompt_tokens or input_tokens")
        return None
    model, tier = first("model"), first("service_tier")
    terms = {"service_tier": str(tier)} if tier not in (None, "standard", "auto", "batch") else {}
    if tier == "batch" or "custom_id" in response:
        terms = {"processing": "batch"}
    name = None if model is None else str(model)
    return Record(name, _time(first(*_TIMES)), _counts(reported), terms, response.get("type"))


def _updated(start: Record | None, reported: Mapping[str, Any]) -> Record:
    """Anthropic's streams give the model and the input as they start, and totals so far later."""
    if start is None or start.event not in ("message_start", "message_delta"):
        raise ArgumentError("it is a message_delta with no message_start; log each stream whole")
    usage = Counter(start.usage) | Counter(_counts(reported))  # the larger of each
    return start._replace(usage={"input_tokens": 0, **usage}, event="message_delta")


def _counts(reported: Mapping[str, Any]) -> dict[str, int]:
    usage = {key: _sum(reported, fields.split()) for key, fields in _FIELDS.items()}
    if usage["cache_read_tokens"] + usage["cache_write_tokens"] > usage["input_tokens"]:
        raise ArgumentError("more tokens are cached than the input has")
    return {key: count for key, count in usage.items() if count or key == "input_tokens"}


def _layers(record: Mapping[str, Any], depth: int) -> Iterator[Mapping[str, Any]]:
    """The objects that may hold the usage, the model or the time, the innermost first."""
    for key in ("usage", *_WRAPPERS) if depth else ():
        if isinstance(inner := record.get(key), Mapping):
            yield from _layers(inner, depth - 1)
    yield record


def _sum(usage: Mapping[str, Any], fields: list[str]) -> int:
    total = 0
    for field in fields:
        value: Any = usage
        for key in field.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is None:
            continue
        if type(value) not in (int, float) or not 0 <= value < 2**53 or value % 1:
            raise ArgumentError(f"{field} is {value!r}, which is not a count of tokens")
        total += int(value)
        if field.startswith(("prompt_", "completion_")):
            break  # a gateway repeats these under the provider's own names
    return total


def _time(value: object) -> datetime | None:
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{9,13}(\.\d*)?", value):
            value = float(value)
        if isinstance(value, int | float) and not re.fullmatch(r"20\d{6}", str(value)):  # 20250131
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        when = None if value is None else datetime.fromisoformat(str(value))
        return when and when.replace(tzinfo=when.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ArgumentError(
            f"the time {value!r} is neither seconds since 1970 nor like 2025-01-31T12:00:00Z"
        ) from None
