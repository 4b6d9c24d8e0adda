import bz2
import io
import tarfile
import zipfile

import pytest
from documents.saved import COMPRESS, read, write

from toksmith._documents import File, read_text
from toksmith.errors import DocumentError

TEXT = '{"text": "The capital is"}\r\n'


def zipped(name):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(name, TEXT)
    return out.getvalue()


def tarred(format):
    with tarfile.open(mode="w", fileobj=(out := io.BytesIO()), format=format) as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return out.getvalue()


WRONG = {
    "Office document": zipped("[Content_Types].xml"),
    "zip archive": zipped("a.txt"),
    "tar archive": tarred(tarfile.PAX_FORMAT),
    "a tar archive": tarred(tarfile.GNU_FORMAT),
    "an archive": bz2.compress(b"a"),
    **{f"ends in {suffix}": compress(b"a") for suffix, compress in COMPRESS.items()},
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:1a\nsize 9\n",
    "a PDF": b"%PDF-1.7\r\n%\xb5\xb5\xb5\xb5\r\n",
    "macOS": b"\0\5\x16\7\0\2\0\0Mac OS X",
}


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
@pytest.mark.parametrize("kind", WRONG)
def test_a_file_that_is_not_text_is_named_even_in_an_encoding_that_takes_any_bytes(name, kind):
    with pytest.raises(DocumentError, match=f"{name}: is not text, but .*{kind}"):
        read(write(name, WRONG[kind]), encoding="latin-1")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("taken_for", ["utf-8", "cp1252"])
def test_the_message_gives_the_encoding_that_reads_the_file(encoding, taken_for):
    path = write("a.jsonl", TEXT.encode(encoding))
    with pytest.raises(DocumentError, match=f"Give --encoding {encoding}$"):
        read(path, encoding=taken_for)
    assert read(path, encoding=encoding) == ["The capital is"]


def test_a_bom_is_not_read_as_three_letters():
    with pytest.raises(DocumentError, match="a text in UTF-8"):
        read(write("a.txt", TEXT.encode("utf-8-sig")), encoding="cp1252")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_no_option_is_suggested_where_there_is_none(encoding):
    with pytest.raises(DocumentError, match=r"(?i)save it as UTF-8$"):
        list(read_text(File(write("a.jinja", "café".encode(encoding)))))


def test_a_file_that_is_said_to_be_text_is_not_doubted():
    assert read("text:" + write("a", TEXT.encode("utf-16-le"))) == ["\0".join(TEXT) + "\0"]


def test_a_picture_in_a_folder_can_be_left_out_as_the_message_says():
    write("notes/a.png", b"\x89PNG\r\n")
    write("notes/b.txt", b"b")
    with pytest.raises(DocumentError, match=r"a\.png.*'FOLDER/\*\*/\*\.txt'"):
        read("notes")
    assert read("notes/**/*.txt") == ["b"]
