import pickle
import random
import tracemalloc
from functools import cache
from itertools import product

import msgspec
import numpy as np
import pytest
import transformers

import toksmith
from toksmith.spec import Config, Padding, Truncation

NAMES = ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "google-t5/t5-small"]
WORDS = ["The", "capital", "of", "unglamorous", "tokenisation", "is", "1,234", "a", "(yes)."]
EVERYTHING = {"return_special_tokens_mask": True, "return_offsets_mapping": True}


@cache
def both(name):
    return toksmith.load(name), transformers.AutoTokenizer.from_pretrained(name)


@pytest.fixture
def bert():
    return toksmith.load(NAMES[0])


def sentences(seed, sizes):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=size)) for size in sizes]


def assert_same(name, texts, pairs, side="right", add_special=True, **options):
    tok, reference = both(name)
    reference.truncation_side = side
    expected = reference(texts, pairs, add_special_tokens=add_special, **options)
    options |= {"truncation_side": side, "add_special": add_special}
    got = tok.model_inputs(texts, pairs, **options)
    assert {key: array.tolist() for key, array in got.items()} == {
        key: np.array(rows).tolist() for key, rows in expected.items()
    }, options

    places = tok.model_inputs(texts, pairs, return_word_ids=True, **options)
    for key in ("word_ids", "sequence_ids"):
        rows = [getattr(row, key) for row in expected.encodings]
        assert places[key].tolist() == [[-1 if i is None else i for i in row] for row in rows]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("strategy", ["single", "longest_first", "only_first", "only_second"])
def test_matrices_equal_transformers_over_a_grid_of_options(name, strategy):
    long, short = sentences(0, [1, 4, 9, 30, 30]), sentences(1, [1, 2, 1, 1, 2])
    texts, pairs = {
        "single": (["", *long], None),
        "longest_first": ([*long, *short, long[-1]], [*long[::-1], *long, long[-1]]),
        "only_first": (long, short),
        "only_second": (short, long),
    }[strategy]
    paddings = [{"padding": True}, {"padding": "max_length"}]
    for max_length, side, padding, padding_side, overflow, add_special in product(
        [24, 25], ["right", "left"], paddings, ["right", "left"], [None, 0, 2], [True, False]
    ):
        options = {"max_length": max_length, "padding_side": padding_side, **padding, **EVERYTHING}
        options["truncation"] = True if strategy == "single" else strategy
        if overflow is not None:
            options |= {"return_overflowing_tokens": True, "stride": overflow}
        assert_same(name, texts, pairs, side, add_special, **options)


@pytest.mark.parametrize("name", NAMES)
def test_rows_are_padded_to_a_multiple_or_cut_to_the_models_limit(name):
    assert_same(name, sentences(0, [3, 7]), None, padding=True, pad_to_multiple_of=8)
    assert_same(name, sentences(0, [3, 700]), None, padding=True, truncation=True)


@pytest.mark.parametrize("name", [NAMES[0], NAMES[2]])
def test_words_that_are_split_already_keep_their_numbers(name):
    texts = [text.split() for text in sentences(0, [1, 5, 20])]
    options = {"is_split_into_words": True, "padding": True, "truncation": True, "max_length": 16}
    assert_same(name, texts, None, **options, **EVERYTHING)
    assert_same(name, texts, texts[::-1], return_overflowing_tokens=True, **options, **EVERYTHING)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("side", ["right", "left"])
def test_a_long_text_gives_the_same_row_though_it_is_not_all_encoded(name, side):
    texts = [text.replace(" ", " unglamorous ") for text in sentences(0, [200, 170, 2])]
    options = {"truncation": True, "padding": True, "max_length": 20, **EVERYTHING}
    assert_same(name, texts, None, side, **options)
    for max_length in (20, 21):
        assert_same(
            name, texts, texts[1:] + texts[:1], side, **options | {"max_length": max_length}
        )


def test_truncation_keeps_the_special_tokens_and_reports_what_it_dropped(bert):
    inputs = bert.model_inputs(["a " * 100_000, "a"], max_length=4)
    assert inputs["input_ids"].tolist() == [[101, 1037, 1037, 102], [101, 1037, 102, 0]]
    assert inputs.dropped.tolist() == [99_998, 0]
    assert pickle.loads(pickle.dumps(inputs)).dropped.tolist() == [99_998, 0]


