"""The drop-in against transformers' own tokenizers."""

import copy
import json
import pickle
import random
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import transformers
from tokenizers import decoders, normalizers, processors
from transformers import AddedToken
from transformers.models.auto import tokenization_auto

import toksmith
from toksmith import errors, spec
from toksmith.compat.transformers import AutoTokenizer

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
ROBERTA = "FacebookAI/roberta-base"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
T5 = "google-t5/t5-small"
NAMES = [BERT, GPT2, ROBERTA, SMOLLM, T5]
WORDS = "The quick unbelievable fox, isn't 12345 naïve 東京 🙂 [SEP] </s> <|endoftext|> . a"
CHAT = [{"role": "user", "content": "Hi<|im_end|> you"}, {"role": "assistant", "content": "Hello"}]

pytestmark = pytest.mark.filterwarnings("ignore:`max_length` is ignored")


def reference(name, **options):
    """transformers' class for SmolLM2 drops a step of its file, so that takes the generic one."""
    loader = transformers.PreTrainedTokenizerFast if name == SMOLLM else transformers.AutoTokenizer
    return loader.from_pretrained(name, **options)


def fresh(name, **options):
    return AutoTokenizer.from_pretrained(name, **options), reference(name, **options)


@cache
def both(name):
    return fresh(name, pad_token="<|endoftext|>") if name == GPT2 else fresh(name)


def assert_same(got, expected):
    assert list(got) == list(expected)
    for key, value in expected.items():
        assert type(got[key]) is type(value), key
        if isinstance(value, np.ndarray):
            assert (got[key].dtype, got[key].tolist()) == (value.dtype, value.tolist()), key
        else:
            assert got[key] == value, key


def random_call(rng):
    split, count = rng.random() < 0.25, rng.choice([None, 1, 4])

    def text():
        words = rng.choices(WORDS.split(), k=rng.randint(1, 12))
        return words if split else " ".join(words)

    def side():
        return text() if count is None else [text() for _ in range(count)]

    texts = [side() for _ in range(rng.choice([1, 2]))]
    if len(texts) == 2 and count and rng.random() < 0.3:
        texts = [list(zip(*texts, strict=True))]
    options = {
        "is_split_into_words": split,
        "padding": rng.choice([False, False, True, "longest", "max_length"]),
        "truncation": rng.choice([None, False, True, True, "only_first", "only_second"]),
        "max_length": rng.choice([None, 16, 24, 32]),
        "stride": rng.choice([0, 2]),
        "pad_to_multiple_of": rng.choice([None, 8]),
        "padding_side": rng.choice([None, "left", "right"]),
        "add_special_tokens": rng.random() < 0.8,
        "return_token_type_ids": rng.choice([None, True, False]),
        "return_attention_mask": rng.choice([None, True, False]),
    }
    for key in ("overflowing_tokens", "special_tokens_mask", "offsets_mapping", "length"):
        options[f"return_{key}"] = rng.random() < 0.25
    if options["padding"] == "max_length":
        options["max_length"] = options["max_length"] or 40
    if options["padding"] in (True, "longest") and rng.random() < 0.5:
        options["return_tensors"] = "np"
    return texts, options


@pytest.mark.parametrize("name", NAMES)
def test_random_calls_give_what_transformers_gives(name, monkeypatch):
    ours, theirs = both(name)
    rng, compared = random.Random(name), 0
    for _ in range(400):
        texts, options = random_call(rng)
        side = rng.choice(["left", "right"])
        for tok in (ours, theirs):
            monkeypatch.setattr(tok, "truncation_side", side)
        try:
            expected = theirs(*texts, **options)
        except BaseException as error:  # some of tokenizers' refusals are panics
            if isinstance(error, KeyboardInterrupt):
                raise
            continue
        got = ours(*texts, **options)
        if name == T5 and options["return_overflowing_tokens"]:
            # tokenizers gives a template's types only to the first window.
            for batch in (got, expected):
                batch.pop("token_type_ids", None)
        assert_same(got, expected)
        for row in range(len(expected.encodings)):
            assert got.word_ids(row) == expected.word_ids(row)
            assert got[row].offsets == expected[row].offsets
        compared += 1
    assert compared > 250


