"""Records are known by their content, whatever the name, and from a pipe too."""

import io
import json
import os
import re
import sys
import threading

import pytest
from documents.saved import COMPRESS, TEXTS, read, read_splits, saved, splits_of, write

from toksmith._documents import read_records
from toksmith.errors import DocumentError

ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
PROSE = "The tide turns at six tonight."


def lines(values, end="\n", **options):
    return "".join(json.dumps(value, **options) + end for value in values)


LAYOUTS = {
    "lines": lines(ROWS),
    "lines as Windows saves them": "\ufeff\r\n" + lines(ROWS, "\r\n"),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "joined arrays": lines([ROWS[:2], [], ROWS[2:]]),
    "indented objects": lines(ROWS, indent=2),
    "objects end to end": lines(ROWS, ""),
}


@pytest.fixture(params=["a.txt", "a", "a.json.gz", "stdin", "fifo"])
def given(request, monkeypatch):
    """Returns a function that puts a text somewhere, and returns the path that reads it."""

    def give(text):
        data = text.encode()
        if request.param == "stdin":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            return "-"
        if request.param == "fifo":
            os.mkfifo(path := f"fifo{len(os.listdir())}")  # noqa: PTH208
            threading.Thread(target=write, args=(path, data), daemon=True).start()
            return path
        return write(request.param, COMPRESS[".gz"](data) if "gz" in request.param else data)

    return give


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_records_are_read_in_any_layout_and_from_anywhere(given, layout):
    assert read(given(LAYOUTS[layout])) == TEXTS
    assert read_splits(splits_of(given(LAYOUTS[layout]), 50)) == TEXTS
    [split] = splits_of(given(LAYOUTS[layout]), 10**9)
    assert [record.value for record in read_records(split)] == ROWS


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("name", ["a.jl", "a.jsonlines", "a.log", "a.jsonl"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_neither_the_name_nor_the_size_of_a_block_matters(name, layout):
    assert read(write(name, LAYOUTS[layout].encode())) == TEXTS


@pytest.mark.parametrize("layout", [lines, json.dumps])
def test_a_first_record_may_be_longer_than_a_block(given, layout):
    texts = ["word " * 1_000_000, "b"]
    assert read(given(layout([{"text": text} for text in texts]))) == texts


@pytest.mark.parametrize(
    ("text", "field"),
    [
        (lines([{"body": "a"}, {"body": "b"}]), "body"),
        (json.dumps([{"body": "a"}, {"body": "b"}], indent=1), "body"),
        (json.dumps({"tags": ["x"], "data": [{"text": "a"}, {"text": "b"}], "n": 2}), None),
        (json.dumps({"posts": [{"body": "a", "about": PROSE}, {"body": "b"}]}, indent=1), "body"),
        ("id,text\n1,a\n2,b\n", None),
        ("An export\ntext;id\na;1\nb;2\n", None),
        ("id\tbody\n1\ta\n2\tb\n", "body"),
        ("text\na\nb\n", None),
    ],
)
def test_what_has_two_readings_is_refused_with_a_way_to_each(given, text, field):
    with pytest.raises(DocumentError, match=r"records or one plain text.*--field") as refusal:
        read(given(text))
    as_records, as_text = re.findall(r"write (\w+:)", str(refusal.value))
    assert read(as_records + given(text), field=field) == ["a", "b"]
    assert read(given(text), field=field or "text") == ["a", "b"]
    assert read(as_text + given(text)) == [text]


@pytest.mark.parametrize(
    "text",
    [
        lines([{"messages": CHAT}] * 2),
        lines([CHAT] * 2),
        json.dumps({"messages": CHAT}, indent=1),
        json.dumps({"text": "a"}, indent=1),
        json.dumps({"text": {"0": "a", "1": "b"}}),
        json.dumps({"first": {"text": "a"}, "second": {"text": "b"}}),
        json.dumps([PROSE, PROSE]),
        json.dumps({"texts": [PROSE, PROSE]}),
        json.dumps({"columns": ["id", "text"], "data": [[1, PROSE], [2, PROSE]]}),
        json.dumps([[1, PROSE], [2, PROSE]]),
        lines([[1, PROSE], [2, PROSE]]),
        json.dumps({"first": {"body": PROSE}, "second": {"body": PROSE}}),
        "# An export\n" + lines(ROWS),
        lines(ROWS)[5:],
        f"```json\n{json.dumps(ROWS, indent=1)}\n```\n",
        "// An export\n" + json.dumps(ROWS),
        "# Exported: today\n# By: me\nid, text \n1, a\n2, b\n",
        lines(ROWS, ",\n"),
        json.dumps(ROWS)[:-20],
        "".join(f"{row}\n" for row in ROWS),
    ],
)
def test_other_records_are_never_one_text(given, text):
    with pytest.raises(DocumentError, match="text:"):
        read(given(text))


@pytest.mark.parametrize(
    "text",
    [
        "[Verse 1]\nThe tide turns\n",
        "[1] A note.\n[2] Another.\n",
        '{{ title }} is "here"',
        '{"title": "Front matter"}\n\nAnd then a post.\nOf two lines.\n',
        '[{"text": "a"}] is how records look.',
        'Records look so:\n\n{"text": "a"}\n{"text": "b"}\n\nThat is all.\n',
        '{\n  // a comment\n  "compilerOptions": {}\n}',
        json.dumps({"name": "a", "contributors": [{"name": "b"}, {"name": "c"}]}, indent=2),
        json.dumps({"vocab": {"text": 1}}),
        "[1, 2, 3]",
        '["a", "b"]',
        "[" * 10**5,
        "Roses are red, violets are blue\nSugar is sweet, and so are you\nOne more, for luck\n",
        "text, and more\nof it, here\n",
        "| id | text |\n|---|---|\n| 1 | a |\n| 2 | b |\n",
    ],
    ids=range(15),
)
def test_a_text_that_only_starts_as_records_do_is_a_text(given, text):
    assert read(given(text)) == [text]


@pytest.mark.parametrize(
    ("text", "chats"),
    [
        (lines([CHAT]), [CHAT]),
        (lines([{"prompt": "a", "documents": ROWS}]), [{"prompt": "a", "documents": ROWS}]),
        (lines([CHAT, CHAT]), [CHAT, CHAT]),
        (json.dumps([CHAT, CHAT], indent=1), [CHAT, CHAT]),
        (json.dumps([{"messages": CHAT}]), [{"messages": CHAT}]),
        (json.dumps({"messages": CHAT}, indent=1), [{"messages": CHAT}]),
        (json.dumps({"data": [{"messages": CHAT}]}), [{"messages": CHAT}]),
    ],
)
def test_a_list_of_messages_is_one_record(text, chats):
    [split] = splits_of("jsonl:" + write("a", text.encode()), 10**9)
    assert [record.value for record in read_records(split)] == chats


def test_lines_of_json_strings_are_not_one_text():
    path = write("a.jl", lines(["a", "b"]).encode())
    with pytest.raises(DocumentError, match="jsonl:"):
        read(path)
    assert read(f"jsonl:{path}") == ["a", "b"]


def test_records_under_two_keys_are_not_mixed_or_dropped():
    path = write("a.json", json.dumps({"train": ROWS, "test": ROWS}).encode())
    with pytest.raises(DocumentError, match="under both 'train' and 'test'"):
        read(path, field="text")


@pytest.mark.parametrize("suffix", [".parquet", ".arrow", ".arrows"])
def test_a_stored_table_is_known_by_its_start_and_refused_on_a_pipe(monkeypatch, suffix):
    assert read(write("000000_0", saved(suffix))) == TEXTS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved(suffix))))
    with pytest.raises(DocumentError, match=f"Save it.* ends in {suffix.removesuffix('s')}"):
        read("-")
