import errno
import os
import shutil
from pathlib import Path

import pytest
import samples
from families import family
from msgspec.structs import replace

import toksmith
from toksmith.spec import NFC, AddedToken, Config, Lowercase, Roles

TOK = toksmith.load("bytes")
FOLDER = ["tokenizer.json", "tokenizer_config.json"]


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "format", "start"),
    [
        ("a.json", None, b"{"),
        ("a.other", None, b"{"),
        ("new/a.TIKTOKEN", None, b"AA== 0\n"),
        ("a.toksmith", None, b"\x89toksmith"),
        ("a.model", "tiktoken", b"AA== 0\n"),
        ("a", "tokenizer.json", b"{"),
    ],
)
def test_the_format_follows_the_name_unless_it_is_given(name, format, start, tmp_path):
    assert TOK.save(tmp_path / name, format) == tmp_path / name
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["", "new", "new/deeper", "a.json/", "Qwen2.5-7B"])
def test_a_folder_is_for_transformers(name, tmp_path):
    assert listing(TOK.save(f"{tmp_path}/{name}")) == FOLDER


def test_another_format_gets_its_usual_name_in_a_folder(tmp_path):
    assert TOK.save(tmp_path, "toksmith") == tmp_path / "tokenizer.toksmith"


def test_a_folders_other_files_stay(tmp_path):
    (tmp_path / "weights").touch()
    TOK.save(tmp_path)
    assert listing(TOK.save(tmp_path)) == [*FOLDER, "weights"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def configured(**config):
    added = (AddedToken("<s>", 256, special=True), AddedToken("</s>", 257, special=True))
    return toksmith.Tokenizer(replace(TOK.spec, added_tokens=added, config=Config(**config)))


CHAT = {"roles": Roles(eos=257), "chat_templates": (("default", "{{ messages }}"),)}


@pytest.mark.parametrize(
    "content",
    [
        b'{"text": "a"}\n{"text": "b"}\n',
        b'{"model": "gpt-4o", "messages": []}',
        b'{"model_type": "llama", "vocab_size": 9}',
        b'{"model": {"vocab": {}}}\n{"model": {"vocab": {}}}\n',
        b"that 120\nwith 99\n",
        b"\n\n\nNotes, after blank lines.\n",
        b"GGUF\x03\0\0\0 and the weights",
        b"PAR1\xff\xfe",
        b'{"model": {"vocab": 32000, "layers": 12}, "optimizer": "adamw"}',
        b'{"model": {"vocab": {"path": "vocab.txt"}}}',
    ],
)
@pytest.mark.parametrize("format", ["tokenizer.json", "tiktoken", "toksmith"])
def test_a_file_of_another_kind_is_replaced_only_by_force(content, format, tmp_path):
    (path := tmp_path / "tokenizer.json").write_bytes(content)
    with pytest.raises(toksmith.FileError, match=r"is not a tokenizer.*--force"):
        TOK.save(path, format)
    with pytest.raises(toksmith.FileError, match="is not a tokenizer"):
        TOK.save(tmp_path)
    assert contents(tmp_path) == {path: content}
    assert TOK.save(path, format, force=True).read_bytes() != content


@pytest.mark.parametrize("format", ["tokenizer.json", "tiktoken", "toksmith", "sentencepiece"])
def test_a_tokenizer_or_an_empty_file_is_replaced(format, tmp_path):
    (path := tmp_path / "a").touch()
    (family("llama model") if format == "sentencepiece" else TOK).save(path, format)
    assert toksmith.load(configured().save(path, "toksmith")) == configured()


@pytest.mark.parametrize(
    ("config", "lost"),
    [
        (CHAT, "chat template, its eos_token"),
        ({"roles": Roles(pad=256)}, "pad_token"),
        ({"chat_templates": (("rag", "a"), ("tool_use", "b"))}, "chat template rag"),
        ({"max_length": 512, "padding_side": "left"}, "model_max_length, its padding_side"),
        ({"named_tokens": (("image_token", "<s>"),)}, "image_token"),
    ],
)
def test_a_folder_that_would_lose_something_needs_force(config, lost, tmp_path):
    before = contents(configured(**config).save(tmp_path))
    with pytest.raises(toksmith.FileError, match=f"would lose its {lost}.*--force"):
        configured().save(tmp_path)
    assert contents(configured(**config).save(tmp_path)) == before
    assert toksmith.load(configured().save(tmp_path, force=True)).spec.config == Config()


def test_a_folder_may_gain_a_template_and_tokens(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    TOK.save(tmp_path)
    assert toksmith.load(configured(**CHAT).save(tmp_path)).spec.config == Config(**CHAT)


@pytest.mark.parametrize("other", ["config.json", "vocab.txt"])
def test_a_vocabulary_that_other_files_go_with_is_kept(other, tmp_path):
    configured().save(tmp_path)
    (tmp_path / other).write_text("{}")
    with pytest.raises(toksmith.FileError, match=f"vocabulary that goes with its {other}"):
        TOK.save(tmp_path)


def test_settings_that_toksmith_does_not_know_are_kept(tmp_path):
    TOK.save(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"legacy": true, "response_schema": [1]}')
    with pytest.raises(toksmith.FileError, match="its settings response_schema,"):
        TOK.save(tmp_path)


@pytest.mark.parametrize("name", ["chat_template.jinja", "additional_chat_templates/rag.jinja"])
@pytest.mark.parametrize("has_tokenizer", [False, True])
def test_a_template_file_goes_only_by_force(name, has_tokenizer, tmp_path):
    if has_tokenizer:
        TOK.save(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("another")
    with pytest.raises(toksmith.FileError, match="would lose its"):
        configured(**CHAT).save(tmp_path)
    assert (tmp_path / name).read_text() == "another"
    saved = configured(**CHAT).save(tmp_path, force=True)
    assert toksmith.load(saved).spec.config == Config(**CHAT)


@pytest.mark.parametrize("force", [False, True])
def test_a_template_file_that_says_the_same_stays(force, tmp_path):
    configured(**CHAT).save(tmp_path)
    (tmp_path / "chat_template.jinja").write_text("{{ messages }}")
    assert "chat_template.jinja" in listing(configured(**CHAT).save(tmp_path, force=force))


@pytest.mark.parametrize("name", ["tokenizer.json", ""])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_modes_and_links_survive(name, mode, tmp_path):
    real = TOK.save(tmp_path / "real.json")
    real.chmod(mode)
    (link := tmp_path / "folder" / "tokenizer.json").parent.mkdir()
    link.symlink_to(real)
    configured().save(link.parent / name)
    assert link.readlink() == real
    assert toksmith.load(real).vocab_size == configured().vocab_size
    assert real.stat().st_mode & 0o777 == mode


def test_a_read_only_file_needs_force_and_stays_so(tmp_path):
    (path := TOK.save(tmp_path / "a.json")).chmod(0o444)
    with pytest.raises(toksmith.FileError, match="is read-only"):
        TOK.save(path)
    assert TOK.save(path, force=True).stat().st_mode & 0o777 == 0o444


def test_a_link_into_the_hubs_cache_is_not_written_through(tmp_path):
    blob = TOK.save(tmp_path / "models--a--b" / "blobs" / "1f", "tokenizer.json")
    (tmp_path / "tokenizer.json").symlink_to(blob)
    with pytest.raises(toksmith.FileError, match="hub's cache"):
        configured().save(tmp_path / "tokenizer.json")


@pytest.mark.shared
def test_a_real_tokenizer_saves_over_itself(shared, tmp_path):
    for name in ("gpt2", "bert-base-cased", "llama3", "qwen", "t5-small", "clip", "phi3"):
        folder = shutil.copytree(shared / "vocab" / name, tmp_path / name)
        tok = toksmith.load(folder)
        assert toksmith.load(tok.save(tok.save(folder))).spec.config == tok.spec.config


def test_a_refusal_lists_the_changes_and_writes_nothing(tmp_path):
    tok = samples.bytes_only(normalizers=(NFC(), Lowercase()))
    changes = r"\(1\) .*NFC.*; \(2\) .*Lowercase"
    with pytest.raises(toksmith.LossyError, match=f"{changes}.*lossy=True .*--lossy") as refusal:
        tok.save(tmp_path / "new" / "a.tiktoken")
    assert isinstance(refusal.value, ValueError)
    assert listing(tmp_path) == []

    with pytest.warns(UserWarning, match=changes) as warned:
        assert tok.save(tmp_path / "a.tiktoken", lossy=True).exists()
    assert warned[0].filename == __file__


@pytest.mark.parametrize("name", ["tokenizer.json", "", "new"])
def test_a_full_disk_leaves_what_was_there(name, tmp_path, monkeypatch):
    def fill_disk(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(TOK.save(tmp_path / "tokenizer.json").parent)
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(toksmith.FileError, match="No space left"):
        TOK.save(tmp_path / name)
    assert listing(tmp_path) == ["tokenizer.json"]
    assert contents(tmp_path) == before


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "a.json")
    with pytest.raises(toksmith.FileError, match="not an ordinary file"):
        TOK.save(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((7,), "must be a str or a Path, not int"),
        (("",), "not a path"),
        (("a.json", "gguf"), "not one of tokenizer.json, sentencepiece"),
        (("model.gguf",), "reads but doesn't write"),
        (("a" * 5000,), "can't write"),
    ],
)
def test_a_bad_argument_is_explained(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(toksmith.ToksmithError, match=message):
        TOK.save(*arguments)