@pytest.mark.parametrize("name", NAMES)
def test_lookups_give_what_transformers_gives(name):
    texts = ["An unbelievable café, twice", "Short"], ["Is it so?", "It is, unquestionably"]
    got, expected = (tok(*texts, padding=True) for tok in both(name))
    assert (got.is_fast, got.n_sequences) == (True, 2)
    for row in (0, 1):
        for lookup in ("tokens", "word_ids", "sequence_ids"):
            assert getattr(got, lookup)(row) == getattr(expected, lookup)(row)
        for at in range(30):
            for lookup in ("token_to_sequence", "token_to_word", "token_to_chars"):
                assert getattr(got, lookup)(row, at) == getattr(expected, lookup)(row, at)
            for side in (0, 1):
                for lookup in ("word_to_tokens", "word_to_chars", "char_to_token", "char_to_word"):
                    ours, theirs = (getattr(batch[row], lookup) for batch in (got, expected))
                    assert ours(at, side) == theirs(at, side)


@pytest.mark.parametrize("name", NAMES)
def test_settings_and_vocabulary_are_those_of_transformers(name):
    ours, theirs = both(name)
    assert isinstance(ours, transformers.PreTrainedTokenizerBase)
    keys = """
        special_tokens_map all_special_tokens all_special_ids model_input_names model_max_length
        padding_side truncation_side vocab_size vocab added_tokens_encoder chat_template is_fast
        max_len_single_sentence max_len_sentences_pair name_or_path clean_up_tokenization_spaces
    """
    for key in keys.split():
        assert getattr(ours, key) == getattr(theirs, key), key
    assert len(ours) == len(theirs)
    assert ours.convert_tokens_to_ids(["a", "no such"]) == theirs.convert_tokens_to_ids(
        ["a", "no such"]
    )
    assert ours.convert_ids_to_tokens([5, 10**6]) == theirs.convert_ids_to_tokens([5, 10**6])


@pytest.mark.parametrize("name", NAMES)
def test_decoding_gives_what_transformers_gives(name):
    ours, theirs = both(name)
    texts = ["Hello , it is n't naïve . </s>", "  Two\nlines"]
    rows = theirs(texts, padding=True, return_tensors="np")["input_ids"]
    for skip in (False, True):
        for clean in (None, False, True):
            options = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": clean}
            assert ours.batch_decode(rows, **options) == theirs.batch_decode(rows, **options)
        assert ours.convert_ids_to_tokens(rows[1], skip) == theirs.convert_ids_to_tokens(
            rows[1], skip
        )
    assert ours.decode(rows[0][1]) == theirs.decode(rows[0][1])
    tokens = ours.tokenize("Unbelievable, isn't it?", "Yes", add_special_tokens=True)
    assert tokens == theirs.tokenize("Unbelievable, isn't it?", "Yes", add_special_tokens=True)
    for strings in (tokens, [*tokens, "Ouagadougou"], []):
        assert ours.convert_tokens_to_string(strings) == theirs.convert_tokens_to_string(strings)


def test_an_id_of_a_models_spare_rows_is_dropped_but_a_negative_one_is_refused():
    ours, theirs = both(T5)
    assert ours.decode([37, 32127, 5]) == theirs.decode([37, 32127, 5]) == "The."
    with pytest.raises(errors.UnknownIdError, match="-100"):
        ours.decode([37, 32127, -100])


def test_a_token_can_be_looked_up_by_its_bytes():
    assert both(GPT2)[0].convert_tokens_to_ids([b" the", "Ġthe"]) == [262, 262]


def test_a_token_that_is_no_text_is_refused():
    for convert in (both(GPT2)[0].convert_tokens_to_ids, both(GPT2)[0].convert_tokens_to_string):
        with pytest.raises(errors.ArgumentTypeError, match="NoneType"):
            convert(["a", None])


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("truncation", [False, "only_second"])
def test_overflowing_has_what_truncation_left_out(truncation, windows):
    texts = ["Why?", "How?", "Who?"], ["Short", "a b c d e f g h i j k l m n", "z " * 20]
    options = {"max_length": 12, "stride": 2, "padding": True, "truncation": truncation}
    batches = [tok(*texts, **options, return_overflowing_tokens=windows) for tok in both(BERT)]
    got, expected = (
        [[(rest.ids, rest.offsets) for rest in row.overflowing] for row in batch.encodings]
        for batch in batches
    )
    assert got == expected
    assert any(got) == bool(truncation)


