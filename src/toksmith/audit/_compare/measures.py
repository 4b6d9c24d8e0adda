"""How each figure is named and written, alike on a terminal, in a plot and in a report."""

from collections.abc import Iterator
from typing import NamedTuple

from toksmith.audit._compare.results import SLIGHT_LOSS, Comparison, Measurement


class Measure(NamedTuple):
    title: str
    format: str
    flattered: bool = False
    """Whether losing text makes it look better."""


MEASURES = {
    "premium": Measure("premium over {baseline}", "{:.2f}×", flattered=True),
    "tokens": Measure("tokens", "{:,}", flattered=True),
    "bytes_per_token": Measure("bytes per token", "{:.2f}", flattered=True),
    "tokens_per_word": Measure("tokens per word", "{:.2f}", flattered=True),
    "lost_rate": Measure("text lost", "{:.1%}"),
    "unknown_rate": Measure("unknown tokens", "{:.1%}"),
    "byte_fallback_rate": Measure("byte-fallback tokens", "{:.1%}"),
    "fragment_rate": Measure("tokens with part of a character", "{:.1%}"),
    "length_p50": Measure("median length", "{:,}", flattered=True),
    "length_p90": Measure("length, 90th percentile", "{:,}", flattered=True),
    "length_p99": Measure("length, 99th percentile", "{:,}", flattered=True),
    "length_max": Measure("greatest length", "{:,}", flattered=True),
    "over_limit": Measure("documents over {limit:,} tokens", "{:.1%}", flattered=True),
    "vocabulary_used": Measure("ids used", "{:,}"),
    "vocabulary_share": Measure("vocabulary used", "{:.1%}"),
    "nfc_tokens": Measure("tokens in NFC", "{:,}", flattered=True),
    "nfd_tokens": Measure("tokens in NFD", "{:,}", flattered=True),
}


def available_measures(comparison: Comparison) -> list[str]:
    """The measures that a comparison has, with the most telling first."""
    needs = {"premium": comparison.baseline, "over_limit": comparison.limit}
    names = [name for name in MEASURES if needs.get(name, True) is not None]
    return sorted(names, key=lambda name: name not in ("premium", "bytes_per_token"))


def measure_title(comparison: Comparison, measure: str) -> str:
    return MEASURES[measure].title.format(baseline=comparison.baseline, limit=comparison.limit)


def fair_value(row: Measurement, measure: str) -> float | None:
    """What a chart may draw."""
    value: float | None = getattr(row, measure)
    return None if row.loses_text and MEASURES[measure].flattered else value


def measure_cell(row: Measurement, measure: str) -> str:
    """A figure that a loss flatters never appears without that loss."""
    value = getattr(row, measure)
    figure = "-" if value is None else MEASURES[measure].format.format(value)
    if row.lost_rate < SLIGHT_LOSS or not MEASURES[measure].flattered:
        return figure
    loss = f"loses {row.lost_rate:.1%}"
    return loss if value is None else f"({loss}) {figure}"


def rows_by_group(comparison: Comparison) -> Iterator[list[Measurement]]:
    width = len(comparison.tokenizers)
    return (comparison.rows[at : at + width] for at in range(0, len(comparison.rows), width))
