import json
import random
import tracemalloc

import pytest
from documents.saved import read, read_splits, splits_of, write

from toksmith._documents import blocks, read_records
from toksmith.errors import DocumentError


@pytest.mark.usefixtures("_any_block_size")
def test_an_array_gives_what_json_gives_wherever_blocks_end():
    rng = random.Random(0)
    values = [-1.5e-10, 10**30, None, True, float("-inf"), '😀\\"', "]" * 40, [], {"a": [1]}]
    for _ in range(30):
        rows = [{"n": rng.choice(values)}, *rng.choices(values, k=rng.randrange(9))]
        write("a", json.dumps(rows, indent=rng.choice([None, 0, 20])).encode())
        [split] = splits_of("json:a", 1)
        assert [record.value for record in read_records(split)] == rows


def test_a_bad_record_is_named_by_its_number_and_can_be_skipped():
    splits, bad = splits_of(write("a.json", b'[{"text": "a"}, {"text": 1}, {"text": "c"}]'), 1), []
    assert read_splits(splits, on_bad=bad.append) == ["a", "c"]
    assert [str(record)[:44] for record in bad] == ["a.json, record 2: field 'text' is a number, "]


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("end", ["", ",", ",]", ', {"text": "c', ' {"text": "c"}]', ", nul]"])
def test_an_array_that_is_damaged_or_cut_off_is_refused_at_its_line(end):
    with pytest.raises(DocumentError, match=r"a\.json, line 3: not valid JSON"):
        read(write("a.json", ('[\n{"text": "a"},\n{"text": "b"}' + end).encode()))


def test_memory_does_not_follow_the_size_of_an_array(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 1 << 16)
    data = json.dumps([{"text": "word " * 200}] * 10_000).encode()
    write("a.json", data)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_records(*splits_of("a.json", 1))) == 10_000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(data) / 10
