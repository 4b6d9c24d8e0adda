"""Real vocabularies, exported, give their ids in the other library."""

import json
import random
from itertools import islice

import pytest
from exports import assert_same_ids, save

import toksmith

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def texts(shared):
    rng = random.Random(0)
    hard = json.loads((shared / "hard_texts.json").read_bytes())
    texts = hard + ["".join(text[:12] for text in rng.choices(hard, k=6)) for _ in range(100)]
    for corpus in sorted((shared / "corpus").glob("*.jsonl")):
        with corpus.open("rb") as lines:
            texts += [json.loads(line)["text"][:2000] for line in islice(lines, 0, 100, 10)]
    return [*texts, "[REFERENCE_DOC_1]<0x41>[REFERENCE_DOC_19] a", "<0x0A>", " " * 50 + "x"]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("cl100k/cl100k_base.tiktoken", "a.json"),
        ("p50k/p50k_base.tiktoken", "folder"),
        ("tekken/tekken.json", "folder"),
        ("llama2/tokenizer.model", "folder"),
        ("mistral-v3/tokenizer.model", "a.json"),
        ("rwkv/rwkv_vocab_v20230424.txt", "a.json"),
        ("gguf/ggml-vocab-llama-spm.gguf", "a.json"),
        ("gguf/ggml-vocab-deepseek-coder.gguf", "a.json"),
        ("gguf/ggml-vocab-bert-bge.gguf", "folder"),
        ("clip", "folder"),
        ("smollm2", "folder"),
        ("phi3", "folder"),
        ("t5-small/spiece.model", "a.model"),
        ("mistral-v3/tokenizer.model", "a.model"),
        ("llama2/tokenizer.json", "a.model"),
        ("gguf/ggml-vocab-llama-spm.gguf", "a.model"),
        ("llama3/tokenizer.json", "a.tiktoken"),
    ],
)
def test_an_export_is_exact(source, target, shared, texts, tmp_path):
    tok = toksmith.load(shared / "vocab" / source)
    assert_same_ids(tok, save(tok.spec, tmp_path / target), texts)


@pytest.mark.parametrize("name", ["minilm", "clip", "falcon", "gpt-neox", "llama2", "phi3"])
def test_a_tokenizer_json_is_the_same_when_read_back(name, shared, tmp_path):
    tok = toksmith.load(shared / "vocab" / name / "tokenizer.json")
    assert toksmith.load(tok.save(tmp_path / "a.json")).spec == tok.spec


@pytest.mark.parametrize("source", ["p50k/p50k_base.tiktoken", "llama3/tokenizer.model"])
def test_a_rank_file_is_written_back_byte_for_byte(source, shared, tmp_path):
    path = shared / "vocab" / source
    assert toksmith.load(path).save(tmp_path / "a.tiktoken").read_bytes() == path.read_bytes()
