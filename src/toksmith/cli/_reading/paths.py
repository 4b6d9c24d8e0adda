"""The files that arguments name, and keeping a command's output off them."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from toksmith._core import Tokenizer
from toksmith._documents import STDIN, File, find_files
from toksmith._support import check_apart
from toksmith.errors import ArgumentError, NotFoundError


def input_files(paths: Sequence[str]) -> list[File]:
    """Find the files that the arguments name. With no arguments, that is standard input."""
    if not paths and sys.stdin and sys.stdin.isatty():
        raise click.UsageError("There is nothing to read. Give an argument, or pipe the input in.")
    try:
        return find_files(paths or [STDIN])
    except NotFoundError as error:
        if any(map(_looks_like_text, paths)):
            raise NotFoundError(f"{error}. Arguments are paths; pipe in any other input.") from None
        raise


def _looks_like_text(argument: str) -> bool:
    return (
        argument != STDIN
        and not re.search(r"[/\\:]|\.\w", argument)
        and not os.path.lexists(argument)
    )


def chat_template(tok: Tokenizer, template: str | None) -> str | Path | None:
    """Resolve `--template` to the name of one of the tokenizer's templates, or else to a file."""
    if template is None or template in (named := dict(tok.spec.config.chat_templates)):
        return template
    if _looks_like_text(template):
        raise NotFoundError(
            f"{template}: no such file, nor a template of {tok.name}, "
            f"which has {', '.join(named) or 'none'}."
        )
    return Path(template)


def refuse_output_among(files: Iterable[File]) -> None:
    """Raise if standard output goes to an input, which would be read back until the disk fills."""
    output = os.fstat(sys.stdout.fileno())
    for file in files:
        is_stored_here = file.size is not None and not file.is_url
        if is_stored_here and os.path.samestat(Path(file.path).stat(), output):
            raise ArgumentError(f"{file.name}: is both input and output. Send the output elsewhere")


def refuse_overwriting(
    outputs: Iterable[str | Path | None], files: Iterable[File], others: Iterable[str | Path] = ()
) -> None:
    """Raise if an output is one of the documents' `files`, or another file that is read."""
    inputs = [
        sys.stdin.fileno()
        if file.path == STDIN and sys.stdin
        else file.path.removeprefix("file://")
        for file in files
    ]
    check_apart(map(Path, filter(None, outputs)), [*inputs, *others])
