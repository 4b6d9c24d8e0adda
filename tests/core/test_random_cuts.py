"""Whatever the steps, the parts between a text's safe cuts give the ids of the whole."""

import random

import pytest
import test_random_pipelines as pipelines
import test_random_sentencepiece as sentencepieces
from samples import parts_between

import toksmith
from toksmith import formats
from toksmith._core import inner

SEEDS = pipelines.SEEDS[: len(pipelines.SEEDS) // 2]


def assert_parts_give_the_whole(tok, text):
    parts = parts_between(
        text, {inner(tok).engine.next_cut(text, at) for at in range(0, len(text), 7)}
    )
    for allowed in (False, True):
        whole = tok.encode(text, add_special=False, parse_special=allowed, threads=1)
        batch = tok.encode_batch(parts, add_special=False, parse_special=allowed)
        assert batch.ids.tolist() == whole


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_pipeline_is_cut_safely(seed):
    rng = random.Random(seed)
    file = pipelines.random_file(rng).encode()
    tok = toksmith.Tokenizer(formats.read(file, name="tokenizer.json"))
    groups = [pipelines.PLAIN, pipelines.ADDED, pipelines.ODD, ["\n" * 30, "\t" * 200, "\0" * 30]]
    for weights in ([100, 2, 0, 1], [100, 10, 30, 2]):
        text = "".join(rng.choice(group) for group in rng.choices(groups, weights, k=600))
        assert_parts_give_the_whole(tok, text)


@pytest.mark.parametrize("seed", SEEDS[::8])
@pytest.mark.parametrize("model_type", ["bpe", "char", "unigram"])
def test_a_random_sentencepiece_model_is_cut_safely(model_type, seed, tmp_path):
    rng = random.Random(f"{model_type} {seed}")
    file, words = sentencepieces.random_model(rng, model_type, tmp_path)
    tok = toksmith.Tokenizer(formats.read(file, name="random.model"))
    text = "".join(sentencepieces.random_text(rng, words) for _ in range(40))
    assert_parts_give_the_whole(tok, text)
