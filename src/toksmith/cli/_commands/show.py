"""`toksmith show`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import groupby

import click

import toksmith
from toksmith import audit
from toksmith._documents import read_text
from toksmith._support import counted
from toksmith.cli import _options as options
from toksmith.cli._reading.paths import input_files
from toksmith.cli._render.output import (
    encodable,
    is_watched,
    note,
    print_json,
    print_line,
    warn,
    with_spaces_shown,
)

_TRAILING_SPACE = (
    "the text ends with a space, which this tokenizer would join to the next word. "
    "A model goes on badly from there; take the space off a prompt, or use toksmith.heal."
)


@click.command()
@click.argument("arguments", nargs=-1, metavar="[TEXT]...")
@options.tokenizer
@click.option("--explain", is_flag=True, help="Show each word's merges, lattice or matches too.")
@options.special
@options.encoding
@options.as_json
def show(
    arguments: Sequence[str],
    explain: bool,
    add_special: bool,
    parse_special: bool,
    encoding: str,
    as_json: bool,
    tokenizer: options.LoadArguments,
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
    if arguments:
        text = " ".join(arguments)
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
    explained = audit.explain(tok, text, parse_special=parse_special) if explain else []
    if as_json:
        result = {
            "tokens": len(ids),
            "ids": ids,
            "pieces": tokens.pieces,
            "offsets": tokens.offsets,
        }
        if explain:
            result["words"] = list(map(_as_json, explained))
        print_json(result)
        return

    from toksmith.cli._render.token_rows import labels, print_tokens

    print_tokens(labels(tok, ids), ids, map(str, ids))
    print_line(f"{counted(len(ids), 'token')}, {counted(len(text), 'character')}")
    for explanation in explained:
        _print_explanation(tok, explanation)


def _has_stray_space(tok: toksmith.Tokenizer, text: str) -> bool:
    """Tell whether the text ends in a space that the tokenizer would join to the next word."""
    return (
        text.endswith(" ")
        and tok.encode(text) != tok.encode(text[:-1])
        and toksmith.heal(tok, text).prefix.endswith(" ")
    )


def _as_json(explanation: audit.Explanation) -> dict[str, object]:
    stages = [stage._asdict() for stage in explanation.stages]
    return vars(explanation) | {"stages": stages, "edges": [e._asdict() for e in explanation.edges]}


def _print_explanation(tok: toksmith.Tokenizer, explanation: audit.Explanation) -> None:
    lines = [*_stage_lines(tok, explanation), *_edge_lines(tok, explanation)]
    pieces = (_drawn(audit.piece_label(tok, piece)) for piece in explanation.pieces)
    lines += [("tokens", " ".join(pieces)), ("ids", " ".join(map(str, explanation.ids)))]
    word = click.style(_drawn(audit.piece_label(tok, explanation.word)), bold=True)
    width = max(len(caption) for caption, _ in lines)
    click.echo(f"\n{word}: {audit.RULE_NAMES[explanation.rule]}")
    for caption, line in lines:
        click.echo(f"  {caption:<{width}}  {line}")


def _stage_lines(tok: toksmith.Tokenizer, explanation: audit.Explanation) -> list[tuple[str, str]]:
    lines = []
    for stage in explanation.stages:
        pieces = [_drawn(audit.piece_label(tok, piece)) for piece in stage.pieces]
        if stage.at is not None:
            pieces[stage.at] = _marked(pieces[stage.at])
        lines.append((audit.stage_caption(stage), " ".join(pieces)))
    return lines


def _edge_lines(tok: toksmith.Tokenizer, explanation: audit.Explanation) -> list[tuple[str, str]]:
    """Return a caption and a line for each place in the word at which pieces start."""
    lines = []
    for start, edges in groupby(explanation.edges, lambda edge: edge.start):
        cells = []
        for edge in edges:
            piece = _drawn(audit.edge_label(tok, explanation, edge))
            cell = f"{piece} {audit.edge_caption(edge)}".rstrip()
            cells.append(_marked(cell) if edge.chosen else cell)
        lines.append((f"from {start}", "  ".join(cells)))
    return lines


def _drawn(label: str) -> str:
    return encodable(with_spaces_shown(label))


def _marked(text: str) -> str:
    return click.style(f"[{text}]", bold=True)
