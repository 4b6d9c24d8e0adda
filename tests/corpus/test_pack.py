import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from corpus_samples import EOS, built, make_texts

import toksmith
from toksmith import ArgumentError, FileError, FormatError, corpus
from toksmith.corpus._build import packed

TEXTS = ["", *make_texts(60, words=30), "long " * 700, "", "last"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return built(tmp_path_factory.mktemp("corpus"), TEXTS, eos=False)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(packed, "_BATCH_TOKENS", 700)
    monkeypatch.setattr(packed, "_BATCH_SPANS", 25)
    monkeypatch.setattr(packed, "_FEWEST_ROWS", 1)


def assert_same(ours, theirs):
    assert repr(ours) == repr(theirs)
    for index in slice(None), slice(1, -1), slice(0, 0), -1:
        np.testing.assert_equal(ours[index], theirs[index])
        np.testing.assert_equal(ours.boundaries(index), theirs.boundaries(index))


@pytest.mark.parametrize("too_long", ["split", "truncate", "drop"])
def test_stored_rows_are_those_that_pack_gives(folder, tmp_path, too_long):
    corpus.pack(folder, tmp_path, 128, "best-fit", too_long=too_long, pad_id=9)
    expected = toksmith.pack(corpus.open(folder), 128, "best-fit", too_long=too_long, pad_id=9)
    assert_same(pickle.loads(pickle.dumps(corpus.open_packed(tmp_path))), expected)
    assert np.array_equal(np.load(tmp_path / "train-00000.rows.npy"), expected.input_ids)


@pytest.mark.parametrize("length", [16, 100, 999, 100_000])
def test_batches_change_nothing_in_concatenated_rows(folder, tmp_path, small_batches, length):
    corpus.pack(folder, tmp_path, length)
    assert_same(corpus.open_packed(tmp_path), toksmith.pack(corpus.open(folder), length))


def test_best_fit_in_batches_keeps_every_document(folder, tmp_path, small_batches):
    manifest = corpus.pack(folder, tmp_path, 128, "best-fit")
    rows = corpus.open_packed(tmp_path)
    assert len(manifest.shards) > 5
    assert max(shard.rows for shard in manifest.shards) * 128 <= 2 * 700
    for number, text in enumerate(TEXTS):
        assert bytes(rows.input_ids[rows.document_ids == number].tolist()) == text.encode()
    assert rows.split_documents == sum(len(text.encode()) > 128 for text in TEXTS)


def test_each_split_is_packed_apart_and_padded_with_the_separator(tmp_path):
    folder = built(tmp_path, TEXTS, validation=0.3, format="parquet")
    url = f"memory://{tmp_path.name}/rows"
    corpus.pack(folder, url, 100)
    for split in "train", "validation":
        expected = toksmith.pack(corpus.open(folder, split), 100, pad_id=EOS)
        assert_same(corpus.open_packed(url, split), expected)


def test_a_run_that_fails_leaves_nothing(folder, tmp_path, small_batches):
    with pytest.raises(ArgumentError, match="document 61 has 3,500 ids"):
        corpus.pack(folder, tmp_path, 1000, "best-fit", too_long="error")
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_was_killed_cannot_be_opened_and_starts_again(
    folder, tmp_path, small_batches, monkeypatch
):
    def copy_and_fail(_manifest):
        shutil.copytree(tmp_path / "rows", tmp_path / "killed")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patches:
        patches.setattr(packed, "to_bytes", copy_and_fail)
        with pytest.raises(FileError, match=r"can't write to .*No space left"):
            corpus.pack(folder, tmp_path / "rows", 64)
    assert "is unfinished" in corpus.verify(tmp_path / "killed").problems[0]
    corpus.pack(folder, tmp_path / "killed", 10_000)
    assert corpus.verify(tmp_path / "killed").problems == []


@pytest.mark.parametrize("name", ["train-00001.ids.npy", "tokenizer.toksmith"])
def test_a_damaged_corpus_is_not_packed(folder, tmp_path, name):
    path = shutil.copytree(folder, tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    with pytest.raises(FormatError, match=f"{name}: is damaged"):
        corpus.pack(path.parent, tmp_path / "rows", 64)
    assert list((tmp_path / "rows").iterdir()) == []


def test_rows_are_not_packed_over_others(folder, tmp_path):
    corpus.pack(folder, tmp_path, 64)
    with pytest.raises(FileError, match="so it is kept"):
        corpus.pack(folder, tmp_path, 32)
    assert corpus.verify(tmp_path)


def test_a_wrong_kind_of_folder_or_pad_is_named(folder, tmp_path):
    with pytest.raises(ArgumentError, match="pad_id 70000 doesn't fit"):
        corpus.pack(folder, tmp_path, 64, pad_id=70_000)
    corpus.pack(folder, tmp_path, 64)
    with pytest.raises(ArgumentError, match="holds packed rows"):
        corpus.open(tmp_path)
    with pytest.raises(ArgumentError, match="holds documents"):
        corpus.open_packed(folder)


def test_version_1_opens_for_ever():
    sample = Path(__file__).with_name("packed_version_1")
    rows = corpus.open_packed(sample)
    assert corpus.verify(sample).problems == []
    assert rows.input_ids.tolist() == [[*b"Hi?Yes", EOS, 0], [*b"a?b", EOS, *b"c?d", EOS]]
    assert rows.document_ids.tolist() == [[1] * 7 + [-1], [0] * 4 + [2] * 4]
    assert corpus.show(sample, 1).learned == ["b<end>", "d<end>"]
