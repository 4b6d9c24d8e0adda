from pathlib import Path

import pytest

from toksmith.cli._token_lists import read_tokens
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


def test_what_may_be_a_header_gets_a_warning(call):
    Path("a.csv").write_text("Token\nabc\n")
    result = call("extend", "-t", "bytes", "--token-list", "a.csv", "-o", "a.toksmith")
    assert "'Token' is taken for a token" in result.stderr
