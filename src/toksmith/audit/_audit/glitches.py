"""What a model's weights and a corpus say about the tokens."""

import re
from collections.abc import Iterator

from toksmith._core import Tokenizer
from toksmith._support import counted
from toksmith.audit._audit.finding import Finding, some_tokens
from toksmith.audit._glitches.ranking import CLEAR, GlitchRanking
from toksmith.audit._glitches.usage import TokenUsage
from toksmith.training import kept_ids

_PLACEHOLDER = re.compile(
    "reserved|unused|placeholder|extra|special_|control_|pad|unk", re.IGNORECASE
)
"""Special tokens that nobody expects to be trained."""

_ENOUGH = 100
"""The tokens for each id that a corpus needs before an absence means much."""


def untrained(tok: Tokenizer, ranking: GlitchRanking) -> Iterator[Finding]:
    measure = {"cosine": "their rows' direction", "norm": "their rows' length"}[ranking.indicator]
    is_clear = ranking.separation >= CLEAR
    if ids := [token.id for token in ranking]:
        yield Finding(
            "warning" if is_clear else "info",
            "glitch-tokens",
            f"By {measure} in {ranking.tensor}, these tokens are the most like the untrained "
            f"{ranking.references}."
            + " Those hardly stand out, so this ranking says little."
            * (not is_clear),
            some_tokens(tok, ids),
            "They are candidates: ask the model to repeat each to confirm it. To find them in "
            "text, save this audit's --json, and give that file to `toksmith scan --glitches`.",
            tuple(ids),
        )
    ids = [i for i in ranking.untrained_special_ids if not _PLACEHOLDER.search(tok.id_to_token(i))]
    if ids and is_clear:
        yield Finding(
            "warning",
            "untrained-special-tokens",
            f"The rows of {counted(len(ids), 'special token')} look untrained.",
            some_tokens(tok, ids),
            "Before fine-tuning with them, initialize their rows and train the embedding too: "
            "an adapter that leaves it frozen can't learn to tell them apart.",
            tuple(ids),
        )


def unused(tok: Tokenizer, found: TokenUsage) -> Iterator[Finding]:
    """Tokens that the corpus lacks, with those that `shrink` drops apart from those it keeps."""
    is_large = found.tokens >= _ENOUGH * tok.vocab_size
    seldom = f"yields {{}} at most {counted(found.rare_limit, 'time')}"
    for check, tokens, often, least in [
        ("unused-tokens", found.never, "never yields {}", 1),
        ("rare-tokens", found.rare, seldom, found.rare_limit + 1),
    ]:
        ids = [token.id for token in tokens]
        groups = _by_remedy(tok, found, ids, least) if is_large else {_too_small(tok): ids}
        for advice, group in groups.items():
            if group:
                share = f"{len(group):,} of the ids ({len(group) / tok.vocab_size:.1%})"
                yield Finding(
                    "warning" if is_large else "info",
                    check,
                    f"The corpus, of {counted(found.tokens, 'token')}, {often.format(share)}.",
                    some_tokens(tok, group),
                    advice,
                    tuple(group),
                )


def _too_small(tok: Tokenizer) -> str:
    enough = _ENOUGH * tok.vocab_size
    return f"The corpus is too small for this to mean much: {enough:,} tokens or more would do."


def _by_remedy(
    tok: Tokenizer, found: TokenUsage, ids: list[int], least: int
) -> dict[str, list[int]]:
    kept = set(kept_ids(tok.spec, found.counts.tolist(), least))
    option = f", min_frequency={least}" if least > 1 else ""
    drop = (
        "A model trained on it will hardly learn them. Add text that has them, or drop them with "
        f"`toksmith.shrink(tok, files=corpus{option})`."
    )
    keep = (
        "They can't be dropped: they are added tokens, or spell other text, or merging passes "
        "through them to longer pieces. Add text that has them, or mask them when sampling."
    )
    return {drop: [i for i in ids if i not in kept], keep: [i for i in ids if i in kept]}
