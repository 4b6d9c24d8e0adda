"""A folder at a URL, in fsspec's memory. test_cluster.py runs S3."""

import fsspec
import pytest
from corpus_samples import small_tokenizer, write_jsonl

from toksmith import UnsupportedError, corpus


def test_an_fsspec_that_cannot_place_a_url_is_refused_before_anything_is_written(
    tmp_path, monkeypatch
):
    store = fsspec.filesystem("memory")

    class Changed:
        def __getattr__(self, name):
            if name == "_strip_protocol":
                raise AttributeError(name)
            return getattr(store, name)

    write_jsonl(tmp_path / "in.jsonl", ["a"])
    monkeypatch.setattr(fsspec, "url_to_fs", lambda *_, **__: (Changed(), "/changed"))
    with pytest.raises(UnsupportedError, match="this version of fsspec"):
        corpus.build(small_tokenizer(), tmp_path / "in.jsonl", "memory://changed")
    assert not store.exists("/changed")
