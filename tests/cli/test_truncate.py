from contextlib import suppress
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("options", "kept"),
    [("", b"abcd"), ("--keep end", b"efgh"), ("--keep ends --marker ..", b"a..h")],
)
def test_a_pipe_gets_exactly_what_is_kept(cli, options, kept):
    arguments = ["truncate", "-t", "bytes", "-n", "4", *options.split()]
    assert cli.output(*arguments, input=b"abcdefgh") == kept


def test_each_document_is_cut_alone(cli):
    Path("a.jsonl").write_text('{"text": "abcdef"}\n{"text": "\\ud800xyz"}\n')
    arguments = ["truncate", "-t", "bytes", "--max-tokens", "4", "a.jsonl"]
    assert cli.output(*arguments).decode() == "abcd\n\ufffdx"
    assert cli.output(*arguments, "--json") == b'{"text": "abcd"}\n{"text": "\\ufffdx"}\n'


def test_a_terminal_gets_controls_escaped(cli):
    Path("a.txt").write_text("\x1b[2Jabc")
    assert cli.screen("truncate", "-t", "bytes", "-n", "5", "a.txt") == "\\x1b[2Ja\n"


def test_the_start_of_an_endless_input_is_enough(cli):
    with suppress(BrokenPipeError), cli.start("truncate", "-t", "bytes", "-n", "3") as process:
        with pytest.raises(BrokenPipeError):
            process.stdin.writelines([b"y\n" * 500_000] * 100)
        output = process.stdout.read()
    assert (output, process.returncode) == (b"y\ny", 0)