def test_memory_follows_what_is_returned(bert):
    text = "word " * 1_000_000
    bert.model_inputs("warm", max_length=16)
    tracemalloc.start()
    bert.model_inputs([text], [text], max_length=17, return_offsets_mapping=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


def test_a_lone_list_of_words_is_a_batch_of_one(bert):
    inputs = bert.model_inputs(["a", "b"], ["c"], is_split_into_words=True, return_word_ids=True)
    assert inputs["word_ids"].tolist() == [[-1, 0, 1, -1, 0, -1]]


def test_type_ids_are_left_out_where_no_separator_ends_the_first_text():
    assert_same("openai/whisper-tiny", ["a b"], ["c"])


@pytest.mark.shared
@pytest.mark.parametrize("name", ["llama2", "llama2/tokenizer.model", "mistral-v3", "gemma"])
def test_memory_follows_the_ids_kept_where_a_whole_text_is_one_word(shared, name):
    tok, text = toksmith.load(shared / "vocab" / name), "word " * 500_000
    expected = tok.model_inputs(text[:500], max_length=16)["input_ids"].tolist()
    tok.model_inputs(text[:5000], max_length=16)
    tracemalloc.start()
    inputs = tok.model_inputs(text, max_length=16)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert inputs["input_ids"].tolist() == expected
    assert inputs.dropped.tolist() == [tok.count(text) - 16]
    assert peak < 200_000


def test_arrays_can_be_shared_with_frameworks_without_a_copy(bert):
    for array in bert.model_inputs(["a b", "c"], **EVERYTHING).values():
        assert (array.dtype, array.flags.c_contiguous, array.flags.writeable) == (
            np.int64,
            True,
            True,
        )
        assert array.ctypes.data % 64 == 0
        assert np.shares_memory(np.from_dlpack(array), array)


def test_a_lone_text_is_a_batch_of_one_and_no_text_a_batch_of_none(bert):
    assert bert.model_inputs("a", "b")["token_type_ids"].tolist() == [[0, 0, 0, 1, 1]]
    inputs = bert.model_inputs([], [], max_length=9, return_overflowing_tokens=True, **EVERYTHING)
    assert inputs["offset_mapping"].shape == (0, 0, 2)


def test_a_files_saved_limits_apply_only_on_request(bert):
    config = Config(truncation=Truncation(4), padding=Padding(6))
    tok = toksmith.Tokenizer(msgspec.structs.replace(bert.spec, config=config))
    assert tok.model_inputs("a a a")["input_ids"].shape == (1, 5)
    saved = tok.model_inputs("a a a", truncation="saved", padding="saved")
    assert saved["input_ids"].tolist() == [[101, 1037, 1037, 102, 0, 0]]


def test_a_tokenizer_with_no_padding_token_asks_for_one(gpt2):
    with pytest.raises(toksmith.ArgumentError, match="pad_id="):
        gpt2.model_inputs(["a", "a b"])
    inputs = gpt2.model_inputs(["a", "a b"], pad_id=50256, padding_side="left")
    assert inputs.keys() == {"input_ids", "attention_mask"}
    assert inputs["input_ids"].tolist() == [[50256, 64], [64, 275]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": ["a"]}, "2 texts but 1 pairs"),
        ({"pairs": 3}, "pairs must be a list"),
        ({"max_length": 1}, "special tokens alone take 2"),
        ({"max_length": 0}, "max_length must be from 1"),
        ({"max_length": 2.5}, "max_length must be an int"),
        ({"truncation": "most"}, "truncation must be one of"),
        ({"truncation": np.array([1, 2])}, "truncation must be one of"),
        ({"truncation": "saved"}, "saved with no truncation"),
        ({"truncation": "only_second", "max_length": 4}, "needs pairs"),
        ({"pairs": ["a", "a"], "truncation": "only_second", "max_length": 6}, "in pair 1"),
        ({"max_length": 4, "return_overflowing_tokens": True, "stride": 2}, "Lower stride"),
        ({"return_overflowing_tokens": True}, "need truncation"),
        ({"padding": False}, "use encode_batch"),
        ({"padding": "max_length", "max_length": 4, "truncation": False}, "truncation=True"),
        ({"padding_side": "up"}, "padding_side must be one of"),
        ({"pad_to_multiple_of": 0}, "pad_to_multiple_of must be from 1"),
        ({"is_split_into_words": True, "pairs": "a"}, "each text must be a list"),
    ],
)
def test_options_that_cannot_work_get_an_error_that_says_why(bert, options, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        bert.model_inputs(["a", "a b c d"], **options)
