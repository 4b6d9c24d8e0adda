from pathlib import Path

import toksmith


def test_json_describes_the_tokenizer_and_the_engine(cli, gpt2):
    info = cli.json("info", "-t", "gpt2")
    assert info["vocab_size"] == 50257
    assert info["special_tokens"] == {"<|endoftext|>": 50256}
    assert info["fingerprint"] == gpt2.fingerprint
    assert (info["scanner"], info["backend"]) == ("vector", toksmith.backend())


def test_the_back_end_is_the_one_in_use(cli):
    output = cli.output("info", "bytes", env={"TOKSMITH_BACKEND": "portable"})
    assert output.split()[-3:] == [b"back", b"end", b"portable"]


def test_the_template_shows_what_goes_around_a_text(cli, wrapped):
    assert b"<s> TEXT </s>" in cli.output("info", wrapped)


def test_a_files_special_tokens_are_escaped_on_a_terminal(cli, wrapped):
    Path(wrapped).write_text(Path(wrapped).read_text().replace("<s>", r"\u001b[2J"))
    screen = cli.screen("info", wrapped)
    assert r"256 \x1b[2J" in screen
    assert "\x1b" not in screen


def test_a_folders_roles_and_limit_are_shown(cli):
    info = cli.json("info", "bert-base-uncased")
    assert (info["model"], info["roles"]["cls"], info["max_length"]) == ("WordPiece", 101, 512)
    assert b"[CLS] TEXT [SEP]" in cli.output("info", "bert-base-uncased")
