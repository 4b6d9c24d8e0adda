"""Each test does what a finding advises, and checks that it helps."""

import json
import re

import pytest
from families import FAMILIES, HOME, family
from msgspec.structs import replace

import toksmith
from toksmith import spec
from toksmith.audit import audit

CODE = [f"if a:\n{' ' * depth}b\n" for depth in (4, 8, 16)] * 20


def found(tok, check, **options):
    return [finding for finding in audit(tok, **options) if finding.check == check]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.fixture
def folder(tmp_path):
    tok = toksmith.train(HOME, vocab_size=300, special_tokens=["<|a|>", "<|b|>"])
    tok.save(tmp_path / "tokenizer.json")
    (tmp_path / "tokenizer_config.json").write_text("{}")
    return tmp_path


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("check", ["unused-tokens", "rare-tokens"])
def test_shrinking_drops_just_the_ids_that_it_is_advised_for(tmp_path, name, check):
    tok, corpus = family(name), tmp_path / "corpus.txt"
    corpus.write_text(" ".join(HOME[:2] * 800 + HOME[2:6]))
    findings = found(tok, check, corpus=corpus)
    [advised] = [finding for finding in findings if "shrink" in finding.advice]
    call = re.search("`(.*)`", advised.advice)[1]
    shrunk = eval(call, {"toksmith": toksmith, "tok": tok, "corpus": corpus})
    listed = {i for finding in findings for i in finding.ids}
    assert listed - set(shrunk.kept) == set(advised.ids)


def test_shrinking_is_not_advised_where_nothing_would_shrink(tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(HOME * 10))
    tok = toksmith.train(files=tmp_path, vocab_size=500)
    assert toksmith.shrink(tok, files=tmp_path).tokenizer.vocab_size == 500
    [finding] = found(tok, "unused-tokens", corpus=tmp_path)
    assert "shrink" not in finding.advice


@pytest.mark.parametrize("name", ["byte merges", "byte ranks", "llama json", "llama model"])
def test_extending_makes_indentation_cheap(name):
    [finding] = found(family(name), "indentation")
    assert "toksmith extend" in finding.advice
    extended = toksmith.extend(family(name), CODE, new_tokens=6).tokenizer
    assert "cheap" in found(extended, "indentation")[0].message


@pytest.mark.parametrize("options", [{"pattern": r"\s|\S+"}, {"algorithm": "char"}])
def test_training_anew_is_advised_where_extending_cant_join_spaces(options):
    [finding] = found(toksmith.train(CODE + HOME, vocab_size=300, **options), "indentation")
    preset = re.search(r"--preset (\w+)", finding.advice)[1]
    trained = toksmith.train(CODE, vocab_size=262, preset=preset)
    assert "cheap" in found(trained, "indentation")[0].message


def test_splitting_digits_makes_numbers_regular():
    texts = ["1234567 2024 1999 31415 480"] * 9
    [finding] = found(toksmith.train(texts, vocab_size=262, preset="gpt2"), "digits")
    assert "--split-digits" in finding.advice
    tok = toksmith.train(texts + HOME, vocab_size=262, preset="gpt2", split_digits=True)
    assert "one digit at a time" in found(tok, "digits")[0].message


def test_a_placeholder_is_put_to_use_under_its_own_id(tmp_path):
    pieces = ["[PAD]", "[unused0]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces) + "\n")
    [finding] = found(tmp_path, "unreachable")
    key = re.search(r"under (\w+)", finding.advice)[1]
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({key: ["[unused0]"]}))
    assert toksmith.load(tmp_path).encode("a[unused0]", parse_special=True) == [3, 6, 1, 4]
    assert not found(tmp_path, "unreachable")


@pytest.mark.parametrize("role", ["eos", "pad"])
def test_a_missing_role_is_set_in_the_config(folder, role):
    [finding] = found(folder, f"no-{role}")
    key = re.search(r"set (\w+) in tokenizer_config", finding.advice)[1]
    edit(folder / "tokenizer_config.json", **{key: "<|a|>"})
    assert not found(folder, f"no-{role}")


def test_a_pad_id_stands_in_for_a_padding_token(folder):
    assert "`model_inputs` a pad_id" in found(folder, "no-pad")[0].advice
    inputs = toksmith.load(folder).model_inputs(["a", "a b c"], padding=True, pad_id=1)
    assert inputs["input_ids"][0][-1] == 1


def test_saving_again_makes_the_files_agree_on_a_token(folder):
    edit(folder / "tokenizer_config.json", pad_token="<pad>")
    assert "save the tokenizer again" in found(folder, "config-tokens")[0].advice
    toksmith.load(folder).save(folder)
    assert not found(folder, "config-tokens")


def test_a_saved_setting_is_set_to_null(folder):
    truncation = {"max_length": 9, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    edit(folder / "tokenizer.json", truncation=truncation)
    key = re.search(r'Set "(\w+)" to null', found(folder, "saved-truncation")[0].advice)[1]
    edit(folder / "tokenizer.json", **{key: None})
    assert not found(folder, "saved-truncation")


def test_a_rendered_chat_is_encoded_with_one_bos(folder):
    template = "<|a|>{% for m in messages %}{{ m.content }}<|b|>{% endfor %}"
    config = spec.Config(spec.Roles(bos=0), chat_templates=(("default", template),))
    adds_bos = spec.Template((spec.Slot(0), spec.Slot("A")))
    tok = toksmith.Tokenizer(replace(toksmith.load(folder).spec, config=config, template=adds_bos))
    [finding] = found(tok, "double-bos")
    ours = finding.advice.partition("(")[0]
    options = {key: value == "True" for key, value in re.findall(r"(\w+)=(True|False)", ours)}
    ids = toksmith.chat.encode(tok, [{"role": "user", "content": "Hi"}]).ids
    assert tok.encode("<|a|>Hi<|b|>", **options) == ids


@pytest.mark.parametrize(
    ("config", "flag"), [(None, "--config"), ({"vocab_size": 256}, "--weights")]
)
def test_a_width_is_not_sought_in_a_config_that_was_given(config, flag):
    assert flag in found("bytes", "embedding-size", config=config)[0].advice
