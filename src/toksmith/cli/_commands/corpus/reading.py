"""`toksmith corpus verify`, `info`, `show` and `pack`: the commands that read a corpus."""

from dataclasses import asdict
from typing import Any

import click

import toksmith
from toksmith._support import counted, visible
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import (
    exit_as_failed,
    is_watched,
    print_json,
    print_line,
    print_result,
    print_table,
)

_folder = click.argument("folder", type=values.PATH)


@click.command()
@_folder
@options.as_json
def verify(folder: str, as_json: bool) -> None:
    """Check every byte against the manifest. Exit with 1 if any differs.

    \b
    Example:
      toksmith corpus verify shards/
    """
    result = toksmith.corpus.verify(folder, progress=is_watched())
    if result:
        lines = [f"{folder} is intact: {counted(result.files, 'file')}, {result.size:,} bytes."]
    else:
        lines = [*result.problems, counted(len(result.problems), "problem")]
    print_result({"ok": result.ok, **asdict(result)}, lines, as_json=as_json)
    if not result:
        exit_as_failed()


@click.command()
@_folder
@options.as_json
def info(folder: str, as_json: bool) -> None:
    """Summarise a corpus, or packed rows.

    \b
    Example:
      toksmith corpus info shards/
    """
    _print_summary(toksmith.corpus.info(folder), as_json)


@click.command(context_settings={"ignore_unknown_options": True})  # so that -1 is a number
@_folder
@click.argument("number", type=int, default=0)
@click.option(
    "--split",
    type=values.one_of(*values.SPLITS, "all"),
    default="train",
    help="The documents that NUMBER counts; by default, those for training.",
)
@options.as_json
def show(folder: str, number: int, split: str, as_json: bool) -> None:
    """Decode a document, or a packed row. The first is number 0.

    \b
    Example:
      toksmith corpus show shards/ 41
    """
    shown = toksmith.corpus.show(folder, number, split)
    if as_json:
        print_json({"tokens": len(shown.ids), **asdict(shown)})
        return
    for line in shown.text.split("\n"):
        print_line(visible(line))
    print_line(f"\n{counted(len(shown.ids), 'token')}")
    if shown.mask is not None:
        print_line(f"{sum(shown.mask):,} in the loss mask")
        for text in shown.learned or []:
            print_line(f"  {visible(text)}")


@click.command()
@_folder
@options.output(required=True, metavar="DIR", help="A folder, or a URL.")
@options.number("-n", "--length", required=True, least=1, help="Ids in a row.")
@click.option(
    "--method",
    type=values.one_of(*values.PACKING_METHODS),
    default="concatenate",
    help="Keep the order (the default), or reorder so that documents fit whole.",
)
@click.option(
    "--too-long",
    type=values.one_of(*values.TOO_LONG),
    help="What becomes of a document longer than a row. By default a text is split, and a chat "
    "is an error.",
)
@click.option(
    "--pad-id", type=click.IntRange(min=0), metavar="ID", help="By default the separator."
)
@options.force
@options.as_json
def pack(folder: str, output: str, as_json: bool, **rule: Any) -> None:
    """Pack a corpus into rows of one length, and report the waste.

    \b
    Example:
      toksmith corpus pack shards/ -o rows/ --length 8192 --method best-fit
    """
    toksmith.corpus.pack(folder, output, **rule, progress=is_watched())
    _print_summary(toksmith.corpus.info(output), as_json)


def _print_summary(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    tokenizer, is_packed = summary["tokenizer"], "rows" in summary
    facts = {
        "tokenizer": f"{tokenizer['name'] or 'unnamed'}, {tokenizer['vocab_size']:,} ids",
        "fingerprint": tokenizer["fingerprint"],
        **(_packing_facts(summary) if is_packed else _building_facts(summary)),
        "size": f"{summary['size']:,} bytes",
    }
    for heading, fact in facts.items():
        print_line(f"{heading:13}{visible(fact)}")
    print_line("")
    columns = ["shards", "rows" if is_packed else "documents", "tokens"]
    splits = {name: counts for name, counts in summary["splits"].items() if counts["shards"]}
    rows = [[name, *(f"{counts[key]:,}" for key in columns)] for name, counts in splits.items()]
    print_table([["split", *columns], *rows])
    if not is_packed:
        print_line("")
        bins = summary["lengths"]["histogram"]
        rows = [[f"{bin['from']:,} to {bin['to']:,}", f"{bin['documents']:,}"] for bin in bins]
        print_table([["length", "documents"], *rows])


def _building_facts(summary: dict[str, Any]) -> dict[str, str]:
    settings, lengths = summary["options"], summary["lengths"]
    separator = settings["separator"]
    masks = ", with masks" if settings["masked"] else ""
    chats = {"rewritten": counted(summary["rewritten"], "chat")} if summary["rewritten"] else {}
    return {
        "format": "{format}, {dtype}".format(**settings) + masks,
        "separator": "{token} ({id}), {side} each document".format(**separator)
        if separator
        else "none",
        "inputs": f"{counted(summary['inputs'], 'file')}, {summary['input_size']:,} bytes",
        "skipped": counted(summary["skipped"], "bad record"),
        **chats,
        "lengths": "{shortest:,} to {longest:,} tokens, {mean:,.1f} on average".format(**lengths),
    }


def _packing_facts(summary: dict[str, Any]) -> dict[str, str]:
    return {
        "rows": "{length:,} ids of {dtype}, by {method}".format(**summary["options"]),
        "waste": f"{summary['waste']:.2%}: {counted(summary['padding'], 'id')} of padding",
        "split": counted(summary["split_documents"], "document"),
        "dropped": counted(summary["dropped_tokens"], "token"),
    }
