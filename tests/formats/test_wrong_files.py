import bz2
import gzip
import lzma
import pickle
import random

import pytest

from toksmith import formats
from toksmith.errors import ArgumentError, FormatError, ToksmithError


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "git lfs pull"),
        (gzip.compress(b"{}", mtime=0), "gzip"),
        (lzma.compress(b"{}"), "xz"),
        (bz2.compress(b"{}"), "bzip2"),
        (b"PK\x03\x04", "zip"),
        (b'{\0\0\0\0\0\0\0{"weight"', "safetensors"),
        ('{"model": {}}'.encode("utf-16"), "UTF-16"),
        (b'{"model_type": "gpt2", "n_layer": 12}', "config.json"),
        (b'{"tokenizer_class": "GPT2Tokenizer"}', "settings"),
        (b'{"model": "gpt2"}', 'no "model" object'),
        (b"{}", 'no "model" object'),
        (b'{"\xff": 1}', "damaged"),
        (b'{"text": "a"}\n{"text": "b"}\n', "trailing characters"),
        (b"[1, 2]", r"starts with b'\[1, 2\]'"),
        (b"\x1b[31mred", r"starts with b'\\x1b"),
        (b'{"a": 0, "b": 1, "c": 2}', "vocab.json is only a part"),
        (b"#version: 0.2\na b\n", "merges.txt is only a part"),
        (b'{"config": {}, "vocab": []}', "tekken.json is damaged"),
        (b"GGUF\3\0\0\0", "GGUF file is damaged: it is cut off"),
        (b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02", "SentencePiece model .* cut off"),
        (b"[PAD]\r[UNK]\rthe\r", "end in CR alone"),
        (b"[PAD]\r\n[UNK]\r\nthe\r\n", "Name it vocab.txt"),
        (b"<unk>\t0\n<s>\t0\n", "Load the .model file"),
        (pickle.dumps({}), "pickle"),
        (b"tjgg\3\0\0\0", "GGML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_told_for_what_it_is(data, cause):
    with pytest.raises(FormatError, match=f"^some/file: .*{cause}"):
        formats.read(data, name="some/file")


def test_noise_raises_only_toksmith_errors():
    rng = random.Random(0)
    starts = [b"", b'{"', b'{"model": {"', b"IQ== 0\n", b"GGUF", b"GGUF\3\0\0\0", b"1 'a' 1\n"]
    for start in [*starts, b'{"token_bytes": "', b"\n\x08\n\x01a\x15", b"\x89toksmith"] * 200:
        with pytest.raises(ToksmithError):
            formats.read(start + rng.randbytes(rng.randrange(40)), name="noise")


@pytest.mark.parametrize("data", [b"GGUF", b"{}", b"1 'a' 1", b"\n\x08\n\x01a\x15"])
def test_a_pattern_is_refused_for_any_file_but_a_rank_file(data):
    with pytest.raises(ArgumentError, match=r"pattern= \(--pattern\) is only for"):
        formats.read(data, name="file", pattern="a")
