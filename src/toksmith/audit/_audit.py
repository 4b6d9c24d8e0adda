"""Checking one tokenizer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import get_args

from toksmith._arguments import Paths, Texts, as_paths, checked_texts
from toksmith._documents import Packed, Progress, find_files, read_packed
from toksmith._load import Loadable, as_tokenizer
from toksmith.audit._auditing import (
    embedding,
    round_trip,
    sidecars,
    special,
    splitting,
    training,
    vocabulary,
)
from toksmith.audit._auditing.embedding import ModelConfig, Shape
from toksmith.audit._auditing.finding import Finding, Severity
from toksmith.audit._glitches import ranking, usage
from toksmith.audit._glitches.ranking import GlitchRanking, Weights
from toksmith.audit._glitches.safetensors import find_embeddings
from toksmith.audit._glitches.usage import TokenUsage
from toksmith.audit._reach import reach
from toksmith.errors import ArgumentError

_CHECKS = (
    round_trip.round_trip,
    round_trip.leftover_suffix,
    round_trip.vanishing_bytes,
    round_trip.swallowed_spaces,
    vocabulary.shared_ids,
    vocabulary.duplicates,
    vocabulary.gaps,
    special.missing_roles,
    special.pad_is_eos,
    special.roles_in_text,
    special.double_bos,
    special.saved_settings,
    splitting.digits,
    splitting.indentation,
    splitting.spaces,
)
_CHECKS_OF_FILES = (sidecars.moved_tokens, sidecars.invented_tokens, sidecars.flags)


@dataclass(frozen=True)
class Audit:
    """Iterating gives its `findings`."""

    findings: list[Finding]
    """The errors, then the warnings, then the rest."""
    glitches: GlitchRanking | None
    usage: TokenUsage | None

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)


def audit(
    tok: Loadable,
    *,
    config: ModelConfig | None = None,
    weights: Weights | None = None,
    tensor: str | None = None,
    top: int | None = None,
    corpus: Paths | None = None,
    rare: int = 5,
    field: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Audit:
    """What a tokenizer loses, wastes or contradicts.

    `config` is a model's config.json, by default the one that was loaded with the tokenizer.
    `weights`, `tensor` and `top` are as for `glitch_tokens`. `corpus` names files, and it and the
    other arguments are as for `token_usage`.
    """
    tok = as_tokenizer(tok)
    files = sidecars.read_files(tok)
    if config is None:
        config = embedding.parse_config(
            files.settings.files.get("config.json", b"{}"), "config.json"
        )
    else:
        config = embedding.read_config(config)
    shapes = [embedding.shape_in(config)]
    embeddings = None if weights is None else find_embeddings(weights, tensor, tok.vocab_size)
    documents = None if corpus is None else _documents(corpus, field, encoding, progress)

    reached = reach(tok)
    findings = [
        *chain.from_iterable(check(tok) for check in _CHECKS),
        *chain.from_iterable(check(tok, files) for check in _CHECKS_OF_FILES),
        *vocabulary.unreachable(tok, reached),
        *embedding.role_ids(tok, config),
    ]
    glitches = counted = None
    if embeddings:
        matrix = embeddings.input
        shapes = [shape for shape in shapes if shape.rows != matrix.rows]
        shapes.append(Shape(matrix.name, matrix.rows, matrix.width))
        glitches = ranking.rank(tok, embeddings, reached, top)
        findings += training.glitches(tok, glitches)
    if documents is not None:
        counted = usage.count(tok, documents, rare, threads)
        findings += training.usage(tok, counted)
    findings += chain.from_iterable(embedding.enough_rows(tok, shape) for shape in shapes)
    findings += embedding.size(tok, shapes)
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    return Audit(findings, glitches, counted)


def glitch_tokens(
    tok: Loadable, weights: Weights, *, tensor: str | None = None, top: int | None = None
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
    read = () if files is None else _documents(files, field, encoding, progress)
    return usage.count(as_tokenizer(tok), chain(given, read), rare, threads)


def _documents(
    paths: Paths, field: str | None, encoding: str, progress: Progress | None
) -> Iterator[Packed]:
    """The files are found at once, and read when their turn comes."""
    return chain.from_iterable(
        read_packed(file, field=field, encoding=encoding, progress=progress)
        for file in find_files(as_paths("files", paths))
    )
