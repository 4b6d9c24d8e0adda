"""Having genai-prices read a report of usage, whichever API wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from toksmith.cost._model import snapshot
from toksmith.errors import ArgumentError

if TYPE_CHECKING:
    from genai_prices.types import ExtractPath, Provider, UsageExtractor

Field = tuple[str, ...]

_COMMON_APIS = ("openai", "anthropic", "google", "aws")  # any model may be served in their forms
_OUTPUTS = {"completion_tokens": 0, "output_tokens": 0, "outputTokens": 0}
_TOTALS = ("total_tokens", "totalTokens", "totalTokenCount")
_CACHED = re.compile(r"cached|cache.?(read|hit)", re.IGNORECASE)


class _Reader(NamedTuple):
    """One of genai-prices' extractors, with the fields that it reads in reports of some shape."""

    provider: Provider
    extractor: UsageExtractor
    fields: frozenset[Field]
    has_input: bool

    def read(self, usage: Mapping[str, Any]) -> dict[str, float]:
        """Extract the counts, after putting the report where the extractor looks for one."""
        mappings = self.extractor.mappings
        response: Any = {**_OUTPUTS, "input_tokens": 0, **usage}  # embeddings have no output
        for key in reversed(_field(self.extractor.root)):
            response = {key: response}
        _, found = self.provider.extract_usage(response, api_flavor=self.extractor.api_flavor)
        keys = {m.dest for m in mappings} - (set() if self.has_input else {"input_tokens"})
        # A report lists each medium that was cached. Left unsaid, the table can't price the rest.
        return {key: n for key in keys if (n := vars(found).get(key, 0)) or "_read_" in key}


def read_counts(
    usage: Mapping[str, Any], model: str, seller: str | None
) -> tuple[dict[str, float], list[str]]:
    """Read the counts under genai-prices' keys, with a caveat for each thing they leave out."""
    if isinstance(usage.get("billed_units"), Mapping):  # Cohere's
        usage = usage["billed_units"]
    if usage.get("prompt_tokens") is not None:  # a gateway may repeat the totals under other names
        usage = {k: n for k, n in usage.items() if k not in ("input_tokens", "output_tokens")}
    values = dict(_values(usage, ()))
    total = next((n for key in _TOTALS if isinstance(n := usage.get(key), int)), 0)
    # xAI reports reasoning beside the completion. A gateway may have added it in.
    parts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
    if seller == "x-ai" and "/" in model and total == sum(n for n in parts if isinstance(n, int)):
        seller = "openai"

    readers = _readers(seller or _maker(model), frozenset(values))
    read = {field for reader in readers for field in reader.fields}
    for field in read:
        _check(field, values[field])
    if not any(reader.has_input for reader in readers):
        raise ArgumentError(
            "it counts the output, but has no prompt_tokens or input_tokens"
            if _OUTPUTS.keys() & usage.keys()
            else f"genai-prices can't read usage with the keys {', '.join(map(str, usage))}; "
            "log the API's own response, or its counts as input_tokens and output_tokens"
        )
    counts: dict[str, float] = {}
    for reader in readers:
        for key, n in reader.read({k: v for k, v in usage.items() if v is not None}).items():
            counts[key] = max(n, counts.get(key, 0))
    inputs, cached = counts.get("input_tokens", 0), counts.get("cache_read_tokens", 0)
    if cached + counts.get("cache_write_tokens", 0) > inputs:
        raise ArgumentError("more tokens are cached than the input has")

    caveats = []
    if total > inputs + counts.get("output_tokens", 0):
        caveats.append("tokens that are in a reported total, but not input or output, are left out")
    unread = [".".join(field) for field, n in values.items() if n and field not in read]
    if not cached and (names := list(filter(_CACHED.search, unread))):
        caveats.append(f"genai-prices doesn't read {names[0]}, so the cache's rate isn't used")
    if isinstance(steps := usage.get("iterations"), list) and any(
        isinstance(step, Mapping) and step.get("type") != "message" for step in steps
    ):
        caveats.append("the tokens that only usage.iterations reports are left out")
    return counts, caveats


def _values(usage: Mapping[str, Any], above: Field) -> Iterator[tuple[Field, object]]:
    for key, value in usage.items():
        if isinstance(value, Mapping) and len(above) < 2:
            yield from _values(value, (*above, str(key)))
        elif value is not None:
            yield (*above, str(key)), value


def _check(field: Field, value: Any) -> None:
    """Refuse a count that isn't one, which genai-prices would pass over if it is optional."""
    name = ".".join(field)
    if isinstance(value, list) and name.endswith("Details"):
        kinds = [x.get("modality", x.get("ttl")) if isinstance(x, Mapping) else 0 for x in value]
        if all(isinstance(kind, str | None) for kind in kinds):
            return
    is_number = type(value) in (int, float) and 0 <= value < 2**53
    if not is_number or (value % 1 and "seconds" not in name):
        raise ArgumentError(f"{name} is {value!r}, which is not a count of tokens")


def _maker(model: str) -> str | None:
    with suppress(LookupError):
        return snapshot().find_provider(model.lower(), None, None).id
    return None


@lru_cache(maxsize=256)
def _readers(seller: str | None, shape: frozenset[Field]) -> list[_Reader]:
    """Choose the extractors for a report with these fields, the seller's first.

    Each reads a field that none before it does, as where a gateway mixes two APIs' names.
    """
    table, providers = snapshot(), []
    for name in filter(None, (seller, *_COMMON_APIS)):
        with suppress(LookupError):
            providers.append(table.find_provider(None, name, None))
    readers, unread = [], set(shape)
    for provider in providers:
        for extractor in provider.extractors or []:
            fields = [_field(mapping.path) for mapping in extractor.mappings]
            needed = {_field(m.path) for m in extractor.mappings if m.required}
            needed -= {(key,) for key in (*_OUTPUTS, "input_tokens")}
            if needed <= shape and not unread.isdisjoint(fields):
                has_input = fields[0] in shape  # every extractor starts with the input
                readers.append(_Reader(provider, extractor, shape.intersection(fields), has_input))
                unread.difference_update(fields)
    return readers


def _field(path: ExtractPath) -> Field:
    """Cut an extractor's path at the first list in it."""
    steps = [path] if isinstance(path, str) else path
    return tuple(map(str, takewhile(lambda step: isinstance(step, str), steps)))
