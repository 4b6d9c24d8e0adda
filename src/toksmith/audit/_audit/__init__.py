"""Checking one tokenizer. The checks are in the modules here, and each yields findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import get_args

from toksmith._documents import Progress
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import PathName, Paths
from toksmith.audit._audit import (
    embedding,
    glitches,
    round_trip,
    sidecars,
    special,
    splitting,
    vocabulary,
)
from toksmith.audit._audit.embedding import ModelConfig, Shape
from toksmith.audit._audit.finding import Finding, Severity
from toksmith.audit._glitches import documents_in, ranking, usage
from toksmith.audit._glitches.ranking import GlitchRanking
from toksmith.audit._glitches.safetensors import find_embeddings
from toksmith.audit._glitches.usage import TokenUsage
from toksmith.audit._reach import reach

_CHECKS = (
    round_trip.round_trip,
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
    """What `audit` found. Iterating gives its `findings`."""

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
    weights: PathName | None = None,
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
    read = None if corpus is None else documents_in("corpus", corpus, field, encoding, progress)

    reached = reach(tok)
    findings = [
        *chain.from_iterable(check(tok) for check in _CHECKS),
        *chain.from_iterable(check(tok, files) for check in _CHECKS_OF_FILES),
        *vocabulary.unreachable(tok, reached),
        *embedding.role_ids(tok, config),
    ]
    ranked = counted = None
    if embeddings:
        matrix = embeddings.input
        shapes = [shape for shape in shapes if shape.rows != matrix.rows]
        shapes.append(Shape(matrix.name, matrix.rows, matrix.width))
        ranked = ranking.rank(tok, embeddings, reached, top)
        findings += glitches.untrained(tok, ranked)
    if read is not None:
        counted = usage.count(tok, read, rare, threads)
        findings += glitches.unused(tok, counted)
    findings += chain.from_iterable(embedding.enough_rows(tok, shape) for shape in shapes)
    findings += embedding.size(tok, shapes)
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    return Audit(findings, ranked, counted)
