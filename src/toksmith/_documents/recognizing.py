"""Recognizes JSON records and tables by how a text starts."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from toksmith._documents.blocks import HEAD
from toksmith._documents.delimited import csv, header_of
from toksmith._documents.fields import listed, matching
from toksmith._documents.files import BadFileError, File, Format, Preview
from toksmith._documents.json_stream import Cursor, is_message
from toksmith._documents.text import decoder_for

_MOST_PREVIEWED = 32 << 20
"""How many bytes are read to find the end of a first JSON value that is longer than `HEAD`."""

_OBJECT_LINE = re.compile(r"""^\ufeff?\{ ?["'].*\},?[ \t]*$""", re.MULTILINE)
_PREAMBLE = re.compile(r"(?:\s*(?:```|#|//).*\n){1,9}|.{1,80}\n")
"""A code fence, comments or a title."""
_MEND = "the other lines must be mended or deleted before the records can be read"
_PROSE = re.compile(r"\w\S{0,40}(?: \S{1,40}){4}|[\u0e00-\u0eff\u3040-\u9fff]{12}")
_CHATS = ("messages", "conversations", "conversation")
_PROMPTS = ("prompt", "input", "instruction")
_LISTS_OF_RECORDS = (
    *("data", "rows", "records", "examples", "instances", "documents", "train"),
    *("texts", "sentences"),
)
_COLUMN_NAME = re.compile(r"[^\W\d][\w.:-]{0,40}(?: \w{1,20}){0,2}")
_MOST_TITLES = 5
_USUAL_COLUMNS = {"id", "label", "title", "content", "body", "sentence", "prompt", "question"}


class Finding(NamedTuple):
    format: Format
    doubt: str | None = None
    wrapper: str | None = None


def recognized(file: File, preview: Preview, wanted: str, encoding: str, format: Format) -> Finding:
    """Say what a file holds. `format` is what its name and the options imply."""
    blocks = _decoded(preview, encoding)
    head = ""
    while len(head) < HEAD and (block := next(blocks, "")):
        head += block
    head = head.removeprefix("\ufeff")
    if format in ("csv", "tsv", "tabs"):
        return _named_table(format, head)
    if found := _json(file, head, blocks, wanted):
        return found
    if format == "text":
        return _table(head, wanted) or Finding("text")
    return _records(file, head, wanted)


def _decoded(preview: Preview, encoding: str) -> Iterator[str]:
    """Yield the text in small blocks. What can't be decoded is for the reader to report."""
    decoder = decoder_for(encoding, "replace")
    with suppress(UnicodeError):
        for data in preview.blocks(_MOST_PREVIEWED):
            for at in range(0, len(data), HEAD):
                yield from filter(None, [decoder.decode(data[at : at + HEAD])])


def _records(file: File, head: str, wanted: str) -> Finding:
    """Choose a reader for what must be records, though its start shows none in JSON."""
    if file.format() == "text" and (table := _table(head, wanted)):
        return table
    is_spread = re.match(r"\s*(\[\s*\]\s*\Z|[\[{]\s*[\r\n])", head)
    return Finding("json" if is_spread or file.stated_format == "json" else "jsonl")


# JSON


def _json(file: File, head: str, rest: Iterator[str], wanted: str) -> Finding | None:
    if file.is_named(".ipynb") and file.format() == "text":
        return None
    if file.is_named(".json") and head.strip() in ("", "[]"):  # as Spark writes an empty part
        return Finding("json" if head.strip() else "jsonl")
    if found := _first_value(head, rest, wanted):
        return found
    if file.is_named(".jl", ".json") and re.match(r'(".*"\r?\n)+".', head):
        return Finding("json", "it has a JSON string on each line")
    lines = list(filter(str.strip, re.split("[\r\n]", head))) if "{" in head else []
    if sum(map(bool, map(_OBJECT_LINE.match, lines))) > max(len(lines) / 2, 1):
        return Finding("jsonl", f"most of its lines are JSON records; {_MEND}")
    if preamble := _PREAMBLE.match(head):
        below = head[preamble.end() :].rstrip().removesuffix("```").rstrip()
        is_all_json = len(head) >= HEAD or below.endswith(("]", "}"))
        if is_all_json and _first_value(below, iter([]), wanted):
            return Finding("jsonl", f"JSON records follow its first lines; {_MEND}")
    return None


def _first_value(head: str, rest: Iterator[str], wanted: str) -> Finding | None:
    if not re.match(r'[\s\[]*\{\s*"|\s*\[[\s\[]*(-?[\d.]+\s*,\s*)*"', head):
        return None
    cursor = Cursor("", chain([head], rest))
    return (_array if cursor.peek() == "[" else _object)(cursor, head, wanted)


def _array(cursor: Cursor, head: str, wanted: str) -> Finding | None:
    items: list[Any] = []
    is_closed = False
    with suppress(BadFileError):  # the reader reports it, if records come before it
        for item in cursor.items():
            items.append(item)
            if cursor.offset > HEAD and not is_message(items[0]):
                break
        else:
            is_closed = True
    end = cursor.offset
    if not items:
        return _unfinished(head, wanted)
    if is_closed and cursor.peek() not in ("", "[", "{"):
        return None
    if not re.match(r"[\s\[]*\{", head):
        return Finding("json", "it is a JSON array of texts") if _has_prose(items) else None
    is_line = is_closed and is_message(items[0]) and _is_a_line(head, end)
    return Finding("jsonl" if is_line else "json", _lack_of_text(items[0], wanted))


def _object(cursor: Cursor, head: str, wanted: str) -> Finding | None:
    """Look into the object that starts a file. Of each array in it, only the start is kept."""
    members: dict[str, Any] = {}
    try:
        for key in cursor.keys():  # noqa: SIM118 - it is no dict
            if cursor.peek() == "[":
                members[key] = []
                for item in cursor.items():
                    members[key] += [item] if len(members[key]) < 2 else []
            else:
                members[key] = cursor.value()
    except BadFileError:
        return _wrapper(members, wanted) or _unfinished(head, wanted)
    is_line = _is_a_line(head, cursor.offset)
    format: Format = "jsonl" if is_line else "json"
    doubt = _lack_of_text(members, wanted)
    if cursor.peek() == "{":
        with suppress(BadFileError):
            start = cursor.offset
            cursor.value()
            format = format if _is_a_line(head[start:], cursor.offset - start) else "json"
        return Finding(format, doubt)
    if cursor.peek():
        return None
    if not doubt:
        return Finding(format, None if is_line else f"it is one JSON object, with a {wanted!r}")
    if wrapper := _wrapper(members, wanted):
        return wrapper
    if _is_keyed_records(list(members.values())):
        return Finding(format, "it is a JSON object with a record under each key")
    is_chat = any(isinstance(members.get(key), list) for key in _CHATS)
    return Finding(format, doubt) if is_chat or _names(head, wanted) else None


def _wrapper(members: dict[str, Any], wanted: str) -> Finding | None:
    """Find the records in an object such as {"data": [...]}, which is no record itself."""
    if any(matching(name, members) for name in (wanted, *_CHATS, *_PROMPTS)):
        return None
    for key, items in members.items():
        if not (isinstance(items, list) and items):
            continue
        if not isinstance(first := items[0], dict):
            if key in _LISTS_OF_RECORDS and _has_prose(items):
                return Finding("json", f"it has a JSON array of texts under {key!r}", key)
            continue
        has_prose = len(items) > 1 and any(_PROSE.search(str(value)) for value in first.values())
        has_texts = any(matching(name, first) for name in (wanted, *_CHATS))
        if (has_texts or has_prose or key in _LISTS_OF_RECORDS) and not is_message(first):
            return Finding("json", f"it has JSON records under {key!r}: {_fields(first)}", key)
    return None


def _is_keyed_records(values: list[Any]) -> bool:
    is_alike = (isinstance(value, dict) and value.keys() == values[0].keys() for value in values)
    return all(is_alike) and _has_prose(values)


def _has_prose(items: list[Any]) -> bool:
    return len(items) > 1 and any(_PROSE.search(str(item)) for item in items)


def _unfinished(head: str, wanted: str) -> Finding | None:
    """Judge JSON whose first value is damaged, or is too long to look through."""
    if not _names(head, wanted):
        return None
    is_spread = re.match(r"\s*(\[|\{\s*[\r\n])", head)
    return Finding("json" if is_spread else "jsonl", f"it starts as JSON with a field {wanted!r}")


def _names(head: str, wanted: str) -> bool:
    return re.search(rf'(?i)"{re.escape(wanted)}"\s*:\s*["\[{{]', head) is not None


def _is_a_line(head: str, end: int) -> bool:
    """Tell whether the value that starts the text, and stops at `end`, has one line to itself."""
    is_whole = not re.search("[\r\n]", head[:end].strip())
    return is_whole and re.match(r"[ \t]*([\r\n]|\Z)", head[end:]) is not None


def _lack_of_text(record: Any, wanted: str) -> str | None:
    names = matching(wanted, record) if isinstance(record, dict) else []
    if any(isinstance(record[name], str | None) for name in names):
        return None
    return f"it is JSON whose first record has no string {wanted!r}: {_fields(record)}"


def _fields(record: Any) -> str:
    if not isinstance(record, dict):
        return "it is a list"
    is_chat = is_message(record) or not record.keys().isdisjoint(_CHATS)
    hint = " (a chat, which `toksmith chat` and `corpus build --chat` read)" if is_chat else ""
    return f"the fields are {listed(record)}{hint}"


# Tables


def _named_table(format: Format, head: str) -> Finding:
    names = header_of(head, format, "text").names
    if matching("text", names) or not head.strip():
        return Finding(format)
    return Finding(format, f"it is a table with no column 'text': the columns are {listed(names)}")


def _table(head: str, wanted: str) -> Finding | None:
    """Recognize a table by a header of plain names, above rows with as many cells."""
    opening = head[:2000].lstrip().splitlines()[: _MOST_TITLES + 1]
    if any(re.fullmatch(r"[ :|-]*(-[ :]*\||\|[ :]*-)[ :|-]*", line[:200]) for line in opening):
        return None  # Markdown's rule below a header
    if len(opening) > 2 and opening[0].strip('"') == wanted:
        return Finding("csv", f"it starts as a table with the one column {wanted!r}")
    for separator in ",\t;|":
        if not any(separator in line for line in opening):
            continue
        rows: list[list[str]] = []
        with suppress(csv.Error):
            lines = io.StringIO(head, newline="")
            cells = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows += islice(filter(any, cells), 20)
        rows = rows[:-1] if len(head) >= HEAD and len(rows) > 2 else rows  # it may be cut off
        is_padded = f"{separator} " in "".join(opening[:1])
        for titles in range(min(len(rows) - 1, _MOST_TITLES + 1)):
            names = [name.strip() for name in rows[titles]]
            if _is_table(names, rows[titles + 1 :], wanted, is_padded or titles > 0):
                doubt = f"it starts as a table: the columns are {listed(names)}"
                return Finding("tsv" if separator == "\t" else "csv", doubt)
    return None


def _is_table(names: list[str], rows: list[list[str]], wanted: str, may_be_prose: bool) -> bool:
    """Tell whether `names` is the header of `rows`.

    More is asked of a header that `may_be_prose`: one with spaces, or below other lines.
    """
    filled = list(filter(None, names))
    if len(names) < 2 or not filled or not all(map(_COLUMN_NAME.fullmatch, filled)):
        return False
    fitting = [len(row) == len(names) for row in rows]
    if may_be_prose:
        return bool(matching(wanted, names)) and len(rows) > 1 and all(fitting)
    if matching(wanted, names):
        return any(fitting)
    is_usual = len(filled) > 1 and not _USUAL_COLUMNS.isdisjoint(map(str.lower, names))
    has_prose = all(names) and len(rows) > 1 and any(map(_PROSE.search, chain(*rows)))
    return (is_usual or has_prose) and all(fitting)
