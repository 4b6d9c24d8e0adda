"""No shard is too short for llm.c's loader, or Megatron's, if its split has the tokens."""

from pathlib import Path

import pytest
from corpus_samples import contents, make_texts, read_back, small_tokenizer, write_jsonl

from toksmith import corpus
from toksmith.corpus import _build
from toksmith.corpus._build import join

TOK = small_tokenizer()
TEXTS = make_texts(600)
SHARD_SIZE = 16_000
BATCH = SHARD_SIZE // 8


@pytest.fixture(autouse=True)
def _in_a_folder_with_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("in.jsonl", TEXTS)


def build(output, files="in.jsonl", **options):
    return corpus.build(
        TOK, files, output, **{"format": "llmc", "shard_size": SHARD_SIZE} | options
    )


def build_unjoined(monkeypatch, *arguments, **options):
    """Each task's shards as they are, which is how some stored corpora have them."""
    with monkeypatch.context() as patches:
        for module in _build, join:
            patches.setattr(module, "fewest_tokens", lambda _: 0)
        return build(*arguments, **options)


def sizes(manifest, split):
    return [shard.tokens for shard in manifest.shards if shard.split == split]


@pytest.mark.parametrize("format", ["llmc", "megatron"])
def test_held_out_documents_are_gathered_into_full_shards(monkeypatch, format):
    apart = build_unjoined(monkeypatch, "apart", format=format, validation=0.1)
    assert min(sizes(apart, "validation")) < BATCH
    manifest = build("out", format=format, validation=0.1)
    assert 1 < len(sizes(manifest, "validation")) < len(sizes(apart, "validation")) / 2
    for split in "train", "validation":
        assert min(sizes(manifest, split)) >= BATCH
        assert read_back("out", split) == read_back("apart", split)
    assert corpus.verify("out").problems == []


@pytest.mark.parametrize("order", ["sBB", "BsB", "BBs", "sBsBs", "eBe"])
def test_a_small_file_among_large_ones_joins_a_neighbour(monkeypatch, order):
    write_jsonl("s.jsonl", ["A small file."])
    write_jsonl("e.jsonl", [""] * 3)
    write_jsonl("B.jsonl", TEXTS[:60])
    size = Path("B.jsonl").stat().st_size
    files = [Path(f"{i}.jsonl") for i in range(len(order))]
    for file, name in zip(files, order, strict=True):
        file.write_bytes(Path(f"{name}.jsonl").read_bytes())
    apart = build_unjoined(monkeypatch, "apart", files, shard_size=size, eos=False)
    assert min(sizes(apart, "train")) < 20
    assert min(sizes(build("out", files, shard_size=size, eos=False), "train")) >= size // 8
    assert read_back("out") == read_back("apart")
    assert corpus.verify("out").problems == []


def test_too_few_held_out_documents_for_a_full_shard_make_one():
    assert len(sizes(build("out", validation=0.01), "validation")) == 1


def test_a_split_with_no_documents_gets_a_warning():
    with pytest.warns(UserWarning, match="every document fell to train"):
        build("out", validation=1e-9)


@pytest.mark.parametrize("is_joined", [True, False])
def test_any_lost_file_is_built_again_and_no_other_is_touched(monkeypatch, is_joined):
    options = {"files": [write_jsonl("a.jsonl", TEXTS[:200])], "validation": 0.1}
    build("out", **options) if is_joined else build_unjoined(monkeypatch, "out", **options)
    before = contents("out")
    for lost in [*Path("out").glob("*.bin"), Path("out/tokenizer.toksmith")]:
        lost.unlink()
        others = {p: p.stat().st_ino for p in Path("out").glob("*.bin")}
        build("out", **options)
        assert contents("out") == before
        assert others == {path: path.stat().st_ino for path in others}
