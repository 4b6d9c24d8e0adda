import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import toksmith
from toksmith.cli._main import COMMANDS


def test_without_a_command_the_commands_are_listed(cli):
    listing = cli.run().stderr.decode()
    assert all(f"\n  {command} " in listing for command in COMMANDS)
    assert "...\n" not in listing.partition("Commands:")[2]


def test_the_version_is_printed(cli):
    assert cli.output("--version").decode() == f"toksmith {toksmith.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("cuont", "decode, count"),
        ("count", "as with -t gpt2"),
        ("-t bytes count", "Put the command first"),
        ("count -t bytes hello", "pipe in"),
        ("verify .", "corpus verify"),
        ("verify gpt2", "after -t"),
        ("chat -t bytes --template tool_use", "nor a template of bytes"),
        (f"corpus build -t bytes --chat --template {os.devnull} -o out", "is empty"),
        ("serve ./absent.json", "no file or folder './absent.json'"),
        ("count -t bytes absent.txt", "absent.txt"),
        ("count -t ./absent.json", "absent.json"),
        ("count -t bytes --threads 0", "--threads"),
        ("count -t bytes --encoding utf-9", "utf-9"),
        ("count -t bytes --special-token <s>", "TEXT=ID"),
        ("count -t bytes --special-token <s>=1 --special-token <s>=2", "twice"),
        ("info", "Name one tokenizer"),
        ("info bytes -t gpt2", "Name one tokenizer"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(cli, arguments, named):
    assert named in cli.error(*arguments.split())


@pytest.mark.parametrize("command", ["count -t bytes", "info bytes"])
def test_an_error_shows_what_the_user_gave_as_text(cli, command):
    screen = cli.screen(*command.split(), "[red]\x1b[2J\u202e")
    assert r"[red]\x1b[2J\u202e" in screen
    assert "\x1b" not in screen


def test_a_home_folder_that_no_shell_expanded_is_found(cli, tmp_path):
    Path("a.txt").write_text("abc")
    assert cli.json("count", "-t", "bytes", "~/a.txt", env={"HOME": str(tmp_path)})["total"] == 3


def test_show_tells_a_person_that_it_takes_a_files_name_for_text(cli):
    Path("a.txt").touch()
    assert "write < a.txt" in cli.screen("show", "-t", "bytes", "a.txt")


def test_a_command_does_not_wait_in_silence_on_a_terminal(cli):
    assert "nothing to read" in cli.screen("count", "-t", "bytes")


@pytest.mark.parametrize("command", ["show", "encode", "decode", "count"])
def test_a_closed_pipe_ends_a_command_quietly(cli, command):
    with cli.start(command, "-t", "bytes") as process:
        process.stdout.close()
        process.stdin.write(b"104 105")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    "line", ["diff bytes {}", "verify -t {}", "audit {} --fail-on warning", "scan --text a\xadb"]
)
def test_a_failed_check_whose_result_is_lost_says_so(cli, wrapped, line):
    toksmith.audit.lock("bytes", "toksmith.lock")
    Path("tokenizer_config.json").write_text('{"eos_token": "</s>", "pad_token": "</s>"}')
    Path(wrapped).rename("tokenizer.json")
    arguments = line.format("./").split()
    assert cli.run(*arguments).returncode == 1
    with Path("/dev/full").open("wb") as output:
        assert "can't write" in cli.error(*arguments, stdout=output)


def test_ctrl_c_ends_a_command_quietly(cli):
    with cli.start("count", "-t", "bytes") as process:
        process.stdin.write(b"word " * 100_000)  # more than a pipe holds, so it is being read
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout, stderr.strip()) == (130, b"", b"")


def test_a_result_that_cannot_be_written_is_an_error(cli):
    Path("read-only").touch()
    with Path("read-only").open("rb") as output:
        assert "can't write" in cli.error("count", "-t", "bytes", stdout=output)


def test_counting_a_small_file_imports_nothing_heavy(cli, gpt2):
    Path("a.txt").write_text("The capital is")
    command = [sys.executable, "-X", "importtime", "-m", "toksmith", "count", "-t", "gpt2", "a.txt"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "msgspec", "rich", "regex", "huggingface_hub"}
