"""A task's texts, as blocks of ids."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from toksmith import _kernel
from toksmith._core import in_batches
from toksmith._core import Batch
from toksmith._core import Tokenizer
from toksmith._documents import Batchable, OnBad, read_split
from toksmith.corpus._build.plan import Task
from toksmith.corpus._build.separator import around
from toksmith.corpus._build.validation import Validation
from toksmith.corpus._build.workers import Worker
from toksmith.corpus._layouts.writer import Block
from toksmith.corpus._storage.manifest import Options


def text_blocks(
    tok: Tokenizer,
    options: Options,
    task: Task,
    worker: Worker,
    on_bad: OnBad | None,
    validation: Validation | None,
) -> Iterator[Block]:
    """Each document is `tok.encode(text)`, with the separator."""
    before, after = around(tok, options)
    documents = read_task(task, options.field, options.encoding, worker, on_bad)
    inside = False
    for texts, ends in in_batches(tok, validation.watch(documents) if validation else documents):
        batch = tok.encode_batch(texts, worker.threads(), add_special=False)
        is_last = np.array(ends, bool)
        is_first = np.append(not inside, is_last[:-1])
        yield _wrapped(batch, options.dtype, before, is_first, after, is_last)
        inside = not is_last[-1]


def read_task(
    task: Task, field: str | None, encoding: str, worker: Worker, on_bad: OnBad | None
) -> Iterator[Batchable]:
    for split in task.splits:
        yield from read_split(
            split, field=field, encoding=encoding, progress=worker.progress, on_bad=on_bad
        )


def _wrapped(
    batch: Batch,
    dtype: str,
    before: Sequence[int],
    is_first: NDArray[np.bool_],
    after: Sequence[int],
    is_last: NDArray[np.bool_],
) -> Block:
    """The parts' ids, with `before` ahead of each document's first and `after` behind its last."""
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
