"""Drawing how words became their tokens."""

from itertools import groupby

import click

from toksmith import Tokenizer
from toksmith.audit import (
    RULE_NAMES,
    Explanation,
    edge_caption,
    edge_label,
    explain,
    piece_label,
    stage_caption,
)
from toksmith.cli._render.output import encodable
from toksmith.cli._render.token_rows import with_spaces_shown


def as_json(tok: Tokenizer, text: str, parse_special: bool) -> list[dict[str, object]]:
    return [
        vars(word)
        | {"stages": [s._asdict() for s in word.stages], "edges": [e._asdict() for e in word.edges]}
        for word in explain(tok, text, parse_special=parse_special)
    ]


def print_all(tok: Tokenizer, text: str, parse_special: bool) -> None:
    for word in explain(tok, text, parse_special=parse_special):
        _print_word(tok, word)


def _print_word(tok: Tokenizer, explanation: Explanation) -> None:
    rows = [*_stage_rows(tok, explanation), *_edge_rows(tok, explanation)]
    pieces = (_drawn(piece_label(tok, piece)) for piece in explanation.pieces)
    rows += [("tokens", " ".join(pieces)), ("ids", " ".join(map(str, explanation.ids)))]
    word = click.style(_drawn(piece_label(tok, explanation.word)), bold=True)
    width = max(len(caption) for caption, _ in rows)
    click.echo(f"\n{word}: {RULE_NAMES[explanation.rule]}")
    for caption, row in rows:
        click.echo(f"  {caption:<{width}}  {row}")


def _stage_rows(tok: Tokenizer, explanation: Explanation) -> list[tuple[str, str]]:
    rows = []
    for stage in explanation.stages:
        parts = [_drawn(piece_label(tok, piece)) for piece in stage.pieces]
        if stage.at is not None:
            parts[stage.at] = _marked(parts[stage.at])
        rows.append((stage_caption(stage), " ".join(parts)))
    return rows


def _edge_rows(tok: Tokenizer, explanation: Explanation) -> list[tuple[str, str]]:
    """A row for each place at which pieces start."""
    rows = []
    for start, edges in groupby(explanation.edges, lambda edge: edge.start):
        cells = []
        for edge in edges:
            piece = _drawn(edge_label(tok, explanation, edge))
            cell = f"{piece} {edge_caption(edge)}".rstrip()
            cells.append(_marked(cell) if edge.chosen else cell)
        rows.append((f"from {start}", "  ".join(cells)))
    return rows


def _drawn(label: str) -> str:
    return encodable(with_spaces_shown(label))


def _marked(text: str) -> str:
    return click.style(f"[{text}]", bold=True)
