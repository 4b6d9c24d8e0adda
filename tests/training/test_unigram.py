import math
import random
from array import array
from itertools import accumulate

import numpy as np
import pytest
from families import FOREIGN, HOME, language, reference_ids, round_trip
from reference import unigram as plain

import toksmith
from toksmith import _kernel

LETTERS = "abé中"


def lattice_of(words, given, seeds=10_000, longest=6, least_count=2):
    data = [word.encode() for word in words]
    ends, counts = array("Q", accumulate(map(len, data))), array("Q", words.values())
    corpus = _kernel.WordCounts.from_buffers(b"".join(data), ends, counts)
    lattice = _kernel.Lattice(corpus, [p.encode() for p in given], seeds, longest, least_count, 1)
    return lattice, [*given, *map(lattice.text, range(len(given), len(lattice)))]


def random_words(rng):
    words = ("".join(rng.choices(LETTERS, k=rng.randint(1, 9))) for _ in range(25))
    return {word: rng.choice([1, 1, 2, 50]) for word in [*words, LETTERS]}


@pytest.mark.parametrize("seed", range(10))
def test_seeds_are_the_repeated_substrings_that_cover_the_most(seed):
    words = random_words(random.Random(seed))
    counts, expected = plain.occurrences(words, 6), plain.seeds(words, 6, 2)
    lattice, pieces = lattice_of(words, LETTERS)
    assert sorted(pieces[len(LETTERS) :]) == sorted(expected)
    assert np.frombuffer(lattice.occurrences()).tolist() == [counts[piece] for piece in pieces]

    def coverage(texts):
        return sorted((counts[text] * len(text) for text in texts), reverse=True)

    assert coverage(lattice_of(words, LETTERS, seeds=7)[1][4:]) == coverage(expected)[:7]


@pytest.mark.parametrize("seed", range(10))
def test_each_step_equals_listing_every_segmentation_as_pieces_are_dropped(seed):
    rng = random.Random(seed)
    words = random_words(rng)
    lattice, pieces = lattice_of(words, [*LETTERS, max(words, key=len), "ab"])
    while len(pieces) > len(LETTERS):
        probabilities = {piece: rng.uniform(1e-4, 0.1) for piece in pieces}
        expected = plain.expected_counts(words, probabilities)
        counts = np.frombuffer(lattice.expected_counts(array("d", probabilities.values())))
        assert counts == pytest.approx([expected[piece] for piece in pieces], abs=1e-9)

        scores = {piece: math.log(probability) for piece, probability in probabilities.items()}
        alternatives = np.frombuffer(lattice.alternatives(array("d", scores.values())))
        assert alternatives == pytest.approx([plain.alternative(p, scores) for p in pieces])

        flags = bytes(len(piece) == 1 or rng.random() < 0.6 for piece in pieces)
        lattice.keep(flags)
        pieces = [piece for piece, flag in zip(pieces, flags, strict=True) if flag]


@pytest.mark.parametrize("probability", [1, 1e-9, 2.0**-200])
def test_a_long_word_and_a_huge_count_neither_underflow_nor_overflow(probability):
    word = "".join(random.Random(0).choices(LETTERS[:2], k=10_000))
    lattice, pieces = lattice_of({word: 2**40}, [*LETTERS[:2], word[50:450]], seeds=50)
    probabilities = [probability if len(piece) == 1 else 1e-3 for piece in pieces]
    counts = np.frombuffer(lattice.expected_counts(array("d", probabilities)))
    assert counts @ list(map(len, pieces)) == pytest.approx(2**40 * len(word))


def test_it_finds_the_words_that_a_text_without_spaces_is_made_of():
    words = ["kitten", "harbor", "violet", "summit", "candle", "pigeon"]
    text = "".join(random.Random(0).choices(words, k=3000))
    size = 259 + len(set(text + "▁")) + len(words)
    tok = toksmith.train(text, None, "unigram", size, max_piece_length=6)
    assert {piece for piece in tok.spec.model.pieces[259:] if len(piece) > 1} == set(words)


def test_any_thread_count_gives_the_same_bytes(tmp_path):
    rng = random.Random(0)  # with enough distinct words to be shared among threads
    text = " ".join("".join(rng.choices("abcdefgh", k=12)) for _ in range(45_000))
    files = {
        toksmith.train(text, None, "unigram", 400, threads=n).save(tmp_path / "a.json").read_bytes()
        for n in (1, 3)
    }
    assert len(files) == 1


@pytest.mark.parametrize("preset", ["sentencepiece", "gpt2"])
def test_the_model_has_its_size_keeps_any_text_and_agrees_with_tokenizers(preset, tmp_path):
    tok = toksmith.train(HOME, None, "unigram", 500, preset)
    texts = [*HOME[:20], *FOREIGN[:3], " a  b\n"]
    assert tok.vocab_size == 500
    assert [round_trip(tok, text) for text in texts] == texts
    assert reference_ids(tok, preset, texts, tmp_path) == tok.encode_batch(texts).tolist()
    assert sum(map(math.exp, tok.spec.model.scores)) == pytest.approx(1, abs=1e-3)


def test_text_that_spells_a_byte_or_a_special_token_stays_text():
    text = "a<s>b<0x41>c<unk> x<s>y<0x41>z<unk>" * 20
    tok = toksmith.train(text, None, "unigram", 290, max_piece_length=6)
    assert len(set(tok.spec.model.pieces)) == 290
    assert min(tok.encode(text)) >= 259
    assert round_trip(toksmith.train(HOME, None, "unigram", 400), "<0x41>") == "<0x41>"


def test_the_options_bound_the_pieces():
    corpus = [*language("abc", 0), "q"]
    tok = toksmith.train(corpus, None, "unigram", 300, max_piece_length=4, character_coverage=0.999)
    learned = tok.spec.model.pieces[259:]
    assert (max(map(len, learned)), "q" in "".join(learned)) == (4, False)


def test_a_size_that_is_too_small_or_too_large_gets_a_message():
    with pytest.raises(toksmith.ArgumentError, match="at least 263"):
        toksmith.train("abc", None, "unigram", 262)
    assert toksmith.train("abc", None, "unigram", 263).vocab_size == 263
    with pytest.warns(UserWarning, match="fills only 285"):
        toksmith.train("abc", None, "unigram", 1000)
