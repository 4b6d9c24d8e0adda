"""The one function that turns a task into shards, on a thread or on Ray."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from toksmith._core import Tokenizer
from toksmith.corpus._build.plan import Done, Task
from toksmith.corpus._build.sink import MOST_TOKENS, Sink
from toksmith.corpus._build.skipped import listing
from toksmith.corpus._build.texts import text_blocks
from toksmith.corpus._build.validation import Validation
from toksmith.corpus._build.workers import Worker
from toksmith.corpus._layouts.writer import Block
from toksmith.corpus._storage import Folder
from toksmith.corpus._storage.manifest import SPLITS, Options


def write_shards(
    tok: Tokenizer,
    options: Options,
    folder: Folder,
    fewest_tokens: float,
    task: Task,
    worker: Worker,
) -> Done:
    validation = Validation(options.validation) if options.validation else None
    tally = Counter[str]()
    most_tokens = min(options.shard_size, MOST_TOKENS)
    with folder.staging() as staging, ExitStack() as stack:
        skipped = stack.enter_context(listing(folder, Path(staging), task))
        stems = {split: Path(staging, f"{split}-{task.number:05}") for split in SPLITS}
        sinks = [
            stack.enter_context(Sink(stem, split, options, folder, fewest_tokens, most_tokens))
            for split, stem in stems.items()
        ]
        on_bad = skipped.add if options.skip_bad else None
        for block in _block_maker(options, tally)(tok, options, task, worker, on_bad, validation):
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


def _block_maker(options: Options, tally: Counter[str]) -> Callable[..., Iterator[Block]]:
    if not options.masked:
        return text_blocks
    from toksmith.corpus._build.chats import chat_blocks

    return partial(chat_blocks, tally)
