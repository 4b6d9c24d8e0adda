"""Reading the usage in a response of OpenAI's or Anthropic's API."""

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
        cache_read_input_tokens""",
    "cache_write_tokens": """
        prompt_tokens_details.cache_write_tokens input_tokens_details.cache_write_tokens
        cache_creation_input_tokens""",
    "cache_write_1h_tokens": "cache_creation.ephemeral_1h_input_tokens",
    "input_audio_tokens": "prompt_tokens_details.audio_tokens",
    "output_tokens": "completion_tokens output_tokens",
    "output_audio_tokens": "completion_tokens_details.audio_tokens",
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


def read_record(response: Any) -> Record | None:
    """None if the response has no usage, as for an error."""
    if callable(getattr(response, "model_dump", None)):
        response = response.model_dump()
    if not isinstance(response, Mapping):
        raise ArgumentError(f"a record must be an object, not {type(response).__name__}")
    layers = list(_layers(response, depth=3))
    inputs = ("prompt_tokens", "input_tokens")
    reported = next((x for x in layers for key in inputs if x.get(key) is not None), None)
    if reported is None:
        return None

    def first(*keys: str) -> Any:
        return next((x[key] for x in layers for key in keys if x.get(key) is not None), None)

    usage = {key: _sum(reported, fields.split()) for key, fields in _FIELDS.items()}
    if usage["cache_read_tokens"] + usage["cache_write_tokens"] > usage["input_tokens"]:
        raise ArgumentError("more tokens are cached than the input has")
    model, tier = first("model"), first("service_tier")
    terms = {"service_tier": str(tier)} if tier not in (None, "standard", "auto", "batch") else {}
    if tier == "batch" or "custom_id" in response:
        terms = {"processing": "batch"}
    usage = {key: count for key, count in usage.items() if count or key == "input_tokens"}
    return Record(None if model is None else str(model), _time(first(*_TIMES)), usage, terms)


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
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        when = None if value is None else datetime.fromisoformat(str(value))
        return when and when.replace(tzinfo=when.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ArgumentError(
            f"the time {value!r} is neither seconds since 1970 nor like 2025-01-31T12:00:00Z"
        ) from None
