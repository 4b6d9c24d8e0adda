import ast
from pathlib import Path

import samples

import toksmith
from toksmith.spec import NFC


def test_the_tokenizer_is_an_argument_or_an_option(cli):
    assert cli.output("convert", "bytes", "a.toksmith") == b"Wrote a.toksmith (toksmith).\n"
    result = cli.json("convert", "-t", "a.toksmith", "b", "--format", "toksmith")
    assert result == {"path": "b", "format": "toksmith", "losses": [], "notes": []}
    assert toksmith.load("./b") == toksmith.load("bytes")
    assert "one output" in cli.error("convert", "bytes")


def test_a_rank_file_comes_with_what_to_pass(cli, wrapped):
    *_, pattern, specials, note = cli.output("convert", wrapped, "a.tiktoken").decode().splitlines()
    arguments = dict(line.strip().split("=", 1) for line in (pattern, specials))
    tok = toksmith.load("a.tiktoken", **{k: ast.literal_eval(v) for k, v in arguments.items()})
    assert tok.encode("a<s>", parse_special=True) == [97, 256]
    assert "[256, *ids, 257]" in note


def test_a_loss_is_an_error_or_with_lossy_a_warning(cli):
    samples.bytes_only(normalizers=(NFC(),)).save("a.toksmith")
    assert "--lossy" in cli.error("convert", "a.toksmith", "a.tiktoken")
    assert not Path("a.tiktoken").exists()

    result = cli.run("convert", "a.toksmith", "a.tiktoken", "--lossy")
    assert result.returncode == 0
    assert result.stderr.startswith(b"Warning: tiktoken has no normalizers")
    assert Path("a.tiktoken").exists()
