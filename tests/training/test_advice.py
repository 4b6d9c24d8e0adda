"""Each test does what a warning or an error says, and checks that it helps."""

import json
import random
import re
import subprocess
import sys
import warnings

import pytest
from families import HOME, JARGON, family

import toksmith
from toksmith.training._presets import DEFAULTS, PRESETS


def abugida(consonants, signs):
    """Many words, from few syllables that each end in a vowel sign."""
    rng = random.Random(0)
    syllables = [consonant + sign for consonant in consonants for sign in signs]
    words = ["".join(rng.choices(syllables, k=3)) for _ in range(500)]
    return [" ".join(rng.choices(words, k=50)) for _ in range(100)]


HINDI, TAMIL = abugida("कतमरस", "ािे"), abugida("கதமரப", "ாிு")
NUMBERS = [" ".join(str(random.Random(i).getrandbits(16)) for i in range(2000))]


def warning_of(function, *arguments, **options):
    with pytest.warns(UserWarning, match="the corpus") as caught:
        result = function(*arguments, **options)
    return result, str(caught[0].message)


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="error"):
        return function(*arguments, **options)


def preset_in(message):
    return re.search(r'preset="(\w+)"', message)[1]


@pytest.mark.parametrize(("name", "texts"), [("byte ranks", HINDI), ("byte merges", TAMIL)])
def test_extending_blames_a_pattern_that_cuts_at_vowel_signs(name, texts):
    tok = family(name)
    learned, message = warning_of(toksmith.extend, tok, texts, new_tokens=500)
    assert "vowel signs" in message
    assert "more text" not in message

    listed = quietly(toksmith.extend, tok, new_tokens=re.findall(r" \S+", " ".join(texts)))
    trained = quietly(toksmith.train, texts, vocab_size=756, preset=preset_in(message))
    assert listed.tokenizer.count(texts[0]) < 0.6 * learned.tokenizer.count(texts[0])
    assert trained.count(texts[0]) < 0.6 * learned.tokenizer.count(texts[0])


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (HINDI, {"preset": "cl100k"}, "vowel signs"),
        (TAMIL, {"preset": "gpt2", "algorithm": "unigram"}, "vowel signs"),
        (NUMBERS, {"split_digits": True}, "numbers"),
        (NUMBERS, {"preset": "sentencepiece", "split_digits": True}, "numbers"),
    ],
)
def test_training_names_a_preset_that_fills_the_size(texts, options, cause):
    _, message = warning_of(toksmith.train, texts, vocab_size=700, **options)
    assert cause in message
    assert (
        quietly(toksmith.train, texts, vocab_size=700, preset=preset_in(message)).vocab_size == 700
    )


def extended(texts, vocab_size, **options):
    return toksmith.extend(family("byte merges"), texts, new_tokens=vocab_size - 256, **options)


@pytest.mark.parametrize("learn", [toksmith.train, extended])
@pytest.mark.parametrize("limit", [{"min_frequency": 500}, {"max_piece_length": 2}])
def test_a_limit_that_binds_is_named(learn, limit):
    _, message = warning_of(learn, JARGON, vocab_size=600, **limit)
    assert re.findall(r"(?:lower|raise) (\w+)", message) == list(limit)
    quietly(learn, JARGON, vocab_size=600)


@pytest.mark.parametrize("learn", [toksmith.train, extended])
def test_more_text_is_advised_where_it_helps(learn):
    limits = {"min_frequency": 2, "max_piece_length": 50}
    _, message = warning_of(learn, [JARGON[0][:40]] * 40, vocab_size=400, **limits)
    assert "Give more text" in message
    quietly(learn, JARGON, vocab_size=400, **limits)


def test_a_vocabulary_of_characters_gains_longer_pieces_from_a_list():
    tok = toksmith.train(HOME, algorithm="char")
    _, message = warning_of(toksmith.extend, tok, HOME, new_tokens=5)
    assert "new_tokens" in message
    assert toksmith.extend(tok, new_tokens=["abc"]).tokenizer.count("abc") == 1


@pytest.mark.parametrize(
    "options", [*({"preset": name} for name in PRESETS), *({"algorithm": a} for a in DEFAULTS)]
)
def test_the_least_size_that_an_error_asks_for_is_enough(options):
    options |= {"special_tokens": ["<|a|>", "<|b|>"]}
    with pytest.raises(toksmith.ArgumentError, match="at least") as caught:
        toksmith.train(HOME, vocab_size=2, **options)
    size = int(re.search(r"at least (\d+)", str(caught.value))[1])
    assert quietly(toksmith.train, HOME, vocab_size=size, **options).vocab_size == size


def test_the_least_size_that_shrinking_asks_for_is_enough():
    with pytest.raises(toksmith.ArgumentError, match="at least that many") as caught:
        toksmith.shrink(family("llama json"), HOME, vocab_size=2)
    size = int(re.search(r"take (\d+) ids", str(caught.value))[1])
    assert toksmith.shrink(family("llama json"), HOME, vocab_size=size).tokenizer.vocab_size == size


@pytest.mark.parametrize("preset", ["bert", "classic"])
def test_a_pipeline_that_an_algorithm_cant_use_has_two_ways_out(preset):
    with pytest.raises(toksmith.ArgumentError, match="Use 'bpe', or a preset such as 'sentencep"):
        toksmith.train(HOME, None, "unigram", 300, preset)
    assert toksmith.train(HOME, None, "bpe", 300, preset).vocab_size == 300
    assert toksmith.train(HOME, None, "unigram", 300, "sentencepiece").vocab_size == 300


def test_on_the_command_line_a_json_list_keeps_whole_words_with_their_spaces(tmp_path):
    def extend(*arguments):
        command = [sys.executable, "-m", "toksmith", "extend", "-t", "old.json", "-o", "new.json"]
        done = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, check=True)
        return done.stderr.decode()

    family("byte merges").save(tmp_path / "old.json")
    (tmp_path / "hindi.txt").write_text(HINDI[0], "utf-8")
    assert "--token-list, in a .json list" in extend("-n", "500", "hindi.txt")
    words = re.findall(r" \S+", HINDI[0])
    (tmp_path / "words.json").write_text(json.dumps(words))
    extend("--token-list", "words.json")
    assert toksmith.load(tmp_path / "new.json").count("".join(words)) == len(words)
