"""`toksmith cost --usage`"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

from toksmith._documents import File, read_text, split_lines
from toksmith._support import counted, visible
from toksmith.cli._reading.json_files import json_values
from toksmith.cli._render.output import dollars, print_json, print_line, print_table, warn
from toksmith.cost import Model, UsageReport, total_usage, without_framing
from toksmith.errors import ArgumentError, DocumentError

_MOST_OUTLIERS = 10


def print_usage(
    files: Sequence[File],
    encoding: str,
    default_model: str | None,
    find_model: Callable[[str], Model],
    as_json: bool,
) -> None:
    places: list[tuple[str, int]] = []

    def records() -> Iterator[object]:
        for file in files:
            lines = split_lines(read_text(file, encoding=encoding))
            for line, value in json_values(file, (without_framing(x) + "\n" for x in lines)):
                for record in value if isinstance(value, list) else [value]:
                    places.append((file.name, line))
                    yield record

    try:
        report = total_usage(records(), default_model=default_model, find_model=find_model)
    except ArgumentError as error:
        if not (found := re.fullmatch(r"record (\d+): (.*)", str(error), re.DOTALL)):
            raise
        name, line = places[int(found[1]) - 1]
        raise DocumentError(f"{name}, line {line}: {found[2]}") from None
    if not report.totals:
        fix = "; ".join(report.caveats) or "log each whole response as a line of JSON"
        raise DocumentError(f'{files[0].name}: no record has a "usage"; {fix}')
    if report.unpriced:
        warn(f"the total leaves out what has no price: {', '.join(report.unpriced)}.")
    for caveat in report.caveats:
        warn(f"{caveat}.")
    if as_json:
        print_json(_summary(report, places))
    else:
        _print_report(report, places)


def _summary(report: UsageReport, places: list[tuple[str, int]]) -> dict[str, object]:
    summary = asdict(report)
    for total in summary["totals"]:
        total["day"] = total["day"] and total["day"].isoformat()
    for outlier in summary["outliers"]:
        outlier["path"], outlier["line"] = places[outlier["index"]]
    return summary


def _print_report(report: UsageReport, places: list[tuple[str, int]]) -> None:
    rows = [["model", "day", "requests", "input", "cached", "written", "output", "cost"]]
    for t in report.totals:
        counts = t.requests, t.input_tokens, t.cached_tokens, t.cache_write_tokens, t.output_tokens
        figures = [f"{count:,}" for count in counts]
        rows.append([t.model, str(t.day or "no date"), *figures, dollars(t.cost)])
    label = "total, with gaps" if report.unpriced or report.caveats else "total"
    print_table([*rows, [label, *[""] * 6, dollars(report.total_cost)]])
    if report.skipped:
        print_line(f"Skipped {counted(report.skipped, 'record')} with no usage.")
    for outlier in report.outliers[:_MOST_OUTLIERS]:
        name, line = places[outlier.index]
        print_line(
            visible(
                f"Outlier: {name}, line {line}: {outlier.input_tokens:,} in, "
                f"{outlier.output_tokens:,} out, {dollars(outlier.cost)}, "
                f"{outlier.times_median:,.0f} times the median for {outlier.model}."
            )
        )
    if len(report.outliers) > _MOST_OUTLIERS:
        print_line(f"--json lists all {len(report.outliers):,} outliers.")
