import random
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from documents.saved import TEXTS, WRITERS, as_parquet, read, read_splits, saved, splits_of, write

from toksmith._documents import blocks, read_records, read_split
from toksmith._kernel import Column
from toksmith.errors import ArgumentTypeError, DocumentError, ToksmithError

TABLES = [".parquet", ".arrow", ".arrows"]
TYPES = [
    pa.string(),
    pa.large_string(),
    pa.binary(),
    pa.string_view(),
    pa.dictionary(pa.int32(), pa.string()),
]


@pytest.mark.parametrize("suffix", TABLES)
class TestFiles:
    @pytest.mark.parametrize("kind", TYPES, ids=str)
    def test_strings_of_any_type_never_become_python_objects(self, suffix, kind):
        splits = splits_of(write(f"a{suffix}", saved(suffix, pa.array(TEXTS).cast(kind))), 1)
        assert read_splits(splits) == TEXTS
        assert {type(item) for split in splits for item in read_split(split)} == {Column}

    def test_a_column_of_another_type_is_refused(self, suffix):
        with pytest.raises(DocumentError, match="column 'id' holds int64, not strings"):
            read(write(f"a{suffix}", saved(suffix)), field="id")

    def test_a_string_that_is_not_utf_8_is_a_bad_row(self, suffix):
        texts = pa.array([b"a", b"caf\xe9"]).view(pa.string())
        with pytest.raises(DocumentError, match="row 2: byte 0xe9 at offset 3 of column 'text'"):
            read(write(f"a{suffix}", saved(suffix, texts)))

    @pytest.mark.parametrize("kept", [0, 5, -20])
    def test_a_cut_off_file_is_refused(self, suffix, kept):
        with pytest.raises(DocumentError, match=f"a{suffix}: is damaged or cut off"):
            read(write(f"a{suffix}", saved(suffix)[:kept]))

    def test_damage_anywhere_gives_one_of_our_errors_or_none(self, suffix):
        rng, sound, refused = random.Random(0), saved(suffix), 0
        for _ in range(150):
            data = bytearray(sound)
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
            refused += 1
            with suppress(ToksmithError):
                splits = splits_of(write(f"a{suffix}", data), 1)
                read_splits(splits, on_bad=id)
                list(read_records(splits[0]))
                refused -= 1
        assert refused > 10

    def test_records_keep_their_nesting(self, suffix):
        rows = [{"messages": [{"role": "user", "content": "Hi"}]}]
        [split] = splits_of(write(f"a{suffix}", WRITERS[suffix](pa.Table.from_pylist(rows))), 1)
        assert [record.value for record in read_records(split)] == rows


def test_a_second_stream_in_a_file_is_not_dropped_in_silence():
    with pytest.raises(DocumentError, match="more follows the stream's end"):
        read(write("a.arrows", saved(".arrows") * 2))


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
@pytest.mark.parametrize("between", [b"", b"\n", b"\x1a"])
def test_files_joined_end_to_end_are_refused(suffix, between):
    data = saved(suffix, ["one", "two"]) + between + saved(suffix, ["six", "ten"])
    with pytest.raises(DocumentError, match="several files end to end"):
        read(write(f"a{suffix}", data))


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_an_empty_file_hides_no_file_that_is_joined_before_it(suffix):
    with pytest.raises(DocumentError, match="several files end to end"):
        read(write(f"a{suffix}", saved(suffix) + saved(suffix, [])))


def test_the_indexes_before_a_footer_are_not_taken_for_another_file():
    texts = ["PAR1PAR1"] * 50
    options = {"write_page_index": True, "compression": None, "row_group_size": 5}
    pq.write_table(pa.table({"text": texts}), "a.parquet", **options)
    assert read("a.parquet") == texts
    with pytest.raises(DocumentError, match="several files end to end"):
        read(write("b.parquet", Path("a.parquet").read_bytes() * 2))


@pytest.mark.parametrize(("size", "distinct", "repeats"), [(250, 40_000, 1), (20_000, 1, 500)])
def test_a_large_row_group_is_not_held_whole(monkeypatch, size, distinct, repeats):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 1 << 16)
    rng = random.Random(0)
    table = pa.table({"text": [rng.randbytes(size).hex() for _ in range(distinct)] * repeats})
    [split] = splits_of(write("a.parquet", as_parquet(table, len(table))), 1)
    before = pa.total_allocated_bytes()
    assert max(pa.total_allocated_bytes() for _ in read_split(split)) - before < table.nbytes / 2


def test_short_rows_are_read_many_at_a_time():
    [split] = splits_of(write("a.parquet", as_parquet(pa.table({"text": ["a"] * 5000}), 5000)), 1)
    assert max(map(len, read_split(split))) == 1024


class TestBatchCalls:
    @pytest.mark.parametrize("kind", TYPES, ids=str)
    def test_arrays_their_slices_and_chunks_are_texts(self, gpt2, kind):
        array = pa.array(TEXTS).cast(kind)
        for texts, same in [
            (array, TEXTS),
            (array[2:5], TEXTS[2:5]),
            (array[:0], []),
            (pa.chunked_array([array[3:4], array[:0], array]), ["", *TEXTS]),
        ]:
            assert gpt2.encode_batch(texts).tolist() == gpt2.encode_batch(same).tolist()
            assert gpt2.count_batch(texts) == gpt2.count_batch(same)

    def test_a_null_is_named_by_its_index(self, gpt2):
        with pytest.raises(ArgumentTypeError, match=r"texts\[2\] is null"):
            gpt2.encode_batch(pa.chunked_array([["a"], ["b", None]]))

    @pytest.mark.parametrize("texts", [pa.array([1]), pa.table({"text": ["a"]}), pa.scalar("a")])
    def test_other_arrow_objects_are_refused(self, gpt2, texts):
        with pytest.raises(ArgumentTypeError, match="one column of strings"):
            gpt2.encode_batch(texts)
