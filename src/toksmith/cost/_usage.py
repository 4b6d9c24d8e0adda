"""Totals of the usage that the APIs reported."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby
from math import fsum
from statistics import median

from toksmith._support import counted
from toksmith.cost._counts import read_counts
from toksmith.cost._model import Model
from toksmith.cost._records import Record, records_in
from toksmith.cost._streams import Bill, Requests
from toksmith.errors import ArgumentError, ArgumentTypeError

_FEWEST_FOR_OUTLIERS = 4
_TOTALLED = {  # genai-prices' keys, the input and the output first, with the fields of `DayTotal`
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cached_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "output_reasoning_tokens": "reasoning_tokens",
}


@dataclass(frozen=True)
class DayTotal:
    """A model's usage on a day. The input includes the cache's tokens, and the output reasoning."""

    model: str
    day: date | None
    """The day in UTC, or None for records without a time."""
    requests: int
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost: float | None
    """The cost in US dollars, or None if the model has no price."""


@dataclass(frozen=True)
class Outlier:
    """A request that cost far more than is usual for its model, or if unpriced, was far longer."""

    index: int
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    times_median: float


@dataclass(frozen=True)
class UsageReport:
    """What `total_usage` found in a log of responses."""

    totals: list[DayTotal]
    """The totals, sorted by model and then by day."""
    outliers: list[Outlier]
    """The unusually costly requests, the farthest from the median first."""
    total_cost: float
    """The cost in US dollars of the models that have a price."""
    unpriced: list[str]
    skipped: int
    """How many records had no usage, as errors and most of a stream's chunks have none."""
    caveats: list[str]
    """What else the total leaves out or only estimates; empty if nothing."""


def total_usage(
    records: Iterable[object],
    *,
    default_model: str | None = None,
    find_model: Callable[[str], Model] = Model,
) -> UsageReport:
    """Total a log of responses by model and day, at the prices of their day.

    A record is a response or an event of a stream: a dict, a client's object, or a line of JSON or
    of server-sent events. Each request counts once, however many records report it.
    `default_model` is for records that name none, and `find_model` gives a name's prices.

    >>> from toksmith.cost import Model, total_usage
    >>> log = [{"model": "ours", "usage": {"input_tokens": 1000, "output_tokens": 500}}]
    >>> report = total_usage(log, find_model=lambda n: Model(n, input_price=2, output_price=8))
    >>> report.total_cost, report.totals[0].requests
    (0.006, 1)
    """
    if not isinstance(records, Iterable) or isinstance(records, str | bytes | dict):
        raise ArgumentTypeError(f"records must be a list of dicts, not {type(records).__name__}.")

    @cache
    def priced(name: str) -> Model | None:
        try:
            return find_model(name)
        except ArgumentError:
            return None

    def bill(record: Record, position: int) -> Bill:
        if (name := record.model or default_model) is None:
            raise ArgumentError("it names no model; give one with --model (default_model=)")
        return _bill(record, position, name, priced(name))

    log, skipped = Requests(bill), 0
    for index, entry in enumerate(records):
        try:
            found = records_in(entry)
            for record in found:
                log.add(record, index)
        except ValueError as error:  # also genai-prices', for counts that contradict each other
            raise ArgumentError(f"record {index + 1}: {error}") from None
        skipped += all(record.usage is None for record in found)

    requests: dict[str, list[Bill]] = defaultdict(list)
    caveats: Counter[str] = Counter()
    for request in log.bills():
        requests[request.model].append(request)
        caveats.update(request.caveats)
    caveats.update(log.gaps())
    totals = [total for name in sorted(requests) for total in _totals(name, requests[name])]
    outliers = [outlier for name in requests for outlier in _outliers(name, requests[name])]
    return UsageReport(
        totals=totals,
        outliers=sorted(outliers, key=lambda outlier: -outlier.times_median),
        total_cost=round(fsum(total.cost or 0 for total in totals), 12),
        unpriced=sorted(name for name in requests if priced(name) is None),
        skipped=skipped,
        caveats=[f"{caveat} ({counted(n, 'request')})" for caveat, n in caveats.items()],
    )


def _bill(record: Record, position: int, name: str, model: Model | None) -> Bill:
    counts, caveats = read_counts(record.usage or {}, name, model.provider if model else None)
    cost = None
    if model:
        cost = round(sum(model._charge(counts, record.when, record.terms)), 12)
        caveats += model._unlisted(record.terms, record.when)
        tokens = {key: n for key, n in counts.items() if key.endswith("_tokens")}
        others = [key for key, n in counts.items() if n and key not in tokens]
        if others and cost == round(sum(model._charge(tokens, record.when, record.terms)), 12):
            caveats.append(f"{name} has no price for {', '.join(others)}")
    if record.used_paid_tools:
        caveats.append("the fees for built-in tools, such as web search, are left out")
    day = record.when.date() if record.when else None
    totalled = tuple(int(counts.get(key, 0)) for key in _TOTALLED)
    return Bill(position, day, cost, totalled, name, tuple(caveats))


def _totals(model: str, requests: list[Bill]) -> Iterator[DayTotal]:
    in_order = sorted(requests, key=lambda request: request.day or date.max)
    for day, group in groupby(in_order, lambda request: request.day):
        _, _, costs, counts, *_ = zip(*group, strict=True)
        sums = dict(zip(_TOTALLED.values(), map(sum, zip(*counts, strict=True)), strict=True))
        cost = None if costs[0] is None else round(fsum(costs), 12)
        yield DayTotal(model, day, requests=len(costs), cost=cost, **sums)


def _outliers(model: str, requests: list[Bill]) -> Iterator[Outlier]:
    """Find the requests that cost over 5 times the median, and 10 median deviations above it."""
    sizes = [sum(r.counts[:2]) if r.cost is None else r.cost for r in requests]
    usual = median(sizes)
    if len(requests) < _FEWEST_FOR_OUTLIERS or not usual:
        return
    limit = max(5 * usual, usual + 10 * median(abs(size - usual) for size in sizes))
    for (index, _, cost, (inputs, outputs, *_), *_), size in zip(requests, sizes, strict=True):
        if size > limit:
            yield Outlier(index, model, inputs, outputs, cost, round(size / usual, 1))
