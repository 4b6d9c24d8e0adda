"""Says what a file is when it can't be text in the encoding that it was to be read in.

Nothing here picks an encoding. Some of these files would decode, to nonsense, so they are refused
by how they start rather than by a failure.
"""

import codecs
import re

from toksmith._documents.files import BadFileError, File

_EXPORT = "Save it as CSV UTF-8, or as plain text"
_RENAME = "Unpack it, or give it a name that ends in"

_TABLES = {"parquet": rb"PAR1\x15", "arrow": rb"(?s)ARROW1\0\0|\xff{4}...\0.\0\0\0"}

# The first row whose pattern matches the file's start wins.
_NOT_TEXT = [
    (rb"(?s)PK\x03\x04.*(?:\[Content_Types]|opendocument)", f"an Office document. {_EXPORT}"),
    (rb"\xd0\xcf\x11\xe0", f"an Office document. {_EXPORT}"),
    (rb"PK\x03\x04", "a zip archive. Unpack it, and give its folder"),
    (rb"(?s).{257}ustar[\0 ][0 ][0\0]", "a tar archive. Unpack it, and give its folder"),
    (rb"7z\xbc\xaf|Rar!\x1a\x07|BZh[1-9]1AY&SY", "an archive. Unpack it first"),
    (rb"\x1f\x8b\x08", f"compressed with gzip. {_RENAME} .gz"),
    (rb"\xfd7zXZ\0", f"compressed with xz. {_RENAME} .xz"),
    (rb"\x28\xb5\x2f\xfd", f"compressed with zstd. {_RENAME} .zst"),
    (_TABLES["parquet"], "Parquet. Save it, uncompressed, under a name that ends in .parquet"),
    (_TABLES["arrow"], "Arrow. Save it, uncompressed, under a name that ends in .arrow"),
    (rb"Obj\x01.{1,3}avro\.|ORC[\0-\x1f].{0,99}\0", "Avro or ORC. Export it as Parquet"),
    (rb"SQLite format 3\0", "a database. Export its texts as CSV or JSON Lines"),
    (
        rb"version https://git-lfs\.github\.com/spec/v1\r?\noid ",
        "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    ),
    (rb"%PDF-\d\.\d\s+%[\x80-\xff]", "a PDF. Extract its text first, as with pdftotext"),
    (rb"\0\x05\x16\x07", "macOS's notes on another file. Give that one, without ._ in its name"),
]

# The start, the encoding that it is a sign of, and what a message calls that.
_ENCODINGS = [
    (rb"\xef\xbb\xbf", "utf-8", "UTF-8"),
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "utf-32", "UTF-32"),
    (
        rb"\xff\xfe|\xfe\xff",
        "utf-16",
        "UTF-16, which PowerShell's > and Excel's Unicode Text write",
    ),
    (rb"(?:[\t\n\r -~]\0){12}", "utf-16-le", "UTF-16"),
    (rb"(?:\0[\t\n\r -~]){12}", "utf-16-be", "UTF-16"),
]

_START = 4096


def table_format(file: File, start: bytes) -> str | None:
    """Return "parquet" or "arrow" if the file is one that can be opened again and read as such."""
    if file.size is None or file.compression:
        return None
    return next((format for format, magic in _TABLES.items() if re.match(magic, start)), None)


def refuse_wrong_file(file: File, start: bytes, encoding: str | None) -> None:
    """`encoding` is None where the user has no option to name one."""
    start = start[:_START]
    if file.stated_format == "text":
        return
    for pattern, what in _NOT_TEXT:
        if re.match(pattern, start):
            raise BadFileError(f"{file.name}: is not text, but {what}")
    for pattern, found, what in _ENCODINGS:
        if re.match(pattern, start):
            if _family(found) == _family(encoding or "utf-8"):
                return
            fix = "Save it as UTF-8" if encoding is None else f"Give --encoding {found}"
            raise BadFileError(
                f"{file.name}, line 1: byte 0x{start[0]:02x} at offset 0 starts a text in {what}. "
                f"{fix}"
            )


def _family(encoding: str) -> list[str]:
    return codecs.lookup(encoding).name.split("-")[:2]
