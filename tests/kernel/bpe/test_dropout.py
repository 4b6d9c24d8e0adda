import random
from collections import Counter

import pytest
from bpe_samples import random_merges, words_for
from reference import bpe

import toksmith
from toksmith.spec import AddedToken, ByteLevel, MergeBPE, RankBPE, ScoreBPE, Spec

# Each gives a Spec's fields from pieces and merges.
MODELS = {
    "bytes by list": lambda p, m: {"model": MergeBPE(p, m, True), "splitters": (ByteLevel(),)},
    "bytes by rank": lambda p, _: {"model": RankBPE(p), "splitters": (ByteLevel(),)},
    "characters by list": lambda p, m: {"model": MergeBPE(p, m, True)},
    "characters by rank": lambda p, _: {"model": RankBPE(p)},
    "scores": lambda p, _: {"model": ScoreBPE(p, tuple(-float(i) for i in range(len(p))), None)},
}

# Plain merging makes "abc" from "ab" only, so only dropout meets the last pair.
PIECES = ("a", "b", "c", "ab", "bc", "ca", "abc")
MERGES = (("a", "b"), ("b", "c"), ("c", "a"), ("ab", "c"), ("a", "bc"))


@pytest.fixture(params=MODELS)
def tokenizer(request):
    def make(pieces, merges, **fields):
        return toksmith.Tokenizer(Spec(**MODELS[request.param](pieces, merges), **fields))

    return make


@pytest.mark.parametrize("seed", range(4))
def test_dropout_runs_from_encodes_ids_to_single_letters_and_keeps_the_text(tokenizer, seed):
    rng = random.Random(seed)
    pieces, merges = random_merges(rng)
    tok = tokenizer(pieces, merges)
    for word in words_for(rng, pieces):
        assert tok.sample(word, seed=seed, dropout=0) == tok.encode(word)
        assert [pieces[i] for i in tok.sample(word, seed=seed, dropout=1)] == list(word)
        ids = tok.sample(word, seed=seed, dropout=0.4)
        assert "".join(pieces[i] for i in ids) == word
        assert tok.sample(word, seed=seed, dropout=0.4) == ids


@pytest.mark.parametrize("word", ["abc", "abca"])
def test_results_are_as_likely_as_the_plain_rule_says(tokenizer, word):
    tok, draws = tokenizer(PIECES, MERGES), 5000
    ranks = {pair: rank for rank, pair in enumerate(MERGES)}
    expected = bpe.dropout_odds(word, lambda *pair: ranks.get(pair), 0.4)
    seen = Counter(
        tuple(PIECES[i] for i in tok.sample(word, seed=seed, dropout=0.4)) for seed in range(draws)
    )
    assert {parts: n / draws for parts, n in seen.items()} == pytest.approx(expected, abs=0.02)


def test_dropout_yields_no_special_token(tokenizer):
    tok = tokenizer(PIECES, MERGES, added_tokens=(AddedToken("bc", 4, special=True),))
    assert 4 not in tok.sample("abcbc" * 200, seed=0, dropout=0.3)


def test_a_dropout_near_1_takes_no_quadratic_time(tokenizer):
    assert len(tokenizer(PIECES, MERGES).sample("abc" * 100_000, seed=0, dropout=0.9999)) > 290_000
