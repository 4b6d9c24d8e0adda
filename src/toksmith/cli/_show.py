"""`toksmith show`"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple, Unpack

import click
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

import toksmith
from toksmith._display import PALETTE, token_label
from toksmith._documents import read_text
from toksmith.cli import _options as options
from toksmith.cli._output import counted, encodable, print_json, print_line

_TOKEN_STYLES = [Style(color="#000000", bgcolor=colour) for colour in PALETTE]
_ID_STYLE = Style(dim=True)
_TRAILING_SPACE = (
    "Warning: the text ends with a space, which this tokenizer would join to the next word. "
    "A model goes on badly from there; take the space off a prompt, or use toksmith.heal."
)


@click.command()
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@options.tokenizer
@options.special
@options.encoding
@options.as_json
def show(
    words: Sequence[str],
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
      head -5 script.py | toksmith show -t gpt-4o
    """
    if words:
        text = " ".join(words)
    else:
        (stdin,) = options.input_files([])
        text = "".join(read_text(stdin, encoding=encoding))
    tok = toksmith.load(**tokenizer)
    tokens = tok.tokenize(text, add_special=add_special, parse_special=parse_special)
    ids = tokens.ids
    if text.endswith(" ") and toksmith.heal(tok, text).prefix.endswith(" "):
        click.echo(_TRAILING_SPACE, err=True)
    if as_json:
        print_json(
            {"tokens": len(ids), "ids": ids, "pieces": tokens.pieces, "offsets": tokens.offsets}
        )
        return

    console = Console()
    cells = _cells(tok, set(ids))
    styles = cycle(_TOKEN_STYLES)
    for row in _rows((cells[id] for id in ids), console.width):
        _print_row(console, row, styles)
    print_line(f"{counted(len(ids), 'token')}, {counted(len(text), 'character')}")


class _Cell(NamedTuple):
    """A token as it is drawn: a column that fits both its label and its id."""

    label: str
    id: str
    width: int
    ends_line: bool


def _cells(tok: toksmith.Tokenizer, ids: Iterable[int]) -> dict[int, _Cell]:
    """A token is drawn as what it adds to a text, or by name if it is special or adds nothing."""
    adds = tok.token_bytes()
    for id in tok.special_tokens.values():
        adds[id] = None
    return {id: _cell(id, adds[id] or tok.id_to_token(id).encode()) for id in ids}


def _cell(id: int, data: bytes) -> _Cell:
    label = token_label(data).replace(" ", "␣" if encodable("␣") == "␣" else "_")
    if label and unicodedata.category(label[0]).startswith("M"):
        label = f"◌{label}"  # a mark needs a base, or it would sit on the token before
    label = encodable(label)
    return _Cell(label, str(id), max(cell_len(label), len(str(id))), b"\n" in data)


def _rows(cells: Iterable[_Cell], width: int) -> Iterator[list[_Cell]]:
    """Break where the text does, and where the terminal is full."""
    row: list[_Cell] = []
    used = 0
    for cell in cells:
        if row and (row[-1].ends_line or used + cell.width > width):
            yield row
            row, used = [], 0
        row.append(cell)
        used += cell.width + 1
    if row:
        yield row


def _print_row(console: Console, row: Sequence[_Cell], styles: Iterator[Style]) -> None:
    # Segments are never read as markup, so a token such as "[bold]" stays text.
    labels = []
    for cell in row:
        padding = " " * (cell.width - cell_len(cell.label) + 1)
        labels += [Segment(cell.label, next(styles)), Segment(padding)]
    ids = " ".join(cell.id.ljust(cell.width) for cell in row).rstrip()
    drawing = Segments([*labels[:-1], Segment.line(), Segment(ids, _ID_STYLE), Segment.line()])
    with console.capture() as capture:  # left to print, rich would exit with 1 on a closed pipe
        console.print(drawing, crop=False)
    print_line(capture.get())
