import random

import numpy as np
from samples import GPT2, bytes_only, splits

import toksmith
from toksmith.spec import AddedToken, Metaspace, Spec, WhitespaceSplit, WholeWords


def test_words_that_differ_only_in_length_or_a_late_byte_keep_their_own_ids(backend):
    tok = bytes_only(*splits([GPT2]))
    words = [" " + "!" * size + end for size in range(300) for end in ["", "\0", "\0\0", "?"]]
    for _ in range(2):
        assert bytes(tok.encode("".join(words))) == "".join(words).encode()


def test_ids_stay_right_when_the_cache_is_full_and_forgets():
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, 24_000_000, np.uint8)
    letters[:8_000_000:6] = letters[8_000_000::20] = ord(" ")
    ids = bytes_only(*splits([GPT2])).encode_array(letters.tobytes(), threads=1)
    assert np.array_equal(ids, letters)


def test_a_warm_cache_gives_a_cold_ones_ids(gpt2):
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoin", k=rng.randint(1, 24))) for _ in range(20_000)]
    text = " ".join(rng.choices(words, k=60_000))
    cold = toksmith.load("gpt2").encode_batch(text.split(" "), threads=1).tolist()
    gpt2.encode(text)
    assert [gpt2.encode(word) for word in text.split(" ")] == cold


def test_long_words_with_the_same_ends_keep_their_own_ids():
    tok = bytes_only(*splits([GPT2]))
    sizes = [*range(15, 43), *range(125, 131), 255, 256]
    words = [
        " " + "a" * at + "b" + "a" * (size - at - 2) for size in sizes for at in range(size - 1)
    ]
    text = "".join(words)
    for _ in range(2):
        assert bytes(tok.encode(text)) == bytes(tok.tokenize(text).ids) == text.encode()


def test_a_word_that_is_a_special_token_is_not_remembered_from_one_request_to_the_next():
    model = WholeWords(("?", "▁a", "▁<s>"), unknown=0)
    added = (AddedToken("▁<s>", 2, special=True),)
    steps = (WhitespaceSplit(), Metaspace())
    tok = toksmith.Tokenizer(Spec(model=model, splitters=steps, added_tokens=added))
    for allowed in [True, False] * 2:
        ids = tok.encode("a <s> a", parse_special=allowed)
        assert ids == tok.tokenize("a <s> a", parse_special=allowed).ids == [1, 2 * allowed, 1]
