"""What the kernel reads as it lies: images, the cache that holds them, and charsmaps."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import toksmith
from fuzz import charsmaps, mutations, specs, texts
from fuzz.choices import Choices, seeds
from fuzz.target import target
from toksmith import _kernel, spec
from toksmith._engine import image
from toksmith.spec._alphabet import ALPHABET

_TABLES = {"kind": b"scan", "count": 3, "model.pieces": bytes(range(100)), "empty": b""}
_RULES = {"a": "b", "ab": " x  y ", "abc": "", "é": "e\u0301", "\t": " ", "中文": "▁", "😀": "a"}


@target(seeds)
def damaged_cache(data: bytes) -> None:
    """No damage changes a result."""
    rng = Choices(data)
    fragments = rng.choices(texts.FRAGMENTS, k=6)
    tok, text = specs.byte_level(rng, fragments), texts.text(rng, fragments, 1000)
    with (
        TemporaryDirectory() as folder,
        patch.dict(os.environ, TOKSMITH_CACHE=folder),
        patch("toksmith._support.cache._SETTLED_SECONDS", 0),
    ):
        source = tok.save(Path(folder, "fuzzed.toksmith"))
        toksmith.load(source)
        path = rng.choice(sorted(Path(folder, "compiled").iterdir()))
        whole, reach = path.read_bytes(), rng.choice([16, 4096, 1 << 30])
        path.write_bytes(mutations.of_bytes(whole[:reach], rng) + whole[reach:])
        again = toksmith.load(source)
        assert (again.spec, again.encode(text)) == (tok.spec, tok.encode(text))


def _images() -> Iterator[bytes]:
    yield bytes(image.pack_image(_TABLES)[8:])


@target(_images)
def image_directory(data: bytes) -> None:
    """Even with a right checksum, no table lies outside the image."""
    whole = _kernel.checksum(data).to_bytes(8, "little") + data
    for name in _TABLES:
        assert _kernel.Image(whole).table(name) in whole


def _charsmaps() -> Iterator[bytes]:
    rules = {key.encode(): content.encode() for key, content in _RULES.items()}
    yield charsmaps.written(rules)
    yield charsmaps.written({key[:-1] or key: content for key, content in rules.items()})


def _with_a_unit_changed(data: bytes, rng: Random) -> bytes:
    """Most units are unused, and a change to one of those would show nothing."""
    used = [at for at in range(0, len(data) - 3, 4) if data[at : at + 4] != b"\0\0\0\0"]
    if not used or rng.random() < 0.2:
        return mutations.of_bytes(data, rng)
    at = rng.choice(used)
    unit = struct.unpack_from("<I", data, rng.choice([at, at, rng.choice(used)]))[0]
    return data[:at] + struct.pack("<I", unit ^ 1 << rng.randrange(32)) + data[at + 4 :]


@target(_charsmaps, _with_a_unit_changed)
def charsmap(data: bytes) -> None:
    """Whatever rules are taken, they write UTF-8, and each byte of it comes from the text."""
    rng = Choices(_kernel.checksum(data).to_bytes(8))
    flags = [rng.coin() for _ in range(4)]
    for step in (spec.Precompiled(data), spec.SentencePieceNormalizer(data, *flags, ("bc",))):
        model = spec.RankBPE(tuple(ALPHABET))
        tok = toksmith.Tokenizer(
            spec.Spec(normalizers=(step,), splitters=(spec.ByteLevel(),), model=model)
        )
        for _ in range(10):
            text = texts.text(rng, [*_RULES, "bc", " ", "\u0301", "中", "😁"], 3000)
            tokens = tok.tokenize(text)
            bytes(tokens.ids).decode()
            assert tokens.ids == tok.encode(text)
            assert all(0 <= start < end <= len(text) for start, end in tokens.offsets)
