"""Checking and writing a plot's file, in the format that its name asks for."""

from __future__ import annotations

import io
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from toksmith._support import Kind, check_output, start_of, store
from toksmith.errors import ArgumentError, MissingExtraError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_CREATOR = "toksmith, with Matplotlib"
"""Each format keeps this as plain text, which tells our plots from a user's own pictures."""
_PLOT = Kind("a plot that toksmith drew", lambda path: _CREATOR.encode() in start_of(path, 8 << 20))


def check_plot(path: str, *, force: bool) -> None:
    """Raise unless a plot can be drawn, and stored at this path."""
    if _format_of(path) not in _FORMATS:
        raise ArgumentError(f"{path}: a plot's name must end in .png, .svg or .pdf.")
    if find_spec("matplotlib") is None:
        raise MissingExtraError("a plot needs matplotlib: pip install 'toksmith[plot]'")
    check_output(Path(path), _PLOT, force=force)


def store_plot(path: str, figure: Figure, *, force: bool) -> None:
    data = io.BytesIO()
    figure.savefig(data, format=_format_of(path), dpi=150, metadata={"Creator": _CREATOR})
    store(Path(path), data.getvalue(), _PLOT, force=force)


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower()