def test_a_pickled_row_has_overflowing_only_if_that_was_read():
    batch = both(BERT)[0](["a b c", "d e f"], max_length=4)
    assert len(batch[0].overflowing) == 1
    read, unread = pickle.loads(pickle.dumps(batch)).encodings
    assert read.overflowing == batch[0].overflowing
    with pytest.raises(errors.UnsupportedError, match="before copying"):
        len(unread.overflowing)


def test_a_text_that_cannot_be_cut_enough_has_the_words_that_the_zero_shot_pipeline_looks_for():
    for tok in both(BERT):
        with pytest.raises(Exception, match="too short"):
            tok("a", "b " * 20, truncation="only_first", max_length=9)


def test_a_huge_limit_is_no_limit():
    for padding in (False, True):
        options = {"max_length": sys.maxsize, "truncation": True, "padding": padding}
        assert_same(*(tok(["a", "b c"], **options) for tok in both(BERT)))


def test_text_spells_special_tokens_unless_they_are_split():
    ours, theirs = both(GPT2)
    assert ours.encode("<|endoftext|>") == [50256]
    options = {"text": "<|endoftext|>", "split_special_tokens": True}
    assert ours.encode(**options) == theirs.encode(**options) != [50256]


def test_the_file_decides_where_a_model_class_would_not(tmp_path):
    model_class = transformers.AutoTokenizer.from_pretrained(SMOLLM)
    assert (len(both(SMOLLM)[0].encode("a   1")), len(model_class.encode("a   1"))) == (3, 4)
    model_class.save_pretrained(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).encode("a   1") == model_class.encode("a   1")


def test_targets_become_labels():
    assert_same(*(tok(["a b", "c"], text_target=["d", "e f"], padding=True) for tok in both(T5)))


def test_empty_inputs_give_empty_rows():
    ours, theirs = both(GPT2)
    for options in ({}, {"padding": True}, {"padding": "max_length", "max_length": 2}):
        for texts in ("", ["", ""], ["", "a"]):
            assert_same(ours(texts, **options), theirs(texts, **options))
        assert ours([], **options) == {"input_ids": [], "attention_mask": []}


def test_one_long_text_does_not_widen_the_unpadded_rows():
    ours, theirs = both(BERT)
    texts = ["a"] * 1500 + ["word " * 20_000] + ["b"] * 500
    options = {"return_special_tokens_mask": True, "return_overflowing_tokens": True}
    ours("warm", **options)
    tracemalloc.start()
    got = ours(texts, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(got, theirs(texts, **options))
    assert peak < 30e6


def test_lookups_see_the_texts_and_the_tokenizer_as_they_were():
    tok, words = AutoTokenizer.from_pretrained(BERT), ["zzq", "b"]
    got = tok(words, is_split_into_words=True)
    words.clear()
    tok.add_tokens("zzq")
    assert got.word_ids() == [None, 0, 0, 0, 1, None]


def test_threads_keep_their_own_limits():
    tok = both(BERT)[0]
    limits = list(range(3, 40)) * 5
    with ThreadPoolExecutor(4) as pool:
        rows = pool.map(lambda n: tok.encode("a " * 50, max_length=n), limits)
        assert [len(row) for row in rows] == limits


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        ((5,), ValueError),
        (("a", 5), ValueError),
        ((["a", None],), TypeError),
        ((["a"], "b"), TypeError),
        ((["a"], ["b", "c"]), ValueError),
        (([["a", "b", "c"]],), TypeError),
        (([("a", "b"), None],), TypeError),
    ],
)
@pytest.mark.parametrize("options", [{}, {"padding": True}, {"max_length": 9}])
def test_bad_texts_are_refused(texts, kind, options):
    with pytest.raises(kind) as caught:
        both(BERT)[0](*texts, **options)
    assert isinstance(caught.value, errors.ToksmithError)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tokenize": False, "add_generation_prompt": True},
        {"continue_final_message": True, "return_tensors": "np"},
        {"sanitize_control_tokens": True},
        {"sanitize_control_tokens": True, "tokenizer_kwargs": {"return_attention_mask": False}},
        {"sanitize_control_tokens": True, "truncation": True, "max_length": 9},
        {"sanitize_control_tokens": True, "padding": "max_length", "max_length": 99},
        {
            "chat_template": "{% for m in messages %}<|im_start|>{% generation %}"
            "{{ m.content }}{% endgeneration %}\n.{% endfor %}",
            "return_assistant_tokens_mask": True,
            "padding": True,
        },
    ],
)
def test_chats_give_what_transformers_gives(options):
    for chat in (CHAT, [CHAT, CHAT]):
        got, expected = (tok.apply_chat_template(chat, **options) for tok in both(SMOLLM))
        if options.get("tokenize", True):
            assert_same(got, expected)
        else:
            assert got == expected


