"""Looking at a folder: a summary of it, and any one document as text."""

import os
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from toksmith.corpus._read.corpus import Corpus, PackedCorpus
from toksmith.corpus._storage.manifest import SPLITS, Manifest
from toksmith.corpus._storage.packed_manifest import PackedManifest
from toksmith.corpus._storage.source import Source, read_manifest, shards_of, stored_files


def info(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Summarize a corpus or packed rows as plain data. It reads only the manifest."""
    source = Source(folder)
    manifest = read_manifest(source)
    record = manifest.tokenizer
    summary = {
        "tokenizer": {key: getattr(record, key) for key in ("name", "fingerprint", "vocab_size")},
        "options": msgspec.to_builtins(manifest.options),
        "size": sum(file.size for file in stored_files(manifest)),
        **_counts(source, manifest, "all"),
        "splits": {split: _counts(source, manifest, split) for split in SPLITS},
    }
    if isinstance(manifest, PackedManifest):
        return summary
    lengths = manifest.lengths
    return summary | {
        "inputs": len(manifest.inputs),
        "input_size": sum(file.size for file in manifest.inputs),
        "skipped": manifest.skipped.count,
        "rewritten": manifest.rewritten,
        "lengths": {
            "shortest": lengths.shortest,
            "mean": manifest.tokens / max(manifest.documents, 1),
            "longest": lengths.longest,
            "histogram": [
                {"from": 2**bits // 2, "to": 2**bits - 1, "documents": count}
                for bits, count in enumerate(lengths.histogram)
                if count
            ],
        },
    }


def _counts(source: Source, manifest: Manifest | PackedManifest, split: str) -> dict[str, Any]:
    if isinstance(manifest, Manifest):
        shards = shards_of(manifest.shards, split)
        return {
            "shards": len(shards),
            "documents": sum(shard.documents for shard in shards),
            "tokens": sum(shard.tokens for shard in shards),
        }
    rows = PackedCorpus(source, manifest, split)
    counts = {"shards": len(rows._shards), **manifest.totals(split)._asdict()}
    return counts | {"padding": rows.padding, "waste": rows.waste}


@dataclass(frozen=True)
class Shown:
    """A document or a packed row, as ids and as text."""

    ids: list[int]
    text: str
    """With the special tokens spelled out."""
    mask: list[int] | None
    """A chat's assistant mask, or a packed row's loss mask."""
    learned: list[str] | None
    """The text of each stretch that the mask covers."""


def show(folder: str | os.PathLike[str], index: int = 0, split: str = "train") -> Shown:
    """Decode a document or a packed row with the tokenizer that built it."""
    source = Source(folder)
    manifest = read_manifest(source)
    if isinstance(manifest, Manifest):
        corpus = Corpus(source, manifest, split)
        ids, mask = corpus[index], corpus.mask(index) if manifest.options.masked else None
    else:
        row = PackedCorpus(source, manifest, split)[index]
        ids, mask = row["input_ids"], row["loss_mask"]
    tok = source.tokenizer(manifest.tokenizer)
    if mask is None:
        return Shown(ids.tolist(), tok.decode(ids), None, None)
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    learned = [tok.decode(ids[start:stop]) for start, stop in edges]
    return Shown(ids.tolist(), tok.decode(ids), mask.astype(int).tolist(), learned)
