import json
from pathlib import Path

import pytest
from decoder_samples import PIECES, both

from toksmith._documents import BLOCK_SIZE


@pytest.mark.parametrize(
    "arguments", [["464", "3139", "318"], ["464 3139 318"], ["[464,", "3139,", "318]"]]
)
def test_ids_can_be_arguments(cli, gpt2, arguments):
    assert cli.output("decode", "-t", "gpt2", *arguments) == b"The capital is"


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_encode_then_decode_gives_back_the_bytes_of_a_file(cli, gpt2, long_text, form):
    data = f"{long_text}\x00\x1b[2J no final newline".encode()
    Path("ids").write_bytes(cli.output("encode", "-t", "gpt2", *form, input=data))
    assert cli.output("decode", "-t", "gpt2", "ids") == data


def test_bytes_that_are_not_text_are_written_as_they_are(cli):
    assert cli.output("decode", "-t", "bytes", "255", "0") == b"\xff\x00"


def test_documents_do_not_share_a_line(cli):
    assert cli.output("decode", "-t", "bytes", input=b"97\n98 10\n\n99\n\n") == b"a\nb\nc"


def test_json_keeps_the_documents_apart(cli):
    output = cli.output("decode", "-t", "bytes", "--json", input=b"195 169 10\n\n34 195\n")
    assert [json.loads(line)["text"] for line in output.splitlines()] == ["é\n", "", '"\ufffd']


@pytest.mark.parametrize(
    "decoder",
    [
        {"type": "Metaspace", "replacement": "▁"},
        {"type": "BPEDecoder", "suffix": "</w>"},
        {"type": "CTC", "pad_token": "<pad>", "word_delimiter_token": "|", "cleanup": True},
    ],
    ids=lambda decoder: decoder["type"],
)
def test_a_document_of_many_runs_is_decoded_as_one_text(cli, decoder):
    _, reference = both([decoder])
    reference.save("tokenizer.json")
    word = PIECES.index("a piece that is longer than a slot▁</w>")
    rows = [[word] * 3, [word] * 3]
    spaced = "\n".join((" " * BLOCK_SIZE).join(map(str, row)) for row in rows).encode()
    output = cli.output("decode", "-t", "tokenizer.json", "--json", input=spaced)
    texts = [json.loads(line)["text"] for line in output.splitlines()]
    assert texts == reference.decode_batch(rows)


def test_special_tokens_can_be_left_out(cli, wrapped):
    assert cli.output("decode", "-t", wrapped, "256 97 257") == b"<s>a</s>"
    assert cli.output("decode", "-t", wrapped, "--skip-special", "256 97 257") == b"a"


def test_a_terminal_gets_lines_and_tabs_but_no_other_control(cli):
    ids = map(str, "é\x1b[2J\r\n\t\x9b\u202e".encode() + b"\xff")
    assert cli.screen("decode", "-t", "bytes", *ids) == "é\\x1b[2J\\r\n\t\\u009b\\u202e\\xff\n"


@pytest.mark.parametrize("id", ["256", "9" * 18])
def test_an_unknown_id_is_named_with_its_line(cli, id):
    message = cli.error("decode", "-t", "bytes", input=f"97\n98 {id}\n".encode())
    assert f"standard input, line 2: bytes has no id {id}." in message
