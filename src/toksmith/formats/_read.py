"""Tell a file's format by its content, and hand the file to that format's reader."""

import codecs
import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import NamedTuple

from toksmith.errors import ArgumentError, ToksmithError
from toksmith.formats import _gguf, _native, _rank_file, _rwkv, _tekken, _tokenizer_json
from toksmith.formats._wrong_files import explain_file
from toksmith.spec import Spec

_JSON_OBJECT = re.compile(rb'\s*\{\s*(?:["}]|\Z)')
_TEKKEN_PIECE = re.compile(rb'"token_bytes"\s*:\s*"')
_RANK_LINE = re.compile(rb"\s*[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]+[ \t]*(?:[\r\n]|\Z)")
_RWKV_LINE = re.compile(rb"""\s*[0-9]+ b?['"].+['"] [0-9]+[ \t]*(?:[\r\n]|\Z)""")
# protobuf: the first entry's tag and length, its text's tag and length, the text, and the tag of
# its score or type, or else the start of the next entry.
_FIRST_PIECE = re.compile(rb"(?s)\n[\x80-\xff]?[^\x80-\xff]\n.{2,300}?(?:[\x15\x18]|\n[\3-\x1f]\n)")


class _Format(NamedTuple):
    title: str
    fits: Callable[[bytes], object]
    read: Callable[[bytes], Spec]
    check: Callable[[Spec, str], None] | None = None
    """Compares the result with what the file's name promises."""


def _is_tekken(data: bytes) -> bool:
    return bool(_JSON_OBJECT.match(data) and _TEKKEN_PIECE.search(data))


def _read_sentencepiece(data: bytes) -> Spec:
    from toksmith.formats import _sentencepiece  # protobuf is slow to import

    return _sentencepiece.read(data)


# The formats that describe a whole tokenizer. The first that fits wins.
_FORMATS = [
    _Format("a toksmith file", _native.is_native, _native.read),
    _Format("a GGUF file", _gguf.is_gguf, _gguf.read),
    _Format("a tekken.json", _is_tekken, _tekken.read),
    _Format("a tokenizer.json", _JSON_OBJECT.match, _tokenizer_json.read),
    _Format("an RWKV vocabulary", _RWKV_LINE.match, _rwkv.read, _rwkv.check_size),
    _Format("a SentencePiece model", _FIRST_PIECE.match, _read_sentencepiece),
]


def read(
    data: bytes,
    *,
    name: str,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    encoding: str | None = None,
) -> Spec:
    """Read the content of a file that holds a tokenizer by itself.

    `name` is the file's path, which every error starts with. The other arguments are for rank
    files, which hold neither a split pattern nor special tokens: `pattern` and `special_tokens`
    supply them, or replace a known file's. `encoding` picks one of OpenAI's encodings that share
    a file, such as "o200k_harmony".
    """
    data = data.removeprefix(codecs.BOM_UTF8)
    file_name = PurePath(name).name
    try:
        if _RANK_LINE.match(data):
            return _rank_file.read(data, file_name, pattern, special_tokens, encoding)
        found = next((candidate for candidate in _FORMATS if candidate.fits(data)), None)
        if found is None:
            raise explain_file(data)
        _refuse_arguments(found, pattern, special_tokens, encoding)
        spec = found.read(data)
        if found.check:
            found.check(spec, file_name)
        return spec
    except ToksmithError as error:
        error.args = (f"{name}: {error}",)
        raise


def _refuse_arguments(found: _Format, *values: object) -> None:
    names = ("pattern= (--pattern)", "special_tokens= (--special-token)", "encoding=")
    for argument, value in zip(names, values, strict=True):
        if value is not None:
            raise ArgumentError(
                f"{argument} is only for tiktoken rank files; {found.title} describes the "
                "whole tokenizer itself. Leave the argument out."
            )
