import json
import shutil
from pathlib import Path

import pytest
from families import family
from samples import GPT2

import toksmith
from toksmith import audit, spec

SAMPLE = Path(__file__).with_name("version_1.lock")


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A folder for transformers, which toksmith.lock beside it pins."""
    monkeypatch.chdir(tmp_path)
    family("byte merges").save("model/")
    Path("model/chat_template.jinja").write_bytes(b"{{ messages[0].content }}\n<|end|>")
    audit.lock("model", probes=["my own text"])
    return tmp_path / "model"


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def parts(result):
    assert not result
    return [mismatch.part for mismatch in result.mismatches]


def test_a_lock_of_version_1_verifies_for_ever():
    assert audit.verify(SAMPLE)
    assert parts(audit.verify(SAMPLE, "gpt2"))[:2] == ["fingerprint", "vocab_size"]


def test_a_lock_holds_what_it_pins_readably(model):
    text, tok = Path("toksmith.lock").read_text("ascii"), toksmith.load(model)
    content = json.loads(text)
    assert content["fingerprint"] == tok.fingerprint
    assert content["special_tokens"] == dict(tok.special_tokens)
    assert content["chat_templates"] == dict(tok.spec.config.chat_templates)
    assert json.dumps({"text": "my own text", "ids": tok.encode("my own text")}) in text
    assert len(text) < 4000


def test_a_reformatted_and_renamed_tokenizer_verifies(model):
    content = json.loads((model / "tokenizer.json").read_bytes())
    content["model"]["merges"] = [" ".join(pair) for pair in content["model"]["merges"]]
    text = json.dumps(content, indent=7, sort_keys=True).replace("\n", "\r\n")
    (model / "tokenizer.json").write_bytes(text.encode("utf-8-sig"))
    (model / "chat_template.jinja").write_bytes(b"{{ messages[0].content }}\r\n<|end|>")
    assert audit.verify()
    assert audit.verify("toksmith.lock", model.rename("renamed"))


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file["model"]["merges"].pop(),
        lambda file: file["model"]["merges"].append(file["model"]["merges"].pop(-2)),
        lambda file: file["model"].update(ignore_merges=not file["model"]["ignore_merges"]),
        lambda file: file["added_tokens"][0].update(lstrip=True),
        lambda file: file.update(normalizer={"type": "NFC"}),
    ],
)
def test_a_changed_merge_flag_or_normalizer_does_not_verify(model, change):
    path = model / "tokenizer.json"
    fingerprint = audit.lock(path).fingerprint
    edit(path, change)
    assert "fingerprint" in parts(audit.verify())
    with pytest.raises(toksmith.FingerprintError, match=fingerprint):
        toksmith.load(path, fingerprint=fingerprint)


def test_what_the_fingerprint_leaves_out_is_pinned_too(model):
    (model / "chat_template.jinja").write_text("{{ messages[0].content }}")
    edit(
        model / "tokenizer_config.json", lambda c: c.update(pad_token="<|end|>", model_max_length=9)
    )
    assert set(parts(audit.verify())) == {"chat template default", "role pad", "setting max_length"}


def test_other_ids_fail_even_under_the_same_fingerprint(model):
    edit(Path("toksmith.lock"), lambda lock: lock["probes"][-1].update(ids=[1]))
    ids = tuple(toksmith.load(model).encode("my own text"))
    assert audit.verify().mismatches == (audit.Mismatch("ids of 'my own text'", (1,), ids),)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reformatted_lock_verifies_and_can_be_renewed(model, encoding):
    path = Path("toksmith.lock")
    text = json.dumps(
        json.loads(path.read_bytes()), indent="\t", sort_keys=True, ensure_ascii=False
    )
    path.write_bytes(f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))
    assert audit.verify()
    assert audit.lock("bytes").vocab_size == 256


def test_a_lock_finds_its_tokenizer_after_the_project_moves(model, tmp_path):
    audit.lock("model", "project/pins/a.lock")
    shutil.move(tmp_path / "project", tmp_path / "elsewhere" / "project")
    shutil.move(model, tmp_path / "elsewhere")
    assert audit.verify(tmp_path / "elsewhere/project/pins/a.lock")


def test_an_absolute_path_outside_the_locks_folder_stays_absolute(model, tmp_path):
    audit.lock(model, "project/pins/a.lock")
    assert audit.verify(Path("project/pins/a.lock").rename(tmp_path / "a.lock"))


def test_a_lock_keeps_the_arguments_of_a_rank_file(tmp_path):
    path = family("byte ranks").save(tmp_path / "a.tiktoken")
    audit.lock(path, tmp_path / "a.lock", pattern=GPT2, special_tokens={"<s>": 700})
    assert audit.verify(tmp_path / "a.lock")


def test_a_lock_of_an_object_needs_a_tokenizer_and_pins_refusals(tmp_path):
    tok = toksmith.Tokenizer(spec.Spec(model=spec.WordPiece(("a",), None)))
    assert audit.lock(tok, tmp_path / "a.lock").probes[1].ids is None
    assert audit.verify(tmp_path / "a.lock", tok)
    with pytest.raises(toksmith.ArgumentError, match="names no tokenizer"):
        audit.verify(tmp_path / "a.lock")


def test_a_pattern_that_runs_out_of_steps_is_not_pinned_as_a_refusal(tmp_path):
    slow = spec.Split(spec.Pattern(r"(a|aa){1,99}\1b", "oniguruma"))
    tok = toksmith.Tokenizer(spec.Spec(splitters=(slow,), model=spec.WordPiece(("a",), 0)))
    with pytest.raises(toksmith.UnsupportedError, match="backtracks"):
        audit.lock(tok, tmp_path / "a.lock", probes=["a" * 60 + "!b"])
    assert not (tmp_path / "a.lock").exists()


def test_locking_never_overwrites_another_file(model):
    before = (model / "tokenizer.json").read_bytes()
    with pytest.raises(toksmith.FileError, match="not a lock file"):
        audit.lock(model, model / "tokenizer.json")
    assert (model / "tokenizer.json").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ('_lock": 1', '_lock": 2', toksmith.UnsupportedError, "version 2"),
        ("toksmith_lock", "version", toksmith.FormatError, "not a lock file"),
        ('  "roles"', '<<<<<<< HEAD\n  "roles"', toksmith.FormatError, "line 9"),
        ('"probes"', '"probe"', toksmith.FormatError, "probe"),
        ('"ids": [', '"ids": ["a", ', toksmith.FormatError, "line|probes"),
    ],
)
def test_a_damaged_lock_is_an_error_and_not_a_pass(tmp_path, old, new, error, message):
    (tmp_path / "a.lock").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(error, match=message):
        audit.verify(tmp_path / "a.lock")


def test_load_takes_the_right_fingerprint_and_refuses_a_malformed_one():
    tok = toksmith.load("bytes")
    assert toksmith.load("bytes", fingerprint=f" {tok.fingerprint.upper()}\n") == tok
    for wrong in ("", tok.fingerprint[:15]):
        with pytest.raises(toksmith.ArgumentError, match="64 hexadecimal"):
            toksmith.load("bytes", fingerprint=wrong)
