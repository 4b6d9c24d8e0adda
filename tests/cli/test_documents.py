"""The formats reach the commands."""

import pytest
from documents.saved import TEXTS, saved, write


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_count_takes_the_records_of_a_table(cli, suffix):
    path = write(f"a{suffix}", saved(suffix))
    assert cli.json("count", "-t", "bytes", path)["total"] == len("".join(TEXTS).encode())


def test_a_table_without_texts_is_refused_with_both_ways_to_read_it(cli):
    result = cli.run("count", "-t", "bytes", write("a.csv", b"x,y\n1,2\n"))
    assert (result.returncode, result.stdout) == (2, b"")
    assert all(way in result.stderr for way in (b"csv:a.csv", b"--field", b"text:a.csv"))
    assert cli.json("count", "-t", "bytes", "text:a.csv")["total"] == 8
    assert cli.json("count", "-t", "bytes", "--field", "y", "csv:a.csv")["total"] == 1


def test_a_url_can_be_encoded(cli, tmp_path):
    url = f"file://{tmp_path / write('a.arrows', saved('.arrows', ['a', 'b']))}"
    assert cli.output("encode", "-t", "bytes", url) == b"97\n98\n"
