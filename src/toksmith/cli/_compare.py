"""`toksmith compare`"""

import select
import sys
from collections.abc import Sequence
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

import click

from toksmith import audit
from toksmith._display import visible
from toksmith._documents import STDIN, find_files
from toksmith._storing import store
from toksmith.audit._compare import measures
from toksmith.audit._compare.results import Comparison, Measurement
from toksmith.cli import _options as options
from toksmith.cli._csv import print_csv
from toksmith.cli._output import (
    print_json,
    print_line,
    print_table,
    refuse_overwriting,
    warnings_shown,
)
from toksmith.cli._plot_format import plot_format
from toksmith.cli._progress import progress_bar

_PATIENCE = 2
"""The seconds to wait for standard input, which a job may have inherited and nobody writes to."""


@click.command()
@options.paths
@options.tokenizers
@click.option(
    "--by",
    type=click.Choice(["language", "script", "file"], case_sensitive=False),
    help="What to group the text by: file by default, or language for the Declaration.",
)
@click.option(
    "--languages", metavar="en,hi,...", help="Take only these of the Declaration's languages."
)
@click.option(
    "--baseline", metavar="GROUP", help="The language or file that a premium is over: English."
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help="Give the share of the documents that have more tokens than this.",
)
@click.option(
    "--measure",
    type=click.Choice(list(measures.MEASURES), case_sensitive=False),
    metavar="NAME",
    help=f"What the table and the plot show for each group: {', '.join(measures.MEASURES)}.",
)
@options.field
@click.option(
    "--language-field",
    default="lang",
    metavar="NAME",
    help='For --by language, the field with a record\'s language, if not "lang".',
)
@options.encoding
@options.threads
@click.option("--plot", metavar="FILE", help="Draw a chart in a .png, .svg or .pdf file.")
@click.option("--html", metavar="FILE", help="Write a report that needs no other file.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
def compare(
    paths: Sequence[str],
    sources: Sequence[str],
    languages: str | None,
    measure: str | None,
    plot: str | None,
    html: str | None,
    as_csv: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Set tokenizers side by side.

    The text is that of the PATHs, or what is piped in, or else the Universal Declaration of Human
    Rights in 63 languages. With no -t, the arguments are the tokenizers.

    \b
    Examples:
      toksmith compare gpt2 gpt-4o bert-base-uncased --plot languages.png
      toksmith compare -t gpt2 -t gpt-4o --limit 512 --html report.html posts/
    """
    if not sources:
        sources, paths = paths, []
    if not sources:
        raise click.UsageError("Name the tokenizers to compare, each with -t.")
    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    if measure == "over_limit" and settings["limit"] is None:
        raise click.UsageError("--measure over_limit needs a --limit.")
    if not paths and languages is None and _is_text_piped_in():
        paths = [STDIN]
    files = find_files(paths)
    refuse_overwriting(files, [plot, html])
    chart_format = plot and plot_format(plot)

    with progress_bar(files, wanted=bool(files)) as progress:
        chosen = None if languages is None else languages.strip(", ").split(",")
        comparison = audit.compare(
            sources, files=paths or None, languages=chosen, progress=progress, **settings
        )
    if measure == "premium" and comparison.baseline is None:
        raise click.UsageError("--measure premium needs a --baseline that the others translate.")
    measure = measure or measures.available(comparison)[0]

    show = _print_json if as_json else _print_csv if as_csv else partial(_print, measure=measure)
    try:
        show(comparison)
    finally:  # `| head` must not cost the files, nor a bad path the figures
        if html:
            from toksmith.audit._compare.report import report

            store(Path(html), report(comparison, measure))
        if plot and chart_format:
            from toksmith.audit._compare.plot import plot as draw

            with warnings_shown():
                store(Path(plot), draw(comparison, measure, chart_format))


def _is_text_piped_in() -> bool:
    if sys.stdin is None or sys.stdin.isatty():
        return False
    if select.select([sys.stdin], [], [], _PATIENCE)[0]:
        return bool(cast(BufferedReader, sys.stdin.buffer).peek(1))
    click.echo(
        "Note: standard input is silent, so it is not read. Give - to wait for it.", err=True
    )
    return False


def _print_json(comparison: Comparison) -> None:
    tables = {"rows": comparison.rows, "totals": comparison.totals}
    dicts = {name: [row._asdict() for row in rows] for name, rows in tables.items()}
    print_json(comparison._asdict() | dicts)


def _print_csv(comparison: Comparison) -> None:
    print_csv(Measurement._fields, comparison.rows)
    for note in comparison.notes:
        click.echo(f"Note: {visible(note)}", err=True)


def _print(comparison: Comparison, measure: str) -> None:
    names = comparison.tokenizers
    table = []
    if len(comparison.rows) > len(names):
        table.append([measures.title(comparison, measure), *names])
        for rows in measures.by_group(comparison):
            table.append([rows[0].name, *(measures.cell(row, measure) for row in rows)])
        print_table(table)
        print_line("")
    table = [["all the text", *names]]
    for name in measures.available(comparison):
        cells = (measures.cell(row, name) for row in comparison.totals)
        table.append([measures.title(comparison, name), *cells])
    print_table(table)
    for note in filter(None, [*comparison.notes, comparison.credit]):
        print_line("\n" + visible(note))
