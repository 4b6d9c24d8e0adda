"""`toksmith chunk`"""

import sys
from collections.abc import Sequence
from typing import Any

import click

import toksmith
from toksmith._documents import read_documents
from toksmith.cli import _options as options
from toksmith.cli._reading.paths import input_files, refuse_output_among
from toksmith.cli._render.output import print_json
from toksmith.cli._render.progress import progress_bar
from toksmith.errors import ArgumentError


@click.command()
@options.paths
@options.tokenizer
@options.max_tokens
@options.number(
    "--overlap",
    default=0,
    least=0,
    help="The most tokens that a chunk repeats from the one before. None by default.",
)
@options.special
@options.field
@options.encoding
@click.option("--json", is_flag=True, expose_value=False, help="Print JSON, as it does anyway.")
def chunk(
    paths: Sequence[str],
    field: str | None,
    encoding: str,
    tokenizer: options.LoadArguments,
    **settings: Any,
) -> None:
    """Cut files into chunks that fit, as JSON Lines.

    Each line has a chunk's path, the number of its document in that file, its start and end in
    characters, its count of tokens and its text. With no PATH, standard input is read.

    \b
    Examples:
      toksmith chunk -t minilm --max-tokens 256 'docs/*.md' > chunks.jsonl
      toksmith chunk -t gpt-4o -n 512 --overlap 64 posts.jsonl
    """
    files = input_files(paths)
    refuse_output_among(files)
    tok = toksmith.load(**tokenizer)
    toksmith.chunk(tok, "", **settings)  # a bad limit is no document's fault

    with progress_bar(files, wanted=not sys.stdout.isatty()) as progress:
        for file in files:
            documents = read_documents(file, field=field, encoding=encoding, progress=progress)
            for index, document in enumerate(documents):
                try:
                    whole = document if isinstance(document, str) else "".join(document)
                    chunks = toksmith.chunk(tok, whole, **settings)
                except ArgumentError as error:
                    raise ArgumentError(f"{file.name}, document {index}: {error}") from None
                for text, start, end, tokens in chunks:
                    place = {"path": file.path, "document": index, "start": start, "end": end}
                    print_json(place | {"tokens": tokens, "text": text})
