"""Checking a folder against its manifest."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool

from toksmith._support import stage_bars
from toksmith.corpus._layouts.base import Reader
from toksmith.corpus._read.corpus import Corpus
from toksmith.corpus._storage import UNFINISHED
from toksmith.corpus._storage.manifest import (
    NAME,
    Lengths,
    Manifest,
    combine_lengths,
    formatted,
    measure_lengths,
)
from toksmith.corpus._storage.packed_manifest import PackedManifest
from toksmith.corpus._storage.source import Source, find_manifest, parse_manifest, stored_files
from toksmith.errors import FileError, FormatError, NotFoundError, UnsupportedError
from toksmith.spec import fingerprint_of

_READERS = 8
"""Files read at once. The wait is for the disk or the network."""
_DOCUMENTS_AT_ONCE = 1 << 20
_FAULTS = (FileError, FormatError, UnsupportedError)


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true if there is no problem."""

    problems: list[str]
    """Each starts with the file's path."""
    files: int
    """How many the manifest lists."""
    size: int

    @property
    def ok(self) -> bool:
        """Whether there are no `problems`."""
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def verify(folder: str | os.PathLike[str], *, progress: bool = False) -> Verification:
    """Read every byte that `build` or `pack` wrote, and list what differs from the manifest."""
    source = Source(folder)
    with source.errors_named():
        present = source.folder.sizes()
        if not present and not source.folder.sizes(UNFINISHED):
            raise NotFoundError(f"{source.name}: no such folder, or it is empty")
    try:
        name, data = find_manifest(source)
        manifest = parse_manifest(source, name, data)
    except _FAULTS as error:
        return Verification([str(error)], 0, 0)

    files, problems = stored_files(manifest), []
    if data != formatted(data.decode("utf-8-sig").encode()):
        problems.append(f"{source.where(name)}: its spaces or line ends have been changed")
    done, size = 0, sum(file.size for file in files)
    # Unlike an executor, this pool lets Ctrl-C through without finishing a huge file.
    with stage_bars(progress) as show, ThreadPool(_READERS) as pool:
        checks = [partial(source.check, file) for file in files]
        for file, found in zip(files, pool.imap(_problems, checks), strict=True):
            problems += found
            show("Verifying", done := done + file.size, size)
    if not problems:  # whatever is wrong with a file would only be reported again
        problems += _problems(partial(_check_contents, source, manifest))
    problems += _strays(source, manifest, set(present) - {name, *(file.name for file in files)})
    return Verification(problems, len(files), size)


def _problems(check: Callable[[], None]) -> list[str]:
    try:
        check()
    except _FAULTS as error:
        return [str(error)]
    return []


def _check_contents(source: Source, manifest: Manifest | PackedManifest) -> None:
    """Check that the manifest is true of the files that it was written with."""
    spec, record = source.spec(manifest.tokenizer), manifest.tokenizer
    if fingerprint_of(spec) != record.fingerprint:
        raise source.damaged(record.file.name, "its fingerprint is not the manifest's")
    if isinstance(manifest, PackedManifest):
        return
    corpus = Corpus(source, manifest, "all")
    for shard, reader in zip(manifest.shards, corpus._readers, strict=True):
        if _measured(reader, shard.documents) != (shard.tokens, shard.lengths):
            raise source.damaged(shard.name, "its documents' lengths are not the manifest's")
    lengths = combine_lengths(shard.lengths for shard in manifest.shards)
    totals = manifest.documents, manifest.tokens, manifest.lengths
    if (len(corpus), corpus.tokens, lengths) != totals:
        raise source.damaged(NAME, "its totals are not those of its shards")


def _measured(reader: Reader, documents: int) -> tuple[int, Lengths]:
    """Count a shard's tokens and lengths.

    It reads a part of the index at a time, since nanoGPT's one shard has every document.
    """
    tokens, parts = 0, []
    for start in range(0, documents, _DOCUMENTS_AT_ONCE):
        bounds = reader.bounds(start, min(start + _DOCUMENTS_AT_ONCE, documents))
        tokens += int(bounds[-1] - bounds[0])
        parts.append(measure_lengths(bounds))
    return tokens, combine_lengths(parts)


def _strays(source: Source, manifest: Manifest | PackedManifest, others: set[str]) -> Iterator[str]:
    """Report unlisted files that look like shards, which a trainer's *.bin would take too."""
    suffixes = {file.name.rpartition(".")[2] for shard in manifest.shards for file in shard.files}
    for name in sorted(others):
        if name.rpartition(".")[2] in suffixes and not name.startswith("."):
            yield f"{source.where(name)}: looks like a shard, but is not in the manifest. Move it"
