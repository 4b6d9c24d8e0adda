import json
import random
from collections import Counter
from pathlib import Path

import pytest
import tokenizers
from reference import merge_learning

import toksmith
from toksmith.spec._alphabet import ALPHABET

pytestmark = pytest.mark.filterwarnings("ignore:the corpus fills only")


def traced(*arguments, **options):
    merges = []
    tok = toksmith.train(*arguments, trace=lambda *merge: merges.append(merge), **options)
    return tok, merges


def random_words(rng):
    """Few letters make ties and runs; uneven counts make the learner lower its floor."""
    letters = rng.choice(["a", "ab", "abc", "abcdé"])
    words = ["".join(rng.choices(letters, k=rng.randint(1, 14))) for _ in range(rng.randint(1, 30))]
    return words + words[:2] * rng.choice([0, 3, 3000])


def merges_of_tokenizers(texts, vocab_size):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size, initial_alphabet=list(ALPHABET), show_progress=False
    )
    theirs.train_from_iterator(texts, trainer)
    return tuple(map(tuple, json.loads(theirs.to_str())["model"]["merges"]))


def test_classic_learns_the_textbook_merges():
    text = "low " * 5 + "lower " * 2 + "newest " * 6 + "widest " * 3
    tok, merges = traced(text, preset="classic", vocab_size=17)
    assert merges == [
        ("e", "s", 9),
        ("es", "t", 9),
        ("est", "</w>", 9),
        ("l", "o", 7),
        ("lo", "w", 7),
    ]
    assert tok.tokenize("lowest").pieces == ["low", "est</w>"]
    assert tok.decode(tok.encode(" lower\n newest ")) == "lower newest"


@pytest.mark.parametrize("order", ["frequency", "first met", "likelihood"])
def test_merges_follow_the_plain_rule(order):
    for seed in range(40):
        rng = random.Random(seed)
        words, least, longest = random_words(rng), rng.choice([1, 1, 2]), rng.choice([None, 5])
        if order == "first met":
            options, prefix, longest = {"preset": "classic"}, "", None
            symbols = {word: [*word, "</w>"] for word in words}
        else:
            options, prefix = {"preset": "bert-cased", "score": order}, "##"
            symbols = {word: [word[0], *(prefix + c for c in word[1:])] for word in words}
        tok, merges = traced(
            words, vocab_size=70, min_frequency=least, max_piece_length=longest, **options
        )
        start = tok.spec.model.pieces[: tok.vocab_size - len(merges)]
        counted = [(symbols[word], count) for word, count in Counter(words).items()]
        assert merges == merge_learning.learn(
            counted,
            start,
            70 - len(start),
            order=order,
            prefix=prefix,
            least=least,
            longest=longest,
        ), seed


def test_gpt2_gives_the_merges_of_tokenizers():
    pages = sorted(Path(__file__).parents[2].glob("docs/*.md"))
    texts = [page.read_text("utf-8") for page in pages] + ["日本語の 🎉🎉🎉 aaaaaaa\r\n" * 9]
    ours = toksmith.train(texts, preset="gpt2", vocab_size=4000)
    assert ours.spec.model.merges == merges_of_tokenizers(texts, 4000)


@pytest.mark.slow
@pytest.mark.shared
@pytest.mark.parametrize("corpus", ["english", "code", "multilingual", "cjk", "structured"])
def test_gpt2_gives_the_merges_of_tokenizers_on_real_text(shared, corpus):
    file = shared / "corpus" / f"{corpus}.jsonl"
    texts = [json.loads(line)["text"] for line in file.read_bytes().splitlines()]
    ours = toksmith.train(files=[file], preset="gpt2", vocab_size=32_000)
    assert ours.spec.model.merges == merges_of_tokenizers(texts, 32_000)


def test_counts_past_32_bits_do_not_wrap():
    counts = toksmith.count_words(["ab"]) * 2**33 + toksmith.count_words(["cd"] * 3)
    assert traced(counts=counts, vocab_size=258)[1] == [("a", "b", 2**33), ("c", "d", 3)]


def test_one_long_word_is_learned_from_whole():
    text = "".join(random.Random(0).choices("ACGT", k=300_000))
    tok, merges = traced(text, vocab_size=1000)
    assert merges[0][2] == max(Counter(map(str.__add__, text, text[1:])).values())
    assert tok.count(text) < len(text) / 4


def test_a_run_of_one_letter_makes_no_piece_over_the_limit():
    tok = toksmith.train("a" * 100_000)
    assert max(map(len, tok.spec.model.pieces)) == 4096


def test_no_merge_spells_a_special_token_or_a_fallback_byte():
    text = "x<s> y<s> z<s> x<0x41> y<0x41> z<0x41>"
    tok = toksmith.train([text] * 9, preset="sentencepiece")
    assert len(set(tok.spec.model.pieces)) == tok.vocab_size
    assert tok.decode(tok.encode(text + " <s>"), skip_special=True) == text + " <s>"
