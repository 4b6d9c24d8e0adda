"""What fuzzing has found. Most are a seed of their target with one value changed."""

import json
from functools import reduce
from operator import getitem

import msgspec
import pytest

from fuzz.target import all_targets
from fuzz.targets._tokenizers import saved, use
from toksmith import ArgumentError, FormatError, LossyError, Tokenizer, UnsupportedError, load, spec
from toksmith.spec import _canonical

TARGETS = all_targets()


def changed(name, seed, path, value):
    data = list(TARGETS[name].seeds())[seed]
    is_json = data.startswith(b"{")
    fields = json.loads(data) if is_json else msgspec.msgpack.decode(data)
    reduce(getitem, path[:-1], fields)[path[-1]] = value
    return json.dumps(fields).encode() if is_json else msgspec.msgpack.encode(fields)


@pytest.mark.parametrize(
    ("name", "seed", "path", "value", "message"),
    [
        ("lock_file", 0, ["\ud800"], 1, "lock file .* is damaged"),
        ("manifest", 0, ["options", "dtype"], "uint17", r"damaged.*options\.dtype"),
        ("manifest", -1, ["options", "dtype"], "O", r"damaged.*options\.dtype"),
        ("manifest", -1, ["options", "length"], 0, r"damaged.*options\.length"),
        ("manifest", 0, ["shards", 0, "documents"], -1, r"damaged.*\.documents"),
        ("manifest", 0, ["shards", 0, "tokens"], 2**64, r"damaged.*\.tokens"),
        ("manifest", 0, ["tokenizer", "file", "name"], "a\0", r"damaged.*file\.name"),
        ("safetensors", 1, ["weight_map", "wte.weight"], "a\0", "has a NUL"),
        ("safetensors", 1, ["weight_map", "wte.weight"], "/dev/null", "not a regular file"),
        ("word_counts", 0, ["pruned"], 2**64 - 1, "pruned"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_wrong_value_is_refused_by_name(name, seed, path, value, message):
    with pytest.raises((FormatError, UnsupportedError), match=message):
        TARGETS[name].run(changed(name, seed, path, value))


@pytest.mark.parametrize("number", [-(2**63), -1, 0, 2**31, 2**63, 2**64 - 1])
@pytest.mark.parametrize(
    "path",
    [
        ["config", "max_length"],
        *(["config", "roles", role] for role in ("bos", "pad", "unk")),
        *(["config", "truncation", field] for field in ("max_length", "stride")),
        *(["config", "padding", field] for field in ("length", "multiple", "type_id")),
        ["template", "pair", 3, "type_id"],
    ],
    ids=lambda path: ".".join(map(str, path)),
)
def test_a_stored_setting_of_any_size_opens_and_fails_only_with_a_message(path, number):
    stored = _canonical.spec_from_bytes(changed("native", 1, path, number))
    assert load(saved(Tokenizer(stored), "toksmith")).spec == stored
    use(stored)


def test_a_type_id_that_no_matrix_holds_is_named():
    body = changed("native", 1, ["config", "padding", "type_id"], 2**64 - 1)
    with pytest.raises(FormatError, match="no int64 holds"):
        Tokenizer(_canonical.spec_from_bytes(body)).model_inputs(["a"], padding="saved")


def test_a_stored_dropout_is_checked_by_sample():
    tok = Tokenizer(_canonical.spec_from_bytes(changed("native", 2, ["config", "dropout"], 1.5)))
    with pytest.raises(ArgumentError, match="dropout must be"):
        tok.sample("a")


def test_counted_words_must_be_utf8():
    [seed] = TARGETS["word_counts"].seeds()
    with pytest.raises(FormatError, match="word counts are damaged"):
        TARGETS["word_counts"].run(seed.replace("Ġ".encode(), b"\xc4a"))


def test_an_encoder_json_must_be_utf8():
    with pytest.raises(FormatError, match="must map pieces to ids"):
        TARGETS["tiktoken_data_gym"].run(b'{"\xff": 0}')


@pytest.mark.parametrize("pad", [-1, 2**31])
def test_a_role_with_no_piece_is_a_loss_in_a_sentencepiece_file(tmp_path, pad):
    model = spec.ScoreBPE(("<unk>", "a"), (0.0, 0.0), 0)
    tok = Tokenizer(spec.Spec(model=model, config=spec.Config(spec.Roles(pad=pad))))
    with pytest.raises(LossyError, match="the role pad is left out"):
        tok.save(tmp_path / "a.model")


@pytest.mark.parametrize(
    ("model", "format"),
    [(spec.ScoreBPE((), (), None), "sentencepiece"), (spec.LongestMatch(()), "tokenizer.json")],
)
def test_a_format_that_needs_a_piece_refuses_a_model_with_none(model, format):
    with pytest.raises(UnsupportedError, match="needs a piece"):
        saved(Tokenizer(spec.Spec(model=model)), format)


@pytest.mark.parametrize("kinds", [None, spec.PieceKinds()])
def test_a_unigram_of_added_tokens_alone_is_saved(kinds):
    model = spec.Unigram((), (), None, kinds=kinds)
    tok = Tokenizer(spec.Spec(model=model, added_tokens=(spec.AddedToken("x", 3),)))
    assert load(saved(tok, "tokenizer.json")).encode("x") == [3]


def test_a_gap_after_the_last_piece_is_kept_in_a_sentencepiece_file():
    tok = Tokenizer(spec.Spec(model=spec.ScoreBPE(("<unk>", "a", None), (0.0,) * 3, 0)))
    assert load(saved(tok, "sentencepiece")).vocab_size == 3
