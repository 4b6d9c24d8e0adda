"""Load a Tokenizer from a name or a path, through the cache of compiled ones."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from toksmith import formats
from toksmith._core import Tokenizer, inner, tokenizer_of
from toksmith._engine import Compiled, find_by_stamp, find_or_compile, image_key, keep_stamp
from toksmith._loading.resolving import resolve
from toksmith._support import stamp
from toksmith.errors import (
    ArgumentError,
    ArgumentTypeError,
    FileError,
    FingerprintError,
    FormatError,
    UnsupportedError,
)
from toksmith.formats import Source

Loadable: TypeAlias = Tokenizer | str | os.PathLike[str]


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    subfolder: str | os.PathLike[str] | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    fingerprint: str | None = None,
) -> Tokenizer:
    """Load a tokenizer. What has been loaded once loads again at once, and offline.

    `source` is a file, a folder, a hub id ("org/name"), a short name ("gpt2"), an OpenAI encoding
    or model ("o200k_base", "gpt-4o"), or "bytes". A file's content tells its format.
    tokenizer_config.json and the other sidecars apply to a folder, a hub id, vocab.txt and
    vocab.json. Any other file stands alone.

    >>> toksmith.load("gpt2").encode("Hello world")
    [15496, 995]
    >>> toksmith.load("google-t5/t5-small", revision="main").vocab_size
    32100

    `revision` is a branch, tag or commit of a hub repository. `subfolder` names a folder or a file
    inside a repository or a local folder.

    A tiktoken rank file that toksmith doesn't know needs its split `pattern`, and takes its
    `special_tokens`. A vocab.json or a GGUF file that holds no split takes a `pattern` too.

    >>> path = toksmith.load("bytes").save("mine.tiktoken")
    >>> toksmith.load(path, pattern=".", special_tokens={"<|end|>": 256}).vocab_size
    257

    With `fingerprint`, a tokenizer that has any other is a FingerprintError.
    """
    expected = None if fingerprint is None else _as_fingerprint(fingerprint)
    tok = _load(source, revision, subfolder, pattern, special_tokens, refresh=False)[0]
    if expected not in (None, tok.fingerprint):
        found = inner(tok).source
        cause = found and formats.why_ids_changed(found.path, found.sidecars)
        advice = "Load the file or the revision= that was pinned; `toksmith diff` compares two."
        raise FingerprintError(
            f"{tok.name} has the fingerprint {tok.fingerprint}, not {expected}, so its ids may "
            f"differ. {cause or advice}"
        )
    return tok


def pull(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    subfolder: str | os.PathLike[str] | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> tuple[Tokenizer, Path | None]:
    """Load the hub's newest version of a tokenizer, and also return its main file's path."""
    return _load(source, revision, subfolder, pattern, special_tokens, refresh=True)


def _as_fingerprint(value: object) -> str:
    if not isinstance(value, str):
        raise ArgumentTypeError(f"fingerprint must be a str, not {type(value).__name__}.")
    text = value.strip().lower()
    if not re.fullmatch("v1:[0-9a-f]{64}", text):
        raise ArgumentError(
            f'fingerprint is {value!r}, not "v1:" and 64 hexadecimal digits. '
            "Give the whole of a Tokenizer's fingerprint, which `toksmith info` prints."
        )
    return text


def _load(
    source: str | os.PathLike[str],
    revision: str | None,
    subfolder: str | os.PathLike[str] | None,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
    refresh: bool,
) -> tuple[Tokenizer, Path | None]:
    if isinstance(source, str) and source == "bytes":
        if subfolder or (revision, pattern, special_tokens) != (None, None, None):
            raise ArgumentError(
                '"bytes" takes no revision= (--revision), subfolder= (--subfolder), '
                "pattern= (--pattern) or special_tokens= (--special-token). Leave them out."
            )
        return Tokenizer(formats.bytes_spec(), name="bytes"), None

    found = resolve(source, revision=revision, subfolder=subfolder, refresh=refresh)
    return load_found(found, pattern, special_tokens), found.path


def load_found(
    found: Source, pattern: str | None = None, special_tokens: Mapping[str, int] | None = None
) -> Tokenizer:
    """Load the files that `resolve` found."""
    try:
        compiled = _compiled(found, pattern, special_tokens)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"can't read {error.filename or found.path}: {error.strerror}.") from None
    return tokenizer_of(compiled, found.name, found)


def _compiled(
    source: Source, pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Compiled:
    specials = dict(special_tokens) if isinstance(special_tokens, Mapping) else special_tokens
    sidecars = source.sidecars or {}
    # Names count too: under a known file's name, other content is an error.
    names = (source.path.name, None if source.sidecars is None else list(sidecars))
    options = repr((names, source.encoding, pattern, specials))
    present = stamp([source.path, *sidecars.values()], options)
    if present and (compiled := find_by_stamp(present)):
        return compiled

    content, beside = formats.read_main_file(source.path), formats.read_sidecars(sidecars)
    key = image_key([content, *beside.values()], options)

    def compile_files() -> Compiled:
        given = None if source.sidecars is None else beside
        spec = formats.read_packed(
            content, given, str(source.path), pattern, special_tokens, source.encoding
        )
        try:
            return Compiled.from_spec(spec, key)
        except (FormatError, UnsupportedError) as error:
            raise type(error)(f"{source.path}: {error}") from None

    compiled = find_or_compile(key, compile_files)
    if present:
        keep_stamp(present, key)
    return compiled


def as_tokenizer(source: Loadable) -> Tokenizer:
    return source if isinstance(source, Tokenizer) else load(source)


def check_tokenizer(tok: object) -> None:
    if not isinstance(tok, Tokenizer):
        raise ArgumentTypeError(
            f"tok must be a Tokenizer, not {type(tok).__name__}; get one from toksmith.load."
        )
