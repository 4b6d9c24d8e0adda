import csv
import subprocess
import sys

import pyarrow as pa
import pytest
from documents.saved import COMPRESS, TEXTS, as_csv, read, read_splits, splits_of, write

from toksmith._documents import blocks, delimited
from toksmith.errors import DocumentError

TABLE = pa.table({"id": range(len(TEXTS)), "text": TEXTS, "note, or; so": ["a,b;c"] * len(TEXTS)})
CLEAN = b"id,text\n1,one\n2,two\n"


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t|")
def test_the_separator_is_found_from_the_header(separator, quoting):
    assert read(write("a.csv", as_csv(TABLE, delimiter=separator, quoting=quoting))) == TEXTS


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\n" + CLEAN.replace(b"\n", b"\n\n \n,\n"),
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b",,\n"),
        CLEAN.replace(b"text", b" Text "),
        CLEAN.replace(b",", b", "),
        b'"id", "text"\n1, "one"\n2, "two"',
        CLEAN.replace(b"2,", b"id,text\n2,"),
        CLEAN.replace(b"2,", b"\xef\xbb\xbfid,text\n2,"),
        b'"text"\none\n\xef\xbb\xbf"text"\ntwo',
        b"text,\none,\n,\ntwo,",
        b",\n" + CLEAN.replace(b",", b";"),
        b"sep=;\n" + CLEAN.replace(b",", b";"),
        b"An export,\n\n" + CLEAN,
        b"text\none\n\ntwo\n",
    ],
)
def test_the_way_a_table_was_saved_does_not_change_its_records(data):
    assert read(write("a.csv", data)) == ["one", "two"]


@pytest.mark.parametrize("blank", ["\f", "\xa0"])
def test_a_row_of_any_whitespace_is_not_the_header(blank):
    assert read(write("a.csv", f",{blank}\n".encode() + CLEAN)) == ["one", "two"]
    with pytest.raises(DocumentError, match="Columns present: none"):
        read(write("a.csv", f",{blank}".encode()), field="text")


def test_a_single_column_has_no_separator():
    assert read(write("a.csv", b'text\na, b; c\n""\n"d\ne"\n')) == ["a, b; c", "", "d\ne"]


def test_a_text_that_looks_like_a_header_is_not_taken_for_it():
    rows = b'1,"A table:\n| name | text | size |\n| a | b | c |"\n'
    assert read(write("a.csv", b"id,text\n" + rows)) == [rows[3:-2].decode()]
    with pytest.raises(DocumentError, match="Columns present: 'id', 'body'"):
        read(write("a.csv", b"id,body\n" + rows), field="text")


def test_the_end_of_a_text_is_not_lost_in_a_column_without_a_name():
    with pytest.raises(DocumentError, match="line 2: the header has 2 cells"):
        read(write("a.csv", b"id,text,\n1,well, no,\n"))


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 100)
    monkeypatch.setattr(delimited, "_HEAD_SIZE", 100)
    monkeypatch.setattr(delimited, "_LONGEST_CELL", 1000)
    with pytest.raises(DocumentError, match="a line is over 1,000 characters"):
        read(write("a.csv", b"text\n" + b"a" * 2000))


def test_a_header_too_far_down_is_not_taken_for_an_empty_table():
    with pytest.raises(DocumentError, match="no column 'text'"):
        read(write("a.csv", b"\n" * 200 + CLEAN), field="text")


def test_a_cell_may_be_huge():
    text = "word\n" * 1_000_000
    assert read(write("a.csv.gz", COMPRESS[".gz"](f'text,id\n"{text}",1'.encode()))) == [text]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b"3,a, b", "header has 2 cells, and this row 3"),
        (b"3", "header has 2 cells, and this row 1"),
        (b'3,"a" b', "goes on after its closing quote"),
    ],
)
def test_a_bad_row_is_named_by_the_line_that_it_starts_on(row, problem):
    splits, bad = splits_of(write("a.csv", b'\nid,text\n1,"a\nb"\n' + row + b"\n4,c"), 1), []
    with pytest.raises(DocumentError, match=rf"a\.csv, line 5: .*{problem}"):
        read_splits(splits)
    assert read_splits(splits, on_bad=bad.append) == ["a\nb", "c"]
    assert len(bad) == 1


def test_an_open_quote_is_never_skipped_with_the_rows_that_it_swallows():
    splits = splits_of(write("a.csv", b'id,text\n1,"a\n2,b\n3,c\n'), 1)
    with pytest.raises(DocumentError, match=r"line 2: a quote is never closed.* to line 4"):
        read_splits(splits, on_bad=print)


def test_a_table_without_texts_is_refused_with_both_readings():
    with pytest.raises(DocumentError, match=r"columns are 'x', 'y'.*--field.*text:a\.csv"):
        read(write("a.csv", b"x,y\n1,2\n"))


@pytest.mark.parametrize("row", ["{}", "1\t{}", "{}\t1", "1\t{}\t2"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_stray_quotes_in_tsv_join_no_rows_in_silence(row, end):
    texts = ["one", '"two', "three", 'four"']
    path = write("a.tsv", end.join(map(row.format, ["text", *texts])).encode())
    with pytest.raises(DocumentError, match=r'line 3: a quote \("\) .* to line 5.* tabs: .* csv:'):
        read_splits(splits_of(path, 1), on_bad=print)
    assert read(f"tabs:{path}") == texts
    assert len(read(f"csv:{path}")) == 2


def test_a_quoted_cell_of_tsv_may_hold_lines_and_tabs():
    texts = ["def f():\n\treturn", "a\tb\nc"]
    assert (
        read(write("a.tsv", as_csv(pa.table({"id": [1, 2], "text": texts}), delimiter="\t")))
        == texts
    )


def test_joined_tables_whose_columns_differ_in_order_are_refused():
    with pytest.raises(DocumentError, match="line 4: a second header"):
        read(write("a.csv", CLEAN + b"text,id\nthree,3\n"))


def test_any_table_can_be_read_as_plain_text():
    assert read("text:" + write("a.csv", CLEAN), field="text") == [CLEAN.decode()]


def test_doubled_quotes_show_that_a_tsv_files_quotes_enclose_cells():
    data = b'text\n"high\ntide"\n"a ""neap"" tide"\n'
    assert read(write("a.tsv", data)) == ["high\ntide", 'a "neap" tide']


@pytest.mark.parametrize("limit", [5, 131_072])
def test_long_cells_are_read_and_the_limit_of_the_process_is_never_touched(limit):
    path = write("a.csv", b'id,text\n1,"' + b"long\n" * 100_000 + b'"\n2,short\n')
    program = f"""
import csv, sys, _csv
csv.field_size_limit({limit})
seen = set()
sys.setprofile(lambda *_: seen.add(csv.field_size_limit()))  # at every call and return
from toksmith._documents import File, read_documents
print([len(text) for text in read_documents(File(sys.argv[1]))], seen, sys.modules["_csv"] is _csv)
"""
    printed = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert printed == f"[500000, 5] {{{limit}}} True\n"
