"""Tell a file of chats from one of texts, and read its chats."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from toksmith._documents import File, Progress, Record, Split, read_records
from toksmith.errors import ArgumentError, ArgumentTypeError, DocumentError, TemplateError

if TYPE_CHECKING:
    from toksmith.cost import StoredRequest

_Result = TypeVar("_Result")

_PREVIEWS = (1 << 16, 32 << 20)
"""How many bytes are searched for the first record: at first, and then if it is longer."""
_LISTS = ("messages", "conversations")
"""Fields of messages. A table may hold one as a list for each key, which looks like one message."""
_SURE_FIELDS = {*_LISTS, "instruction", "instructions", "completion", "model", "custom_id"}


def holds_chats(file: File, field: str | None, encoding: str, *, text_first: bool) -> bool:
    """Whether an identified file's first record is a chat, or has one in `field`.

    With `text_first`, a record that also has a "text" is no chat, nor is a file of a source tree.
    """
    is_source = file.is_in_project and file.format(field) == "text"
    if file.stated_format == "text" or (text_first and is_source):
        return False
    first = _first_record(file, field, encoding)
    if field is not None:
        return _is_messages(_in_field(first, field))
    if _is_messages(first) or _is_messages([first]):
        return not (text_first and isinstance(_in_field(first, "text"), str))
    if not isinstance(first, dict):
        return False
    if isinstance(_in_field(first, "text"), str):
        return not text_first and _is_messages(first.get("messages"))
    is_sure = first.keys() & _SURE_FIELDS or any(map(_is_messages, first.values()))
    if file.format() == "text" and not is_sure:
        return False  # such as a program's settings, with an "input" and an "output"
    from toksmith.chat import is_chat

    if _is_messages(first.get("chosen")) and not is_chat(first):
        raise DocumentError(
            f"{file.name}: holds preference pairs; name a side with --field chosen or rejected"
        )
    return is_chat(first) or any(_is_messages([value]) for value in map(first.get, _LISTS))


def each_chat(
    use: Callable[[StoredRequest], _Result],
    file: File,
    field: str | None,
    encoding: str,
    progress: Progress | None = None,
) -> Iterator[_Result]:
    """Call `use` with each chat, and say where the one is that can't be read or used."""
    from toksmith.chat import dialogue_in
    from toksmith.cost import StoredRequest

    is_row = file.format() in ("parquet", "arrow")
    for record, place in _chats(file, field, encoding, progress):
        try:
            yield use(StoredRequest(dialogue_in(record, field, is_row), record))
        except (ArgumentError, ArgumentTypeError, DocumentError, TemplateError) as error:
            raise DocumentError(str(place(str(error)))) from None


def _chats(
    file: File, field: str | None, encoding: str, progress: Progress | None
) -> Iterator[Record]:
    """Yield a record for each chat. Messages that are records of their own make one chat."""
    format = "json" if file.format(field) == "text" else file.format(field)
    split = Split.whole(file._replace(found_format=format, doubt=None))
    loose: list[Record] = []
    for record in read_records(split, field=field, encoding=encoding, progress=progress):
        value = record.value
        # A later message may have no content, and an item of the Responses API no role.
        is_item = loose and isinstance(value, dict) and value.keys() & {"role", "type"}
        if field is None and (is_item or _is_messages([value])):
            loose.append(record)
        else:
            yield record
    if loose:
        yield loose[0]._replace(value=[record.value for record in loose])


def _first_record(file: File, field: str | None, encoding: str) -> object:
    """Peek at a file's first record, taking nothing from a pipe that its preview doesn't keep."""
    if file.format(field) not in ("text", "json", "jsonl") or file.wrapper:
        if file.size is None:
            return None
        with suppress(DocumentError):  # which the reader of texts will meet too
            for record in _chats(file._replace(preview=None), None, encoding, None):
                return record.value
        return None
    if file.preview is None:
        return None
    # Chats under a code fence or a comment are for their reader to refuse, and are no text.
    junk = r"(?:(?:```|//).*\n\s*)*" if file.is_named(".json") else ""
    for size in _PREVIEWS:
        text = file.preview.first(size).decode(encoding, "replace")
        if not (start := re.match(rf'\ufeff?{junk}[\s\[]*(?=\{{\s*")', text)):
            return None
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(text, start.end())[0]
        if size == _PREVIEWS[-1] and re.search(r'"role"\s*:\s*"(system|developer|user)"', text):
            return {"role": "user", "content": ""}  # damaged or very long, but a chat
    return None


def _in_field(record: object, field: str) -> object:
    fields = record.items() if isinstance(record, dict) else []
    return next((value for key, value in fields if str(key).lower() == field.lower()), None)


def _is_messages(value: object) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    keys = {str(key).lower() for key in value[0]}
    return keys >= {"from", "value"} or keys >= {"role", "content"}
