import bz2
import gzip
import lzma
import random

import pytest

from toksmith import formats
from toksmith.errors import FormatError, ToksmithError, UnsupportedError


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", FormatError, "empty"),
        (b"\xef\xbb\xbf \r\n", FormatError, "empty"),
        (b"\n<!DOCTYPE html><html>", FormatError, "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", FormatError, "git lfs pull"),
        (gzip.compress(b"{}", mtime=0), FormatError, "gzip"),
        (lzma.compress(b"{}"), FormatError, "xz"),
        (bz2.compress(b"{}"), FormatError, "bzip2"),
        (b"PK\x03\x04", FormatError, "zip"),
        (b'{\0\0\0\0\0\0\0{"weight"', FormatError, "safetensors"),
        ('{"model": {}}'.encode("utf-16"), FormatError, "UTF-16"),
        (b'{"model_type": "gpt2", "n_layer": 12}', FormatError, "config.json"),
        (b'{"tokenizer_class": "GPT2Tokenizer"}', FormatError, "settings"),
        (b'{"model": "gpt2"}', FormatError, 'no "model" object'),
        (b"{}", FormatError, 'no "model" object'),
        (b'{"\xff": 1}', FormatError, "damaged"),
        (b'{"text": "a"}\n{"text": "b"}\n', FormatError, "trailing characters"),
        (b"[1, 2]", FormatError, r"starts with b'\[1, 2\]'"),
        (b"\x1b[31mred", FormatError, r"starts with b'\\x1b"),
        (b'{"a": 0, "b": 1, "c": 2}', UnsupportedError, "vocab.json"),
        (b"#version: 0.2\na b\n", UnsupportedError, "merges.txt"),
        (b'{"config": {}, "vocab": []}', UnsupportedError, "tekken.json"),
        (b"GGUF\3\0\0\0", UnsupportedError, "GGUF"),
        (b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02", UnsupportedError, "SentencePiece"),
        (b"[PAD]\r\n[UNK]\r\nthe\r\n", UnsupportedError, "vocab.txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_told_for_what_it_is(data, error, cause):
    with pytest.raises(error, match=f"^some/file: .*{cause}"):
        formats.read(data, name="some/file")


def test_noise_raises_only_toksmith_errors():
    rng = random.Random(0)
    for start in [b"", b'{"', b'{"model": {"', b"IQ== 0\n"] * 200:
        with pytest.raises(ToksmithError):
            formats.read(start + rng.randbytes(rng.randrange(40)), name="noise")


@pytest.mark.shared
@pytest.mark.parametrize(
    ("path", "feature"),
    [
        ("bert-base-cased/tokenizer.json", "WordPiece"),
        ("bert-base-cased/vocab.txt", "WordPiece"),
        ("clip/tokenizer.json", "end_of_word_suffix"),
        ("falcon/tokenizer.json", "Punctuation"),
        ("gguf/ggml-vocab-gpt-2.gguf", "GGUF"),
        ("llama2/tokenizer.json", "byte_fallback"),
        ("llama2/tokenizer.model", "SentencePiece"),
        ("t5-small/tokenizer.json", "Unigram"),
        ("tekken/tekken.json", "tekken"),
    ],
)
def test_other_real_tokenizers_are_refused_by_feature(shared, path, feature):
    with pytest.raises(UnsupportedError, match=feature):
        formats.read((shared / "vocab" / path).read_bytes(), name="file")
