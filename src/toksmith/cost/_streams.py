"""Gathering a log's records into requests, so that each is billed once.

Every API's stream reports totals so far, so a request's bill is that of its fullest record.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from toksmith.cost._records import Record
from toksmith.errors import ArgumentError

_LONGEST_STREAM = timedelta(hours=1)  # some servers give each chunk its own time


class Bill(NamedTuple):
    """What one record says that its request has used."""

    position: int
    day: date | None
    cost: float | None
    counts: tuple[int, ...]
    """The counts of tokens, starting with the input and the output."""
    model: str
    caveats: tuple[str, ...]


@dataclass(eq=False, slots=True)
class _Request:
    bill: Bill
    first_input: int
    created: datetime | None
    is_whole: bool
    """Whether it was first logged as a whole response."""
    is_finished: bool = False
    is_settled: bool = False
    """Whether a record that is surely this request's has given its final usage."""


@dataclass(eq=False, slots=True)
class _Stream:
    """One of Anthropic's streams, whose deltas don't say which message they belong to."""

    request: _Request
    record: Record
    """The stream's first event, with the usage so far."""
    rate: tuple[str, float] | None = None
    rivals: dict[tuple[str, float], _Request] = field(default_factory=dict)
    """By their rates, the requests that were given a delta which could have been this one's."""


class Requests:
    """The requests in a log. `bill` prices a record, given its position."""

    def __init__(self, bill: Callable[[Record, int], Bill]) -> None:
        self._bill = bill
        self._all: list[_Request] = []
        self._by_id: dict[str, _Request] = {}
        self._streamed: set[str] = set()
        self._unnamed: _Request | None = None
        """The latest stream of chunks that have no id, until it finishes."""
        self._open: list[_Stream] = []
        self._latest: _Stream | None = None
        """The stream that had the latest start or delta, until it stops."""
        self._contested: list[_Stream] = []

    def add(self, record: Record, position: int) -> None:
        if record.kind == "message_delta":
            self._add_delta(record, position)
            return
        stopped = self._stop() if record.kind == "message_stop" else None
        if record.usage is None:
            self._streamed.update(filter(None, [record.id]))
            return
        bill = self._bill(record, position)
        request = stopped if stopped and not record.id else self._known(record, bill)
        if request is None:
            request = _Request(bill, bill.counts[0], record.created, record.kind == "whole")
            self._all.append(request)
        is_final = record.kind not in ("chunk", "message_start")
        _update(request, bill, overrule=is_final and not request.is_settled)
        request.is_finished |= is_final
        request.is_settled |= is_final
        if record.id:
            self._by_id[record.id] = request
        elif record.kind != "message_start":
            self._unnamed = None if is_final else request
        if record.kind == "message_start":
            self._latest = _Stream(request, record)
            self._open.append(self._latest)

    def bills(self) -> list[Bill]:
        """Return each request's bill, once the whole log has been added."""
        for stream in self._contested:
            for rate, rival in stream.rivals.items():
                if rate != self._rate(stream) and not (
                    stream.request.is_settled and rival.is_settled
                ):
                    raise ArgumentError(
                        f"record {stream.request.bill.position + 1}: streams at different prices "
                        'are interleaved, and nothing tells whose this is; log a "request_id" '
                        "beside each event, or each stream's final message"
                    )
        return [request.bill for request in self._all]

    def gaps(self) -> Iterator[str]:
        """Yield a caveat for each request whose usage the log doesn't hold in full."""
        for _ in self._streamed - self._by_id.keys():
            yield (
                "streams that report no usage are left out; Chat Completions reports it with "
                'stream_options={"include_usage": True}'
            )
        for request in self._all:
            if not request.is_finished:
                yield "streams that are cut off count only as far as they were logged"

    def _known(self, record: Record, bill: Bill) -> _Request | None:
        """Find the earlier request that a record reports again, if there is one."""
        known = self._by_id.get(record.id) if record.id else self._unnamed
        if known is None or (
            known.bill.model != bill.model and (known.is_settled or not record.id)
        ):
            return None
        (inputs, outputs, *_), (had_inputs, had_outputs, *_) = bill.counts, known.bill.counts
        if not record.id:
            has_grown = outputs > had_outputs or (outputs == had_outputs and record.kind != "chunk")
            is_next = not had_outputs or (inputs == had_inputs and has_grown)
            return known if is_next and record.kind != "message_start" else None
        if not known.is_settled and not (known.is_finished and record.kind == "message_start"):
            return known
        # A finished request's id may be used again: Ollama has only a thousand.
        leeway = timedelta() if known.is_whole and record.kind == "whole" else _LONGEST_STREAM
        if record.created and known.created and abs(record.created - known.created) > leeway:
            return None
        if record.kind in ("whole", "message_stop"):
            return known if (inputs, outputs) == (had_inputs, had_outputs) else None
        return known if inputs in (known.first_input, had_inputs) or not had_outputs else None

    def _add_delta(self, delta: Record, position: int) -> None:
        stream = self._latest = self._stream_of(delta)
        # Gateways write 0 for the counts that a delta doesn't repeat.
        grown = {key: n for key, n in (delta.usage or {}).items() if n}
        usage = {**(stream.record.usage or {}), **grown}
        stream.record = stream.record._replace(usage=usage, terms=stream.record.terms | delta.terms)
        if not stream.request.is_settled:
            _update(stream.request, self._bill(stream.record, position), overrule=False)
            stream.request.is_finished = True
        if stream.rivals:
            self._contested.append(stream)
        if delta.has_stop_reason and stream in self._open:
            self._open.remove(stream)

    def _stream_of(self, delta: Record) -> _Stream:
        """Find the open stream that has most in common with a delta. The latest wins a tie."""
        if not (streams := self._open or list(filter(None, [self._latest]))):
            raise ArgumentError(
                "it is a message_delta with no message_start; log each stream whole"
            )
        shared = [len(stream.record.clues & delta.clues) for stream in streams]
        most = max(shared)
        *others, chosen = (stream for stream, n in zip(streams, shared, strict=True) if n == most)
        for other in others:
            other.rivals[self._rate(chosen)] = chosen.request
        return chosen

    def _rate(self, stream: _Stream) -> tuple[str, float]:
        """Return a stream's model and output price. Where these agree, deltas may be mixed up."""
        if stream.rate is None:
            usages = (
                {**(stream.record.usage or {}), "output_tokens": n} for n in (10**6, 2 * 10**6)
            )
            less, more = (self._bill(stream.record._replace(usage=u), 0) for u in usages)
            stream.rate = less.model, round((more.cost or 0) - (less.cost or 0), 6)
        return stream.rate

    def _stop(self) -> _Request | None:
        stream, self._latest = self._latest, None
        if stream and stream.request.is_finished and stream in self._open:
            self._open.remove(stream)
        return stream.request if stream else None


def _update(request: _Request, bill: Bill, overrule: bool) -> None:
    """Take a later bill, unless it is of less output. A request stays on the day that it began."""
    if overrule or bill.counts[1] >= request.bill.counts[1]:
        request.bill = bill._replace(day=request.bill.day or bill.day)
