"""The kernel under qemu, on processors that this machine is not. `.ci/full` installs the tools."""

import json
import random
import subprocess
from pathlib import Path

import pytest
from samples import SCANNED, bytes_only, random_text, splits

import toksmith

pytestmark = pytest.mark.emulated

# The architecture, qemu's name for a processor, and the back end that the kernel must pick there.
PROCESSORS = [
    ("aarch64", "cortex-a72", "neon"),
    ("x86_64", "Haswell", "avx2"),
    ("x86_64", "qemu64", "portable"),
]
FILES = ["cl100k/cl100k_base.tiktoken", "p50k/p50k_base.tiktoken", "llama4/tokenizer.model"] + [
    f"{name}/tokenizer.json"
    for name in [
        "gpt2",
        "roberta-base",
        "o200k",
        "llama3",
        "qwen",
        "deepseek",
        "gpt-neox",
        "smollm2",
    ]
]


@pytest.fixture(scope="module", params=PROCESSORS, ids=lambda processor: processor[2])
def check(request, tmp_path_factory):
    """Asserts that the emulated kernel gives the ids and words that the native one does."""
    architecture, processor, backend = request.param
    folder = tmp_path_factory.getbasetemp() / architecture
    options = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        f"-DCMAKE_CXX_COMPILER={architecture}-linux-gnu-g++",
        "-DCMAKE_EXE_LINKER_FLAGS=-static",
        "-DTOKSMITH_WERROR=ON",
    ]
    subprocess.run(["cmake", "-S", Path(__file__).parents[2], "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder, "-j2"], check=True)

    def check(tok, texts):
        (folder / "image").write_bytes(tok._compiled.data)
        (folder / "texts").write_bytes(b"".join(text.encode() + b"\xff" for text in texts))
        command = [f"qemu-{architecture}", "-cpu", processor, "./encode_texts", "image", "texts"]
        name, *lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
        assert name == backend
        for text, ids, words in zip(texts, lines[::2], lines[1::2], strict=True):
            expected = tok.tokenize(text, add_special=False, parse_special=True)
            assert list(map(int, ids.split())) == expected.ids
            assert list(map(int, words.split())) == expected.word_ids

    return check


@pytest.mark.parametrize("name", SCANNED)
def test_each_family_of_patterns_splits_as_it_does_here(check, name):
    rng = random.Random(name)
    texts = [random_text(rng) for _ in range(1000)]
    check(bytes_only(*splits(SCANNED[name])), [*texts, "".join(f"a{chr(c)}" for c in range(0x800))])


@pytest.mark.parametrize("file", FILES)
def test_real_tokenizers_give_the_ids_that_they_give_here(check, shared, file):
    rng = random.Random(file)
    hard = json.loads((shared / "hard_texts.json").read_bytes())
    texts = [*hard, *(random_text(rng, hard, 5) for _ in range(300))]
    for corpus in sorted((shared / "corpus").glob("*.jsonl")):
        texts += [
            json.loads(line)["text"] for line in rng.sample(corpus.read_bytes().splitlines(), 8)
        ]
    check(toksmith.load(shared / "vocab" / file), texts)
