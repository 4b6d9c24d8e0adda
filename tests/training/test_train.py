import pickle
from pathlib import Path

import pytest
import tokenizers

import toksmith
from toksmith import train
from toksmith._core import inner
from toksmith.spec import WordPiece

TEXT = Path(__file__).parents[2].joinpath("docs", "architecture.md").read_text("utf-8")
UNSEEN = " It's  12345 Ünseen\r\n\tworlds, 日本 🎉 <0x41> ▂ "


def assert_tokenizers_agrees(tok, folder):
    theirs = tokenizers.Tokenizer.from_file(str(tok.save(folder / "tokenizer.json")))
    for text in (TEXT[:2000], UNSEEN, ""):
        assert tok.encode(text, parse_special=True) == theirs.encode(text).ids


@pytest.mark.parametrize(
    ("algorithm", "preset"),
    [
        *[(name, None) for name in ("bpe", "wordpiece", "unigram", "word", "char")],
        *[(name, "gpt2") for name in ("bpe", "wordpiece", "unigram", "word", "char")],
        *[(name, "sentencepiece") for name in ("bpe", "wordpiece", "word", "char")],
        *[("bpe", name) for name in ("cl100k", "bert", "classic")],
        (None, "bert-cased"),
    ],
)
def test_tokenizers_gives_the_same_ids_from_the_saved_file(algorithm, preset, tmp_path):
    tok = train(TEXT, algorithm=algorithm, preset=preset, vocab_size=500)
    assert tok.vocab_size == 500 or algorithm == "char"
    assert_tokenizers_agrees(tok, tmp_path)


@pytest.mark.parametrize("preset", ["gpt2", "cl100k", "o200k", "sentencepiece"])
@pytest.mark.parametrize("split_digits", [False, True])
def test_any_text_round_trips_and_digits_can_stay_apart(preset, split_digits):
    tok = train([TEXT, "123 " * 99], preset=preset, vocab_size=500, split_digits=split_digits)
    assert tok.decode(tok.encode(UNSEEN)) == UNSEEN
    assert (tok.tokenize("123").pieces[-3:] == ["1", "2", "3"]) == split_digits
    assert inner(tok).scanner == ("kernel" if preset == "sentencepiece" else "vector")


@pytest.mark.parametrize(
    "name", ["FacebookAI/roberta-base", "bert-base-uncased", "google-t5/t5-small"]
)
def test_like_keeps_the_pipeline_and_the_special_tokens(name, tmp_path):
    old = toksmith.load(name)
    new = train(TEXT, like=name, vocab_size=600)
    assert type(new.spec.model) is type(old.spec.model)
    assert new.special_tokens.keys() == old.special_tokens.keys()
    assert (new.spec.normalizers, new.spec.splitters) == (old.spec.normalizers, old.spec.splitters)
    assert new.tokenize("").pieces == old.tokenize("").pieces
    assert new.id_to_token(new.spec.config.roles.pad) == old.id_to_token(old.spec.config.roles.pad)
    assert_tokenizers_agrees(new, tmp_path)


@pytest.mark.shared
@pytest.mark.parametrize(
    "name",
    [
        *["llama2/tokenizer.json", "llama2/tokenizer.model", "t5-small/spiece.model", "clip"],
        *["llama3", "falcon", "gpt-neox", "mistral-v3", "rwkv", "deepseek"],
    ],
)
def test_like_takes_any_family(shared, name, tmp_path):
    old = toksmith.load(shared / "vocab" / name)
    new = train(TEXT, like=old, vocab_size=1500)
    assert new.special_tokens.keys() >= old.special_tokens.keys()
    text = "Every  format, read once.\n"
    assert new.decode(new.encode(text), True) == old.decode(old.encode(text), True)
    assert_tokenizers_agrees(new, tmp_path)


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "word", "char"])
def test_a_tokenizer_trained_like_itself_is_itself(algorithm):
    tok = train(TEXT, algorithm=algorithm, vocab_size=400)
    assert train(TEXT, like=tok, vocab_size=400) == tok == pickle.loads(pickle.dumps(tok))


def test_wordpiece_is_the_same_on_every_run():
    runs = {train("plum pear peach grape melon", preset="bert", vocab_size=35) for _ in range(10)}
    assert [type(tok.spec.model) for tok in runs] == [WordPiece]


def test_special_and_reserved_tokens_come_first_and_stay_out_of_text():
    tok = train(TEXT, vocab_size=300, special_tokens=["<|endoftext|>", "the"], reserved_tokens=2)
    assert list(tok.special_tokens) == ["<|endoftext|>", "the", "<|reserved_0|>", "<|reserved_1|>"]
    assert list(tok.special_tokens.values()) == [0, 1, 2, 3]
    assert (tok.vocab_size, tok.spec.config.roles.eos) == (300, 0)
    assert min(tok.encode("the<|endoftext|>")) > 3


