"""`toksmith extend`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

import toksmith
from toksmith._core import inner
from toksmith._documents import find_files
from toksmith._support import counted
from toksmith.cli import _options as options
from toksmith.cli import _training as training
from toksmith.cli import _values as values
from toksmith.cli._reading.paths import input_files, refuse_overwriting
from toksmith.cli._reading.token_lists import read_tokens
from toksmith.cli._render.output import print_result, warn

if TYPE_CHECKING:
    from toksmith.formats import Saved


@click.command()
@options.paths
@options.tokenizer
@options.output(required=True, metavar="PATH", help="The file or folder to write.")
@options.number(
    "-n", "--new-tokens", "size", least=1, help="How many pieces to learn from the PATHs."
)
@click.option("--token", "tokens", multiple=True, metavar="TEXT", help="A token to add as it is.")
@click.option(
    "--token-list",
    "lists",
    type=values.PATH,
    multiple=True,
    metavar="FILE",
    help="A file of such tokens, one a line or as a .json list.",
)
@click.option("--special", multiple=True, metavar="TEXT", help="A special token to add.")
@click.option(
    "--held-out",
    type=values.PATH,
    multiple=True,
    metavar="PATH",
    help="Measure the saving here, and not on a twentieth of the corpus that is set aside.",
)
@training.min_frequency
@training.max_piece_length
@training.weights
@training.max_memory
@training.trace
@options.lossy
@options.force
@options.field
@options.encoding
@options.threads
@options.as_json
def extend(
    paths: Sequence[str],
    output: str,
    size: int | None,
    tokens: Sequence[str],
    lists: Sequence[str],
    special: Sequence[str],
    held_out: Sequence[str],
    trace: bool,
    lossy: bool,
    force: bool,
    field: str | None,
    encoding: str,
    as_json: bool,
    tokenizer: options.LoadArguments,
    **settings: Any,
) -> None:
    """Add pieces to a tokenizer, and keep its old ids.

    With -n they are learned from the PATHs, or from standard input. The options that add tokens
    can be repeated. --json also prints the old ids that each new id replaces.

    \b
    Examples:
      toksmith extend -t HuggingFaceTB/SmolLM2-135M -n 2000 -o extended/ japanese.jsonl
      toksmith extend -t gpt2 --token-list terms.txt --special '<|tool|>' -o tokenizer.json
    """
    from toksmith.formats import Target
    from toksmith.training import whole_texts

    has_list = bool(tokens or lists)
    is_learning = size and not has_list
    is_adding = not size and not paths and (has_list or special)
    if not (is_learning or is_adding):
        raise click.UsageError(
            "Give either -n and the text to learn from, or tokens to add: "
            "--token, --token-list or --special."
        )
    target = Target(output, force=force)
    files = input_files(paths) if size else []
    base = toksmith.load(**tokenizer)
    refuse_overwriting(target.files, [*files, *find_files([*held_out, *lists])], inner(base).files)
    target.check(base.spec)
    extension = toksmith.extend(
        base,
        files=paths or [file.path for file in files] or None,
        new_tokens=size or [*tokens, *read_tokens(lists, encoding)],
        special_tokens=special,
        held_out=whole_texts(held_out, field, encoding) if held_out else None,
        field=field,
        encoding=encoding,
        **training.watched(trace, as_json),
        **settings,
    )
    saved = training.save(extension.tokenizer, target, lossy=lossy)
    for loss in saved.report.losses:
        warn(f"{loss}.")
    print_result(_as_json(extension, saved), _lines(extension, saved), as_json=as_json)


def _as_json(extension: toksmith.Extension, saved: Saved) -> dict[str, object]:
    tok, measured = extension.tokenizer, extension.held_out
    new = extension.parents.items()
    return {
        "path": str(saved.path),
        "format": saved.format,
        **saved.report.arguments,
        "vocab_size": tok.vocab_size,
        "saving": extension.saving,
        "held_out": measured and measured._asdict(),
        "tokens": [{"id": i, "piece": tok.id_to_token(i), "parents": old} for i, old in new],
    }


def _lines(extension: toksmith.Extension, saved: Saved) -> Iterator[str]:
    added, size = counted(len(extension.parents), "new id"), extension.tokenizer.vocab_size
    yield f"Wrote {saved.path} ({saved.format}): {added}, {size:,} in all."
    if extension.held_out:
        before, after, unknown_before, unknown_after = extension.held_out
        change = f"{abs(1 - after / before):.1%} {'more' if after > before else 'fewer'}"
        yield f"Held-out text went from {before:,} tokens to {after:,}: {change}."
        if unknown_before:
            yield f"Its unknown tokens went from {unknown_before:,} to {unknown_after:,}."
