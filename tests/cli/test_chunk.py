import json
from pathlib import Path


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_each_chunk_is_a_line_that_says_where_it_is_from(cli):
    Path("a.jsonl").write_text('{"text": "One. Two."}\n{"text": ""}\n{"text": "\\u001b"}\n')
    output = cli.output("chunk", "-t", "bytes", "--max-tokens", "6", "a.jsonl")
    assert records(output) == [
        {"path": "a.jsonl", "document": 0, "start": 0, "end": 5, "tokens": 5, "text": "One. "},
        {"path": "a.jsonl", "document": 0, "start": 5, "end": 9, "tokens": 4, "text": "Two."},
        {"path": "a.jsonl", "document": 2, "start": 0, "end": 1, "tokens": 1, "text": "\x1b"},
    ]
    assert b"\x1b" not in output


def test_the_chunks_of_a_long_input_join_to_it(cli, long_text):
    output = cli.output("chunk", "-t", "bytes", "-n", "5000", "--json", input=long_text.encode())
    assert "".join(record["text"] for record in records(output)) == long_text


def test_the_overlap_and_the_template_count(cli, wrapped):
    output = cli.output("chunk", "-t", wrapped, "-n", "8", "--overlap", "2", input=b"a b c d e")
    assert [record["text"] for record in records(output)] == ["a b c ", "c d e"]


def test_a_character_that_does_not_fit_is_located(cli):
    error = cli.error("chunk", "-t", "bytes", "-n", "2", input="a中".encode())
    assert "standard input, document 0: the character U+4E2D at position 1" in error
