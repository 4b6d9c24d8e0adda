"""What a caller gives to learn from: texts and files, with their weights."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from toksmith._documents import File, find_files, read_documents, read_for_encoding
from toksmith._support import PathName, Paths, StageProgress, Texts, as_paths, checked_texts
from toksmith.errors import ArgumentError
from toksmith.spec import Spec
from toksmith.training._counting.counter import Documents, count_documents
from toksmith.training._counting.word_counts import WordCounts, as_weight, combine

Weights: TypeAlias = Mapping[PathName, float] | Iterable[float]

_STAGE = "Counting words"


class Source(NamedTuple):
    documents: Documents
    weight: float


def find_sources(
    texts: Texts | None,
    files: Paths | None,
    weights: Weights | None = None,
    *,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: StageProgress,
) -> list[Source]:
    """The documents of each weight. Files are found now, and read when their turn comes."""
    paths = as_paths("files", files)
    by_weight: dict[float, list[File]] = {}
    for path, weight in zip(paths, _weights_of(paths, weights), strict=True):
        by_weight.setdefault(as_weight(weight), []).extend(find_files([path]))
    sizes = [file.size for group in by_weight.values() for file in group]
    total = None if texts is not None or None in sizes else sum(filter(None, sizes))
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(_STAGE, done, total)

    def read(group: list[File]) -> Documents:
        for file in group:
            yield from read_for_encoding(file, field=field, encoding=encoding, progress=advance)

    found = [Source(read(group), weight) for weight, group in by_weight.items()]
    if texts is None:
        return found
    progress(_STAGE, 0, None)
    return [Source(checked_texts("texts", texts), 1), *found]


def whole_texts(files: Paths, field: str | None, encoding: str) -> Iterator[str]:
    """Each document as one text, to measure a vocabulary on."""
    for file in find_files(as_paths("files", files)):
        for document in read_documents(file, field=field, encoding=encoding):
            yield document if isinstance(document, str) else "".join(document)


def count_sources(
    pipeline: Spec, found: list[Source], threads: int | None, max_memory: int | None
) -> WordCounts:
    def count(documents: Documents) -> WordCounts:
        words, pruned = count_documents(pipeline, documents, threads, max_memory)
        return WordCounts(words, pipeline, pruned)

    match found:
        case []:
            return count([])
        case [(documents, 1)]:
            return count(documents)
    return combine(((count(documents), weight) for documents, weight in found), max_memory)


def _weights_of(paths: list[str], weights: Weights | None) -> list[float]:
    if weights is None:
        return [1] * len(paths)
    if isinstance(weights, Mapping):
        named = zip(as_paths("weights", list(weights)), weights.values(), strict=True)
        by_path = {os.path.normpath(path): weight for path, weight in named}
        if strangers := by_path.keys() - set(map(os.path.normpath, paths)):
            raise ArgumentError(
                f"a weight is given for {min(strangers)}, which is not one of the paths to read. "
                "Name it there too, spelled the same."
            )
        return [by_path.get(os.path.normpath(path), 1) for path in paths]
    listed = list(weights) if isinstance(weights, Iterable) else [weights]
    if len(listed) != len(paths):
        raise ArgumentError(
            f"weights has {len(listed)} numbers and files has {len(paths)} paths; give one for "
            "each path. To weigh texts, train on count_words(texts) * weight."
        )
    return listed
