"""The kernel under qemu and Wine, on machines that this one is not. `.ci/full` installs them."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from samples import SCANNED, bytes_only, random_text, splits

import toksmith
from toksmith import _kernel
from toksmith._core import inner

pytestmark = pytest.mark.emulated

# The system, its compiler, the command that runs the program, and the back end that it must pick.
MACHINES = {
    "neon": ("Linux", "aarch64-linux-gnu-g++", "qemu-aarch64 -cpu cortex-a72", "neon"),
    "avx2": ("Linux", "x86_64-linux-gnu-g++", "qemu-x86_64 -cpu Haswell", "avx2"),
    "portable": ("Linux", "x86_64-linux-gnu-g++", "qemu-x86_64 -cpu qemu64", "portable"),
    "windows": ("Windows", "x86_64-w64-mingw32-g++-posix", "wine", _kernel.backends()[0]),
}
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


@pytest.fixture(scope="module", params=MACHINES)
def check(request, tmp_path_factory):
    """Asserts that the emulated kernel gives the ids and words that the native one does."""
    system, compiler, emulator, backend = MACHINES[request.param]
    folder = tmp_path_factory.getbasetemp() / compiler
    options = [
        f"-DCMAKE_SYSTEM_NAME={system}",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-DCMAKE_EXE_LINKER_FLAGS=-static",
        "-DTOKSMITH_WERROR=ON",
    ]
    subprocess.run(["cmake", "-S", Path(__file__).parents[2], "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder, "-j2"], check=True)
    [program] = folder.glob("encode_texts*")
    command = [*emulator.split(), program, "image", "texts"]
    env = os.environ | {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all"}
    env["WINEDLLOVERRIDES"] = "mscoree,mshtml="  # or Wine offers to download them

    def check(tok, texts):
        (folder / "image").write_bytes(inner(tok).compiled.data)
        (folder / "texts").write_bytes(b"".join(text.encode() + b"\xff" for text in texts))
        name, *lines = subprocess.check_output(command, cwd=folder, env=env, text=True).splitlines()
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
