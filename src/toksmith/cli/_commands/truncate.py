"""`toksmith truncate`"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import click

import toksmith
from toksmith._documents import Document, read_documents
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._reading.paths import input_files, refuse_output_among
from toksmith.cli._render.progress import progress_bar
from toksmith.cli._render.texts import write_texts


@click.command()
@options.paths
@options.tokenizer
@options.max_tokens
@click.option(
    "--keep",
    default="start",
    type=values.one_of("start", "end", "ends"),
    help="The part to keep; with 'ends', the middle goes. The start by default.",
)
@click.option("--marker", default="", metavar="TEXT", help="Put this where text was dropped.")
@options.special
@options.field
@options.encoding
@options.as_json
def truncate(
    paths: Sequence[str],
    max_tokens: int,
    keep: Literal["start", "end", "ends"],
    field: str | None,
    encoding: str,
    as_json: bool,
    tokenizer: options.LoadArguments,
    **settings: Any,
) -> None:
    """Cut each document down to a number of tokens.

    With no PATH, standard input is read. Each document starts on a new line; with --json, it is
    a line {"text": ...}.

    \b
    Examples:
      toksmith truncate -t gpt-4o --max-tokens 1000 report.md
      make 2>&1 | toksmith truncate -t gpt-4o -n 500 --keep ends --marker " [...] "
    """
    files = input_files(paths)
    refuse_output_among(files)
    tok = toksmith.load(**tokenizer)

    def cut(document: Document) -> str:
        if not isinstance(document, str):
            document = "".join(_head(tok, document, max_tokens) if keep == "start" else document)
        kept = toksmith.truncate(tok, document, max_tokens, keep, **settings)
        # JSON can escape a lone surrogate. UTF-8 has none, and it was counted as U+FFFD.
        return kept.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    with progress_bar(files, wanted=not sys.stdout.isatty()) as progress:
        texts = (
            (cut(document), True)
            for file in files
            for document in read_documents(file, field=field, encoding=encoding, progress=progress)
        )
        write_texts(texts, as_json=as_json)


def _head(tok: toksmith.Tokenizer, blocks: Iterator[str], tokens: int) -> Iterator[str]:
    """Yield blocks until they hold far more than `tokens`, so that the rest is never read."""
    wanted = 2 * tokens + 1000
    for block in blocks:
        yield block
        wanted -= tok.count(block, add_special=False, parse_special=True)
        if wanted < 0:
            return
