import csv
import io

import pytest

from toksmith.cli._render.output import print_csv


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "＝", " =", "\t=", "\r=", "\n=", '"='])
@pytest.mark.parametrize("before", ["", "a;", 'a",', "a\t", "a\n"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whichever_separator_is_assumed(capsys, before, start, separator):
    print_csv(["=name", "text"], [[1, f"{before}{start}1+1"]])
    rows = list(csv.reader(io.StringIO(capsys.readouterr().out), delimiter=separator))
    assert len(rows) == 2
    assert [cell for row in rows for cell in row if cell.lstrip()[:1] in set("=+-@＝")] == []


def test_numbers_and_ordinary_text_are_unchanged(capsys):
    print_csv(["a", "b"], [[-1.5, 'é, "x"; y-z'], [3, None]])
    assert capsys.readouterr().out == '"a","b"\n-1.5,"é, ""x""; y-z"\n3,""\n'
