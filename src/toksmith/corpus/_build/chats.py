"""A task's conversations, as blocks of ids with their assistant masks."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime

import msgspec
import numpy as np
from msgspec.structs import replace

from toksmith._core import Tokenizer
from toksmith._documents import ReadingOptions, read_records
from toksmith.chat import Chat, Dialogue, dialogue_in, encode_dialogue, find_source, foreign_markers
from toksmith.corpus._build.options import around
from toksmith.corpus._build.plan import Task
from toksmith.corpus._build.validation import Validation
from toksmith.corpus._layouts.base import Block
from toksmith.corpus._storage.manifest import Options, checksum
from toksmith.errors import ArgumentError, ArgumentTypeError, DocumentError, TemplateError

_FROM_A_RECORD = ("messages", "tools", "documents", "add_generation_prompt")
_BLOCK_TOKENS = 1 << 16


def with_template(
    tok: Tokenizer, template: str | os.PathLike[str] | None, lossy: bool
) -> tuple[Tokenizer, str]:
    """Make the template the tokenizer's own, and give a checksum of all that rendering reads.

    Workers and the folder's copy then have the template. A broken one fails here, once.
    """
    source = find_source(tok, template, has_tools=False)
    if template is not None:
        config = replace(tok.spec.config, chat_templates=(("default", source),))
        tok = Tokenizer(replace(tok.spec, config=config), name=tok.name)
    config = tok.spec.config
    if (foreign := foreign_markers(tok, source)) and not lossy:
        raise TemplateError(
            f"the template marks turns with {', '.join(foreign[:4])}, which this vocabulary has no "
            "tokens for, so they would be learned as plain text. Use the model's own template, add "
            "them with `toksmith extend --special`, or build as it is with --lossy (lossy=True)."
        )
    tokens = {role: id for role, id in msgspec.to_builtins(config.roles).items() if id is not None}
    read = msgspec.json.encode([config.chat_templates, config.named_tokens, tokens])
    return tok, checksum(read)


def as_stored(variables: Mapping[str, object] | None) -> str | None:
    """Check the template's variables, and write them as the manifest keeps them."""
    if not isinstance(variables, Mapping | None):
        raise ArgumentTypeError(f"variables must be a dict, not {type(variables).__name__}.")
    for name in _FROM_A_RECORD:
        if name in (variables or ()):
            raise ArgumentError(f"{name!r} is no variable that a build can set. Take it out.")
    try:
        return json.dumps(dict(sorted(variables.items()))) if variables else None
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"variables must hold only what JSON can: {error}.") from None


def reads_the_date(tok: Tokenizer) -> bool:
    return any("strftime_now" in source for _, source in tok.spec.config.chat_templates)


def chat_blocks(
    tok: Tokenizer,
    options: Options,
    task: Task,
    reading: ReadingOptions,
    validation: Validation | None,
    tally: Counter[str],
) -> Iterator[Block]:
    """Encode a task's conversations as `chat.encode` does, with any separator outside the mask.

    `tally["rewritten"]` counts the chats of which the template leaves out a reply's reasoning.
    """
    before, after = around(tok, options)
    ids, mask, ends = list[int](), list[int](), list[int]()

    def block() -> Block:
        return Block(np.array(ids, options.dtype), np.array(ends, np.int64), np.array(mask, "u1"))

    for whole, documents in _Encoder(tok, options).chats(task, reading):
        tally["rewritten"] += bool(whole.rewritten)
        for chat in documents:
            if validation:
                validation.note(whole.text)  # so that all of a chat is on one side
            ids += before + chat.ids + after
            mask += [0] * len(before) + chat.assistant_mask + [0] * len(after)
            ends.append(len(ids))
        if len(ids) + len(ends) >= _BLOCK_TOKENS:
            yield block()
            ids, mask, ends = [], [], []
    yield block()


class _Encoder:
    """Encodes conversations with a build's options."""

    def __init__(self, tok: Tokenizer, options: Options) -> None:
        self._tok, self._options = tok, options
        self._variables = json.loads(options.variables or "{}")
        self._now = datetime.fromisoformat(options.date) if options.date else None

    def chats(self, task: Task, reading: ReadingOptions) -> Iterator[tuple[Chat, list[Chat]]]:
        """Yield each of a task's conversations, with its documents. Any other record is bad."""
        for split in task.splits:
            is_row = split.file.format() in ("parquet", "arrow")
            for record in read_records(split, **reading._asdict()):
                if reading.progress:
                    reading.progress(0)  # lets a stopped run end: a block of chats takes seconds
                try:
                    yield self._documents(dialogue_in(record.value, reading.field, is_row))
                except (ArgumentError, ArgumentTypeError, DocumentError, TemplateError) as error:
                    reading.refuse(record.bad(str(error)))

    def _documents(self, dialogue: Dialogue) -> tuple[Chat, list[Chat]]:
        """Give a conversation as the template writes it, and the documents to store for it.

        Many templates leave out earlier replies' reasoning. To learn what is left of such a reply
        would teach a model to answer without reasoning, so it is context, or gets its own document.
        """
        whole = self._encode(dialogue)
        if whole.rewritten and self._options.split_replies:
            chats = list(map(self._encode, dialogue.by_reply()))
        elif whole.rewritten and not self._options.lossy:
            bare = set(whole.rewritten)
            messages = [replace(m, weight=0) if m.index in bare else m for m in dialogue.messages]
            chats = [self._encode(replace(dialogue, messages=messages))]
        else:
            chats = [whole]
        if not all(1 in chat.assistant_mask for chat in chats):
            raise DocumentError(_nothing_to_learn(dialogue, whole))
        return whole, chats

    def _encode(self, dialogue: Dialogue) -> Chat:
        return encode_dialogue(self._tok, dialogue, self._variables, self._now, self._options.lossy)


def _nothing_to_learn(dialogue: Dialogue, whole: Chat) -> str:
    if whole.rewritten:
        why = "the template leaves out every reply's reasoning. Add --split-replies"
    elif any(message.is_learned for message in dialogue.messages):
        why = "the template writes nothing of the replies. Use another"
    elif any(message.role == "assistant" for message in dialogue.messages):
        why = 'every reply has "weight": 0. Mend the record'
    else:
        why = "no message has the role 'assistant'. Mend the record"
    return f"there is nothing to learn, since {why}, or leave it out with --skip-bad"
