"""The command group `toksmith corpus`."""

import click

from toksmith.cli._commands.corpus.build import build
from toksmith.cli._commands.corpus.reading import info, pack, show, verify


@click.group(commands=[build, verify, info, show, pack])
def corpus() -> None:
    """Turn a corpus into training shards, and work with them.

    \b
    Examples:
      toksmith corpus build -t gpt2 -o shards/ data/*.jsonl.gz
      toksmith corpus verify shards/
    """
