from pathlib import Path

import pytest

from toksmith.cli._reading.token_lists import read_tokens
from toksmith.errors import DocumentError


def tokens_in(tmp_path, name, content, prefix=""):
    Path(tmp_path, name).write_bytes(content.encode())
    return list(read_tokens([f"{prefix}{tmp_path / name}"], "utf-8"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "<|a|>\r\n\ufeff b,c \n\n"),
        ("a.json", '["<|a|>",\n "b,c"]'),
        ("a.jsonl", '"<|a|>"\n"b,c"'),
        ("a.CSV", '<|a|>,\r\n"b,c",\r\n,\r\n'),
        ("a.csv", "<|a|>;\nb,c;\n"),
        ("a.csv", "sep=;\n<|a|>\nb,c\n"),
        ("a.tsv", "<|a|>\nb,c\n"),
        ("a.txt", "```text\n<|a|>\nb,c\n```\n"),
        ("a.txt", '```json\n["<|a|>", "b,c"]\n```'),
    ],
)
def test_a_list_of_tokens_may_be_lines_json_or_a_column(tmp_path, name, content):
    assert tokens_in(tmp_path, name, content) == ["<|a|>", "b,c"]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_of_several_columns_is_refused_unless_it_is_called_text(tmp_path, separator):
    lines = [f"one{separator}1", f"two{separator}2"]
    with pytest.raises(DocumentError, match=r"several columns.*text:"):
        tokens_in(tmp_path, "a.csv", "\n".join(lines))
    assert tokens_in(tmp_path, "a.csv", "\n".join(lines), "text:") == lines


def test_the_lines_of_a_cell_are_not_joined_into_one_token(tmp_path):
    with pytest.raises(DocumentError, match="a token on each line"):
        tokens_in(tmp_path, "a.csv", 'one\r\n"two\nthree"\r\n')


def test_json_that_is_no_list_of_strings_is_refused(tmp_path):
    with pytest.raises(DocumentError, match="list of strings"):
        tokens_in(tmp_path, "added_tokens.json", '{"a": 7}')


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "Token\nabc\ndef",
        "New tokens to add:\nabc\ndef",
        "Tide tables\n\nabc\ndef",
        "Harbour report\nabc\ndef",
        "Tides\n\nabc\ndef",
        "Tides:\nabc\ndef",
        "Keywords\nabc\ndef",
        "token_list\nabc\ndef",
        "Exported 2024-05-01\nabc\ndef",
        "Harbour report 2024\n\nneap tide\nspring tide",
        "Tides\n=====\nabc",
        "abc\n# More\ndef",
        "Here:\n```\nabc\ndef\n```",
        "- abc\n- def",
        "1. abc\n2. def",
        "| abc |\n| def |",
    ],
)
def test_a_title_or_a_layout_is_refused_unless_it_is_called_text(tmp_path, name, content):
    with pytest.raises(DocumentError, match=r"looks like .*text:"):
        tokens_in(tmp_path, name, content)
    assert tokens_in(tmp_path, name, content, "text:") == list(filter(None, content.split("\n")))


@pytest.mark.parametrize(
    "tokens",
    [
        *(["<token>", "a"], ["new_token_1", "b"], ["##word", "#"], ["[A]", "[B]"]),
        *(["New York", "b"], ["New York City", "Oban", "Rome"], ["vitamin D", "zinc", "iron"]),
        *(["access token", "scope"], ["linked list", "heap"], ["word embedding", "beam search"]),
        *(["acute kidney injury", "aspirin"], ["COVID-19 vaccine", "mRNA"], ["list", "tuple"]),
    ],
)
def test_tokens_that_are_a_little_like_a_title_are_tokens(tmp_path, tokens):
    assert tokens_in(tmp_path, "a.txt", "\n".join(tokens)) == tokens
