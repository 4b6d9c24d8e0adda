import json
import tracemalloc

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file

import toksmith
from toksmith import Tokenizer, spec
from toksmith.audit import audit, glitch_tokens, scan
from toksmith.spec._alphabet import ALPHABET

WORDS = [a + b for a in "abcdefghijklmnopqrstuvwxyz" for b in "abcdefghijklmnopqrstuvwxyz"]
TOK = Tokenizer(
    spec.Spec(
        added_tokens=(
            spec.AddedToken("<|turn|>", 932, special=True),
            spec.AddedToken("<|reserved_0|>", 933, special=True),
            spec.AddedToken("<|end|>", 934, special=True),
        ),
        splitters=(spec.ByteLevel(),),
        model=spec.RankBPE((*ALPHABET, *WORDS)),
        decoders=(spec.ByteLevel(),),
    )
)
PLANTED = [300, 555, 901]
UNTRAINED = [0xC0, 0xC1, *range(0xF5, 0x100), *PLANTED, 932, 933]


def trained(seed=0, rows=935):
    return np.random.default_rng(seed).normal(size=(rows, 48)).astype(np.float32)


def aligned(ids=UNTRAINED, rows=935):
    """As an output embedding is after training."""
    matrix = trained(1, rows)
    matrix[ids] = matrix[0] + 0.05 * matrix[ids]
    matrix[0] = trained(2, 1)
    return matrix


def decayed():
    """As an input embedding that is not tied is after training with weight decay."""
    matrix = trained()
    matrix[UNTRAINED] *= 0.01
    return matrix


def write(path, header, data=b""):
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


@pytest.fixture
def saved(tmp_path):
    def save(tensors, name="model.safetensors"):
        save_file(tensors, tmp_path / name, {"format": "pt"})
        return tmp_path / name

    return save


def first(weights, tok=TOK, **options):
    return sorted(token.id for token in glitch_tokens(tok, weights, top=3, **options))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_untrained_rows_of_a_tied_embedding_come_first(saved, dtype):
    assert first(saved({"wte.weight": aligned().astype(dtype)})) == PLANTED


