import math
import random
from collections import Counter
from itertools import product

import pytest
from reference import lookup

import toksmith
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import (
    AddedToken,
    Config,
    MergeBPE,
    PieceKinds,
    ScoreBPE,
    Slot,
    Spec,
    Template,
    Unigram,
    WhitespaceSplit,
    WordPiece,
)

UNIGRAM = Unigram(
    ("<unk>", "a", "b", "ab", "ba", "aba", "é", "aé", "xa", "</s>", "<s>", "<", "/s>"),
    (-5.0, -1.0, -1.5, -2.0, -3.25, -2.5, -2.0, -2.75, -4.0, 0.0, 0.0, -3.0, -3.0),
    unknown=0,
)
BPE = MergeBPE(("a", "b", "ab", "abab"), (("a", "b"), ("ab", "ab")))
TEXT = "Tokenization isn't unique: naïve 語 😀, 12345.\n" * 5


def tokenizer(model, **fields):
    return toksmith.Tokenizer(Spec(model=model, splitters=(WhitespaceSplit(),), **fields))


def segmentations(model, text):
    ways = product(*(lookup.segmentations(model, word) for word in text.split()))
    return [([i for ids, _ in way for i in ids], sum(score for _, score in way)) for way in ways]


def random_unigram(rng, score):
    words = ("".join(rng.choices("abé", k=rng.randint(1, 4))) for _ in range(40))
    pieces = tuple(dict.fromkeys(["<unk>", "a", "b", *words]))
    return Unigram(pieces, tuple(score() for _ in pieces), 0)


@pytest.mark.parametrize(
    ("model", "text", "alpha"),
    [
        (UNIGRAM, "ababa", 0),
        (UNIGRAM, "ababa", 0.3),
        (UNIGRAM, "ababaé", 1),
        (UNIGRAM, "abab aba", 2.5),
        (UNIGRAM, "xxab", 0.1),
        (Unigram(("a", "ab", "bc", "c", "ca"), (-1, -2, -1, -1, -1), None), "abcab", 0.5),
    ],
)
def test_unigram_draws_each_segmentation_with_its_exact_probability(model, text, alpha):
    weights = Counter()
    for ids, score in segmentations(model, text):
        weights[tuple(ids)] += math.exp(alpha * score)
    tok, draws = tokenizer(model), 20_000
    counts = Counter(tuple(tok.sample(text, seed=seed, alpha=alpha)) for seed in range(draws))
    assert set(counts) <= set(weights)
    # By Bernstein's inequality, a sound sampler fails with a chance below one in a million.
    log = math.log(2 * len(weights) / 1e-6)
    for ids, weight in weights.items():
        p = weight / weights.total()
        assert abs(counts[ids] - draws * p) < math.sqrt(2 * draws * p * (1 - p) * log) + log * 2 / 3


def test_a_large_alpha_gives_the_best_segmentation():
    tok = tokenizer(UNIGRAM)
    assert tok.sample("abaé xab " * 100, alpha=1e6) == tok.encode("abaé xab " * 100)


def test_weights_far_below_the_smallest_float_still_count():
    tok = tokenizer(Unigram(("a", "aa"), (-1000, -2000), None))
    counts = Counter(tok.sample("a" * 100_000, seed=0, alpha=1))
    # All paths are equally likely, so the counts are in the golden ratio.
    assert counts[0] / counts[1] == pytest.approx((1 + math.sqrt(5)) / 2, rel=0.05)


def test_a_seed_gives_the_same_ids_everywhere():
    ids = tokenizer(UNIGRAM).sample("abababa abaé", seed=7, alpha=0.2)
    assert ids == [1, 4, 2, 1, 2, 1, 1, 2, 7]
    ids = tokenizer(BPE).sample("abababab abab", seed=2**64 - 1, dropout=0.3)
    assert ids == [3, 3, 0, 1, 2]


def test_with_no_seed_each_call_and_each_repeat_of_a_word_is_drawn_anew():
    tok = tokenizer(UNIGRAM)
    first, second = (tok.sample("ab " * 200, alpha=0) for _ in range(2))
    assert first != second
    assert set(first) == {1, 2, 3}
    assert tok.encode("ab ab") == [3, 3]


def test_other_segmentations_treat_special_tokens_as_encode_does():
    tok = tokenizer(
        UNIGRAM,
        added_tokens=(AddedToken("</s>", 9, special=True), AddedToken("<s>", 10, special=True)),
        template=Template((Slot(10), Slot("A"), Slot(9))),
    )
    for add, parse in product([False, True], [False, True, {"</s>"}, {"<s>"}]):
        how = {"add_special": add, "parse_special": parse}
        expected = tok.encode("a</s>b", **how)
        assert tok.sample("a</s>b", alpha=50, **how) == expected
        assert tok.nbest("a</s>b", 3, **how)[0][0] == expected
    assert not any(9 in tok.sample("</s>", seed=i, alpha=0, add_special=False) for i in range(50))
    assert not any(9 in ids for ids, _ in tok.nbest("</s>", 50, add_special=False))
    assert (tok.sample("", alpha=1), tok.nbest("", 5)) == ([10, 9], [([10, 9], 0.0)])


