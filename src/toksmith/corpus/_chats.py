"""A task's conversations, as blocks of ids with their assistant masks."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from toksmith._documents import OnBad, Record, read_records
from toksmith._documents.fields import find_field, matching
from toksmith._documents.splits import Options as Reading
from toksmith._tokenizer import Tokenizer
from toksmith.chat import Chat, encode_dialogue, read_chat
from toksmith.chat._stored import request_in
from toksmith.chat._template import find_source, prepare
from toksmith.corpus._checksum import checksum
from toksmith.corpus._layouts.writer import Block
from toksmith.corpus._manifest import Options
from toksmith.corpus._plan import Task
from toksmith.corpus._separator import around
from toksmith.corpus._validation import Validation
from toksmith.corpus._workers import Worker
from toksmith.errors import ArgumentError, ArgumentTypeError, DocumentError, TemplateError

_BLOCK_TOKENS = 1 << 16


def with_template(tok: Tokenizer, template: str | os.PathLike[str] | None) -> tuple[Tokenizer, str]:
    """The tokenizer with the template as its own, and a checksum of all that rendering reads.

    Workers and the folder's copy then have the template. A broken one fails here, once.
    """
    source = find_source(tok, template, has_tools=False)
    if template is not None:
        config = replace(tok.spec.config, chat_templates=(("default", source),))
        tok = Tokenizer(replace(tok.spec, config=config), name=tok.name)
    config = tok.spec.config
    prepare(tok, config, source, None)
    tokens = {role: id for role, id in msgspec.to_builtins(config.roles).items() if id is not None}
    read = msgspec.json.encode([config.chat_templates, config.named_tokens, tokens])
    return tok, checksum(read)


def reads_the_date(tok: Tokenizer) -> bool:
    return any("strftime_now" in source for _, source in tok.spec.config.chat_templates)


def chat_blocks(
    tok: Tokenizer,
    options: Options,
    task: Task,
    worker: Worker,
    on_bad: OnBad | None,
    validation: Validation | None,
) -> Iterator[Block]:
    """Each document is `chat.encode(tok, messages).ids`, with any separator outside the mask."""
    reading = Reading(options.field, options.encoding, worker.progress, on_bad)
    now = datetime.fromisoformat(options.date) if options.date else None
    before, after = around(tok, options)
    ids, mask, ends = list[int](), list[int](), list[int]()

    def block() -> Block:
        return Block(np.array(ids, options.dtype), np.array(ends, np.int64), np.array(mask, "u1"))

    for chat in _chats(tok, task, reading, now):
        if validation:
            validation.note(chat.text)
        ids += before + chat.ids + after
        mask += [0] * len(before) + chat.assistant_mask + [0] * len(after)
        ends.append(len(ids))
        if len(ids) + len(ends) >= _BLOCK_TOKENS:
            yield block()
            ids, mask, ends = [], [], []
    yield block()


def _chats(tok: Tokenizer, task: Task, reading: Reading, now: datetime | None) -> Iterator[Chat]:
    for split in task.splits:
        for record in read_records(split, **reading._asdict()):
            if reading.progress:
                reading.progress(0)  # lets a stopped run end: a block of chats takes seconds
            try:
                yield _encoded(tok, record, reading.field, now)
            except (ArgumentError, ArgumentTypeError, DocumentError, TemplateError) as error:
                reading.refuse(record.bad(str(error)))


def _encoded(tok: Tokenizer, record: Record, field: str | None, now: datetime | None) -> Chat:
    return encode_dialogue(tok, read_chat(_request(record.value, field)), now=now)


def _request(value: Any, field: str | None) -> Any:
    """A record, with its conversation as "messages"."""
    if isinstance(value, list):
        return {"messages": value}
    if not isinstance(value, dict):
        return value
    if field is None and not matching("messages", value) and request_in(value):
        return value
    lists = {"messages": find_field(field or "messages", value)}
    lists |= {name: name for name in ("tools", "documents") if name in value}
    return value | {name: _parsed(value[key]) for name, key in lists.items()}


def _parsed(value: Any) -> Any:
    """A table keeps what has no fixed shape as a string of JSON."""
    try:
        return msgspec.json.decode(value) if isinstance(value, str) and value else value
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return value
