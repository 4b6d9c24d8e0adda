"""`toksmith train`"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toksmith import load
from toksmith._core import inner
from toksmith._documents import find_files
from toksmith._support import check_output, counted
from toksmith.cli import _options as options
from toksmith.cli import _training as training
from toksmith.cli import _values as values
from toksmith.cli._reading.paths import input_files, refuse_overwriting
from toksmith.cli._render.output import encodable, print_result
from toksmith.cli._render.plots import check_plot, store_plot

if TYPE_CHECKING:
    from toksmith.training import SweepRow

_BAR = 24  # columns


def _parse_sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    sizes = [] if text is None else text.replace(",", " ").split() or [text]
    if not all(size.isdecimal() and not size.startswith("0") for size in sizes):
        raise click.BadParameter(f"{text!r} is not a list of sizes, such as 8000,16000,32000.")
    return sorted({click.INT(size) for size in sizes})


@click.command()
@options.paths
@options.output(metavar="PATH", help="The tokenizer's file or folder.")
@click.option("-n", "--vocab-size", type=int, metavar="N", help="All the ids. 32,000 by default.")
@click.option(
    "-a",
    "--algorithm",
    type=values.one_of(*values.ALGORITHMS),
    help="By default, the pipeline's own, or else bpe.",
)
@click.option("--preset", type=values.one_of(*values.PRESETS), help="The pipeline.")
@click.option(
    "-t",
    "--like",
    type=values.TOKENIZER,
    metavar="NAME",
    help="Take this tokenizer's pipeline and tokens.",
)
@click.option("--pattern", metavar="REGEX", help="Cut words at this, not at the pipeline's own.")
@click.option("--split-digits", is_flag=True, help="Keep each digit a token by itself.")
@click.option(
    "--special",
    "special_tokens",
    multiple=True,
    metavar="TEXT",
    help="A special token. Repeat it for each.",
)
@click.option(
    "--reserved-tokens",
    default=0,
    metavar="N",
    help="How many more special tokens to keep for later.",
)
@training.min_frequency
@training.max_piece_length
@click.option(
    "--character-coverage",
    default=1.0,
    metavar="SHARE",
    help="Leave out the rarest characters, keeping this share of the text, such as 0.9995.",
)
@click.option(
    "--score", type=values.one_of(*values.SCORES), default="frequency", help="What ranks merges."
)
@training.weights
@training.max_memory
@click.option(
    "--save-counts", type=values.OUTPUT, metavar="FILE", help="Write the word counts, for --counts."
)
@click.option(
    "--counts",
    type=values.PATH,
    multiple=True,
    metavar="PATH",
    help="Learn from saved counts: a file, or a folder of them. Repeat it to add more.",
)
@click.option(
    "--sweep",
    metavar="N,N,...",
    callback=_parse_sizes,
    help="Compare these sizes. The output, if any, is a folder for a file of each.",
)
@click.option(
    "--held-out",
    type=values.PATH,
    multiple=True,
    metavar="PATH",
    help="Measure a sweep here, and not on a twentieth of the corpus that is set aside.",
)
@click.option(
    "--dimension",
    type=click.IntRange(1, 2**32),
    default=4096,
    metavar="D",
    help="The width of an embedding, for a sweep. 4,096 by default.",
)
@click.option(
    "--plot", type=values.OUTPUT, metavar="FILE", help="Draw a sweep in a .png, .svg or .pdf file."
)
@training.trace
@options.force
@options.field
@options.encoding
@options.threads
@options.as_json
def train(
    paths: Sequence[str],
    output: str | None,
    vocab_size: int | None,
    like: str | None,
    weights: dict[Any, float],
    save_counts: str | None,
    sweep: list[int],
    held_out: Sequence[str],
    dimension: int,
    plot: str | None,
    trace: bool,
    force: bool,
    field: str | None,
    encoding: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn a vocabulary from files.

    A PATH is a file of text, JSON Lines, CSV, Parquet or Arrow, a folder, a pattern or a URL.
    With no PATH and no --counts, standard input is read. The format follows the output's name.

    \b
    Examples:
      toksmith train -n 32000 --special '<|endoftext|>' -o tokenizer.json corpus/
      toksmith train --like bert-base-uncased -o my-bert/ a.txt b.txt --weight b.txt=3
      toksmith train --sweep 8000,16000,32000 --plot sizes.png corpus/
    """
    from toksmith.formats import Target
    from toksmith.training import (
        COUNTS,
        HeldOut,
        Setup,
        find_sources,
        learn,
        measure_sweep,
        plot_sweep,
        watching,
        whole_texts,
    )

    if sweep and vocab_size is not None:
        raise click.UsageError("Give either --vocab-size or --sweep.")
    if not sweep and (held_out or plot):
        raise click.UsageError("--held-out and --plot are for --sweep.")
    if sweep and settings["counts"] and not (paths or held_out):
        raise click.UsageError(
            "Counts hold no text to measure a sweep on. Name some with --held-out."
        )
    if output is None and not (sweep or trace or save_counts):
        raise click.UsageError("Say where the tokenizer goes, as with -o tokenizer.json.")
    if not paths and not settings["counts"]:
        paths = [file.path for file in input_files(paths)]
    base = None if like is None else load(like)
    setup = Setup(like=base, **settings)
    sizes = [*map(setup.checked_size, sweep or [32_000 if vocab_size is None else vocab_size])]
    if output is None and not (sweep or trace):
        sizes = []

    targets = {
        size: Target(Path(output, f"tokenizer-{size}.json") if sweep else output, force=force)
        for size in sizes
        if output is not None
    }
    refuse_overwriting(
        [*(file for target in targets.values() for file in target.files), save_counts, plot],
        find_files([*paths, *held_out, *settings["counts"]]),
        inner(base).files if base else (),
    )
    for target in targets.values():
        target.check(setup.plan.recipe)
    if save_counts:
        check_output(Path(save_counts), COUNTS, force=force)
    if plot:
        check_plot(plot, force=force)

    unseen = HeldOut()
    unseen.texts += whole_texts(held_out, field, encoding)
    with watching(**training.watched(trace, as_json)) as watcher:
        found = find_sources(
            None, paths, weights, field=field, encoding=encoding, progress=watcher.progress
        )
        if sweep and not held_out:
            found = unseen.rest_of(found)
        counts = setup.count(found)
        if save_counts:
            counts.save(save_counts, force=force)
        trained = {size: learn(counts, setup.plan, size, setup.threads, watcher) for size in sizes}

    result: dict[str, Any] = {
        "words": counts.total,
        "distinct": len(counts),
        "pruned": counts.pruned,
    }
    lines = [f"Counted {counted(counts.total, 'word')}, {len(counts):,} distinct."]
    if save_counts:
        result["counts"] = save_counts
        lines.append(f"Wrote {save_counts} (word counts).")
    for size, tok in trained.items():
        if not sweep:
            result |= {"vocab_size": tok.vocab_size, "fingerprint": tok.fingerprint}
        if output is not None:
            saved = training.save(tok, targets[size])
            result["path"] = output
            result |= {"format": saved.format, **saved.report.arguments}
            lines.append(f"Wrote {saved.path} ({saved.format}): {counted(tok.vocab_size, 'id')}.")
    if sweep:
        rows = measure_sweep(trained.values(), unseen.texts, dimension, setup.threads)
        result["sweep"] = [row._asdict() for row in rows]
        lines += ["", *_table(rows, dimension)]
        if plot:
            store_plot(plot, plot_sweep(rows, dimension), force=force)
    print_result(result, lines, as_json=as_json)


def _table(rows: Sequence[SweepRow], dimension: int) -> list[str]:
    best = max(row.bytes_per_token for row in rows)
    block = "█" if encodable("█") == "█" else "#"
    return [
        f"{'size':>9}  {f'V x {dimension:,}':>14}  {'attention':>9}  {'bytes/token':>11}",
        *(
            f"{row.vocab_size:>9,}  {row.embedding_parameters:>14,}  {row.attention_cost:>9.3f}  "
            f"{row.bytes_per_token:>11.3f}  {block * round(_BAR * row.bytes_per_token / best)}"
            for row in rows
        ),
    ]
