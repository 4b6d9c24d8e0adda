"""Tell a file's format by its content, and hand the file to that format's reader."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from toksmith.errors import ArgumentError, ToksmithError
from toksmith.formats import _native
from toksmith.formats._wrong_files import explain_file
from toksmith.spec import Spec

_JSON_OBJECT = rb'\s*\{\s*(?:["}]|\Z)'
_TEKKEN_PIECE = rb'"token_bytes"\s*:\s*"'
_RANK_LINE = rb"\s*[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]+[ \t]*(?:[\r\n]|\Z)"
_RWKV_LINE = rb"""\s*[0-9]+ b?['"].+['"] [0-9]+[ \t]*(?:[\r\n]|\Z)"""
# protobuf: the first entry's tag and length, its text's tag and length, the text, and the tag of
# its score or type, or else the start of the next entry.
_FIRST_PIECE = rb"(?s)\n[\x80-\xff]?[^\x80-\xff]\n.{2,300}?(?:[\x15\x18]|\n[\3-\x1f]\n)"


class _Format(NamedTuple):
    title: str
    fits: Callable[[bytes], object]
    module: str
    """It has `read`, and may have `check_name`, which compares the result with what the file's
    name promises. A load imports only the one that it needs."""


def is_gguf(head: bytes) -> bool:
    """Whether a file that starts with these bytes, four or more, is a GGUF file."""
    return head.startswith(b"GGUF")


def is_other_binary(head: bytes) -> bool:
    """Whether a file that starts with these bytes, a thousand or more, is surely no tokenizer."""
    return b"\0" in head[:64] and not any(format.fits(head) for format in _FORMATS)


def _is_tekken(data: bytes) -> bool:
    could_be = re.match(_JSON_OBJECT, data) and b"token_bytes" in data  # quicker than the pattern
    return bool(could_be and re.search(_TEKKEN_PIECE, data))


# The formats that describe a whole tokenizer. The first that fits wins.
_FORMATS = [
    _Format("a toksmith file", _native.is_native, "_native"),
    _Format("a GGUF file", is_gguf, "_gguf"),
    _Format("a tekken.json", _is_tekken, "_tekken"),
    _Format("a tokenizer.json", partial(re.match, _JSON_OBJECT), "_tokenizer_json"),
    _Format("an RWKV vocabulary", partial(re.match, _RWKV_LINE), "_rwkv"),
    _Format("a SentencePiece model", partial(re.match, _FIRST_PIECE), "_sentencepiece"),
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
    with naming(name):
        if re.match(_RANK_LINE, data):
            from toksmith.formats import _rank_file

            return _rank_file.read(data, file_name, pattern, special_tokens, encoding)
        found = next((candidate for candidate in _FORMATS if candidate.fits(data)), None)
        if found is None:
            raise explain_file(data)
        # A GGUF file with merges may lack its split. Its reader knows whether it does.
        may_lack_split = is_gguf(data) and b"tokenizer.ggml.merges" in data
        split = {"pattern": pattern} if may_lack_split else {}
        _refuse_arguments(found, None if split else pattern, special_tokens, encoding)
        reader = import_module(f"toksmith.formats.{found.module}")
        spec: Spec = reader.read(data, **split)
        if hasattr(reader, "check_name"):
            reader.check_name(spec, file_name)
        return spec


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start each error with the file's path."""
    try:
        yield
    except ToksmithError as error:
        error.args = (f"{name}: {error}",)
        raise


def _refuse_arguments(found: _Format, *values: object) -> None:
    names = ("pattern= (--pattern)", "special_tokens= (--special-token)", "encoding=")
    for argument, value in zip(names, values, strict=True):
        if value is not None:
            others = " and others that hold no split" if argument == names[0] else ""
            raise ArgumentError(
                f"{argument} is only for tiktoken rank files{others}; {found.title} describes "
                "the whole tokenizer itself. Leave the argument out."
            )
