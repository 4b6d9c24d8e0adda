"""The options that `train` and `extend` share."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toksmith._support import visible
from toksmith.cli import _values as values
from toksmith.cli._render.output import encodable, is_watched
from toksmith.errors import ToksmithError

if TYPE_CHECKING:
    from toksmith import Tokenizer
    from toksmith.formats import Saved, Target


def _parse_weights(
    _context: click.Context, _option: click.Parameter, given: Sequence[str]
) -> dict[str, float]:
    weights = {}
    for value in given:
        path, _, number = value.rpartition("=")
        if not path:
            raise click.BadParameter(f"{value!r} is not PATH=NUMBER, such as welsh.txt=3.")
        weights[str(values.PATH(path))] = click.FLOAT(number)
    return weights


weights = click.option(
    "--weight",
    "weights",
    multiple=True,
    metavar="PATH=NUMBER",
    callback=_parse_weights,
    help="Count one of the PATHs this many times. Repeat it for each.",
)
max_memory = click.option(
    "--max-memory", metavar="SIZE", help="Prune rare words to stay within, say, 2GB."
)
min_frequency = click.option(
    "--min-frequency", default=1, metavar="N", help="Learn no rarer piece."
)
max_piece_length = click.option(
    "--max-piece-length", type=int, metavar="N", help="Learn no longer piece."
)
trace = click.option("--trace", is_flag=True, help="Print each merge with its count.")


def watched(traced: bool, as_json: bool) -> dict[str, Any]:
    """Return the `progress` and `trace` arguments of training.

    With `as_json` the merges are printed on standard error, so that the result stays valid JSON.
    """
    numbers = count(1)

    def show(left: str, right: str, times: int) -> None:
        line = f"{next(numbers):>6}  {times:>12,}  {visible(left)} + {visible(right)}"
        print(encodable(line), file=sys.stderr if as_json else sys.stdout)

    if traced:
        return {"progress": False, "trace": show}
    return {"progress": is_watched()}


def save(tok: Tokenizer, target: Target, *, lossy: bool = False) -> Saved:
    """Save a trained tokenizer. If that fails, hours of work are kept in a temporary folder."""
    try:
        return target.save(tok.spec, lossy=lossy)
    except ToksmithError as error:
        spare = tok.save(Path(tempfile.mkdtemp(prefix="toksmith-"), "trained.toksmith"))
        raise type(error)(f"{error} The tokenizer is in {spare}, for `toksmith convert`.") from None
