import base64
import gzip
import json
from pathlib import Path

import pytest


def test_json_has_the_total_and_each_file(cli, gpt2):
    Path("docs").mkdir()
    Path("docs/a.txt").write_text("The capital is")
    Path("docs/b.txt").touch()
    Path("c.jsonl.gz").write_bytes(gzip.compress(b'{"text": "The capital is "}\n' * 2))
    assert cli.json("count", "-t", "gpt2", "docs", "./c.jsonl.gz", "-", input=b"The") == {
        "total": 12,
        "files": [
            {"path": "docs/a.txt", "tokens": 3},
            {"path": "docs/b.txt", "tokens": 0},
            {"path": "./c.jsonl.gz", "tokens": 8},
            {"path": "-", "tokens": 1},
        ],
    }


def test_several_files_make_a_table_with_a_total(cli):
    Path("a").write_text("x" * 1200)
    Path("b").write_text("x")
    assert cli.output("count", "-t", "bytes", "a", "b") == b"1200  a\n   1  b\n1201  total\n"
    assert cli.screen("count", "-t", "bytes", "a") == "1,200  a\n"


def test_piped_text_gives_the_number_alone(cli):
    assert cli.output("count", "-t", "bytes", input=b"abc") == b"3\n"


def test_file_names_are_escaped_on_a_terminal(cli):
    name = "[bold]\x1b[2J\n.txt"
    Path(name).write_text("x")
    assert cli.screen("count", "-t", "bytes", name) == "1  [bold]\\x1b[2J\\n.txt\n"


@pytest.mark.parametrize("parse_special", [False, True])
def test_a_streamed_file_counts_as_its_whole_text(cli, gpt2, long_text, parse_special):
    flags = ["--parse-special"] if parse_special else ["--threads", "1"]
    output = cli.output("count", "-t", "gpt2", *flags, input=long_text.encode())
    assert int(output) == gpt2.count(long_text, parse_special=parse_special)


def test_special_tokens_are_added_once_to_each_document(cli, wrapped, long_text):
    Path("long.txt").write_bytes(long_text.encode())
    Path("a.jsonl").write_text('{"text": "a"}\n{"text": ""}\n' * 15_000)
    plain = len(long_text.encode()) + 15_000
    count = ["count", "-t", wrapped, "long.txt", "a.jsonl"]
    assert cli.json(*count)["total"] == plain + 2 * 30_001
    assert cli.json(*count, "--no-add-special")["total"] == plain


def test_the_field_and_the_encoding_reach_the_reader(cli):
    record = '{"body": "é"}'.encode("utf-16")
    count = ["count", "-t", "bytes", "--field", "body"]
    assert cli.output(*count, "--encoding", "utf-16", input=record) == b"2\n"
    assert "standard input, line 1: byte 0xff at offset 0" in cli.error(*count, input=record)


def test_a_lone_surrogate_counts_as_the_replacement_character(cli):
    Path("a.jsonl").write_text(json.dumps({"text": "\ud800"}))
    assert cli.json("count", "-t", "bytes", "a.jsonl")["total"] == len("\ufffd".encode())


def test_a_rank_file_takes_its_pattern_and_special_tokens_from_options(cli):
    pieces = [bytes([byte]) for byte in range(256)] + [b"ab", b"b "]
    lines = [b"%s %d\n" % (base64.b64encode(piece), rank) for rank, piece in enumerate(pieces)]
    Path("my.tiktoken").write_bytes(b"".join(lines))
    options = ["--pattern", r"\S+|\s", "--special-token", "<=>=258", "--parse-special"]
    assert cli.output("count", "-t", "my.tiktoken", *options, input=b"ab b <=>") == b"5\n"
