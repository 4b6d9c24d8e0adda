import csv
import io
import json
from pathlib import Path

import pytest

from toksmith.cli._reading.token_lists import read_glitches
from toksmith.errors import DocumentError


def test_clean_text_exits_with_0(cli):
    assert cli.output("scan", input="Привет, мир".encode()) == b"0 alarms\n"


def test_an_alarm_gives_its_place_and_effect_and_exits_with_1(cli):
    Path("a.txt").write_text("Hello.\r\nSee p\u0430ypal\n", "utf-8-sig")
    result = cli.run("scan", "-t", "gpt2", "a.txt")
    assert result.returncode == 1
    assert result.stdout.decode().splitlines() == [
        "a.txt:2:5: lookalike: Cyrillic \u0430 (U+0430) for a",
        '    " p\u0430ypal" is 4 tokens; " paypal" is 2',
        "1 alarm",
    ]


def test_json_names_the_record_and_stops_when_told(cli):
    texts = ["fine", "a SolidGoldMagikarp<|endoftext|>", "a\u200bb"]
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    Path("list.txt").write_text(" SolidGoldMagikarp\n")
    options = ["-t", "gpt2", "--glitches", "list.txt", "--max-alarms", "2", "--json"]
    result = json.loads(cli.run("scan", *options, "a.jsonl").stdout)
    places = [(a["path"], a["document"], a["kind"], a["start"]) for a in result["alarms"]]
    assert places == [("a.jsonl", 1, "glitch", 1), ("a.jsonl", 1, "special", 19)]
    assert result["total"] == 2


def test_a_table_that_is_read_as_one_text_has_no_record_numbers(cli):
    Path("a.csv").write_text("x,y\n1,a\u200bb\n", "utf-8")
    result = cli.run("scan", "text:a.csv")
    assert result.stdout.startswith(b"a.csv:2:4: invisible")


def test_nothing_hidden_reaches_a_terminal_or_becomes_a_formula(cli):
    text = "=a\x1b[2J\u202e"
    assert not set(cli.screen("scan", "--text", text)) & {"\x1b", "\u202e"}
    rows = csv.DictReader(io.StringIO(cli.run("scan", "--csv", "--text", text).stdout.decode()))
    assert [row["word"] for row in rows] == ["'=a\\x1b[2J\\u202e"] * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '\ufeff7\r\n\r\n word \r\n"12"\r\n'),
        ("a.JSON", '[\n 7,\n " word",\n "12"\n]'),
        ("piped", '{"glitches": [{"id": 7}, " word", "12"]}'),
    ],
)
def test_a_list_of_glitches_may_be_lines_or_json(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_glitches(str(tmp_path / name)) == [7, " word", "12"]


@pytest.mark.parametrize("content", ["", '{"findings": []}', "[1.5]", "[1,"])
def test_a_list_of_glitches_that_is_none_is_refused(tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(DocumentError, match=r"a\.json"):
        read_glitches(str(tmp_path / "a.json"))
