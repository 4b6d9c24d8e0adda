"""Packing a corpus into a folder of rows, a batch of documents at a time."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Numbers
from toksmith._support import StageProgress, at_least, stage_bars, would_lose
from toksmith.corpus._pack.plan import Rule, Spans, between, checked_rule
from toksmith.corpus._pack.rows import Block, lay
from toksmith.corpus._read.corpus import Corpus
from toksmith.corpus._read.corpus import open as open_corpus
from toksmith.corpus._storage import UNFINISHED, Folder, folder_name, open_folder
from toksmith.corpus._storage.manifest import (
    SPLITS,
    Manifest,
    SplitName,
    StoredFile,
    checksum,
    to_bytes,
)
from toksmith.corpus._storage.output import PLAN, RESERVED, Output
from toksmith.corpus._storage.packed_manifest import NAME, PackedManifest, PackedShard, PackOptions
from toksmith.corpus._storage.source import find_manifest, stored_files
from toksmith.errors import ArgumentError, FileError, ToksmithError

_BATCH_TOKENS = 1 << 24
_BATCH_SPANS = 1 << 18
_FEWEST_ROWS = 16
"""A batch holds at least so many rows, since best fit can't fill its last one."""
_MARK = f"{UNFINISHED}/packing"
"""Shows that the files beside it are those of a run that was killed."""
_OWN_FILE = re.compile(
    r"(train|validation)-\d+\.(rows|mask|segments|bounds)\.npy|tokenizer\.toksmith"
)


def pack(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    length: int,
    method: str = "concatenate",
    *,
    too_long: str | None = None,
    pad_id: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> PackedManifest:
    """Pack each split of a corpus into a folder, which `open_packed` reads.

    The arguments are those of `toksmith.pack`, but `pad_id` is by default the corpus's separator.
    A folder in which something would be lost is refused, unless `force` is given.

    >>> from pathlib import Path
    >>> _ = Path("a.txt").write_text("The capital is Paris")
    >>> _ = toksmith.corpus.build("gpt2", "a.txt", "shards/")
    >>> toksmith.corpus.pack("shards/", "rows/", length=3)
    <PackedManifest: 2 rows of 3, concatenate>
    >>> toksmith.corpus.open_packed("rows/").input_ids.tolist()
    [[464, 3139, 318], [6342, 50256, 50256]]
    """
    whole = open_corpus(folder, "all")
    rule = checked_rule(length, method, too_long, whole.manifest.options.masked)
    options = _options(whole.manifest, rule, pad_id)
    target = open_folder(folder_name(output))
    sources = [whole._source.folder.where(file.name) for file in stored_files(whole.manifest)]
    rows = Output(target, (".npy",), sources, bool(force))
    try:
        if not force and target.read(PLAN) is not None:
            raise would_lose(target.name, "holds an unfinished build")
        rows.check(_abandoned(target))
        with target.locked():
            rows.make_room(_abandoned(target))
            try:
                target.write(_MARK, b"")
                with stage_bars(progress) as show:
                    return _write(target, whole, rule, options, show)
            except BaseException:
                with suppress(*target.errors()):
                    for name in sorted(filter(RESERVED.fullmatch, target.sizes())):
                        target.remove(name)
                    target.put_back()
                raise
            finally:
                target.remove(UNFINISHED)
    except ToksmithError:
        raise
    except target.errors() as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"can't write to {target.name}: {reason}. Choose another folder") from error


def _options(manifest: Manifest, rule: Rule, pad_id: int | None) -> PackOptions:
    built = manifest.options
    if pad_id is None:
        pad_id = built.separator.id if built.separator else 0
    if (pad_id := at_least(0, "pad_id", pad_id)) > np.iinfo(built.dtype).max:
        raise ArgumentError(f"pad_id {pad_id} doesn't fit the corpus's ids, of {built.dtype}.")
    return PackOptions(**vars(rule), pad_id=pad_id, dtype=built.dtype, masked=built.masked)


def _abandoned(target: Folder) -> list[str]:
    """Name the files of a run that was killed."""
    names = target.sizes()
    if NAME in names or target.read(_MARK) is None:
        return []
    return list(filter(_OWN_FILE.fullmatch, names))


