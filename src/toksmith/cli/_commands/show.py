"""`toksmith show`"""

import os
from collections.abc import Sequence
from typing import Unpack

import click

import toksmith
from toksmith._documents import read_text
from toksmith._support import counted
from toksmith.cli import _options as options
from toksmith.cli._reading.paths import input_files
from toksmith.cli._render.output import is_watched, note, print_json, print_line, warn

_TRAILING_SPACE = (
    "the text ends with a space, which this tokenizer would join to the next word. "
    "A model goes on badly from there; take the space off a prompt, or use toksmith.heal."
)


@click.command()
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@options.tokenizer
@click.option("--explain", is_flag=True, help="Show each word's merges, lattice or matches too.")
@options.special
@options.encoding
@options.as_json
def show(
    words: Sequence[str],
    explain: bool,
    add_special: bool,
    parse_special: bool,
    encoding: str,
    as_json: bool,
    **tokenizer: Unpack[options.LoadArguments],
) -> None:
    """Show a text's tokens, each above its id.

    With no TEXT, standard input is read. A space is drawn as ␣, and a byte of a partial
    character as \\xNN.

    \b
    Examples:
      toksmith show -t gpt2 "Tokenisation is unglamorous but decisive."
      toksmith show -t gpt2 --explain unglamorous
      head -5 script.py | toksmith show -t gpt-4o
    """
    if words:
        text = " ".join(words)
        if is_watched() and os.path.isfile(text):  # noqa: PTH113 - Path raises on a long name
            note(f"this is the name itself. To show the file, write < {text}")
    else:
        (stdin,) = input_files([])
        text = "".join(read_text(stdin, encoding=encoding))
    tok = toksmith.load(**tokenizer)
    tokens = tok.tokenize(text, add_special=add_special, parse_special=parse_special)
    ids = tokens.ids
    if _has_stray_space(tok, text):
        warn(_TRAILING_SPACE)
    if explain:
        from toksmith.cli._render import explanations
    if as_json:
        result = {
            "tokens": len(ids),
            "ids": ids,
            "pieces": tokens.pieces,
            "offsets": tokens.offsets,
        }
        if explain:
            result["words"] = explanations.as_json(tok, text, parse_special)
        print_json(result)
        return

    from toksmith.cli._render.token_rows import labels, print_tokens

    print_tokens(labels(tok, ids), ids, map(str, ids))
    print_line(f"{counted(len(ids), 'token')}, {counted(len(text), 'character')}")
    if explain:
        explanations.print_all(tok, text, parse_special)


def _has_stray_space(tok: toksmith.Tokenizer, text: str) -> bool:
    """Whether a last space is encoded, although longer tokens start with one."""
    return (
        text.endswith(" ")
        and tok.encode(text) != tok.encode(text[:-1])
        and toksmith.heal(tok, text).prefix.endswith(" ")
    )
