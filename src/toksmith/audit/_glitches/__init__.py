"""Tokens that a model has hardly seen: found in its weights, or by counting a corpus."""

from collections.abc import Iterator
from itertools import chain

from toksmith._documents import Batchable, Progress, find_files, read_for_batches
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import PathName, Paths, Texts, as_paths, checked_texts
from toksmith.audit._glitches import ranking, usage
from toksmith.audit._glitches.ranking import GlitchRanking
from toksmith.audit._glitches.safetensors import find_embeddings
from toksmith.audit._glitches.usage import TokenUsage
from toksmith.audit._reach import reach
from toksmith.errors import ArgumentError


def glitch_tokens(
    tok: Loadable, weights: PathName, *, tensor: str | None = None, top: int | None = None
) -> GlitchRanking:
    """The `top` tokens that a model has been trained on least: by default, 1% of them.

    `weights` is a safetensors file, a sharded model's index, or a folder with either. Only the
    embeddings are read. `tensor` names one that isn't found by its usual name.
    """
    tok = as_tokenizer(tok)
    return ranking.rank(tok, find_embeddings(weights, tensor, tok.vocab_size), reach(tok), top)


def token_usage(
    tok: Loadable,
    texts: Texts | None = None,
    files: Paths | None = None,
    *,
    rare: int = 5,
    field: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: Progress | None = None,
) -> TokenUsage:
    """The tokens that `texts` and `files` never yield, or at most `rare` times."""
    if texts is None and files is None:
        raise ArgumentError("there is nothing to count. Give texts or files.")
    given = () if texts is None else checked_texts("texts", texts)
    read = () if files is None else documents_in("files", files, field, encoding, progress)
    return usage.count(as_tokenizer(tok), chain(given, read), rare, threads)


def documents_in(
    name: str, paths: Paths, field: str | None, encoding: str, progress: Progress | None
) -> Iterator[Batchable]:
    """The files are found at once, and read when their turn comes."""
    return chain.from_iterable(
        read_for_batches(file, field=field, encoding=encoding, progress=progress)
        for file in find_files(as_paths(name, paths))
    )
