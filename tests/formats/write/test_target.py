import errno
import os
from pathlib import Path

import pytest
import samples

import toksmith
from toksmith.spec import NFC, Lowercase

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


def test_a_template_file_that_would_win_is_refused(tmp_path):
    (tmp_path / "chat_template.jinja").write_text("another")
    with pytest.raises(toksmith.FileError, match=r"chat_template\.jinja would take the place"):
        TOK.save(tmp_path)
    assert listing(tmp_path) == ["chat_template.jinja"]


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

    (tmp_path / "tokenizer.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(toksmith.FileError, match="No space left"):
        TOK.save(tmp_path / name)
    assert listing(tmp_path) == ["tokenizer.json"]
    assert (tmp_path / "tokenizer.json").read_text() == "old"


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
