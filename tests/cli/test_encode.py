import json
from pathlib import Path

from toksmith._documents import BLOCK_SIZE

RECORDS = b'{"text": "The capital is"}\n{"text": ""}\n{"text": " "}\n'


def test_each_document_is_a_line_of_ids(cli, gpt2):
    encode = ["encode", "-t", "gpt2", "--field", "text"]
    assert cli.output(*encode, input=RECORDS) == b"464 3139 318\n\n220\n"
    assert cli.output(*encode, "--json", input=RECORDS) == b"[464,3139,318]\n[]\n[220]\n"


def test_a_streamed_file_gives_the_ids_of_its_whole_text(cli, gpt2, long_text):
    assert cli.json("encode", "-t", "gpt2", input=long_text.encode()) == gpt2.encode(long_text)


def test_special_tokens_go_around_each_document(cli, wrapped, long_text):
    Path("a").write_text("a")
    output = cli.output("encode", "-t", wrapped, "--json", "a", "-", "a", input=long_text.encode())
    short, long = [256, 97, 257], [256, *long_text.encode(), 257]
    assert [json.loads(line) for line in output.splitlines()] == [short, long, short]


def test_text_names_a_special_token_only_when_that_is_asked_for(cli, wrapped):
    encode = ["encode", "-t", wrapped, "--no-add-special"]
    assert cli.json(*encode, input=b"<s>") == list(b"<s>")
    assert cli.json(*encode, "--parse-special", input=b"<s>") == [256]


def test_ids_come_out_before_the_input_ends(cli):
    with cli.start("encode", "-t", "bytes", "--field", "text") as process:
        record = json.dumps({"text": "a" * 1000}).ljust(1023) + "\n"
        process.stdin.write(record.encode() * (BLOCK_SIZE // len(record)))
        process.stdin.flush()
        assert process.stdout.read(5) == b"97 97"
        process.kill()


def test_the_output_is_never_read_back_as_input(cli):
    Path("docs").mkdir()
    with Path("docs/ids.txt").open("wb") as output:
        assert "both input and output" in cli.error("encode", "-t", "bytes", "docs", stdout=output)
