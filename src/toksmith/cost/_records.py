"""Finding the reports of usage in a log, with the model, the time and the terms of each."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from toksmith.errors import ArgumentError

Fields = Mapping[str, Any]
Kind = Literal["whole", "chunk", "last_chunk", "message_start", "message_delta", "message_stop"]

_METRICS = "amazon-bedrock-invocationMetrics"
_USAGES = ("usage", "usageMetadata", "usage_metadata", "usage_info", "tokenUsage", _METRICS)
_INPUTS = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "billed_units")
_MODELS = ("modelId", "model", "modelVersion", "model_version", "model_id", "model_name")
_IDS = ("id", "responseId", "response_id")
_TIMES = ("created", "created_at", "createTime", "create_time", "timestamp", "time", "date")
_ANTHROPICS_EVENTS = ("message_start", "message_delta", "message_stop")
_BATCH_RESULTS = {"custom_id", "processed_time", "modelOutput"}  # the last two: Vertex, Bedrock
_STANDARD = {
    *("standard", "standard_only", "default", "auto", "on_demand", "unspecified"),
    *("global", "not_available"),
}
_PAID_TOOLS = re.compile(r"(web_search|file_search|code_interpreter|image_generation)_call")
_COUNT = re.compile(
    r"(input|output|prompt|completion|total)\w*tokens?(_?count)?|eval_count", re.IGNORECASE
)
_CLUE = re.compile(r"(\bid|_id|Id|ID|\bstream|\brequest|\binput_tokens)$")
_CONTENT = {  # what users, models and errors say, which may spell anything
    *("args", "content_block", "input", "item", "logprobs", "messages", "parsed", "parsed_output"),
    *("parsed_arguments", "request", "toolUse", "error"),
}
_DEEPEST = 8


class Record(NamedTuple):
    """What a response, or one event of a stream, says about its request."""

    kind: Kind
    usage: Fields | None
    """The counts as the API wrote them. An event with none still shows a stream, or its end."""
    model: str | None
    id: str | None
    when: datetime | None
    created: datetime | None
    """The time in the response itself, which is the same wherever it is logged."""
    terms: dict[str, str]
    """What else decides the price, as genai-prices' `price_context`."""
    clues: frozenset[tuple[str, object]]
    """What an event of Anthropic's may share with the others of its stream."""
    has_stop_reason: bool
    used_paid_tools: bool


def without_framing(line: str) -> str:
    """Take the JSON, if any, from a line of server-sent events. Other lines stay as they are."""
    return re.sub(r"^\ufeff?(data: *\[DONE\].*|data:|(event|id|retry)?:.*)", "", line)


def records_in(entry: object) -> list[Record]:
    """Find what one entry of a log reports. An error, or a part of a reply's text, has nothing."""
    if isinstance(entry, bytes | str):
        text = entry.decode() if isinstance(entry, bytes) else entry
        lines = "\n".join(map(without_framing, text.split("\n")))
        return [record for value in _json_values(lines) for record in records_in(value)]
    if not isinstance(entry := _plain(entry), Mapping | list):
        raise ArgumentError(f"a record must be an object, not {type(entry).__name__}")
    # The plainest report wins, since logs and gateways repeat its counts in forms of their own.
    for is_report in _has_usage, _has_bare_counts, _marks_a_stream, _has_other_counts:
        if paths := _paths(entry, is_report, ()):
            return [_record(path) for path in paths]
    return []


def _json_values(text: str) -> Iterator[object]:
    while text := text.lstrip():
        try:
            value, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            raise ArgumentError(f"{text[:20]!r} is neither JSON nor a server-sent event") from None
        yield value
        text = text[end:]


def _plain(value: Any) -> Any:
    return value.model_dump() if callable(getattr(value, "model_dump", None)) else value


def _paths(
    value: object, is_report: Callable[[Fields], bool], around: tuple[Fields, ...]
) -> list[tuple[Fields, ...]]:
    """Find each report in `value`, followed by the objects that wrap it."""
    if isinstance(value, list):
        items = (_plain(item) for item in value)
        return [p for x in items if isinstance(x, Mapping) for p in _paths(x, is_report, around)]
    if (
        not isinstance(value, Mapping)
        or len(around) > _DEEPEST
        or value.get("type") == "input_json"
    ):
        return []
    if is_report(value):
        return [(value, *around)]
    found: list[tuple[Fields, ...]] = []
    for key, inner in value.items():
        if key in ("bytes", "body", "data", "response") and isinstance(inner, str | bytes):
            with suppress(ValueError, RecursionError):
                inner = json.loads(inner)
        if key not in _CONTENT:
            paths = _paths(_plain(inner), is_report, (value, *around))
            found += [path for path in paths if not found or _is_another(path[0], found[0][0])]
    return found


def _is_another(report: Fields, first: Fields) -> bool:
    """Whether a second report in an object is a response too, and no summary of the first."""
    is_alike = report.keys() == first.keys() and report != first
    if _first([report], _MODELS):
        return is_alike or bool(_first([report], _IDS) and _first([first], _IDS))
    if is_alike:  # such as a turn's counts and the session's so far
        raise ArgumentError("it has several sets of counts; log only the request's own")
    return False


