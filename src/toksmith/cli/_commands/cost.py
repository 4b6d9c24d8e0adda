"""`toksmith cost`"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import toksmith
from toksmith._core import inner
from toksmith._documents import File, identified, read_documents, read_text, split_lines
from toksmith._support import counted, visible
from toksmith.cli import _options as options
from toksmith.cli._reading.chat_files import each_chat, holds_chats
from toksmith.cli._reading.json_files import json_values
from toksmith.cli._reading.paths import input_files
from toksmith.cli._render.output import dollars, print_json, print_line, print_table, warn
from toksmith.errors import ArgumentError, DocumentError

if TYPE_CHECKING:
    from toksmith.cost import Model, Quote, UsageReport

_MOST_OUTLIERS = 10
_SUMMED = (
    *("input_tokens", "cached_tokens", "output_tokens"),
    *("input_cost", "cached_cost", "output_cost", "total_cost"),
)


def _tokens(name: str, help: str, least: int = 0) -> Callable[[Callable[..., None]], Any]:
    return click.option(name, type=click.IntRange(least, 2**32 - 1), metavar="N", help=help)


def _price(kind: str) -> Callable[[Callable[..., None]], Any]:
    help = f"Dollars for a million {kind} tokens, in place of the table's."
    return click.option(f"--{kind}-price", type=click.FloatRange(0, 1e9), metavar="USD", help=help)


@click.command()
@options.paths
@click.option("-m", "--model", metavar="NAME", help="A model, such as gpt-4o or claude-sonnet-4-5.")
@click.option("--provider", metavar="NAME", help="Who sells it, if not its maker.")
@_tokens("--output-tokens", "The expected length of each reply.")
@_tokens("--cached-tokens", "How much of each input is read from the provider's cache.")
@_price("input")
@_price("cached")
@_price("output")
@_tokens("--window", "The context window, in place of the table's.", least=1)
@click.option("--usage", is_flag=True, help="Total the API responses that are logged in each PATH.")
@click.option("--as-text", is_flag=True, help="Take no file for a chat, even if it looks like one.")
@options.optional_tokenizer
@options.field
@options.encoding
@options.as_json
def cost(
    paths: Sequence[str],
    model: str | None,
    output_tokens: int | None,
    cached_tokens: int | None,
    window: int | None,
    usage: bool,
    as_text: bool,
    field: str | None,
    encoding: str,
    as_json: bool,
    source: str | None,
    loading: options.LoadOptions,
    **pricing: Any,
) -> None:
    """Price files or chats, or total a log of a model's responses.

    Each text file, record of a data set and chat is one request. A chat may be a whole request to
    an API. For a model that isn't OpenAI's, name its tokenizer with -t, or get an estimate.

    \b
    Examples:
      toksmith cost -m gpt-4o --output-tokens 500 report.md chat.json
      toksmith cost -t smollm2 --input-price 0.1 --window 8192 chats.jsonl
      toksmith cost --usage responses.jsonl
    """
    from toksmith.cost import Model, quote

    files = input_files(paths)
    find_model: Callable[..., Model] = partial(Model, **pricing)
    if usage:
        if (output_tokens, cached_tokens, window, source, field) != (None,) * 5 or as_text:
            raise click.UsageError("With --usage, only options that name a model or a price apply.")
        _print_usage(files, encoding, model, find_model, as_json)
        return
    if (name := model or source) is None:
        raise click.UsageError("Name a model with -m, or give a log with --usage.")

    tok = None if source is None else toksmith.load(source, **loading)
    priced = find_model(name, window=window, tokenizer=tok)
    price = partial(
        quote, priced, cached_tokens=cached_tokens or 0, output_tokens=output_tokens or 0
    )
    caveats: dict[str, None] = {}
    rows = []
    for file in files:
        row = {"path": file.path, "requests": 0, "too_long": 0} | dict.fromkeys(_SUMMED, 0)
        for found in _quotes(file, as_text, field, encoding, priced, price):
            _add(row, vars(found) | {"requests": 1, "too_long": found.fits is False})
            caveats |= dict.fromkeys(found.caveats)
        rows.append(row)
    _print(priced, rows, list(caveats), as_json)


def _quotes(
    file: File,
    as_text: bool,
    field: str | None,
    encoding: str,
    model: Model,
    price: Callable[..., Quote],
) -> Iterator[Quote]:
    """Price each request in a file: each chat, each record, or else the whole text."""
    file = identified(file, field, encoding)
    if as_text and file.doubt:
        file = file._replace(found_format="text", doubt=None)
    if not as_text and holds_chats(file, field, encoding, text_first=False):
        yield from each_chat(price, file, field, encoding)
    elif file.format(field) != "text":
        yield from map(price, read_documents(file, field=field, encoding=encoding))
    else:
        tok = model.tokenizer
        parts: Iterator[Any] = inner(tok).parts(read_text(file, encoding=encoding))
        yield price(sum(tok.count(part, add_special=False) for part in parts) + tok.count(""))


def _add(total: dict[str, Any], row: dict[str, Any]) -> None:
    for key in ("requests", "too_long", *_SUMMED):
        total[key] = round(total.get(key, 0) + row[key], 12)


def _print(model: Model, rows: list[dict[str, Any]], caveats: list[str], as_json: bool) -> None:
    total: dict[str, Any] = {}
    for row in rows:
        _add(total, row)
    for row in [*rows, total]:
        row["fits"] = None if model.window is None else not row["too_long"]
    if as_json:
        about = {"model": model.name, "provider": model.provider, "window": model.window}
        doubts = {"estimate": bool(caveats), "stand_in": model.stand_in, "caveats": caveats}
        print_json(about | total | doubts | {"files": rows})
        return

    shown = [*rows, total | {"path": "total"}] if len(rows) > 1 else rows
    heading = ["", "requests", "input", "cached", "output", "cost", "fits"]
    print_table([heading, *map(_cells, shown)])
    parts = [f"{kind} {dollars(total[f'{kind}_cost'])}" for kind in ("input", "cached", "output")]
    window = counted(model.window, "token") if model.window else "unknown; give it with --window"
    print_line(f"{visible(model.name)}: {', '.join(parts)}. Window: {window}.")
    if caveats:
        print_line(f"This is an estimate: {visible('; '.join(caveats))}.")


def _cells(row: dict[str, Any]) -> list[str]:
    counts = [f"{row[key]:,}" for key in ("requests", *_SUMMED[:3])]
    too_long = "no" if row["requests"] == 1 else f"{row['too_long']:,} too long"
    fits = {True: "yes", False: too_long, None: "?"}[row["fits"]]
    return [row["path"], *counts, dollars(row["total_cost"]), fits]


# --usage


def _print_usage(
    files: Sequence[File],
    encoding: str,
    default_model: str | None,
    find_model: Callable[[str], Model],
    as_json: bool,
) -> None:
    """Total the API responses that the files log, and print the report."""
    from toksmith.cost import total_usage, without_framing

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
        print_json(_usage_as_json(report, places))
    else:
        _print_usage_table(report, places)


def _usage_as_json(report: UsageReport, places: list[tuple[str, int]]) -> dict[str, object]:
    summary = asdict(report)
    for total in summary["totals"]:
        total["day"] = total["day"] and total["day"].isoformat()
    for outlier in summary["outliers"]:
        outlier["path"], outlier["line"] = places[outlier["index"]]
    return summary


def _print_usage_table(report: UsageReport, places: list[tuple[str, int]]) -> None:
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
