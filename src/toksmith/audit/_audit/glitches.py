"""What a model's weights and a corpus say about the tokens."""

import re
from collections.abc import Iterator

from toksmith._display import counted
from toksmith._tokenizer import Tokenizer
from toksmith.audit._audit.finding import Finding, some_tokens
from toksmith.audit._glitches.ranking import CLEAR, GlitchRanking
from toksmith.audit._glitches.usage import TokenUsage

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
            "They are candidates: ask the model to repeat each to confirm it. `toksmith scan "
            "--glitches` finds them in text.",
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
    is_large = found.tokens >= _ENOUGH * tok.vocab_size
    advice = (
        "A model trained on it will hardly learn them. Add text that has them, or drop them "
        "with `toksmith.shrink`."
        if is_large
        else f"The corpus is too small for this to mean much: {_ENOUGH * tok.vocab_size:,} tokens "
        "or more would do."
    )
    for check, tokens, often in [
        ("unused-tokens", found.never, "never yields {}"),
        ("rare-tokens", found.rare, f"yields {{}} at most {counted(found.rare_limit, 'time')}"),
    ]:
        if ids := [token.id for token in tokens]:
            share = f"{len(ids):,} of the ids ({len(ids) / tok.vocab_size:.1%})"
            yield Finding(
                "warning" if is_large else "info",
                check,
                f"The corpus, of {counted(found.tokens, 'token')}, {often.format(share)}.",
                some_tokens(tok, ids),
                advice,
                tuple(ids),
            )
