import multiprocessing
import operator
import os
import pickle
import resource
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import numpy as np
import pyarrow.parquet
import pytest
from corpus_samples import EOS, FORMATS, built, make_texts, small_tokenizer

from toksmith import ArgumentError, FormatError, NotFoundError, RowError, corpus
from toksmith.corpus._layouts import parquet
from toksmith.corpus._storage.manifest import to_bytes

TEXTS = make_texts(60, words=30)
DOCUMENTS = [[*text.encode(), EOS] for text in TEXTS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return built(tmp_path_factory.mktemp("corpus"), TEXTS)


def test_documents_are_indexed_as_a_list_is(folder):
    documents = corpus.open(folder)
    assert (len(documents), documents.manifest.documents) == (60, 60)
    assert documents[-1].tolist() == documents[np.int32(59)].tolist() == DOCUMENTS[59]
    assert [ids.tolist() for ids in documents[50::4]] == DOCUMENTS[50::4]
    assert documents.lengths().tolist() == list(map(len, DOCUMENTS))
    assert documents.mask(3).tolist() == [True] * len(DOCUMENTS[3])
    assert documents.tokenizer.decode(documents[7]) == TEXTS[7] + "<end>"
    with pytest.raises(RowError, match="no document 60: there are 60"):
        documents[60]


def test_a_document_is_the_callers_to_change(folder):
    documents = corpus.open(folder)
    documents[0][:] = -100
    assert (documents[0].tolist(), documents[0].dtype) == (DOCUMENTS[0], np.int64)


@pytest.mark.parametrize("format", FORMATS)
def test_windows_run_across_documents_and_shards(tmp_path, format):
    documents = corpus.open(built(tmp_path, TEXTS, format=format))
    ids = np.concatenate(documents[:]).tolist()
    for length, stride in (64, None), (65, 64), (3000, 500), (len(ids), 1), (len(ids) + 1, 1):
        starts = range(0, len(ids) - length + 1, stride or length)
        windows = documents.windows(length, stride)
        assert [window.tolist() for window in windows] == [ids[at : at + length] for at in starts]


@pytest.mark.parametrize("empty", [[], [""]])
def test_parquet_is_read_across_its_row_groups(tmp_path, monkeypatch, empty):
    monkeypatch.setattr(parquet, "_ROW_GROUP", 200)
    monkeypatch.setattr("toksmith._core.batches._MOST_PARTS", 3)
    written = [text for one in TEXTS for text in (one, *empty)]
    paths = [tmp_path / f"{number:03}.txt" for number in range(len(written))]
    for path, text in zip(paths, written, strict=True):
        path.write_bytes(text.encode())
    corpus.build(small_tokenizer(), paths, tmp_path / "ids", format="parquet", eos=False)
    stored = pyarrow.parquet.ParquetFile(tmp_path / "ids/train-00000.parquet")
    assert stored.num_row_groups > 5
    documents, expected = corpus.open(tmp_path / "ids"), [list(text.encode()) for text in written]
    assert [ids.tolist() for ids in documents[:]] == [ids.tolist() for ids in documents] == expected


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_read_what_their_parent_does(folder, method):
    windows = corpus.open(folder).windows(100)
    expected = list(windows)
    with multiprocessing.get_context(method).Pool(1) as pool:
        read = pool.map(partial(operator.getitem, windows), range(len(windows)))
    assert np.array_equal(read, expected)


def test_a_pickle_holds_no_ids_and_outlives_the_working_folder(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(folder.parent)
    documents = corpus.open(folder.name)
    unused = pickle.dumps(documents)
    assert documents.tokenizer.decode(documents[5], skip_special=True) == TEXTS[5]
    assert pickle.dumps(documents) == unused
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(unused)[5].tolist() == DOCUMENTS[5]


def test_thousands_of_shards_need_few_descriptors(tmp_path):
    folder = built(tmp_path, ["abc"])
    manifest = corpus.open(folder).manifest
    [shard], shards = manifest.shards, []
    for name in map(str, range(2000)):
        files = [
            msgspec.structs.replace(file, name=file.name.replace(shard.name, name))
            for file in shard.files
        ]
        for file, copy in zip(shard.files, files, strict=True):
            os.link(folder / file.name, folder / copy.name)
        shards.append(msgspec.structs.replace(shard, name=name, files=tuple(files)))
    many = msgspec.structs.replace(manifest, shards=tuple(shards))
    (folder / "manifest.json").write_bytes(to_bytes(many))

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        documents = corpus.open(folder)
        with ThreadPoolExecutor(4) as pool:
            kept = list(pool.map(documents.__getitem__, range(2000)))
        [whole], lengths = documents.windows(8000), documents.lengths()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert np.concatenate(kept).tolist() == whole.tolist() == [*b"abc", EOS] * 2000
    assert lengths.tolist() == [4] * 2000


def test_a_split_with_no_documents_is_empty(folder):
    held_out = corpus.open(folder, "validation")
    assert (list(held_out), len(held_out.lengths()), len(held_out.windows(8))) == ([], 0, 0)
    with pytest.raises(ArgumentError, match="one of train, validation or all, not 'test'"):
        corpus.open(folder, "test")


@pytest.mark.parametrize("format", FORMATS)
def test_a_shard_that_is_cut_off_or_gone_is_an_error_even_once_read(tmp_path, format):
    folder = built(tmp_path, TEXTS, format=format)
    before = corpus.open(folder)
    assert before[0].size
    path = folder / before.manifest.shards[0].files[0].name
    os.truncate(path, 10)
    with pytest.raises(FormatError, match=f"{path.name}: is damaged: it has 10 bytes"):
        (corpus.open(folder) if format == "parquet" else before)[0]
    path.unlink()
    with pytest.raises(NotFoundError, match=f"{path.name}: is missing"):
        corpus.open(folder)[0]


def test_a_manifest_may_be_laid_out_anew_but_not_changed(tmp_path):
    path = built(tmp_path, TEXTS) / "manifest.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert len(corpus.open(path.parent)) == 60
    path.write_bytes(path.read_bytes().replace(b"uint16", b"uint32"))
    with pytest.raises(FormatError, match="its checksum is wrong"):
        corpus.open(path.parent)


def test_a_folder_that_is_no_corpus_is_told_apart_from_none(tmp_path):
    with pytest.raises(NotFoundError, match="no such folder"):
        corpus.open(tmp_path / "absent")
    (tmp_path / "a.txt").write_text("text")
    with pytest.raises(NotFoundError, match=r"has no manifest\.json"):
        corpus.open(tmp_path)
    with pytest.raises(NotFoundError, match="is a file"):
        corpus.open(tmp_path / "a.txt")
