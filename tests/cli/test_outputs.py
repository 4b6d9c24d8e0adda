"""The one rule for outputs, in each command that writes a file."""

import os
from pathlib import Path

import pytest

import toksmith
from toksmith import audit

TEXT = " ".join(f"word{number}" for number in range(300))
COMMANDS = {
    "train -n 270 a.txt -o": "out.json",
    "train a.txt --save-counts": "out.counts",
    "train --sweep 260,270 a.txt --held-out a.txt --plot": "out.png",
    "extend -t base.json --token hello -o": "out.json",
    "convert base.json": "out.toksmith",
    "lock -t base.json -o": "out.lock",
    "compare -t bytes a.txt --html": "out.html",
    "compare -t bytes a.txt --plot": "out.svg",
    "compare -t base.json a.txt --plot": "out.pdf",
}


@pytest.fixture(autouse=True)
def _inputs(call):
    Path("a.txt").write_text(TEXT)
    toksmith.load("bytes").save("base.json")


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_only_a_file_of_the_same_kind_is_replaced_without_force(call, command, name):
    mine = Path("mine")
    mine.write_text('{"text": "mentions toksmith_lock"}\n')
    mine.chmod(0o600)
    Path(name).symlink_to(mine)

    refused = call(*command.split(), name)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "--force" in refused.stderr
    assert "mentions" in mine.read_text()

    assert call(*command.split(), name, "--force").returncode == 0
    assert b"mentions" not in mine.read_bytes()
    assert call(*command.split(), name).returncode == 0
    assert Path(name).is_symlink()
    assert mine.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "command",
    [
        "train -n 270 -o part1.jsonl broken.jsonl",
        "train --sweep 260,270 -o sizes broken.jsonl",
        "train -n 270 -o part1.jsonl/new.json broken.jsonl",
        "extend -t base.json -n 5 -o part1.jsonl broken.jsonl",
    ],
)
def test_an_output_is_refused_before_any_document_is_read(call, command):
    Path("sizes").mkdir()
    for name in ("part1.jsonl", "sizes/tokenizer-270.json"):
        Path(name).write_text('{"text": "mine"}\n')
    Path("broken.jsonl").write_text("{")
    result = call(*command.split())
    assert result.returncode == 2
    assert "Choose another path" in result.stderr
    assert os.listdir("sizes") == ["tokenizer-270.json"]  # noqa: PTH208


def test_training_over_a_chat_models_folder_is_refused_at_once(call):
    folder = toksmith.load("bytes").save("model/")
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    Path("broken.jsonl").write_text("{")
    assert "would lose its chat template" in call("train", "-o", "model", "broken.jsonl").stderr


def test_a_folder_can_be_trained_again(call):
    for size in ("270", "280"):
        assert call("train", "-n", size, "--special", "</s>", "-o", "a/", "a.txt").returncode == 0
    assert toksmith.load("a").vocab_size == 280


@pytest.mark.parametrize(
    "command",
    [
        "train -n 270 a.txt -o hard.json",
        "train -n 270 text:a.txt -o soft.json",
        "train -n 270 -o a.txt",
        "train -n 270 a.txt -t base.json -o base.json",
        "train -n 270 a.txt -t folder -o folder",
        "train --counts a.counts a.txt --save-counts a.counts",
        "extend -t base.json --token hello -o base.json",
        "extend -t folder --token hello -o folder/tokenizer.json",
        "convert folder folder",
        "convert base.json base.json --format toksmith",
        "lock -t folder -o folder/tokenizer_config.json",
        "compare -t base.json a.txt --html base.json",
    ],
)
def test_an_input_is_never_an_output(call, command):
    os.link("a.txt", "hard.json")
    Path("soft.json").symlink_to("a.txt")
    toksmith.load("bytes").save("folder/")
    toksmith.count_words([TEXT]).save("a.counts")
    result = call(*command.split(), "--force", stdin="a.txt")
    assert result.returncode == 2
    assert "is both input and output" in result.stderr


def test_two_outputs_are_never_one_file(call):
    result = call("train", "-n", "270", "a.txt", "-o", "b.json", "--save-counts", "./b.json")
    assert "is named for two outputs" in result.stderr
    assert not Path("b.json").exists()


def test_a_lock_keeps_its_probes_unless_forced():
    def texts(**options):
        return [probe.text for probe in audit.lock("bytes", **options).probes]

    usual = texts()
    assert texts(probes=["mine"]) == texts() == [*usual, "mine"]
    assert texts(force=True) == usual


def test_the_other_ways_to_save_keep_a_file_of_another_kind():
    from toksmith.compat.tiktoken.load import dump_tiktoken_bpe

    with pytest.raises(toksmith.FileError, match="is not a file of word counts"):
        toksmith.count_words([TEXT]).save("base.json")
    with pytest.raises(toksmith.FileError, match="is not a tokenizer"):
        dump_tiktoken_bpe({b"a": 0}, "a.txt")
