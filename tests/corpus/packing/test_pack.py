import pickle
import random

import numpy as np
import pytest
from reference import packing as reference

import toksmith
from toksmith import ArgumentError, ArgumentTypeError, RowError, pack

DOCUMENTS = [[1, 2, 3], [4, 5, 6, 7], [], [8]]


def random_cases():
    rng = random.Random(8)
    for _ in range(400):
        length = rng.choice([1, 2, 7, 16, 50, 256, 300])
        longest = rng.choice([3, length // 2, length, 3 * length])
        lengths = [rng.randint(0, longest) for _ in range(rng.randint(0, 60))]
        yield [[rng.randrange(2**32) for _ in range(n)] for n in lengths], lengths, length


def test_concatenating_equals_the_plain_rule():
    for documents, lengths, length in random_cases():
        packed, rows = pack(documents, length, pad_id=9), reference.concatenate(lengths, length)
        assert len(packed) == len(rows)
        for ours, row in zip(packed, rows, strict=True):
            ids = [id for d, offset, size in row for id in documents[d][offset : offset + size]]
            assert ours["input_ids"].tolist() == ids + [9] * (length - len(ids))
        assert packed.split_documents == len({d for row in rows for d, at, _ in row if at})


def test_best_fit_fills_rows_as_the_plain_rule_does_and_keeps_every_id():
    for documents, lengths, length in random_cases():
        packed, rows = pack(documents, length, "best-fit"), reference.best_fit(lengths, length)
        filled = (packed.document_ids >= 0).sum(axis=1)
        assert sorted(filled) == sorted(map(reference.filled, rows))
        assert packed.padding == len(rows) * length - sum(lengths)
        assert packed.split_documents == sum(size > length for size in lengths)
        for number, ids in enumerate(documents):
            own = packed.document_ids == number
            assert packed.input_ids[own].tolist() == ids
            assert own.any(axis=1).sum() == -(-len(ids) // length)


def test_a_row_has_positions_boundaries_and_a_loss_mask():
    packed = pack(DOCUMENTS, 5, pad_id=9)
    assert packed.input_ids.tolist() == [[1, 2, 3, 4, 5], [6, 7, 8, 9, 9]]
    assert packed.position_ids.tolist() == [[0, 1, 2, 0, 1], [0, 1, 0, 0, 1]]
    assert packed.document_ids.tolist() == [[0, 0, 0, 1, 1], [1, 1, 3, -1, -1]]
    assert packed.loss_mask.tolist() == [[0, 1, 1, 0, 1], [0, 1, 0, 0, 0]]
    assert packed.labels.tolist() == [[-100, 2, 3, -100, 5], [-100, 7, -100, -100, -100]]
    assert packed.boundaries(-1).tolist() == [0, 2, 3, 5]
    assert packed.boundaries(slice(0, 2)).tolist() == [0, 3, 5, 7, 8, 10]
    assert (packed.tokens, packed.padding, packed.waste) == (8, 2, 0.2)


def test_rows_and_slices_are_parts_of_the_matrices_even_after_pickling():
    packed = pack(DOCUMENTS, 3, "best_fit")
    copy = pickle.loads(pickle.dumps(packed))
    for index in 0, -1, np.int64(1), slice(1, 9), slice(2, 1):
        for name, array in copy[index].items():
            assert np.array_equal(array, getattr(packed, name)[index])
    with pytest.raises(RowError, match="no row 3"):
        packed[3]


@pytest.mark.parametrize(
    ("too_long", "rows", "split", "dropped"),
    [
        ("split", [[1, 2, 3], [4, 5, 6], [7, 8, 0]], 1, 0),
        ("truncate", [[1, 2, 3], [4, 5, 6], [8, 0, 0]], 0, 1),
        ("drop", [[1, 2, 3], [8, 0, 0]], 0, 4),
    ],
)
def test_what_becomes_of_long_documents_is_counted(too_long, rows, split, dropped):
    packed = pack(DOCUMENTS, 3, "best-fit", too_long=too_long)
    assert packed.input_ids.tolist() == rows
    assert (packed.split_documents, packed.dropped_tokens) == (split, dropped)


def test_masks_follow_their_ids_and_an_end_follows_the_last():
    packed = pack([[1, 2], [3, 4, 5]], 8, "best-fit", masks=[[1, 0], [0, 0, 1]], eos_id=9)
    assert packed.input_ids.tolist() == [[3, 4, 5, 9, 1, 2, 9, 9]]
    assert packed.loss_mask.tolist() == [[0, 0, 1, 1, 0, 0, 0, 0]]


def test_chats_bring_their_assistant_masks():
    tok = toksmith.load("smollm2")
    turns = [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "No."}]
    packed = pack([toksmith.chat.encode(tok, turns)] * 2, 128, "best-fit")
    assert tok.decode(packed.input_ids[packed.loss_mask]) == "No.<|im_end|>" * 2


def test_whole_documents_in_order_fill_rows_as_the_plain_rule_does():
    for documents, _, length in random_cases():
        rows = []
        for ids in filter(lambda ids: 0 < len(ids) <= length, documents):
            if not rows or len(rows[-1]) + len(ids) > length:
                rows.append([])
            rows[-1] += ids
        packed = pack(documents, length, too_long="drop")
        assert [row["input_ids"].tolist() for row in packed.examples()] == rows


@pytest.mark.parametrize("method", ["concatenate", "best-fit"])
def test_a_document_with_a_mask_is_cut_only_if_that_is_asked_for(method):
    masks = [[1] * len(ids) for ids in DOCUMENTS]
    packed = pack(DOCUMENTS, 5, method, masks=masks)
    assert (packed.split_documents, packed.dropped_tokens) == (0, 0)
    with pytest.raises(ArgumentError, match=r"document 1 has 4 ids.*too_long="):
        pack(DOCUMENTS, 2, method, masks=masks)
    assert pack(DOCUMENTS, 2, method, masks=masks, too_long="split").split_documents == 2


def test_examples_have_no_padding_and_name_their_documents_lengths():
    examples = [{k: v.tolist() for k, v in row.items()} for row in pack(DOCUMENTS, 5).examples()]
    assert examples[1] == {"input_ids": [6, 7, 8], "labels": [-100, 7, -100], "seq_lengths": [2, 1]}


def test_a_batch_arrays_and_a_generator_pack_alike(gpt2):
    batch = gpt2.encode_batch(["The capital is", "", "Paris, of course."])
    expected = pack(batch.tolist(), 4).input_ids
    for documents in batch, list(batch), iter(batch):
        assert np.array_equal(pack(documents, 4).input_ids, expected)


def test_best_fit_wastes_little_on_many_documents():
    lengths = np.random.default_rng(8).integers(1, 40, 200_000)
    bounds = np.append(0, lengths.cumsum())
    packed = pack(toksmith.Batch(np.zeros(bounds[-1], np.uint32), bounds), 64, "best-fit")
    assert (packed.tokens, packed.split_documents) == (bounds[-1], 0)
    assert packed.waste < 0.01


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"length": 0}, ArgumentError, "length must be from 1"),
        ({"length": 4.0}, ArgumentTypeError, "length must be an int"),
        ({"method": "first"}, ArgumentError, "one of concatenate, best-fit"),
        ({"method": "best-fit", "too_long": "error"}, ArgumentError, "document 1 has 4 ids"),
        ({"pad_id": -1}, ArgumentError, "pad_id"),
        ({"documents": "text"}, ArgumentTypeError, "not str"),
        ({"documents": ["text"]}, ArgumentTypeError, "Encode texts first"),
        ({"documents": [1, 2]}, ArgumentTypeError, "document 0 must be one list"),
        ({"documents": [[1], [0.5]]}, ArgumentTypeError, "document 1 must be"),
        ({"documents": [[1, [2]]]}, ArgumentTypeError, "document 0 must be"),
        ({"documents": [[1], [], [-100]]}, ArgumentError, "document 2 holds -100"),
        ({"masks": [[1, 1, 1]]}, ArgumentError, "4 documents need as many masks"),
        ({"masks": [[1] * 3, [1], [], [1]]}, ArgumentError, "mask 1 has 1 values, for 4"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        pack(**{"documents": DOCUMENTS, "length": 3} | arguments)


def test_a_part_of_a_batch_keeps_its_masks_in_place():
    part = toksmith.Batch(np.arange(9, dtype=np.uint32), np.array([2, 5, 8]))
    packed = pack(part, 6, masks=[[0, 1, 0], [0, 0, 1]])
    assert packed.labels.tolist() == [[-100, 3, -100, -100, -100, 7]]
    assert packed.dropped_tokens == 0
