"""`toksmith verify`"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

import toksmith
from toksmith import audit
from toksmith._loading import known_names
from toksmith._support import where_they_part
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import exit_as_failed, print_result

_MOST_MISMATCHES = 20


@click.command()
@click.argument("path", default=values.LOCK_FILE, type=values.PATH, metavar="[LOCK]")
@options.optional_tokenizer
@options.as_json
def verify(path: str, source: str | None, as_json: bool, loading: options.LoadOptions) -> None:
    """Check a tokenizer against a lock file; exit 1 if it has changed.

    LOCK is toksmith.lock by default. Without -t, the tokenizer is the one that it names.

    \b
    Examples:
      toksmith verify
      toksmith verify toksmith.lock -t build/my-model/
    """
    if source is None and any(loading.values()):
        raise click.UsageError("--revision, --subfolder, --pattern and --special-token go with -t.")
    if Path(path).is_dir() or (path in known_names() and not Path(path).exists()):
        raise click.UsageError(
            f"{path} is not a lock file. A tokenizer goes after -t, "
            "and shards are checked by `toksmith corpus verify`."
        )
    result = audit.verify(path, None if source is None else toksmith.load(source, **loading))
    print_result({"path": path, **asdict(result)}, _lines(path, result), as_json=as_json)
    if not result.ok:
        exit_as_failed()


def _lines(path: str, result: audit.Verification) -> Iterator[str]:
    if result.ok:
        yield f"The tokenizer matches {path}."
        return
    yield f"The tokenizer does not match {path}."
    if result.cause:
        yield result.cause
    for mismatch in result.mismatches[:_MOST_MISMATCHES]:
        locked, found = where_they_part(_text(mismatch.locked), _text(mismatch.found))
        yield from (f"  {mismatch.part}", f"    locked  {locked}", f"    found   {found}")
    if (rest := len(result.mismatches) - _MOST_MISMATCHES) > 0:
        yield f"  and {rest:,} more; --json lists them all"
    yield "`toksmith diff OLD NEW` tells more. If the change is meant, run `toksmith lock`."


def _text(value: object) -> str:
    return "none" if value is None else str(list(value) if isinstance(value, tuple) else value)