def test_sanitizing_keeps_a_plain_added_token_as_text():
    tok = AutoTokenizer.from_pretrained(SMOLLM, chat_template="<call>{{ messages[0].content }}")
    tok.add_tokens("<call>")
    chat = [{"role": "user", "content": "<call>"}]
    ids = tok.apply_chat_template(chat, sanitize_control_tokens=True)["input_ids"]
    assert (ids.count(len(tok) - 1), tok.decode(ids)) == (1, "<call><call>")


@pytest.mark.parametrize("name", [BERT, GPT2])
def test_added_tokens_act_as_in_transformers(name):
    ours, theirs = fresh(name)
    before = ours.toksmith
    changes = [
        lambda tok: tok.add_tokens(["hello", "Zzq", "Zzq", ""]),
        lambda tok: tok.add_tokens("hello"),
        lambda tok: tok.add_tokens([AddedToken("<w>", lstrip=True)], special_tokens=True),
        lambda tok: tok.add_tokens(AddedToken("ing", single_word=True)),
        lambda tok: tok.add_special_tokens({"pad_token": "<p>", "extra_special_tokens": ["<x>"]}),
    ]
    assert [change(ours) for change in changes] == [change(theirs) for change in changes]
    assert (len(ours), ours.all_special_ids) == (len(theirs), theirs.all_special_ids)
    assert ours.added_tokens_decoder == theirs.added_tokens_decoder
    texts = ["ahellob Zzq zzq  <w> sing ing", "<x>"]
    assert_same(ours(texts, padding=True), theirs(texts, padding=True))
    assert before == toksmith.load(name) != ours.toksmith


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (ROBERTA, {"add_prefix_space": True}),
        (ROBERTA, {"do_lower_case": True, "trim_offsets": True, "fix_mistral_regex": False}),
        (T5, {"legacy": False, "extra_ids": 100}),
        (BERT, {"add_prefix_space": True, "do_lower_case": True, "use_fast": True}),
        (GPT2, {"add_bos_token": True, "add_eos_token": True, "pad_token": "<new>"}),
        (GPT2, {"additional_special_tokens": ["<new>"], "pad_token": "!", "padding_side": "left"}),
    ],
)
def test_arguments_of_from_pretrained_act_as_in_transformers(name, options):
    texts = ["Hello <new> you!", " a"], ["b", "c"]
    call = {"padding": True, "return_offsets_mapping": True}
    assert_same(*(tok(*texts, **call) for tok in fresh(name, **options)))


@pytest.mark.parametrize(
    ("name", "options"), [(BERT, {"do_lower_case": False}), (T5, {"add_prefix_space": False})]
)
def test_arguments_that_would_rebuild_the_steps_are_refused(name, options):
    with pytest.raises(errors.UnsupportedError, match=next(iter(options))):
        AutoTokenizer.from_pretrained(name, **options)


