import subprocess
import sys
from importlib import import_module

import pytest

from fuzz.target import all_targets
from toksmith.formats._table import FOLDER, FORMATS, WRITTEN, format_of

READERS = {f"toksmith.formats.{format.reader}" for format in FORMATS if format.reader}


@pytest.mark.parametrize("name", [name for name in WRITTEN if name != FOLDER])
def test_a_writer_knows_a_file_that_may_be_replaced(name):
    writer = import_module(f"toksmith.formats.{WRITTEN[name].writer}")
    assert not writer.is_tokenizer(b"Notes that took a week to write.\n")


def test_json_after_a_blank_line_is_not_taken_for_protobuf():
    assert format_of(b'\n{\n  "model": {}\n\r\n}').name == "tokenizer.json"


@pytest.mark.parametrize(
    ("target", "file", "reader"),
    [
        ("tokenizer_json", "tokenizer.json", "_tokenizer_json"),
        ("sentencepiece", "tokenizer.model", "_sentencepiece"),
        ("tekken", "tekken.json", "_tekken"),
        ("gguf", "a.gguf", "_gguf"),
    ],
)
def test_a_load_imports_only_its_own_reader(tmp_path, monkeypatch, target, file, reader):
    (tmp_path / file).write_bytes(next(all_targets()[target].seeds()))
    monkeypatch.setenv("TOKSMITH_CACHE", str(tmp_path / "cache"))
    script = "import sys, toksmith; toksmith.load(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert READERS.intersection(imported) == {f"toksmith.formats.{reader}"}
    assert not [
        name for name in imported if name.startswith("toksmith.formats") and "writer" in name
    ]