@pytest.mark.parametrize("seed", range(40))
def test_nbest_is_the_start_of_all_segmentations_in_order(seed):
    rng = random.Random(seed)
    model = random_unigram(rng, lambda: -rng.randint(1, 12) / 4)  # sums are exact, and often tie
    tok = tokenizer(model)
    text = "".join(rng.choices("aabbé x", k=12))
    every = segmentations(model, text)
    for n in (1, 2, 7, len(every), len(every) + 5):
        best = tok.nbest(text, n)
        assert best[0][0] == tok.encode(text)
        assert [score for _, score in best] == sorted((s for _, s in every), reverse=True)[:n]
        assert Counter((*ids, s) for ids, s in best) <= Counter((*ids, s) for ids, s in every)


@pytest.mark.parametrize("seed", range(10))
def test_nbest_starts_with_encodes_ids_however_floats_round(seed):
    rng = random.Random(seed)
    model = random_unigram(rng, lambda: -rng.randint(1, 9) / 10)
    tok = tokenizer(Unigram(model.pieces, model.scores, 0, kinds=PieceKinds()))
    text = "".join(rng.choices("aab", k=2000))
    ids, scores = zip(*tok.nbest(text, 8), strict=True)
    assert ids[0] == tok.encode(text)
    assert len(set(map(tuple, ids))) == 8
    assert list(scores) == sorted(scores, reverse=True)


def test_no_dropout_is_encode_and_full_dropout_is_bytes(gpt2):
    assert gpt2.sample(TEXT, dropout=0) == gpt2.encode(TEXT)
    assert len(gpt2.sample(TEXT, dropout=1)) == len(TEXT.encode())


def test_more_dropout_gives_more_ids_for_the_same_text(gpt2):
    samples = [gpt2.sample(TEXT, seed=1, dropout=dropout) for dropout in (0, 0.1, 0.5, 0.9, 1)]
    assert {gpt2.decode(ids) for ids in samples} == {TEXT}
    assert list(map(len, samples)) == sorted(set(map(len, samples)))


@pytest.mark.parametrize("model", [BPE, ScoreBPE(BPE.pieces, (0, 0, -1, -2), None)], ids=repr)
def test_dropout_over_characters_reaches_every_segmentation_that_merges_can_make(model):
    tok = tokenizer(model)
    drawn = {tuple(tok.sample("abab", seed=seed, dropout=0.5)) for seed in range(200)}
    assert drawn == {(3,), (2, 2), (2, 0, 1), (0, 1, 2), (0, 1, 0, 1)}


def test_the_files_dropout_is_the_default_and_encode_ignores_it():
    tok = tokenizer(BPE, config=Config(dropout=1.0))
    assert tok.sample("abab") == [0, 1, 0, 1]
    assert tok.sample("abab", dropout=0) == tok.encode("abab") == [3]


@pytest.mark.parametrize(
    ("model", "arguments", "error", "message"),
    [
        (BPE, {}, ArgumentError, "needs a dropout"),
        (BPE, {"alpha": 0.1}, ArgumentError, "alpha is for Unigram"),
        (BPE, {"alpha": 0.1, "dropout": 0.1}, ArgumentError, "dropout alone"),
        (BPE, {"dropout": 1.5}, ArgumentError, "from 0 to 1, not 1.5"),
        (BPE, {"dropout": math.nan}, ArgumentError, "from 0 to 1"),
        (BPE, {"dropout": "0.1"}, ArgumentTypeError, "a number, not str"),
        (UNIGRAM, {}, ArgumentError, "needs an alpha"),
        (UNIGRAM, {"dropout": 0.1}, ArgumentError, "dropout is for BPE"),
        (UNIGRAM, {"alpha": -1}, ArgumentError, "from 0 to"),
        (UNIGRAM, {"alpha": math.inf}, ArgumentError, "from 0 to"),
        (UNIGRAM, {"alpha": 1, "seed": -1}, ArgumentError, "seed must be from 0"),
        (UNIGRAM, {"alpha": 1, "seed": 2**64}, ArgumentError, "seed must be from 0"),
        (UNIGRAM, {"alpha": 1, "seed": 1.0}, ArgumentTypeError, "an int, not float"),
        (WordPiece(("a",), 0), {"dropout": 0.1}, ArgumentError, "this is WordPiece"),
    ],
)
def test_sample_says_what_is_wrong_with_its_arguments(model, arguments, error, message):
    with pytest.raises(error, match=message):
        tokenizer(model).sample("ab", **arguments)


@pytest.mark.parametrize(
    ("model", "text", "n", "error", "message"),
    [
        (BPE, "ab", 2, ArgumentError, "Use sample with dropout"),
        (UNIGRAM, "ab", 0, ArgumentError, "at least 1"),
        (UNIGRAM, "ab", 2.0, ArgumentTypeError, "an int, not float"),
        (UNIGRAM, "ab" * 5000, 1001, ArgumentError, "above the limit"),
        (UNIGRAM, "", 10**30, ArgumentError, "above the limit"),
        (UNIGRAM, None, 2, ArgumentTypeError, "NoneType"),
    ],
    ids=range(6),
)
def test_nbest_says_what_is_wrong_with_its_arguments(model, text, n, error, message):
    with pytest.raises(error, match=message):
        tokenizer(model).nbest(text, n)