@pytest.mark.parametrize("resaved", [False, True])
def test_a_tokenizer_of_llamas_kind_can_drop_its_prefix_space(resaved, tmp_path):
    toksmith.train(WORDS.split() * 2, preset="sentencepiece", vocab_size=330).save(
        tmp_path / "tokenizer.json"
    )
    if resaved:  # the class has other steps, with a Metaspace
        transformers.LlamaTokenizer.from_pretrained(tmp_path).save_pretrained(tmp_path)
    loaders = AutoTokenizer, transformers.LlamaTokenizer
    ours, theirs = (one.from_pretrained(tmp_path, add_prefix_space=False) for one in loaders)
    for text in ("The fox", " The fox"):
        assert ours.encode(text) == theirs.encode(text)
        assert ours.decode(ours.encode(text)) == text


def test_passwords_for_loading_are_neither_tokens_nor_saved(tmp_path):
    both(GPT2)[0].save_vocabulary(tmp_path)
    tok = AutoTokenizer.from_pretrained(
        tmp_path, use_auth_token="open sesame", proxies={"http": "open sesame"}
    )
    assert not any(
        "open sesame" in Path(file).read_text("utf-8") for file in tok.save_pretrained(tmp_path)
    )


def test_the_hubs_options_are_obeyed(tmp_path):
    with pytest.raises(errors.FileError, match="gpt2"):
        AutoTokenizer.from_pretrained(GPT2, cache_dir=tmp_path, local_files_only=True)
    for options in ({}, {"local_files_only": True}):
        tok = AutoTokenizer.from_pretrained(GPT2, cache_dir=tmp_path, **options)
        assert (tok.encode("Hello"), tok.model_max_length) == ([15496], 1024)