def test_bfloat16_is_read(tmp_path):
    data = (aligned().view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": [935, 48], "data_offsets": [0, len(data)]}
    assert first(write(tmp_path / "m.safetensors", {"wte.weight": entry}, data)) == PLANTED


@pytest.mark.parametrize(
    "name",
    [
        "transformer.wte.weight",
        "model.embed_tokens.weight",
        "language_model.model.embed_tokens.weight",
        "gpt_neox.embed_in.weight",
        "bert.embeddings.word_embeddings.weight",
        "backbone.embeddings.weight",
        "tok_embeddings.weight",
        "shared.weight",
        "lm_head.weight",
    ],
)
def test_each_familys_embedding_is_found_among_other_tensors(saved, name):
    others = {"wpe.weight": trained(rows=1024), "h.0.attn.output.weight": trained(rows=48)}
    assert first(saved({name: aligned(), **others})) == PLANTED


def test_an_embedding_of_sounds_is_not_taken_for_the_tokens(saved):
    assert (
        first(saved({"audio.embed.weight": trained(rows=64), "lm_head.weight": aligned()}))
        == PLANTED
    )


def test_an_unusual_name_can_be_given(saved):
    path = saved({"table": aligned()})
    assert first(path, tensor="table") == PLANTED
    with pytest.raises(toksmith.ArgumentError, match="--tensor"):
        first(path)
    with pytest.raises(toksmith.ArgumentError, match="no tensor 'tabel'"):
        first(path, tensor="tabel")


@pytest.mark.parametrize(
    ("inputs", "outputs", "expected"),
    [
        (decayed(), trained(3), ("model.embed_tokens.weight", "norm")),
        (trained(), aligned(), ("lm_head.weight", "cosine")),
    ],
)
def test_an_untied_model_is_judged_by_the_matrix_that_shows_it(saved, inputs, outputs, expected):
    path = saved({"model.embed_tokens.weight": inputs, "lm_head.weight": outputs})
    ranking = glitch_tokens(TOK, path)
    assert (ranking.tensor, ranking.indicator) == expected
    assert first(path) == PLANTED


def test_a_sharded_model_needs_only_the_shards_with_embeddings(saved, tmp_path):
    saved({"model.embed_tokens.weight": trained()}, "1.safetensors")
    saved({"lm_head.weight": aligned()}, "3.safetensors")
    assert first(tmp_path) == PLANTED
    names = ["model.embed_tokens.weight", "model.layers.0.mlp.weight", "lm_head.weight"]
    index = {"weight_map": {name: f"{i}.safetensors" for i, name in enumerate(names, 1)}}
    (path := tmp_path / "model.safetensors.index.json").write_text(json.dumps(index), "utf-8-sig")
    assert first(path) == first(tmp_path) == PLANTED


def test_the_rest_of_a_large_file_is_not_read(tmp_path):
    data, rest = aligned().tobytes(), 1 << 30
    header = {
        "wte.weight": {"dtype": "F32", "shape": [935, 48], "data_offsets": [0, len(data)]},
        "mlp": {"dtype": "U8", "shape": [rest], "data_offsets": [len(data), len(data) + rest]},
    }
    with (path := write(tmp_path / "m.safetensors", header, data)).open("ab") as file:
        file.truncate(path.stat().st_size + rest)
    tracemalloc.start()
    try:
        assert first(path) == PLANTED
        assert tracemalloc.get_traced_memory()[1] < rest // 20
    finally:
        tracemalloc.stop()


def test_spare_rows_are_the_references_where_every_piece_is_reachable(saved):
    pieces = ("<unk>", *WORDS)
    tok = Tokenizer(spec.Spec(model=spec.WholeWords(pieces, 0)))
    path = saved({"shared.weight": aligned([5, 50, 500, *range(677, 700)], rows=700)})
    assert first(path, tok) == [5, 50, 500]
    assert glitch_tokens(tok, path).references == "rows past the last id"


def test_a_model_that_shows_nothing_is_said_to(saved):
    [finding] = [
        f
        for f in audit(TOK, weights=saved({"wte.weight": trained()}))
        if f.check == "glitch-tokens"
    ]
    assert finding.severity == "info"
    assert "says little" in finding.message


def test_a_matrix_of_zeros_gives_finite_scores(saved):
    ranking = glitch_tokens(TOK, saved({"wte.weight": np.zeros((935, 4), np.float32)}))
    assert {token.score for token in ranking} == {0}


def test_the_audit_names_untrained_special_tokens_and_missing_rows(saved):
    findings = {f.check: f for f in audit(TOK, weights=saved({"wte.weight": aligned()[:934]}))}
    assert findings["untrained-special-tokens"].ids == (932,)
    assert findings["too-few-rows"].ids == (934,)
    assert "934 × 48" in findings["embedding-size"].message


def test_scan_takes_a_ranking(saved):
    ranking = glitch_tokens(TOK, saved({"wte.weight": aligned()}), top=3)
    assert [alarm.kind for alarm in scan(TOK, TOK.decode([300]), glitches=ranking)] == ["glitch"]


def entry(dtype="F32", shape=(935, 1), end=3740):
    return {"wte.weight": {"dtype": dtype, "shape": shape, "data_offsets": [0, end]}}


@pytest.mark.parametrize(
    ("header", "data", "message"),
    [
        (entry(), bytes(100), "ends before"),
        (entry(shape=(1 << 60, 4)), bytes(3740), "doesn't fit its shape"),
        (entry(shape=(-1, 4)), bytes(3740), "damaged"),
        (entry(), b"\xff" * 3740, "NaN"),
        (entry("I8", end=935), bytes(935), "quantized"),
        (entry(shape=(5, 187)), bytes(3740), "own tokenizer"),
        ([], b"", "not a safetensors file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_weights_are_refused_with_the_cause(tmp_path, header, data, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        first(write(tmp_path / "m.safetensors", header, data))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.safetensors", "", "not a safetensors file"),
        ("config.json", "{}", "not a sharded model's index"),
        ("index.json", '{"weight_map": {"wte.weight": "1.safetensors"}}', "no file.*1.safetensors"),
        ("index.json", '{"weight_map": {"wte.weight": ".."}}', "not a regular file"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(toksmith.ToksmithError, match=message):
        first(tmp_path / name)


@pytest.mark.shared
def test_gpt2s_known_glitch_tokens_rank_first(gpt2):
    ranking = glitch_tokens(gpt2, hf_hub_download("openai-community/gpt2", "model.safetensors"))
    texts = [token.text for token in ranking]
    assert {" externalToEVA", " TheNitrome", "rawdownload", " RandomRedditor"} <= set(texts[:100])
    assert " SolidGoldMagikarp" in texts[: gpt2.vocab_size // 100]
