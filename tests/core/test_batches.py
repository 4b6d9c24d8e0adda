from itertools import accumulate

from toksmith._core.batches import in_batches
from toksmith._documents import BLOCK_SIZE
from toksmith._kernel import json_field


def test_the_parts_of_each_document_join_to_its_ids_in_order(gpt2):
    long = "It's one text,\n  in blocks. " * 400
    column, _, _ = json_field(b'{"text": "b"}\n{"text": "c d"}', b"text")
    stream = (long[at : at + 1000] for at in range(0, len(long), 1000))
    rows = [[]]
    for texts, ends in in_batches(gpt2, ["a", column, stream, iter([]), b"e"]):
        for ids, is_last in zip(gpt2.encode_batch(texts).tolist(), ends, strict=True):
            rows[-1] += ids
            rows += [[]] * is_last
    assert rows[:-1] == list(map(gpt2.encode, ["a", "b", "c d", long, "", "e"]))


def test_the_edges_that_training_prunes_at_stay_put(gpt2):
    documents = [
        iter(["some words " * 100] * 2),
        *["a"] * 20_000,
        "é" * (BLOCK_SIZE // 2 - 4),
        "a",
        "a",
    ]
    edges = accumulate(len(batch.texts) for batch in in_batches(gpt2, documents))
    assert list(edges) == [20_000, 20_005, 20_006]
