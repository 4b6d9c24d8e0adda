import gzip
import json
import signal
import time
from pathlib import Path

import pytest
from corpus_samples import contents, expected, make_texts, read_back, small_tokenizer, write_jsonl

TOK = small_tokenizer()
TEXTS = make_texts(50)
BUILD = ["corpus", "build", "-t", "tok.toksmith"]


@pytest.fixture(autouse=True)
def _files(cli):
    TOK.save("tok.toksmith")
    write_jsonl("in.jsonl", TEXTS)


def test_it_says_what_it_wrote_and_skipped(cli):
    Path("bad.jsonl.gz").write_bytes(gzip.compress(b"{}"))
    options = ["--format", "Megatron", "--eos", "<end>", "--skip-bad"]
    said = cli.output(*BUILD, "-o", "out", *options, "in.jsonl", "bad.jsonl.gz").decode()
    assert read_back("out") == expected(TOK, TEXTS)
    assert said.splitlines() == [
        f"out holds 50 documents and {sum(map(len, read_back('out'))):,} tokens in 1 shard "
        "(megatron, uint16).",
        "Skipped 1 bad record, listed in out/skipped.jsonl.",
    ]


def test_a_pipe_is_read_once_and_never_resumed(cli):
    arguments = [*BUILD, "-o", "out", "--field", "text", "--no-eos"]
    assert cli.json(*arguments, input=json.dumps({"text": "ab"}).encode())["tokens"] == 2
    assert "is a pipe" in cli.error(*arguments, input=b"")


def test_chats_take_variables_and_are_split_by_reply_when_the_warning_is_followed(cli):
    Path("t.jinja").write_text(
        "{{ effort }}{% for m in messages %}{{ m.role }}: {% if loop.last %}"
        "({{ m.reasoning_content }}){% endif %}{{ m.content }}<end>{% endfor %}"
    )
    reply = {"role": "assistant", "content": "Six.", "reasoning_content": "Tables."}
    Path("a.json").write_text(
        json.dumps([{"messages": [{"role": "user", "content": "?"}, reply] * 2}])
    )
    arguments = [
        *BUILD,
        "--chat",
        "--template",
        "t.jinja",
        "--set",
        "effort=2",
        "a.json",
        "-o",
        "o",
    ]
    assert b"in 1 chat, the template rewrites" in cli.run(*arguments).stderr
    assert b"Split 1 chat by reply" in cli.output(*arguments, "--split-replies", "--force")
    assert cli.json("corpus", "show", "o")["text"] == "2user: ?<end>assistant: (Tables.)Six.<end>"
    assert b"rewritten    1 chat" in cli.output("corpus", "info", "o")


def test_counted_words_train_a_tokenizer(cli):
    cli.output("corpus", "build", "--count-words", "--shard-size", "5KB", "-o", "words", "in.jsonl")
    train = ["train", "-n", "270", "-o", "new.json"]
    assert cli.json(*train, "--counts", "words") == cli.json(*train, "in.jsonl")


def test_options_that_do_not_go_together_are_refused(cli):
    assert "--eos has no use" in cli.error(*BUILD, "-o", "out", "--count-words", "--eos", "a", ".")
    assert "Missing option '-t'" in cli.error("corpus", "build", "-o", "out", "in.jsonl")


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_command_resumes(cli, how, status):
    write_jsonl("in.jsonl", TEXTS * 20)
    arguments = [*BUILD, "--shard-size", "5KB", "--threads", "2", "in.jsonl", "-o"]
    with cli.start(*arguments, "out") as process:
        while process.poll() is None and not Path("out/train-00005.ids.npy").exists():
            time.sleep(0.001)
        process.send_signal(how)
        process.communicate()
    assert process.returncode == status
    assert not Path("out/manifest.json").exists()
    cli.output(*arguments, "out")
    cli.output(*arguments, "whole")
    assert contents("out") == contents("whole")