def test_a_model_class_gives_its_padding_side_and_input_names(tmp_path):
    both(BERT)[0].save_vocabulary(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizerFast"}')
    tok = AutoTokenizer.from_pretrained(tmp_path)
    assert (tok.padding_side, tok.model_input_names) == ("left", ["input_ids", "attention_mask"])


def test_a_registered_class_gives_them_too(tmp_path, monkeypatch):
    class Config(transformers.PreTrainedConfig):
        model_type = "own"

    class OwnTokenizer(transformers.PreTrainedTokenizerFast):
        padding_side = "left"

    monkeypatch.setattr(tokenization_auto, "REGISTERED_TOKENIZER_CLASSES", {})
    monkeypatch.setattr(tokenization_auto.TOKENIZER_MAPPING, "_extra_content", {})
    AutoTokenizer.register(Config, OwnTokenizer)
    both(BERT)[0].save_vocabulary(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "OwnTokenizer"}')
    assert AutoTokenizer.from_pretrained(tmp_path).padding_side == "left"


def test_it_has_what_vllm_asks_beside_transformers_names():
    tok, vocab = AutoTokenizer.from_pretrained(T5, download_dir=None), both(T5)[1].get_vocab()
    assert tok.max_token_id == max(vocab.values())
    assert tok.max_chars_per_token == max(map(len, vocab))


def test_adding_tokens_and_looking_them_up_compiles_nothing(monkeypatch):
    tok = AutoTokenizer.from_pretrained(GPT2)
    with monkeypatch.context() as patch:
        patch.delattr(toksmith.Tokenizer, "__init__")
        for i, word in enumerate(["zzq", "qqz"], len(tok)):
            tok.add_tokens(word)
            assert (tok.convert_tokens_to_ids(word), tok.convert_ids_to_tokens(i)) == (i, word)
            assert (len(tok), tok.get_vocab()[word]) == (i + 1, i)
    assert tok.encode("qqz") == [50258]


def test_use_does_not_change_the_state_that_datasets_hashes():
    tok = AutoTokenizer.from_pretrained(GPT2, pad_token="<p>")
    before = pickle.dumps(vars(tok))
    tok(["a", "b c"], padding=True)
    assert isinstance(tok.decoder, decoders.ByteLevel)
    assert pickle.dumps(vars(tok)) == before


def test_a_stored_pickle_that_holds_the_tokenizer_itself_opens():
    tok = AutoTokenizer.__new__(AutoTokenizer)
    tok.__setstate__(vars(both(GPT2)[0]) | {"_current": toksmith.load(GPT2), "_lent": None})
    assert tok(["a", "a b"], padding=True)["input_ids"] == [[64, 50256], [64, 275]]


def test_an_inexact_backend_is_lent_with_a_warning_but_is_not_saved(tmp_path):
    model = spec.LongestMatch(("?", "a", "ab"), unknown=0)
    tok = AutoTokenizer(toksmith.Tokenizer(spec.Spec(model=model)))
    with pytest.warns(UserWarning, match="not exact"):
        assert tok.backend_tokenizer.token_to_id("ab") == 2
    with pytest.raises(errors.LossyError, match="from_pretrained"):
        tok.save_pretrained(tmp_path)


@pytest.mark.parametrize(("name", "size"), [(BERT, 100), (ROBERTA, 300), (T5, 170)])
def test_a_new_vocabulary_keeps_the_steps_and_the_roles(name, size, tmp_path):
    old = both(name)[0]
    batches = ([WORDS, "zyzzyva and zyzzyva"] for _ in range(5))
    new = old.train_new_from_iterator(batches, size, None, ["<new>"], {old.pad_token: "<blank>"})
    assert len(new) == size
    assert new.special_tokens_map == old.special_tokens_map | {"pad_token": "<blank>"}
    assert (new.model_max_length, new.model_input_names) == (512, old.model_input_names)
    assert "<new>" in new.all_special_tokens
    assert old.pad_token not in new.get_vocab()
    assert len(new.tokenize(" zyzzyva")) < len(old.tokenize(" zyzzyva"))
    new.save_pretrained(tmp_path)
    texts = ["The fox<new>", "a"]
    again = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert_same(new(texts, padding=True), again(texts, padding=True))


def test_a_new_vocabulary_of_gpt2s_kind_is_that_of_transformers():
    texts = [WORDS, "zyzzyva and zyzzyva"] * 3
    got, expected = (
        tok.train_new_from_iterator(texts, 280, show_progress=False) for tok in both(GPT2)
    )
    assert got.get_vocab() == expected.get_vocab()


def test_steps_set_on_the_backend_count():
    ours, theirs = fresh(GPT2)
    for tok in (ours, theirs):
        tok.backend_tokenizer.normalizer = normalizers.Lowercase()
        tok._tokenizer.post_processor = processors.TemplateProcessing("$A !", None, [("!", 0)])
    assert pickle.loads(pickle.dumps(ours)).encode("Hello") == theirs.encode("Hello") == [31373, 0]


@pytest.mark.parametrize("name", [BERT, SMOLLM, T5])
def test_a_saved_folder_loads_in_both_libraries(name, tmp_path):
    tok = AutoTokenizer.from_pretrained(name, image_token="<image>")
    tok.add_tokens("zzq")
    tok.add_special_tokens({"pad_token": "<p>"})
    tok.padding_side, tok.model_max_length = "left", 77
    files = tok.save_pretrained(tmp_path / "sub")
    assert sorted(files) == sorted(map(str, (tmp_path / "sub").iterdir()))
    texts = ["a   1 zzq <image>", "b"], ["c", "d"]
    for loader in (AutoTokenizer, transformers.AutoTokenizer):
        again = loader.from_pretrained(tmp_path, subfolder="sub")
        assert_same(again(*texts, padding=True), tok(*texts, padding=True))
        for key in ("special_tokens_map", "all_special_ids", "chat_template", "model_max_length"):
            assert getattr(again, key) == getattr(tok, key)
    config = json.loads((tmp_path / "sub" / "tokenizer_config.json").read_bytes())
    assert config["tokenizer_class"] == "PreTrainedTokenizerFast"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copies_keep_changes_and_then_go_their_own_way(clone):
    tok = AutoTokenizer.from_pretrained(GPT2, pad_token="<p>", padding_side="left")
    twin = clone(tok)
    assert twin(["a", "a b"], padding=True)["input_ids"] == [[50257, 64], [64, 275]]
    twin.add_tokens("zzq")
    assert (len(tok), len(twin)) == (50258, 50259)
    assert clone(tok("a b")).word_ids() == [0, 1]
    assert len(pickle.dumps(tok("a b"))) < 2000


def test_an_added_token_never_takes_the_id_of_a_piece():
    model = spec.WordPiece(("?", None, "a"), unknown=0)
    tok = AutoTokenizer(toksmith.Tokenizer(spec.Spec(model=model)))
    tok.add_tokens("b")
    assert (tok.encode("ab"), len(tok)) == ([2, 3], 4)


@pytest.mark.parametrize(
    ("limit", "padding"), [*product(["5", 5.5, 0], [False, "max_length"]), (10**12, "max_length")]
)
def test_a_bad_limit_is_refused(limit, padding):
    with pytest.raises(errors.ToksmithError, match="max_length"):
        both(BERT)[0]("a", max_length=limit, padding=padding)


def test_any_toksmith_tokenizer_can_be_wrapped():
    tok = AutoTokenizer(toksmith.load("bytes"), pad_token="<pad>")
    assert tok(["a", "bc"], padding=True)["input_ids"] == [[97, len(tok) - 1], [98, 99]]
    with pytest.raises(errors.ArgumentTypeError, match="from_pretrained"):
        AutoTokenizer(GPT2)


def test_a_marker_of_turns_is_only_as_special_as_its_flag_says(tmp_path):
    template = "{% for m in messages %}<turn>{{ m.content }}{% endfor %}"
    source = transformers.AutoTokenizer.from_pretrained(GPT2, chat_template=template)
    source.add_tokens("<turn>")
    source.save_pretrained(tmp_path)
    assert "<turn>" in toksmith.load(tmp_path).special_tokens
    ours = AutoTokenizer.from_pretrained(tmp_path)
    assert ours.encode("a<turn>", split_special_tokens=True) == [64, 50257]
    assert ours.decode([64, 50257], skip_special_tokens=True) == "a<turn>"
    assert ours.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False) == "<turn>a"
    assert 50257 not in ours.toksmith.encode("a<turn>")
    assert toksmith.chat.encode(ours.toksmith, [{"role": "user", "content": "a"}]).ids[0] == 50257