def _usage(fields: Fields) -> Fields | None:
    for key in _USAGES:
        if not isinstance(usage := _plain(fields.get(key)), Mapping):
            continue
        if key == "usage_metadata":  # as Google's Python client spells it
            usage = _in_camel_case(usage) if "prompt_token_count" in usage else {}
        elif key == _METRICS and fields.get("type") == "message_stop":
            continue  # Claude's own events have said more
        elif key == _METRICS or "inputTokens" in usage:  # Bedrock has two spellings
            usage = {name.replace("TokenCount", "Tokens"): n for name, n in usage.items()}
        usage = {name: n for name, n in usage.items() if n is not None}
        if re.search("token|seconds|pages|units", " ".join(map(str, usage)), re.IGNORECASE):
            return usage
    return None


def _in_camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_in_camel_case(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    return {
        re.sub("_(.)", lambda m: m[1].upper(), str(k)): _in_camel_case(v) for k, v in value.items()
    }


def _has_usage(fields: Fields) -> bool:
    return _usage(fields) is not None


def _has_bare_counts(fields: Fields) -> bool:
    return any(fields.get(key) is not None for key in _INPUTS)


def _marks_a_stream(fields: Fields) -> bool:
    if "generation" in fields:  # Llama on Bedrock, whose last event has the totals
        return not fields.get("stop_reason")
    is_chunk = fields.get("object") == "chat.completion.chunk"
    return is_chunk or fields.get("type") in ("response.created", "message_stop")


def _has_other_counts(fields: Fields) -> bool:
    return any(type(n) is int and n > 0 and _COUNT.fullmatch(str(k)) for k, n in fields.items())


def _record(path: tuple[Fields, ...]) -> Record:
    report = path[0]
    if report.get("type") == "result" and "total_cost_usd" in report:  # the Claude Agent SDK's
        raise ArgumentError("it is the sum of a whole session; leave out each record of this type")
    usage = _usage(report)
    if usage is None and (_has_bare_counts(report) or not _marks_a_stream(report)):
        usage = report
    if report.get("type") == "response.created" and isinstance(report.get("response"), Mapping):
        path = (report["response"], *path)
    response = next((x for x in path if _first([x], _MODELS)), path[0])
    # An id further out than a response's own is the log's, and may be a user's or a session's.
    id = _first([response if "choices" in response else path[0]], _IDS)
    event = next((x for x in path if x.get("type") in _ANTHROPICS_EVENTS), None)
    layers = (usage or {}, *path)
    model = _first(layers, _MODELS)
    return Record(
        kind=event["type"] if event else _kind(response),
        usage=usage,
        model=None if model is None else str(model),
        id=str(id) if id else None,
        when=_time(_first(layers, _TIMES)),
        created=_time(_first([response], _TIMES if usage is report else _TIMES[:4])),
        terms=price_terms(*layers, is_batched=not _BATCH_RESULTS.isdisjoint(path[-1])),
        clues=_clues(path, usage or {}) if event else frozenset(),
        has_stop_reason=bool(_first(_objects([report.get("delta")]), ["stop_reason"])),
        used_paid_tools=any(
            _PAID_TOOLS.fullmatch(str(item.get("type"))) or _first([item], ["groundingMetadata"])
            for item in _objects(response.get("output") or response.get("candidates"))
        ),
    )


def _first(layers: Sequence[Fields], keys: Sequence[str]) -> Any:
    return next((x[key] for key in keys for x in layers if x.get(key) is not None), None)


def _objects(value: object) -> list[Fields]:
    return [x for x in value if isinstance(x, Mapping)] if isinstance(value, list) else []


def _kind(response: Fields) -> Kind:
    """Whether a response is whole or a chunk of a stream.

    Gemini's chunks and snapshots of Claude's message look whole, but have no reason to stop.
    """
    if response.get("id") and response.get("stop_reason", "") is None:
        return "chunk"
    choices = _objects(response.get("choices") or response.get("candidates"))
    is_unfinished = choices and not _first(choices, ["finish_reason", "finishReason"])
    is_geminis = response.keys() & {"usageMetadata", "usage_metadata"}
    if not is_geminis and response.get("object") != "chat.completion.chunk":
        # Completions' chunks, and some servers' for chats, don't say that they are chunks.
        is_open = is_unfinished and choices[0].keys() & {"finish_reason", "delta"}
        return "chunk" if is_open and response.get("id") else "whole"
    return "chunk" if is_unfinished else "last_chunk"


def _clues(path: Sequence[Fields], usage: Fields) -> frozenset[tuple[str, object]]:
    """Collect what tells streams apart: the input's size, and the ids logged beside the event."""
    return frozenset(
        (key, value)
        for fields in (usage, *path)
        for key, value in fields.items()
        if isinstance(value, str | int) and _CLUE.search(str(key))
    )


def price_terms(*layers: Fields, is_batched: bool) -> dict[str, str]:
    """Collect the terms that a request or a response states, other than the standard ones."""
    tier = _first(layers, ["service_tier", "serviceTier", "trafficType"])
    stated = {
        "service_tier": tier.get("type") if isinstance(tier, Mapping) else tier,
        "speed": layers[0].get("speed"),
        "inference_geo": layers[0].get("inference_geo"),
    }
    names = {
        k: v.lower().removeprefix("on_demand_") for k, v in stated.items() if isinstance(v, str)
    }
    terms = {key: name for key, name in names.items() if name and name not in _STANDARD}
    if is_batched or terms.get("service_tier") == "batch":
        terms.pop("service_tier", None)
        terms["processing"] = "batch"
    return terms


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
