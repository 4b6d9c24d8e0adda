import pickle

import numpy as np
import pytest
from msgspec.structs import replace

import toksmith
from toksmith import spec

TEXTS = ["The capital", "", " is"]
ROWS = [[464, 3139], [], [318]]


def test_a_batch_is_one_array_with_bounds(gpt2):
    batch = gpt2.encode_batch(iter(TEXTS))
    assert (batch.ids.dtype, batch.ids.tolist()) == (np.uint32, [464, 3139, 318])
    assert batch.bounds.tolist() == [0, 2, 2, 3]
    assert repr(batch) == "<Batch: 3 texts, 3 ids>"


def test_a_batch_reads_as_a_list_of_rows(gpt2):
    batch = gpt2.encode_batch(TEXTS)
    assert batch.tolist() == [row.tolist() for row in batch] == ROWS
    assert [batch[i].tolist() for i in range(-3, 3)] == ROWS * 2
    assert [row.tolist() for row in batch[1:]] == ROWS[1:]
    assert pickle.loads(pickle.dumps(batch)).tolist() == ROWS
    with pytest.raises(IndexError, match="no text 3: there are 3"):
        batch[3]


def test_an_empty_batch_has_no_rows(gpt2):
    batch = gpt2.encode_batch([])
    assert (len(batch), batch.tolist(), batch.bounds.tolist()) == (0, [], [0])


def test_arrow_shares_the_batchs_memory(gpt2):
    batch = gpt2.encode_batch(TEXTS)
    arrow = batch.to_arrow()
    assert arrow.to_pylist() == ROWS
    assert arrow.values.buffers()[1].address == batch.ids.ctypes.data


def test_tokens_know_their_characters_bytes_and_words(gpt2):
    tokens = gpt2.tokenize("naïve 😀!")
    assert tokens.pieces == ["na", "Ã¯ve", "ĠðŁĺ", "Ģ", "!"]
    assert tokens.offsets == [(0, 2), (2, 5), (5, 7), (6, 7), (7, 8)]
    assert tokens.byte_offsets == [(0, 2), (2, 6), (6, 10), (10, 11), (11, 12)]
    assert tokens.word_ids == [0, 0, 1, 1, 1]
    assert len(tokens) == 5


def test_template_tokens_have_no_place_and_trimmed_ones_no_space():
    tokens = toksmith.load("FacebookAI/roberta-base").tokenize("a b <mask>", parse_special=True)
    assert tokens.offsets == [(0, 0), (0, 1), (2, 3), (4, 10), (0, 0)]
    assert tokens.word_ids == [None, 0, 1, 2, None]


@pytest.mark.parametrize("keep_prefix_space", [False, True])
def test_trimming_takes_no_letter_for_a_space_that_was_put_before_a_word(keep_prefix_space):
    source = toksmith.load("FacebookAI/roberta-base").spec
    splitters = (spec.PrefixSpace(), *source.splitters)
    trim = spec.TrimOffsets(keep_prefix_space)
    tok = toksmith.Tokenizer(replace(source, splitters=splitters, trim_offsets=trim))
    options = {"add_special": False, "parse_special": True}
    for text, expected in {
        "<s>Paris": [(0, 3), (3, 8)],
        "<s> Paris": [(0, 3), (4, 9)],
        "Paris</s>a b": [(0, 5), (5, 9), (9, 10), (11, 12)],
        "<s>\nParis": [(0, 3), (3, 3), (3, 4), (4, 9)],
        "<s>été": [(0, 3), (3, 3), (3, 5), (5, 6)],
    }.items():
        assert tok.tokenize(text, **options).offsets == expected
    words = tok.model_inputs(
        ["in", "Paris"], ["a"], is_split_into_words=True, return_offsets_mapping=True, **options
    )
    assert words["offset_mapping"].tolist() == [[[0, 2], [0, 5], [0, 1]]]


def test_in_a_notebook_text_is_coloured_and_stays_text(gpt2):
    page = gpt2.tokenize("<script>\x1b capital")._repr_html_()
    assert '<span title="3139" style="background:#' in page
    assert "&lt;" in page
    assert "<script" not in page
    assert "\x1b" not in page


def test_a_long_text_is_shown_in_part(gpt2):
    tokens = gpt2.tokenize(" a" * 5000)
    assert tokens._repr_html_().count("<span") == 2000
    assert repr(tokens).startswith("<Tokens: 5,000 ['Ġa', ")
