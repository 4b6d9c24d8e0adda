"""Totals of the usage that the APIs reported."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from math import fsum
from statistics import median
from typing import NamedTuple

from toksmith.cost._model import Model
from toksmith.cost._records import Record, read_record
from toksmith.errors import ArgumentError, ArgumentTypeError

_FEWEST_FOR_OUTLIERS = 4


@dataclass(frozen=True)
class DayTotal:
    """A model's usage on a day. The input includes the cache's tokens, and the output reasoning."""

    model: str
    day: date | None
    """In UTC; None for records without a time."""
    requests: int
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost: float | None
    """In US dollars; None if the model has no price."""


@dataclass(frozen=True)
class Outlier:
    """A request that cost far more than is usual for its model; without a price, in tokens."""

    index: int
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    times_median: float


@dataclass(frozen=True)
class UsageReport:
    totals: list[DayTotal]
    """By model, then day."""
    outliers: list[Outlier]
    """The farthest first."""
    total_cost: float
    """Of the models that have a price."""
    unpriced: list[str]
    skipped: int
    """How many records had no usage, as errors and most of a stream's chunks have none."""


class _Request(NamedTuple):
    position: int
    input_tokens: int
    output_tokens: int
    cost: float | None


def total_usage(
    records: Iterable[object],
    *,
    default_model: str | None = None,
    find_model: Callable[[str], Model] = Model,
) -> UsageReport:
    """Total OpenAI's or Anthropic's responses by model and day, at the prices of their day.

    `default_model` is for records that name none, and `find_model` gives a name's prices.
    """
    if not isinstance(records, Iterable) or isinstance(records, str | bytes | dict):
        raise ArgumentTypeError(f"records must be a list of dicts, not {type(records).__name__}.")

    @cache
    def priced(name: str) -> Model | None:
        try:
            return find_model(name)
        except ArgumentError:
            return None

    sums: dict[tuple[str, date | None], Counter[str]] = defaultdict(Counter)
    costs: dict[tuple[str, date | None], list[float]] = defaultdict(list)
    requests: dict[str, list[_Request]] = defaultdict(list)
    skipped = 0
    for index, response in enumerate(records):
        try:
            if (record := read_record(response)) is None:
                skipped += 1
                continue
            if (name := record.model or default_model) is None:
                raise ArgumentError("it names no model; give one with --model (default_model=)")
            cost = _cost(priced(name), record)
        except ValueError as error:  # also genai-prices', for counts that contradict each other
            raise ArgumentError(f"record {index + 1}: {error}") from None
        key, usage = (name, record.when.date() if record.when else None), record.usage
        sums[key].update(usage, requests=1)
        costs[key] += [] if cost is None else [cost]
        output = usage.get("output_tokens", 0)
        requests[name].append(_Request(index, usage["input_tokens"], output, cost))

    keys = sorted(sums, key=lambda key: (key[0], key[1] or date.max))
    outliers = [outlier for name in requests for outlier in _outliers(name, requests[name])]
    return UsageReport(
        totals=[_total(*key, sums[key], costs[key]) for key in keys],
        outliers=sorted(outliers, key=lambda outlier: -outlier.times_median),
        total_cost=round(fsum(map(fsum, costs.values())), 12),
        unpriced=sorted(name for name in requests if priced(name) is None),
        skipped=skipped,
    )


def _cost(model: Model | None, record: Record) -> float | None:
    if model is None:
        return None
    return round(sum(model._charge(record.usage, record.when, record.terms)), 12)


def _total(model: str, day: date | None, sums: Counter[str], costs: list[float]) -> DayTotal:
    return DayTotal(
        model=model,
        day=day,
        requests=sums["requests"],
        input_tokens=sums["input_tokens"],
        cached_tokens=sums["cache_read_tokens"],
        cache_write_tokens=sums["cache_write_tokens"],
        output_tokens=sums["output_tokens"],
        reasoning_tokens=sums["output_reasoning_tokens"],
        cost=round(fsum(costs), 12) if costs else None,
    )


def _outliers(model: str, requests: list[_Request]) -> Iterator[Outlier]:
    """Over 5 times the median, and 10 median deviations above it, which a wide spread raises."""
    sizes = [r.input_tokens + r.output_tokens if r.cost is None else r.cost for r in requests]
    usual = median(sizes)
    if len(requests) < _FEWEST_FOR_OUTLIERS or not usual:
        return
    limit = max(5 * usual, usual + 10 * median(abs(size - usual) for size in sizes))
    for (index, inputs, outputs, cost), size in zip(requests, sizes, strict=True):
        if size > limit:
            yield Outlier(index, model, inputs, outputs, cost, round(size / usual, 1))
