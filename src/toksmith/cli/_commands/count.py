"""`toksmith count`"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

import toksmith
from toksmith._core import in_batches, wrapping
from toksmith._documents import File, Progress, identified, read_for_batches
from toksmith._support import visible
from toksmith.cli import _options as options
from toksmith.cli._reading.chat_files import each_chat, holds_chats
from toksmith.cli._reading.paths import input_files
from toksmith.cli._render.output import print_json, print_line, warn
from toksmith.cli._render.progress import progress_bar

if TYPE_CHECKING:
    from toksmith.cost import StoredRequest


@click.command()
@options.paths
@options.tokenizer
@options.special
@options.field
@options.encoding
@options.threads
@options.as_json
def count(
    paths: Sequence[str],
    add_special: bool,
    parse_special: bool,
    field: str | None,
    encoding: str,
    threads: int | None,
    as_json: bool,
    tokenizer: options.LoadArguments,
) -> None:
    """Count the tokens in files.

    A PATH is a file of text, JSON records, CSV, Parquet or Arrow, a folder, a pattern or a URL.
    With no PATH, or with -, standard input is read. text:PATH reads any file as plain text.
    Chats are counted as the tokenizer's chat template writes them.

    \b
    Examples:
      toksmith count -t gpt2 README.md 'docs/*.md'
      toksmith count -t gpt-4o --field body --json posts.jsonl.gz
    """
    files = input_files(paths)
    tok = toksmith.load(**tokenizer)
    added = sum(map(len, wrapping(tok, add_special)))

    caveats: dict[str, None] = {}

    def tokens_in_chat(stored: "StoredRequest") -> int:
        from toksmith.cost import count_chat

        tokens, doubts = count_chat(tok, stored, tokenizer["source"])
        caveats.update(dict.fromkeys(doubts))
        return tokens

    def tokens_in(file: File, progress: Progress | None) -> int:
        file = identified(file, field, encoding)
        if holds_chats(file, field, encoding, text_first=True):
            return sum(each_chat(tokens_in_chat, file, field, encoding, progress))
        documents = read_for_batches(file, field=field, encoding=encoding, progress=progress)
        total = 0
        for parts, ends in in_batches(tok, documents):
            counts = tok.count_batch(
                parts, add_special=False, parse_special=parse_special, threads=threads
            )
            total += sum(counts) + added * sum(ends)
        return total

    with progress_bar(files) as progress:
        counts = [(file, tokens_in(file, progress)) for file in files]

    total = sum(tokens for _, tokens in counts)
    if caveats:
        warn(f"this is an estimate: {'; '.join(caveats)}.")
    if as_json:
        entries = [{"path": file.path, "tokens": tokens} for file, tokens in counts]
        doubts = {"estimate": True, "caveats": list(caveats)} if caveats else {}
        print_json({"total": total, "files": entries} | doubts)
    elif paths:
        _print_table(counts, total)
    else:
        print_line(str(total))


def _print_table(counts: Sequence[tuple[File, int]], total: int) -> None:
    rows = [(tokens, visible(file.path)) for file, tokens in counts]
    if len(rows) > 1:
        rows.append((total, "total"))
    grouping = "," if sys.stdout.isatty() else ""  # commas help a person, and stop `sort -n`
    width = len(f"{total:{grouping}}")
    for tokens, name in rows:
        print_line(f"{tokens:{width}{grouping}}  {name}")
