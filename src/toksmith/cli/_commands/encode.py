"""`toksmith encode`"""

import sys
from collections.abc import Iterable, Iterator, Sequence

import click

import toksmith
from toksmith._core import in_batches, wrapping
from toksmith._documents import Batchable, read_for_batches
from toksmith.cli import _options as options
from toksmith.cli._reading.id_lines import Run, format_ids
from toksmith.cli._reading.paths import input_files, refuse_output_among
from toksmith.cli._render.progress import progress_bar


@click.command()
@options.paths
@options.tokenizer
@options.special
@options.field
@options.encoding
@options.threads
@options.as_json
def encode(
    paths: Sequence[str],
    add_special: bool,
    parse_special: bool,
    field: str | None,
    encoding: str,
    threads: int | None,
    as_json: bool,
    tokenizer: options.LoadArguments,
) -> None:
    """Turn files into ids, a line for each document.

    A PATH is a file of text, JSON Lines, CSV, Parquet or Arrow, a folder, a pattern or a URL.
    With no PATH, or with -, standard input is read. With --json, each line is an array.

    \b
    Examples:
      printf "The capital is" | toksmith encode -t gpt2
      toksmith encode -t gpt-4o --json posts.jsonl > ids.jsonl
    """
    files = input_files(paths)
    refuse_output_among(files)
    tok = toksmith.load(**tokenizer)
    before, after = wrapping(tok, add_special)

    def runs(documents: Iterable[Batchable]) -> Iterator[Run]:
        is_first = True
        for parts, ends in in_batches(tok, documents):
            encoded = tok.encode_batch(
                parts, add_special=False, parse_special=parse_special, threads=threads
            )
            for ids, is_last in zip(encoded.tolist(), ends, strict=True):
                if is_first:
                    ids[:0] = before
                if is_last:
                    ids += after
                yield Run(ids, is_last)
                is_first = is_last

    with progress_bar(files, wanted=not sys.stdout.isatty()) as progress:
        documents = (
            document
            for file in files
            for document in read_for_batches(
                file, field=field, encoding=encoding, progress=progress
            )
        )
        sys.stdout.buffer.writelines(format_ids(runs(documents), as_json=as_json))