def _write(
    target: Folder, whole: Corpus, rule: Rule, options: PackOptions, progress: StageProgress
) -> PackedManifest:
    source, manifest = whole._source, whole.manifest
    # Each file is checked, or the rows would give any damage a new, sound checksum.
    target.write(manifest.tokenizer.file.name, source.read(manifest.tokenizer.file))
    files = [file for shard in manifest.shards for file in shard.files]
    for number, file in enumerate(files, 1):
        source.check(file)
        progress("Verifying", number, len(files))
    shards: list[PackedShard] = []
    dropped: dict[SplitName, int] = {}
    for split in SPLITS:
        corpus, own = Corpus(source, manifest, split), list[PackedShard]()
        for bounds, first, spans in _plans(corpus, rule):
            for block in _blocks(corpus, bounds, first, spans, rule, options.pad_id):
                own.append(_store(target, split, len(own), block, rule))
            progress(f"Packing {split}", int(bounds[-1]), corpus.tokens)
        shards += own
        dropped[split] = corpus.tokens - sum(shard.tokens for shard in own)
    packed = PackedManifest(
        tokenizer=manifest.tokenizer,
        options=options,
        corpus=checksum(find_manifest(source)[1]),
        dropped_tokens=dropped,
        shards=tuple(shards),
    )
    target.write(NAME, to_bytes(packed))
    return packed


def _batch_tokens(length: int) -> int:
    return min(length * _BATCH_SPANS, max(_BATCH_TOKENS, length * _FEWEST_ROWS))


def _plans(corpus: Corpus, rule: Rule) -> Iterator[tuple[Numbers, int, Spans]]:
    """Plan a batch at a time, and yield its bounds, its first document's number, and its spans.

    Where any document may be cut, a row that isn't full is left to the next batch.
    """
    bounds, first, written = np.zeros(1, np.int64), 0, 0
    for batch in corpus._batches(_batch_tokens(rule.length), _BATCH_SPANS):
        bounds = np.append(bounds, batch[1:])
        lengths = np.diff(bounds)
        lengths[0] -= written
        spans = rule.plan(lengths, first)
        spans["offset"][spans["document"] == first] += written
        rest = spans[:0]
        if rule.cuts_anywhere and first + len(lengths) < len(corpus):
            full = lengths.sum() // rule.length * rule.length
            spans, rest = np.split(spans, [(spans["place"] < full).sum()])
        yield bounds, first, spans
        done = int(rest["document"][0]) - first if len(rest) else len(lengths)
        bounds, first, written = bounds[done:], first + done, int(rest["offset"][:1].sum())


def _blocks(
    corpus: Corpus, bounds: Numbers, first: int, spans: Spans, rule: Rule, pad_id: int
) -> Iterator[Block]:
    """Lay out a plan's rows. It takes several blocks only if a document is longer than a batch."""
    end = rule.totals(spans, 0).rows * rule.length
    step = 2 * _batch_tokens(rule.length) // rule.length * rule.length
    for place in range(0, end, step):
        part, size = between(spans, place, place + step), min(step, end - place)
        starts = bounds[part["document"] - first]
        low = int((starts + part["offset"]).min())
        high = int((starts + part["offset"] + part["size"]).max())
        ids = np.full(size, pad_id, corpus._dtype)
        lay(corpus._ids(low, high), starts - low, part, ids)
        mask = None
        if corpus.manifest.options.masked:
            mask = lay(corpus._mask(low, high), starts - low, part, np.zeros(size, np.uint8))
        yield Block(ids, mask, part)


def _store(target: Folder, split: SplitName, number: int, block: Block, rule: Rule) -> PackedShard:
    name, (ids, mask, spans) = f"{split}-{number:05}", block
    totals = rule.totals(spans, 0)
    bounds = np.searchsorted(spans["place"], np.arange(totals.rows + 1) * rule.length)

    def saved(kind: str, array: NDArray[Any]) -> StoredFile:
        with target.staging() as staging:
            path = Path(staging, f"{name}.{kind}.npy")
            np.save(path, array)
            return target.publish(path)

    return PackedShard(
        name=name,
        split=split,
        rows=totals.rows,
        tokens=totals.tokens,
        split_documents=totals.split_documents,
        segments=len(spans),
        ids=saved("rows", ids.reshape(-1, rule.length)),
        mask=None if mask is None else saved("mask", mask.reshape(-1, rule.length)),
        table=saved("segments", spans),
        bounds=saved("bounds", bounds.astype("<i8")),
    )
