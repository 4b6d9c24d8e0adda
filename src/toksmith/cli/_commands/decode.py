"""`toksmith decode`"""

import re
import sys
from collections.abc import Iterable, Sequence

import click

import toksmith
from toksmith._core import inner
from toksmith._documents import STDIN, read_text
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._reading.id_lines import Run, parse_ids
from toksmith.cli._reading.paths import input_files, refuse_output_among
from toksmith.cli._render.progress import progress_bar
from toksmith.cli._render.texts import Texts, write_texts
from toksmith.errors import UnknownIdError


@click.command()
@click.argument("arguments", nargs=-1, metavar="[ID... | PATH...]", type=values.PATH)
@options.tokenizer
@click.option("--skip-special", is_flag=True, help="Leave out special tokens, such as BOS.")
@options.encoding
@options.as_json
def decode(
    arguments: Sequence[str],
    skip_special: bool,
    encoding: str,
    as_json: bool,
    tokenizer: options.LoadArguments,
) -> None:
    """Turn ids back into text.

    Give the ids as arguments, or give what 'toksmith encode' wrote, as files or on standard
    input. Each document starts on a new line; with --json, it is a line {"text": ...}.

    \b
    Examples:
      toksmith decode -t gpt2 464 3139 318
      toksmith encode -t gpt2 notes.txt | toksmith decode -t gpt2
    """
    files = [] if arguments and _looks_like_ids(arguments[0]) else input_files(arguments)
    refuse_output_among(files)
    tok = toksmith.load(**tokenizer)

    with progress_bar(files, wanted=not sys.stdout.isatty()) as progress:
        sources: list[tuple[str, Iterable[str]]] = [
            (file.name, read_text(file, encoding=encoding, progress=progress)) for file in files
        ] or [("arguments", [" ".join(arguments)])]
        runs = (run for name, blocks in sources for run in parse_ids(blocks, name))
        decoded = _decoded(tok, runs, skip_special, "replace" if as_json else "surrogateescape")
        write_texts(decoded, as_json=as_json)


def _looks_like_ids(argument: str) -> bool:
    return argument != STDIN and re.fullmatch(r"[][\d\s,-]*", argument) is not None


def _decoded(
    tok: toksmith.Tokenizer, runs: Iterable[Run], skip_special: bool, errors: str
) -> Texts:
    read = inner(tok).reader(skip_special, errors)
    for run in runs:
        try:
            yield read(run.ids, run.ends), run.ends
        except UnknownIdError:  # its position is in the run, which the user can't see
            known = tok.token_bytes()
            unknown = next(id for id in run.ids if id >= len(known) or known[id] is None)
            raise UnknownIdError(
                f"{run.place}: {tok.name} has no id {unknown}. "
                "Decode with the tokenizer that made the ids"
            ) from None
        if run.ends:
            read = inner(tok).reader(skip_special, errors)
