"""A Spec, written for another library or as toksmith's own file.

A writer always makes the nearest file that its format allows, and reports each way in which that
is not exact. Whether it is then stored is decided here.
"""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from toksmith.errors import LossyError
from toksmith.formats import _native
from toksmith.formats._write import _rank_file, _sentencepiece, _target, _tokenizer_json
from toksmith.formats._write._report import Report
from toksmith.formats._write._target import FORMATS
from toksmith.spec import Spec

__all__ = ["FORMATS", "Saved", "save", "write"]

_WRITERS: Mapping[str, Callable[[Spec, Report], bytes | Mapping[str, bytes]]] = {
    "tokenizer.json": _tokenizer_json.write,
    "transformers": _tokenizer_json.write_folder,
    "sentencepiece": _sentencepiece.write,
    "tiktoken": _rank_file.write,
    "toksmith": lambda spec, report: _native.write(spec),
}


class Saved(NamedTuple):
    path: Path
    format: str
    report: Report


def write(spec: Spec, path: str | os.PathLike[str], format: str | None, *, lossy: bool) -> Path:
    """What `Tokenizer.save` does. It returns the file or the folder that it wrote."""
    saved = save(spec, path, format, lossy=lossy)
    if saved.report.losses:
        warnings.warn(f"{saved.path} is not exact: {_listed(saved.report)}.", stacklevel=3)
    return saved.path


def save(spec: Spec, path: str | os.PathLike[str], format: str | None, *, lossy: bool) -> Saved:
    """As `write`, for a caller that shows the report itself."""
    target, format = _target.choose(path, format)
    report = Report()
    content = _WRITERS[format](spec, report)
    if report.losses and not lossy:
        raise LossyError(
            f"the format {format} can't hold this tokenizer exactly: {_listed(report)}. "
            "To accept that, pass lossy=True (--lossy on the command line). "
            "A .toksmith file loses nothing."
        )
    _target.put(target, content)
    return Saved(target, format, report)


def _listed(report: Report) -> str:
    if len(report.losses) == 1:
        return report.losses[0]
    return "; ".join(f"({number}) {loss}" for number, loss in enumerate(report.losses, 1))
