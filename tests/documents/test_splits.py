"""What holds for every format of records."""

import os
import pickle
import random
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from documents.saved import (
    COMPRESS,
    TEXTS,
    WRITERS,
    read,
    read_splits,
    saved,
    splits_of,
    write,
)

from toksmith._core.batches import in_batches
from toksmith._documents import read_records, read_split
from toksmith.errors import DocumentError, MissingExtraError

SPLITTABLE = [".jsonl", ".parquet", ".arrow"]


@pytest.mark.parametrize("suffix", WRITERS)
class TestEveryFormat:
    @pytest.mark.usefixtures("_any_block_size")
    def test_each_record_is_a_document(self, suffix):
        assert read(write(f"a{suffix}", saved(suffix))) == TEXTS

    @pytest.mark.parametrize("size", [1, 100, 10**9])
    def test_splits_give_each_document_once_and_share_out_the_size(self, suffix, size):
        data, steps = saved(suffix, TEXTS * 3), []
        splits = pickle.loads(pickle.dumps(splits_of(write(f"a{suffix}", data), size)))
        assert read_splits(splits, progress=steps.append) == TEXTS * 3
        assert sum(steps) == sum(split.size for split in splits) == len(data)

    def test_batches_have_the_ids_of_each_document(self, suffix, gpt2):
        [split] = splits_of(write(f"a{suffix}", saved(suffix)), 10**9)
        found = list(in_batches(gpt2, read_split(split)))
        rows = [row for batch in found for row in gpt2.encode_batch(batch.texts).tolist()]
        assert rows == list(map(gpt2.encode, TEXTS))
        assert [end for batch in found for end in batch.ends] == [True] * len(TEXTS)

    def test_a_file_without_records_has_no_documents(self, suffix):
        path = write(f"a{suffix}", saved(suffix, pa.array([], pa.string())))
        assert read_splits(splits_of(path, 1)) == []

    @pytest.mark.parametrize(("column", "field"), [("TEXT", None), ("Tëxt", "tËXT")])
    def test_a_name_matches_in_any_case(self, suffix, column, field):
        assert read(write(f"a{suffix}", saved(suffix, column=column)), field=field) == TEXTS

    def test_an_exact_name_wins_and_a_tie_is_refused(self, suffix):
        path = write(f"a{suffix}", WRITERS[suffix](pa.table({"Text": ["a"], "TEXT": ["b"]})))
        assert read(path, field="TEXT") == ["b"]
        with pytest.raises(DocumentError, match="could be any of 'Text', 'TEXT'"):
            read(path)

    def test_a_missing_name_lists_those_present(self, suffix):
        path = write(f"a{suffix}", saved(suffix, column="body"))
        with pytest.raises(DocumentError, match=f"a{suffix}.*no .* 'text'.* 'id', 'body'"):
            read_splits(splits_of(path, 10**9))

    def test_whole_records_know_their_place(self, suffix):
        splits = splits_of(write(f"a{suffix}", saved(suffix, list("abcdef"))), 30)
        records = [record for split in splits for record in read_records(split)]
        assert [record.value["text"] for record in records] == list("abcdef")
        assert records[5].bad("why").number == 6 + suffix.endswith("sv")

    def test_a_prefix_states_the_format(self, suffix):
        format = suffix[1:].replace("arrows", "arrow")
        assert read(f"{format}:{write('part-0', saved(suffix))}") == TEXTS

    def test_a_file_that_has_changed_is_refused(self, suffix):
        splits = splits_of(write(f"a{suffix}", saved(suffix)), 10**9)
        os.utime(f"a{suffix}", (0, 0))
        with pytest.raises(DocumentError, match=f"a{suffix}: has changed"):
            read_splits(splits)


@pytest.mark.parametrize("suffix", SPLITTABLE)
def test_a_large_file_gives_splits_of_about_the_size(suffix):
    data = saved(suffix, [f"{i:1000}" for i in range(400)])
    splits = splits_of(write(f"a{suffix}", data), 40_000)
    assert 8 <= len(splits) <= 12


@pytest.mark.parametrize("suffix", [*SPLITTABLE, ".arrows"])
def test_a_bad_record_has_its_true_number_in_any_split(suffix):
    texts = [None if i in (7, 18, 19) else str(i) for i in range(1, 21)]
    splits, bad = splits_of(write(f"a{suffix}", saved(suffix, texts)), 50), []
    with pytest.raises(DocumentError, match=f"a{suffix}, (line|row) 7: .*'text' is null"):
        read_splits(splits)
    assert read_splits(splits, on_bad=bad.append) == list(filter(None, texts))
    assert [record.number for record in bad] == [7, 18, 19]


@pytest.mark.usefixtures("_any_block_size")
def test_lines_are_shared_out_wherever_the_edges_fall():
    rng = random.Random(0)
    for number in range(40):
        lines = rng.choices(['{"text": "é"}', '\ufeff{"text": "b"}', "bad", " "], k=12)
        data = "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in lines).encode()
        path, bad = write(f"{number}.jsonl", data.rstrip() if number % 2 else data), []
        splits = splits_of(path, rng.randrange(1, 40))
        texts = [read_splits([split], on_bad=bad.append) for split in reversed(splits)]
        assert "".join(map("".join, reversed(texts))) == "".join(x[-3] for x in lines if "{" in x)
        numbers = sorted(record.number for record in bad)
        assert numbers == [i for i, line in enumerate(lines, 1) if line == "bad"]


def test_what_can_only_be_read_from_its_start_is_one_split():
    data = saved(".jsonl")
    assert len(splits_of("text:" + write("a.txt", data), 1)) == 1
    assert len(splits_of(write("a.jsonl.gz", COMPRESS[".gz"](data)), 1)) == 1
    path = write("a.jsonl", data.decode().encode("utf-16"))
    [split] = splits_of(path, 1, encoding="utf-16")
    assert read_splits([split], encoding="utf-16") == TEXTS


def test_a_change_during_the_reading_is_refused():
    [split] = splits_of(write("a.jsonl", saved(".jsonl")), 10**9)
    reader = read_split(split)
    next(reader)
    Path("a.jsonl").write_bytes(b"")
    with pytest.raises(DocumentError, match="has changed"):
        list(reader)


@pytest.mark.parametrize(
    ("path", "modules"),
    [
        ("a.parquet", ["pyarrow"]),
        ("a.zst", ["backports", "compression"]),
        ("memory://a", ["fsspec"]),
    ],
)
def test_a_missing_package_names_the_extra(monkeypatch, path, modules):
    write(Path(path).name, b"data")
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=r"toksmith\[corpus\]"):
        read(path)
