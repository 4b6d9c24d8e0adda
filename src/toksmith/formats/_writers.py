"""A Spec, written for another library or as toksmith's own file.

A writer always makes the nearest file that its format allows, and reports each way in which that
is not exact. Its caller decides whether to store it.
"""

import codecs
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

from toksmith.errors import ToksmithError
from toksmith.formats import _native
from toksmith.formats._rank_file import writer
from toksmith.formats._report import Report
from toksmith.formats._sentencepiece import writer as _sentencepiece
from toksmith.formats._tokenizer_json import writer as _tokenizer_json
from toksmith.formats._transformers.writer import foreign_settings
from toksmith.formats._transformers.writer import write as write_folder
from toksmith.spec import Spec

__all__ = ["FOLDER", "FORMATS", "Report", "foreign_settings", "is_tokenizer"]


class Writer(NamedTuple):
    file_names: tuple[str, ...]
    """The usual names of the files that it writes."""
    write: Callable[[Spec, Report], tuple[bytes, ...]]
    """Gives the content of each."""


def _one_file(name: str, write: Callable[[Spec, Report], bytes]) -> Writer:
    return Writer((name,), lambda spec, report: (write(spec, report),))


FOLDER = "transformers"
FORMATS: Mapping[str, Writer] = {
    "tokenizer.json": _one_file("tokenizer.json", _tokenizer_json.write),
    "sentencepiece": _one_file("tokenizer.model", _sentencepiece.write),
    "tiktoken": _one_file("tokenizer.tiktoken", writer.write),
    "toksmith": _one_file("tokenizer.toksmith", lambda spec, report: _native.write(spec)),
    FOLDER: Writer(("tokenizer.json", "tokenizer_config.json"), write_folder),
}

_RANK_LINES = rb"(?:\s*+(?:[\w+/]{2}[\w+/=]{2})++[ \t]++[0-9]++)++\s*+"


class _Model(msgspec.Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


class _TokenizerJson(msgspec.Struct):
    """Enough of a tokenizer.json to tell it from a model's settings, which may have a "vocab"."""

    model: _Model


def is_tokenizer(data: bytes) -> bool:
    """Tell whether a file is a tokenizer in one of the formats that are written, and no more."""
    from toksmith.formats._sentencepiece import read as read_sentencepiece

    data = data.removeprefix(codecs.BOM_UTF8)
    # A list of words with their counts can pass for ranks, but has no padded base64.
    if _native.is_native(data) or (b"==" in data and re.fullmatch(_RANK_LINES, data)):
        return True
    try:
        if data.startswith(b"\n") and not data.lstrip().startswith(b"{"):
            read_sentencepiece(data)
        else:
            msgspec.json.decode(data, type=_TokenizerJson)
    except (ToksmithError, ValueError, RecursionError):
        return False
    return True
