"""Tell a file's format, and hand the file to that format's reader."""

import codecs
import re
from collections.abc import Mapping
from pathlib import PurePath

from toksmith.errors import ArgumentError, ToksmithError
from toksmith.formats import _rank_file, _tokenizer_json
from toksmith.formats._wrong_files import explain_file
from toksmith.spec import Spec

_JSON_OBJECT = re.compile(rb'\s*\{\s*(?:["}]|\Z)')
_RANK_LINE = re.compile(rb"\s*[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]+[ \t]*(?:[\r\n]|\Z)")


def read(
    data: bytes,
    *,
    name: str,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    encoding: str | None = None,
) -> Spec:
    """Read the content of a tokenizer.json or of a tiktoken rank file.

    `name` is the file's path, which every error starts with. The other arguments are for rank
    files, which hold neither a split pattern nor special tokens: `pattern` and `special_tokens`
    supply them, or replace a known file's. `encoding` picks one of OpenAI's encodings that share
    a file, such as "o200k_harmony".
    """
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        if _RANK_LINE.match(data):
            return _rank_file.read(data, PurePath(name).name, pattern, special_tokens, encoding)
        if not _JSON_OBJECT.match(data):
            raise explain_file(data)
        _refuse(pattern=pattern, special_tokens=special_tokens, encoding=encoding)
        return _tokenizer_json.read(data)
    except ToksmithError as error:
        error.args = (f"{name}: {error}",)
        raise


def _refuse(**rank_file_arguments: object) -> None:
    for keyword, value in rank_file_arguments.items():
        if value is not None:
            raise ArgumentError(
                f"{keyword}= is only for tiktoken rank files; a tokenizer.json describes the "
                "whole tokenizer itself. Leave the argument out."
            )
