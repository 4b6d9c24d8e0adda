import os

import gguf
import pytest
from samples import SCANNED

import toksmith
from toksmith._core import inner
from toksmith.spec._alphabet import ALPHABET

HINDI = "प्रौद्योगिकी ने हमारे जीवन को पूरी तरह बदल दिया है।"


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "model.bin").open("wb") as file:
        file.truncate(600 << 20)
    with pytest.raises(toksmith.UnsupportedError, match="larger than 512 MB"):
        toksmith.load(tmp_path / "model.bin")


def test_a_gguf_file_opens_without_its_weights(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "gpt2")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*ALPHABET, "ab"])
    writer.add_token_merges(["a b"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    os.truncate(tmp_path / "model.gguf", 70 << 30)
    assert toksmith.load(tmp_path).encode("ab") == [256]


def test_bytes_takes_no_options():
    with pytest.raises(toksmith.ArgumentError, match="takes no"):
        toksmith.load("bytes", pattern=SCANNED["gpt2"][0])


@pytest.mark.shared
@pytest.mark.parametrize(
    ("file", "count"), [("cl100k/cl100k_base.tiktoken", 54), ("o200k/o200k_base.tiktoken", 14)]
)
def test_openais_encodings_give_their_known_tokens(shared, file, count):
    tok = toksmith.load(shared / "vocab" / file)
    assert tok.tokenize("1234567").pieces == ["123", "456", "7"]
    assert tok.count(HINDI) == count
    assert tok.decode(tok.encode(" " * 1_000_000)) == " " * 1_000_000


@pytest.mark.shared
@pytest.mark.parametrize(
    ("file", "token", "token_id"),
    [
        ("llama3/tokenizer.model", "<|begin_of_text|>", 128000),
        ("llama4/tokenizer.model", "<|begin_of_text|>", 200000),
        ("qwen/qwen.tiktoken", "<|im_start|>", 151644),
    ],
)
def test_rank_files_know_their_special_tokens(shared, file, token, token_id):
    tok = toksmith.load(shared / "vocab" / file)
    assert tok.encode(token, add_special=False, parse_special=True) == [token_id]


@pytest.mark.shared
def test_a_gap_in_the_ids_is_named_as_one(shared):
    with pytest.raises(toksmith.UnknownIdError, match="100256 at position 0 is a gap"):
        toksmith.load(shared / "vocab/cl100k/cl100k_base.tiktoken").decode([100256])


@pytest.mark.shared
@pytest.mark.parametrize(
    "file",
    ["p50k/p50k_base.tiktoken", "cl100k/cl100k_base.tiktoken", "llama4/tokenizer.model"]
    + [
        f"{name}/tokenizer.json"
        for name in ["gpt2", "llama3", "o200k", "qwen", "deepseek", "smollm2"]
    ],
)
def test_real_tokenizers_run_on_the_vector_scanner(shared, file):
    assert inner(toksmith.load(shared / "vocab" / file)).scanner == "vector"
