"""The format that the name of a plot asks for."""

from importlib.util import find_spec
from pathlib import Path

from toksmith.errors import ArgumentError, MissingExtraError

_PLOT_FORMATS = ("png", "svg", "pdf")


def plot_format(path: str) -> str:
    """Raises unless a plot can be drawn for this name."""
    format = Path(path).suffix[1:].lower()
    if format not in _PLOT_FORMATS:
        raise ArgumentError(f"{path}: a plot's name must end in .png, .svg or .pdf.")
    if find_spec("matplotlib") is None:
        raise MissingExtraError("a plot needs matplotlib: pip install 'toksmith[plot]'")
    return format
