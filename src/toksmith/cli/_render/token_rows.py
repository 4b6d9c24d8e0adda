"""Drawing tokens in colour, each above a caption such as its id."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from toksmith import Tokenizer
from toksmith._support import PALETTE, token_label
from toksmith.cli._render.output import encodable, print_line, with_spaces_shown

_TOKEN_STYLES = [Style(color="#000000", bgcolor=colour) for colour in PALETTE]
_CAPTION_STYLE = Style(dim=True)


class Label(NamedTuple):
    text: str
    width: int
    ends_line: bool


class _Cell(NamedTuple):
    """A token as it is drawn: a column that fits both its label and its caption."""

    label: Label
    caption: str
    width: int


def labels(tok: Tokenizer, ids: Iterable[int]) -> dict[int, Label]:
    """Label each id with what it adds to a text, or by name if it is special or adds nothing."""
    adds = tok.token_bytes()
    for id in tok.special_tokens.values():
        adds[id] = None
    return {id: _label(adds[id] or tok.id_to_token(id).encode()) for id in set(ids)}


def print_tokens(labels: Mapping[int, Label], ids: Iterable[int], captions: Iterable[str]) -> None:
    """Draw the tokens of `ids` above their captions, wrapped to the terminal's width."""
    console, styles = Console(), cycle(_TOKEN_STYLES)
    cells = (
        _Cell(labels[id], caption, max(labels[id].width, len(caption)))
        for id, caption in zip(ids, captions, strict=True)
    )
    for line in _lines(cells, console.width):
        _print_cells(console, line, styles)


def _label(data: bytes) -> Label:
    text = with_spaces_shown(token_label(data))
    if text and unicodedata.category(text[0]).startswith("M"):
        text = f"◌{text}"  # a mark needs a base, or it would sit on the token before
    text = encodable(text)
    return Label(text, cell_len(text), b"\n" in data)


def _lines(cells: Iterable[_Cell], width: int) -> Iterator[list[_Cell]]:
    """Group cells into lines, breaking where the text does and where the terminal is full."""
    line: list[_Cell] = []
    used = 0
    for cell in cells:
        if line and (line[-1].label.ends_line or used + cell.width > width):
            yield line
            line, used = [], 0
        line.append(cell)
        used += cell.width + 1
    if line:
        yield line


def _print_cells(console: Console, line: Sequence[_Cell], styles: Iterator[Style]) -> None:
    # Segments are never read as markup, so a token such as "[bold]" stays text.
    tokens = []
    for label, _, width in line:
        tokens += [Segment(label.text, next(styles)), Segment(" " * (width - label.width + 1))]
    below = Segment(" ".join(c.caption.ljust(c.width) for c in line).rstrip(), _CAPTION_STYLE)
    drawing = Segments([*tokens[:-1], Segment.line(), below, Segment.line()])
    with console.capture() as capture:  # left to print, rich would exit with 1 on a closed pipe
        console.print(drawing, crop=False)
    print_line(capture.get())