def test_rare_characters_fall_back_on_bytes():
    tok = train("ab " * 500 + "é", preset="sentencepiece", vocab_size=264, character_coverage=0.99)
    assert tok.tokenize("ab é").pieces == ["▁ab", "▁", "<0xC3>", "<0xA9>"]


def test_a_pattern_decides_what_a_piece_may_span():
    tok = train(["a b,a b"], pattern=r"[^,]+", vocab_size=258)
    assert tok.tokenize("a b,").pieces == ["aĠb", ","]


def test_word_keeps_the_commonest_words():
    tok = train("c b b a a d d d", algorithm="word", vocab_size=4)
    assert tok.spec.model.pieces == ("<unk>", "d", "a", "b")
    assert tok.decode(tok.encode("a c")) == "a <unk>"


def test_texts_may_come_in_batches_from_a_generator():
    lines = TEXT.splitlines()
    batches = (lines[i : i + 9] for i in range(0, len(lines), 9))
    assert train(batches, vocab_size=300) == train(lines, vocab_size=300)


def test_a_set_of_texts_is_read_in_sorted_order():
    texts = set(TEXT.split()[:300])
    one, other = (
        train(given, preset="classic", vocab_size=150) for given in (texts, sorted(texts))
    )
    assert one.fingerprint == other.fingerprint


@pytest.mark.parametrize(("preset", "longest"), [("bert", 64), ("gpt2", 512)])
def test_wordpiece_learns_no_piece_that_it_could_not_match(preset, longest):
    with pytest.warns(UserWarning, match="fills only"):
        tok = train("a" * 2**14, algorithm="wordpiece", preset=preset, max_piece_length=10**6)
    assert longest <= max(len(piece.lstrip("#")) for piece in tok.spec.model.pieces) < 2 * longest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": r"\p{N}{1,3}+|\P{N}+"}, "repeats without limit"),
        ({"algorithm": "unigram", "trace": print}, "makes none"),
    ],
)
def test_an_option_that_would_not_do_as_meant_gets_a_warning(options, message):
    with pytest.warns(UserWarning, match=message) as caught:
        train(TEXT, vocab_size=500, special_tokens=None, max_memory=1e9, **options)
    assert [warning.filename for warning in caught] == [__file__]


def test_counting_words_warns_of_a_pattern_at_the_callers_line(tmp_path):
    (file := tmp_path / "in.txt").write_text("some words")
    pattern = r"\p{N}{1,3}+|\P{N}+"
    with pytest.warns(UserWarning, match="repeats without limit") as in_memory:
        toksmith.count_words(files=file, pattern=pattern)
    with pytest.warns(UserWarning, match="repeats without limit") as in_tasks:
        toksmith.corpus.count_words(file, tmp_path / "out", pattern=pattern)
    assert [warning.filename for warning in (*in_memory, *in_tasks)] == [__file__] * 2


def test_a_size_that_the_corpus_cannot_fill_gives_a_warning_and_a_smaller_vocabulary():
    with pytest.warns(UserWarning, match="fills only 258 of the 1,000") as caught:
        assert train("abc", vocab_size=1000).vocab_size == 258
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": None}, "nothing to learn from"),
        ({"texts": []}, "corpus is empty"),
        ({"texts": [" \n"], "preset": "bert"}, "corpus is empty"),
        ({"texts": ["a", None]}, r"texts\[1\] must be str or bytes"),
        ({"texts": [Path("a.txt")]}, "paths go in files="),
        ({"files": "missing.txt"}, "no such file"),
        ({"vocab_size": 255}, "at least 256"),
        ({"vocab_size": 8, "preset": "bert"}, "at least 10, or lower character_coverage"),
        ({"vocab_size": 10**9}, "from 1 to 2,000,000"),
        ({"algorithm": "lzw"}, "one of bpe, wordpiece"),
        ({"algorithm": "unigram", "preset": "bert"}, "marks where words go on"),
        ({"algorithm": "word", "score": "likelihood"}, "makes none"),
        ({"preset": "gpt2", "like": "bytes"}, "only one"),
        ({"pattern": "(a"}, r"\(a"),
        ({"special_tokens": "<s>"}, "list of str"),
        ({"special_tokens": ["a"]}, "piece of a byte"),
        ({"character_coverage": 99.95}, "at most 1"),
        ({"max_memory": "lots"}, "such as '2GB'"),
        ({"max_memory": 1}, "Raise it"),
        ({"weights": [2]}, "one for each path"),
        ({"weights": {"a.txt": 2}}, "not one of the paths"),
        ({"files": __file__, "weights": [float("nan")]}, "positive number"),
        ({"texts": {"text": ["abc"]}}, "only the keys"),
        ({"special_tokens": {"eos_token": "</s>"}}, "list of str"),
        ({"pattern": ""}, "pattern is empty"),
        ({"algorithm": "word", "vocab_size": 1}, "no room for a word"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_input_gets_a_message(options, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        train(**{"texts": "abc"} | options)
