"""Every command reads documents by the same rule."""

import json
from pathlib import Path

import pytest

from toksmith import corpus, load
from toksmith._documents import recognizing
from toksmith.errors import ArgumentError

TEXTS = ["the tide turns\u200b at six", "the moon is full"]
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
COMMANDS = [
    ["count", "-t", "bytes"],
    ["train", "-n", "260", "-o", "out.toksmith"],
    ["extend", "-t", "bytes", "-n", "2", "-o", "out.toksmith"],
    ["compare", "-t", "bytes"],
    ["scan"],
    ["corpus", "build", "-t", "bytes", "--no-eos", "-o", "out"],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_two_readings_and_two_splits_are_refused_by_every_command(call, command):
    Path("a.jl").write_text(LINES.replace("text", "body"))
    Path("set").mkdir()
    for split in ("train", "test"):
        Path(f"set/{split}.jsonl").write_text(LINES)
    for result, advice in [
        (call(*command, "a.jl"), "jsonl:a.jl"),
        (call(*command, "-", stdin="a.jl"), "text:-"),
        (call(*command, "set"), "for train, set/train.jsonl"),
    ]:
        assert (result.returncode, advice in result.stderr) == (2, True)


@pytest.mark.parametrize("text", [LINES, json.dumps(ROWS)])
def test_records_on_a_pipe_are_documents(cli, text):
    assert cli.json("count", "-t", "bytes", input=text.encode())["total"] == len(
        "".join(TEXTS).encode()
    )
    assert cli.run("scan", input=text.encode()).stdout.startswith(b"-[0]:1:")
    cli.run(*COMMANDS[-1], input=text.encode())
    assert json.loads(Path("out/manifest.json").read_text())["documents"] == 2


def test_a_corpus_that_read_records_as_one_text_is_not_taken_for_finished(tmp_path, monkeypatch):
    (source := tmp_path / "a.jl").write_text(LINES)
    options = {"files": source, "output": tmp_path / "out", "eos": False}
    with monkeypatch.context() as before:
        before.setattr(recognizing, "_json", lambda *_: None)
        assert corpus.build(load("bytes"), **options).documents == 1
    with pytest.raises(ArgumentError, match="that build read as one text"):
        corpus.build(load("bytes"), **options)


def test_an_output_in_its_input_folder_is_no_split_of_it(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(f'{{"text": "{n}"}}\n' for n in range(50)))
    options = {"files": tmp_path, "output": tmp_path / "out", "format": "parquet", "eos": False}
    first = corpus.build(load("bytes"), validation=0.5, **options)
    assert corpus.build(load("bytes"), validation=0.5, **options) == first