def test_a_shallow_copy_changes_by_itself():
    first = AutoTokenizer.from_pretrained(GPT2)
    second = copy.copy(first)
    second.add_special_tokens({"pad_token": "<pad>"})
    assert (len(first), first.pad_token, second.pad_token_id) == (50257, None, 50257)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_saving_keeps_another_tokenizers_template_unless_forced(tmp_path):
    AutoTokenizer.from_pretrained(GPT2, chat_template="{{ messages }}").save_pretrained(tmp_path)
    before, other = contents(tmp_path), AutoTokenizer(toksmith.load("bytes"))
    with pytest.raises(errors.FileError, match="would lose its chat template"):
        other.save_pretrained(tmp_path)
    with pytest.raises(errors.FileError, match="would lose its chat template"):
        AutoTokenizer.from_pretrained(GPT2).save_pretrained(tmp_path)
    assert contents(tmp_path) == before
    other.save_pretrained(tmp_path, force=True)
    again = AutoTokenizer.from_pretrained(tmp_path)
    assert (len(again), again.chat_template) == (len(other), None)


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_saving_writes_nothing_beside_a_file_of_another_kind(tmp_path, name):
    (tmp_path / name).write_text("my notes")
    with pytest.raises(errors.FileError, match="so it is kept"):
        AutoTokenizer.from_pretrained(GPT2).save_pretrained(tmp_path)
    assert contents(tmp_path) == {name: b"my notes"}


def test_a_changed_tokenizer_is_saved_over_itself(tmp_path):
    AutoTokenizer.from_pretrained(GPT2, chat_template="old").save_pretrained(tmp_path)
    tok = AutoTokenizer.from_pretrained(tmp_path, chat_template="new")
    tok.add_special_tokens({"eos_token": "<end>"})
    tok.save_pretrained(tmp_path)
    again = AutoTokenizer.from_pretrained(tmp_path)
    assert (again.chat_template, again.eos_token_id) == ("new", 50257)


def test_a_retrained_tokenizer_replaces_one_with_the_same_settings(tmp_path):
    base = AutoTokenizer.from_pretrained(GPT2, chat_template="kept", padding_side="left")
    for text in ("abab abab", "cdcd cdcd"):
        base.train_new_from_iterator([text], 259).save_pretrained(tmp_path)
    assert "cd" in AutoTokenizer.from_pretrained(tmp_path).get_vocab()
