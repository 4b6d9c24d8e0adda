"""`toksmith scan`"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import click

import toksmith
from toksmith import audit
from toksmith._documents import Document, File, Progress, identified, read_documents
from toksmith._support import counted, visible
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._reading.paths import input_files, refuse_output_among
from toksmith.cli._reading.token_lists import read_glitches
from toksmith.cli._render.output import exit_as_failed, print_csv, print_line
from toksmith.cli._render.progress import progress_bar

_LONGEST_SHOWN = 200


class _Placed(NamedTuple):
    """An alarm, with the document in which it was found."""

    path: str | None
    """None for --text."""
    document: int | None
    """Its number from 0, in a file of records."""
    alarm: audit.Alarm


@click.command()
@options.paths
@options.optional_tokenizer
@click.option("--text", metavar="TEXT", help="Scan this text, and no file.")
@click.option(
    "--glitches",
    type=values.PATH,
    metavar="FILE",
    help="Glitch tokens to look for: what `audit --weights --json` prints, or one a line.",
)
@click.option(
    "--ignore",
    multiple=True,
    type=values.one_of(*values.ALARM_KINDS),
    metavar="KIND",
    help=f"Leave out a kind of alarm: {', '.join(values.ALARM_KINDS)}. Repeat it for each.",
)
@options.number("--max-alarms", least=1, help="Stop after so many.")
@options.field
@options.encoding
@options.as_csv
@options.as_json
def scan(
    paths: Sequence[str],
    source: str | None,
    text: str | None,
    glitches: str | None,
    ignore: Sequence[str],
    max_alarms: int | None,
    field: str | None,
    encoding: str,
    as_csv: bool,
    as_json: bool,
    loading: options.LoadOptions,
) -> None:
    """Find what fools filters and models in text.

    That is look-alike letters, and invisible, tag and direction characters. With -t it is also the
    spellings of special tokens and any --glitches, and each alarm gives its effect on the tokens.
    With no PATH, standard input is read. The exit status is 1 if anything is found.

    \b
    Examples:
      toksmith scan -t gpt-4o prompts.jsonl
      toksmith scan -t gpt2 --glitches glitches.json --json posts/
    """
    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    if text is not None and paths:
        raise click.UsageError("Give either --text or paths.")
    files = input_files(paths) if text is None else []
    refuse_output_among(files)
    tok = None if source is None else toksmith.load(source, **loading)
    scanner = audit.Scanner(tok, [] if glitches is None else read_glitches(glitches), ignore)
    total = 0

    def placed(progress: Progress | None) -> Iterator[_Placed]:
        nonlocal total
        for path, number, document in _documents(text, files, field, encoding, progress):
            for alarm in scanner.alarms(document):
                total += 1
                yield _Placed(path, number, alarm)

    show = _print_json if as_json else _print_csv if as_csv else _print_lines
    with progress_bar(files, wanted=not sys.stdout.isatty()) as progress:
        show(islice(placed(progress), max_alarms))
    if not (as_json or as_csv):
        stopped = ", and the scan stopped there" if total == max_alarms else ""
        print_line(counted(total, "alarm") + stopped)
    if total:
        exit_as_failed()


def _documents(
    text: str | None,
    files: Sequence[File],
    field: str | None,
    encoding: str,
    progress: Progress | None,
) -> Iterator[tuple[str | None, int | None, Document]]:
    if text is not None:
        yield None, None, text
    for file in (identified(file, field, encoding) for file in files):
        has_records = file.format(field) != "text"
        documents = read_documents(file, field=field, encoding=encoding, progress=progress)
        for number, document in enumerate(documents):
            yield file.path, number if has_records else None, document


def _print_json(alarms: Iterable[_Placed]) -> None:
    """Print one JSON object, writing each alarm as it comes."""
    total = 0
    sys.stdout.write('{"alarms": [')
    for total, (path, document, alarm) in enumerate(alarms, 1):
        entry = {"path": path, "document": document} | alarm._asdict()
        sys.stdout.write((", " if total > 1 else "") + json.dumps(entry))
    sys.stdout.write(f'], "total": {total}}}\n')


def _print_csv(alarms: Iterable[_Placed]) -> None:
    rows = ((path, document, *alarm) for path, document, alarm in alarms)
    print_csv(["path", "document", *audit.Alarm._fields], rows)


def _print_lines(alarms: Iterable[_Placed]) -> None:
    for path, document, alarm in alarms:
        record = "" if document is None else f"[{document}]"
        place = "" if path is None else f"{path}{record}:"
        print_line(visible(f"{place}{alarm.line}:{alarm.column}: {alarm.kind}: {alarm.message}"))
        print_line(f"    {_effect(alarm)}")


def _effect(alarm: audit.Alarm) -> str:
    word = _quoted(alarm.word)
    if alarm.ids is None or alarm.plain_ids is None:
        return f"{word} reads as {_quoted(alarm.plain)}"
    effect = f"{word} is {counted(len(alarm.ids), 'token')}"
    if alarm.kind == "glitch":
        return effect
    if alarm.kind == "special":
        return f"{effect} as text, and {len(alarm.plain_ids):,} where special tokens are parsed"
    other = "has the same ids" if alarm.ids == alarm.plain_ids else f"is {len(alarm.plain_ids):,}"
    return f"{effect}; {_quoted(alarm.plain)} {other}"


def _quoted(text: str) -> str:
    return f'"{visible(text[:_LONGEST_SHOWN])}"' + ("..." if len(text) > _LONGEST_SHOWN else "")
