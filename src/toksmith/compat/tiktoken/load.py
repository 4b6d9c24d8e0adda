"""Stands in for `tiktoken.load`: vocabularies' files, from a path or an address.

Downloads are kept where tiktoken keeps them. A local file is read afresh each time.
"""

import codecs
import hashlib
import os
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from toksmith._loading import fetch_openai, in_tiktoken_cache
from toksmith._support import store, write_atomically
from toksmith.compat.tiktoken.core import MismatchError
from toksmith.errors import FileError, FormatError, MissingExtraError, NotFoundError
from toksmith.formats import OPENAI_FILES
from toksmith.spec import ALPHABET, spell, unspell

_Place: TypeAlias = str | os.PathLike[str]

_TIMEOUT_SECONDS = 30.0


def load_tiktoken_bpe(
    tiktoken_bpe_file: _Place, expected_hash: str | None = None
) -> dict[bytes, int]:
    """Read a rank file, whose SHA-256 must be `expected_hash` if that is given.

    As in tiktoken, and unlike `toksmith.load`, any set of tokens and ranks will do.
    """
    ranks = {}
    for number, line in enumerate(_lines(tiktoken_bpe_file, expected_hash), 1):
        if fields := line.split():
            try:
                token, rank = fields
                ranks[a2b_base64(token)] = int(rank)
            except ValueError:
                raise FormatError(
                    f"{tiktoken_bpe_file}: line {number}, {line[:60]!r}, is not base64 and a rank. "
                    "Check that this is a rank file."
                ) from None
    return ranks


def dump_tiktoken_bpe(bpe_ranks: dict[bytes, int], tiktoken_bpe_file: _Place) -> None:
    """Write a rank file."""
    data = b"".join(
        b"%b %d\n" % (b2a_base64(token, newline=False), bpe_ranks[token])
        for token in sorted(bpe_ranks, key=bpe_ranks.__getitem__)
    )
    place = os.fspath(tiktoken_bpe_file)
    if "://" not in place:
        from toksmith.formats import TOKENIZER

        store(Path(place), data, TOKENIZER, force=False)
        return
    try:
        with _blobfile().BlobFile(place, "wb") as out:
            out.write(data)
    except OSError as error:
        raise FileError(f"Can't write {place}: {error.strerror or error}.") from error


def data_gym_to_mergeable_bpe_ranks(
    vocab_bpe_file: _Place,
    encoder_json_file: _Place,
    vocab_bpe_hash: str | None = None,
    encoder_json_hash: str | None = None,
    clobber_one_byte_tokens: bool = False,
) -> dict[bytes, int]:
    """Read ranks from GPT-2's two files. The bytes' ids must come first, and then the merges'.

    With `clobber_one_byte_tokens`, the single bytes may have any ids.
    """
    ranks = _ranks_in_json(read_file_cached(encoder_json_file, encoder_json_hash))
    merges = filter(None, map(bytes.split, _lines(vocab_bpe_file, vocab_bpe_hash)[1:]))
    pieces = [*sorted(ALPHABET), *(b"".join(pair).decode(errors="replace") for pair in merges)]
    expected = {piece: rank for rank, piece in enumerate(pieces)}
    found = {spell(token): rank for token, rank in ranks.items()}
    if clobber_one_byte_tokens:
        expected |= {piece: rank for piece, rank in found.items() if len(piece) == 1}
    if found != expected:
        raise MismatchError(
            f"the ids in {encoder_json_file} don't follow the merges in {vocab_bpe_file}, so "
            "they are not ranks. toksmith.load reads such a pair of files."
        )
    return ranks


def read_file_cached(blobpath: _Place, expected_hash: str | None = None) -> bytes:
    """Read a file, or its cached download. Its SHA-256 must be `expected_hash`, if given."""
    place = os.fspath(blobpath)
    is_remote = "://" in place
    if is_remote and (data := _cached(place, expected_hash)) is not None:
        return data
    data = read_file(place)
    if expected_hash and not check_hash(data, expected_hash):
        raise FormatError(
            f"Hash mismatch: the SHA-256 of {place} is not {expected_hash}. "
            "It is cut off or changed: get a new copy."
        )
    if is_remote and (kept := in_tiktoken_cache(place)):
        with suppress(OSError):
            write_atomically(kept, data)
    return data


def read_file(blobpath: _Place) -> bytes:
    """Read a file. OpenAI's rank files come from wherever `toksmith.load` finds them."""
    from http.client import HTTPException
    from urllib.request import urlopen

    place = os.fspath(blobpath)
    if name := next((name for name, file in OPENAI_FILES.items() if file.url == place), None):
        place = str(fetch_openai(name, refresh=False))
    try:
        if place.startswith(("http://", "https://")):
            with urlopen(place, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        return bytes(_blobfile().read_bytes(place)) if "://" in place else Path(place).read_bytes()
    except FileNotFoundError:
        raise NotFoundError(f"There is no file {place!r}. Check the path.") from None
    except (OSError, HTTPException) as error:
        raise FileError(f"Can't read {place}: {error}.") from error


def check_hash(data: bytes, expected_hash: str) -> bool:
    """Whether `expected_hash` is the data's SHA-256."""
    return hashlib.sha256(data).hexdigest() == expected_hash


def _cached(url: str, expected_hash: str | None) -> bytes | None:
    if path := in_tiktoken_cache(url):
        with suppress(OSError):
            data = path.read_bytes()
            if not expected_hash or check_hash(data, expected_hash):
                return data
    return None


def _lines(place: _Place, expected_hash: str | None) -> list[bytes]:
    return read_file_cached(place, expected_hash).removeprefix(codecs.BOM_UTF8).splitlines()


def _ranks_in_json(data: bytes) -> dict[bytes, int]:
    import msgspec

    try:
        ids = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=dict[str, int])
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise FormatError(f"encoder_json_file must map pieces to ids: {error}.") from None
    ranks = {}
    for piece, rank in ids.items():
        if (token := unspell(piece)) is None:
            raise FormatError(f"encoder_json_file has {piece!r}, which spells no bytes.")
        if piece not in ("<|endoftext|>", "<|startoftext|>"):
            ranks[token] = rank
    return ranks


def _blobfile() -> ModuleType:
    try:
        return import_module("blobfile")
    except ImportError:
        raise MissingExtraError("such an address needs blobfile: pip install blobfile") from None
