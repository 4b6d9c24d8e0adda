"""Turning one task into shards, on a thread or on Ray."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from toksmith import _kernel
from toksmith._core import Batch, Tokenizer, in_batches
from toksmith._documents import Batchable, ReadingOptions, read_split
from toksmith.corpus._build.options import around
from toksmith.corpus._build.plan import Done, Task, Worker
from toksmith.corpus._build.sink import MOST_TOKENS, Sink
from toksmith.corpus._build.skipped import listing
from toksmith.corpus._build.validation import Validation
from toksmith.corpus._layouts.base import Block
from toksmith.corpus._storage import Folder
from toksmith.corpus._storage.manifest import SPLITS, Options


def write_shards(
    tok: Tokenizer, options: Options, folder: Folder, fewest: float, task: Task, worker: Worker
) -> Done:
    """Encode a task's documents into shards. One with under `fewest` tokens is left as a part."""
    validation = Validation(options.validation) if options.validation else None
    tally = Counter[str]()
    most = min(options.shard_size, MOST_TOKENS)
    with folder.staging() as staging, listing(folder, task) as skipped, ExitStack() as stack:
        reading = skipped.reading(options, worker)
        if options.masked:  # so that a build of texts doesn't load Jinja
            from toksmith.corpus._build.chats import chat_blocks

            blocks = chat_blocks(tok, options, task, reading, validation, tally)
        else:
            blocks = _text_blocks(tok, options, read_task(task, reading), worker, validation)
        stems = {split: Path(staging, f"{split}-{task.number:05}") for split in SPLITS}
        sinks = [
            stack.enter_context(Sink(stem, split, options, folder, fewest, most))
            for split, stem in stems.items()
        ]
        for block in blocks:
            parts = validation.divide(block) if validation else [block]
            for sink, part in zip(sinks, parts, strict=False):
                sink.write(part)
    shards = tuple(shard for sink in sinks for shard in sink.shards)
    return Done(
        task=task.number,
        shards=shards,
        other_files=tuple(skipped.files),
        skipped=skipped.count,
        rewritten=tally["rewritten"],
    )


def _text_blocks(
    tok: Tokenizer,
    options: Options,
    documents: Iterator[Batchable],
    worker: Worker,
    validation: Validation | None,
) -> Iterator[Block]:
    """Encode a task's texts as `tok.encode` does, each with the separator."""
    before, after = around(tok, options)
    inside = False
    for texts, ends in in_batches(tok, validation.watch(documents) if validation else documents):
        batch = tok.encode_batch(texts, worker.threads(), add_special=False)
        is_last = np.array(ends, bool)
        is_first = np.append(not inside, is_last[:-1])
        yield _wrapped(batch, options.dtype, before, is_first, after, is_last)
        inside = not is_last[-1]


def read_task(task: Task, reading: ReadingOptions) -> Iterator[Batchable]:
    for split in task.splits:
        yield from read_split(split, **reading._asdict())


def _wrapped(
    batch: Batch,
    dtype: str,
    before: Sequence[int],
    is_first: NDArray[np.bool_],
    after: Sequence[int],
    is_last: NDArray[np.bool_],
) -> Block:
    """Put `before` ahead of each document's first part, and `after` behind its last."""
    starts, stops = batch.bounds[:-1], batch.bounds[1:]
    added = np.array([*before, *after], np.uint32)
    # A row for each part, and a column for each id that it may get.
    is_before = np.arange(len(added)) < len(before)
    wanted = np.where(is_before, is_first[:, None], is_last[:, None])
    places = np.where(is_before, starts[:, None], stops[:, None])
    insert = _kernel.inserted_16 if dtype == "uint16" else _kernel.inserted_32
    ids = insert(batch.ids, places[wanted], np.broadcast_to(added, wanted.shape)[wanted])
    ends = stops + np.cumsum(len(before) * is_first + len(after) * is_last)
    return Block(np.frombuffer(ids, dtype), ends[is_last])
