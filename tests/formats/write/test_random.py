"""An export of any tokenizer opens in its library, and is exact unless it says otherwise."""

import random
from contextlib import suppress

import pytest
import test_random_pipelines as pipelines
import test_random_sentencepiece as trained
from exports import assert_same_ids, in_tokenizers, save
from msgspec.structs import replace
from sentencepiece import sentencepiece_model_pb2 as schema

import toksmith
from toksmith import formats


def read(data):
    return formats.read(data, name="random")


@pytest.mark.parametrize("seed", range(60))
def test_a_random_pipeline_is_written_back_as_it_was(seed, tmp_path):
    rng = random.Random(seed)
    spec = read(pipelines.random_file(rng).encode())
    fragments = pipelines.PLAIN + pipelines.ADDED + pipelines.ODD
    texts = [pipelines.random_text(rng, fragments) for _ in range(20)]
    saved = save(spec, tmp_path / "a.json")
    assert read(saved.path.read_bytes()) == spec
    assert read(save(spec, tmp_path / "a.toksmith").path.read_bytes()) == spec
    tok = toksmith.Tokenizer(spec)
    assert_same_ids(tok, saved, texts)

    for name in ("a.model", "a.tiktoken"):
        with suppress(toksmith.UnsupportedError):
            saved = save(spec, tmp_path / name, lossy=True)
            assert_same_ids(tok, saved, [] if saved.report.losses else texts)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("model_type", trained.MODEL_TYPES)
def test_a_random_sentencepiece_model_is_written_back_as_it_was(model_type, seed, tmp_path):
    rng = random.Random(f"{model_type} {seed}")
    data, words = trained.random_model(rng, model_type, tmp_path)
    spec = read(data)
    texts = [trained.random_text(rng, words) for _ in range(30)]
    saved = save(spec, tmp_path / "a.model")
    assert read(saved.path.read_bytes()) == spec
    assert_same_ids(toksmith.Tokenizer(spec), saved, texts)
    in_tokenizers(save(spec, tmp_path / "a.json", lossy=True).path).encode_batch(texts)


@pytest.mark.parametrize("model_type", ["bpe", "char"])
def test_sentencepieces_options_become_tokenizers_steps(model_type, tmp_path):
    exact = 0
    for seed in range(30):
        rng = random.Random(seed)
        data, words = trained.random_model(rng, model_type, tmp_path)
        model = schema.ModelProto.FromString(data)
        model.normalizer_spec.precompiled_charsmap = b""
        model.ClearField("denormalizer_spec")
        spec = read(model.SerializeToString())
        texts = [trained.random_text(rng, words) for _ in range(100)]
        texts += filter(None, spec.model.pieces)
        for variant in (spec, replace(spec, added_tokens=())):
            saved = save(variant, tmp_path / "a.json", lossy=True)
            if not saved.report.losses:
                assert_same_ids(toksmith.Tokenizer(variant), saved, texts)
                exact += 1
    assert exact >= 10
