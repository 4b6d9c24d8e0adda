"""Decides a file's format, by its prefix, its name and its start. Every reader goes by this."""

from toksmith._documents.blocks import HEAD, blocks_with_steps
from toksmith._documents.files import BadFileError, File, Preview
from toksmith._documents.text import refuse_wrong_file, table_format


def identified(
    file: File, field: str | None = None, encoding: str = "utf-8", *, as_records: bool = False
) -> File:
    """Return the file with its `found_format`, and with a `doubt` if it can be read in two ways.

    Read the result, once, in place of `file`: it holds what has been taken from a pipe.
    `as_records` rules out plain text, as a `field` does.
    """
    format = file.format(field)
    if file.found_format or file.stated_format == "text" or format in ("parquet", "arrow"):
        return file
    if format in ("csv", "tsv", "tabs") and (as_records or field is not None or file.stated_format):
        return file
    preview = Preview(blocks_with_steps(file))
    start = preview.first(HEAD)
    if format == "jsonl" and _starts_with_lines_of_objects(start):
        return file._replace(found_format=format, preview=preview)
    if file.format() == "text" and (stored := table_format(file, start)):
        return file._replace(found_format=stored)
    file = file._replace(preview=preview)
    try:
        refuse_wrong_file(file, start, encoding)
    except BadFileError:
        return file._replace(found_format=format)  # its reader says so, or skips it
    from toksmith._documents.recognizing import Finding, recognized

    implied = "jsonl" if as_records and format == "text" else format
    found = recognized(file, preview, "text" if field is None else field, encoding, implied)
    if implied in ("jsonl", "json") or preview.fault:
        found = found._replace(doubt=None)  # a fault matters more, and may be its cause
    if found.doubt and file.is_in_project:
        found = Finding("text")
    return file._replace(found_format=found.format, doubt=found.doubt, wrapper=found.wrapper)


def _starts_with_lines_of_objects(start: bytes) -> bool:
    """Confirm the usual JSON Lines without parsing, which a corpus of small files would feel."""
    end = start.find(b"\n")
    return start.startswith(b'{"') and start[end - 1 : end + 3] == b'}\n{"'
