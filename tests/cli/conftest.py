"""The commands are tested as users meet them: as a process, on pipes or on a terminal."""

import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path
from warnings import catch_warnings

import pytest

from toksmith.cli import main
from toksmith.cli._render import output
from toksmith.spec._alphabet import ALPHABET


class Cli:
    def start(self, *arguments, env=None, **streams):
        overrides = ("COLUMNS", "COLORTERM", "FORCE_COLOR", "NO_COLOR", "TTY_", "PYTHONUNBUFFERED")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(overrides)}
        return subprocess.Popen(
            [sys.executable, "-m", "toksmith", *arguments],
            env=inherited | {"TERM": "xterm-256color", "PYTHONUTF8": "1"} | (env or {}),
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams,
        )

    def run(self, *arguments, input=b"", **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(input, timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def output(self, *arguments, **options):
        """What a command that must succeed in silence prints."""
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout

    def json(self, *arguments, **options):
        return json.loads(self.output(*arguments, "--json", **options))

    def error(self, *arguments, **options):
        """The message of a command that must refuse its input."""
        result = self.run(*arguments, **options)
        assert result.returncode == 2
        assert result.stderr.startswith(b"Error: ")
        assert b"Traceback" not in result.stderr
        return result.stderr.decode()

    def screen(self, *arguments, columns=80, meanwhile=None, **options):
        """What a command sends to a pseudo-terminal that is all three of its streams."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        sent = b""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with self.start(*arguments, **streams | options) as process:
            os.close(theirs)
            if meanwhile:
                meanwhile(process)
            with suppress(OSError):  # how Linux says that the other side has closed
                while data := os.read(ours, 1 << 16):
                    sent += data
        os.close(ours)
        return sent.decode().replace("\r\n", "\n")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    """Runs a command in this process, for tests that run very many."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=os.devnull):
        output.warn.cache_clear()
        monkeypatch.setattr(sys, "argv", ["toksmith", *arguments])
        with Path(stdin).open() as input, catch_warnings():
            monkeypatch.setattr(sys, "stdin", input)
            with pytest.raises(SystemExit) as exit:
                main()
        return subprocess.CompletedProcess(arguments, exit.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def wrapped(tmp_path):
    """A tokenizer's file with an id for each byte, which puts 256 and 257 around a text."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    tokenizer = {
        "added_tokens": [
            {"id": 256, "content": "<s>", "special": True, **flags},
            {"id": 257, "content": "</s>", "special": True, **flags},
        ],
        "pre_tokenizer": byte_level,
        "model": {"type": "BPE", "vocab": {c: i for i, c in enumerate(ALPHABET)}, "merges": []},
        "post_processor": {
            **byte_level,
            "type": "RobertaProcessing",
            "cls": ["<s>", 256],
            "sep": ["</s>", 257],
        },
        "decoder": byte_level,
    }
    path = Path(tmp_path, "wrapped.json")
    path.write_text(json.dumps(tokenizer))
    return str(path)


@pytest.fixture(scope="session")
def long_text():
    """More than one of the reader's blocks."""
    return "It's naïve:  1234567 日本語 🎉<|endoftext|>\r\n\n    indented\n" * 40_000
