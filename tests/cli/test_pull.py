from pathlib import Path

import toksmith


def test_pull_says_where_the_file_is(cli, wrapped):
    pulled = cli.json("pull", "-t", wrapped)
    assert Path(pulled["path"]).samefile(wrapped)
    assert pulled["fingerprint"] == toksmith.load(wrapped).fingerprint


def test_a_built_in_tokenizer_has_no_file(cli):
    assert cli.output("pull", "bytes") == b"bytes is ready: it is built in\n"
    assert cli.json("pull", "bytes")["path"] is None


def test_what_was_pulled_works_offline(cli, tmp_path):
    cache = {"TOKSMITH_CACHE": str(tmp_path / "cache")}
    assert cli.run("pull", "gpt2", env=cache).returncode == 0
    offline = cache | {"HF_HUB_OFFLINE": "1"}
    assert cli.output("count", "-t", "gpt2", input=b"The capital is", env=offline) == b"3\n"
